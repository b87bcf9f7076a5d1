import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, check_learnable, find_devset, read_labelled
from tests.rows.samples import delimited, jsonl, values


def records(labels):
    return [{"query": f"q{n}", "output": "o", "label": label} for n, label in enumerate(labels)]


def labels(given, positive=None, learned=None):
    learned = Columns(label="label", positive=learned)
    rows = read_labelled(records(given), Columns(positive=positive), learned=learned).rows
    return [row.label for row in rows]


def test_known_labels():
    assert (
        labels([1, 1.0, True, "1", "1,0", "1E+00", " TRUE ", "Yes", "pass", "Correct"]) == [1] * 10
    )
    assert labels([0, 0.0, False, "0.0", "false", "NO", "Fail", "incorrect"]) == [0] * 8


@pytest.mark.parametrize(
    ("label", "message"),
    [(0.9, "0.9 is a score"), (2, "'2' is not"), (-1, "'-1' is not"), ("fine", "--positive")],
)
def test_a_bad_label_names_the_line(save, label, message):
    with pytest.raises(InputError, match=f"d.jsonl:3: .*{message}"):
        read_labelled(save("d.jsonl", jsonl(records([1, 0, label]))))


def test_positive():
    assert labels(["Good", "bad", "ugly"], positive="good") == [1, 0, 0]
    assert labels([0, 1.0], positive="0") == [1, 0]
    assert labels(["none", "some"], positive="none") == [1, 0]
    with pytest.raises(InputError, match=r"No row has the label 'god'.*'good' \(1\)"):
        labels(["good", "bad"], positive="god")
    with pytest.raises(InputError, match="is a score"):
        labels([1, 0.9], positive="1")


def test_a_learned_positive_applies_only_to_labels_of_its_kind():
    assert labels(["good", "bad"], learned="good") == [1, 0]
    assert labels(["bad"], learned="good") == [0]
    assert labels([1, 0], learned="good") == [1, 0]
    assert labels(["yes"], learned="no") == [0]


def test_unlabelled_rows_duplicate_ids_and_conflicts_are_reported(save, caplog):
    caplog.set_level("INFO")
    data = records([1, None, "", 0, 1])
    data[3] |= {"id": "x"}
    data[4] |= {"id": "x", "query": "q3"}
    notes = []
    labelled = read_labelled(save("d.jsonl", jsonl(data)), notify=notes.append)
    assert ([row.label for row in labelled.rows], labelled.unlabelled) == ([1, 0, 1], 2)
    assert "2 unlabelled rows: d.jsonl:2, d.jsonl:3" in notes[1]
    assert "1 set of rows with one id" in notes[2] and "conflicting labels" in notes[2]
    assert "Rows with one id: d.jsonl:4, d.jsonl:5" in caplog.text


@pytest.mark.parametrize(("data", "message"), [([], "no rows"), (records([None]), "has a label")])
def test_nothing_to_read(data, message):
    with pytest.raises(InputError, match=message):
        read_labelled(data)


def test_ready_made_rows_get_ids_and_groups():
    rows = read_labelled([Row("q0", "o", label=1), Row("q1", "o", label=0), Row("q2", "o")]).rows
    assert values(rows) == values(read_labelled(records([1, 0])).rows)


def test_a_set_in_the_papers_layout_with_a_single_query(save, tmp_path):
    data = [{"id": f"m{n}", "query": "q", "output": f"{n}", "objective": n % 2} for n in range(15)]
    save("devset.jsonl", jsonl(data).rstrip())
    save("task_description.txt", "Résumé\r\n".encode("utf-16"))
    path, task = find_devset(tmp_path)
    labelled = read_labelled(path)
    check_learnable(labelled)
    assert (task, len({row.group for row in labelled.rows})) == ("Résumé\n", 15)


def test_find_devset(save, tmp_path):
    other = save("other.csv", "")
    assert find_devset(other) == (other, None)
    with pytest.raises(InputError, match=r"no dev\.jsonl"):
        find_devset(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        find_devset(tmp_path / "none")
    dev = save("dev.jsonl", "")
    save("task.md", "Add.")
    assert find_devset(tmp_path) == (dev, "Add.")


def spells_data(row):
    reference = row.context.get("reference")
    return isinstance(reference, str) and reference.startswith(("[", "{"))


@pytest.mark.shared
def test_the_public_sets_survive_csv(shared, save):
    paths = sorted(shared.glob("devsets/*/dev.jsonl"))
    assert paths
    for path in paths:
        # In a cell, text that spells a list or an object cannot be told from one.
        clean = [row for row in read_labelled(path).rows if not spells_data(row)]
        text = delimited([dict(row.record) for row in clean])
        for content in (text, text.replace("\n", "\r\n")):
            assert values(read_labelled(save("d.csv", content)).rows) == values(clean), path


@pytest.mark.parametrize("positive", ["4,5", ("4", "5"), [4, 5], ("4, 5", "6")])
def test_several_labels_may_mean_good(positive):
    records = [{"output": "o", "label": grade} for grade in (1, 3, 4.0, "5")]
    labelled = read_labelled(records, Columns(positive=positive))
    assert [row.label for row in labelled.rows] == [0, 0, 1, 1]
    again = read_labelled(records[:3], learned=labelled.columns)
    assert [row.label for row in again.rows] == [0, 0, 1]


def test_a_label_may_hold_a_comma_and_a_slip_is_named():
    records = [{"output": "o", "label": word} for word in ("good, mostly", "good", "poor")]
    rows = read_labelled(records, Columns(positive="Good, mostly")).rows
    assert [row.label for row in rows] == [1, 0, 0]
    with pytest.raises(InputError, match="No row has the label 'grate'"):
        read_labelled(records, Columns(positive=("good", "grate")))


def test_a_rubrics_labels_are_announced_in_place_of_the_plain_one():
    notes = []
    rubric = [{"criterion": "Is short.", "points": 2}]
    record = {"prompt": "q", "output": "o", "rubrics": rubric, "met": [False], "label": 1}
    assert read_labelled([record], notify=notes.append).rows[0].label == 0
    assert notes[0].endswith("label=met, context=rubrics (not used: label)")
