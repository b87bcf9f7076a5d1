import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Labelled, Row, check_learnable, read_labelled


def check(labels, context=lambda number, label: {}, group=str):
    rows = [
        Row("q", "o", context(n, label), label, n, group(n), f"d.csv:{n + 2}")
        for n, label in enumerate(labels)
    ]
    notes = []
    check_learnable(Labelled(rows, Columns(), name="d.csv"), notes.append)
    return notes


@pytest.mark.parametrize(
    ("labels", "group", "message"),
    [
        ([1] * 30, str, "d.csv has only one class: all 30 labelled rows are good"),
        ([1, 0] * 5, str, "too few rows: 10"),
        ([1] * 30 + [0], str, "too few bad outputs: 1"),
        ([1, 0] * 20, lambda n: str(n % 3), "too few groups: 3.*--group-column"),
    ],
)
def test_too_little_to_learn_from(labels, group, message):
    with pytest.raises(InputError, match=message):
        check(labels, group=group)


@pytest.mark.parametrize(
    "context",
    [
        lambda n, label: {"x": "ok" if label or n == 1 else "wrong"},
        lambda n, label: {"x": n / 1000 - label},
        lambda n, label: {} if label else {"x": f"error {n}"},
        lambda n, label: {"x": {"grade": bool(label), "n": n}},
    ],
)
def test_a_field_that_gives_the_label_away(context):
    [note] = check([1, 0, 1] * 30, context)
    assert "field 'x" in note


def test_honest_fields_are_not_accused():
    def context(n, label):
        return {"reference": f"answer {n // 2}", "size": n % 7, "constant": 1}

    assert check([1, 1, 0, 0] * 20, context, group=lambda n: str(n // 2)) == []
    assert check(([1] * 24 + [0]) * 4, context) == []


@pytest.mark.parametrize(("column", "advised"), [("key", True), ("gold", False)])
def test_an_unused_column_may_be_the_missing_reference(column, advised):
    records = [{"query": str(n), "output": "o", "label": n % 2, column: "a"} for n in range(40)]
    notes = []
    check_learnable(read_labelled(records), notes.append)
    assert any("is in key" in note and "--reference-column" in note for note in notes) == advised
