"""The error bound, by simulation: the true error at each threshold is known exactly."""

import numpy as np
import pytest

from autopyverifier.trust import Limits, Scored, certify, cross_cover

MAX_ERROR = 0.1
TRIALS = 200


def certify_with(held_out, fitting, limit):
    return certify(held_out, Limits(limit, limit), fitting)


def draw(rng, groups, size, alike, error_at):
    """With probability `alike`, a row shares its group's score and luck."""
    own, common = rng.random((2, groups, size)), rng.random((2, groups, 1))
    scores, luck = np.where(rng.random((groups, size)) < alike, common, own).reshape(2, -1)
    wrong = luck < error_at(np.abs(2 * scores - 1))
    return Scored(
        scores.round(2).clip(0.01, 0.99),
        scores.round(2) >= 0.5,
        (scores.round(2) >= 0.5) != wrong,
        np.repeat(np.arange(groups), size),
    )


def simulate(groups, size, alike, error_at):
    """The share of sides whose true error is too high, and the mean share of rows covered."""
    rng, broken, covered = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        fresh, fitting = (draw(rng, n, size, alike, error_at) for n in (groups, 2 * groups))
        thresholds = certify_with(fresh, fitting, MAX_ERROR).thresholds
        for threshold in (thresholds.sure_fail, thresholds.sure_pass):
            if threshold is not None:
                edge = max(abs(2 * threshold - 1) - 0.01, 0)  # Scores are rounded.
                broken += error_at(np.linspace(edge, 1, 200)).mean() > MAX_ERROR
                covered += 1 - edge
    return broken / (2 * TRIALS), covered / (2 * TRIALS)


GROUPINGS = [(330, 1, 0.0), (80, 4, 0.7), (150, 6, 1.0)]


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_an_error_just_too_high_is_certified_at_most_one_time_in_ten(grouping):
    broken, _ = simulate(*grouping, lambda sureness: np.full_like(sureness, 0.102))
    assert broken <= 0.1


@pytest.mark.parametrize(("grouping", "least"), list(zip(GROUPINGS, [0.7, 0.3, 0.4], strict=True)))
def test_the_bound_holds_and_covers_where_errors_grow_towards_the_middle(grouping, least):
    broken, covered = simulate(*grouping, lambda sureness: 0.5 * (1 - sureness) ** 3)
    assert broken <= 0.1
    assert covered >= least


def test_too_few_rows_cover_nothing_and_say_how_many_would():
    rng = np.random.default_rng(1)
    fresh, fitting = (draw(rng, n, 1, 0, np.zeros_like) for n in (20, 40))
    result = certify_with(fresh, fitting, MAX_ERROR)
    assert (result.thresholds.sure_fail, result.thresholds.sure_pass) == (None, None)
    assert 2 <= result.growth <= 6


def test_more_labels_are_not_promised_to_help_a_coin_flip():
    rng = np.random.default_rng(1)
    fresh, fitting = (draw(rng, n, 1, 0, lambda s: np.full_like(s, 0.5)) for n in (300, 600))
    assert certify_with(fresh, fitting, MAX_ERROR).growth is None


def test_the_bound_holds_when_only_the_sure_errors_come_in_groups():
    """As when a wrong reference spoils a whole group, while close calls go either way."""
    rng, broken = np.random.default_rng(0), 0

    def rows(groups):
        sure = rng.random((groups, 1)) < 0.5
        wrong = np.where(sure, rng.random((groups, 1)) < 0.102, rng.random((groups, 4)) < 0.35)
        scores = np.broadcast_to(np.where(sure, 0.95, 0.6), wrong.shape)
        return Scored(
            scores.ravel(), scores.ravel() > 0.5, ~wrong.ravel(), np.repeat(np.arange(groups), 4)
        )

    for _ in range(2 * TRIALS):
        broken += certify_with(rows(50), rows(100), MAX_ERROR).thresholds.sure_pass is not None
    assert broken / (2 * TRIALS) <= 0.1


@pytest.mark.parametrize("grouping", [*GROUPINGS, (40, 6, 1.0)])
def test_the_bound_holds_with_no_fitting_rows_to_go_by(grouping):
    rng, broken = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        rows = draw(rng, *grouping, lambda sureness: np.full_like(sureness, 0.102))
        broken += certify_with(rows, None, MAX_ERROR).thresholds.sure_pass is not None
    assert broken / TRIALS <= 0.1


def test_a_row_has_no_say_in_whether_it_is_cross_covered():
    rows = draw(np.random.default_rng(0), 300, 1, 0, lambda sureness: 0.5 * (1 - sureness) ** 3)
    mine = rows.groups % 10 == 0
    flipped = rows._replace(good=rows.good ^ mine)
    limits = Limits(MAX_ERROR, MAX_ERROR)
    before, after = cross_cover(rows, limits), cross_cover(flipped, limits)
    assert before[mine].any() and (before[mine] == after[mine]).all()
    assert (before != after).any()
