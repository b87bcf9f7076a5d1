import pytest

import autopyverifier as apv
from autopyverifier.tool import VerifierTool

SCRIPT = """
def verify(query, output, context=None):
    return False, 0.25, True, {reason}, "code", None, output, str(context), None, (), {failed}
"""
BUNDLE = """
VERIFIER_SPECS = [{"name": "same", "description": "Equals the reference"}]
def same(x, y, context=None): return y == context["reference"]
def aggregate(checks, x, y, context=None): return checks["same"]
"""


def told(reason, context, failed=()):
    verifier = apv.Verifier(SCRIPT.format(reason=reason, failed=failed), trusted=True)
    return VerifierTool(verifier, "Guess.", context).check("0")


@pytest.mark.parametrize(
    "reason",
    [
        """f"Distance from the reference: {int(context['reference']) - int(output)}." """,
        """f"Expected {context['reference']}." """,
        """f"Distance from the reference: no, it is {context['reference'][::-1]}." """,
        """{}[context["reference"]]""",
    ],
)
def test_feedback_is_the_same_whatever_the_reference(reason):
    first, *others = (told(reason, {"reference": value}) for value in ("731", "5", "25"))
    assert others == [first, first]
    assert first["reasons"] or first["error"]


def test_each_failed_check_is_named_without_its_values():
    failed = ("It equals the reference.", "It is short.")
    assert told('"Read 0, expected 731."', {"reference": "731"}, failed)["reasons"] == [
        'It failed the check "It equals the reference."',
        'It failed the check "It is short."',
    ]


def test_without_a_context_the_reason_is_whole():
    assert told('"Length: 12."', None)["reasons"] == ["Length: 12."]


def test_a_bundles_descriptions_are_passed_on(tmp_path):
    (tmp_path / "bundle.py").write_text(BUNDLE)
    tool = VerifierTool(apv.load(tmp_path / "bundle.py", trusted=True), "?", {"reference": "7"})
    assert tool.check("8")["reasons"] == ['It failed the check "Equals the reference"']
