"""Find which column holds which field."""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.rows._row import LABELLING_COLUMNS, Columns
from autopyverifier.rows._table import some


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

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Vocabulary(NamedTuple):
    """The simplified names that mark a line as the header."""

    names: frozenset[str]
    outputs: frozenset[str]


def is_usual(field: str, name: str) -> bool:
    return simplify(name) in _USUAL[field]


def named(columns: Columns) -> list[str]:
    """Every column that `columns` names."""
    return [*filter(None, (getattr(columns, field) for field in FIELDS)), *columns.context]


def vocabulary(*requests: Columns) -> Vocabulary:
    outputs = {*_USUAL["output"], *_OUTPUT_OR_REFERENCE}
    outputs.update(simplify(request.output) for request in requests if request.output)
    names = outputs.union(*_USUAL.values(), *(map(simplify, named(r)) for r in requests))
    return Vocabulary(frozenset(names), frozenset(outputs))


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


def resolve(
    keys: Sequence[str],
    asked: Columns,
    learned: Columns,
    preferred: Mapping[str, str],
    source: str,
    *,
    labels: bool,
) -> Columns:
    """Take each field from the flags, else from the verifier's columns, else by its usual names.

    The column that the file's tool has `preferred` comes before any that has a usual name.
    `context` keeps the spelling that was asked for, because checks read those keys.
    """
    fields = [field for field in _USUAL if labels or field != "label"]
    chosen = {f: _require(name, keys, f, source) for f in fields if (name := getattr(asked, f))}
    for name in asked.context:
        _require(name, keys, "context", source)
    inherited = [name for name in learned.context if find(name, keys)]
    context = tuple(dict.fromkeys([*asked.context, *inherited]))
    for field in fields:
        key = find(getattr(learned, field), keys)
        if field in preferred and field not in chosen and (key is None or is_usual(field, key)):
            found = fnmatch.filter(keys, preferred[field])
            key = _only(field, found, source) if found else None
        if key and field not in chosen and (field not in _CONTENT or key not in _taken(chosen)):
            chosen[field] = key
    shown = [key for name in context if (key := find(name, keys))]
    for field in fields:
        if field not in chosen:
            free = [key for key in keys if key not in _taken(chosen)]
            # A verifier that was learned without a field has no use for it: doubt does not matter.
            needed = field in ("output", "label") or not learned.output or getattr(learned, field)
            if key := _by_usual_name(field, free, shown, source, strict=bool(needed)):
                chosen[field] = key
    _place_answer(chosen, [key for key in keys if key not in shown], source)
    if "output" not in chosen:
        raise not_found("output", keys, source)
    _check_distinct(chosen, shown)
    if chosen.get("reference") in context and chosen["reference"] == "reference":
        context = tuple(name for name in context if name != "reference")
    return replace(Columns(context=context, positive=asked.positive), **chosen)  # type: ignore[arg-type]


def not_found(field: str, keys: Iterable[str], source: str) -> UnclearColumn:
    return UnclearColumn(
        f"{source} has no {field} column that goes by a usual name. Its columns are "
        f"{_listed(keys)}. Name the right one with {flag(field)}.",
        field,
    )


def _taken(chosen: dict[str, str]) -> list[str]:
    return [key for field, key in chosen.items() if field in _CONTENT]


def _require(name: str, keys: Sequence[str], field: str, source: str) -> str:
    key = find(name, keys)
    if key is None:
        raise InputError(
            f"{source} has no column {name!r}. Its columns are {_listed(keys)}. "
            f"Give one of them to {flag(field)}."
        )
    return key


def _by_usual_name(
    field: str, keys: Sequence[str], shown: Sequence[str], source: str, *, strict: bool
) -> str | None:
    usual = _USUAL[field]
    found = sorted(
        (key for key in keys if simplify(key) in usual),
        key=lambda key: (usual.index(simplify(key)), key != field),
    )
    unshown = [key for key in found if key not in shown]
    if unshown or field in ("reference", "metadata"):
        found = unshown
    if len(found) < 2 or field not in _CONTENT:
        return found[0] if found else None
    # Beside `correct`, a column named `label` is as often the right class as the verdict.
    if simplify(found[0]) == field != simplify(found[1]) and field != "label":
        return found[0]
    return _only(field, found, source) if strict else None


def _only(field: str, found: Sequence[str], source: str) -> str:
    if len(found) > 1:
        raise UnclearColumn(
            f"{source}: more than one column could be the {field}: {_listed(found)}. "
            f"Choose with {flag(field)}.",
            field,
        )
    return found[0]


def _place_answer(chosen: dict[str, str], keys: Sequence[str], source: str) -> None:
    """`answer` is the output beside a reference, and the reference beside an output."""
    free = [key for key in keys if key not in _taken(chosen)]
    answers = [key for key in free if simplify(key) in _OUTPUT_OR_REFERENCE]
    answers.sort(key=lambda key: _OUTPUT_OR_REFERENCE.index(simplify(key)))
    if answers and "output" in chosen:
        chosen.setdefault("reference", answers[0])
    elif len(answers) == 1 and "reference" in chosen:
        chosen["output"] = answers[0]
    elif answers:
        raise UnclearColumn(
            f"{source}: the column {answers[0]!r} could be the model's output or the reference. "
            f"Say which column the model wrote with {flag('output')}. "
            f"The columns are {_listed(keys)}.",
            "output",
        )


def _check_distinct(chosen: dict[str, str], shown: Sequence[str]) -> None:
    fields: dict[str, str] = {}
    for field in _CONTENT:
        if field in chosen and (other := fields.setdefault(chosen[field], field)) != field:
            raise InputError(
                f"The column {chosen[field]!r} cannot be both the {other} and the {field}. "
                f"Change --{other}-column or --{field}-column."
            )
    if chosen.get("label") in shown:
        raise InputError(
            f"The column {chosen['label']!r} is the label, which checks must never see. "
            "Take it out of --context."
        )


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


def _listed(keys: Iterable[str]) -> str:
    return some((repr(key[:40]) for key in keys), limit=20)
