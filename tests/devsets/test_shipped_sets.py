import json
from itertools import islice, product

import pytest

from _shipped.sets import RECIPES, SAMPLES
from _shipped.word_problems import TEMPLATES


@pytest.fixture(params=RECIPES)
def shipped(request, devsets):
    def read(file):
        lines = (devsets / request.param / file).read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    return RECIPES[request.param], read("dev.jsonl"), read("test.jsonl")


def test_labels_are_the_labellers(shipped):
    recipe, dev, test = shipped
    for row in dev + test:
        assert row["label"] == recipe.is_correct(row["output"], row["reference"]), row["id"]


def test_problems_are_the_templates_and_none_was_left_out(shipped):
    recipe, dev, test = shipped
    rows = dev + test
    problems = islice(recipe.problems(0), len(rows) // SAMPLES)
    expected = [(p.query, p.reference, p.metadata) for p in problems for _ in range(SAMPLES)]
    assert [(r["query"], r["reference"], r.get("metadata")) for r in rows] == expected


def test_sets_are_large_and_balanced_enough_to_learn_from(shipped):
    _, dev, test = shipped
    assert len(dev) >= 420
    assert len(test) >= 150
    assert 0.3 < sum(row["label"] for row in dev) / len(dev) < 0.7
    assert len({row["id"] for row in dev + test}) == len(dev + test)


@pytest.mark.parametrize("column", ["group", "query"])
def test_dev_and_test_share_no_problem(shipped, column):
    _, dev, test = shipped
    assert not {row[column] for row in dev} & {row[column] for row in test}


def test_no_word_problem_can_have_a_negative_answer():
    for template in TEMPLATES:
        for corner in product(*template.ranges):
            assert template.solve(*corner) > 0, template.text
