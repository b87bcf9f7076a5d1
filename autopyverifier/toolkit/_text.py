"""Text as words, and the parts of an output that a check may look at."""

# ruff: noqa: SIM905
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

__all__ = [
    "best_match",
    "joined",
    "key_words",
    "last_line",
    "member",
    "opening",
    "texts",
    "words",
]

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese
WORD = re.compile(
    rf"""(?:(?<![^\s(\[=:$*"])(?<!\d\ )-)? \d+ (?:\.\d+)?    # "-40", but not "1939-45".
    | [{UNSPACED}]
    | \b[a-z] (?:\+\+|[+\#]) (?![\w+\#])                   # "c++", "c#", "a+".
    | (?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+ (?:'[mt]\b)?""",
    re.X,
)

FILLER_WORDS = frozenset(
    """a about also an and are as at be been being but by can could did do does for from had has
    have he her his how in into is it its of on or s she so such than that the their them then
    there these they this those to was were what when where which who will with would""".split()
)
SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()
ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth".split()
DIGITS_FOR = {w: str(n) for names in (SMALL_NUMBERS, ORDINALS) for n, w in enumerate(names)}


def unaccented(match: re.Match[str]) -> str:
    """The plain form of a short run of characters. Unicode's own rules are slow on long ones."""
    letters = match[0]
    with suppress(UnicodeError):
        letters = letters.encode("cp1252").decode()  # Mend UTF-8 that was read as Windows text.
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", letters))
    return (
        unicodedata.normalize("NFC", letters).replace("’", "'").replace("−", "-").replace("♯", "#")
    )


@lru_cache(maxsize=8)
def words(text: str) -> tuple[str, ...]:
    """Lower-case words with their signs, without accents. In Thai or Chinese, each character."""
    plain = re.sub(r"[^\x00-\x7f]{1,50}", unaccented, text).casefold()
    plain = re.sub(r"(?<=\d)(?:,(?=\d{3}\b)|(?:st|nd|rd|th|\.0+(?!\.\d))\b)", "", plain)  # 1,000.0
    return tuple(WORD.findall(plain))


@lru_cache(maxsize=64)
def key_words(text: str) -> frozenset[str]:
    """The words that carry meaning, without endings, and with small numbers as digits."""
    meaningful = set(words(text)) - FILLER_WORDS or words(text)
    kept = " ".join(DIGITS_FOR.get(word, word) for word in meaningful)
    return frozenset(re.sub(r"(?<=\S{3})(?:ing|ed|e?s|e)\b", "", kept).split())


def texts(value: Any) -> list[str]:
    """Every string and number inside a JSON value, as text. Blank ones are left out."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in texts(item)]
    return [] if value is None or not str(value).strip() else [str(value)]


def joined(*values: Any) -> str:
    """All the text inside these JSON values, a line for each piece."""
    return "\n".join(texts(list(values)))


def member(value: Any, key: str) -> Any:
    """An object's value for a key, or a list of those for a list of objects. Otherwise None."""
    if isinstance(value, list):
        return [item[key] for item in value if isinstance(item, dict) and key in item]
    return value.get(key) if isinstance(value, dict) else None


def best_match(measure: Callable[..., Any], text: str | None, field: Any, *more: Any) -> Any:
    """The highest `measure(text, item)` over a field's items, or None if the field is empty."""
    scores = (measure(text or "", item, *more) for item in texts(field))
    return max((score for score in scores if score is not None), default=None)


def opening(text: str) -> str:
    """The first sentence or line, up to 200 characters."""
    return re.split(r"(?<=\w{3}[.!?])\s|[\n。]", text.lstrip()[:200], maxsplit=1)[0]


def last_line(text: str) -> str:
    """The last line that is not blank."""
    return text.rstrip().rpartition("\n")[2]
