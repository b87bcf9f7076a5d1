"""Bundles in the paper's format, and the fields that a model extracts for them."""

import json
import re

import pytest

import autopyverifier as apv
from tests import toy
from tests.fakes import FakeServer

PLAIN = """
import re
VERIFIER_SPECS = [
    {"name": "has_number", "description": 'It gives a "number"', "requires": []},
    {"name": "is_sum", "description": "It is the sum.", "requires": None},
]
def has_number(x, y, context=None):
    return re.search(r"\\d", y)
def is_sum(x, y, context=None):
    return str(sum(map(int, re.findall(r"\\d+", x)))) in y
def aggregate(checks, x, y, context=None):
    return all(checks.values())
"""
EXTRACTING = """
VERIFIER_SPECS = [{"name": "same", "description": "The final answer is right", "requires": ["final_answer"]}]
def same(x, y, context=None):
    return str(context.get("final_answer")) == context["reference"]
def aggregate(checks, x, y, context=None):
    return checks["same"]
"""


def extract_number(request):
    found = re.search(r"^Output: \D*(\d+)", request.text, re.MULTILINE)
    return f"Sure: {json.dumps({'value': found and int(found[1])})}"


@pytest.fixture
def data(tmp_path):
    rows = [
        {("objective" if k == "label" else k): v for k, v in row.items()}
        for row in toy.make_rows(60)
    ]
    return toy.write_jsonl(tmp_path / "devset.jsonl", rows)


def bundle(tmp_path, source):
    (tmp_path / "bundle.py").write_text(source)
    return tmp_path / "bundle.py"


def test_a_bundle_runs_as_a_verifier_that_covers_nothing(tmp_path):
    with apv.load(bundle(tmp_path, PLAIN)) as verifier:
        assert verifier.verify("2 + 3", "5")[:3] == (True, 1.0, False)
        assert verifier.verify("2 + 3", "6")[:4] == (False, 0.0, False, "It is the sum: no.")
        assert verifier.verify("2 + 3", "6").failed == ("It is the sum",)


def test_a_bundle_may_read_its_query_as_an_object(tmp_path):
    source = PLAIN.replace('re.findall(r"\\d+", x)', 'x["terms"]')
    with apv.load(bundle(tmp_path, source)) as verifier:
        assert verifier.verify({"terms": [2, 3]}, "5").passed


@pytest.mark.slow
def test_a_bundle_joins_the_pool(cli, tmp_path, data):
    result = cli(
        "learn",
        data,
        "--no-builtin",
        "--checks",
        bundle(tmp_path, PLAIN),
        "--out",
        tmp_path / "out",
    )
    assert result.status == 0 and "check_is_sum" in result.err
    assert json.loads(cli("eval", tmp_path / "out", data, "--json").out)["macro_f1"]["value"] > 0.8


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (PLAIN.replace("def aggregate", "def other"), "'aggregate'"),
        ("VERIFIER_SPECS = make()", "plain list"),
    ],
)
def test_a_broken_bundle_names_the_fix(tmp_path, source, message):
    with pytest.raises(apv.InputError, match=message):
        apv.load(bundle(tmp_path, source))


@pytest.mark.slow
def test_extraction_is_off_by_default(cli, tmp_path, data):
    path = bundle(tmp_path, EXTRACTING)
    for result in (
        cli("run", path, data),
        cli("learn", data, "--no-builtin", "--checks", path, "--out", tmp_path / "out"),
    ):
        assert "--extract MODEL" in result.err


@pytest.mark.slow
def test_extraction_is_cached_by_row_and_field_and_shown_in_the_card(cli, tmp_path, data):
    out = tmp_path / "out"
    with FakeServer(extract_number) as server:
        flags = ["--extract", "reader", "--base-url", server.url]
        result = cli(
            "learn",
            data,
            "--no-builtin",
            "--checks",
            bundle(tmp_path, EXTRACTING),
            "--out",
            out,
            *flags,
        )
        assert (result.status, len(server.requests)) == (0, 60)
        figures = json.loads(cli("eval", out, data, "--json", *flags).out)
        assert len(server.requests) == 60
    assert figures["no_verdict"] == 0 and figures["macro_f1"]["value"] > 0.8
    card = json.loads((out / "card.json").read_text())
    assert (list(card["extracted"]), card["models"]) == (["final_answer"], {"extract": ["reader"]})
    assert "a model call for every row" in " ".join((out / "verifier.py").read_text().split())
    assert cli("run", out, data).status == 1


def test_a_failed_extraction_is_no_score(tmp_path):
    with (
        FakeServer(lambda request: "No idea.") as server,
        apv.load(bundle(tmp_path, EXTRACTING), extract="reader", base_url=server.url) as verifier,
    ):
        verdicts = [
            verifier.verify("q", "5", {"reference": "5"}),
            *verifier.verify_many(toy.make_rows(2)),
        ]
    assert all(v.score is None and "could not be extracted" in v.error for v in verdicts)


@pytest.mark.model
def test_a_real_model_extracts_a_field(tmp_path, real_model):
    name, url = real_model
    with apv.load(bundle(tmp_path, EXTRACTING), extract=name, base_url=url) as verifier:
        assert verifier.verify(
            "What is 20 + 22?", "Adding them gives 42.", {"reference": "42"}
        ).passed
