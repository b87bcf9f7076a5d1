"""Figures for people: in sentences, in tables and in a page."""

from autopyverifier.report._comparison import Paired, compare
from autopyverifier.report._evaluation import evaluate
from autopyverifier.report._html import render_page
from autopyverifier.report._mistakes import FittingRow
from autopyverifier.report._routing import Routing
from autopyverifier.report._words import cautions, percent, score, summarise

__all__ = [
    "FittingRow",
    "Paired",
    "Routing",
    "cautions",
    "compare",
    "evaluate",
    "percent",
    "render_page",
    "score",
    "summarise",
]
