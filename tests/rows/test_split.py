import random
from collections import Counter

import pytest

from autopyverifier.rows import Row, assign_folds, read_labelled, split_rows


def make(seed, query=True):
    chance = random.Random(seed)
    return [
        {"query": f"q{group}" if query else "", "output": f"o{n}", "label": chance.random() < rate}
        for group in range(150)
        for rate in [chance.choice([0.05, 0.5])]
        for n in range(chance.randint(1, 5))
    ]


def seen(rows):
    return [(row.query, row.output, row.label) for row in rows]


@pytest.mark.parametrize("seed", range(5))
def test_whole_groups_are_held_out_in_balance(seed):
    rows = read_labelled(make(seed)).rows
    rest, held = split_rows(rows, 1 / 3, seed)
    assert sorted(row.id for row in rest + held) == [row.id for row in rows]
    assert not {row.group for row in rest} & {row.group for row in held}
    for label, count in Counter(row.label for row in rows).items():
        assert sum(row.label == label for row in held) == pytest.approx(count / 3, abs=3)


@pytest.mark.parametrize("query", [True, False])
def test_the_split_depends_on_the_seed_and_not_on_order_or_ids(query):
    def split(records, seed):
        return [seen(part) for part in split_rows(read_labelled(records).rows, 0.3, seed)]

    records = make(0, query)
    shuffled = [each | {"id": f"x{n}"} for n, each in enumerate(records[::-1])]
    assert split(records, 0) == split(shuffled, 0) != split(records, 1)


def test_folds_keep_groups_whole_and_share_out_each_label():
    rows = read_labelled(make(0)).rows
    folds = assign_folds(rows, 5, 0)
    assert len({(row.group, fold) for row, fold in zip(rows, folds, strict=True)}) == 150
    good = Counter(fold for row, fold in zip(rows, folds, strict=True) if row.label)
    assert sorted(good) == [0, 1, 2, 3, 4]
    assert max(good.values()) - min(good.values()) <= 3
    assert assign_folds(rows[::-1], 5, 0) == folds[::-1]


def test_no_part_is_empty_while_there_are_groups():
    rows = [Row("a", "o", label=1), Row("b", "o", label=0)]
    assert [len(part) for part in split_rows(rows, 0.1, 0)] == [1, 1]
    assert sorted(assign_folds(rows, 5, 0)) == [0, 1]
