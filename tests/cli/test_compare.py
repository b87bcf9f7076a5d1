"""`compare`, and the gates of `eval`."""

import json

import pytest

from tests.toy import write_jsonl

REWARDS = """
def exact(query, output, context): return output == context["reference"]
def loose(query, output, context): return context["reference"] in output
def shaky(query, output, context): return 1 / (query != "Q0") and output == context["reference"]
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Of 60 rows, 30 are right, 20 hedge and 10 are wrong."""
    outputs = ["7", "7 or 8", "7", "7 or 8", "7", "8"] * 10
    rows = [
        {"query": f"Q{n}", "output": output, "reference": "7", "label": int(output == "7")}
        for n, output in enumerate(outputs)
    ]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.py").write_text(REWARDS)
    write_jsonl(tmp_path / "rows.jsonl", rows)
    return rows


def test_compare_gives_the_difference_and_the_rows(cli, files):
    result = json.loads(cli("compare", "r.py:exact", "r.py:loose", "rows.jsonl", "--json").out)
    accuracy = result["difference"]["accuracy"]
    assert 0.15 < accuracy["low"] < accuracy["value"] == 0.3333 < accuracy["high"] < 0.5
    assert result["disagreements"] == len(result["disagreeing_rows"]) == 20
    assert result["first"]["macro_f1"]["value"] == 1
    shown = cli("compare", "r.py:loose", "r.py:exact", "rows.jsonl", "--show", 1)
    assert shown.status == 0
    for part in ("-0.333 (", "the second is better", "rows.jsonl:2: labelled bad", "And 19 more"):
        assert part in shown.out


def test_a_row_without_a_verdict_is_neither_a_mistake_nor_a_disagreement(cli, files):
    shown = cli("compare", "r.py:exact", "r.py:shaky", "rows.jsonl", "--json")
    result = json.loads(shown.out)
    assert (shown.status, result["no_verdict"], result["disagreements"]) == (1, 1, 0)
    assert (result["labelled"], result["difference"]["macro_f1"]["value"]) == (59, 0)
    assert "ZeroDivisionError" in result["second"]["errors"][0]["error"]


@pytest.mark.parametrize(
    ("function", "gates", "status", "message"),
    [
        ("loose", "--min accuracy=0.6 --max false-fail-rate=0 --min rows=60", 0, ""),
        ("loose", "--min accuracy=60% --max false_pass_rate=0.5", 1, "=0.5, as it is 0.6667"),
        ("loose", "--min accuracy.low=0.6", 1, "--min accuracy.low=0.6"),
        ("exact", "--max covered_error=0.1", 1, "no row defines it"),
        ("shaky", "--min accuracy=1", 1, ""),
        ("shaky", "--min accuracy=1 --max no_verdict=1", 0, ""),
        ("exact", "--min f1=0.9", 2, "The figures are"),
        ("exact", "--max accuracy=90", 2, "from 0 to 1"),
        ("exact", "--max accuracy=nan", 2, "from 0 to 1"),
        ("exact", "--min rows", 2, "give a count"),
    ],
)
def test_gates_set_the_status(cli, files, function, gates, status, message):
    result = cli("eval", f"r.py:{function}", "rows.jsonl", *gates.split())
    assert result.status == status and message in result.err


def test_a_mistake_gives_its_file_and_line_and_a_reward_gets_a_report(cli, files, tmp_path):
    result = cli("eval", "r.py:loose", "rows.jsonl", "--report", "page.html")
    assert "rows.jsonl:2: passed, but labelled bad" in result.out
    assert "loose returned True" in (tmp_path / "page.html").read_text()


def test_rows_need_no_labels_to_disagree(cli, files, tmp_path):
    write_jsonl(tmp_path / "bare.jsonl", [{"output": r["output"], "gold": "7"} for r in files])
    result = json.loads(cli("compare", "r.py:exact", "r.py:loose", "bare.jsonl", "--json").out)
    assert (result["disagreements"], result["labelled"], result["difference"]) == (20, 0, None)
    assert "bare.jsonl:2: no label" in cli("compare", "r.py:exact", "r.py:loose", "bare.jsonl").out
