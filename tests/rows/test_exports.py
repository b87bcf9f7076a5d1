import json

import openpyxl
import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import (
    Columns,
    RowReader,
    make_arguments,
    read_labelled,
    read_partly_labelled,
    read_rows,
)
from tests.conftest import ROOT
from tests.rows.samples import delimited, jsonl

ASK = "Capital of Peru?"
LEARNED = Columns("prompt", "response", "label", "reference", id="id")


def turn(role, text):
    return {"role": role, "content": text}


def completion(text):
    return {"object": "chat.completion", "choices": [{"message": turn("assistant", text)}]}


def own(good):
    return {"reference": "Lima", "label": good}


SHAPES = {
    "inspect": lambda text, good: {
        "epoch": 1,
        "input": [turn("user", ASK)],
        "target": "Lima",
        "messages": [],
        "output": completion(text),
        "scores": {"includes": {"value": "C" if good else "I"}},
    },
    "promptfoo": lambda text, good: {
        "prompt": {"raw": ASK, "label": "{{country}}"},
        "vars": {"question": "Peru", "expected": "Lima"},
        "response": {"output": text, "cached": False},
        "success": good,
    },
    "lm-eval": lambda text, good: {
        "doc_id": int(good),
        "doc": {"question": ASK, "label": 3},
        "target": "Lima",
        "resps": [[text]],
        "filtered_resps": [text.lower()],
        "exact_match": float(good),
    },
    "verl": lambda text, good: {"input": ASK, "output": text, "gts": "Lima", "score": float(good)},
    "verl data": lambda text, good: {
        "prompt": [turn("user", ASK)],
        "responses": [text],
        "reward_model": {"style": "rule", "ground_truth": "Lima"},
        "label": good,
    },
    "label studio": lambda text, good: {
        "data": {"question": ASK, "answer": text, "gold": "Lima"},
        "annotations": [{"result": [{"value": {"choices": ["Yes" if good else "No"]}}]}],
        "predictions": [],
    },
    "batch": lambda text, good: (
        {"custom_id": text, "prompt": ASK, "response": {"body": completion(text)}} | own(good)
    ),
    "completion": lambda text, good: completion(text) | {"prompt": ASK} | own(good),
    "chat": lambda text, good: (
        {"messages": [turn("user", ASK), turn("assistant", text)]} | own(good)
    ),
    "sharegpt": lambda text, good: (
        {"conversations": [{"from": "human", "value": ASK}, {"from": "gpt", "value": text}]}
        | own(good)
    ),
}
EXPECTED = [(ASK, "Lima", {"reference": "Lima"}), (ASK, "Cusco", {"reference": "Lima"})]


def records(shape):
    return [SHAPES[shape]("Lima", True), SHAPES[shape]("Cusco", False)]


@pytest.mark.parametrize("learned", [None, LEARNED])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_tools_file_needs_no_flag(save, shape, learned):
    path = save("d.jsonl", jsonl(records(shape)))
    labelled = read_labelled(path, learned=learned)
    assert [row.arguments for row in labelled.rows] == EXPECTED
    assert [row.label for row in labelled.rows] == [1, 0]
    for known in (learned, labelled.columns):
        assert [row.arguments for row in read_rows(path, learned=known)] == EXPECTED
    read = RowReader(records(shape)[0], learned=learned)
    assert [read(record).arguments for record in records(shape)] == EXPECTED


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "log",
    [
        {"eval": {"task": "capitals"}, "samples": records("inspect")},
        {"evalId": "e", "results": {"results": records("promptfoo")}},
    ],
)
def test_a_log_that_is_one_object(save, log, indent):
    rows = list(read_rows(save("log.json", json.dumps(log, indent=indent))))
    assert [row.arguments for row in rows] == EXPECTED
    assert rows[1].where == "log.json:1 (row 2)"


def test_a_failed_request_gets_no_verdict_and_is_reported(save):
    notes = []
    failed = {"custom_id": "x", "response": None, "error": {"code": "batch_expired"}}
    rows = read_rows(save("d.jsonl", jsonl([failed, *records("batch")])), notify=notes.append)
    assert [row.id for row in rows] == ["Lima", "Cusco"]
    assert any("left out 1 row" in note and "d.jsonl:1" in note for note in notes)


def test_the_users_own_columns_and_flags_come_first():
    [row] = read_rows([records("chat")[0] | {"response": "Quito"}])
    assert row.output == "Quito"
    assert read_labelled([records("verl")[0] | {"correct": 0}]).rows[0].label == 0
    filtered = Columns(output="filtered_resps.0")
    for stream in (
        read_rows(records("lm-eval"), filtered),
        read_rows(records("lm-eval"), learned=filtered),
    ):
        assert [row.output for row in stream] == ["lima", "cusco"]


def test_of_two_scorers_neither_is_taken():
    scores = {"a": {"value": "C"}, "b": {"value": "I"}}
    sample = records("inspect")[0] | {"scores": scores}
    with pytest.raises(InputError, match="--label-column"):
        read_labelled([sample])
    assert read_labelled([sample], Columns(label="scores.b.value")).rows[0].label == 0


@pytest.mark.parametrize("write", [jsonl, delimited])
def test_every_column_may_be_a_path(save, write):
    case = {"q": "Q", "tries": ["a", "b"], "ok": 1, "key": "b", "n": 7, "more": {"k": 1}}
    path = save("d", write([{"case": case, "a.b": "literal"}]))
    names = ["q", "tries.-1", "ok", "key", "more", "n", "q"]
    columns = Columns(*(f"case.{name}" for name in names), context=("a.b", "case.tries.0"))
    [row] = read_labelled(path, columns).rows
    context = {"k": 1, "reference": "b", "a.b": "literal", "case.tries.0": "a"}
    assert (row.arguments, row.label, row.id, row.group) == (("Q", "b", context), 1, 7, "Q")
    with pytest.raises(InputError, match=r"no column 'case\.tries\.2'"):
        read_rows(path, Columns(output="case.tries.2"))


def test_a_wrapped_reference_is_its_ground_truth():
    wrapped = {"reference": {"style": "rule", "ground_truth": "Lima"}}
    [row] = read_rows([{"output": "o"} | wrapped])
    assert row.context == make_arguments("", "", wrapped)[2] == {"reference": "Lima"}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "3,5", "7", "-0,125"], ["1.234", "3.5", "7", "-0.125"]),
        (["1.234", "1\u00a0234,5", "12,5 %"], ["1234", "1234.5", "12.5%"]),
        (["12 000", "5"], ["12000", "5"]),
        (["1.234", "3.5"], None),
        (["3,5", "x, y"], None),
        (["1,2,3", "4,5"], None),
    ],
)
def test_a_column_shows_whether_its_commas_mark_decimals(save, cells, expected):
    path = save("d.csv", delimited([{"output": cell, "reference": cell} for cell in cells], ";"))
    rows = list(read_rows(path))
    assert [row.context["reference"] for row in rows] == (expected or cells)
    assert [row.output for row in rows] == cells


def test_a_comma_in_doubt_is_reported(save):
    notes = []
    path = save("d.csv", "output;reference;limit\na;1,234;2,5\n")
    [row] = read_rows(path, Columns(context=("limit",)), notify=notes.append)
    assert row.context == {"reference": "1,234", "limit": 2.5}
    assert "1,234 in the column 'reference', which is read as 1234" in notes[-1]


def test_a_percentage_in_a_sheet_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for cells in [[], [None, "output", "reference", "share"], [None, 0.07, 0.125, 0.5]]:
        book.active.append(cells)
    for place in ("B3", "C3", "D3"):
        book.active[place].number_format = "0.0%"
    book.save(tmp_path / "d.xlsx")
    [row] = read_rows(tmp_path / "d.xlsx", Columns(context=("share",)))
    assert row.arguments == ("", "7%", {"reference": "12.5%", "share": 0.5})


def test_an_object_that_is_no_message_is_named():
    [data] = read_rows([{"output": {"city": "Lima"}}])
    [message] = read_rows([{"output": completion("Lima")}])
    assert (data.output, message.not_a_message) == ('{"city": "Lima"}', "")
    assert "'city'" in data.not_a_message
    unknown = {"said": "Lima", "finish_reason": "stop", "usage": {"total_tokens": 3}}
    with pytest.raises(InputError, match=r"row 1: .*said"):
        list(read_rows([{"output": unknown}]))
    with pytest.raises(InputError, match="said"):
        make_arguments("q", unknown)


@pytest.mark.shared
def test_the_shared_exports_need_no_flag(cli, shared):
    paths = sorted((shared / "cases" / "exports").iterdir())
    assert paths
    for path in paths:
        result = cli("run", ROOT / "generated_verifiers" / "word_problems", path)
        passed = [json.loads(line)["passed"] for line in result.out.splitlines()]
        assert passed == [True, False], path.name


def annotation(*choices, **flags):
    controls = zip(("quality", "tone"), choices, strict=False)
    return {"result": [{"from_name": n, "value": {"choices": [c]}} for n, c in controls], **flags}


def task(*annotations):
    return {"data": {"question": ASK, "output": "Lima"}, "annotations": list(annotations)}


@pytest.mark.parametrize("learned", [None, Columns(label="annotations.0.result.0.value.choices.0")])
def test_label_studio_gives_the_label_that_stands(learned):
    yes, no = annotation("Yes"), annotation("No")
    cancelled = annotation("Yes", was_cancelled=True)
    tasks = [
        (task(cancelled), None),
        (task(cancelled, no), 0),
        (task(yes, no, no), 0),
        (task(no, no, annotation("Yes", ground_truth=True)), 1),
        (task(yes, no), None),
        (task({"result": []}, yes), 1),
        (task(), None),
    ]
    rows = read_partly_labelled([each for each, _ in tasks], learned=learned).rows
    assert [row.label for row in rows] == [label for _, label in tasks]


def test_of_two_label_studio_controls_neither_is_taken_unasked():
    tasks = [task(annotation("Yes")), task(annotation("Yes", "No"))]
    with pytest.raises(InputError, match=r"'annotations.quality', 'annotations.tone'.*--label-col"):
        read_labelled(tasks)
    chosen = read_labelled(tasks, Columns(label="annotations.tone"))
    assert [row.label for row in read_labelled(tasks, learned=chosen.columns).rows] == [0]
    assert len(list(read_rows(tasks))) == 2


GRADER_ERROR = {"metadata": {"graderError": True}}


@pytest.mark.parametrize(
    ("shape", "fault"),
    [
        ("promptfoo", {"failureReason": 2}),
        ("promptfoo", {"gradingResult": GRADER_ERROR}),
        ("promptfoo", {"gradingResult": {"componentResults": [{}, GRADER_ERROR]}}),
        ("inspect", {"invalidation": {"author": "a", "reason": "Wrong target."}}),
    ],
)
def test_a_failed_grader_or_an_invalidated_sample_gives_no_label(shape, fault):
    good, bad = records(shape)
    sound = bad | {"failureReason": 1, "invalidation": None}
    rows = read_partly_labelled([bad | fault, good, sound]).rows
    assert [row.label for row in rows] == [None, 1, 0]
