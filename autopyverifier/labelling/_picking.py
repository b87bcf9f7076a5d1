"""Which row to label next: one that teaches most, or a random one that can certify."""

from collections.abc import Container, Iterator

from autopyverifier.labelling._book import Book, Entry
from autopyverifier.verifier import Verdict, Verifier

_RANDOM_SHARE = 0.5
_RANDOM_SHARE_WITH_JUDGE = 0.2
"""A judge's labels certify already, so random rows are only needed to measure the judge."""


class Picker:
    """Without a verifier, every row is a random one."""

    def __init__(self, book: Book, verifier: Verifier | None) -> None:
        self._book = book
        self.verdicts: dict[str, Verdict] = {}
        if verifier:
            pairs = verifier.stream(entry.row for entry in book.data.values())
            self.verdicts = dict(zip(book.data, (verdict for _, verdict in pairs), strict=True))
        # Of equals, take first those that the random order reaches last.
        scored = [key for key in reversed(book.random_order) if key in self.verdicts]
        self._by_worth = sorted(scored, key=lambda key: -_worth(book.data[key], self.verdicts[key]))
        has_judge = any(entry.judge_label is not None for entry in book.data.values())
        self._random_share = _RANDOM_SHARE_WITH_JUDGE if has_judge else _RANDOM_SHARE

    def offers(self, skipped: Container[str] = ()) -> Iterator[tuple[str, str]]:
        """The keys of the rows to come, each with `picked` or `random`."""
        offered: set[str] = set()

        def is_open(key: str) -> bool:
            is_new = key not in offered and key not in skipped
            return is_new and self._book.current(key).source in ("", "judge")

        orders = {"picked": self._by_worth, "random": self._book.random_order}
        queues = {source: filter(is_open, order) for source, order in orders.items()}
        counts = {source: self._book.count(source) for source in orders}
        while True:
            due = self._random_share * (sum(counts.values()) + 1)
            source = "picked" if self._by_worth and counts["random"] + 1 > due else "random"
            key = next(queues[source], None)
            if key is None:
                return
            offered.add(key)
            counts[source] += 1
            yield key, source


def _worth(entry: Entry, verdict: Verdict) -> float:
    """The chance that a label from a person goes against the best guess so far."""
    if verdict.score is None:
        return 0.0
    if entry.label is None:
        doubt = min(verdict.score, 1 - verdict.score)
        return doubt if verdict.covered else (doubt + 0.5) / 2
    if verdict.score == 0:  # A defence's veto is no estimate, and says little about the label.
        return 0.5 if entry.label == 1 else 0.0
    return 1 - verdict.score if entry.label == 1 else verdict.score
