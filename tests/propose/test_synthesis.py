"""Made-up tasks that no part was written for. Each maker gives a query, context and replies."""

import random
from itertools import combinations

import pytest

from autopyverifier.checks import REPLY, Blueprint, Survey, call
from autopyverifier.export import write_checks
from autopyverifier.propose._grammar import LINES, ON_GIVEN, ON_REPLY, RELATIONS
from autopyverifier.propose._synthesis import synthesise
from autopyverifier.rows import Row
from tests.checks.running import load_checks

WORDS = ["дом", "лес", "река", "поле", "гора", "небо", "море", "сад", "луг", "мост", "снег"]


def lines(grid):
    return "\n".join(" ".join(map(str, row)) for row in grid)


def reach_the_target(rng):
    a, b, c, spare = rng.sample(range(2, 40), 4)
    query = f"Reach {a * b + c} with some of {c}, {spare}, {a} and {b}. You have 3 tries."
    bad = [f"{a} * {b} - {c}", f"{a * b} + {c}", f"{a} * {b} + {c} + {spare} - {spare}"]
    return query, {}, f"<answer>{a} × {b} + {c}</answer>", [f"<answer>{x}</answer>" for x in bad]


def make_a_hundred(rng):
    a, b = rng.sample(range(2, 9), 2)
    c = 100 - a * b
    bad = [f"Answer: {a} + {b} + {c} = 100", f"Answer: {a * b} + {c} = 100"]
    return f"Cards: {c} {b} {a}", {}, f"Let me see.\nAnswer: {a} * {b} + {c} = 100", bad


def sort_downwards(rng):
    words = rng.sample(WORDS, 5)
    right = sorted(words, reverse=True)
    bad = [right[::-1], right[:-1], [*right[:-2], right[-1], right[-2]]]
    return f"По убыванию: {', '.join(words)}", {}, " ".join(right), [" ".join(x) for x in bad]


def factorise(rng):
    factors = rng.choices([2, 3, 5, 7, 11, 13], k=3)
    context = {"n": factors[0] * factors[1] * factors[2]}
    bad = [f"Answer: {[*factors, 2]}", f"Answer: {factors[1:]}"]
    return "Factorise n.", context, f"Answer: {factors}", bad


def spell_backwards(rng):
    word = "".join(rng.sample("abcdefgh", 6))
    return f'Reverse "{word}" for me, please.', {}, word[::-1], [word, word[:0:-1]]


def turn_a_grid(rng):
    grid = [rng.sample(range(10), 3) for _ in range(3)]
    turned = list(zip(*grid[::-1], strict=True))
    bad = [lines(grid), lines(turned[::-1])]
    return f"Turn this right:\n{lines(grid)}\nShow only that.", {}, f"Done:\n{lines(turned)}", bad


def complete_a_square(rng):
    def square():
        digits = rng.sample(range(1, 5), 4)
        return [digits[shift:] + digits[:shift] for shift in range(4)]

    solved, other = square(), square()
    puzzle = [solved[0], *([row[0], "_", "_", "_"] for row in solved[1:])]
    repeats = [solved[0], *([row[0], *sorted(row[1:])] for row in solved[1:])]
    bad = [lines(grid) for grid in (other, repeats) if grid != solved]
    return f"Complete this square:\n{lines(puzzle)}", {}, lines(solved), bad


def pair_up(rng):
    a, b, c, d = rng.sample(WORDS, 4)
    bad = [f"[[{a}, {c}], [{b}, {d}]]", f"[[{a}, {b}, {c}, {d}]]"]
    return "Pair them.", {"reference": [[a, b], [c, d]]}, f"[[{d}, {c}], [{a}, {b}]]", bad


def show_the_working(rng):
    a, b = rng.sample(range(12, 99), 2)
    working = "Twice that is {} + {} = {}.\nSo it is done."
    return "Double it.", {}, working.format(a, a, 2 * a), [working.format(a, a, 2 * a + b)]


def rows_of(make, seed, count=30):
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        query, context, good, bad = make(rng)
        rows += [Row(query, good, context, 1), Row(query, rng.choice(bad), context, 0)]
    return rows


def separates(checks, rows):
    def passes(name, row):
        value = checks[name](*row.arguments)
        return value == 0 if name == "false_equations" else value == 1

    return all(all(passes(name, row) for name in checks) == bool(row.label) for row in rows)


@pytest.mark.parametrize(
    "make",
    [
        *(reach_the_target, make_a_hundred, sort_downwards, factorise, spell_backwards),
        *(turn_a_grid, complete_a_square, pair_up, show_the_working),
    ],
)
def test_one_or_two_compositions_solve_the_task_on_new_rows(make):
    rows = rows_of(make, seed=0)
    survey = Survey(rows, "Make 100." if make is make_a_hundred else "")
    checks = load_checks(write_checks(list(synthesise(survey)), rows))
    choices = [names for size in (1, 2) for names in combinations(checks, size)]
    sets = ({name: checks[name] for name in names} for names in choices)
    found = next(chosen for chosen in sets if separates(chosen, rows))
    assert separates(found, rows_of(make, seed=1))


def test_the_check_is_named_in_words_and_gives_none_for_what_it_cannot_read():
    blueprints = list(synthesise(Survey(rows_of(make_a_hundred, seed=0), "Make 100.")))
    check = load_checks(write_checks(blueprints))["expression_value_equals_100"]
    assert check.__doc__ == "The last expression equals 100."
    replies = ["50 * 2", "50 * 3", "Answer: 50 * 2 or 25 * 4", "A hundred."]
    assert [check("", reply, {}) for reply in replies] == [True, False, False, None]


def test_what_holds_only_by_chance_is_not_proposed():
    rng = random.Random(0)
    pairs = [(rng.sample("123", 2), rng.sample("123", 2)) for _ in range(200)]
    rows = [Row(f"Given: {' '.join(given)}", " ".join(said)) for given, said in pairs]
    assert list(synthesise(Survey(rows))) == []


def test_a_comparison_of_groups_is_false_where_other_rows_have_none_to_compare():
    words = [Row("Name it.", word, {"reference": word}, 1) for word in WORDS * 3]
    rows = rows_of(pair_up, 0) + words
    checks = load_checks(write_checks(list(synthesise(Survey(rows))), rows))
    check = checks["answer_groups_has_reference_groups"]
    assert check("Name it.", "сад", {"reference": "сад"}) is False
    assert check("Pair them.", "сад", {"reference": [["a", "b"], ["c", "d"]]}) is None


def reordering(spell):
    """The check for a list in any order, where good replies are spelt in this way."""
    rng = random.Random(0)
    lists = [rng.sample(WORDS, 4) for _ in range(30)]
    rows = [Row("Q", spell(one[1:] + one[:1]), {"reference": ", ".join(one)}, 1) for one in lists]
    checks = load_checks(write_checks(list(synthesise(Survey(rows))), rows))
    check = checks["answer_items_uses_reference_items"]
    return lambda answer: check("Q", f"Answer: {answer}", {"reference": "New York, Rome, Oslo"})


def test_case_and_each_separator_of_a_list_must_be_learned():
    strict, loose = reordering(", ".join), reordering(lambda items: "; ".join(items).upper())
    assert strict("Oslo, New York, Rome") and not strict("Oslo, New York, Rome").unproven
    assert strict("oslo, New York, Rome").unproven == ["capitals"]
    assert strict("Oslo; New York, Rome").unproven == ["separator ;"]
    assert strict("Oslo New, York, Rome").unproven == ["words grouped otherwise"]
    assert loose("oslo; new york; rome") and not loose("oslo; new york; rome").unproven
    assert loose("Oslo | New York | Rome").unproven == ["separator |"]
    assert not strict("Oslo, York, Rome") and not strict("Oslo, York, Rome").unproven


@pytest.mark.parametrize("part", [*ON_REPLY, *ON_GIVEN, *RELATIONS, *LINES], ids=lambda p: p.name)
def test_every_part_can_be_copied_into_a_script(part):
    source = write_checks([Blueprint("part", "A part.", call(part.function, REPLY))])
    assert "autopyverifier" not in source
