import random

from autopyverifier.rows import Row
from tests.checks.running import proposed, values


def requirement_rows(seed, count, most_items, as_context):
    rng = random.Random(seed)
    rows = []
    for n in range(count):
        said = rng.choices(["ant", "bee", "cow", "doe", "elk,"], k=rng.randint(2, 9))
        size, word, side = rng.randint(3, 8), rng.choice(["ant", "cow"]), rng.choice(["up", "down"])
        fits = len(said) >= size if side == "up" else len(said) < size
        options = [
            ({"type": "size", "n": size, "side": side}, fits),
            ({"type": "avoid", "banned": [word]}, word not in said),
            ({"type": "plain"}, "elk," not in said),
        ]
        items, kept = zip(*rng.sample(options, rng.randint(1, most_items)), strict=True)
        rows.append(Row(f"q{n}", " ".join(said), as_context(list(items)), int(all(kept))))
    return rows


def test_the_meaning_of_each_kind_is_learned():
    rows = requirement_rows(0, 400, 2, lambda items: {"asks": items})
    check = proposed(rows[:300])["breaks_asks"]
    assert [int(not n) for n in values(check, rows[300:])] == [row.label for row in rows[300:]]


def test_the_context_itself_may_be_the_requirement():
    rows = requirement_rows(0, 400, 1, lambda items: items[0])
    check = proposed(rows[:300])["breaks_context"]
    assert [int(not n) for n in values(check, rows[300:])] == [row.label for row in rows[300:]]


def test_there_are_no_rules_without_kinds():
    rows = [Row("q", "o", {"asks": [{"id": str(n)}]}, n % 2) for n in range(30)]
    assert not any(name.startswith("breaks") for name in proposed(rows))
