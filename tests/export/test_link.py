from collections import defaultdict
from pathlib import Path

import pytest

from autopyverifier import toolkit
from autopyverifier.export import Module, SourceError, Symbol, link, reach
from autopyverifier.export._rewrite import strip_annotations
from autopyverifier.export._scopes import bound_names


def run(*files):
    """Link the function `check` of each file, and return the source and the functions."""
    linked = link([Symbol(Module(text), "check") for text in files])
    namespace = {}
    exec(linked.source, namespace)
    return linked.source, [namespace[name] for name in linked.names]


def test_keeps_only_what_is_used_with_its_comments():
    source, (check,) = run(
        "import os, re\n# Digits.\nPATTERN = r'\\d'\ndef unused(): return os\n"
        "def check(text):\n    unused = 1  # a local\n    return len(re.findall(PATTERN, text)) + unused\n"
        "if __name__ == '__main__':\n    print(unused())\n"
    )
    assert check("a12") == 3
    assert "# Digits." in source and "# a local" in source
    assert "os" not in source and "def unused" not in source


def test_clashing_helpers_are_renamed_and_equal_ones_shared():
    template = (
        "N = {}\ndef same(x): return x\ndef add(x): return x + N\ndef check(x): return same(add(x))"
    )
    source, (first, second) = run(template.format(1), template.format(10))
    assert (first(0), second(0)) == (1, 10)
    assert source.count("def same") == 1


def test_renaming_spares_locals_keywords_attributes_and_strings():
    tricky = (
        "import re\nsplit = 5\ndef f(split): return split\n"
        "def check(): return f(split=1), re.split('a', 'bab'), 'split', f'{split}', [split for split in 'x']"
    )
    _, (_, check) = run("split = 1\ndef check(): return split", tricky)
    assert check() == (1, ["b", "b"], "split", "5", ["x"])


def test_a_shadowed_builtin_stays_in_its_file():
    _, (own, builtin) = run(
        "def sum(x): return 0\ndef check(): return sum([1])", "def check(): return sum([1])"
    )
    assert (own(), builtin()) == (0, 1)


@pytest.mark.parametrize(
    "setup",
    [
        "T = {}\nT['a'] = 1",
        "T = {}\nT.update(a=1)",
        "T = {}\nfor key in 'a':\n    T[key] = 1",
        "T = {}; T['a'] = 1",
        "T = {}\ndef fill(): T['a'] = 1\nfill()",
        "T = {}\ndef register(f): T[f.__name__] = f()\n@register\ndef a(): return 1",
        "T = None\ndef fill():\n    global T\n    T = {'a': 1}\nfill()",
        "try:\n    from json import loads\nexcept ImportError:\n    loads = None\nT = loads('{\"a\": 1}')",
    ],
)
def test_module_level_effects_survive_even_a_rename(setup):
    _, (_, check) = run("T = 0\ndef check(): return T", f"{setup}\ndef check(): return T")
    assert check() == {"a": 1}


def test_annotations_go_but_fields_stay():
    source, (check,) = run(
        "from typing import Any, NamedTuple\nclass P(NamedTuple):\n    x: int = 2\n"
        "def check(\n    a: Any = 'é:',\n) -> Any:\n    n: Any = P().x\n    return a * n"
    )
    assert check() == "é:é:"
    assert "Any" not in source


def test_a_helper_can_be_wrapped_under_its_own_name():
    _, (check,) = run(
        "from autopyverifier.toolkit import as_text as flat\n"
        "def as_text(x): return flat(x) + '!'\ndef check(x): return as_text(x)"
    )
    assert check("hi") == "hi!"


@pytest.mark.parametrize(
    "source",
    [
        "def check(x: int) :\n    if abs(x):\n        return 1",
        "def check(x: int, y: str = '):') -> int:\n    return 1",
        "def check(x: int) \\\n -> int:\n    if abs(x):\n        return 1",
        "x = [0, 1]\ndef check(y): return [x for x in x][-1]",
        "class A:\n    x = 0\n    def get(self): return x\nx = 1\ndef check(y): return A().get() + A.x",
    ],
)
def test_odd_headers_and_scopes_keep_their_meaning(source):
    _, (_, check) = run("x = 5\ndef check(): return x", source)
    assert check(7) == 1
    assert "abs" not in source or check(0) is None


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("from autopyverifier.toolkit import as_text", "as_text"),
        ("", "as_text"),
        ("from autopyverifier.toolkit import as_text as flat", "flat"),
    ],
)
def test_toolkit_helpers_are_inlined(header, name):
    source, (check,) = run(f"{header}\ndef check(x): return {name}(x)")
    assert check([{"role": "user", "content": "hi"}]) == "hi"
    assert "autopyverifier" not in source


def test_no_two_toolkit_files_bind_one_name():
    """A script holds them in one namespace, where the later would replace the earlier."""
    files = defaultdict(set)
    for path in Path(toolkit.__file__).parent.glob("_[a-z]*.py"):
        code = [d.node for d in Module(path.read_text("utf-8")).definitions if not d.is_import]
        for name in set(bound_names(code)) - {"__all__"}:
            files[name].add(path.name)
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


def test_messages_name_lines_of_the_original_file():
    module = Module("def unused(): pass\n\n\n\ndef check():\n    return 1 / 0\n")
    assert link([Symbol(module, "check")]).relocate("line 2: boom", module) == "line 6: boom"


def test_size_is_not_fooled_by_layout():
    def size(text):
        return sum(d.size for d in reach([Symbol(Module(text), "check")]))

    assert size("def check():\n a = 1\n b = 2") == size("def check(): a = 1; b = 2")
    assert size(f"def check(): return {'word ' * 200!r}") > 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def check(:", "line 1: SyntaxError"),
        ("from autopyverifier.toolkit import nope", "no 'nope'"),
        ("x = " + "1+" * 100_000 + "1", "nested too deeply"),
    ],
    ids=["syntax", "toolkit", "depth"],
)
def test_unusable_text_is_an_error(text, message):
    with pytest.raises(SourceError, match=message):
        Module(text)


def test_a_linters_comment_goes_whole_with_the_annotations():
    text = "def f(a: int):\n    return zip(a, a)  # noqa: B905 - for Python 3.9"
    assert strip_annotations(text) == "def f(a):\n    return zip(a, a)"
