"""Hide keys in text that a page or a client will see."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_PIECE = 8
"""An error may quote part of a key, so any piece of this length gives it away."""
_WORD = re.compile(r"""(?:[^\s"'\\]|\\/)+""")


class Secrets:
    """Each word that holds a key, or a piece of one, becomes `[key]`, however it is encoded."""

    def __init__(self, keys: Iterable[str]) -> None:
        words = {word for key in keys for word in _WORD.findall(_decoded(key))}
        self._pieces = {
            word[start : start + _PIECE]
            for word in words
            for start in range(len(word) - _PIECE + 1)
        }
        # A short key is part of many innocent words, so it counts only where it stands alone.
        short = [rf"(?<!\w){re.escape(word)}(?!\w)" for word in words if len(word) < _PIECE]
        self._whole = re.compile("|".join([r"\bsk-[\w*.-]{12}", *short]))

    def hide(self, text: str) -> str:
        if not self._shows(text):
            return text
        return _WORD.sub(lambda word: "[key]" if self._shows(word[0]) else word[0], text)

    def _shows(self, text: str) -> bool:
        plain = _decoded(text)
        return any(piece in plain for piece in self._pieces) or bool(self._whole.search(plain))


def _decoded(text: str) -> str:
    """A URL inside a URL is encoded twice, and JSON may escape a slash."""
    return unquote(unquote(text)).replace("\\/", "/")
