from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.propose.builtin._writing import (
    assignment,
    mention,
    quoted,
    slug,
    write_check,
    write_file,
)
from tests.propose.builtin.running import load_checks


@given(st.text(max_size=20) | st.text(min_size=90, max_size=200) | st.just('"' * 99 + "\ud800"))
def test_any_key_is_read_back_within_the_line_width(key):
    field = f"context.get({quoted(key)})"
    source = write_check(slug(key), f"Reads {mention(key)}.", "return {field}", field=field)
    [check] = load_checks(source).values()
    assert check("", "", {key: 7}) == 7
    assert max(map(len, source.splitlines())) <= 100


def test_a_long_table_is_wrapped():
    table = assignment("table", "[]", [str(n) for n in range(100)])
    source = write_check("table", "A table.", "return table", table)
    assert load_checks(source)["table"]("", "", {}) == list(range(100))
    assert 95 < max(map(len, source.splitlines())) <= 100


def test_a_file_imports_what_it_uses_and_keeps_clashing_checks():
    first = write_check("a", "First.", "return len(words(output))")
    second = write_check("a", "Second.", 'texts = re.findall("x", output)\nreturn len(texts)')
    source = write_file([first, second, first])
    assert source.startswith("import re\nfrom autopyverifier.toolkit import (\n    words,\n)\n")
    found = {name: check("", "xxx y", {}) for name, check in load_checks(source).items()}
    assert found == {"a": 2, "a_2": 3}
