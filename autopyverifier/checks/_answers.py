"""Checks that compare the reply's committed answer with a context field that holds answers.

Each gives None where no answer could be read, and False for a hedge. A looser check is offered
only where the field's shape calls for it: one that merely tied with the careful check on the dev
rows could win for being shorter, and be easier to game.
"""

import re
from collections import Counter
from collections.abc import Iterator

from autopyverifier.checks._survey import OFTEN, RARE, Field, Survey, share
from autopyverifier.checks._tree import QUERY, REPLY, Blueprint, Table, call, required
from autopyverifier.toolkit import (
    committed_choice,
    committed_number,
    committed_yes_no,
    last_number,
)
from autopyverifier.toolkit._answer_findings import (
    BRACKETED_AMOUNT,
    SCALE_WORD,
    amount_gap,
    choice_finding,
    equals_number,
    gives_label,
    is_option_number,
    number_finding,
    number_gap,
    same_verdict,
)

_MAX_FIELDS = 8
_MAX_LABELS = 80

# "-1,250.5", "$3", "2,5", "40 %" or "1e-3"
_NUMBER = r"[$€£]?[-+−]?[$€£]?(?:\d[\d,. \u00a0\u202f]*|\.\d+)(?:[eE][-+]?\d+)? ?%?"
_DECIMAL = r".*(?:\.\d*[1-9]|\de-\d|%).*"
_LETTERS = r"\W{0,2}(?:[a-j]|[A-J](?:[, ]{0,2}[A-J]){0,4})\W{0,2}"
_SECOND_OPTION = r"(?:^|\s)\(?[Bb][).:] "
_YES_NO = r"(?i)(?:yes|no|true|false)\.?"


def answers(survey: Survey) -> Iterator[Blueprint]:
    """Each check that suits the shape of some field's values."""
    fields = [f for f in survey.fields if f.path and _share_like(f, r"(?s).{1,200}") >= 0.3]
    for field in sorted(fields, key=survey.rank)[:_MAX_FIELDS]:
        if _share_like(field, _NUMBER) >= 0.9:
            yield from _numbers(field)
            yield from _amounts(field, survey)
        yield from _choices(field, survey)
        if _share_like(field, _YES_NO) >= 0.9:
            verdict = required(call(committed_yes_no, REPLY), "verdict")
            summary = f"The answer, yes or no, agrees with {field.label}."
            agrees = call(same_verdict, verdict, field.value)
            yield Blueprint(f"yes_or_no_is_{field.name}", summary, agrees)
        if labels := _class_labels(field):
            gives = call(gives_label, REPLY, field.value, Table("LABELS", labels))
            summary = f"The class label given is {field.label}."
            yield Blueprint(f"label_is_{field.name}", summary, gives)


def _share_like(field: Field, pattern: str) -> float:
    return share(re.fullmatch(pattern, answer.strip()) for answer in field.accepted)


def _target(field: Field) -> str:
    is_listed = any(isinstance(value, list) for value in field.present)
    return f"one of the values of {field.label}" if is_listed else field.label


def _numbers(field: Field) -> Iterator[Blueprint]:
    """The plain reader and the full one compete on price."""
    summary = f"The final number equals {_target(field)}."
    plain = required(call(last_number, REPLY, QUERY), "number")
    full = required(call(committed_number, REPLY, QUERY), "number")
    if not field.structured:
        is_same = call(number_finding, plain, field.value)
        yield Blueprint(f"last_number_is_{field.name}", summary, is_same)
    yield Blueprint(
        f"final_number_is_{field.name}", summary, call(equals_number, full, field.value)
    )
    # Whole numbers are right or wrong; measurements are right within a tolerance, to be learned.
    if _share_like(field, _DECIMAL) >= OFTEN:
        summary = f"The relative distance of the final number from {_target(field)}."
        error = call(number_gap, full, field.value)
        yield Blueprint(f"final_number_error_from_{field.name}", summary, error)


def _amounts(field: Field, survey: Survey) -> Iterator[Blueprint]:
    endings = (reply[-60:] for reply in survey.replies)
    if share(re.search(f"{BRACKETED_AMOUNT}|{SCALE_WORD}", text) for text in endings) >= RARE:
        summary = f"The relative distance of the final amount from {_target(field)}."
        error = call(amount_gap, REPLY, QUERY, field.value)
        yield Blueprint(f"final_amount_error_from_{field.name}", summary, error)


def _choices(field: Field, survey: Survey) -> Iterator[Blueprint]:
    lists_options = share(re.search(_SECOND_OPTION, row.query) for row in survey.rows) >= 0.5
    choice = required(call(committed_choice, REPLY, QUERY), "choice")
    if lists_options or _share_like(field, _LETTERS) >= 0.5:
        summary = f"The option chosen, by letter or by wording, is {_target(field)}."
        is_same = call(choice_finding, choice, field.value, QUERY)
        yield Blueprint(f"choice_is_{field.name}", summary, is_same)
    if _share_like(field, r"\d") >= 0.9 and share(survey.values(choice)) >= 0.5:
        for first in (0, 1):
            summary = f"The option chosen is {field.label}, where A is {first}."
            is_numbered = call(is_option_number, choice, field.value, first)
            yield Blueprint(f"choice_from_{first}_is_{field.name}", summary, is_numbered)


def _class_labels(field: Field) -> list[str]:
    """The field's values, if they are a few short names that recur."""
    counts = Counter(value for value in field.present if isinstance(value, str))
    are_few = 2 <= len(counts) <= min(_MAX_LABELS, counts.total() / 3)
    are_names = all(len(label) <= 40 and re.search(r"[^\W\d]{2}", label) for label in counts)
    if are_few and are_names and counts.total() == len(field.present):
        return sorted(counts)
    return []
