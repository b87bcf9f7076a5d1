import pytest

from autopyverifier.rows import Columns, read_rows
from tests.rows.samples import delimited


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["[1, 2]", "x + 1"], None),
        (["x + 1", "[1, 2]"], None),
        (["007", "1.50", "42", "true", "{1, 2}", "[0, 1)", "[1,000]"], None),
        (["['a']", "3 apples"], None),
        (['"Quoted"', "plain", "null"], None),
        (["[1, 2]", "[]", ""], [[1, 2], [], None]),
        (["Paris", '["Rome", "Roma"]'], ["Paris", ["Rome", "Roma"]]),
        (["['a', \"it's\"]", "{'k': None}"], [["a", "it's"], {"k": None}]),
        (["['a' 'b'\n 'c']", "['d']"], [["a", "b", "c"], ["d"]]),
        (['"Paris"', '["Rome"]', "null"], ["Paris", ["Rome"], None]),
    ],
)
def test_a_reference_is_parsed_only_where_its_column_shows_that_it_was_encoded(
    save, cells, expected
):
    path = save("d.csv", delimited([{"output": "o", "reference": cell} for cell in cells]))
    assert [row.context.get("reference") for row in read_rows(path)] == (expected or cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["3", "2.5"], [3, 2.5]), (["TRUE", "False"], [True, False]), (["12", "007"], ["12", "007"])],
)
def test_a_context_column_of_numbers_or_bools(save, cells, expected):
    path = save("d.csv", delimited([{"output": "o", "x": cell} for cell in cells]))
    assert [row.context["x"] for row in read_rows(path, Columns(context=("x",)))] == expected


@pytest.mark.parametrize(
    ("cells", "ids"), [(["1.0", "20.0", ""], [1, 20, 3]), (["12", "0012"], ["12", "0012"])]
)
def test_ids(save, cells, ids):
    path = save("d.csv", delimited([{"output": "o", "id": cell} for cell in cells]))
    assert [row.id for row in read_rows(path)] == ids


@pytest.mark.parametrize(
    "output", ['{"role":"chef","content":"soup"}', '{"role": "user", "age": 3}', "[ ]", "null"]
)
def test_an_output_that_is_json_stays_as_written(save, output):
    [row] = read_rows(save("d.csv", delimited([{"query": "q", "output": output}])))
    assert row.output == output


def test_crlf_that_the_model_wrote_is_kept(save):
    outputs = ["a\r\nb", "c\nd"]
    text = delimited([{"query": "q", "output": each} for each in outputs], lineterminator="\r\n")
    for content in (text, text.replace("\n", "\r\n")):
        assert [row.output for row in read_rows(save("d.csv", content))] == outputs
