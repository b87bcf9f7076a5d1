import pytest

from autopyverifier.toolkit import code_block
from autopyverifier.toolkit._code import whole_program

RIGHT = "def double(n):\n    return 2 * n"
DRAFT = "def double(n):\n    # A longer first try.\n    return n + 2"


def fenced(code, language="python"):
    return f"\n```{language}\n{code}\n```\n"


@pytest.mark.parametrize("name", ["", "double"])
@pytest.mark.parametrize(
    "reply",
    [
        fenced(DRAFT) + "Better:" + fenced(RIGHT),
        fenced(RIGHT) + "It prints:" + fenced("double(1) -> 2\n" * 9, "text"),
        fenced(RIGHT) + "Use it so:" + fenced("print(double(1))\n" * 9),
        fenced(RIGHT) + "Tests:" + fenced("def test_double():\n    assert double(1) == 2\n" * 3),
        RIGHT + "\n```",
        RIGHT + "\n```\nUse it so:" + fenced("print(double(1))"),
    ],
)
def test_the_code_is_the_last_block_that_defines_it(reply, name):
    assert code_block(reply, name) == RIGHT


def test_without_definitions_a_correction_replaces_a_longer_block():
    reply = fenced("SELECT a, b FROM t", "sql") + "Corrected:" + fenced("SELECT a", "sql")
    assert code_block(reply) == "SELECT a"


@pytest.mark.parametrize("name", ["", "area"])
def test_a_program_may_be_spread_over_blocks(name):
    main = 'def area(radius):\n    """Of a disc."""\n    return pi * square(radius)'
    blocks = [
        "from math import pi",
        "def square(v):\n    return v * v",
        main,
        "shown = area(1 / 0)",
    ]
    namespace = {}
    exec(whole_program("Then:".join(map(fenced, blocks)), name), namespace)
    assert round(namespace["area"](2), 2) == 12.57
