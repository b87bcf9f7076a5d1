"""From proposals to a rule: the pool, the composer and the graph."""

from autopyverifier.search._compose import Candidate, compose
from autopyverifier.search._graph import Graph, Node, mistakes
from autopyverifier.search._pool import CONSTANT, Column, Entry, Pool
from autopyverifier.search._running import reply_in, run_alone, run_checks, run_sources
from autopyverifier.search._scoring import holds, rule_scores

__all__ = [
    "CONSTANT",
    "Candidate",
    "Column",
    "Entry",
    "Graph",
    "Node",
    "Pool",
    "compose",
    "holds",
    "mistakes",
    "reply_in",
    "rule_scores",
    "run_alone",
    "run_checks",
    "run_sources",
]
