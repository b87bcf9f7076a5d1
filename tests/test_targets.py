"""With no model and default flags, the public sets keep their floors."""

import json
import re

import pytest

pytestmark = pytest.mark.shared


@pytest.mark.parametrize(
    ("name", "macro_f1", "coverage"),
    [
        ("qa_short", 0.75, 0),
        ("qa_long", 0.87, 0.55),
        ("grounding", 0.87, 0.50),  # With this seed, the held-out rows certify no passes.
        ("math", 0.975, 0.75),
        ("tool_calls", 0.987, 0),
    ],
)
def test_a_set_reaches_its_floor(cli, shared, tmp_path, name, macro_f1, coverage):
    folder = shared / "devsets" / name
    assert cli("learn", folder, "--out", tmp_path).status == 0
    figures = json.loads(cli("eval", tmp_path, folder / "test.jsonl", "--json").out)
    assert figures["macro_f1"]["value"] >= macro_f1
    assert figures["coverage"]["value"] >= coverage
    assert len(re.findall(r"(?m)^def check_", (tmp_path / "verifier.py").read_text())) <= 6


@pytest.mark.parametrize("name", ["open_ended", "code"])
def test_where_code_cannot_tell_it_covers_next_to_nothing(cli, shared, tmp_path, name):
    folder = shared / "devsets" / name
    assert cli("learn", folder, "--out", tmp_path).status == 0
    figures = json.loads(cli("eval", tmp_path, folder / "test.jsonl", "--json").out)
    assert figures["coverage"]["value"] <= 0.05
