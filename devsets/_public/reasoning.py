"""Sets of worked problems, puzzles and plans, labelled by their publishers' checkers."""

from collections.abc import Iterator
from itertools import product

from _public.example import Example
from _public.upstream import Repository

THEOREMQA_RUNS = {
    "gpt-4": "GPT4_s0_e-1_06_15_22_38",
    "gpt-3.5": "ChatGPT_s0_e-1_05_13_10_25",
    "claude-2": "anthropic_v2_s0_e-1_08_02_00_15",
}
GAME24_METHODS = ("naive_cot_sample_100", "propose1_value3_greedy5")
GAME24_RULES = "Use numbers and basic arithmetic operations (+ - * /) to obtain 24."
GAME24_SAMPLES = 12
GYM_RUNS = (
    "easy/anthropic_claude-3.5-sonnet_20250315_163713",
    "easy/google_gemma-3-27b-it_20250315_181541",
    "easy/meta-llama_llama-4-maverick_20250406_081553",
)
GYM_TASKS = {
    "algorithmic": """base_conversion caesar_cipher group_anagrams number_filtering number_sorting
        rotate_matrix spell_backward spiral_matrix string_insertion word_sorting""",
    "arithmetic": "prime_factorization time_intervals",
    "games": "mini_sudoku",
    "graphs": "family_relationships",
    "logic": "knights_knaves zebra_puzzles",
}
GYM_PROBLEMS = 28
GYM_LONGEST_REPLY = 6000
PLANBENCH_RUNS = {
    "gpt-4_chat": "task_1_plan_generation_pddl",
    "llama-3.1-405b_aws": "task_1_plan_generation_zero_shot_pddl",
    "o1-preview_chat": "task_1_plan_generation_zero_shot_pddl",
}
PLANBENCH_PROBLEMS = 200


def theorems(source: str) -> Iterator[Example]:
    """Three models' solutions to TheoremQA, less the empty ones."""
    repo = Repository(source, "wenhuchen/TheoremQA")
    for model, run in THEOREMQA_RUNS.items():
        for item in repo.json(f"outputs/{run}.jsonl.corrected"):
            if item["rationale"]:
                yield Example(
                    problem=item["id"],
                    model=model,
                    query=item["question"],
                    output=item["rationale"],
                    good=bool(item["correct"]),
                    reference=str(item["answer"]),
                    metadata={"answer_type": item["answer_type"]},
                )


def sql(source: str) -> Iterator[Example]:
    """Queries that are good if they gave the same result as the publisher's own."""
    repo = Repository(source, "tinybirdco/llm-benchmark")
    validated = repo.json("src/benchmark/validation-results.json")
    for question in repo.json("src/benchmark/results-human.json"):
        attempts = validated[question["name"]]["models"]
        for model, attempt in attempts.items():
            if attempt.get("sql"):
                yield Example(
                    problem=question["name"],
                    model=model,
                    query=question["question"]["content"],
                    output=attempt["sql"],
                    good=bool(attempt["matches"]),
                    reference=question["sql"],
                )


def game24(source: str) -> Iterator[Example]:
    """GPT-4's first samples for each puzzle, by chain of thought and by tree search."""
    repo = Repository(source, "princeton-nlp/tree-of-thought-llm")
    games = repo.csv("src/tot/data/24/24.csv")
    for method in GAME24_METHODS:
        for log in repo.json(f"logs/game24/gpt-4_0.7_{method}_start900_end1000.json"):
            numbers = games[log["idx"]]["Puzzles"]
            for sample, result in zip(log["ys"][:GAME24_SAMPLES], log["infos"], strict=False):
                yield Example(
                    problem=log["idx"],
                    model=f"gpt-4 {method}",
                    query=f"{GAME24_RULES}\nInput: {numbers}",
                    output=sample,
                    good=result["r"] == 1,
                )


def gym_files() -> Iterator[tuple[str, str]]:
    """Each run's name, with the path of its results on each task."""
    for run, family in product(GYM_RUNS, GYM_TASKS):
        for task in GYM_TASKS[family].split():
            yield run, f"reasoninggym-paper-experiments/zero-shot/{run}/{family}/{task}.json"


def puzzles(source: str) -> Iterator[Example]:
    """The first reply to the first problems of Reasoning Gym tasks. Partial credit is bad."""
    repo = Repository(source, "open-thought/reasoning-gym-eval")
    for run, path in gym_files():
        for item in repo.json(path)["results"][:GYM_PROBLEMS]:
            completion = (item.get("completions") or [{}])[0]
            reply = completion.get("full_model_response")
            if reply and len(reply) <= GYM_LONGEST_REPLY:
                yield Example(
                    problem=item["question"],
                    model=run,
                    query=item["question"],
                    output=reply,
                    good=completion["score"] == 1,
                    reference=item["expected_answer"],
                )


def plans(source: str) -> Iterator[Example]:
    """PlanBench's logistics problems. Each is known by its optimal plan, since prompts differ."""
    repo = Repository(source, "karthikv792/LLMs-Planning")
    for model, run in PLANBENCH_RUNS.items():
        results = repo.json(f"llm_planning_analysis/results/logistics/{model}/{run}.json")
        for item in results["instances"][:PLANBENCH_PROBLEMS]:
            is_valid = item.get("llm_correct", item.get("correct"))
            if is_valid is None or not item["llm_raw_response"]:
                continue
            actions = _actions(item["ground_truth_plan"])
            yield Example(
                problem=actions,
                model=model,
                query=item["query"],
                output=item["llm_raw_response"],
                good=bool(is_valid),
                reference="\n".join(actions),
            )


def _actions(plan: str | list[str]) -> list[str]:
    if isinstance(plan, list):
        return plan
    return [line for line in plan.split("\n") if line.startswith("(")]
