"""Learn a reward from labelled JSON extractions, and train a small model on it with GRPO.

    pip install trl
    python examples/grpo.py out/grpo [--adapt]

It runs on a CPU. The program that labelled the set measures true accuracy before and after, on
problems that neither the verifier nor the policy was trained on. Training sees that program only
with `--adapt`, where it is the judge of an adaptive hybrid.
"""

import argparse
import json
import runpy
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import autopyverifier as apv
from autopyverifier.integrations.trl import reward_function

DEVSETS = Path(__file__).resolve().parent.parent / "devsets"
TASK = DEVSETS / "json_extraction"
MAX_TOKENS = 40
BATCH = 32
WINDOW = 2000  # Far below the default, since the whole run has a few hundred rollouts.

is_correct = runpy.run_path(str(DEVSETS / "_shipped" / "labellers.py"))["extracts_correctly"]


def judge(query: str, output: str, context: dict[str, Any]) -> bool:
    return is_correct(output, context["reference"])


def read_problems(path: Path) -> list[dict[str, Any]]:
    """Each problem once. `reference` and `metadata` keep the names that `learn` saw."""
    rows = {row["query"]: row for row in map(json.loads, path.read_text("utf-8").splitlines())}
    return [
        {
            "prompt": [{"role": "user", "content": query}],
            "reference": row["reference"],
            "metadata": row["metadata"],
        }
        for query, row in rows.items()
    ]


def generate(trainer: GRPOTrainer, problems: list[dict[str, Any]]) -> list[str]:
    model, tokenizer = trainer.model.eval(), trainer.processing_class
    outputs = []
    for start in range(0, len(problems), BATCH):
        prompts = [problem["prompt"] for problem in problems[start : start + BATCH]]
        texts = tokenizer.apply_chat_template(prompts, add_generation_prompt=True, tokenize=False)
        inputs = tokenizer(texts, padding=True, padding_side="left", return_tensors="pt")
        with torch.no_grad(), trainer.accelerator.autocast():
            tokens = model.generate(
                **inputs.to(model.device),
                max_new_tokens=MAX_TOKENS,
                do_sample=False,
                use_cache=True,
            )
        new = tokens[:, inputs["input_ids"].shape[1] :]
        outputs += tokenizer.batch_decode(new, skip_special_tokens=True)
    return outputs


def measure(
    trainer: GRPOTrainer, verifier: apv.Verifier, problems: list[dict[str, Any]]
) -> dict[str, Any]:
    """Greedy replies, as the true labeller and the verifier see them."""
    outputs = generate(trainer, problems)
    rows = [
        {**problem, "output": output} for problem, output in zip(problems, outputs, strict=True)
    ]
    truths = [is_correct(row["output"], row["reference"]) for row in rows]
    passes = [bool(verdict.passed) for verdict in verifier.verify_many(rows)]
    return {
        "true_accuracy": round(fmean(truths), 3),
        "pass_rate": round(fmean(passes), 3),
        "false_passes": sum(p and not t for p, t in zip(passes, truths, strict=True)),
        "outputs": outputs,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("out", type=Path, help="a folder for the verifier and result.json")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--verifier", type=Path, help="use this one instead of learning one")
    parser.add_argument("--adapt", action="store_true", help="spot-check the verifier, and relearn")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--problems", type=int, help="test on only this many problems")
    parser.add_argument("--bf16", action="store_true", help="faster where the CPU has it")
    options = parser.parse_args()

    if options.verifier:
        verifier = apv.load(options.verifier)
    else:
        verifier = apv.learn(TASK, out=options.out / "verifier")
    grader = verifier
    if options.adapt:
        grader = apv.AdaptiveHybrid(
            judge, options.out / "state", verifier, window=WINDOW, task=TASK / "task.md", seed=0
        )
    trainer = GRPOTrainer(
        model=options.model,
        reward_funcs=reward_function(
            grader, dense=True, uncovered_file=options.out / "uncovered.jsonl"
        ),
        train_dataset=Dataset.from_list(read_problems(TASK / "dev.jsonl")),
        args=GRPOConfig(
            output_dir=str(options.out),
            max_steps=options.steps,
            per_device_train_batch_size=8,
            num_generations=4,
            max_completion_length=MAX_TOKENS,
            temperature=0.7,
            learning_rate=2e-5,
            use_cpu=not torch.cuda.is_available(),
            bf16=options.bf16,
            model_init_kwargs={"dtype": "float32"},
            gradient_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            seed=0,
        ),
    )
    problems = read_problems(TASK / "test.jsonl")[: options.problems]
    result = {"before": measure(trainer, verifier, problems)}
    with grader:
        trainer.train()
    result["after"] = measure(trainer, verifier, problems)
    for moment, figures in result.items():
        print(
            f"{moment}: true accuracy {figures['true_accuracy']:.1%}, the verifier passes "
            f"{figures['pass_rate']:.1%}, {figures['false_passes']} of {len(problems)} wrongly"
        )
    if options.adapt:
        print(f"The judge saw {grader.metrics()['judge_share']:.0%} of the latest rollouts.")
        print(f"What changed, and why: {grader.report()}")
    record = {**result, "log": trainer.state.log_history}
    (options.out / "result.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
