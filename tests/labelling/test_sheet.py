import csv
import shutil
from pathlib import Path

import openpyxl
import pytest

from autopyverifier.labelling import Book
from autopyverifier.rows import judge_record, read_labelled, read_partly_labelled, read_rows
from tests import toy
from tests.labelling.conftest import read

AWKWARD = ["=1+1", "+33 1", "-x", "@a", "007", "1/2", "1.50", "May 3", "TRUE", "'q'", "a\n <b>&"]


def fill(sheet, truth):
    book = openpyxl.load_workbook(sheet)
    header, *lines = book.active.iter_rows()
    names = [cell.value for cell in header]
    for cells in lines:
        cells[names.index("label")].value = truth[cells[0].value]["label"]
    book.save(sheet)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".tsv"])
def test_text_stays_text(cli, tmp_path, suffix):
    texts = [*AWKWARD, "\x1b[0m _x0041_", "-40"]
    rows = [{"query": text, "output": text, "reference": text} for text in texts]
    data, sheet = toy.write_jsonl(tmp_path / "d.jsonl", rows), tmp_path / f"s{suffix}"
    assert cli("label", data, "--pick", 99, "--out", sheet).status == 0
    expected = {row.output: row.arguments for row in read_rows(data)}
    assert {row.output: row.arguments for row in read_rows(sheet)} == expected
    if suffix == ".xlsx":
        cells = [
            cell for line in openpyxl.load_workbook(sheet).active for cell in line if cell.value
        ]
        assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    if suffix == ".csv":
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            outputs = {line["output"] for line in csv.DictReader(file)}
        assert outputs >= {"-40", *(f"'{text}" for text in AWKWARD[:-1])}


def test_a_persons_labels_overrule_a_judges(cli, toy_folder, truth, tmp_path):
    clear = [row for row in truth.values() if "answer" in row["output"]]
    flipped = {row["id"] for row in clear[::10]}
    rows = [row | {"label": None, "score": row["label"] ^ (row["id"] in flipped)} for row in clear]
    data = toy.write_jsonl(tmp_path / "judged.jsonl", rows)
    sheet, again, out = (tmp_path / name for name in ("a.xlsx", "b.csv", "labels.jsonl"))
    command = ["label", data, "--judge-column", "score"]
    assert cli(*command, "--verifier", toy_folder, "--pick", 30, "--out", sheet).status == 0
    offered = list(read_rows(sheet))
    assert flipped <= {row.id for row in offered}
    assert not offered[0].record.keys() & {"score", "judge_label"}

    fill(sheet, truth)
    assert cli(*command, "--merge", sheet, "--out", out).status == 0
    labelled = read_labelled(out).rows
    assert {row.id: row.label for row in labelled} == {row["id"]: row["label"] for row in clear}
    random = {row["id"] for row in read(out) if row["label_source"] == "random"}
    assert judge_record(labelled) == {
        "judged": len(clear),
        "overruled": len(flipped),
        "checked": len(random),
        "wrong": len(random & flipped),
    }
    sheet.unlink()
    assert cli(*command, "--pick", 30, "--out", again).status == 0
    assert not {row.id for row in read_rows(again)} & {row.id for row in offered}


def test_a_pick_counts_as_random_only_once_the_random_order_has_passed_it(unlabelled, tmp_path):
    book = Book(read_partly_labelled(unlabelled), None, print)
    with book.changing(tmp_path / "labels.jsonl"):
        for place, source in [(0, "picked"), (1, "random"), (2, "picked"), (50, "random")]:
            book.give(book.random_order[place], 1, source)
    sources = [row["label_source"] for row in read(tmp_path / "labels.jsonl")]
    assert sources == ["random", "random", "picked", "random"]


def test_no_file_is_overwritten(cli, unlabelled, tmp_path):
    other = toy.write_jsonl(tmp_path / "dev.jsonl", toy.make_rows(3))
    (tmp_path / "filled.csv").write_text("labels")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for flags, message in [
        (["--out", unlabelled], "is the input"),
        (["--out", other], "did not write"),
        (["--out", tmp_path / "filled.csv", "--pick", 5], "may hold labels"),
        (["--out", tmp_path / "filled.csv"], "add --pick"),
    ]:
        result = cli("label", unlabelled, *flags)
        assert result.status == 2 and message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_stored_file_of_labels_still_resumes(cli, tmp_path):
    stored = Path(__file__).parent.parent / "formats" / "labels-1"
    out = shutil.copy(stored / "labels.jsonl", tmp_path / "labels.jsonl")
    result = cli("label", stored / "data.jsonl", "--merge", out, "--out", out)
    assert result.status == 0
    assert read(out) == read(stored / "labels.jsonl")


@pytest.fixture
def picks(cli, tmp_path):
    """Merge a sheet of 6 awkward rows, once `edit` has changed its records."""
    rows = [{"q": f"Sum {n}", "output": text, "reference": n} for n, text in enumerate(AWKWARD[:6])]
    data, sheet = toy.write_jsonl(tmp_path / "d.jsonl", rows), tmp_path / "picks.csv"
    command = ["label", data, "--query-column", "q"]
    assert cli(*command, "--pick", 6, "--out", sheet).status == 0
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        records = sorted(csv.DictReader(file), key=lambda record: record["id"])

    def merge(labels, *flags, edit=lambda record: record):
        filled = [edit(records[n % 6] | {"label": label}) for n, label in enumerate(labels)]
        with sheet.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, filled[0])
            writer.writeheader()
            writer.writerows(filled)
        return cli(*command, "--merge", sheet, "--out", tmp_path / "labels.jsonl", *flags)

    return merge


def saved(folder):
    return [(row["output"], row["label"]) for row in read(folder / "labels.jsonl")]


def without(*names):
    return lambda record: {name: cell for name, cell in record.items() if name not in names}


def test_a_merge_that_contradicts_a_label_changes_nothing(picks, tmp_path):
    twice = picks(["yes", "", "", "", "", "", "no"])
    assert twice.status == 2 and "picks.csv:8 and picks.csv:2" in twice.err
    assert picks(["yes", "", "", "", "", "", "no"], edit=without("row_key")).status == 2
    assert picks(["good", "Bad"]).status == 0
    flipped = picks([1, 1, 1])
    assert flipped.status == 2 and "picks.csv:3 and labels.jsonl:2" in flipped.err
    assert saved(tmp_path) == [("=1+1", 1), ("+33 1", 0)]
    assert picks([1, 0, 1]).status == 0 and len(saved(tmp_path)) == 3


@pytest.mark.parametrize("lost", [["row_key"], ["row_key", "label_source", "id"]])
def test_a_sheet_without_its_keys_labels_the_rows_of_the_data(picks, tmp_path, lost):
    def retyped(record):
        return without(*lost)(record) | {"output": record["output"].replace("007", "7")}

    refused = picks([1] * 6, edit=retyped)
    assert refused.status == 2 and "picks.csv:6" in refused.err and "row_key" in refused.err
    assert picks([1] * 6, edit=without(*lost)).status == 0
    assert saved(tmp_path) == [(text, 1) for text in AWKWARD[:6]]
    assert [row["reference"] for row in read(tmp_path / "labels.jsonl")] == list(range(6))


def test_a_label_whose_source_is_lost_cannot_certify(picks, tmp_path):
    assert picks([1], edit=without("label_source")).status == 0
    assert read(tmp_path / "labels.jsonl")[0]["label_source"] == "picked"
    assert picks(["", 1], edit=lambda row: {name.title(): row[name] for name in row}).status == 0
    assert read(tmp_path / "labels.jsonl")[1]["label_source"] == "random"


def test_the_flags_that_an_error_recommends_apply_to_the_sheet(picks, tmp_path):
    def renamed(record):
        return {"text" if name == "output" else name: cell for name, cell in record.items()}

    assert "--output-column" in picks(["ja", "nein"], edit=renamed).err
    assert "--positive" in picks(["ja", "nein"], "--output-column", "text", edit=renamed).err
    flags = ["--output-column", "text", "--positive", "ja"]
    assert picks(["ja", "nein"], *flags, edit=renamed).status == 0
    assert saved(tmp_path) == [("=1+1", 1), ("+33 1", 0)]


def test_a_dev_set_is_added_once(cli, unlabelled, tmp_path):
    dev = toy.write_jsonl(tmp_path / "dev.jsonl", toy.make_rows(9))
    for _ in range(2):
        assert (
            cli("label", unlabelled, "--merge", dev, "--out", tmp_path / "labels.jsonl").status == 0
        )
    assert saved(tmp_path) == [(row["output"], row["label"]) for row in toy.make_rows(9)]


def test_each_sheet_has_new_rows(cli, unlabelled, tmp_path):
    sheets = [tmp_path / name for name in ("a.csv", "b.xlsx", "c.tsv")]
    for sheet in sheets:
        assert cli("label", unlabelled, "--pick", 10, "--out", sheet).status == 0
    assert len({row.id for sheet in sheets for row in read_rows(sheet)}) == 30
