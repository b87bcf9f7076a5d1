"""What a model may be told about a verdict.

A reason, an error or a score can carry the reference: "Read 17, expected 42" does. Masking the
reference would miss "Distance from the answer: 12", and the mask's place would be a clue.
So feedback is made of the failed checks' descriptions, which are the same for every row.
"""

from collections.abc import Mapping
from typing import Any

from autopyverifier.verifier import Verdict

_NO_VERDICT = "The output could not be checked."
_NO_REASON = "The output does not meet the task's requirements."


def feedback(verdict: Verdict, context: Mapping[str, Any] | None) -> dict[str, Any]:
    """The verdict as the model sees it. Without a context there is nothing to hide."""
    reasons = []
    if verdict.passed is False:
        named = [f'It failed the check "{check}"' for check in verdict.failed] or [_NO_REASON]
        reasons = named if context else [verdict.reason]
    error = None if verdict.error is None else _NO_VERDICT
    return {
        "passed": verdict.passed,
        "covered": verdict.covered,
        "reasons": reasons,
        "error": error,
    }


def refusal(problem: str) -> dict[str, Any]:
    """The answer to a call that was not checked."""
    return {"passed": None, "covered": False, "reasons": [], "error": problem}
