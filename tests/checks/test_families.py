"""Families that other packages add through an entry point."""

import random
import tomllib
from pathlib import Path

import pytest

import autopyverifier as apv
from autopyverifier.propose import BuiltinProposer
from autopyverifier.rows import Row

EXAMPLE = Path(__file__).parents[2] / "examples" / "check_family"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leave on the path what an installer would."""

    def write(entry_points):
        info = tmp_path / "family-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: family\nVersion: 1.0\n")
        lines = [f"{name} = {target}" for name, target in entry_points.items()]
        (info / "entry_points.txt").write_text("\n".join(["[autopyverifier.checks]", *lines]))
        monkeypatch.syspath_prepend(tmp_path)

    return write


def book(rng, is_valid):
    digits = [9, 7, 8, *rng.choices(range(10), k=9)]
    error = 0 if is_valid else rng.randint(1, 9)
    digits.append((error - sum(digits[::2]) - 3 * sum(digits[1::2])) % 10)
    return "Try ISBN " + "".join(map(str, digits)) + "."


@pytest.mark.slow
def test_the_example_is_learned_into_a_script_that_stands_alone(install, monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(project["entry-points"]["autopyverifier.checks"])
    monkeypatch.syspath_prepend(EXAMPLE)
    rng = random.Random(0)
    rows = [{"query": f"Book {n}?", "output": book(rng, n % 2), "label": n % 2} for n in range(60)]
    verifier = apv.learn(rows, "The ISBN is a real one.")
    assert [check["name"] for check in verifier.card["checks"]] == ["check_isbn_is_valid"]
    assert "isbn_checks" not in verifier.script and "def last_isbn(reply):" in verifier.script
    assert [verifier.verify("Book?", book(rng, ok)).passed for ok in (0, 1)] == [False, True]


@pytest.mark.parametrize(
    ("module", "family", "cause"),
    [
        ("absent_family", "raise ImportError('no numpy')", "no numpy"),
        ("nameless_family", "family = lambda s: [Blueprint('a', 'A.', call(lambda r: 1, REPLY))]", "top-level `def`"),
    ],
)  # fmt: skip
def test_a_broken_family_is_reported_and_skipped(install, tmp_path, module, family, cause):
    (tmp_path / f"{module}.py").write_text(f"from autopyverifier.checks import *\n{family}\n")
    install({"broken": f"{module}:family"})
    told = []
    proposals = BuiltinProposer(notify=told.append).propose([Row("q", "o", {}, 1)])
    assert len(told) == 1 and "'broken'" in told[0] and cause in told[0]
    assert "text" in [proposal.name for proposal in proposals]
