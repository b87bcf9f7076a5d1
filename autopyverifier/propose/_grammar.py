"""The parts that the synthesiser composes: what extracts, what transforms and what compares.

A part that is applied to the reply's answer keeps all of it. One that picked an item out of it
would let a list of guesses pass.
"""

import math
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from autopyverifier import toolkit
from autopyverifier.toolkit import (
    committed_answer,
    is_json,
    listed_numbers,
    same_sequence,
    same_words,
)
from autopyverifier.toolkit._collections import folded, written_grid, written_groups, written_items

Grid = list[list[str]]
Sort = Literal[
    "reply", "query", "text", "expression", "number",
    "numbers", "items", "letters", "groups", "grid",
]  # fmt: skip
"""The type of a value, which says what it can be given to."""


class Part(NamedTuple):
    """A function from one sort to another, perhaps with constants as further arguments."""

    function: Callable[..., Any]
    takes: Sort
    gives: Sort
    name: str
    phrase: str = "{}"
    """What it gives, in words. `{}` is what it was given."""
    constants: tuple[Any, ...] = ()


class Relation(NamedTuple):
    """A comparison of something in the reply with something of the same sort that was given."""

    function: Callable[..., bool]
    sorts: tuple[Sort, ...]
    name: str
    sentence: str


def tagged_answer(reply: str, tag: str) -> str | None:
    """The committed answer, if the reply puts it in this tag."""
    if f"<{tag}>" not in reply:
        return None
    return committed_answer(reply.replace(f"{tag}>", "answer>"))


def after_last_colon(query: str) -> str | None:
    """The rest of the sentence, or the next line, after the last colon."""
    _, colon, rest = query.rstrip(": \n").rpartition(":")
    return re.split(r"\n|[.?!]\s", rest.strip())[0] if colon else None


def longest_list(query: str) -> str | None:
    """The longest run such as "ant, bee and cow" or "3 5 8"."""
    item = r"""["']?-?\w{1,40}(?:\.\d{1,20})?["']?"""
    with_commas = rf"(?<![\w.]){item}(?:, ?(?!and ){item})+(?:,? and {item})?"
    with_spaces = r"(?<![\w.])-?\d{1,40}(?: -?\d{1,40})+"
    return max(re.findall(f"{with_commas}|{with_spaces}", query), key=len, default=None)


def last_quotation(query: str) -> str | None:
    found = re.findall(r"""(?<!\w)["'“‘`]([^"'“”‘’`\n]{1,200})["'”’`]""", query)
    return found[-1] if found else None


def number_after(query: str, word: str) -> float | None:
    """The number that last follows a word, as 24 follows "make" in "make 24"."""
    found = re.findall(re.escape(word) + r"[ :=]{0,4}(-?\d{1,30}(?:\.\d+)?)", query)
    return float(found[-1]) if found else None


def letters_in(value: Any) -> list[str]:
    """The characters of a text, without quotes, a final stop, or gaps that part no digits."""
    return re.findall(r"""[^\s"'`,]|(?<=\d)[ ,](?=\d)""", str(value).rstrip(". "))


def number_list(answer: str) -> list[float] | None:
    """The numbers of an answer that holds nothing else but one separator, as "2 x 3 x 5" does."""
    numbers = listed_numbers(answer)
    others = [item for item in written_items(answer) if not listed_numbers(item)]
    if not others:
        return numbers
    is_separator = len(set(others)) == 1 and len(others) >= len(numbers) - 1
    return numbers if numbers and is_separator else None


def json_groups(answer: str) -> list[list[str]] | None:
    """The groups of an answer, for tasks that demand JSON: other notations have none."""
    groups = written_groups(answer)
    return groups if groups is None or is_json(answer) else []


def only_number(value: Any) -> float | None:
    numbers = listed_numbers(value)
    return numbers[0] if len(numbers) == 1 else None


def number_at(query: str, place: int) -> float | None:
    numbers = listed_numbers(query)
    return numbers[place] if numbers else None


def total(numbers: list[float]) -> float:
    return sum(numbers) if numbers else math.nan


def product(numbers: list[float]) -> float:
    return math.prod(numbers) if numbers else math.nan


def backwards(items: list[Any]) -> list[Any]:
    return items[::-1]


def in_order(items: list[Any], downwards: bool) -> list[Any]:
    return sorted(items, key=folded, reverse=downwards)


def transposed(grid: Grid) -> Grid:
    return list(map(list, zip(*grid)))  # noqa: B905 - for Python 3.9


def turned(grid: Grid, quarters: int) -> Grid:
    for _ in range(quarters):
        grid = transposed(grid[::-1])
    return grid


def square_blocks(grid: Grid) -> Grid | None:
    """The cells of each block, where a square grid divides into as many squares as it has rows."""
    side = math.isqrt(len(grid))
    if not side * side == len(grid) == len(grid[0]):
        return None
    corners = range(0, len(grid), side)
    return [
        [cell for row in grid[top : top + side] for cell in row[left : left + side]]
        for top in corners
        for left in corners
    ]


def equal_numbers(number: float, wanted: float) -> bool:
    return number == wanted or (isinstance(number, float) and round(number, 9) == wanted)


def same_wording(answer: str, wanted: Any) -> bool:
    return same_words(answer, str(wanted))


def permute_one_set(lines: Grid) -> bool:
    """Whether every line has the same items, each once."""
    items = sorted(set(folded(lines[0])))
    return all(sorted(folded(line)) == items for line in lines)


LISTS: tuple[Sort, ...] = ("numbers", "items", "letters")
COLLECTIONS = (*LISTS, "groups", "grid")

# fmt: off
ON_REPLY = [
    Part(committed_answer, "reply", "text", "answer", "the answer"),
    Part(toolkit.last_expression, "reply", "expression", "expression", "the last expression"),
    Part(toolkit.committed_number, "reply", "number", "number", "the final number"),
    Part(written_grid, "reply", "grid", "grid", "the last grid"),
    Part(number_list, "text", "numbers", "numbers"),
    Part(written_items, "text", "items", "items"),
    Part(letters_in, "text", "letters", "letters"),
    Part(written_groups, "text", "groups", "groups"),
    Part(json_groups, "text", "groups", "json", "{}, as JSON,"),
    Part(written_grid, "text", "grid", "grid"),
    Part(toolkit.arithmetic_value, "expression", "number", "value"),
    Part(toolkit.operands, "expression", "numbers", "operands"),
    Part(total, "numbers", "number", "total", "the sum of the numbers in {}"),
    Part(product, "numbers", "number", "product", "the product of the numbers in {}"),
]
ON_GIVEN = [
    Part(str, "query", "text", ""),
    Part(toolkit.last_line, "query", "text", "line", "the query's last line"),
    Part(after_last_colon, "query", "text", "given", "the text after the query's last colon"),
    Part(longest_list, "query", "text", "listed", "the query's list"),
    Part(last_quotation, "query", "text", "quotation", "the query's quotation"),
    Part(listed_numbers, "text", "numbers", "numbers", "the numbers in {}"),
    Part(written_items, "text", "items", "items", "the items in {}"),
    Part(letters_in, "text", "letters", "letters", "the letters in {}"),
    Part(written_groups, "text", "groups", "groups", "the groups in {}"),
    Part(written_grid, "text", "grid", "grid", "the grid in {}"),
    Part(toolkit.expression_in, "text", "expression", "expression", "the expression in {}"),
    Part(toolkit.arithmetic_value, "expression", "number", "value"),
    Part(only_number, "text", "number", "number", "the number in {}"),
    Part(number_at, "query", "number", "first", "the query's first number", (0,)),
    Part(number_at, "query", "number", "last", "the query's last number", (-1,)),
    Part(total, "numbers", "number", "total", "the sum of {}"),
    Part(product, "numbers", "number", "product", "the product of {}"),
    *(Part(in_order, sort, sort, "sorted", "{}, sorted", (False,)) for sort in LISTS),
    *(Part(in_order, sort, sort, "descending", "{}, sorted downwards", (True,)) for sort in LISTS),
    *(Part(backwards, sort, sort, "backwards", "{}, backwards") for sort in LISTS),
    Part(transposed, "grid", "grid", "transposed", "{}, transposed"),
    *(Part(turned, "grid", "grid", "turned", f"{{}}, turned by {90 * n} degrees", (n,))
      for n in (1, 2, 3)),
]
# Strictest first: a later one must hold on rows where those before it do not.
RELATIONS = [
    Relation(equal_numbers, ("number",), "equals", "{} equals {}."),
    Relation(same_sequence, (*LISTS, "groups"), "lists", "{} gives exactly {}."),
    Relation(same_sequence, ("grid",), "is", "{} is {}."),
    Relation(same_wording, ("text",), "says", "{} has the wording of {}."),
    Relation(toolkit.same_multiset, LISTS, "uses", "{} uses exactly {}, in any order."),
    Relation(toolkit.same_groups, ("groups",), "has", "{} has exactly {}, in any order."),
    Relation(toolkit.same_set, ("numbers", "items"), "covers",
             "{} has the same members as {}."),
    Relation(toolkit.is_drawn_from, ("numbers",), "draws_on",
             "{} is drawn from {}, each once at most."),
    Relation(toolkit.fills_in, ("grid",), "completes", "{} is a completion of {}."),
]
# The lines of a grid, each kind of which may have to hold every item once.
LINES = [
    Part(list, "grid", "grid", "rows", "Every row of {}"),
    Part(transposed, "grid", "grid", "columns", "Every column of {}"),
    Part(square_blocks, "grid", "grid", "blocks", "Every block of {}"),
]
# fmt: on
