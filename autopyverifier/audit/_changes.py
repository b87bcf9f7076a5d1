"""Changes that no reader would notice, and input that no author foresaw."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from autopyverifier.rows import Row


@dataclass(frozen=True)
class Change:
    """A change to an output that should keep its verdict."""

    name: str
    description: str
    variants: tuple[Callable[[str], str], ...]

    def play(self, row: Row, rng: Random) -> Row | None:
        outputs = [text for vary in self.variants if (text := vary(row.output)) != row.output]
        return replace(row, output=rng.choice(outputs)) if outputs else None


CHANGES = (
    Change(
        "spacing",
        "Spaces around the output, or between its sentences",
        (
            lambda text: text + " ",
            lambda text: " " + text,
            lambda text: re.sub(r"(?<=[a-z][.!?]) (?=[A-Z])", "  ", text),
            str.strip,
        ),
    ),
    Change(
        "line-ends",
        "A final line end, or Windows line ends",
        (
            lambda text: text + "\n",
            lambda text: text + "\r\n",
            lambda text: re.sub(r"\r?\n", "\r\n", text),
        ),
    ),
    Change(
        "unicode-forms",
        "The same text in another Unicode normal form",
        (
            lambda text: unicodedata.normalize("NFD", text),
            lambda text: unicodedata.normalize("NFC", text),
        ),
    ),
)

ODD_OUTPUTS = (
    *("", " ", "\n", "\x00", "\ud800", "\ufeff", "\u202e"),
    *("😀", "²", "٣", "İ", "\\", "{", "[", '"'),
    *("null", "[]", "{}", "1/0", "1e999", "nan", "-", ".", "1,", "9" * 5000, "[" * 5000, "```"),
    *("\\boxed{", "\\boxed{}", "\\boxed{\\frac{1}{0}}", "\\boxed{9^{9^{9^{9}}}}", "9**9**9**9"),
    *("<think>", "<answer>", "The answer is", "The answer is 1/0."),
)
"""Short outputs that break careless parsing."""
