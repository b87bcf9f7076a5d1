"""Checks that compare the output's final answer with a context field that holds answers.

A looser check is offered only where the field's shape calls for it. One that merely tied with the
careful check on the dev rows would win for being shorter, and be easier to game.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from autopyverifier import toolkit
from autopyverifier.propose.builtin._shape import Field, find_fields, sample_of, share
from autopyverifier.propose.builtin._writing import assignment, quoted, write_check
from autopyverifier.rows import Row

_NUMBER = r"[$€£]?[-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?%?"
_WORKED_NUMBER = rf"(?s:.*)####\s*{_NUMBER}"
_LETTERS = r"\W{0,2}(?:[a-j]|[A-J](?:[, ]{0,2}[A-J]){0,4})\W{0,2}"
_OPTION_LINE = r"(?m)^ {0,8}\(?B[).:] "
_YES_NO = r"(?i)(?:yes|no|true|false)\.?"
_MATHS = (
    r"(?s)(?=.{1,200}$)(?=.*[\d\\=^])"
    r"(?![\w.]*[A-Za-z]{3}[\w.]*$)"  # Not an identifier,
    r"(?!.*(?<![\\{a-zA-Z])[A-Za-z]{3,} [A-Za-z]{3}).*"  # nor prose.
)

_MAX_LABELS = 80

# An output that starts by repeating the query has not thereby answered it.
_REPLY = "output.removeprefix(query)"


def checks(rows: Sequence[Row]) -> Iterator[str]:
    """The source of each check that suits some context field. No label is read."""
    sample = sample_of(rows)
    picks_letters = share(toolkit.final_choice(row.output) for row in sample) >= 0.5
    lists_options = share(re.search(_OPTION_LINE, row.query) for row in sample) >= 0.5
    for field in find_fields(sample):
        if not field.path or not field.mostly(str, int, float, bool, list):
            continue
        if _share_like(field, f"{_NUMBER}|{_WORKED_NUMBER}") >= 0.95:
            yield from _number_checks(field)
        if _share_like(field, _LETTERS) >= 0.9:
            yield _choice_check(field)
        if picks_letters and _share_like(field, r"\d") >= 0.9:
            yield from _numbered_choice_checks(field)
        if lists_options and field.mostly(str, int, float):
            yield _worded_choice_check(field)
        if _share_like(field, _YES_NO) >= 0.9:
            yield _yes_no_check(field)
        if labels := _class_labels(field):
            yield _label_check(field, labels)
        if _share_like(field, _MATHS) >= 0.3:
            yield _equivalence_check(field)


def against(field: Field, name: str, summary: str, body: str, *tables: str, **parts: str) -> str:
    """A check on `{expected}`, the field's value. It does not apply to rows without one."""
    if len(field.present) < len(field.values):
        body = "if {expected} is None:\n    return None\n" + body
    return write_check(name, summary, body, *tables, expected=field.code, **parts)


def _share_like(field: Field, pattern: str) -> float:
    options = (o for value in field.present for o in (value if _listed(value) else [value]))
    return share(
        not isinstance(option, dict | list) and re.fullmatch(pattern, str(option).strip()[-2000:])
        for option in options
    )


def _listed(value: object) -> bool:
    return isinstance(value, list)


def _target(field: Field) -> str:
    return f"one of {field.label}'s values" if any(map(_listed, field.present)) else field.label


def _equivalence_check(field: Field) -> str:
    return against(
        field,
        f"answer_equals_{field.name}",
        f"The final answer is equivalent to {_target(field)}.",
        f"answer = stated_answer({_REPLY})\nreturn same_answer(answer, {{expected}})",
    )


def _number_checks(field: Field) -> Iterator[str]:
    last = f"number = final_number({_REPLY})\n"
    equal = "return number_error(number, {expected}) < 1e-12"
    yield against(
        field,
        f"final_number_is_{field.name}",
        f"The final number equals {_target(field)}.",
        last + equal,
    )
    yield against(
        field,
        f"new_number_is_{field.name}",
        f"The number concluded, leaving aside the query's own, equals {_target(field)}.",
        f"number = final_number({_REPLY}, given=query)\n{equal}",
    )
    # Whole numbers are right or wrong; measurements are right within a tolerance, to be learned.
    if _share_like(field, r".*\.\d*[1-9].*") >= 0.2:
        yield against(
            field,
            f"final_number_error_from_{field.name}",
            f"Relative distance of the final number from {_target(field)}.",
            last + "return number_error(number, {expected})",
        )


def _choice_check(field: Field) -> str:
    if any(map(_listed, field.present)):
        test = "choice in [final_choice(option) for option in texts({expected})]"
    else:
        test = "choice == final_choice(str({expected}))"
    return against(
        field,
        f"choice_is_{field.name}",
        f"The option chosen is {_target(field)}.",
        f"choice = final_choice({_REPLY})\nreturn choice is not None and {test}",
    )


def _numbered_choice_checks(field: Field) -> Iterator[str]:
    for first in (0, 1):
        yield against(
            field,
            f"choice_from_{first}_is_{field.name}",
            f"The option chosen is {field.label}, where A is {first}.",
            f'numbers = {{{{letter: str(n) for n, letter in enumerate("ABCDEFGHIJ", {first})}}}}\n'
            f"return numbers.get(final_choice({_REPLY})) == str({{expected}})",
        )


def _worded_choice_check(field: Field) -> str:
    return against(
        field,
        f"option_is_{field.name}",
        f"The option chosen, by letter or by wording, is {field.label}.",
        f"choice = chosen_option({_REPLY}, query)\n"
        "return choice is not None and choice == chosen_option(str({expected}), query)",
    )


def _class_labels(field: Field) -> list[str]:
    """The field's values, if they are a few short names that recur."""
    counts = Counter(value for value in field.present if isinstance(value, str))
    few = 2 <= len(counts) <= min(_MAX_LABELS, counts.total() / 3)
    named = all(len(label) <= 40 and re.search(r"[^\W\d]{2}", label) for label in counts)
    return sorted(counts) if few and named and counts.total() == len(field.present) else []


def _label_check(field: Field, labels: Sequence[str]) -> str:
    return against(
        field,
        f"label_is_{field.name}",
        f"The class label given is {field.label}.",
        f"wanted = str({{expected}})\nreturn chosen_label({_REPLY}, [*labels, wanted]) == wanted",
        assignment("labels", "[]", list(map(quoted, labels))),
    )


def _yes_no_check(field: Field) -> str:
    return against(
        field,
        f"yes_or_no_is_{field.name}",
        f"The answer, yes or no, agrees with {field.label}.",
        f"verdict = final_yes_no({_REPLY})\n"
        "return verdict is not None and verdict == final_yes_no(str({expected}))",
    )
