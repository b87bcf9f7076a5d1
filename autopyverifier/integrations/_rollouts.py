"""From what a framework passes to the row that a verifier expects."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.hybrid import Hybrid
from autopyverifier.integrations._reasoning import Reasoning
from autopyverifier.rows import Columns, Row, RowReader, cell, make_arguments, not_a_message
from autopyverifier.rows import unpad as unpad_arrow
from autopyverifier.verifier import Verdict, no_verdict

logger = logging.getLogger("autopyverifier")

_NAMEABLE = ("query", "reference", "metadata", "context")
# The framework's own fields go under names that no dataset uses.
_QUERY, _OUTPUT, _REFERENCE = "(prompt)", "(completion)", "(reference)"
_MOST_LAYOUTS = 1000  # Names that differ on every row must not fill the memory.
_MEDIA = ("image", "image_url", "video", "video_url", "audio", "input_audio")
_UNFINISHED = Verdict(False, 0.0, True, "The reasoning never ends, so there is no reply.")
_READERS: dict[tuple[object, ...], RowReader] = {}
"""Columns are resolved once for each set of names."""


class Rollout(NamedTuple):
    """One output to reward. `query` and `output` are text or chat messages."""

    query: Any
    output: Any
    reference: Any = None
    columns: Mapping[str, Any] | None = None
    """The rest of the dataset's row. It reaches the context by the same names as in `learn`."""
    prompt: Any = None
    """The prompt in its chat template, if the trainer gives that."""
    truncated: bool | None = None
    """Whether it was cut off at the limit on tokens, if the trainer says."""


class RowMaker:
    """Finds a verifier's columns in rollouts, and refuses a dataset that lacks one."""

    def __init__(
        self, hybrid: Hybrid, columns: Mapping[str, Any] | None, reasoning: Reasoning | None
    ) -> None:
        self._reasoning = reasoning
        self._asked = replace(read_names(columns or {}, _NAMEABLE), output=_OUTPUT)
        self._learned = replace(hybrid.columns, output=_OUTPUT, label=None, id=None, group=None)
        self._needs = hybrid.card.get("needs", ())
        self._is_checked = False

    def make(self, rollouts: Sequence[Rollout]) -> list[tuple[Row, Verdict | None]]:
        """A row for each rollout, and its verdict already if it has no reply to grade.

        Such a row is left empty, and still counts in its group. A policy can provoke a fault in
        its output, so only a fault in the dataset raises.
        """
        try:
            rows = [self._without_output(rollout) for rollout in rollouts]
        except InputError as error:
            raise InputError(f"The reward cannot read the dataset's row: {error}") from None
        if not self._is_checked:
            self._check(rows)
        made = list(map(_with_output, rows, rollouts))
        if self._reasoning:
            unfinished = self._reasoning.unfinished(rollouts, [row.output for row, _ in made])
            for place in compress(range(len(rows)), unfinished):
                made[place] = rows[place], _UNFINISHED
        return made

    def _without_output(self, rollout: Rollout) -> Row:
        given = dict(rollout.columns or {})
        record, asked = {**given, _OUTPUT: ""}, self._asked
        # The column that it was learned from is free of system prompts and chat templates.
        has_query = self._asked.query or cell(given, self._learned.query or "") is not None
        if rollout.query and not has_query:
            record[_QUERY], asked = rollout.query, replace(asked, query=_QUERY)
        for name in record.keys() & {asked.query, self._learned.query}:
            record[name] = _without_media(record[name])
        if rollout.reference is not None and not self._asked.reference:
            record[_REFERENCE], asked = rollout.reference, replace(asked, reference=_REFERENCE)
        layout = tuple(record), asked, self._learned
        reader = _READERS.get(layout) or RowReader(record, asked, self._learned)
        if len(_READERS) < _MOST_LAYOUTS:
            _READERS[layout] = reader
        row = reader(record)
        # Frameworks with one bag of extra fields hold the metadata's keys at the top level.
        loose = {key: named_cell(given, key) for key in self._needs if key not in row.context}
        context = row.context | make_arguments("", "", loose)[2]
        return Row(row.query, "", context, group=row.group if row.query else "", record=given)

    def _check(self, rows: Sequence[Row]) -> None:
        """Only the first batch is refused. Later, an empty cell is one row's error."""
        present = {key for row in rows for key in row.context}
        if missing := [field for field in self._needs if field not in present]:
            raise InputError(
                f"The verifier needs {missing[0]!r}, and the dataset has no value for it: its "
                f"columns are {sorted(rows[0].record)}. Add that column, or give its name, as in "
                'columns={"reference": "NAME"}.'
            )
        if self._learned.query and not rows[0].query:
            logger.warning(
                "The rollouts have no query, so the checks and the judge see none. Add the column "
                f"{self._learned.query!r} to the dataset."
            )
        self._is_checked = True


def named_cell(columns: Mapping[str, Any], name: str) -> Any:
    """A column or a dotted path. A framework may have taken the path's start off, as verl does."""
    value = cell(columns, name)
    return cell(columns, name.partition(".")[2]) if value is None and "." in name else value


def unpad(value: Any) -> Any:
    """Drop the null keys that Arrow pads objects with, as `learn` does for a Dataset."""
    try:
        return unpad_arrow(value)
    except (TypeError, ValueError):  # Not from Arrow: a trainer's own value among the columns.
        return value


def _without_media(messages: Any) -> Any:
    """Checks and judges read text, and a vision prompt holds its images as Python objects."""
    if not isinstance(messages, list):
        return messages
    kept = []
    for message in messages:
        if isinstance(message, Mapping) and isinstance(message.get("content"), list):
            parts = [part for part in message["content"] if not _is_media(part)]
            message = {**message, "content": parts}
        kept.append(message)
    return kept


def _is_media(part: Any) -> bool:
    return isinstance(part, Mapping) and part.get("type") in _MEDIA


def _with_output(row: Row, rollout: Rollout) -> tuple[Row, Verdict | None]:
    output = _without_media(rollout.output)
    try:
        text = make_arguments("", output)[1]
        return replace(row, output=text, not_a_message=not_a_message(output)), None
    except InputError as error:
        return row, no_verdict(str(error))


def by_row(given: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """Each rollout's columns, from keywords of which some hold a value for each."""
    names = [name for name in given if isinstance(given[name], list) and len(given[name]) == count]
    return [{name: unpad(given[name][place]) for name in names} for place in range(count)]


def replies(messages: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """The assistant's last message, after any others in which it called a tool."""
    own = [message for message in messages if message["role"] == "assistant"]
    return [message for message in own[:-1] if message.get("tool_calls")] + own[-1:]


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
