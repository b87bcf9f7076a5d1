"""Read lists, groups and grids from text or JSON values, and compare them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any

__all__ = [
    "fills_in",
    "grid_in",
    "groups_in",
    "is_drawn_from",
    "items_in",
    "listed_numbers",
    "same_groups",
    "same_multiset",
    "same_sequence",
    "same_set",
]

LISTED_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?<![A-Za-z\d.])\d{1,300}(?:\.\d+)?")
# What only lays a list out: numbering, bullets, arrows, fences and LaTeX commands.
LIST_LAYOUT = re.compile(r"(?m)^ {0,8}(?:\d{1,3}[.)]|[-*•]) (?=.*\w)|-?->|→|```\w*|\\text\w*")
LIST_ITEM = re.compile(
    r"""(?<![\w)])-?\d+(?:\.\d+)?(?!\w)              # A number,
    | [^\W_](?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e])*[+\#]*  # a word,
    | [^\s,;:.!'"`$&\\|()\[\]{}，、。；‘’“”]           # or a sign that separates nothing.
    | (?<!\S)\.(?!\S)""",
    re.X,
)
INNER_GROUP = re.compile(r"[\[({]([^\[\](){}]+)[\])}]")
BLANK_CELLS = ("0", "_", ".", "?", "*", "-")


def folded(value: Any) -> Any:
    """A text, or the texts in nested lists, in lower case."""
    if isinstance(value, list):
        return list(map(folded, value))
    return value.casefold() if isinstance(value, str) else value


def items_in(value: Any) -> list[str]:
    """The words, numbers and signs of a list, in lower case, whatever separates them."""
    return list(map(str.casefold, written_items(value)))


def groups_in(value: Any) -> list[list[str]] | None:
    """The items in each inner bracket of [[a, b], [c]] or (1, 2), (3, 4). None if not nested."""
    return folded(written_groups(value)) or None


def grid_in(value: Any) -> list[list[str]] | None:
    """The last grid: rows of equally many short cells, in brackets or a row to a line."""
    return folded(written_grid(value)) or None


def without_layout(value: Any) -> str:
    return LIST_LAYOUT.sub(" ", str(value).replace("−", "-"))


def written_items(value: Any) -> list[str]:
    text = without_layout(value)
    items = [item for item in LIST_ITEM.findall(text) if item.lower() != "and"]
    # A list of brackets or stops is made of them.
    return [re.sub(r"(?<=\d)\.0+$", "", item) for item in items or "".join(text.split())]


def listed_numbers(value: Any) -> list[float]:
    """The numbers of a list. Commas and spaces separate them, and never group digits."""
    return list(map(float, LISTED_NUMBER.findall(without_layout(value))))


def written_groups(value: Any) -> list[list[str]] | None:
    text = str(value).strip()
    groups, outside = INNER_GROUP.findall(text), INNER_GROUP.sub("", text)
    is_nested = len(groups) > 1 or (groups and outside)
    if not is_nested or re.search(r"\w", outside.replace("and", "")):
        return None
    return list(map(written_items, groups))


def written_grid(value: Any) -> list[list[str]] | None:
    lines = [line for line in str(value).splitlines() if not re.fullmatch(r"[-+=| ]{9,}", line)]
    rows = written_groups(value) or map(cells_in, lines)
    runs = [list(run) for width, run in groupby(rows, key=len) if width > 1]
    return next((run for run in reversed(runs) if len(run) > 1), None)


def cells_in(line: str) -> list[str]:
    """A line's cells: its items, or its characters if it has no gaps. Prose has none."""
    if re.search(r"^[`<]|[^\W\d]{4}.*\s\S", line[:200]):
        return []
    if re.fullmatch(r"[\w.#*?]+", line.strip()):
        return list(line.strip())
    return written_items(f"| {line}")


def same_sequence(given: Sequence[Any], wanted: Sequence[Any]) -> bool:
    """Whether two lists have the same items in the same order. An empty one matches nothing."""
    return bool(given) and given == wanted


def same_multiset(given: Sequence[Any], wanted: Sequence[Any]) -> bool:
    """Whether two lists have the same items, each as often, in any order."""
    return len(given) == len(wanted) and same_sequence(sorted(given), sorted(wanted))


def same_set(given: Sequence[Any], wanted: Sequence[Any]) -> bool:
    """Whether two lists have the same items, however often and in any order."""
    return bool(given) and set(given) == set(wanted)


def is_drawn_from(given: Sequence[Any], stock: Sequence[Any]) -> bool:
    """Whether each item is in the stock, and is used no more often than it is there."""
    return 0 < len(given) <= len(stock) and not Counter(given) - Counter(stock)


def same_groups(given: Sequence[Sequence[str]], wanted: Sequence[Sequence[str]]) -> bool:
    """Whether two lists have the same groups. Neither their order nor that inside them counts."""
    return same_multiset(list(map(sorted, given)), list(map(sorted, wanted)))


def fills_in(grid: Sequence[Sequence[str]], puzzle: Sequence[Sequence[str]]) -> bool:
    """Whether a grid keeps a puzzle's shape and given cells, and leaves none of its blanks."""
    if list(map(len, grid)) != list(map(len, puzzle)):
        return False
    cells = zip(chain(*grid), chain(*puzzle))  # noqa: B905 - for Python 3.9
    return all((cell == given) != (given in BLANK_CELLS) for cell, given in cells)
