"""Functions and recorded columns as judges."""

import asyncio
import json
import pickle

import numpy as np
import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from tests import toy

ROWS = [{"output": output} for output in ("0.95 0.0", "0.6 0.2", "0.3 0.7", "broken 0.9")]
JUDGE_FILE = """
from neighbour import last_word
print("loading")

def grade(query, output, context):
    print("grading")
    return float(last_word(output))
"""


def last_word(query, output, context):
    return float(output.split()[-1])


async def last_word_later(query, output, context):
    await asyncio.sleep(0)
    return last_word(query, output, context)


@pytest.fixture
def judge_file(tmp_path):
    (tmp_path / "neighbour.py").write_text("def last_word(text):\n    return text.split()[-1]\n")
    (tmp_path / "judge.py").write_text(JUDGE_FILE)
    return tmp_path / "judge.py"


@pytest.mark.parametrize("kind", ["sync", "async", "file", "column"])
def test_every_kind_of_judge_decides_the_uncovered_rows(dial, judge_file, kind):
    judges = {
        "sync": last_word,
        "async": last_word_later,
        "file": f"{judge_file}:grade",
        "column": Recorded("seen.score"),
    }
    rows = [{**row, "seen": {"score": row["output"][-3:]}} for row in ROWS]
    hybrid = pickle.loads(pickle.dumps(apv.Hybrid(dial, judges[kind])))
    for verdicts in hybrid.verify_many(rows), asyncio.run(hybrid.averify_many(rows)):
        assert [verdict.score for verdict in verdicts] == [0.95, 0.2, 0.7, 0.9]
    assert hybrid.judge.usage.calls == 3


def test_an_async_judge_keeps_one_event_loop(dial):
    loops = set()

    async def judge(query, output, context):
        loops.add(asyncio.get_running_loop())
        return True

    hybrid = apv.Hybrid(dial, judge)
    assert hybrid.verify("q", "0.5")
    assert asyncio.run(hybrid.averify("q", "0.4"))
    assert len(loops) == 1


@pytest.mark.parametrize(
    ("result", "score"), [(True, 1), (0, 0), (np.bool_(False), 0), (np.float32(0.75), 0.75)]
)
def test_bools_and_numbers_are_scores(dial, result, score):
    assert apv.Hybrid(dial, lambda *_: result).verify("q", "0.5").score == score


@pytest.mark.parametrize("result", [None, "yes", 7, -1, float("nan"), [1]])
def test_any_other_result_is_an_error_and_never_a_score(dial, result):
    verdict = apv.Hybrid(dial, lambda *_: result).verify("q", "0.5")
    assert (verdict.passed, verdict.score, verdict.source) == (None, None, "judge")
    assert f"returned {result!r}" in verdict.error


def test_an_exception_costs_only_its_row(dial):
    broken, whole = apv.Hybrid(dial, last_word).verify_many([{"output": "0.5 x"}, ROWS[2]])
    assert "last_word raised ValueError" in broken.error
    assert whole.passed


def test_a_function_ranks_candidates_by_its_scores(dial):
    hybrid = apv.Hybrid(dial, last_word)
    selection = hybrid.select("q", ["0.05 1.0", "0.6 0.2", "0.4 0.8", "0.6 0.2"])
    assert selection.ranking == (2, 1, 3, 0)
    assert hybrid.judge.usage.calls == 2


@pytest.mark.parametrize(
    ("suffix", "message"),
    [("", "Name the judge's function"), (":other", "no function 'other'"), ("x.py:f", "not exist")],
)
def test_a_wrong_file_or_function_is_named(dial, judge_file, suffix, message):
    with pytest.raises(apv.InputError, match=message):
        apv.Hybrid(dial, f"{judge_file}{suffix}")


def test_a_wrong_signature_is_refused_before_any_row(dial):
    with pytest.raises(apv.InputError, match=r"called with \(query, output, context\)"):
        apv.Hybrid(dial, lambda output: True)


@pytest.mark.parametrize("command", ["run", "eval"])
def test_what_a_function_prints_stays_out_of_the_results(cli, dial, judge_file, tmp_path, command):
    rows = [{**row, "label": place % 2} for place, row in enumerate(ROWS)]
    data = toy.write_jsonl(tmp_path / "rows.jsonl", rows)
    flags = ["--judge", f"{judge_file}:grade", "--concurrency", 1]
    if command == "run":
        status, out, err = cli("run", dial.path, data, *flags)
        assert [json.loads(line)["score"] for line in out.splitlines()] == [0.95, 0.2, 0.7, 0.9]
    else:
        status, out, err = cli("eval", dial.path, data, *flags, "--json")
        assert json.loads(out)["routing"]["hybrid"]["calls"] == 3
    assert status == 0
    assert "loading" in err and "grading" in err


def test_run_replays_a_column_and_names_a_missing_one(cli, dial, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", [ROWS[0], {**ROWS[1], "seen": "yes"}])
    status, out, _ = cli("run", dial.path, data, "--judge-column", "seen")
    assert (status, json.loads(out.splitlines()[1])["score"]) == (0, 1)
    status, out, err = cli("run", dial.path, data, "--judge-column", "other")
    assert (status, out) == (2, "")
    assert "no column 'other'" in err
