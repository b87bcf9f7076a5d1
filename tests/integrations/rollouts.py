"""Outputs on which the toy verifier's verdict is known, and a verifier written for a test."""

from autopyverifier.integrations import Rollout
from autopyverifier.verifier import Verifier, script_hash
from tests.fakes import error

QUERY = "What is 120 + 30?"
RIGHT, WRONG, VAGUE = "The answer is 150.", "The answer is 151.", "It is a few hundred."

ECHO = """
import json


def verify(query, output, context):
    if output == "spin":
        while True:
            pass
    if output == "crash":
        raise ValueError("no good")
    reason = json.dumps([query, output, context])
    passed = "good" in output
    return [passed, 0.75 if passed else 0.25, "?" not in output, reason, "code", None]
"""


def rollouts(*outputs):
    return [Rollout(QUERY, output, "150") for output in outputs]


def echo(needs=(), held_out=None, trusted=True, **columns):
    """Passes "good", leaves "?" uncovered, and gives its arguments as the reason."""
    card = {
        "format": 1,
        "script_sha256": script_hash(ECHO),
        "needs": list(needs),
        "columns": {"query": "query", "output": "output", **columns},
        "held_out": held_out or {},
    }
    return Verifier(ECHO, card, trusted=trusted)


def refuse(request):
    """A judge whose every call fails, without a retry."""
    return error(400, "This request is not allowed.")
