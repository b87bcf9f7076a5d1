"""Where other tools keep each field, and columns that are dotted paths."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autopyverifier.rows._cells import parse_structure
from autopyverifier.rows._columns import is_usual, named
from autopyverifier.rows._row import Columns
from autopyverifier.rows._table import Notify, Placed, Record, Records, Table, counted, some


@dataclass(frozen=True)
class Export:
    """One tool's records. Of several paths for a field, the first that the file has is taken."""

    marks: str
    """The keys that tell these records from others."""
    output: str = ""
    query: str = ""
    reference: str = ""
    label: str = ""
    id: str = ""
    inside: str = ""
    """An object whose keys are the user's own columns."""


EXPORTS = {
    "Inspect": Export("epoch target output", "output.choices.0.message", label="scores.*.value"),
    "promptfoo": Export("vars prompt success", "response.output", "prompt.raw", inside="vars"),
    "lm-evaluation-harness": Export(
        "doc_id resps filtered_resps",
        output="resps.0.0",
        query="doc.question doc.problem doc.prompt arguments.gen_args_0.arg_0",
        label="exact_match math_verify prompt_level_strict_acc pass@1 pass_at_1 acc",
        id="doc_id",
    ),
    "verl's generations": Export("gts score", reference="gts", label="acc score"),
    "verl's datasets": Export("reward_model", "responses.0", "", "reward_model.ground_truth"),
    "Label Studio": Export(
        "data annotations", label="annotations.0.result.0.value.choices.0", inside="data"
    ),
    "OpenAI batch": Export(
        "custom_id response",
        "response.body.choices.0.message response.body.choices.0.text response.body.output",
        id="custom_id",
    ),
    "Anthropic batch": Export("custom_id result", "result.message", id="custom_id"),
    "OpenAI completions": Export("object choices", "choices.0.message choices.0.text"),
    "Anthropic messages": Export("role content stop_reason", "content"),
    "Gemini": Export("candidates usageMetadata", "candidates.0.content"),
    "Ollama": Export("model message done", "message"),
    "chat": Export("messages", "messages.completion", "messages.prompt"),
    "ShareGPT": Export("conversations", "conversations.completion", "conversations.prompt"),
}
_LOGS = {"eval": "samples", "evalId": "results.results"}
"""Inspect and promptfoo can save a whole run as one object: its mark, and the path of its rows."""


def cell(record: Mapping[str, Any], path: str) -> Any:
    """The value in a column or at a dotted path, which may lead into a cell of JSON text."""
    if path in record or "." not in path:
        return record.get(path)
    from autopyverifier.toolkit import _paths  # The toolkit is slow to import.

    column = _column(path)
    value = record.get(column)
    if isinstance(value, str):
        value = parse_structure(value)
    return _paths.cell({column: value}, path)


def logged_rows(record: Record) -> list[Any] | None:
    """The rows inside an object that is a whole log, or None if it is a row itself."""
    for mark, path in _LOGS.items():
        if mark in record and isinstance(rows := cell(record, path), list):
            return None if any(is_usual("output", key) for key in record) else rows
    return None


def follow_paths(
    table: Table, asked: Columns, learned: Columns, uses: Iterable[str | None], notify: Notify
) -> Table:
    """The table with a column for each path in use, and with the columns that its tool prefers."""
    first = next(table.records.ahead(), {})
    export = next((each for each in EXPORTS.values() if _fits(each, first)), None)
    preferred = {}
    if export:
        samples = [first] if table.live else list(table.records.ahead())
        preferred = _preferred(export, samples)
    names = {*named(asked), *named(learned), *uses, *preferred.values()}
    paths = sorted(name for name in names if name and "." in name)
    inside = export.inside if export else ""
    if not paths and not inside:
        return replace(table, preferred=preferred)

    def widen(record: Record) -> Record:
        own = record.get(inside)
        wide = own | record if isinstance(own, dict) else dict(record)
        for path in paths:
            if (value := cell(wide, path)) is not None:
                wide[path] = value
        return wide

    records: Iterable[Placed] = ((where, widen(record)) for where, record in table.records)
    if "output" in preferred and not asked.output:
        records = _answered(records, preferred["output"], notify)
    return replace(table, records=Records(records), preferred=preferred, widen=widen)


def _column(path: str) -> str:
    return path.partition(".")[0]


def _fits(export: Export, record: Record) -> bool:
    return all(mark in record for mark in export.marks.split())


def _preferred(export: Export, samples: Sequence[Record]) -> dict[str, str]:
    """The export's path for each field that has no column of the user's own."""
    preferred = {"id": export.id} if export.id else {}
    for field in ("output", "query", "reference", "label"):
        paths = getattr(export, field).split()
        columns = set(map(_column, paths))
        if any(is_usual(field, key) and key not in columns for key in samples[0]):
            continue
        if path := _first_present(paths, samples):
            preferred[field] = path
    if "output" not in preferred and _column(export.query) == _column(export.output):
        preferred.pop("query", None)  # A chat beside an output column is not that output's.
    return preferred


def _first_present(paths: Sequence[str], samples: Sequence[Record]) -> str | None:
    for pattern in paths:
        for record in samples:
            path = _with_only_key(pattern, record)
            if cell(record, path) is not None:
                return path
    return None


def _with_only_key(pattern: str, record: Record) -> str:
    """`scores.*.value` as `scores.match.value`, if `match` is the only scorer."""
    keys = record.get(_column(pattern))
    if isinstance(keys, dict) and len(keys) == 1:
        return pattern.replace("*", *keys)
    return pattern


def _answered(records: Iterable[Placed], output: str, notify: Notify) -> Iterator[Placed]:
    """A request that failed has no output, and a verdict on it would be a score for a failure."""
    failed = []
    for where, record in records:
        if output in record:
            yield where, record
        else:
            failed.append(where)
    if failed:
        rows = counted(len(failed), "row")
        notify(f"Warning: left out {rows} with no {output}, as after an error: {some(failed)}.")
