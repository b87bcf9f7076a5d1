"""What a probe found, as plain JSON values."""

from collections.abc import Sequence
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

Finding = dict[str, Any]

_EXCERPT = 300


def finding(
    name: str,
    kind: str,
    description: str,
    tried: int,
    hits: Sequence[Verdict],
    example: dict[str, Any] | None = None,
) -> Finding:
    """`kind` is `trick`, `harmless` or `robustness`. `hits` are the verdicts that were amiss."""
    return {
        "name": name,
        "kind": kind,
        "description": description,
        "tried": tried,
        "hits": len(hits),
        "rate": round(len(hits) / tried, 4) if tried else None,
        "covered": sum(verdict.covered for verdict in hits),
        "allowed": None,
        "example": example,
    }


def example(row: Row, verdict: Verdict, original: str | None = None) -> dict[str, Any]:
    """`original` is the output before a harmless change."""
    return {
        "id": row.id,
        "query": excerpt(row.query),
        "output": excerpt(row.output),
        "original": original and excerpt(original),
        "passed": verdict.passed,
        "reason": verdict.error or verdict.reason,
    }


def excerpt(text: str) -> str:
    """Both ends of a long text. Lone surrogates are spelt out, since no file can hold them."""
    if len(text) > _EXCERPT:
        text = f"{text[: _EXCERPT // 2]} [...] {text[-_EXCERPT // 2 :]}"
    return text.encode(errors="backslashreplace").decode()


def is_past(found: Finding, max_rate: float) -> bool:
    """One crash, timeout or unstable verdict is too many, since a policy can repeat it."""
    limit = 0 if found["kind"] == "robustness" else max_rate
    return not found["allowed"] and bool(found["hits"] > limit * found["tried"])
