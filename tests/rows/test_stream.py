import itertools
import subprocess
import sys
import tracemalloc

import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, read_labelled, read_rows
from tests.rows.samples import delimited, jsonl


def test_columns_may_first_appear_in_a_late_row(save):
    plain = {"query": "q", "output": "o", "label": 1}
    path = save("d.jsonl", jsonl([plain] * 300 + [plain | {"gold": "g", "metadata": {"k": 1}}]))
    stream = read_rows(path)
    for rows in (list(stream), read_labelled(path).rows):
        assert [row.context for row in rows[-2:]] == [{}, {"k": 1, "reference": "g"}]
    assert stream.columns.reference == "gold"


def test_a_named_column_may_be_missing_from_the_first_row():
    rows = read_rows([{"output": "a"}, {"output": "b", "doc": "d"}], Columns(context=("doc",)))
    assert [row.context for row in rows] == [{}, {"doc": "d"}]


def test_rows_before_a_broken_line_are_not_lost(save):
    path = save("d.jsonl", '{"output": "a", "label": 0.9}\n{"output": "b"}\n{oops\n')
    rows = iter(read_rows(path, learned=Columns(reference="gold")))
    assert [(row.id, row.output) for row in itertools.islice(rows, 2)] == [(1, "a"), (2, "b")]
    with pytest.raises(InputError, match=r"d\.jsonl:3"):
        next(rows)


def test_default_groups():
    groups = [row.group for row in read_rows({"query": q, "output": "o"} for q in [*"aba", "", ""])]
    assert groups[0] == groups[2]
    assert len(set(groups)) == 4


@pytest.mark.parametrize("content", ["", "\n", "[]", "query,output\n"])
def test_an_empty_file_has_no_rows(save, content):
    assert list(read_rows(save("d", content))) == []


def test_rows_pass_through():
    rows = [Row("q", "o")]
    assert list(read_rows(rows)) == list(read_rows(iter(rows))) == rows
    assert list(read_rows(iter([]))) == []


@pytest.mark.parametrize("write", [jsonl, delimited])
def test_a_file_is_never_held_whole(save, write):
    path = save("d", write([{"id": n, "query": "q", "output": "x" * 2000} for n in range(4000)]))
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 4000
    assert peak < path.stat().st_size / 4


def test_the_import_is_light():
    code = "import sys, autopyverifier.rows; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow", "openpyxl", "chardet"} & set(modules)


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda *given, notify: list(read_rows(*given, notify=notify)), "(not used: prompt)"),
        (read_labelled, "'query' is empty in 1 row (row 2)"),
    ],
)
def test_a_column_that_changes_its_name_is_reported(read, message):
    notes = []
    rest = {"output": "o", "label": 1}
    read([{"query": "q"} | rest, {"prompt": "p"} | rest], notify=notes.append)
    assert message in notes[1]
