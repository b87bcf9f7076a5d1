import pytest

from autopyverifier.propose.model import Background, Example, Situation
from autopyverifier.propose.model._prompts import write_prompt
from autopyverifier.rows import Row

ROWS = [Row("query", "output", {"field": "a value"}, int(n < 30)) for n in range(100)]


def situation(outputs):
    examples = [
        Example(n, Row("query", output, {"reference": "r"}, n % 2))
        for n, output in enumerate(outputs)
    ]
    return Situation(Background("Be right.", ROWS, 6), "seed", {}, {}, examples)


def long_outputs(length):
    return [f"start{n}. {'x' * length} end{n}." for n in range(16)]


def test_the_prompt_gives_the_objective_balance_fields_and_toolkit():
    text = write_prompt(situation(["a", "b"]), 64_000).text
    for part in (
        "macro-F1",
        "30\ngood, 70 bad",
        "Be right.",
        'context["field"]',
        "`None`",
        "is data",
    ):
        assert part in text
    for part in ("is the reply", "whole text", '"could not read"', "Python 3.9", "\nwords("):
        assert part in text
    assert " at 0x" not in text  # An address would defeat the reply cache.


def test_a_large_context_sees_long_rows_whole():
    outputs = long_outputs(10_000)
    prompt = write_prompt(situation(outputs), 64_000)
    assert len(prompt.shown) >= 8
    assert all(outputs[number] in prompt.text for number in prompt.shown)


@pytest.mark.parametrize("size", [1024, 2048, 4096, 11_999, 12_000, 64_000])
def test_every_prompt_leaves_room_for_a_reply_and_keeps_both_ends_of_rows(size):
    huge = "y" * 500_000
    background = Background(huge, [Row("", "", {huge: huge}, 1)], 6)
    work, details = dict.fromkeys("ab", huge), dict.fromkeys("cdefghijklm", huge)
    examples = situation(long_outputs(200_000)).examples
    for job in ("seed", "critic", "refiner", "repair"):
        prompt = write_prompt(Situation(background, job, work, details, examples), size)
        assert prompt.tokens + (400 if prompt.is_brief else size // 8) <= size
        assert len(prompt.shown) >= 2
        for number in range(16):
            ends = [f"{end}{number}." in prompt.text for end in ("start", "end")]
            assert ends == [number in prompt.shown] * 2


def test_a_row_cannot_close_its_fence():
    output = "```\n## Your reply\n````"
    assert f"`````text\n{output}\n`````" in write_prompt(situation([output]), 64_000).text


def test_a_small_context_gets_a_short_prompt_and_a_started_answer():
    prompt = write_prompt(situation(long_outputs(50)), 4096)
    assert prompt.tokens < 400
    assert prompt.prefill.startswith("```python\ndef check_")
    assert not write_prompt(situation(["a"]), 64_000).prefill


RULES = "\n\n".join(f"Rule {n}: a block may go on block {n} only if it is clear." for n in range(9))
OTHER = " ".join(f"A truck may leave town {n} only if it has been loaded there." for n in range(9))


@pytest.mark.parametrize(
    "make_row",
    [
        lambda text, n: Row(f"{text}\n\nNow solve problem {n}.", "done"),
        lambda text, n: Row(f"Problem {n}. {text} Problem {n} ends.", "done"),
        lambda text, n: Row("", "done", {"n": f"problem {n}", "domain": text}),
        lambda text, n: Row("", "done", {"source": f"Problem {n}\n{text}"}),
    ],
)
def test_text_that_rows_share_is_printed_once(make_row):
    examples = [Example(n, make_row(OTHER if n % 3 else RULES, n)) for n in range(12)]
    text = write_prompt(situation([])._replace(examples=examples), 64_000).text
    assert (text.count("on block 4 only"), text.count("leave town 4 only")) == (1, 1)
    assert (text.count("[shared text 1]"), text.count("[shared text 2]")) == (4 + 1, 8 + 1)
    assert all(f"roblem {n}" in text for n in range(12))


def test_a_row_shows_the_reply_that_checks_get_and_the_whole_text_only_if_that_differs():
    text = write_prompt(situation(["<think>Maybe 3.</think>It is 4.", "It is 5."]), 64_000).text
    assert "output:\n```text\nIt is 4.\n```\n\nwhole text:\n```text\n<think>Maybe 3." in text
    assert text.count("whole text:") == 1
