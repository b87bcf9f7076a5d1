"""Which row to label next: one that teaches most, or a random one that can certify."""

from collections.abc import Iterator

from autopyverifier.labelling._book import Book
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier

_RANDOM_SHARE = 0.5
_RANDOM_SHARE_WITH_JUDGE = 0.2
"""A judge's labels certify already, so random rows are only needed to measure the judge."""


class Picker:
    """Without a verifier, every row is a random one."""

    def __init__(self, book: Book, verifier: Verifier | None) -> None:
        self.book, self.verifier = book, verifier
        self.verdicts: dict[str, Verdict] = {}
        if verifier:
            with verifier:
                verdicts = verifier.verify_many(list(book.rows.values()))
            self.verdicts = dict(zip(book.rows, verdicts, strict=True))
        self.random_before = book.counts()["random"]
        """How many random labels there were when this verifier took over."""
        lines = book.lines.copy()
        # Of equals, take first those that the random order reaches last.
        self._by_worth = [key for key in reversed(book.random_order) if verifier]
        self._by_worth.sort(key=lambda key: -_worth(lines.get(key), self.verdicts[key]))
        has_judge = any(line.judge_label is not None for line in lines.values())
        self._random_share = _RANDOM_SHARE_WITH_JUDGE if has_judge else _RANDOM_SHARE

    def offers(self, skipped: set[str]) -> Iterator[tuple[str, str]]:
        """The keys of the rows to come, each with `picked` or `random`. They join `skipped`."""
        orders = {"picked": iter(self._by_worth), "random": iter(self.book.random_order)}
        counts = self.book.counts()
        while True:
            due = self._random_share * (counts["picked"] + counts["random"] + 1)
            source = "picked" if self.verifier and counts["random"] + 1 > due else "random"
            for key in orders[source]:
                if key not in skipped and self.book.is_open(key):
                    break
            else:
                return
            skipped.add(key)
            counts[source] += 1
            yield key, source


def _worth(line: Row | None, verdict: Verdict) -> float:
    """The chance that a label from a person goes against the best guess so far."""
    if verdict.score is None:
        return 0.0
    if line is None or line.label is None:
        doubt = min(verdict.score, 1 - verdict.score)
        return doubt if verdict.covered else (doubt + 0.5) / 2
    if verdict.score == 0:  # A veto is no estimate, and says little about the label.
        return line.label / 2
    return abs(line.label - verdict.score)
