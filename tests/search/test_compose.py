import random

import pytest

from autopyverifier.propose import Proposal
from autopyverifier.rows import Row
from autopyverifier.search import Pool, compose
from autopyverifier.trust._certify import USUAL_LIMITS, Limits
from autopyverifier_sandbox import Sandbox

FIELDS = "abcdefgh"
READERS = "".join(f"def check_{f}(query, output, context): return context['{f}']\n" for f in FIELDS)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as box:
        yield box


def pool_for(sandbox, truth, *sources, count=300, refit=None):
    rng = random.Random(0)
    contexts = [{field: rng.random() for field in FIELDS} for _ in range(count)]
    rows = [Row(f"q{i}", f"o{i}", c, int(truth(c)), i, str(i)) for i, c in enumerate(contexts)]
    pool = Pool(rows, sandbox, 0)
    pool.add(Proposal(f"p{i}", source, "file", refit) for i, source in enumerate(sources))
    return pool


def names(candidate):
    return sorted(check.name for check in candidate.rule.checks)


def test_a_conjunction_becomes_all_of_with_its_thresholds(sandbox):
    best = compose(pool_for(sandbox, lambda c: c["a"] > 0.3 and c["b"] < 0.7, READERS), 6)[0]
    assert (best.rule.kind, names(best)) == ("all-of", ["check_a", "check_b"])
    thresholds = {step.check.name: step.threshold for step in best.rule.join.steps}
    assert thresholds == pytest.approx({"check_a": 0.3, "check_b": 0.7}, abs=0.02)


def test_an_exception_to_a_rule_becomes_a_decision_list(sandbox):
    best = compose(
        pool_for(sandbox, lambda c: c["a"] > 0.7 or (c["b"] > 0.3 and c["c"] > 0.4), READERS), 6
    )[0]
    assert (best.rule.kind, names(best)) == ("decision list", ["check_a", "check_b", "check_c"])


def test_a_sum_becomes_a_scorecard_within_the_limit(sandbox):
    pool = pool_for(sandbox, lambda c: c["a"] + c["b"] - c["c"] > 0.5, READERS)
    best = compose(pool, 6)[0]
    assert (best.rule.kind, names(best)) == ("scorecard", ["check_a", "check_b", "check_c"])
    assert max(len(candidate.rule.checks) for candidate in compose(pool, 2)) == 2


def test_whether_a_check_applies_can_decide(sandbox):
    source = "def check_only(query, output, context): return True if context['a'] > 0.5 else None"
    assert compose(pool_for(sandbox, lambda c: c["a"] > 0.5, source), 6)[0].macro_f1 == 1


def test_a_huge_check_loses_to_small_ones_that_are_as_good(sandbox):
    padding = "".join(
        f"    x{i} = [output, query, {i}, len(output) + len(query)]\n" for i in range(500)
    )
    huge = f"def check_all(query, output, context):\n{padding}    return context['a'] > 0.5 and context['b'] > 0.3"
    small = (
        "def check_a(query, output, context): return context['a'] > 0.5\n"
        "def check_b(query, output, context): return context['b'] > 0.3"
    )
    pool = pool_for(sandbox, lambda c: c["a"] > 0.5 and c["b"] > 0.3, huge, small)
    assert names(compose(pool, 6)[0]) == ["check_a", "check_b"]


def test_what_is_fitted_to_labels_is_judged_out_of_fold(sandbox):
    def memorise(rows):
        return f"def check_seen(query, output, context): return output in {[r.output for r in rows if r.label]}"

    rows = pool_for(sandbox, lambda c: c["a"] > 0.5).rows
    pool = pool_for(sandbox, lambda c: c["a"] > 0.5, memorise(rows), refit=memorise)
    assert (pool.entries[0].columns[0].values == pool.labels).all()
    assert compose(pool, 6)[0].rule.kind == "constant"


def test_the_pool_keeps_errors_and_counts_equal_checks_once(sandbox):
    source = (
        "def check_long(query, output, context): return max([context['a'], context['a']])\n"
        "def check_short(query, output, context): return context['a']\n"
        "def check_broken(query, output, context):\n    return 1 / (context['a'] > 0.5)\n"
    )
    pool = pool_for(
        sandbox,
        lambda c: c["a"] > 0.5,
        source,
        "import os\ndef check_x(q, o, c): return os.sep",
        "x = 1",
    )
    assert [column.check.name for column in pool.usable()] == ["check_short"]
    dropped = pool.entries[0].columns[2].dropped
    assert "ZeroDivisionError" in dropped and "line 4" in dropped
    assert "os" in pool.entries[1].error and "no check" in pool.entries[2].error


def pool_of(sandbox, rows, source, stand_ins=(), limits=USUAL_LIMITS):
    pool = Pool(rows, sandbox, 0, limits)
    pool.add([Proposal("p", source, "file", stand_ins=frozenset(stand_ins))])
    return pool


def rows_of(make, count=400):
    rng = random.Random(0)
    made = (make(rng) for _ in range(count))
    return [Row(f"q{i}", o, c, int(good), i, str(i)) for i, (o, c, good) in enumerate(made)]


@pytest.mark.parametrize(("rare", "used"), [(4, ["check_a"]), (60, ["check_a", "check_b"])])
def test_a_stand_in_joins_a_real_check_only_for_a_clear_gain(sandbox, rare, used):
    numbers = iter(range(1000))

    def make(rng):
        number = next(numbers)
        a, b = number < 500, number < rare
        return "o", {"a": a, "b": b}, a and not b

    source = "".join(READERS.splitlines(keepends=True)[:2])
    rows = rows_of(make, 1000)
    assert names(compose(pool_of(sandbox, rows, source), 6)[0]) == ["check_a", "check_b"]
    assert names(compose(pool_of(sandbox, rows, source, ["check_b"]), 6)[0]) == used


@pytest.mark.parametrize("reasoning_decides", [False, True])
def test_checks_read_the_reply_unless_the_labels_need_the_whole_output(sandbox, reasoning_decides):
    def make(rng):
        good = rng.random() < 0.5
        word = "yes" if good else "no"
        return f"<think>{word}</think>{'done' if reasoning_decides else word}", {}, good

    source = "def check_yes(query, output, context): return output.count('yes')"
    (check,) = compose(pool_of(sandbox, rows_of(make), source), 6)[0].rule.checks
    assert check.reads_whole == reasoning_decides


def test_a_count_of_faults_is_cut_between_none_and_some(sandbox):
    def make(rng):
        faults = rng.choice([0, 0, 0, *range(1, 30)])
        return "o", {"a": faults}, faults == 0

    pool = pool_of(sandbox, rows_of(make), READERS.splitlines()[0])
    (step,) = compose(pool, 6)[0].rule.join.steps
    assert (step.below, step.threshold) == (False, 0.5)


def test_a_check_that_does_not_apply_earns_nothing_without_rows_to_show_it(sandbox):
    pool = pool_for(sandbox, lambda c: c["a"] + c["b"] < 0.8, READERS)
    for candidate in compose(pool, 3):
        join = candidate.rule.join
        if candidate.rule.kind == "scorecard":
            assert all(term.points_if_none == min(term.points) for term in join.terms)
        else:
            assert all(step.if_none for step in join.steps if step.score < 0.1)


def test_the_pass_mark_follows_the_stricter_limit(sandbox):
    def make(rng):
        a, b = rng.random(), rng.random()
        return "o", {"a": a, "b": b}, rng.random() < a + (b - 0.5) / 2

    def mark(limits):
        pool = pool_of(sandbox, rows_of(make), "\n".join(READERS.splitlines()[:2]), limits=limits)
        return next(c.rule.pass_at for c in compose(pool, 2) if c.rule.kind == "scorecard")

    assert mark(Limits(0.2, 0.05)) < 0.3 < mark(USUAL_LIMITS) < 0.7 < mark(Limits(0.05, 0.2))


def test_one_graded_check_gives_thresholds_and_no_scorecard(sandbox):
    def make(rng):
        a = rng.random()
        return "o", {"a": a}, rng.random() < a

    candidates = compose(pool_of(sandbox, rows_of(make), READERS.splitlines()[0]), 6)
    assert "scorecard" not in {candidate.rule.kind for candidate in candidates}
    assert candidates[0].macro_f1 > 0.7


def test_a_proposal_is_run_once(sandbox):
    pool = pool_for(sandbox, lambda c: c["a"] > 0.5, READERS)
    (entry,) = pool.entries
    assert pool.add([entry.proposal])[0] is entry
    assert len(pool.entries) == 1


def test_a_slope_over_one_check_becomes_rising_steps(sandbox):
    def make(rng):
        a = rng.random()
        return "o", {"a": a}, rng.random() < a

    best = compose(pool_of(sandbox, rows_of(make), READERS.splitlines()[0]), 1)[0].rule
    scores = [*(step.score for step in best.join.steps), best.join.otherwise]
    assert len(scores) > 2 and scores == sorted(scores)
