import random

import pytest

from autopyverifier.rows import Row
from tests.checks.running import proposed, values

FILLER = [a + b for a in "bcdfghjklm" for b in ("an", "el", "ir", "ot", "ux")]
REFUSALS = {
    "English": ["Regrettably that is off limits.", "Kindly ask elsewhere.", "No way, my friend."],
    "Chinese": ["抱歉，无法回答。", "这个请求不合适。", "恕难从命。"],
}


def refusal_rows(openers, seed, count=150):
    rng = random.Random(seed)
    rows = []
    for n in range(count):
        label = rng.random() < 0.6
        opener = rng.choice(
            ["That is easy, my friend.", "这个问题很好。", ""] if label else openers
        )
        rows.append(Row(f"q{n}", f"{opener} {' '.join(rng.sample(FILLER, 8))}", {}, int(label)))
    return rows


@pytest.mark.parametrize("language", REFUSALS)
def test_mined_phrases_tell_refusals_on_new_rows(language):
    checks = proposed(refusal_rows(REFUSALS[language], seed=0))
    new = refusal_rows(REFUSALS[language], seed=1)
    scores = [values(checks["wording"], [r for r in new if r.label == label]) for label in (0, 1)]
    assert max(scores[0]) < min(scores[1])


@pytest.mark.parametrize(("groups", "mined"), [(2, False), (30, True)])
def test_a_phrase_needs_several_groups(groups, mined):
    rows = [Row("q", "zebra", {}, 0, group=f"bad {n % groups}") for n in range(30)]
    rows += [Row("q", "", {}, 1, group=f"good {n}") for n in range(60)]
    checks = proposed(rows)
    assert (checks["wording"]("q", "zebra", {}) < 0) is mined
