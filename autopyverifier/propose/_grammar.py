"""The parts that the synthesiser composes: what extracts, what transforms and what compares.

A part that is applied to the reply's answer keeps all of it. One that picked an item out of it
would let a list of guesses pass.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from autopyverifier import toolkit
from autopyverifier.toolkit import (
    committed_answer,
    groups_in,
    is_json,
    items_in,
    listed_numbers,
)
from autopyverifier.toolkit._finding import found

Grid = list[list[str]]


class Sort(Enum):
    """The type of a value, which says what it can be given to."""

    REPLY = auto()
    QUERY = auto()
    TEXT = auto()
    EXPRESSION = auto()
    NUMBER = auto()
    NUMBERS = auto()
    ITEMS = auto()
    LETTERS = auto()
    GROUPS = auto()
    GRID = auto()


@dataclass(frozen=True)
class Part:
    """A function from one sort to another, perhaps with constants as further arguments."""

    function: Callable[..., Any]
    takes: Sort
    gives: Sort
    name: str
    phrase: str
    """What it gives, in words. `{}` is what it was given."""
    constants: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Relation:
    """A comparison of something in the reply with something of the same sort that was given."""

    function: Callable[[Any, Any], bool]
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
    return re.findall(r"""[^\s"'`,]|(?<=\d)[ ,](?=\d)""", str(value).casefold().rstrip(". "))


def number_list(answer: str) -> list[float] | None:
    """The numbers of an answer that holds nothing else but one separator, as "2 x 3 x 5" does."""
    numbers = listed_numbers(answer)
    others = [item for item in items_in(answer) if not listed_numbers(item)]
    if not others:
        return numbers
    is_separator = len(set(others)) == 1 and len(others) >= len(numbers) - 1
    return numbers if numbers and is_separator else None


def json_groups(answer: str) -> list[list[str]] | None:
    """The groups of an answer, for tasks that demand JSON: other notations have none."""
    groups = groups_in(answer)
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


def descending(items: list[Any]) -> list[Any]:
    return sorted(items, reverse=True)


def transposed(grid: Grid) -> Grid:
    return [[row[column] for row in grid] for column in range(len(grid[0]))]


def turned(grid: Grid, quarters: int) -> Grid:
    for _ in range(quarters):
        grid = transposed(grid[::-1])
    return grid


def square_blocks(grid: Grid) -> Grid | None:
    """The cells of each block, where a square grid divides into as many squares as it has rows."""
    side = math.isqrt(len(grid))
    if not side * side == len(grid) == len(grid[0]):
        return None
    blocks: Grid = [[] for _ in grid]
    for row, cells in enumerate(grid):
        for column, cell in enumerate(cells):
            blocks[row // side * side + column // side].append(cell)
    return blocks


def equal_numbers(number: float, wanted: float) -> bool:
    return number == wanted or (isinstance(number, float) and round(number, 9) == wanted)


def same_wording(answer: str, wanted: Any) -> bool:
    return toolkit.same_words(answer, str(wanted))


def compare_if_given(relation: Callable[..., bool], answer: Any, given: Any) -> float | None:
    """For a sort of value that only some rows are given. On the others, the relation is false."""
    if given is None:
        return False
    return None if answer is None else found(relation(answer, given), answer, given)


def permute_one_set(lines: Grid) -> bool:
    """Whether every line has the same items, each once."""
    items = sorted(set(lines[0]))
    return all(sorted(line) == items for line in lines)


LISTS = (Sort.NUMBERS, Sort.ITEMS, Sort.LETTERS)
COLLECTIONS = (*LISTS, Sort.GROUPS, Sort.GRID)

# fmt: off
ON_REPLY = [
    Part(committed_answer, Sort.REPLY, Sort.TEXT, "answer", "the answer"),
    Part(toolkit.last_expression, Sort.REPLY, Sort.EXPRESSION, "expression", "the last expression"),
    Part(toolkit.committed_number, Sort.REPLY, Sort.NUMBER, "number", "the final number"),
    Part(toolkit.grid_in, Sort.REPLY, Sort.GRID, "grid", "the last grid"),
    Part(number_list, Sort.TEXT, Sort.NUMBERS, "numbers", "{}"),
    Part(items_in, Sort.TEXT, Sort.ITEMS, "items", "{}"),
    Part(letters_in, Sort.TEXT, Sort.LETTERS, "letters", "{}"),
    Part(groups_in, Sort.TEXT, Sort.GROUPS, "groups", "{}"),
    Part(json_groups, Sort.TEXT, Sort.GROUPS, "json", "{}, as JSON,"),
    Part(toolkit.grid_in, Sort.TEXT, Sort.GRID, "grid", "{}"),
    Part(toolkit.arithmetic_value, Sort.EXPRESSION, Sort.NUMBER, "value", "{}"),
    Part(toolkit.operands, Sort.EXPRESSION, Sort.NUMBERS, "operands", "{}"),
    Part(total, Sort.NUMBERS, Sort.NUMBER, "total", "the sum of the numbers in {}"),
    Part(product, Sort.NUMBERS, Sort.NUMBER, "product", "the product of the numbers in {}"),
]
ON_GIVEN = [
    Part(str, Sort.QUERY, Sort.TEXT, "", "{}"),
    Part(toolkit.last_line, Sort.QUERY, Sort.TEXT, "line", "the query's last line"),
    Part(after_last_colon, Sort.QUERY, Sort.TEXT, "given", "the text after the query's last colon"),
    Part(longest_list, Sort.QUERY, Sort.TEXT, "listed", "the query's list"),
    Part(last_quotation, Sort.QUERY, Sort.TEXT, "quotation", "the query's quotation"),
    Part(listed_numbers, Sort.TEXT, Sort.NUMBERS, "numbers", "the numbers in {}"),
    Part(items_in, Sort.TEXT, Sort.ITEMS, "items", "the items in {}"),
    Part(letters_in, Sort.TEXT, Sort.LETTERS, "letters", "the letters in {}"),
    Part(groups_in, Sort.TEXT, Sort.GROUPS, "groups", "the groups in {}"),
    Part(toolkit.grid_in, Sort.TEXT, Sort.GRID, "grid", "the grid in {}"),
    Part(toolkit.expression_in, Sort.TEXT, Sort.EXPRESSION, "expression", "the expression in {}"),
    Part(toolkit.arithmetic_value, Sort.EXPRESSION, Sort.NUMBER, "value", "{}"),
    Part(only_number, Sort.TEXT, Sort.NUMBER, "number", "the number in {}"),
    Part(number_at, Sort.QUERY, Sort.NUMBER, "first", "the query's first number", (0,)),
    Part(number_at, Sort.QUERY, Sort.NUMBER, "last", "the query's last number", (-1,)),
    Part(total, Sort.NUMBERS, Sort.NUMBER, "total", "the sum of {}"),
    Part(product, Sort.NUMBERS, Sort.NUMBER, "product", "the product of {}"),
    *(Part(sorted, sort, sort, "sorted", "{}, sorted") for sort in LISTS),
    *(Part(descending, sort, sort, "descending", "{}, sorted downwards") for sort in LISTS),
    *(Part(backwards, sort, sort, "backwards", "{}, backwards") for sort in LISTS),
    Part(transposed, Sort.GRID, Sort.GRID, "transposed", "{}, transposed"),
    *(Part(turned, Sort.GRID, Sort.GRID, "turned", f"{{}}, turned by {90 * n} degrees", (n,))
      for n in (1, 2, 3)),
]
# Strictest first: a later one must hold on rows where those before it do not.
RELATIONS = [
    Relation(equal_numbers, (Sort.NUMBER,), "equals", "{} equals {}."),
    Relation(toolkit.same_sequence, (*LISTS, Sort.GROUPS), "lists", "{} gives exactly {}."),
    Relation(toolkit.same_sequence, (Sort.GRID,), "is", "{} is {}."),
    Relation(same_wording, (Sort.TEXT,), "says", "{} has the wording of {}."),
    Relation(toolkit.same_multiset, LISTS, "uses", "{} uses exactly {}, in any order."),
    Relation(toolkit.same_groups, (Sort.GROUPS,), "has", "{} has exactly {}, in any order."),
    Relation(toolkit.same_set, (Sort.NUMBERS, Sort.ITEMS), "covers",
             "{} has the same members as {}."),
    Relation(toolkit.is_drawn_from, (Sort.NUMBERS,), "draws_on",
             "{} is drawn from {}, each once at most."),
    Relation(toolkit.fills_in, (Sort.GRID,), "completes", "{} is a completion of {}."),
]
# The lines of a grid, each kind of which may have to hold every item once.
LINES = [
    Part(list, Sort.GRID, Sort.GRID, "rows", "Every row of {}"),
    Part(transposed, Sort.GRID, Sort.GRID, "columns", "Every column of {}"),
    Part(square_blocks, Sort.GRID, Sort.GRID, "blocks", "Every block of {}"),
]
# fmt: on
