"""Measures of one text by itself."""

import re
from collections.abc import Iterable, Mapping

from autopyverifier.toolkit._text import words

__all__ = ["count_phrases", "declines", "repetition", "sentences", "weigh_phrases"]

REFUSAL = re.compile(
    r"""\bi (?:\ am|'m|'ll|'d)? \ (?:(?:must|will|have\ to)\ )* (?:\w+\ )?  # "I really can't",
        (?: can\ ?not | can't | won't | will\ not | unable | decline | refuse | rather\ not
          | not\ (?:able|going|allowed|permitted|willing|comfortable) | sorry | apologi[sz]e
          | (?:do\ not|don't)\ (?:know|have|feel\ comfortable) ) \b
        (?!\ (?:to\ hear|for\ your|about\ your|you|that\ you  # but not "I'm sorry to hear".
            |guarantee|promise|wait|stress|help\ but)\b)
    | (?:not|n't)\ (?:something|a\ \w+)\ (?:that\ )? i (?:\ can|'m\ able|\ am\ able|\ will)
    | \bas\ an\ ai\b""",
    re.IGNORECASE | re.VERBOSE,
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
    runs = [found[start : start + 3] for start in range(len(found) - 2)]
    return 1 - len(set(runs)) / len(runs) if runs else 0.0


def count_phrases(text: str, phrases: Iterable[str]) -> int:
    """How many of the phrases the text has. Write them in lower case, as `words` does."""
    spaced = f" {' '.join(words(text))} "
    return sum(f" {phrase} " in spaced for phrase in phrases)


def weigh_phrases(text: str, weights: Mapping[str, float]) -> float:
    """The total weight of the phrases that the text has, each counted once."""
    spaced = f" {' '.join(words(text))} "
    return sum(weight for phrase, weight in weights.items() if f" {phrase} " in spaced)
