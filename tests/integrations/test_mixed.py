"""Several tasks in one run: `learn --by`, and every way of using its folder."""

import json
import pickle
import shutil

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from autopyverifier.integrations import Reward, Rollout, openrlhf, trl, verl
from autopyverifier.verifier import folder_names
from tests import toy
from tests.integrations.rollouts import QUERY, RIGHT, VAGUE, echo
from tests.serve.running import verifying

CHECKS = (
    toy.CHECKS
    + '''

def check_all_words(query, output, context):
    """Every wanted word is given."""
    return set(str(context["reference"]).split()) <= set(output.split())


def check_share_of_parts(query, output, context):
    """The share of the wanted words that are given."""
    wanted = str(context["reference"]).split()
    return sum(word in output.split() for word in wanted) / len(wanted)
'''
)
SUM = {"query": QUERY, "output": RIGHT, "reference": "150", "source": "org/sums"}
WORDS = {"query": "Say them.", "output": "red blue", "reference": "red blue", "source": "words"}


def word_rows():
    """An output has all of its words or none, so no label shows a part."""
    for number in range(200):
        output = "red blue" if number % 2 else "dog cats"
        yield {**WORDS, "query": f"Say them ({number}).", "output": output, "label": number % 2}


@pytest.fixture(scope="module")
def rows(toy_rows):
    both = [*({**row, "source": "org/sums"} for row in toy_rows[:300]), *word_rows()]
    return [{**row, "seen": row["label"]} for row in both]


@pytest.fixture(scope="module")
def mixed(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    (folder / "checks.py").write_text(CHECKS)
    apv.learn(rows, by="source", checks=folder / "checks.py", builtin=False, out=folder / "out")
    with apv.load(folder / "out") as loaded:
        yield loaded


def test_each_row_gets_the_verdict_of_its_tasks_own_folder(mixed):
    batch = [SUM, WORDS, {**WORDS, "output": "dog cats"}, SUM]
    with apv.load(mixed.path.parent / "org_sums") as sums:
        expected = sums.verify_many([SUM])
    verdicts = pickle.loads(pickle.dumps(mixed)).verify_many(batch)
    assert [verdict.passed for verdict in verdicts] == [True, True, False, True]
    assert verdicts[:1] == expected
    assert mixed.verify(QUERY, RIGHT, {"reference": "150", "source": "org/sums"}) == expected[0]


def test_run_names_an_unknown_task_after_the_rows_before_it(cli, mixed, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", [SUM, {**SUM, "source": "poems"}])
    status, out, err = cli("run", mixed.path.parent, data)
    assert (status, len(out.splitlines())) == (2, 1)
    assert "rows.jsonl:2 has the unknown task 'poems' in 'source'" in err


def test_eval_gives_figures_by_task(cli, mixed, rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", rows[290:310])
    result = json.loads(cli("eval", mixed.path.parent, data, "--json").out)
    assert "org/sums" in json.dumps(result["slices"]["source"])


def test_a_calibration_is_kept_and_applied_by_task(mixed, rows, tmp_path):
    folder = shutil.copytree(mixed.path.parent, tmp_path / "copy")
    with apv.Hybrid(folder, Recorded("seen")) as hybrid:
        hybrid.calibrate(rows)
    assert (folder / "org_sums" / "judge.json").exists()
    with apv.Hybrid(folder, Recorded("seen")) as hybrid:
        [verdict] = hybrid.verify_many([{**SUM, "output": VAGUE, "seen": 1}], max_calls=5)
        [result] = Reward(hybrid).score([Rollout(QUERY, VAGUE, columns={**SUM, "seen": 1})])
    assert "calibrates" in verdict.reason
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": "poems"}, "For the task 'poems' in 'source'"),
        ({"source": None}, "row 501 has no 'source'"),
    ],
)
def test_a_faulty_task_is_refused_before_any_is_learned(rows, tmp_path, change, message):
    with pytest.raises(apv.InputError, match=message):
        apv.learn([*rows, {**rows[0], **change}], by="source", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_folders_are_safe_and_distinct():
    names = folder_names(["a/b", "a b", "A_B", ".."])
    assert names == {"..": "_", "A_B": "A_B", "a b": "a_b-2", "a/b": "a_b-3"}


@pytest.mark.parametrize(("text", "message"), [("[]", "damaged"), ('{"format": 2}', "upgrade")])
def test_an_unreadable_list_of_tasks_is_an_error(tmp_path, text, message):
    (tmp_path / "tasks.json").write_text(text)
    with pytest.raises(apv.InputError, match=message):
        apv.load(tmp_path)


def test_a_mapping_routes_rewards_and_logs_by_task(verifier):
    logged = {}
    tasks = {"sums": verifier, "praise": echo(), "absent": echo()}
    function = pickle.loads(pickle.dumps(trl.reward_function(tasks, by="kind")))
    rewards = function(
        prompts=[QUERY] * 3,
        completions=["good", RIGHT, RIGHT],
        reference=[None, "150", None],
        kind=["praise", "sums", "praise"],
        log_metric=logged.__setitem__,
    )
    assert rewards == [1, 1, 0]
    assert (logged["verifier/sums/pass_rate"], logged["verifier/praise/pass_rate"]) == (1, 0.5)
    assert logged["verifier/absent/share"] == 0
    assert "verifier/absent/pass_rate" not in logged
    assert (function.reward.stats["rows"], function.reward.stats["praise/rows"]) == (3, 2)
    with pytest.raises(apv.InputError, match="unknown task 'poems' in 'kind'"):
        function(prompts=[QUERY], completions=[RIGHT], kind=["poems"])


@pytest.mark.parametrize(("source", "by"), [({"a": echo()}, None), ({}, "kind"), (echo(), "kind")])
def test_a_mapping_and_its_column_go_together(source, by):
    with pytest.raises(apv.InputError, match="mapping"):
        Reward(source, by=by)


def test_verl_routes_by_data_source_with_the_same_keys_on_every_row(mixed):
    paths = {task: str(each.path) for task, each in mixed.tasks.items()}
    right = verl.compute_score("org/sums", RIGHT, "150", {"query": QUERY}, verifier=paths)
    wrong = verl.compute_score("words", "dog cats", "red blue", {"query": "Q"}, verifier=paths)
    assert right.keys() == wrong.keys()
    assert (right["score"], right["org/sums/passes"], right["words/share"]) == (1, 1, 0)
    assert (wrong["score"], wrong["words/share"]) == (0, 1)


def test_verl_takes_allow_exec(tmp_path):
    script = tmp_path / "verifier.py"
    script.write_text("from autopyverifier_sandbox import run_tests\n" + echo().script)
    with pytest.raises(apv.InputError, match="allow_exec"):
        verl.compute_score("code", "good", None, verifier=str(script))
    assert verl.compute_score("code", "good", None, verifier=str(script), allow_exec=True)["score"]


def test_openrlhf_finds_the_task_in_the_label(mixed):
    label = json.dumps({"reference": "150", "source": "org/sums"})
    assert openrlhf.reward_function(mixed)([QUERY + RIGHT], [QUERY], [label])["rewards"] == [1]


def test_the_server_spares_other_rows_and_counts_by_task(mixed):
    with verifying(mixed) as call:
        body = call("/verify_many", {"rows": [SUM, {**SUM, "source": "poems"}, WORDS]}).body
        assert [verdict["passed"] for verdict in body["verdicts"]] == [True, None, True]
        assert "'poems'" in body["verdicts"][1]["error"]
        assert call.metric("autopyverifier_task_verdicts_total", task="words") == 1


def test_a_dense_reward_gives_credit_for_parts(mixed):
    def earned(output, **options):
        return Reward(mixed, **options)("Say them.", output, reference="red blue", source="words")

    assert earned("dog cats", dense=True) == 0
    assert earned("red cats", dense=True) == pytest.approx(1 / 6)
    assert earned("red blue", dense=True) > 2 / 3
    assert earned("red cats") == 0
