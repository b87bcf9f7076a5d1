"""Find which column holds which field."""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.rows._row import LABELLING_COLUMNS, Columns
from autopyverifier.rows._table import Table, some


def simplify(name: str) -> str:
    """A name without case or separators, so that `Ground Truth` is `ground_truth`."""
    return re.sub(r"[\s_\-\ufeff]+|\?\s*$", "", name).casefold()


def _names(text: str) -> tuple[str, ...]:
    return tuple(map(simplify, text.split()))


# In the order of resolution. A field's own name comes first.
_USUAL = {
    "output": _names(
        "output response completion generation prediction model_output model_response "
        "model_answer generated_text generated_answer actual_output llm_output llm_response"
    ),
    "query": _names("query prompt question input instruction problem user_input user_prompt"),
    "label": _names("label objective correct is_correct passed pass success"),
    "reference": _names(
        "reference references ground_truth gold target expected ideal reference_answer "
        "gold_answer gold_answers expected_output expected_answer correct_answer"
    ),
    "metadata": _names("metadata meta"),
    "id": _names("id uid uuid row_id example_id sample_id"),
    "group": _names("group group_id"),
}
LABEL_NAMES = _USUAL["label"]
_OUTPUT_OR_REFERENCE = _names("answer answers solution")
_CONTENT = ("output", "query", "label", "reference", "metadata")
FIELDS = ("query", "output", "label", "reference", "metadata", "id", "group")


class UnclearColumn(InputError):
    """No column, or more than one, could hold `field`."""

    field = ""


class Vocabulary(NamedTuple):
    """The simplified names that mark a line as the header."""

    names: set[str]
    outputs: set[str]


def is_usual(field: str, name: str) -> bool:
    return simplify(name) in _USUAL[field]


def named(columns: Columns) -> list[str]:
    """Every column that `columns` names."""
    return [*filter(None, (getattr(columns, field) for field in FIELDS)), *columns.context]


def vocabulary(*requests: Columns) -> Vocabulary:
    outputs = {*_USUAL["output"], *_OUTPUT_OR_REFERENCE}
    outputs.update(simplify(request.output) for request in requests if request.output)
    names = outputs.union(*_USUAL.values(), *(map(simplify, named(r)) for r in requests))
    return Vocabulary(names, outputs)


def flag(field: str) -> str:
    """How to name a field's column, for a message."""
    if field == "context":
        return "--context (from Python, context=[...])"
    return f'--{field}-column NAME (from Python, columns={{"{field}": "NAME"}})'


def find(name: str | None, keys: Sequence[str]) -> str | None:
    """The key that is spelled as `name`, or else the first that differs only in case."""
    if name is None or name in keys:
        return name
    return next((key for key in keys if simplify(key) == simplify(name)), None)


def unclear(source: str, problem: str, field: str, keys: Iterable[str]) -> UnclearColumn:
    listed = some((repr(key[:40]) for key in keys), limit=20)
    error = UnclearColumn(f"{source} {problem}: it has {listed}. Name one with {flag(field)}.")
    error.field = field
    return error


def resolve(
    keys: Sequence[str], asked: Columns, learned: Columns, table: Table, *, labels: bool = False
) -> Columns:
    """Take each field from the flags, else from the verifier's columns, else by its usual names.

    The column that the file's tool prefers comes before any that has a usual name.
    `context` keeps the spelling that was asked for, because checks read those keys.
    """
    fields = [field for field in _USUAL if labels or field != "label"]
    flagged = [(field, name) for field in fields if (name := getattr(asked, field))]
    for field, name in flagged + [("context", name) for name in asked.context]:
        if not find(name, keys):
            raise unclear(table.name, f"has no column {name!r}", field, keys)
    chosen: dict[str, Any] = {field: find(name, keys) for field, name in flagged}
    context = {
        name: key for name in (*asked.context, *learned.context) if (key := find(name, keys))
    }
    shown = context.values()

    def remembered(field: str, free: list[str]) -> list[str]:
        key = find(getattr(learned, field), free if field in _CONTENT else keys)
        if field in table.preferred and (key is None or is_usual(field, key)):
            return fnmatch.filter(free, table.preferred[field])
        return [key] if key else []

    def usual(field: str, free: list[str]) -> list[str]:
        found = _called(_USUAL[field], free)
        unshown = [key for key in found if key not in shown]
        if unshown or field in ("reference", "metadata"):
            found = unshown
        # Beside `correct`, a column named `label` is as often the right class as the verdict.
        own = _called([field], found)
        if field not in _CONTENT or (len(own) == 1 and field != "label"):
            return found[:1]
        # A verifier that was learned without a field has no use for it: doubt does not matter.
        needed = field in ("output", "label") or not learned.output or getattr(learned, field)
        return found if needed or len(found) == 1 else []

    def answer(field: str, free: list[str]) -> list[str]:
        """`answer` is the output beside a reference, and the reference beside an output."""
        found = [key for key in _called(_OUTPUT_OR_REFERENCE, free) if key not in shown]
        if field == "reference":
            return found[:1]
        return found if field == "output" and "reference" in chosen else []

    for candidates, field in product((remembered, usual, answer), fields):
        taken = list(map(chosen.get, _CONTENT))
        free = [key for key in keys if key not in taken]
        if field not in chosen and (found := candidates(field, free)):
            if len(found) > 1:
                problem = f"has more than one column that could be the {field}"
                raise unclear(table.name, problem, field, found)
            chosen[field] = found[0]
    if "output" not in chosen:
        raise unclear(table.name, "has no output column by a usual name", "output", keys)
    for first, second in combinations(_CONTENT, 2):
        if first in chosen and chosen[first] == chosen.get(second):
            raise InputError(
                f"{chosen[first]!r} cannot be both --{first}-column and --{second}-column."
            )
    if chosen.get("label") in shown:
        raise InputError("The label is in --context, but checks must never see it. Take it out.")
    if chosen.get("reference") == "reference":
        context.pop("reference", None)
    return Columns(**chosen, context=tuple(context), positive=asked.positive)


def _called(names: Sequence[str], keys: Iterable[str]) -> list[str]:
    """The keys that have one of these names, in order, and the plainest spelling first."""
    found = [key for key in keys if simplify(key) in names]
    return sorted(found, key=lambda key: (names.index(simplify(key)), key not in names))


def unused(columns: Columns, keys: Iterable[str], uses: Iterable[str | None] = ()) -> list[str]:
    """The keys that are neither chosen nor among those that the caller `uses` itself."""
    used = {simplify(name) for name in (*named(columns), *uses, *LABELLING_COLUMNS) if name}
    used |= {name.partition(".")[0] for name in used}
    return [key for key in keys if simplify(key) not in used]


def spare_columns(columns: Columns, record: Mapping[str, object]) -> dict[str, object]:
    """The simple values, such as a model's name, that no command would take for a field."""
    taken = vocabulary().names
    names = [name for name in unused(columns, record) if simplify(name) not in taken]
    return {name: record[name] for name in names if isinstance(record[name], str | int | float)}


def describe(columns: Columns, keys: Iterable[str], uses: Iterable[str | None] = ()) -> str:
    """What was chosen, in one line."""
    parts = [f"{field}={key}" for field in FIELDS if (key := getattr(columns, field))]
    parts += [f"context={name}" for name in columns.context]
    others = unused(columns, keys, uses)
    return ", ".join(parts) + (f" (not used: {some(others)})" if others else "")
