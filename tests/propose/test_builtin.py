import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autopyverifier.export import Module, Symbol, link
from autopyverifier.propose.builtin import BuiltinProposer
from autopyverifier.rows import Row
from autopyverifier_sandbox import Failure, Program, Sandbox
from tests.checks.running import load_checks, proposed, values

NAMES = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "May 3, 1999", "12 metres"]
ODD_KEY = 'it\'s a "{key}"\\\n' + "长" * 130


def varied_row(n):
    """A row that draws out every family of text checks."""
    answer = NAMES[(n + n % 2) % 5]
    output = f"<think>Hm.</think>{'Sorry, no.' if n % 2 else 'Sure!'} I say 2 things.\n**{answer}**"
    context = {
        "reference": [NAMES[n % 5], "someone"],
        ODD_KEY: [NAMES[(n + 1) % 5]],
        "source": {"passage": f"Many say that {NAMES[n % 5]} was the one, and 2 things follow."},
        "limit": n,
        "hard": n % 3 == 0,
        "asks": [{"kind": "ab"[n % 3 == 0], "most": 3}],
    }
    return Row(f"Who or what is number {n}?", output, context, label=1 - n % 2, group=str(n))


ROWS = [varied_row(n) for n in range(40)]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=20)
    | st.sampled_from([10**400, "9" * 400, "² ½ ٣", "hundred " * 200]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["passage", "kind", "most", ""]), inner, max_size=3)
    ),
    max_leaves=5,
)
CONTEXTS = st.dictionaries(st.sampled_from(sorted(ROWS[0].context)), JSON)


@pytest.fixture(scope="module")
def proposals():
    return BuiltinProposer().propose(ROWS)


@pytest.fixture(scope="module")
def checks(proposals):
    own = [p for p in proposals if p.name in ("text", "mined phrases", "mined requirements")]
    return {name: check for p in own for name, check in load_checks(p.source).items()}


def test_checks_are_readable(proposals, checks):
    lines = [line for proposal in proposals for line in proposal.source.splitlines()]
    assert [line for line in lines if len(line) > 100 and "长" not in line] == []
    assert all(check.__doc__ and "\n" not in check.__doc__ for check in checks.values())
    assert 100 < len(checks) < 400


@given(st.text(max_size=30), st.text(max_size=60) | JSON.map(json.dumps), CONTEXTS)
def test_no_check_raises_or_gives_a_bad_value(checks, query, output, context):
    for name, check in checks.items():
        value = check(query, output, context)
        assert value is None or abs(float(value)) < float("inf"), name


@settings(max_examples=8)
@given(st.lists(st.builds(Row, st.text(), st.text(), CONTEXTS, st.integers(0, 1)), max_size=6))
def test_any_rows_give_checks_that_load(rows):
    assert ("count_characters" in proposed(rows)) == bool(rows)


def test_a_comparison_does_not_apply_without_its_field(checks):
    compared = [name for name in checks if "reference" in name and name != "count_reference"]
    assert len(compared) > 20
    assert [n for n in compared if checks[n]("Who?", "Ada, in 1999.", {}) is not None] == []


def test_only_proposals_with_refit_depend_on_labels(proposals):
    flipped = BuiltinProposer().propose([replace(row, label=1 - row.label) for row in ROWS])
    same = {a.name: a.source == b.source for a, b in zip(proposals, flipped, strict=True)}
    assert all(same[proposal.name] for proposal in proposals if not proposal.refit)
    assert not same["mined phrases"]


@pytest.mark.parametrize("fold", [ROWS[:1], ROWS[::2], ROWS[10:]])
def test_refit_keeps_the_names(proposals, fold):
    fitted = [proposal for proposal in proposals if proposal.refit]
    assert fitted
    for proposal in fitted:
        assert list(load_checks(proposal.refit(fold))) == list(load_checks(proposal.source))


def test_checks_give_the_same_values_linked_and_in_the_sandbox(proposals):
    rows = ROWS[:4]
    with Sandbox(workers=1) as sandbox:
        for proposal in proposals:
            checks, module = load_checks(proposal.source), Module(proposal.source)
            linked = link([Symbol(module, f"check_{name}") for name in checks])
            program = Program(linked.source, linked.names)
            [found] = sandbox.run_checks([program], [row.arguments for row in rows])
            assert not isinstance(found, Failure), found
            assert list(found.values()) == [values(check, rows) for check in checks.values()]


def test_source_does_not_depend_on_the_hash_seed(proposals):
    script = (
        "from tests.propose.test_builtin import *\n"
        "print(json.dumps([p.source for p in BuiltinProposer().propose(ROWS)]))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert json.loads(printed) == [proposal.source for proposal in proposals]


def test_length_wording_and_overlap_are_stand_ins(proposals):
    stand_ins = {name for proposal in proposals for name in proposal.stand_ins}
    assert {"check_count_words", "check_wording", "check_covers_reference"} <= stand_ins
    assert stand_ins.isdisjoint({"check_equals_reference", "check_words_at_most_limit"})
