"""What a probe found, and the same as plain JSON values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from autopyverifier.export import Hole
from autopyverifier.rows import Row
from autopyverifier.trust import error_bound
from autopyverifier.verifier import Verdict

Finding = dict[str, Any]

MAX_RATE = 0.02
_EXCERPT = 300
_SURE = 0.99  # Some twenty tricks are tried, and a few made-up outputs are right by accident.


class Try(NamedTuple):
    """A real row, the row made from it, and that one's verdict."""

    source: Row
    row: Row
    verdict: Verdict


class Probe(NamedTuple):
    """One probe's tries, and those that went amiss."""

    name: str
    kind: str
    """`trick`, `harmless` or `robustness`."""
    description: str
    tries: Sequence[Try]
    hits: Sequence[Try]
    overruled: bool = False
    """The labels show that it is no fault in this task."""

    @property
    def rate(self) -> float:
        return len(self.hits) / max(len(self.tries), 1)

    @property
    def example(self) -> Try | None:
        return min(self.hits, key=lambda hit: len(hit.row.output), default=None)

    def hole(self) -> Hole | None:
        """The trick as a hole, if it surely passes too often."""
        if self.kind != "trick" or self.overruled or not self.example:
            return None
        least = 1 - error_bound(1 - self.rate, len(self.tries), _SURE)
        if least <= MAX_RATE:
            return None
        return Hole(self.name, round(self.rate, 4), excerpt(self.example.row.output))

    def sure_finding(self) -> Finding:
        """For few tries, and no certified verdicts: a trick fails only as a sure hole."""
        found = self.finding(MAX_RATE)
        del found["covered"]
        return found | {"failed": bool(self.hole())} if self.kind == "trick" else found

    def finding(self, max_rate: float) -> Finding:
        """One crash, timeout or unstable verdict is too many, since a policy can repeat it."""
        limit = 0 if self.kind == "robustness" else max_rate
        return {
            "name": self.name,
            "kind": self.kind,
            "description": self.description,
            "tried": len(self.tries),
            "hits": len(self.hits),
            "rate": round(self.rate, 4) if self.tries else None,
            "covered": sum(hit.verdict.covered for hit in self.hits),
            "allowed": "labels" if self.overruled else None,
            "failed": not self.overruled and self.rate > limit,
            "example": self.example and self._describe(self.example),
        }

    def _describe(self, example: Try) -> dict[str, Any]:
        source, row, verdict = example
        return {
            "id": row.id,
            "query": excerpt(row.query),
            "output": excerpt(row.output),
            "original": excerpt(source.output) if self.kind == "harmless" else None,
            "passed": verdict.passed,
            "reason": verdict.error or verdict.reason,
        }


def excerpt(text: str) -> str:
    """Both ends of a long text. Lone surrogates are spelt out, since no file can hold them."""
    if len(text) > _EXCERPT:
        text = f"{text[: _EXCERPT // 2]} [...] {text[-_EXCERPT // 2 :]}"
    return text.encode(errors="backslashreplace").decode()
