import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier import toolkit
from autopyverifier.checks import (
    CONTEXT,
    QUERY,
    REPLY,
    Blueprint,
    Mined,
    Table,
    call,
    named,
    required,
    slug,
)
from autopyverifier.export import SourceError, write_checks
from tests.checks.running import load_checks

FACTOR = 2


def words(text):
    return FACTOR * len(toolkit_free(text))


def toolkit_free(text):
    return text.split()


def written(value, summary="It holds.", rows=()):
    return write_checks([Blueprint("it", summary, value)], rows)


def test_a_check_reads_as_named_steps():
    number = required(call(toolkit.last_number, REPLY, QUERY), "number")
    value = call(operator.eq, number, call(dict.get, CONTEXT, "n"))
    assert written(value, "the number is `n`.").endswith(
        "def check_it(query, reply, context):\n"
        '    """The number is `n`."""\n'
        "    number = last_number(reply, query)\n"
        "    if number is None:\n"
        "        return None\n"
        '    return number == context.get("n")\n'
    )


@pytest.mark.parametrize(("reply", "expected"), [("It is 5.", True), ("6", False), ("Hm", None)])
def test_the_tree_and_its_code_agree(reply, expected):
    number = required(call(toolkit.last_number, REPLY), "number")
    value = call(operator.not_, call(operator.sub, 6, call(operator.add, number, 1)))
    assert load_checks(written(value))["it"]("", reply, {}) is expected
    assert value.on("", reply, {}) is expected


@given(st.text(max_size=120) | st.sampled_from(["class", "len", "reply", "1st", '"""\\', "\ud800"]))
def test_any_key_is_read_back(key):
    step = named(call(dict.get, CONTEXT, key), slug(key))
    value = call(operator.add, step, call(len, REPLY))
    assert load_checks(written(value, f"Reads {key!r}"))["it"]("", "ab", {key: 7}) == 9


def test_tables_are_wrapped_constants_and_mined_ones_come_from_the_rows():
    both = call(operator.add, Table("fixed", list(range(100))), Mined("found", sorted))
    source = written(both, rows=[2, 1])
    assert load_checks(source)["it"]("", "", {}) == [*range(100), 1, 2]
    assert source.startswith("FIXED = [\n") and "\nFOUND = [1, 2]\n" in source
    assert 95 < max(map(len, source.splitlines())) <= 100


def test_own_functions_are_copied_with_what_they_need_and_names_never_clash():
    ours, theirs = call(words, REPLY), call(len, call(toolkit.words, REPLY))
    source = write_checks([Blueprint("a", "Ours.", ours), Blueprint("a", "Theirs.", theirs)])
    found = {name: check("", "x-y z", {}) for name, check in load_checks(source).items()}
    assert found == {"a": 4, "a_2": 3}
    assert "pytest" not in source


@pytest.mark.parametrize("value", [call(operator.matmul, 1, 2), call(len, {1, 2})])
def test_what_cannot_be_written_is_an_error(value):
    with pytest.raises(SourceError, match="cannot be"):
        written(value)
