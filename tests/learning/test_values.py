import pytest

from autopyverifier.learning._values import with_seen_values
from autopyverifier.propose import Proposal
from autopyverifier.rows import Row
from autopyverifier.search import Pool, compose
from autopyverifier_sandbox import Sandbox

SOURCE = "def check_same(query, output, context): return context['same']"


@pytest.mark.parametrize(("every", "is_optional"), [(2, True), (8, False)])
def test_a_comparison_need_not_apply_only_if_it_is_for_one_kind_of_row(every, is_optional):
    values = [None if n % every == 0 else n % 3 > 0 for n in range(120)]
    rows = [Row(f"q{n}", "o", {"same": same}, int(bool(same))) for n, same in enumerate(values)]
    with Sandbox() as sandbox:
        pool = Pool(rows, sandbox, 0)
        pool.add([Proposal("comparisons", SOURCE, "built-in")])
    rule = with_seen_values(pool, compose(pool, 1)[0])
    assert len(rule.checks) == 1
    assert bool(rule.optional) == is_optional
