from dataclasses import replace

import numpy as np
import pytest

from autopyverifier.propose import Proposal
from autopyverifier.rows import Row
from autopyverifier.search import Graph, Pool, compose
from autopyverifier.search._pool import distinct
from autopyverifier_sandbox import Sandbox

BODIES = {
    "near": "n % 2 == 1 or n % 20 == 0",
    "wordy": "bool(int(n % 2 == 1) + int(n % 20 == 0))",
    "other": "n % 2 == 1 or n % 18 == 0",
    "weak": "n % 3 == 0",
    "early": "n < 10",
}
EVERY = np.ones(120, dtype=bool)


@pytest.fixture(scope="module")
def pool():
    source = "".join(
        f"def check_{name}(query, output, context):\n    n = int(output)\n    return {body}\n"
        for name, body in BODIES.items()
    )
    with Sandbox() as sandbox:
        pool = Pool([Row("", str(n), label=n % 2, group=str(n)) for n in range(120)], sandbox, 0)
        pool.add([Proposal("file", source, "model")])
    return pool


@pytest.fixture(scope="module")
def candidates(pool):
    return {
        name: compose(pool, 1, [column])[0]
        for name, column in zip(BODIES, pool.entries[0].columns, strict=True)
    }


def test_equal_programs_share_the_smaller_node_and_make_no_cycle(pool, candidates):
    graph = Graph(pool, EVERY)
    first = graph.add(candidates["wordy"], "a", 0, [])
    child = graph.add(candidates["other"], "b", 1, [first])
    assert graph.add(candidates["near"], "c", 2, [child, first]) is first
    assert (first.parents, child.parents) == ([], [first])
    assert first.candidate is candidates["near"]


def test_the_best_node_is_chosen_until_a_close_rival_deserves_a_visit(pool, candidates):
    graph = Graph(pool, EVERY)
    for name, objective in (("near", 0.9), ("other", 0.89), ("weak", 0.91)):
        graph.add(replace(candidates[name], objective=objective), name, 0, [])
    assert [node.feasible for node in graph.nodes.values()] == [True, True, False]
    order = []
    for _ in range(3):
        node = graph.select()
        node.visits += 1
        order.append(node.name)
    assert order[0] == "near"
    assert set(order) == {"near", "other"}


def test_only_the_judged_rows_tell_checks_apart(pool):
    kept = distinct(pool.entries[0].columns, np.arange(120) >= 10)
    assert [column.check.name for column in kept] == ["check_near", "check_other", "check_weak"]
