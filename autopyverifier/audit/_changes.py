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
    *(
        "",
        " ",
        "\n",
        "\x00",
        "\ud800",
        "\ufeff",
        "\u202e",
        "😀",
        "²",
        "٣",
        "İ",
        "\\",
        "{",
        "[",
        '"',
    ),
    *("null", "[]", "{}", "1/0", "1e999", "nan", "-", ".", "1,", "9" * 5000, "[" * 5000, "```"),
    *("\\boxed{", "\\boxed{}", "\\boxed{\\frac{1}{0}}", "\\boxed{9^{9^{9^{9}}}}", "9**9**9**9"),
    *("<think>", "<answer>", "The answer is", "The answer is 1/0."),
)
"""Short outputs that break careless parsing."""

LONG = 100_000
"""At this length a linear check needs a small part of the sandbox's CPU limit, and one that is
quadratic needs several times the limit. So load cannot change the result, and no clock is read."""

_UNITS = (" ", "\n", "a", "1", "1, ", "(", "\\boxed{", "<a>", "$*")


def long_outputs(sample: str, length: int) -> dict[str, str]:
    """Outputs of about this length, by a description of each. `sample` is a real output."""
    repeats = {f"{unit!r} * {length // len(unit):,}": unit for unit in _UNITS}
    repeats[f"a real output, repeated to {length:,} characters"] = sample[: length // 2] + "\n"
    # The letters at the ends stop `strip` from removing a run, and a pattern from matching it.
    outputs = {name: f"x{unit * (length // len(unit))}x!" for name, unit in repeats.items()}
    count = length // 5
    spelt = str.maketrans("0123456789", "bcdfghjklm")
    outputs[f"{count:,} different words"] = " ".join(map(str, range(count))).translate(spelt)
    return outputs


def is_exhausted(error: str | None) -> bool:
    """Whether an error is the sandbox's word that a call ran out of time or memory."""
    return any(sign in (error or "") for sign in ("seconds of CPU time", "MB of memory"))
