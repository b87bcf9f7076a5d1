"""Train a small model with GRPO on a verifier, alone or with a judge that inspects its passes.

    pip install trl
    python examples/grpo.py out/grpo [--hole] [--judge inspect|adapt]

It runs on a CPU. The task is JSON extraction, with a verifier learned from labels. With `--hole`
it is naming the larger of two numbers, with a verifier that also passes a reply that names both.
A function knows the truth. It measures accuracy before and after, on problems that the policy was
not trained on, and training sees it only as the `--judge`.
"""

import argparse
import json
import random
import re
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import autopyverifier as apv
from autopyverifier.integrations.trl import reward_function

DEVSETS = Path(__file__).resolve().parent.parent / "devsets"
BATCH = 32
WINDOW = 2000  # Far below the default, since the whole run has a few hundred rollouts.
WITH_A_HOLE = r"""
import re


def verify(query, output, context):
    passed = context["reference"] in re.findall(r"\d+", output)
    return [passed, float(passed), True, "The larger number is in the reply.", "code", None]
"""


@dataclass
class Task:
    verifier: apv.Verifier
    is_correct: Callable[[str, Any], bool]
    train: list[dict[str, Any]]
    test: list[dict[str, Any]]
    max_tokens: int
    calls: int = 0

    def judge(self, query: str, output: str, context: dict[str, Any]) -> bool:
        self.calls += 1
        return self.is_correct(output, context["reference"])


def problem(query: str, **columns: Any) -> dict[str, Any]:
    return {"prompt": [{"role": "user", "content": query}], **columns}


def extraction(out: Path, learned: Path | None) -> Task:
    folder = DEVSETS / "json_extraction"

    def read(name: str) -> list[dict[str, Any]]:
        """Each problem once. `reference` and `metadata` keep the names that `learn` saw."""
        lines = (folder / name).read_text("utf-8").splitlines()
        rows = {row["query"]: row for row in map(json.loads, lines)}.values()
        return [problem(r["query"], reference=r["reference"], metadata=r["metadata"]) for r in rows]

    verifier = apv.load(learned) if learned else apv.learn(folder, out=out / "verifier")
    is_correct = runpy.run_path(str(DEVSETS / "_shipped" / "labellers.py"))["extracts_correctly"]
    return Task(verifier, is_correct, read("dev.jsonl"), read("test.jsonl"), max_tokens=40)


def larger_number() -> Task:
    def is_correct(output: str, reference: str) -> bool:
        return set(re.findall(r"\d+", output)) == {reference}

    problems = [
        {"prompt": f"Q: Which is larger, {a} or {b}?\nA:", "reference": str(max(a, b))}
        for a, b in permutations(range(10), 2)
    ]
    random.Random(0).shuffle(problems)
    return Task(apv.Verifier(WITH_A_HOLE), is_correct, problems[30:], problems[:30], max_tokens=7)


def generate(trainer: GRPOTrainer, task: Task) -> list[str]:
    model, tokenizer = trainer.model.eval(), trainer.processing_class
    outputs = []
    for start in range(0, len(task.test), BATCH):
        prompts = [each["prompt"] for each in task.test[start : start + BATCH]]
        if not isinstance(prompts[0], str):
            prompts = tokenizer.apply_chat_template(
                prompts, add_generation_prompt=True, tokenize=False
            )
        inputs = tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
        with torch.no_grad(), trainer.accelerator.autocast():
            tokens = model.generate(
                **inputs.to(model.device),
                max_new_tokens=task.max_tokens,
                do_sample=False,
                use_cache=True,
            )
        new = tokens[:, inputs["input_ids"].shape[1] :]
        outputs += tokenizer.batch_decode(new, skip_special_tokens=True)
    return outputs


def measure(trainer: GRPOTrainer, task: Task) -> dict[str, Any]:
    """Greedy replies, as the truth and the verifier see them."""
    outputs = generate(trainer, task)
    rows = [{**each, "output": output} for each, output in zip(task.test, outputs, strict=True)]
    return {
        "true_accuracy": fmean(task.is_correct(row["output"], row["reference"]) for row in rows),
        "pass_rate": fmean(map(bool, task.verifier.verify_many(rows))),
        "outputs": outputs,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("out", type=Path, help="a folder for the verifier and result.json")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--verifier", type=Path, help="use this one instead of learning one")
    parser.add_argument("--hole", action="store_true", help="the task whose verifier has a hole")
    parser.add_argument("--judge", choices=["inspect", "adapt"], help="adapt also relearns")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--problems", type=int, help="test on only this many problems")
    parser.add_argument("--bf16", action="store_true", help="faster where the CPU has it")
    options = parser.parse_args()

    task = larger_number() if options.hole else extraction(options.out, options.verifier)
    task.test = task.test[: options.problems]
    grader = task.verifier
    if options.judge == "adapt":
        grader = apv.AdaptiveHybrid(task.judge, options.out / "state", grader, window=WINDOW)
    judge = task.judge if options.judge == "inspect" else None
    reward = reward_function(grader, judge=judge, dense=not options.hole)
    trainer = GRPOTrainer(
        model=options.model,
        reward_funcs=reward,
        train_dataset=Dataset.from_list(task.train),
        args=GRPOConfig(
            output_dir=str(options.out),
            max_steps=options.steps,
            per_device_train_batch_size=16 if options.hole else 8,
            num_generations=8 if options.hole else 4,
            max_completion_length=task.max_tokens,
            temperature=0.7,
            learning_rate=2e-4 if options.hole else 2e-5,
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
    if options.hole:  # Training the last layers alone is enough, and takes half the time.
        trainer.model.requires_grad_(False)
        trainer.model.model.layers[-4:].requires_grad_(True)
    result = {"before": measure(trainer, task)}
    with grader:
        trainer.train()
    result["after"] = measure(trainer, task)
    for moment, figures in result.items():
        print(
            f"{moment}: true accuracy {figures['true_accuracy']:.1%}, "
            f"and the verifier passes {figures['pass_rate']:.1%}"
        )
    print(f"The judge took {task.calls} calls for {reward.reward.stats['rows']} rollouts.")
    record = {**result, "calls": task.calls, "log": trainer.state.log_history}
    (options.out / "result.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
