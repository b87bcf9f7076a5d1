import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, read_labelled, read_rows
from tests.rows.samples import STRUCTURED, TEXT, grid, values


def parquet(records, folder):
    pq.write_table(pa.Table.from_pylist(records), folder / "d.parquet")
    return folder / "d.parquet"


def xlsx(records, folder):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the labels"])
    sheet = book.create_sheet("Data")
    for line in [["Graded outputs"], [], *grid(records)]:
        sheet.append(line)
    book.save(folder / "d.xlsx")
    return folder / "d.xlsx"


def pandas_csv(records, folder):
    pd.DataFrame(records).to_csv(folder / "d.csv")
    return folder / "d.csv"


def dataset(records, folder):
    return pytest.importorskip("datasets").Dataset(pa.Table.from_pylist(records))


SOURCES = [
    parquet,
    xlsx,
    pandas_csv,
    dataset,
    lambda records, _: pd.DataFrame(records),
    lambda records, _: pd.DataFrame(records).set_index("id"),
    lambda records, _: pa.Table.from_pylist(records),
    lambda records, folder: pd.read_parquet(parquet(records, folder)),
    lambda records, _: pd.DataFrame(grid(records)[1:], columns=grid(records)[0]),
    lambda records, _: iter(records),
]


@pytest.mark.parametrize("records", [TEXT, STRUCTURED], ids=["text", "structured"])
@pytest.mark.parametrize("make", SOURCES)
def test_every_source_gives_the_same_rows(tmp_path, make, records):
    rows = read_labelled(make(records, tmp_path)).rows
    assert values(rows) == values(read_labelled(records).rows)


def test_missing_values_do_not_turn_integers_into_floats():
    records = [
        {"id": 7, "group": 3, "output": "a", "label": 1, "reference": 42},
        {"output": "b", "label": 0},
        {"output": "c"},
    ]
    labelled = read_labelled(pd.DataFrame(records))
    assert repr(values(labelled.rows)) == repr(values(read_labelled(records).rows))
    assert (labelled.rows[0].id, labelled.rows[0].group, labelled.unlabelled) == (7, "3", 1)


def test_numpy_values_become_plain_and_unused_columns_may_hold_anything():
    record = {"output": np.str_("a"), "label": np.True_, "gold": np.arange(2), "image": object()}
    [row] = read_labelled([record | {"id": np.int64(4)}]).rows
    assert repr((row.id, row.label, row.arguments)) == "(4, 1, ('', 'a', {'reference': [0, 1]}))"


def test_a_sheet_keeps_numbers_only_in_a_column_of_numbers(tmp_path):
    records = [
        {"output": 42, "reference": 42, "limit": 3, "label": True},
        {"output": 0.5, "reference": "1/2", "limit": 2.5, "label": 0},
    ]
    notes = []
    path = xlsx(records, tmp_path)
    rows = read_labelled(path, Columns(context=("limit",)), notify=notes.append).rows
    assert [(row.where, row.output, row.context, row.label) for row in rows] == [
        ("d.xlsx:4", "42", {"reference": "42", "limit": 3}, 1),
        ("d.xlsx:5", "0.5", {"reference": "1/2", "limit": 2.5}, 0),
    ]
    assert "reading the sheet 'Data'" in notes[0]


def test_a_full_cell_is_reported(tmp_path):
    notes = []
    read_rows(xlsx([{"query": "q", "output": "x" * 32_767}], tmp_path), notify=notes.append)
    assert any("cut short (d.xlsx:4)" in note for note in notes)


@pytest.mark.parametrize("make", [parquet, xlsx])
def test_binary_formats_on_standard_input(tmp_path, monkeypatch, make):
    data = io.BytesIO(make(TEXT, tmp_path).read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
    assert values(read_rows("-")) == values(read_rows(TEXT))


@pytest.mark.parametrize(("make", "module"), [(parquet, "pyarrow"), (xlsx, "openpyxl")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, make, module):
    path = make(TEXT, tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match="'tables' extra"):
        read_rows(path)


@pytest.mark.parametrize(
    ("source", "message"),
    [({"train": []}, "one split"), (["text"], "row 1 is a str"), (None, "Pass a path")],
)
def test_what_is_not_rows_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_rows(source)
