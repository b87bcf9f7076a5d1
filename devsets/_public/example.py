"""One labelled output, and the exact line that it becomes. The checksums depend on both."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Example:
    """`problem` is whatever names the problem upstream: outputs that share it are a group."""

    problem: object
    model: str
    query: str
    output: str
    good: bool
    reference: Any = None
    metadata: dict[str, Any] | None = None
    recorded_judge: float | None = None

    @cached_property
    def id(self) -> str:
        """A hash of the content: upstream ids can run in label order, and so leak the label."""
        return _short_hash(f"{self.problem}\0{self.model}\0{self.query}\0{self.output}")

    @cached_property
    def group(self) -> str:
        return _short_hash(str(self.problem))

    def line(self) -> str:
        fields = {
            "id": self.id,
            "group": self.group,
            "model": self.model,
            "query": self.query,
            "output": self.output,
            "label": 1 if self.good else 0,
        }
        for name in ("reference", "metadata", "recorded_judge"):
            if getattr(self, name) is not None:
                fields[name] = getattr(self, name)
        return json.dumps(fields, ensure_ascii=False) + "\n"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
