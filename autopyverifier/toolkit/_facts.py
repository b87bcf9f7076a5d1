"""Numbers, dates and negation: where a small change of wording reverses the meaning."""

# ruff: noqa: SIM905
import re
from functools import lru_cache

from autopyverifier.toolkit._text import DIGITS_FOR, words

__all__ = [
    "dates_agree",
    "denies",
    "negations",
    "number_gap",
    "numbers_agree",
    "stated_numbers",
    "unsupported_numbers",
]

MONTH_NAMES = """january february march april may june july august september october november
    december""".split()
NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|neither|nor|cannot)\b|n['’]t\b", re.I)
TENS_NAMES = "twenty thirty forty fifty sixty seventy eighty ninety".split()
POWERS_OF_TEN = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}


@lru_cache(maxsize=32)
def stated_numbers(text: str) -> frozenset[float]:
    """The sizes of the numbers in a text, written as 25, twenty-five or 2.5 million."""
    found: list[float] = []
    before = ""
    for word in words(text):
        digits = DIGITS_FOR.get(word, word)[:30]
        if word in POWERS_OF_TEN:
            found.append(round((found.pop() if before else 1) * 10.0 ** POWERS_OF_TEN[word], 6))
        elif word in TENS_NAMES:
            found.append(20 + 10 * TENS_NAMES.index(word))
        elif digits[0].isdecimal():
            found.append(float(digits) + (found.pop() if before in TENS_NAMES else 0))
        else:
            word = ""
        before = "" if word in POWERS_OF_TEN else word
    return frozenset(found)


def numbers_agree(text: str, target: str, given: str = "") -> float | None:
    """The share of numbers that agree, out of the side with fewer. None if a side has none."""
    ours, theirs = stated_numbers(text), stated_numbers(target) - stated_numbers(given)
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else None


def number_gap(text: str, target: str) -> float | None:
    """How near the text comes to the target's largest number: 1 is exact, 0.5 is half or double."""
    wanted = max(stated_numbers(target), default=None)
    if wanted is None or not stated_numbers(text):
        return None
    return max(
        1.0 if n == wanted else min(n, wanted) / max(n, wanted) for n in stated_numbers(text)
    )


def unsupported_numbers(text: str, source: str) -> int:
    """How many different numbers of the text the source lacks."""
    return len(stated_numbers(text) - stated_numbers(source))


@lru_cache(maxsize=32)
def date_parts(text: str) -> tuple[set[int], set[int], set[int]]:
    """The years, months and days named in a text, as in 3 May 2020, May 3rd or 2020-05-03."""
    month = "|".join(f"{name}|{name[:3]}" for name in MONTH_NAMES)
    spaced = " ".join(word for word in words(text) if word != "of")
    years = {int(year) for year in re.findall(r"\b(?:1\d|20)\d\d\b", spaced)}
    dates = re.findall(r"\b\d{4}[-/年](\d\d?)[-/月](\d\d?)", text)
    for before, name, after in re.findall(rf"\b(\d\d? )?({month})\b( \d\d?\b)?", spaced):
        if name != "may" or before or after or re.search(r"May,? \d", text[:1000]):
            dates.append((1 + [m[:3] for m in MONTH_NAMES].index(name[:3]), before or after))
    return years, {int(m) for m, _ in dates}, {int(d) for _, d in dates if d}


def dates_agree(text: str, target: str) -> bool | None:
    """Whether year, month and day agree wherever both texts give one. None if they never do."""
    pairs = zip(date_parts(text), date_parts(target), strict=True)
    agree = [bool(ours & theirs) for ours, theirs in pairs if ours and theirs]
    return all(agree) if agree else None


def negations(text: str) -> int:
    """How many times the text says no, not, never or the like."""
    return len(NEGATION.findall(text))


@lru_cache(maxsize=32)
def negated_words(text: str) -> frozenset[str]:
    """Words that closely follow a negation, in the same clause."""
    clauses = (re.split(r"[,.;:!?\n]| but ", rest[:40])[0] for rest in NEGATION.split(text)[1:])
    return frozenset(words(" ".join(clauses)))


def denies(text: str, target: str) -> bool:
    """Whether the text negates the end of the target, as "it is not Paris" does "Paris"."""
    return not negations(target) and not negated_words(text).isdisjoint(words(target)[-1:])
