"""Old names, until `_steps` has moved."""

from dataclasses import dataclass

from autopyverifier.search.refine import SearchResult


@dataclass
class Search:
    result: SearchResult

    def columns(self) -> None:
        return None
