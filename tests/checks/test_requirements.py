import random
from dataclasses import replace

import pytest

from autopyverifier.checks import Survey
from autopyverifier.checks._requirements import requirements
from autopyverifier.propose import proposal_of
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


def rows_for(kinds, count=240):
    """`kinds` gives each kind's way to make a good reply and a bad one from a plain sentence."""
    rng = random.Random(0)
    rows = []
    for n in range(count):
        kind, is_good = list(kinds)[n % len(kinds)], rng.random() < 0.6
        plain = " ".join(rng.choices(["дом", "лес", "река", "поле", "гора"], k=rng.randint(3, 9)))
        reply = kinds[kind][not is_good].format(plain)
        rows.append(Row(f"q{n}", reply, {"asks": [{"type": kind}]}, int(is_good)))
    return rows


def test_marks_and_scripts_are_mined_from_the_rows():
    rows = rows_for(
        {
            "цитата": ("«{}»", "«да» {}"),
            "без латиницы": ("{}", "{} ok"),
            "две части": ("{0}\n~~~\n{0}", "{0}\n~~~\n{0}\n~~~\n{0}"),
            "без точки с запятой": ("{}", "{}; да"),
        }
    )
    check = proposed(rows[:160])["breaks_asks"]
    assert [int(n == 0) for n in values(check, rows[160:])] == [row.label for row in rows[160:]]
    assert check("q", "дом", {"asks": [{"type": "a kind that no row had"}]}) is None


def test_a_kind_with_rows_of_one_label_alone_is_only_guessed():
    rows = rows_for({"plain": ("{}", "{}; да"), "quoted": ("«{}»", "«да» {}")})
    rows = [row for row in rows if row.label or row.context["asks"][0]["type"] == "plain"]
    check = proposed(rows)["breaks_asks"]
    assert not check("q", "«дом»", {"asks": [{"type": "plain"}]}).unproven
    assert check("q", "«дом»", {"asks": [{"type": "quoted"}]}).unproven == ["too few rows"]


def test_a_rule_that_caught_one_row_by_luck_is_only_guessed():
    rows = rows_for({"plain": ("{}", "{}; да"), "vague": ("{}", "{}")})
    rows = [row for row in rows if row.label or row.context["asks"][0]["type"] == "plain"]
    vague = {"asks": [{"type": "vague"}]}
    rows += [Row("odd", "дом, лес", vague, 0) for _ in range(4)]
    assert proposed(rows)["breaks_asks"]("q", "дом, лес", vague).unproven == ["too few rows"]


def test_a_fold_learns_nothing_from_the_labels_of_other_rows():
    rows = requirement_rows(0, 120, 2, lambda items: {"asks": items})
    flipped = rows[:80] + [replace(row, label=1 - row.label) for row in rows[80:]]
    tables = []
    for fitting in (rows, flipped):
        proposal = proposal_of("rules", requirements(Survey(fitting)), fitting)
        tables.append((proposal.source, proposal.refit(fitting[:80])))
    assert tables[0][0] != tables[1][0] and tables[0][1] == tables[1][1]


def test_there_are_no_rules_without_kinds():
    rows = [Row("q", "o", {"asks": [{"id": str(n)}]}, n % 2) for n in range(30)]
    assert not any(name.startswith("breaks") for name in proposed(rows))


def limit_rows(sides, filler=""):
    """Beside two other kinds, a limit on words whose `side` takes these values."""
    rng = random.Random(0)
    rows = rows_for({"plain": ("{}", "{}; да"), "quoted": ("«{}»", "«да» {}")}, 60)
    for n in range(60):
        size, limit, side = rng.randint(2, 9), rng.randint(4, 7), sides[n % len(sides)]
        is_good = (size >= limit) == (side == sides[0])
        asks = [{"type": "size", "n": limit, "side": side}]
        reply = " ".join([filler or "дом", *["лес"] * (size - 1)])
        rows.append(Row(f"s{n}", reply, {"asks": asks}, int(is_good)))
    return rows


@pytest.mark.parametrize(("seen", "unseen"), [("at least", "less than"), (True, False)])
def test_a_setting_that_no_row_had_gets_no_rule(seen, unseen):
    check = proposed(limit_rows([seen]))["breaks_asks"]
    asked = {"type": "size", "n": 2}
    kept = check("q", "дом лес поле", {"asks": [{**asked, "side": seen}]})
    assert kept == 0 and not kept.unproven
    assert check("q", "дом лес поле", {"asks": [{**asked, "side": unseen}]}) is None


def test_a_rule_that_ignores_a_setting_is_only_guessed():
    check = proposed(limit_rows(["more"], filler="more"))["breaks_asks"]
    asks = [{"type": "size", "n": 2, "side": "fewer"}]
    assert check("q", "дом лес поле", {"asks": asks}).unproven == ["ignores side"]
