"""Numbers, dates and negation: where a small change of wording reverses the meaning."""

# ruff: noqa: SIM905
import math
import re
from functools import lru_cache

from autopyverifier.toolkit._text import DIGITS_FOR, words

__all__ = [
    "dates_agree",
    "denies",
    "negations",
    "number_closeness",
    "numbers_agree",
    "stated_numbers",
    "unsupported_numbers",
]

MONTH_NAMES = """january february march april may june july august september october november
    december""".split()
NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|neither|nor|cannot)\b|n['’]t\b", re.I)
TENS_NAMES = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_NAMES = (
    {name: float(digits) for name, digits in DIGITS_FOR.items()}
    | {name: 20.0 + 10 * n for n, name in enumerate(TENS_NAMES)}
    | {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
)


@lru_cache(maxsize=32)
def stated_numbers(text: str) -> frozenset[float]:
    """The numbers in a text, written as -25, twenty-five or 2.5 million."""
    found: list[float] = []
    room = 0.0  # A number word below this continues the last number, as "five" does "twenty".
    for word in words(text):
        is_digits = word.lstrip("-")[:1].isdecimal()
        value = float(word[:30]) if is_digits else NUMBER_NAMES.get(word)
        if value is None:
            if word != "and" or room < 100:
                room = 0
        elif value >= 100 and word.isalpha():
            last = found.pop() if room else 1
            scaled = math.fmod(last, value) or last
            found.append(round(last - scaled + scaled * value, 6))
            room = value
        else:
            found.append(value + (found.pop() if value < room and word.isalpha() else 0))
            room = 10 if word in TENS_NAMES else 0.5
    return frozenset(found)


def numbers_agree(text: str, target: str) -> float | None:
    """The share of numbers that agree, out of the side with fewer. None if a side has none."""
    ours, theirs = stated_numbers(text), stated_numbers(target)
    fewer = min(len(ours), len(theirs))
    return len(ours & theirs) / fewer if fewer else None


def number_closeness(text: str, target: str) -> float | None:
    """How near the text comes to the target's largest number: 1 is exact, 0.5 is half or double."""
    wanted = max(stated_numbers(target), default=None)
    if wanted is None or not stated_numbers(text):
        return None
    return max(size_ratio(number, wanted) for number in stated_numbers(text))


def size_ratio(first: float, second: float) -> float:
    """The smaller number as a share of the larger, or 0 if their signs differ."""
    smaller, larger = sorted((first, second), key=abs)
    return max(0.0, smaller / larger) if larger else 1.0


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
    for pair in re.findall(r"\b(\d\d?)[-/.](\d\d?)[-/.]\d{4}\b", text):  # Either may be the month.
        dates += [order for order in (pair, pair[::-1]) if int(order[0]) <= 12]
    for before, name, after in re.findall(rf"\b(\d\d? )?({month})\b( \d+)?", spaced):
        if name != "may" or before or after:
            dates.append((1 + [m[:3] for m in MONTH_NAMES].index(name[:3]), before or after))
    days = {int(day) for _, day in dates if 0 < len(day) < 4}
    return years, {int(month) for month, _ in dates}, days


def dates_agree(text: str, target: str) -> bool | None:
    """Whether year, month and day agree wherever both texts give one. None if they never do."""
    ours, theirs = date_parts(text), date_parts(target)
    shared = [part for part in range(3) if ours[part] and theirs[part]]
    agree = [bool(ours[part] & theirs[part]) for part in shared]
    return all(agree) if agree else None


def negations(text: str) -> int:
    """How many times the text says no, not, never or the like."""
    return len(NEGATION.findall(text))


@lru_cache(maxsize=32)
def negated_words(text: str) -> frozenset[str]:
    """Words that closely follow a negation, in the same clause."""
    following = NEGATION.split(text)[1:]
    clauses = (re.split(r"[,.;:!?\n]| but ", rest[:40])[0] for rest in following)
    return frozenset(words(" ".join(clauses)))


def denies(text: str, target: str) -> bool:
    """Whether the text negates the end of the target, as "it is not Paris" does "Paris"."""
    return not negations(target) and not negated_words(text).isdisjoint(words(target)[-1:])
