"""A model as a judge: scores from token probabilities, tournaments and progress."""

from autopyverifier.judge._judge import Judge
from autopyverifier.judge._judgement import Comparison, CriterionScore, Judgement
from autopyverifier.judge._tournament import DEFAULT_PIVOTS, Game, Selection
from autopyverifier.judge._tracker import Progress, Tracker
from autopyverifier.judge._video import video_steps

__all__ = [
    "DEFAULT_PIVOTS",
    "Comparison",
    "CriterionScore",
    "Game",
    "Judge",
    "Judgement",
    "Progress",
    "Selection",
    "Tracker",
    "video_steps",
]
