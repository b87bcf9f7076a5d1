"""Rewards that users bring, as `FILE.py:FUNCTION`."""

import os
import pickle
import re
import threading
from pathlib import Path

import pytest

import autopyverifier as apv
from autopyverifier.verifier import RewardFile
from tests.toy import write_jsonl
from tests.waiting import until

ROWS = [
    {"prompt": "2 + 2?", "output": "4", "solution": "4", "data_source": "sums", "tries": 1},
    {"prompt": "2 + 3?", "output": "4", "solution": "5", "data_source": "sums", "tries": 1},
]
REWARDS = {
    "ours": "def f(query, output, context): return output == context['reference']",
    "ours, with a default": "def f(q, o, context=None): return o == context['reference']",
    "output and reference": "def f(text, gold): return int(text == gold)",
    "verl": """
def f(data_source, solution_str, ground_truth, extra_info=None):
    assert data_source == "sums" and "+" in extra_info["question"]
    return {"score": 1.0 if solution_str == ground_truth else -1.0, "acc": None}
""",
    "verl, for one dataset": """
def f(solution_str, ground_truth, method="strict", format_score=0.1):
    return 1.0 if solution_str == ground_truth else format_score
""",
    "TRL, text": """
def f(prompts, completions, solution, tries, weight=1.0, **kwargs):
    assert "+" in prompts[0] and tries == [1]
    return [weight * (c == s) for c, s in zip(completions, solution)]
def other(completions): return [c[0]["content"] for c in completions]
""",
    "TRL, messages": """
def text_of(completion): return completion[0]["content"]
def f(completions, **kwargs):
    return [float(text_of(c) == s) for c, s in zip(completions, kwargs["solution"])]
""",
    "names that are ours too": """
def verify(gold, answer): return gold == answer
def reward_value(same): return 2.0 * same
def f(query, output, context): return reward_value(verify(context["reference"], output))
""",
}


@pytest.fixture
def reward(tmp_path):
    def write(source, function="f"):
        (tmp_path / "reward.py").write_text(source)
        return f"{tmp_path / 'reward.py'}:{function}"

    return write


@pytest.mark.parametrize("trusted", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", REWARDS)
def test_each_signature_gets_its_arguments(reward, kind, trusted):
    with apv.load(reward(REWARDS[kind]), trusted=trusted) as verifier:
        verdicts = verifier.verify_many(ROWS)
    assert [(v.passed, v.covered, v.error) for v in verdicts] == [
        (True, False, None),
        (False, False, None),
    ]
    assert all(0 <= v.score <= 1 and v.reason.startswith("f returned") for v in verdicts)


def test_a_failure_is_never_a_score(reward):
    source = """
def f(query, output, context):
    return [None, float("nan"), "1", [1, 1], {"acc": 1}][int(output)]
"""
    with apv.load(reward(source)) as verifier:
        verdicts = [verifier.verify("", str(n)) for n in range(6)]
    assert {(verdict.passed, verdict.score) for verdict in verdicts} == {(None, None)}
    assert "returned None" in verdicts[0].error and "finite number" in verdicts[1].error
    assert re.fullmatch(r"IndexError.*\(line 3\)", verdicts[5].error)


def test_a_missing_reference_is_no_fail_unless_the_reward_never_reads_it(reward):
    with apv.load(reward(REWARDS["verl, for one dataset"])) as verifier:
        assert "--reference-column" in verifier.verify("", "4").error
    with apv.load(reward("def f(solution_str, ground_truth): return 1")) as verifier:
        assert verifier.verify("", "4").passed


@pytest.mark.parametrize(
    ("source", "function", "trusted", "message"),
    [
        ("def g(a, b, c): ...", "f", False, "no function 'f'.*one of g"),
        ("def g(a, b, c): ...", "", True, "no function ''.*one of g"),
        ("def f(a): ...", "f", False, r"takes \(a\).*verl's"),
        ("def f(", "f", False, "cannot be loaded: .*line 1"),
        ("import os\ndef f(a, b, c): return os.sep", "f", False, "(?s)os.*--trusted"),
        ("f = len", "f", False, "plain `def`"),
        ("import not_installed", "f", True, "No module named 'not_installed'"),
        ("import os\nos._exit(7)", "f", True, "status 7"),
    ],
)
def test_what_cannot_be_loaded_is_named(reward, source, function, trusted, message):
    with pytest.raises(apv.InputError, match=message):
        apv.load(reward(source, function), trusted=trusted)


@pytest.mark.slow
def test_a_trusted_reward_is_ordinary_python(reward, tmp_path, capfd):
    (tmp_path / "beside.py").write_text("""
import signal, numpy
async def same(completions, solution, scale, **kwargs):
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Only a main thread may.
    print("thinking", flush=True)
    return numpy.array([scale * (completions[0][0]["content"] == solution[0])], dtype="float32")
""")
    source = "import functools, beside\nf = functools.partial(beside.same, scale=0.75)"
    with apv.load(reward(source), trusted=True) as verifier:
        scores = []
        thread = threading.Thread(target=lambda: scores.extend(verifier.verify_many(ROWS)))
        thread.start()
        thread.join()
        with pickle.loads(pickle.dumps(verifier)) as copy:
            assert copy.verify_many(ROWS) == scores
    assert [verdict.score for verdict in scores] == [0.75, 0]
    printed = capfd.readouterr()
    assert "thinking" in printed.err and not printed.out


@pytest.mark.slow
def test_a_trusted_reward_loses_one_row_to_a_stall_or_a_crash_and_leaves_no_process(reward):
    source = """
import os, time
def f(query, output, context):
    if output == "spin":
        sum(range(10**12))
    if output == "fork":
        if os.fork() == 0:
            open(query, "w").write(str(os.getpid()))
        time.sleep(600)
    return os._exit(3) if output == "exit" else 1
"""
    path = reward(source)
    note = Path(path).with_name("pid")
    with apv.load(path, trusted=True, time_limit=1) as verifier:
        errors = [
            verifier.verify(str(note), output).error for output in ("spin", "fork", "exit", "")
        ]
    late = "it took more than 1 seconds"
    assert errors == [late, late, "its process ended, with status 3", None]
    status = Path(f"/proc/{note.read_text()}/stat")
    until(lambda: not status.exists() or ") Z" in status.read_text())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_a_fork_has_a_worker_of_its_own(reward):
    source = "import os\ndef f(query, output, context): return os.getppid() == int(output)"
    with apv.load(reward(source), trusted=True) as verifier:
        if (child := os.fork()) == 0:
            is_own = verifier.verify("", str(os.getpid())).passed
            verifier.close()
            os._exit(0 if is_own else 1)
        assert os.waitpid(child, 0)[1] == 0
        assert verifier.verify("", str(os.getpid())).passed


def test_a_trusted_script_has_a_time_limit_on_the_command_line(cli, tmp_path):
    (tmp_path / "v.py").write_text("import time\ndef verify(*row): time.sleep(600)")
    data = write_jsonl(tmp_path / "rows.jsonl", [{"output": "4", "label": 1}])
    result = cli("eval", tmp_path / "v.py", data, "--trusted", "--time-limit", 0.2)
    assert result.status == 1 and "more than 0.2 seconds" in result.out
    assert cli("eval", tmp_path / "v.py", data, "--time-limit", 1).status == 2


def test_a_reward_becomes_one_check_beside_its_own_helpers():
    source = """
def check_format(text): return text.isdigit()
def f(solution_str, ground_truth): return 0.5 * check_format(solution_str)
"""
    file = {}
    exec(RewardFile(source, Path("reward.py"), "f").as_checks(), file)
    assert [name for name in file if name.startswith("check_")] == ["check_f"]
    assert file["check_f"]("", "4", {}) == 0.5


@pytest.mark.slow
def test_learn_starts_from_a_reward(reward):
    rows = [
        {"query": f"{n} + 1?", "output": str(n + n % 2), "solution": str(n + 1), "label": n % 2}
        for n in range(80)
    ]
    with apv.learn(rows, checks=reward(REWARDS["TRL, messages"]), builtin=False) as verifier:
        assert [check["name"] for check in verifier.card["checks"]] == ["check_f"]
        assert verifier.card["held_out"]["accuracy"]["value"] == 1
