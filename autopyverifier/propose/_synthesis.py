"""Search bottom-up for checks that compare something in the reply with something given.

Terms grow from the reply on one side, and from the query, the context and the task on the other.
Terms with equal values on every sampled row are merged. A comparison is kept if it holds on rows
far more often than between one row's reply and another row's query. No label is read, so choosing
among the survivors, and joining them, is left to the composer's cross-validation.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple, get_args

from autopyverifier.checks import QUERY, REPLY, Blueprint, Call, Survey, call, mention, slug
from autopyverifier.checks._leniencies import lenient
from autopyverifier.checks._survey import LONG, OFTEN, share
from autopyverifier.propose._grammar import (
    COLLECTIONS,
    LINES,
    LISTS,
    ON_GIVEN,
    ON_REPLY,
    RELATIONS,
    Part,
    Relation,
    Sort,
    number_after,
    only_number,
    permute_one_set,
    same_wording,
    tagged_answer,
)
from autopyverifier.toolkit import false_equations, listed_numbers, same_sequence
from autopyverifier.toolkit._collections import folded
from autopyverifier.toolkit._finding import found
from autopyverifier.toolkit._lists import list_finding
from autopyverifier.toolkit._values import wording_finding

_DEPTH = 3
_MAX_FIELDS = 5
_MAX_CONSTANTS = 4
_LONGEST_LIST = 100
_LEAST_ROWS = 3
_LEAST_SHARE = 0.02
_ABOVE_CHANCE = 3
_MAX_RIVALS = 2
"""For each term of the reply and each relation."""
_MAX_CHECKS = 40


class _Term(NamedTuple):
    """A program, and what it gives on each sampled row: None where it has no value."""

    expr: Any
    sort: Sort
    name: str
    phrase: str
    values: Sequence[Any]
    text: Any = ""
    """The step that gave the text from which it was read, if any did."""
    idle: frozenset[int] = frozenset()
    """The rows on which a step did nothing, as sorting does to a sorted list. They show nothing."""
    is_derived: bool = False
    """A list was put in another order or made one number. That is done once to a comparison."""

    def then(self, part: Part) -> "_Term":
        """This term with a part applied to it. The search takes no notice of a list's case."""
        function, constants = part.function, part.constants
        values = [None if value is None else function(value, *constants) for value in self.values]
        if part.gives in COLLECTIONS:
            values = folded(values)
        name = f"{self.name}_{part.name}".strip("_")
        returns = getattr(function, "__annotations__", {}).get("return")
        step = Call(function, (self.expr, *constants), name, type(None) in get_args(returns))
        expr = step if part.name else self.expr  # A part without a name only changes the sort.
        text = self.expr if self.sort == "text" else self.text
        is_derived = self.sort in COLLECTIONS
        idle = self.idle | {
            row
            for row, value in enumerate(values)
            if (part.gives in LISTS and len(value or ()) < 2)
            or (is_derived and value == self.values[row])
        }
        phrase = part.phrase.format(self.phrase)
        return _Term(expr, part.gives, name, phrase, values, text, idle, is_derived)


class _Program(NamedTuple):
    """A comparison, and whether it holds on each sampled row."""

    answer: _Term
    relation: Relation
    given: _Term
    results: tuple[bool | None, ...]
    evidence: float
    """On how many more rows it holds than by chance, times their share of those it applies to."""


def synthesise(survey: Survey) -> Iterator[Blueprint]:
    """The compositions that the rows give grounds for. It is a family like any other."""
    least = max(_LEAST_ROWS, _LEAST_SHARE * len(survey.rows))
    reply = _Term(REPLY, "reply", "", "the reply", survey.replies)
    answers = _grow([reply], [*_tag_parts(survey), *ON_REPLY], least)
    givens = _grow(_givens(survey), [*_anchor_parts(survey), *ON_GIVEN], least)
    programs = []
    for answer in answers:
        rivals = [program for given in givens for program in _programs(answer, given, least)]
        for relation in RELATIONS:
            programs += _best([one for one in rivals if one.relation is relation], _MAX_RIVALS)
    for program in _best(programs, _MAX_CHECKS):
        yield _blueprint(survey, program.answer, program.relation, program.given)
    yield from _properties(survey, answers, least)


def _best(programs: list[_Program], most: int) -> list[_Program]:
    """Those with the most evidence. Of those with equal results, the first and smallest counts."""
    distinct: dict[Any, _Program] = {}
    for program in programs:
        distinct.setdefault(program.results, program)
    return sorted(distinct.values(), key=lambda program: -program.evidence)[:most]


def _grow(level: Iterable[_Term], parts: list[Part], least: float) -> list[_Term]:
    """Every useful term of a few steps, smallest first. Of those with equal values, one stays."""
    bank: dict[str, _Term] = {}
    for _ in range(_DEPTH + 1):
        growing = []
        for term in level:
            key = re.sub(r"\.0\b", "", f"{term.sort} {term.values}")  # 24.0 is 24.
            if key not in bank and _is_useful(term, least):
                bank[key] = term
                if not term.is_derived:
                    growing.append(term)
        level = (term.then(part) for term in growing for part in parts if part.takes == term.sort)
    return list(bank.values())


def _is_useful(term: _Term, least: float) -> bool:
    values = (value for row, value in enumerate(term.values) if row not in term.idle)
    present = [value for value in values if value not in (None, "")]
    if len(present) < least:
        return False
    return term.sort not in COLLECTIONS or median(map(len, present)) <= _LONGEST_LIST


def _givens(survey: Survey) -> Iterator[_Term]:
    """The task's numbers, the likeliest fields, and the query."""
    for number in list(dict.fromkeys(listed_numbers(survey.task)))[:_MAX_CONSTANTS]:
        constant = number if number % 1 else int(number)
        name = str(constant)
        yield _Term(constant, "number", slug(name), name, [constant] * len(survey.rows))
    fields = [field for field in survey.fields if field.size <= LONG]
    for field in sorted(fields, key=survey.rank)[:_MAX_FIELDS]:
        sort: Sort = "query" if field.value is QUERY else "text"
        yield _Term(field.value, sort, field.name, field.label, field.values)


def _tag_parts(survey: Survey) -> Iterator[Part]:
    """A reader for each tag that the outputs use or the task names."""
    tags = re.findall(r"<([A-Za-z][\w-]{0,19})>", survey.task) + survey.tags
    for tag in list(dict.fromkeys(tags))[:_MAX_CONSTANTS]:
        phrase = f"the answer in <{tag}> tags"
        yield Part(tagged_answer, "reply", "text", f"{slug(tag)}_tag", phrase, (tag,))


def _anchor_parts(survey: Survey) -> Iterator[Part]:
    """A reader for each word that a number follows in many queries, such as "target"."""
    counts: Counter[str] = Counter()
    for row in survey.rows:
        words = re.findall(r"([^\W\d]{1,12})[ :=]{0,4}-?\d", row.query[-LONG:])
        counts.update(dict.fromkeys(words, 1))
    for word, count in counts.most_common(_MAX_CONSTANTS):
        if 4 * count >= len(survey.rows):
            phrase = f'the number after "{mention(word)}" in the query'
            yield Part(number_after, "query", "number", f"after_{slug(word)}", phrase, (word,))


def _programs(answer: _Term, given: _Term, least: float) -> Iterator[_Program]:
    """Each comparison of two terms that holds on rows which no stricter one explains."""
    if answer.sort != given.sort or (answer.is_derived and given.is_derived):
        return
    is_worked_out = answer.sort == "number" and REPLY not in answer.expr.arguments
    if getattr(given.expr, "function", None) is only_number and not is_worked_out:
        return  # A final number against a stated one is for the family that knows units.
    # What is worked out from an answer may have to equal a constant. An answer itself may not.
    is_target = is_worked_out and len(set(given.values) - {None}) == 1
    is_quoted = given.name.startswith("query") and not given.is_derived
    explained = answer.idle | given.idle
    relations = [relation for relation in RELATIONS if answer.sort in relation.sorts]
    for relation in relations[:1] if given.is_derived else relations:  # Only the first sees order.
        pairs = list(zip(answer.values, given.values, strict=True))
        results = tuple(None if None in pair else relation.function(*pair) for pair in pairs)
        holding = {row for row, result in enumerate(results) if result}
        is_copy = is_quoted and relation.function in (same_sequence, same_wording)
        if len(holding - explained) >= least and not is_copy:
            ours, theirs = zip(*(pair for pair in pairs if None not in pair), strict=True)
            half = len(theirs) // 2
            distant = theirs[half:] + theirs[:half]
            chance = 0 if is_target else sum(map(relation.function, ours, distant))
            if len(holding) > _ABOVE_CHANCE * chance:
                evidence = (len(holding) - chance) ** 2 / len(ours)
                yield _Program(answer, relation, given, results, evidence)
        explained |= holding


def _blueprint(survey: Survey, answer: _Term, relation: Relation, given: _Term) -> Blueprint:
    sides = [answer.expr, given.expr]
    if answer.sort == "text":
        value = lenient(survey, wording_finding, *sides)
    elif answer.sort == "grid" or (answer.text and answer.sort != "number"):
        if share(one is None for one in given.values) >= OFTEN:
            sides = [replace(step, is_required=False) for step in sides]
        value = lenient(survey, list_finding, relation.function, *sides, answer.text, given.text)
    else:
        value = call(found, call(relation.function, *sides), *sides)
    summary = relation.sentence.format(answer.phrase, given.phrase)
    return Blueprint(f"{answer.name}_{relation.name}_{given.name}", summary, value)


def _properties(survey: Survey, answers: list[_Term], least: float) -> Iterator[Blueprint]:
    """What a reply can get right or wrong by itself: its equations, and its grid's lines."""
    equations = call(false_equations, REPLY)
    if sum(count is not None for count in survey.values(equations)) >= least:
        yield Blueprint("false_equations", "The number of false equations in the reply.", equations)
    for lines in (grid.then(part) for grid in answers if grid.sort == "grid" for part in LINES):
        outcomes = [permute_one_set(value) for value in lines.values if value]
        if sum(outcomes) >= least and 2 * len(outcomes) >= len(survey.rows):
            summary = f"{lines.phrase} has the same items, each once."
            holds = call(permute_one_set, lines.expr)
            yield Blueprint(f"{lines.name}_have_each_item", summary, holds)
