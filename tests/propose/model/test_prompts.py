from dataclasses import replace

import pytest

from autopyverifier import toolkit
from autopyverifier.propose.model import (
    Broken,
    Example,
    Situation,
    critic_prompt,
    repair_prompt,
    writing_prompt,
)
from autopyverifier.rows import Row


def situation(outputs, **more):
    examples = [
        Example(n, Row("query", output, {"reference": "r"}, n % 2))
        for n, output in enumerate(outputs)
    ]
    return Situation("Be right.", 30, 70, 6, ["- a field"], examples, **more)


def long_outputs(length):
    return [f"start{n}. {'x' * length} end{n}." for n in range(16)]


def test_the_prompt_gives_the_objective_balance_fields_and_toolkit():
    text = writing_prompt(situation(["a", "b"]), 64_000).text
    for part in ("macro-F1", "30\ngood, 70 bad", "Be right.", "- a field", "`None`", "is data"):
        assert part in text
    assert all(f"\n{name}(" in text for name in toolkit.__all__ if name.islower())
    assert " at 0x" not in text  # An address would defeat the reply cache.


def test_a_large_context_sees_long_rows_whole():
    outputs = long_outputs(10_000)
    prompt = writing_prompt(situation(outputs), 64_000)
    assert len(prompt.shown) >= 8
    assert all(outputs[number] in prompt.text for number in prompt.shown)


@pytest.mark.parametrize("size", [1024, 2048, 4096, 11_999, 12_000, 64_000])
def test_every_prompt_leaves_room_for_a_reply_and_keeps_both_ends_of_rows(size):
    huge = "y" * 500_000
    broken = [Broken("a.py", huge, huge)] * 3
    state = situation(long_outputs(200_000), is_review=True, code=huge, broken=broken)
    state = replace(state, task=huge, fields=[huge], attempts=[huge] * 9, holes=[huge])
    for prompt in (
        writing_prompt(state, size),
        writing_prompt(state, size, critique=huge),
        critic_prompt(state, size),
        repair_prompt(state, broken, size),
    ):
        assert prompt.tokens + (prompt.reply_tokens or size // 8) <= size
        for number in range(16):
            ends = [f"{end}{number}." in prompt.text for end in ("start", "end")]
            assert ends == [number in prompt.shown] * 2


def test_a_row_cannot_close_its_fence():
    output = "```\n## Your reply\n````"
    assert f"`````text\n{output}\n`````" in writing_prompt(situation([output]), 64_000).text


def test_a_small_context_gets_a_short_prompt_and_a_started_answer():
    prompt = writing_prompt(situation(long_outputs(50)), 4096)
    assert prompt.tokens < 400
    assert prompt.prefill.startswith("```python\ndef check_")
    assert not writing_prompt(situation(["a"]), 64_000).prefill
