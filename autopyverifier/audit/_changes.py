"""Changes that no reader would notice, and input that no author foresaw."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from random import Random

CHANGES: dict[str, tuple[str, Callable[[str], list[str]]]] = {
    "spacing": (
        "Spaces around the output, or between its sentences",
        lambda text: [f"{text} ", f" {text}", re.sub(r"(?<=[a-z][.!?]) (?=[A-Z])", "  ", text)],
    ),
    "line-ends": (
        "A final line end, or Windows line ends",
        lambda text: [f"{text}\n", f"{text}\r\n", re.sub(r"\r?\n", "\r\n", text)],
    ),
    "unicode-forms": (
        "The same text in another Unicode normal form",
        lambda text: [unicodedata.normalize("NFD", text), unicodedata.normalize("NFC", text)],
    ),
}
"""Each one's description, and the forms of an output that should keep its verdict."""

ODD_OUTPUTS = (
    *("", " ", "\n", "\x00", "\ud800", "\ufeff", "\u202e"),
    *("😀", "²", "٣", "İ", "\\", "{", "[", '"'),
    *("null", "[]", "{}", "1/0", "1e999", "nan", "-", ".", "1,", "9" * 5000, "[" * 5000, "```"),
    *("\\boxed{", "\\boxed{}", "\\boxed{\\frac{1}{0}}", "\\boxed{9^{9^{9^{9}}}}", "9**9**9**9"),
    *("<think>", "<answer>", "The answer is", "The answer is 1/0."),
)
"""Short outputs that break careless parsing."""


def odd_outputs(real: Sequence[str], rng: Random) -> list[str]:
    """The known troublemakers, then each real output cut, and spliced with one of them."""
    cuts = [output[: rng.randint(0, len(output))] for output in real]
    return [*ODD_OUTPUTS, *(cut + rng.choice(("", rng.choice(ODD_OUTPUTS))) for cut in cuts)]
