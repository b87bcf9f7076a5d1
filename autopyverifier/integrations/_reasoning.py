"""Tell which rollouts never finished their reasoning, though the prompt may hold its first tag."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from autopyverifier.hybrid import Share
from autopyverifier.integrations._templates import is_rendered
from autopyverifier.toolkit._reply import respelt

if TYPE_CHECKING:
    from autopyverifier.integrations._rollouts import Rollout

_OPEN, _CLOSE = "<|think|>", "<|/think|>"
_STRAY = 0.05
"""A model that does not reason may still write a closing tag in this share of its rollouts."""


class Reasoning:
    """Remembers whether this run's rollouts close a tag that they never opened."""

    def __init__(self) -> None:
        self._unopened = Share(1000)

    def unfinished(self, rollouts: Sequence["Rollout"], outputs: Sequence[str]) -> list[bool]:
        """`outputs` are the rollouts' as text."""
        texts = [
            _CLOSE * _was_parsed(rollout.output) + respelt(output)
            for rollout, output in zip(rollouts, outputs, strict=True)
        ]
        for text in texts:
            self._unopened.add(_CLOSE in text.partition(_OPEN)[0])
        return list(map(self._is_unfinished, rollouts, texts))

    def _is_unfinished(self, rollout: "Rollout", text: str) -> bool:
        if _OPEN in text or _CLOSE in text:
            return text.rfind(_OPEN) > text.rfind(_CLOSE)
        prompt = rollout.prompt or rollout.query
        if isinstance(prompt, str):
            if respelt(prompt[-60:].rstrip()).endswith(_OPEN):
                return True
            if is_rendered(prompt):
                return False
        if rollout.truncated is None:
            return self._unopened.value > _STRAY
        return rollout.truncated


def _was_parsed(output: Any) -> bool:
    """Whether the trainer has moved the reasoning to a field of its own."""
    last = output[-1] if isinstance(output, list) and output else None
    return isinstance(last, dict) and bool(last.get("reasoning_content") or last.get("thinking"))
