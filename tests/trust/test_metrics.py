from autopyverifier.rows import Row
from autopyverifier.trust import macro_f1, measure
from autopyverifier.verifier import Verdict, no_verdict


def cases(*kinds, group=None):
    """Each kind is (label, passed, covered, count)."""
    flat = [kind[:3] for kind in kinds for _ in range(kind[3])]
    rows = [
        Row("q", "o", label=k[0], group=str(i if group is None else i // group))
        for i, k in enumerate(flat)
    ]
    return rows, [Verdict(passed, float(passed), covered, "") for _, passed, covered in flat]


def test_macro_f1_is_the_mean_over_both_classes():
    assert macro_f1([1, 1, 1, 0], [1, 1, 0, 0]) == (0.8 + 2 / 3) / 2
    assert macro_f1([1, 0], [1, 1]) == 1 / 3
    assert macro_f1([1, 1], [1, 1]) == 1


def test_figures_match_the_counts():
    figures = measure(
        *cases((1, True, True, 6), (0, True, True, 2), (1, False, False, 4), (0, False, True, 8))
    )
    assert figures["confusion"] == {
        "true_pass": 6,
        "false_pass": 2,
        "false_fail": 4,
        "true_fail": 8,
    }
    values = {
        name: figure["value"]
        for name, figure in figures.items()
        if isinstance(figure, dict) and "value" in figure
    }
    assert (values["false_pass_rate"], values["false_fail_rate"]) == (0.2, 0.4)
    assert (values["coverage"], values["covered_error"], values["covered_pass_error"]) == (
        0.8,
        0.125,
        0.25,
    )


def test_a_row_without_a_verdict_is_counted_but_not_scored():
    rows, verdicts = cases((1, True, True, 2), (0, False, True, 2))
    figures = measure(rows, [no_verdict("boom"), *verdicts[1:]])
    assert (figures["no_verdict"], figures["macro_f1"]["value"], figures["coverage"]["value"]) == (
        1,
        1,
        0.75,
    )


def test_intervals_widen_with_groups_and_never_claim_certainty():
    kinds = (1, True, True, 80), (0, True, True, 20), (0, False, True, 100)
    alone, grouped = measure(*cases(*kinds)), measure(*cases(*kinds, group=10))
    for name in ("macro_f1", "accuracy"):
        assert grouped[name]["low"] < alone[name]["low"] - 0.03
    assert measure(*cases((1, True, True, 5), (0, False, True, 5)))["macro_f1"]["low"] < 0.8
