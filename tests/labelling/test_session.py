import json
import shutil
import time

import pytest

import autopyverifier as apv
from autopyverifier.errors import InputError
from autopyverifier.labelling import Book, Picker, Session, resume
from autopyverifier.report import render
from autopyverifier.rows import read_partly_labelled
from tests import toy
from tests.labelling.conftest import read


class Tab:
    def __init__(self, session):
        self.session, self.id = session, session.open_tab()

    @property
    def view(self):
        return self.session.view(self.id)

    @property
    def text(self):
        return render("labelling/templates/label.html", tab=self.id, **self.view).decode()

    def give(self, label):
        view = self.view
        self.session.label(self.id, view["key"], label)
        return view["row"]

    def undo(self):
        self.session.undo(self.id)


def start(data, out, verifier=None):
    book = Book(read_partly_labelled(data), None, print)
    with book.changing(out):
        picker = resume(Picker(book, verifier), out, allow_exec=False)
    return Tab(Session(picker, out, toy.TASK, print))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labels.jsonl"


def test_labels_are_saved_at_once_undone_and_resumed(unlabelled, out):
    tab = start(unlabelled, out)
    first, second = tab.give(1), tab.give(0)
    saved = [(row["query"], row["label"], row["label_source"], row["model"]) for row in read(out)]
    assert saved == [(first.query, 1, "random", "m"), (second.query, 0, "random", "m")]
    with pytest.raises(InputError, match="no longer on offer"):
        tab.session.label(tab.id, read(out)[1]["row_key"], 1)
    third = tab.give(None)
    assert "1 skipped, 197 left" in tab.text
    tab.undo()
    assert tab.view["row"] == third and "0 skipped, 198 left" in tab.text

    toy.write_jsonl(unlabelled, read(unlabelled)[::-1])
    resumed = start(unlabelled, out)
    assert resumed.view["row"].id == third.id
    resumed.undo()
    assert (resumed.view["row"].id, len(read(out))) == (second.id, 1)


def test_a_tab_undoes_no_label_that_another_gave_since(unlabelled, out):
    older = start(unlabelled, out)
    first = older.give(1)
    newer = Tab(older.session)
    second = newer.give(0)
    with pytest.raises(InputError, match="labelled elsewhere"):
        older.give(1)
    older.undo()
    assert [(row["id"], row["label"]) for row in read(out)] == [(second.id, 0)]
    with pytest.raises(InputError, match="nothing to undo"):
        older.undo()

    assert older.give(1) == first
    latest = Tab(older.session)
    latest.undo()
    latest.give(0)
    with pytest.raises(InputError, match="nothing to undo"):
        older.undo()
    assert [row["label"] for row in read(out)] == [0, 0]


def test_corrections_by_hand_outlast_the_next_label_and_a_restart(unlabelled, out):
    tab = start(unlabelled, out)
    for _ in range(4):
        tab.give(1)
    flipped, mended, blanked, deleted = read(out)
    edited = [flipped | {"label": 0}, mended | {"reference": "7", "note": [1]}]
    toy.write_jsonl(out, [*edited, blanked | {"label": None}])
    tab.give(1)
    assert read(out)[:2] == edited
    assert {tab.give(0).id, tab.give(0).id} == {blanked["id"], deleted["id"]}
    start(unlabelled, out).give(1)
    assert read(out)[:2] == edited

    broken = out.read_text() + "{oops\n"
    out.write_text(broken)
    with pytest.raises(InputError, match=r"labels\.jsonl"):
        tab.give(1)
    assert out.read_text() == broken


def test_a_judges_label_that_was_corrected_by_hand_is_a_persons(truth, out, tmp_path):
    data = toy.write_jsonl(tmp_path / "judged.jsonl", truth.values())
    start(data, out)
    first, *others = read(out)
    toy.write_jsonl(out, [first | {"label": 1 - first["label"]}, *others])
    start(data, out)
    assert read(out)[0] == first | {"label": 1 - first["label"], "label_source": "picked"}


@pytest.mark.parametrize("column", [{"metadata": {"topic": "sums"}}, {"grader": "x"}])
def test_labels_stay_with_rows_that_gain_a_column(unlabelled, out, column):
    tab = start(unlabelled, out)
    labelled = [tab.give(1).id for _ in range(5)]
    toy.write_jsonl(unlabelled, [row | column for row in read(unlabelled)])
    tab = start(unlabelled, out)
    assert (tab.view["labelled"], tab.view["left"]) == (5, 195)
    assert [row["id"] for row in read(out)] == labelled
    assert all(row.items() >= column.items() for row in read(out))


def test_a_label_does_not_move_to_a_row_with_another_reference(unlabelled, out):
    labelled = start(unlabelled, out).give(1)
    toy.write_jsonl(unlabelled, [row | {"reference": "0"} for row in read(unlabelled)])
    assert start(unlabelled, out).view["left"] == 200
    assert [row["reference"] for row in read(out)] == [labelled.context["reference"]]


def test_a_label_that_cannot_be_saved_is_not_counted(unlabelled, tmp_path):
    tab = start(unlabelled, tmp_path / "gone" / "labels.jsonl")
    before = tab.view
    shutil.rmtree(tmp_path / "gone")
    (tmp_path / "gone").touch()
    with pytest.raises(InputError, match="cannot be written"):
        tab.give(1)
    assert tab.view == before


def test_doubtful_rows_are_mixed_with_random_ones(unlabelled, toy_folder, out, tmp_path):
    tab = start(unlabelled, out, apv.load(toy_folder))
    assert "The verifier" not in tab.text
    for _ in range(40):
        tab.give(1)
    assert "The verifier called it" in tab.text
    picked = [row for row in read(out) if row["label_source"] == "picked"]
    assert len(picked) >= 10
    assert {row["output"] for row in picked} == {"It is a few hundred."}

    # The random rows are those that would have come had there been no picks.
    random = {row["id"] for row in read(out) if row["label_source"] == "random"}
    plain = start(unlabelled, tmp_path / "plain.jsonl")
    assert {plain.give(1).id for _ in random} == random


def test_the_labels_still_needed_count_down(unlabelled, toy_folder, out):
    verifier = apv.load(toy_folder)
    verifier.card["bound"]["labels_needed"] = verifier.card["rows"]["labelled"] + 100
    tab = start(unlabelled, out, verifier)
    assert "roughly 100 more labels" in tab.text
    for _ in range(4):
        tab.give(1)
    assert "roughly 98 more labels" in tab.text


def test_a_restart_takes_up_the_relearned_verifier_unless_it_is_worse(unlabelled, toy_folder, out):
    learned = shutil.copytree(toy_folder, out.with_name("labels-verifier"))
    book = Book(read_partly_labelled(unlabelled), None, print)
    assert resume(Picker(book, None), out, allow_exec=False).verifier.path.parent == learned
    card = json.loads((learned / "card.json").read_text())
    card["held_out"]["accuracy"] = {"value": 1.0, "low": 0.6, "high": 1.0}
    (learned / "card.json").write_text(json.dumps(card))
    given = Picker(book, apv.load(toy_folder))
    assert resume(given, out, allow_exec=False) is given


def relearn(tab, truth, count):
    for _ in range(count):
        tab.give(truth[tab.view["row"].id]["label"])
    tab.session.relearn()
    while tab.view["is_learning"]:
        time.sleep(0.1)
    return tab.view["news"]


@pytest.mark.slow
def test_relearning_switches_only_to_a_better_verifier(unlabelled, truth, toy_folder, out):
    news = relearn(start(unlabelled, out, apv.load(toy_folder)), truth, 40)
    assert news.startswith("Kept the earlier verifier.")
    assert "at most 10% of them wrong" in news and "After: covers 0% of rows" in news
    assert not out.with_name("labels-verifier").exists()

    assert relearn(start(unlabelled, out), truth, 20).startswith("Learned ")
    assert start(unlabelled, out).view["card"].rows.labelled == 60
