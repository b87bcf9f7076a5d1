import random
from collections import Counter

import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import Row, assign_folds, read_labelled, split_as_released, split_rows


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
def test_the_released_split_holds_out_whole_groups_in_balance(seed):
    rows = read_labelled(make(seed)).rows
    rest, held = split_as_released(rows, 1 / 3, seed)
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


def held_ids(records, share, seed=0):
    return {row.id for row in split_rows(read_labelled(records).rows, share, seed)[1]}


@pytest.mark.parametrize("query", [True, False])
def test_new_rows_never_move_old_rows(query):
    records = make(0, query)
    before = held_ids(records[:300], 1 / 3)
    assert 70 < len(before) < 130
    assert {number for number in held_ids(records, 1 / 3) if number <= 300} == before


def test_a_larger_share_holds_out_a_superset_of_whole_groups():
    records = make(1)
    assert held_ids(records, 0.2) < held_ids(records, 0.5) < held_ids(records, 0.99)
    rest, held = split_rows(read_labelled(records).rows, 0.5, 0)
    assert len(rest) + len(held) == len(records)
    assert not {row.group for row in rest} & {row.group for row in held}


@pytest.mark.parametrize("share", [0.01, 1 / 3, 0.9])
def test_a_small_lopsided_set_keeps_both_labels_to_fit_and_holds_some_out(share):
    rows = [Row(f"q{n // 3}", f"o{n}", label=int(n < 4)) for n in range(15)]
    for seed in range(50):
        rest, held = split_rows(rows, share, seed)
        assert held and {row.label for row in rest} == {0, 1}


def test_few_groups_leave_the_last_folds_empty():
    rows = [Row(query, "o", label=label) for query in "ab" for label in (0, 1)]
    assert sorted(assign_folds(rows, 5, 0)) == [0, 0, 1, 1]
    assert assign_folds(rows[:2], 5, 0) == [0, 0]


def test_picking_rows_changes_nothing_that_certifies():
    judged = [each | {"id": n} for n, each in enumerate(make(0))]
    for each in judged:
        each |= {"label_source": "judge", "judge_label": int(each["label"])}
    overruled = [each | {"label": 0, "label_source": "picked"} for each in judged[::2]]
    extra = [
        {"query": f"q{n}", "output": "new", "label": 1, "label_source": "picked"}
        for n in range(300)
    ]
    before = split_rows(read_labelled(judged).rows, 1 / 3, 0)[1]
    rest, held = split_rows(read_labelled(overruled + judged[1::2] + extra).rows, 1 / 3, 0)
    assert seen(held) == seen(before)
    assert not {row.group for row in rest} & {row.group for row in held}
    assert all(row.label == 0 for row in rest if row.picked and row.output != "new")
    assert {f"q{n}" for n in range(150, 300)} <= {row.query for row in rest}
    with pytest.raises(InputError, match="random rows"):
        split_rows(read_labelled(extra).rows, 1 / 3, 0)
