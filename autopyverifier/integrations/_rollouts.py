"""From what a framework passes to the row that a verifier expects."""

import ast
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.hybrid import BaseHybrid
from autopyverifier.rows import Columns, Row, make_arguments, read_rows
from autopyverifier.rows._frames import _unpad
from autopyverifier.verifier import Verifier

logger = logging.getLogger("autopyverifier")

_NAMEABLE = ("query", "reference", "metadata", "context")
# The framework's own fields go under names that no dataset uses.
_QUERY, _OUTPUT, _REFERENCE = "(prompt)", "(completion)", "(reference)"
_NEEDS = re.compile(r"^NEEDS = (\[[^\]]*\])", re.MULTILINE)


class Rollout(NamedTuple):
    """One output to reward. `query` and `output` are text or chat messages."""

    query: Any
    output: Any
    reference: Any = None
    columns: Mapping[str, Any] | None = None
    """The rest of the dataset's row. It reaches the context by the same names as in `learn`."""


class RowMaker:
    """Finds a verifier's columns in rollouts, and refuses a dataset that lacks one."""

    def __init__(self, hybrid: BaseHybrid, columns: Mapping[str, Any] | None) -> None:
        self._asked = read_names(columns or {}, _NAMEABLE)
        self._learned = replace(hybrid.columns, output=_OUTPUT, label=None, id=None, group=None)
        self._needs = _find_needs(hybrid.verifier) if hybrid.verifier else ()
        self._served: set[frozenset[str]] = set()

    def make(self, rollouts: Sequence[Rollout]) -> list[Row | str]:
        """A row for each rollout, or why its output cannot be read.

        A policy can provoke a fault in its output, so only a fault in the dataset raises.
        """
        rows = [self._without_output(rollout) for rollout in rollouts]
        if rows:
            self._check(rows, frozenset(rollouts[0].columns or ()))
        return [_with_output(row, r.output) for row, r in zip(rows, rollouts, strict=True)]

    def _without_output(self, rollout: Rollout) -> Row:
        given = dict(rollout.columns or {})
        record, asked = {**given, _OUTPUT: ""}, replace(self._asked, output=_OUTPUT)
        # The column that it was learned from is free of system prompts and chat templates.
        if not asked.query and rollout.query and given.get(self._learned.query or "") is None:
            record[_QUERY], asked = rollout.query, replace(asked, query=_QUERY)
        if not asked.reference and rollout.reference is not None:
            record[_REFERENCE], asked = rollout.reference, replace(asked, reference=_REFERENCE)
        try:
            [row] = read_rows([record], asked, learned=self._learned)
        except InputError as error:
            raise InputError(f"The reward cannot read the dataset's row: {error}") from None
        # Frameworks with one bag of extra fields hold the metadata's keys at the top level.
        loose = {key: given.get(key) for key in self._needs if key not in row.context}
        context = {**row.context, **make_arguments("", "", loose)[2]}
        return Row(row.query, "", context, group=row.group if row.query else "", record=given)

    def _check(self, rows: Sequence[Row], names: frozenset[str]) -> None:
        """Once a set of columns has served, an empty cell is one row's error, not the run's end."""
        if names in self._served:
            return
        present = {key for row in rows for key in row.context}
        if missing := [field for field in self._needs if field not in present]:
            raise InputError(self._explain(missing[0], names))
        if not self._served:
            self._warn_of_absent(rows, present)
        if len(self._served) < 1000:
            self._served.add(names)

    def _explain(self, field: str, names: frozenset[str]) -> str:
        found = f"its columns are {', '.join(map(repr, sorted(names)))}" if names else "it has none"
        fix = f"Add the column {field!r}"
        if field == "reference":
            fix = (
                f"Give the reference in the framework's own field or a column named "
                f'{self._learned.reference or field!r}, or pass columns={{"reference": "NAME"}}'
            )
        return (
            f"The verifier needs {field!r}, and the dataset has no value for it ({found}). {fix}."
        )

    def _warn_of_absent(self, rows: Sequence[Row], present: set[str]) -> None:
        learned = self._learned
        absent = [name for name in learned.context if name not in present]
        if learned.query and not any(row.query for row in rows):
            absent.append(learned.query)
        if learned.reference and "reference" not in present:
            absent.append(learned.reference)
        if learned.metadata and present <= {"reference", *learned.context}:
            absent.append(learned.metadata)
        if absent:
            logger.warning(
                "The verifier was learned with %s, which the first rows to be rewarded lack. "
                "Add each to the dataset under that name if the checks or the judge read it.",
                ", ".join(map(repr, absent)),
            )


def unpad(cell: Any) -> Any:
    """Drop the null keys that Arrow pads objects with, as `learn` does for a Dataset."""
    try:
        return _unpad(cell)
    except (TypeError, ValueError):  # Not from Arrow: a trainer's own value among the columns.
        return cell


def _with_output(row: Row, output: Any) -> Row | str:
    try:
        return replace(row, output=make_arguments("", output)[1])
    except InputError as error:
        return str(error)


def read_names(columns: Mapping[str, Any], allowed: Sequence[str]) -> Columns:
    """A caller's `columns` argument."""
    if unknown := [name for name in columns if name not in allowed]:
        raise InputError(f"columns can name {', '.join(allowed)}; got {unknown[0]!r}.")
    context = columns.get("context", ())
    names: dict[str, Any] = {
        **columns,
        "context": tuple([context] if isinstance(context, str) else context),
    }
    return Columns(**names)


def _find_needs(verifier: Verifier) -> tuple[str, ...]:
    """An edited script, or one without a card, still states its needs."""
    if verifier.needs or not (line := _NEEDS.search(verifier.script)):
        return verifier.needs
    try:
        return tuple(map(str, ast.literal_eval(line[1])))
    except (SyntaxError, ValueError):
        return ()
