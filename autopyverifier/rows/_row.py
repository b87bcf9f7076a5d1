"""One example, and the names of the columns that it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# The columns that `label` adds. A label's source is `judge`, `given`, `picked` or `random`.
SOURCE, JUDGE_LABEL, KEY = "label_source", "judge_label", "row_key"
LABELLING_COLUMNS = (SOURCE, JUDGE_LABEL, KEY, "label_format")


@dataclass(frozen=True, slots=True)
class Row:
    """An output to verify. Checks see `query`, `output` and `context`, and nothing else."""

    query: str
    output: str
    context: dict[str, Any] = field(default_factory=dict)
    label: int | None = None
    id: str | int = ""
    group: str = ""
    where: str = ""
    """The place to name in a message, such as `dev.jsonl:12`."""
    record: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Every column as it was read, for slices and recorded judge scores."""
    not_a_message: str = field(default="", repr=False)
    """Set if the output was an object that is no known message, and has become JSON text."""

    @property
    def arguments(self) -> tuple[str, str, dict[str, Any]]:
        """What a check, or `verify`, is called with."""
        return self.query, self.output, self.context

    @property
    def picked(self) -> bool:
        """Whether it was labelled because of its score. Such a label must never certify."""
        return self.record.get(SOURCE) == "picked"

    @property
    def judge_label(self) -> int | None:
        """The label that a judge gave, whether or not a person has overruled it."""
        if SOURCE not in self.record:
            return None
        return {"0": 0, "1": 1}.get(str(self.record.get(JUDGE_LABEL)).removesuffix(".0"))


@dataclass(frozen=True, slots=True)
class Columns:
    """Which column holds which field. In a request, `None` means "find it by its usual names"."""

    query: str | None = None
    output: str | None = None
    label: str | None = None
    reference: str | None = None
    metadata: str | None = None
    id: str | None = None
    group: str | None = None
    context: tuple[str, ...] = ()
    """Further columns that checks may see, each under its own name."""
    positive: str | Sequence[str] | None = None
    """The label or labels that mean "good", where the labels are not words that we know."""
    encoding: str | None = None
    """The encoding of a text file. By default it is detected."""
