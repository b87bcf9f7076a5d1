"""From proposals to a rule: the pool, the composer and the graph."""

from autopyverifier.search._compose import Candidate, compose
from autopyverifier.search._graph import Graph, Node, distinct_on, mistakes
from autopyverifier.search._graph_rows import Narrowed
from autopyverifier.search._pool import Column, Entry, ErrorLimits, Pool
from autopyverifier.search._running import reply_in, run_alone, run_checks, run_sources
from autopyverifier.search._scoring import holds, rule_scores

__all__ = [
    "Candidate",
    "Column",
    "Entry",
    "ErrorLimits",
    "Graph",
    "Narrowed",
    "Node",
    "Pool",
    "compose",
    "distinct_on",
    "holds",
    "mistakes",
    "reply_in",
    "rule_scores",
    "run_alone",
    "run_checks",
    "run_sources",
]
