from autopyverifier.propose.model import spread
from autopyverifier.rows import Row

ROWS = [Row("q", "x", label=int(n % 10 == 0), group=str(n // 2)) for n in range(200)]


def test_a_sample_has_both_labels_many_groups_and_every_trait():
    chosen = spread(ROWS, {n: [n // 50] for n in range(200)}, (), 8)
    assert len({ROWS[n].group for n in chosen}) == 8
    assert len({(ROWS[n].label, n // 50) for n in chosen}) == 8


def test_a_rare_trait_is_shown_and_seen_rows_come_last():
    assert spread(ROWS, {n: [n == 9] for n in (1, 3, 5, 7, 9)}, {1}, 9) == [3, 9, 5, 7, 1]
