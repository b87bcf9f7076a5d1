"""Search bottom-up for checks that compare something in the reply with something given.

Terms grow from the reply on one side, and from the query, the context and the task on the other.
Terms with equal values on every sampled row are merged. A comparison is kept if it holds on rows
far more often than between one row's reply and another row's query. No label is read, so choosing
among the survivors, and joining them, is left to the composer's cross-validation.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any, get_args

from autopyverifier import toolkit
from autopyverifier.checks import QUERY, REPLY, Blueprint, Call, Expr, Survey, call, mention, slug
from autopyverifier.checks._leniencies import lenient
from autopyverifier.checks._survey import OFTEN, share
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
    compare_if_given,
    number_after,
    only_number,
    permute_one_set,
    same_wording,
    tagged_answer,
)
from autopyverifier.toolkit._finding import found
from autopyverifier.toolkit._values import wording_finding

_DEPTH = 3
_MAX_FIELDS = 4
_MAX_CONSTANTS = 4
_LONGEST_TEXT = 3_000
_LONGEST_LIST = 100
_LEAST_ROWS = 3
_LEAST_SHARE = 0.02
_ABOVE_CHANCE = 3
_MAX_RIVALS = 2
"""For each term of the reply and each relation."""
_MAX_CHECKS = 40


@dataclass(frozen=True, eq=False)
class _Term:
    """A program, and what it gives on each sampled row: None where it has no value."""

    expr: Expr[Any] | float
    sort: Sort
    name: str
    phrase: str
    values: Sequence[Any]
    idle: frozenset[int] = frozenset()
    """The rows on which a step did nothing, as sorting does to a sorted list. They show nothing."""
    is_folded: bool = False
    """A list was put in another order or made one number. That is done once to a comparison."""

    def then(self, part: Part) -> "_Term":
        """This term with a part applied to it."""
        function, constants = part.function, part.constants
        values = [None if value is None else function(value, *constants) for value in self.values]
        name = "_".join(filter(None, [self.name, part.name]))
        returns = getattr(function, "__annotations__", {}).get("return")
        step = Call(function, (self.expr, *constants), name, type(None) in get_args(returns))
        expr = step if part.name else self.expr  # A part without a name only changes the sort.
        is_folded = self.sort in COLLECTIONS
        idle = self.idle
        if part.gives in LISTS:
            idle |= {row for row, value in enumerate(values) if len(value or ()) < 2}
        if is_folded:
            idle |= {row for row, value in enumerate(values) if value == self.values[row]}
        phrase = part.phrase.format(self.phrase)
        return _Term(expr, part.gives, name, phrase, values, idle, is_folded)


@dataclass(frozen=True)
class _Program:
    """A comparison, and whether it holds on each sampled row."""

    answer: _Term
    relation: Relation
    given: _Term
    results: tuple[bool | None, ...]
    excess: int
    """On how many more rows it holds than chance explains."""

    @property
    def evidence(self) -> float:
        """The excess, times its share of the rows that the program applies to."""
        return self.excess**2 / (len(self.results) - self.results.count(None))


def synthesise(survey: Survey) -> Iterator[Blueprint]:
    """The compositions that the rows give grounds for. It is a family like any other."""
    least = max(_LEAST_ROWS, _LEAST_SHARE * len(survey.rows))
    reply = _Term(REPLY, Sort.REPLY, "", "the reply", survey.replies)
    answers = _grow([reply], [*_tag_parts(survey), *ON_REPLY], least)
    givens = _grow(_givens(survey), [*_anchor_parts(survey), *ON_GIVEN], least)
    programs: dict[tuple[bool | None, ...], _Program] = {}
    for answer in answers:
        partners = [given for given in givens if _are_comparable(answer, given)]
        rivals = [program for given in partners for program in _programs(answer, given, least)]
        for program in _best_of_each_relation(rivals):
            programs.setdefault(program.results, program)
    ranked = sorted(programs.values(), key=lambda program: -program.evidence)
    yield from (_blueprint(survey, program) for program in ranked[:_MAX_CHECKS])
    yield from _properties(survey, answers, least)


def _grow(leaves: Sequence[_Term], parts: Sequence[Part], least: float) -> list[_Term]:
    """Every useful term of a few steps, smallest first. Of those with equal values, one stays."""
    bank = {_fingerprint(term): term for term in reversed(leaves)}
    level = [term for term in leaves if term in bank.values()]
    terms = list(level)
    for _ in range(_DEPTH):
        unfolded = [term for term in level if not term.is_folded]
        grown = [term.then(part) for term in unfolded for part in parts if part.takes == term.sort]
        level = []
        for term in grown:
            if _is_useful(term, least) and bank.setdefault(_fingerprint(term), term) is term:
                level.append(term)
        terms += level
    return terms


def _fingerprint(term: _Term) -> tuple[Sort, str]:
    return term.sort, repr(term.values).replace(".0,", ",").replace(".0]", "]")  # 24.0 is 24.


def _is_useful(term: _Term, least: float) -> bool:
    values = (value for row, value in enumerate(term.values) if row not in term.idle)
    present = [value for value in values if value not in (None, "")]
    if len(present) < least:
        return False
    return term.sort not in COLLECTIONS or median(map(len, present)) <= _LONGEST_LIST


def _givens(survey: Survey) -> list[_Term]:
    """The task's numbers, the likeliest fields, and the query."""
    terms = []
    for number in list(dict.fromkeys(toolkit.listed_numbers(survey.task)))[:_MAX_CONSTANTS]:
        constant = int(number) if number.is_integer() else number
        values = [constant] * len(survey.rows)
        terms.append(_Term(constant, Sort.NUMBER, slug(str(constant)), str(constant), values))
    fields = [field for field in survey.fields if field.size <= _LONGEST_TEXT]
    for field in sorted(fields, key=survey.rank)[: _MAX_FIELDS + 1]:
        if field.path:
            terms.append(_Term(field.value, Sort.TEXT, field.name, field.label, field.values))
        else:
            terms.append(_Term(QUERY, Sort.QUERY, "query", "the query", field.values))
    return terms


def _tag_parts(survey: Survey) -> Iterator[Part]:
    """A reader for each tag that the outputs use or the task names."""
    tags = [*re.findall(r"<([A-Za-z][\w-]{0,19})>", survey.task), *survey.tags]
    for tag in list(dict.fromkeys(tags))[:_MAX_CONSTANTS]:
        name, phrase = f"{slug(tag)}_tag", f"the answer in <{tag}> tags"
        yield Part(tagged_answer, Sort.REPLY, Sort.TEXT, name, phrase, (tag,))


def _anchor_parts(survey: Survey) -> Iterator[Part]:
    """A reader for each word that a number follows in many queries, such as "target"."""
    counts: Counter[str] = Counter()
    for row in survey.rows:
        words = re.findall(r"([^\W\d]{1,12})[ :=]{0,4}-?\d", row.query[-_LONGEST_TEXT:])
        counts.update(dict.fromkeys(words, 1))
    for word, count in counts.most_common(_MAX_CONSTANTS):
        if 4 * count >= len(survey.rows):
            phrase = f'the number after "{mention(word)}" in the query'
            yield Part(
                number_after, Sort.QUERY, Sort.NUMBER, f"after_{slug(word)}", phrase, (word,)
            )


def _are_comparable(answer: _Term, given: _Term) -> bool:
    """A final number against a stated one is left to the family that knows units and percent."""
    is_stated = isinstance(given.expr, Call) and given.expr.function is only_number
    if is_stated and not _is_worked_out(answer):
        return False
    return answer.sort == given.sort and not (answer.is_folded and given.is_folded)


def _is_worked_out(answer: _Term) -> bool:
    return isinstance(answer.expr, Call) and REPLY not in answer.expr.arguments


def _programs(answer: _Term, given: _Term, least: float) -> Iterator[_Program]:
    """Each comparison of two terms that holds on rows which no stricter one explains."""
    explained = answer.idle | given.idle
    relations = [relation for relation in RELATIONS if answer.sort in relation.sorts]
    for relation in relations[:1] if given.is_folded else relations:  # Only the first sees order.
        results = _compare(relation, answer.values, given.values)
        holding = {row for row, result in enumerate(results) if result}
        is_new = len(holding - explained) >= least
        explained |= holding
        if is_new and not _is_copy(relation, given):
            chance = 0 if _is_target(answer, given) else _by_chance(relation, answer, given)
            if len(holding) > _ABOVE_CHANCE * chance:
                yield _Program(answer, relation, given, results, len(holding) - chance)


def _is_copy(relation: Relation, given: _Term) -> bool:
    """Whether the comparison asks only that the reply repeat a part of the query."""
    is_strict = relation.function in (toolkit.same_sequence, same_wording)
    return is_strict and not given.is_folded and given.name.startswith("query")


def _is_target(answer: _Term, given: _Term) -> bool:
    """What is worked out from an answer may have to equal a constant. An answer itself may not."""
    is_constant = given.sort == Sort.NUMBER and len(set(given.values) - {None}) == 1
    return is_constant and _is_worked_out(answer)


def _best_of_each_relation(programs: Sequence[_Program]) -> Iterator[_Program]:
    """The few with the most evidence. Of those with equal results, the smallest counts."""
    for relation in RELATIONS:
        distinct = {p.results: p for p in reversed(programs) if p.relation is relation}
        yield from sorted(distinct.values(), key=lambda program: -program.evidence)[:_MAX_RIVALS]


def _compare(
    relation: Relation, answers: Sequence[Any], givens: Sequence[Any]
) -> tuple[bool | None, ...]:
    pairs = zip(answers, givens, strict=True)
    return tuple(None if None in pair else relation.function(*pair) for pair in pairs)


def _by_chance(relation: Relation, answer: _Term, given: _Term) -> int:
    """On how many rows it holds against what a distant row was given."""
    pairs = zip(answer.values, given.values, strict=True)
    ours, theirs = zip(*(pair for pair in pairs if None not in pair), strict=True)
    half = len(theirs) // 2
    return _compare(relation, ours, theirs[half:] + theirs[:half]).count(True)


def _blueprint(survey: Survey, program: _Program) -> Blueprint:
    answer, relation, given = program.answer, program.relation, program.given
    sides = answer.expr, given.expr
    if relation.function is same_wording:
        value = lenient(survey, wording_finding, *sides)
    elif share(one is None for one in given.values) >= OFTEN:
        steps = (replace(one, is_required=False) if isinstance(one, Call) else one for one in sides)
        value = call(compare_if_given, relation.function, *steps)
    else:
        value = call(found, call(relation.function, *sides), *sides)
    summary = relation.sentence.format(answer.phrase, given.phrase)
    return Blueprint(f"{answer.name}_{relation.name}_{given.name}", summary, value)


def _properties(survey: Survey, answers: Sequence[_Term], least: float) -> Iterator[Blueprint]:
    """What a reply can get right or wrong by itself: its equations, and its grid's lines."""
    equations = call(toolkit.false_equations, REPLY)
    if sum(count is not None for count in survey.values(equations)) >= least:
        yield Blueprint("false_equations", "The number of false equations in the reply.", equations)
    for grid in (term for term in answers if term.sort == Sort.GRID):
        for lines in map(grid.then, LINES):
            outcomes = [permute_one_set(value) for value in lines.values if value]
            if sum(outcomes) >= least and 2 * len(outcomes) >= len(survey.rows):
                summary = f"{lines.phrase} has the same items, each once."
                holds = call(permute_one_set, lines.expr)
                yield Blueprint(f"{lines.name}_have_each_item", summary, holds)
