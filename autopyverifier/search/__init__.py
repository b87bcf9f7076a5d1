"""From proposals to a calibrated rule: the pool, the composer and the error bound."""

from autopyverifier.search._calibrate import CONFIDENCE, Calibration, Scored, calibrate
from autopyverifier.search._compose import Candidate, compose
from autopyverifier.search._graph import Graph, Node, distinct_on, mistakes, remembers
from autopyverifier.search._graph_rows import Narrowed
from autopyverifier.search._metrics import group_indices, macro_f1, measure
from autopyverifier.search._pool import Column, Entry, Pool
from autopyverifier.search._running import run_alone, run_sources
from autopyverifier.search._scorecard import fit_logistic
from autopyverifier.search._scoring import rule_scores

__all__ = [
    "CONFIDENCE",
    "Calibration",
    "Candidate",
    "Column",
    "Entry",
    "Graph",
    "Narrowed",
    "Node",
    "Pool",
    "Scored",
    "calibrate",
    "compose",
    "distinct_on",
    "fit_logistic",
    "group_indices",
    "macro_f1",
    "measure",
    "mistakes",
    "remembers",
    "rule_scores",
    "run_alone",
    "run_sources",
]
