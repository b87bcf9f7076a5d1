"""Turn problems, a model's replies and a labeller into the rows of a set."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from _shipped import json_extraction, labellers, word_problems
from _shipped.problem import Recipe
from _shipped.sampling import Request

SAMPLES = 2
RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("word_problems", word_problems.pose, labellers.answers_correctly, 160),
        Recipe("json_extraction", json_extraction.pose, labellers.extracts_correctly, 80),
    )
}


def make_rows(
    recipe: Recipe,
    sample: Callable[[Request], str],
    *,
    model: str,
    problems: int,
    seed: int,
    parallel: int,
) -> Iterator[dict[str, Any]]:
    """Yield SAMPLES rows for each problem, in order. No reply is edited or left out."""
    posed = list(islice(recipe.problems(seed), problems))

    def make_row(index: int) -> dict[str, Any]:
        number, attempt = divmod(index, SAMPLES)
        problem = posed[number]
        output = sample(Request(model, problem.query, index, recipe.max_tokens))
        return {
            "id": f"p{number:03}-{attempt}",
            "group": f"p{number:03}",
            "model": model,
            "kind": problem.kind,
            "query": problem.query,
            "output": output,
            "label": int(recipe.is_correct(output, problem.reference)),
            "reference": problem.reference,
            **({"metadata": problem.metadata} if problem.metadata else {}),
        }

    with ThreadPoolExecutor(parallel) as pool:
        yield from pool.map(make_row, range(problems * SAMPLES))
