"""The recipes of docs/training.md, driven by the real frameworks. Run by .ci/frameworks."""

import asyncio
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from autopyverifier import Hybrid, load
from tests.docs import ROOT, fences
from tests.integrations.rollouts import down, echo

pytestmark = pytest.mark.frameworks

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VERIFIER = "generated_verifiers/word_problems"
QUERY = "What is 30 - 14?"
RIGHT, WRONG = (f"30 - 14 = {number}. There are {number} pages left." for number in (16, 17))
CHAT = [{"role": "user", "content": QUERY}]
PROMPTFOO = """
providers: [echo]
prompts: ["30 - 14 = {{guess}}. There are {{guess}} pages left."]
defaultTest:
  assert:
    - { type: python, value: "file://check.py" }
tests:
  - vars: { query: "What is 30 - 14?", reference: "16", guess: "16" }
  - vars: { query: "What is 30 - 14?", reference: "16", guess: "17" }
"""
QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "TOKENIZERS_PARALLELISM": "false",
    "WANDB_MODE": "disabled",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A user's folder, in which no framework reports home or writes elsewhere."""
    private = ("DSPY_CACHEDIR", "PROMPTFOO_CONFIG_DIR", "XDG_DATA_HOME")
    for name, value in {**QUIET, **{name: str(tmp_path / name) for name in private}}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "generated_verifiers").symlink_to(ROOT / "generated_verifiers")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def installed():
    return Path(os.environ["APV_FRAMEWORKS_DIR"])


@pytest.fixture
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(MODEL)


def recipe(phrase):
    [code] = [f.code for f in fences("docs/training.md") if f.run_by and phrase in f.code]
    return code


def run_recipe(phrase):
    names = {"__name__": __name__}
    exec(recipe(phrase), names)
    return SimpleNamespace(**names)


def run_python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_the_grpo_example_trains_for_two_steps():
    flags = ["--steps", "2", "--problems", "4", "--hole", "--judge", "inspect"]
    out = run_python(ROOT / "examples/grpo.py", "out", *flags)
    assert "after: true accuracy" in out
    result = json.loads(Path("out/result.json").read_text())
    steps = [entry for entry in result["log"] if "rewards/verifier/mean" in entry]
    assert [entry["step"] for entry in steps] == [1, 2]
    assert all(entry["verifier/check_errors"] == 0 for entry in steps)
    assert result["calls"] > 0 and "verifier/overturned" in steps[0]
    assert len(result["before"]["outputs"]) == len(result["after"]["outputs"]) == 4


def test_trl_trains_with_the_recipe_and_logs_the_metrics():
    logged = run_recipe("GRPOTrainer").trainer.state.log_history[0]
    assert -1 <= logged["rewards/verifier/mean"] <= 1
    assert 0 <= logged["verifier/coverage"] <= 1
    assert logged["verifier/check_errors"] == 0


def tiny_trainer(tokenizer, reward, problems):
    """One step of four completions for each problem, from a model with random weights."""
    from datasets import Dataset
    from transformers import LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    return GRPOTrainer(
        model=LlamaForCausalLM(
            LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
        ),
        processing_class=tokenizer,
        reward_funcs=reward,
        train_dataset=Dataset.from_list(problems),
        args=GRPOConfig(
            "out",
            max_steps=1,
            max_completion_length=4,
            num_generations=4,
            per_device_train_batch_size=4 * len(problems),
            use_cpu=True,
            bf16=False,
            save_strategy="no",
        ),
    )


def test_trl_logs_each_task_and_an_adaptive_hybrids_figures(tokenizer):
    from autopyverifier import AdaptiveHybrid
    from autopyverifier.integrations.trl import reward_function

    problems = [{"prompt": QUERY, "reference": "16", "kind": kind} for kind in ("sums", "open")]
    with AdaptiveHybrid(lambda *_: True, "state", relearn="off") as adaptive:
        reward = reward_function({"sums": VERIFIER, "open": adaptive}, by="kind")
        trainer = tiny_trainer(tokenizer, reward, problems)
        trainer.train()
    logged = trainer.state.log_history[0]
    assert (logged["verifier/sums/share"], logged["verifier/sums/judge_share"]) == (0.5, 0)
    assert (logged["verifier/open/pass_rate"], logged["verifier/open/precision"]) == (1, 1)


def test_trl_awaits_the_async_reward_and_leaves_out_a_group_that_an_outage_hit(tokenizer):
    from autopyverifier import Verifier
    from autopyverifier.integrations.trl import async_reward_function

    def judge(query, output, context):
        return query == QUERY or down(query, output, context)

    unsure = "def verify(q, o, c):\n    return [True, 0.6, False, '', 'code', None]"
    reward = async_reward_function(Verifier(unsure), judge=judge)
    trainer = tiny_trainer(tokenizer, reward, [{"prompt": QUERY}, {"prompt": "And now?"}])
    trainer.train()
    logged = trainer.state.log_history[0]
    assert (logged["verifier/judge_share"], logged["verifier/judge_errors"]) == (1, 0.5)
    assert logged["reward"] == 1  # Not halved by zeros.


def test_trls_async_trainer_calls_pickled_rewards():
    from trl.trainer import async_grpo_trainer

    from autopyverifier.integrations.trl import async_reward_function, reward_function

    [loop] = [
        value
        for value in vars(async_grpo_trainer).values()
        if isinstance(value, type) and "_calculate_rewards" in vars(value)
    ]
    functions = [reward_function(VERIFIER), async_reward_function(VERIFIER)]
    worker = SimpleNamespace(
        reward_funcs=pickle.loads(pickle.dumps(functions)),
        reward_func_names=["sync", "async"],
        _env_reward_types=[],
    )
    group = SimpleNamespace(
        prompts=[CHAT] * 2,
        completions=[[{"role": "assistant", "content": text}] for text in (RIGHT, WRONG)],
        completions_ids=[[1], [2]],
        reward_kwargs={"reference": ["16", "16"]},
        rollout_rewards=[None, None],
    )
    assert asyncio.run(loop._calculate_rewards(worker, group))[:2].tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize("own_file", [False, True])
def test_verl_loads_the_reward_and_its_manager_calls_it(tokenizer, own_file):
    import torch
    import verl
    from hydra import compose, initialize_config_dir
    from verl.trainer.ppo.reward import load_reward_manager

    overrides = recipe("custom_reward_function").split()
    if own_file:
        Path("reward.py").write_text(
            "from autopyverifier.integrations.verl import reward_function\n"
            f"compute_score = reward_function({VERIFIER!r}, dense=True)"
        )
        overrides = ["reward.custom_reward_function.path=reward.py"]
    with initialize_config_dir(
        str(Path(verl.__file__).parent / "trainer/config"), version_base=None
    ):
        config = compose("ppo_trainer", overrides)

    def row(text):
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        return verl.DataProto.from_dict(
            {"responses": ids, "attention_mask": torch.ones_like(ids)},
            {
                "data_source": ["sums"],
                "reward_model": [{"ground_truth": "16"}],
                "extra_info": [{"question": QUERY}],
            },
        )

    async def score():
        manager = load_reward_manager(config, tokenizer)
        return await asyncio.gather(*(manager.run_single(row(text)) for text in (RIGHT, WRONG)))

    right, wrong = asyncio.run(score())
    assert right["reward_score"] >= 2 / 3 > 1 / 3 >= wrong["reward_score"]
    assert right["reward_extra_info"].keys() == wrong["reward_extra_info"].keys() >= {"coverage"}
    assert (right["reward_extra_info"]["acc"], wrong["reward_extra_info"]["acc"]) == (1, 0)


@pytest.mark.parametrize("max_length", [200, 60])  # The second cuts the prompt's start off.
def test_openrlhf_loads_the_file_and_its_executor_calls_it(tokenizer, max_length):
    from openrlhf.utils.agent import SingleTurnAgentExecutor

    Path("reward.py").write_text(
        "from autopyverifier.integrations.openrlhf import reward_function\n"
        f"reward_func = reward_function({VERIFIER!r})"
    )
    executor = SingleTurnAgentExecutor("reward.py")
    prompt = tokenizer.apply_chat_template(CHAT, add_generation_prompt=True, tokenize=False)

    def execute(text):
        async def generate(*_, **__):
            ids = tokenizer.encode(text + tokenizer.eos_token)
            return SimpleNamespace(outputs=[SimpleNamespace(token_ids=ids, finish_reason="stop")])

        sampling = SimpleNamespace(max_tokens=30, logprobs=None)
        engine = SimpleNamespace(generate=generate)
        return asyncio.run(executor.execute(prompt, "16", sampling, max_length, tokenizer, engine))

    right, wrong = execute(RIGHT), execute(WRONG)
    assert (right["reward"], wrong["reward"]) == ([1], [0])
    assert right["extra_logs"]["check_errors"] == [0]


def test_verifiers_scores_a_trace():
    import verifiers.v1 as vf
    from verifiers.v1.graph import MessageNode
    from verifiers.v1.trace import AgentInfo, TraceTask

    from autopyverifier.integrations.verifiers import reward_function

    learned = reward_function(VERIFIER)

    class Problem(vf.TaskData):
        answer: str

    class WordProblem(vf.Task[Problem]):
        @vf.reward
        async def correct(self, trace: vf.Trace) -> float:
            return await learned(trace)

    task = WordProblem(Problem(prompt=QUERY, answer="16"))

    def score(text):
        trace = vf.Trace(
            task=TraceTask(type="WordProblem", data=task.data),
            agent=AgentInfo(config=vf.AgentConfig()),
            nodes=[
                MessageNode(message=vf.UserMessage(content=QUERY)),
                MessageNode(parent=0, message=vf.AssistantMessage(content=text), sampled=True),
            ],
        )
        asyncio.run(task.score(trace))
        return trace

    right, wrong = score(RIGHT), score(WRONG)
    assert (right.reward, wrong.reward) == (1, 0)
    assert (right.metrics["verifier/pass_rate"], wrong.metrics["verifier/check_errors"]) == (1, 0)


def test_an_older_verifiers_scores_a_group_with_a_rubric(installed):
    drive = f"""
import asyncio, json
import verifiers as vf
from autopyverifier.integrations.verifiers import reward_function
learned = reward_function({VERIFIER!r})
rubric = vf.Rubric(funcs=[learned])
for metric in learned.metrics:
    rubric.add_metric(metric)
from verifiers.types import State
states = [State(input={{"prompt": {CHAT}, "answer": "16", "info": {{}}}}) for _ in range(2)]
for state, text in zip(states, {[RIGHT, WRONG]}):
    state.update(completion=[vf.AssistantMessage(content=text)], trajectory=[])
asyncio.run(rubric.score_group(states))
print(json.dumps([[s["reward"], s["metrics"]["verifier/pass_rate"]] for s in states]))
"""
    out = run_python("-c", drive, PYTHONPATH=str(installed / "rubrics"))
    assert json.loads(out.splitlines()[-1]) == [[1, 1], [0, 0]]


def run_inspect(task, outputs):
    from inspect_ai import eval
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    replies = [ModelOutput.from_content("mock", o) if isinstance(o, str) else o for o in outputs]
    for reply in replies:
        reply.usage = ModelUsage()  # Or it would download a tokenizer to count with.
    model = get_model("mockllm/model", custom_outputs=replies, memoize=False)
    [log] = eval(task, model=model, epochs=len(outputs), display="none", max_samples=1)
    assert log.status == "success", log.error
    metrics = {name: m.value for score in log.results.scores for name, m in score.metrics.items()}
    return metrics, [sample.scores["verifier"] for sample in log.samples]


def test_inspect_evaluates_the_task():
    from inspect_ai import Task
    from inspect_ai.dataset import Sample

    from autopyverifier.integrations.inspect_ai import scorer

    task = Task([Sample(input=QUERY, target="16")], scorer=scorer(VERIFIER))
    metrics, scores = run_inspect(task, [RIGHT, WRONG])
    assert sorted(score.value for score in scores) == [0, 1]
    assert (metrics["mean"], metrics["pass_rate"], metrics["judge_share"]) == (0.5, 0.5, 0)


@pytest.mark.parametrize("transcript", [False, True])
def test_inspect_passes_tool_calls_and_leaves_failures_unscored(transcript):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ModelOutput
    from inspect_ai.solver import generate

    from autopyverifier.integrations.inspect_ai import scorer

    sample = Sample([ChatMessageUser(content=QUERY)], target=["a", "b"], metadata={"unit": "kg"})
    learned = scorer(Hybrid(echo(context=["unit"]), down), transcript=transcript)
    call = ModelOutput.for_tool_call("mock", "good", {"x": 1}, content="")
    task = Task([sample], solver=generate(tool_calls="none"), scorer=learned)
    metrics, scores = run_inspect(task, [call, "crash", "bad?"])
    [scored] = [score for score in scores if score.value == score.value]
    assert metrics["mean"] == 1
    assert json.loads(scored.explanation) == [
        QUERY,
        '{"name": "good", "arguments": {"x": 1}}',
        {"reference": ["a", "b"], "unit": "kg"},
    ]


def test_promptfoo_passes_the_right_answer_and_fails_the_wrong_one(installed):
    Path("check.py").write_text(
        "from autopyverifier.integrations.promptfoo import assertion\n"
        f"get_assert = assertion({VERIFIER!r})"
    )
    Path("promptfooconfig.yaml").write_text(PROMPTFOO)
    # It reports even that telemetry is off, so it gets no `fetch` to do it with.
    Path("offline.cjs").write_text("globalThis.fetch = async () => { throw new Error('offline') }")
    program = installed / "node/node_modules/promptfoo/dist/src/entrypoint.js"
    environment = {
        "PROMPTFOO_PYTHON": sys.executable,
        "NODE_OPTIONS": "--require ./offline.cjs",
        "IS_TESTING": "1",
    }
    done = subprocess.run(
        ["node", program, "eval", "--no-cache", "--no-share", "--output", "results.json"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 100, done.stdout + done.stderr  # Its status for a failed test.
    results = json.loads(Path("results.json").read_text())["results"]["results"]
    found = {r["vars"]["guess"]: (r["success"], r["namedScores"]["check_errors"]) for r in results}
    assert found == {"16": (True, 0), "17": (False, 0)}


def test_dspy_evaluates_bootstraps_and_reflects():
    import dspy
    from dspy.utils import DummyLM

    from autopyverifier.integrations.dspy import metric

    correct, program = metric(VERIFIER), dspy.Predict("question -> answer")
    examples = [dspy.Example(question=QUERY, answer="16").with_inputs("question")]
    evaluate = dspy.Evaluate(devset=examples, metric=correct)
    bootstrap = dspy.BootstrapFewShot(metric(VERIFIER, dense=True), max_labeled_demos=0)
    for text, passes in [(RIGHT, 1), (WRONG, 0)]:
        with dspy.context(lm=DummyLM([{"answer": text}] * 2)):
            assert evaluate(program).score == 100 * passes
            assert len(bootstrap.compile(program, trainset=examples).demos) == passes

    feedback = []

    def propose(candidate, reflective_dataset, components_to_update):
        feedback.extend(row["Feedback"] for rows in reflective_dataset.values() for row in rows)
        return dict.fromkeys(components_to_update, "Subtract with care.")

    lm = DummyLM([{"answer": WRONG}] * 30)
    gepa = dspy.GEPA(correct, max_metric_calls=4, reflection_lm=lm, instruction_proposer=propose)
    with dspy.context(lm=lm):
        gepa.compile(program, trainset=examples)
    reason = load(VERIFIER, trusted=True).verify(QUERY, WRONG, {"reference": "16"}).reason
    assert set(feedback) == {f"Failed. {reason}"}


def test_skyrl_makes_the_environment_and_gathers_its_metrics():
    import skyrl_gym
    from skyrl_gym.metrics import aggregate_for_environment

    from autopyverifier.integrations.skyrl import reward_function

    entry_point = reward_function(VERIFIER, judge=lambda query, *_: query == QUERY)
    skyrl_gym.register("verifier", entry_point=entry_point)
    rewards, metrics = [], []
    for text in (RIGHT, WRONG):
        extras = {"reward_spec": {"method": "rule", "ground_truth": "16"}, "max_turns": 1}
        environment = skyrl_gym.make("verifier", env_config={}, extras=extras)
        environment.init(CHAT)
        step = environment.step(text)
        rewards.append((step["reward"], step["done"]))
        metrics.append(environment.get_metrics())
    assert rewards == [(1, True), (0, True)]
    assert aggregate_for_environment("verifier", metrics)["pass_rate"] == 0.5


def test_ms_swift_builds_the_plugin_and_calls_it():
    from swift.rewards import orms
    from swift.rl_core.data import GRPOSample
    from swift.rl_core.grpo_algorithm import compute_rewards_per_func

    from autopyverifier.integrations.ms_swift import reward_function

    orms["verifier"] = reward_function(VERIFIER, judge=lambda query, *_: query == QUERY)
    samples = [
        GRPOSample.from_row(
            {
                "messages": [*CHAT, {"role": "assistant", "content": text}],
                "finish_reason": reason,
                "solution": "16",
            }
        )
        for text, reason in [(RIGHT, "stop"), (WRONG, "stop"), (RIGHT, "length")]
    ]
    rewards = compute_rewards_per_func(samples, [orms["verifier"](args=None)], None, "cpu")
    assert rewards.tolist() == [[1], [0], [0]]


def test_nemo_gyms_server_answers_with_the_reward(installed):
    drive = f"""
from unittest.mock import MagicMock
from fastapi.testclient import TestClient
from nemo_gym.base_resources_server import BaseResourcesServerConfig
from nemo_gym.server_utils import ServerClient
config = BaseResourcesServerConfig(host="127.0.0.1", port=0, entrypoint="", name="verifier")
server = Server(config=config, server_client=MagicMock(spec=ServerClient))
client = TestClient(server.setup_webserver())
for text in {[RIGHT, WRONG]}:
    content = [dict(type="output_text", text=text, annotations=[])]
    message = dict(id="m", type="message", role="assistant", status="completed", content=content)
    response = dict(id="r", created_at=0, model="m", object="response", output=[message],
                    parallel_tool_calls=False, tool_choice="auto", tools=[])
    body = dict(responses_create_params=dict(input={CHAT}), response=response, expected_answer="16")
    print(client.post("/verify", json=body).json()["reward"])
"""
    code = recipe("SimpleResourcesServer") + drive
    assert run_python("-c", code, PYTHONPATH=str(installed / "gym")).split()[-2:] == ["1.0", "0.0"]
