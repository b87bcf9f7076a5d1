"""A model as a proposer: it writes checks, hears how they did, and writes better ones."""

from autopyverifier.search.refine._draft import try_draft
from autopyverifier.search.refine._proposer import SearchResult, refine
from autopyverifier.search.refine._trials import Probes

__all__ = ["Probes", "SearchResult", "refine", "try_draft"]
