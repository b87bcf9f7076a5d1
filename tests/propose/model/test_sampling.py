from autopyverifier.propose.model import spread, varied
from autopyverifier.rows import Row

ROWS = [Row("q", "x" * n, label=int(n % 10 == 0), group=str(n // 2)) for n in range(200)]


def test_a_sample_has_both_labels_many_groups_and_all_lengths():
    chosen = varied(ROWS, range(200), (), 8)
    assert sum(ROWS[n].label for n in chosen) == 4
    assert len({ROWS[n].group for n in chosen}) == 8
    assert {n // 50 for n in chosen} == {0, 1, 2, 3}


def test_a_rare_kind_is_shown_and_seen_rows_come_last():
    chosen = spread(ROWS, [1, 3, 5, 7, 9], lambda n: n == 9, {1}, 9)
    assert chosen == [3, 9, 5, 7, 1]


def test_a_sample_shows_each_sort_of_item_in_the_context():
    def context(n):
        rule = {"name": {7: "rare", 8: "rare", 50: "odd", 90: "odd"}.get(n, "usual"), "id": f"r{n}"}
        return {"rules": [rule], "notes": ["x"] if n in (33, 66) else []}

    rows = [Row("q", "x", context(n), n % 2, group=str(n)) for n in range(100)]
    chosen = [rows[n].context for n in varied(rows, range(100), (), 6)]
    assert {c["rules"][0]["name"] for c in chosen} == {"rare", "odd", "usual"}
    assert any(c["notes"] for c in chosen)
