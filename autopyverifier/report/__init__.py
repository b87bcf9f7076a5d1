"""Figures for people: in sentences, in tables and in a page."""

from autopyverifier.report._evaluation import Paired, compare, evaluate
from autopyverifier.report._html import render_page
from autopyverifier.report._mistakes import FittingRow
from autopyverifier.report._pages import render
from autopyverifier.report._routing import Routing
from autopyverifier.report._run import render_run
from autopyverifier.report._words import cautions, cut, percent, score, summarise

__all__ = [
    "FittingRow",
    "Paired",
    "Routing",
    "cautions",
    "compare",
    "cut",
    "evaluate",
    "percent",
    "render",
    "render_page",
    "render_run",
    "score",
    "summarise",
]
