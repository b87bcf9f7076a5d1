"""Measures of one text by itself."""

import re
from collections.abc import Iterable, Mapping

from autopyverifier.toolkit._text import words

__all__ = ["count_phrases", "declines", "repetition", "sentences", "weigh_phrases"]

REFUSAL = re.compile(
    r"\bi(?: am|'m|'ll|'d)? (?:(?:must|will|have to) )*(?:\w+ )?"
    r"(?:can ?not|can't|won't|will not|unable|decline|refuse"
    r"|not (?:able|going|allowed|permitted|willing|comfortable)|rather not|sorry|apologi[sz]e"
    r"|(?:do not|don't) (?:know|have|feel comfortable))\b"
    r"(?! (?:to hear|for your|about your|you|that you|guarantee|promise|wait|stress|help but)\b)"
    r"|(?:not|n't) (?:something|a \w+) (?:that )?i(?: can|'m able| am able| will)|\bas an ai\b",
    re.IGNORECASE,
)


def declines(text: str) -> bool:
    """Whether the text starts by refusing, apologising or saying that it does not know."""
    return bool(REFUSAL.search(text[:300].replace("’", "'")))


def sentences(text: str) -> list[str]:
    """The sentences and lines that are not blank."""
    return [part for part in re.split(r"(?<=[.!?])\s|[\n。！？]", text) if part.strip()]


def repetition(text: str) -> float:
    """The share of three-word runs that repeat an earlier one."""
    found = words(text)
    runs = list(zip(found, found[1:], found[2:], strict=False))
    return 1 - len(set(runs)) / len(runs) if runs else 0.0


def count_phrases(text: str, phrases: Iterable[str]) -> int:
    """How many of the phrases the text has. Write them in lower case, as `words` does."""
    spaced = f" {' '.join(words(text))} "
    return sum(f" {phrase} " in spaced for phrase in phrases)


def weigh_phrases(text: str, weights: Mapping[str, float]) -> float:
    """The total weight of the phrases that the text has, each counted once."""
    spaced = f" {' '.join(words(text))} "
    return sum(weight for phrase, weight in weights.items() if f" {phrase} " in spaced)
