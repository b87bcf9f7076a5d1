"""Where other tools keep each field, and columns that are dotted paths."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from autopyverifier.rows._cells import parse_structure
from autopyverifier.rows._columns import is_usual, named
from autopyverifier.rows._row import Columns
from autopyverifier.rows._table import Notify, Placed, Record, Table, counted, some


class Export(NamedTuple):
    """One tool's records. Of several paths for a field, the first that the file has is taken."""

    marks: str
    """The keys that tell these records from others."""
    output: str = ""
    query: str = ""
    reference: str = ""
    label: str = ""
    """A `*` stands for any name. Where several columns fit, the user must choose."""
    id: str = ""
    mend: Callable[[Record], Record] = dict
    """Copies a record, with a column for each label that stands and for the user's own fields."""


def _inspect(sample: Record) -> Record:
    scores = _object(sample, "scores")
    labels = {f"scores.{name}.value": _object(scores, name).get("value") for name in scores}
    return sample | (dict.fromkeys(labels) if sample.get("invalidation") else labels)


def _promptfoo(result: Record) -> Record:
    """A grader's own failure says nothing about the output."""
    grading = _object(result, "gradingResult")
    graders = [grading, *(grading.get("componentResults") or ())]
    record = _object(result, "vars") | result
    if result.get("failureReason") == 2 or any(cell(g, "metadata.graderError") for g in graders):
        record |= {"success": None, "score": None, "gradingResult": None}
    return record


def _label_studio(task: Record) -> Record:
    """Each control's label is that of the ground truth, or else of most annotators."""
    listed = task["annotations"] if isinstance(task.get("annotations"), list) else []
    annotations = [a for a in listed if isinstance(a, dict) and not a.get("was_cancelled")]
    labels: Record = {}
    for voters in (annotations, [each for each in annotations if each.get("ground_truth")]):
        votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for result in (result for each in voters for result in each.get("result") or ()):
            choices = cell(result, "value.choices") or [cell(result, "value.rating") or ""]
            if vote := ", ".join(map(str, choices)):
                votes[f"annotations.{result.get('from_name', 'choice')}"][vote] += 1
        labels |= {control: _winner(counts) for control, counts in votes.items()}
    return labels | _object(task, "data") | task


def _winner(votes: Counter[str]) -> str | None:
    """A tie is no label."""
    (first, most), *others = votes.most_common(2)
    return None if others and others[0][1] == most else first


def _object(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


_EXPORTS = (
    # Inspect
    Export(
        "epoch target output", "output.choices.0.message", label="scores.*.value", mend=_inspect
    ),
    # promptfoo
    Export("vars prompt success", "response.output", "prompt.raw", mend=_promptfoo),
    # lm-evaluation-harness
    Export(
        "doc_id resps filtered_resps",
        output="resps.0.0",
        query="doc.question doc.problem doc.prompt arguments.gen_args_0.arg_0",
        label="exact_match math_verify prompt_level_strict_acc pass@1 pass_at_1 acc",
        id="doc_id",
    ),
    # verl's generations
    Export("gts score", reference="gts", label="acc score"),
    # verl's datasets
    Export("reward_model", "responses.0", "", "reward_model.ground_truth"),
    # Label Studio
    Export("data annotations", label="annotations.*", mend=_label_studio),
    # OpenAI batch
    Export(
        "custom_id response",
        "response.body.choices.0.message response.body.choices.0.text response.body.output",
        id="custom_id",
    ),
    # Anthropic batch
    Export("custom_id result", "result.message", id="custom_id"),
    # OpenAI completions
    Export("object choices", "choices.0.message choices.0.text"),
    # Anthropic messages
    Export("role content stop_reason", "content"),
    # Gemini
    Export("candidates usageMetadata", "candidates.0.content"),
    # Ollama
    Export("model message done", "message"),
    # chat
    Export("messages", "messages.completion", "messages.prompt"),
    # ShareGPT
    Export("conversations", "conversations.completion", "conversations.prompt"),
    # Any other file
    Export(""),
)
_FIRST_ANNOTATION = "annotations.0.result.0.value.choices.0"
"""A stored card may name this as its label, though the annotation may not stand."""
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
    first = next(table.ahead(), {})
    export = next(each for each in _EXPORTS if first.keys() >= set(each.marks.split()))
    preferred = _preferred(export, list(table.ahead(wait=False))) if export.marks else {}
    if export.mend is _label_studio and learned.label == _FIRST_ANNOTATION:
        learned = replace(learned, label=None)
    names = {*named(asked), *named(learned), *uses, *preferred.values()}
    paths = sorted(name for name in names if name and "." in name)
    if not paths and not export.marks:
        return table

    def widen(record: Record) -> Record:
        wide = export.mend(record)
        for path in paths:
            if (value := cell(wide, path)) is not None:
                wide[path] = value
        return wide

    records: Iterator[Placed] = ((where, widen(record)) for where, record in table.records)
    if "output" in preferred and not asked.output:
        records = _answered(records, preferred["output"], notify)
    return replace(table, source=records, preferred=preferred, widen=widen)


def _column(path: str) -> str:
    return path.partition(".")[0]


def _preferred(export: Export, samples: Sequence[Record]) -> dict[str, str]:
    """The export's path for each field that has no column of the user's own."""
    preferred = {"id": export.id} if export.id else {}
    for field in ("output", "query", "reference", "label"):
        paths = getattr(export, field).split()
        own = samples[0].keys() - map(_column, paths)
        present = [
            path
            for path in paths
            if "*" in path or any(cell(record, path) is not None for record in samples)
        ]
        if present and not any(is_usual(field, key) for key in own):
            preferred[field] = present[0]
    if "output" not in preferred and _column(export.query) == _column(export.output):
        preferred.pop("query", None)  # A chat beside an output column is not that output's.
    return preferred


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
