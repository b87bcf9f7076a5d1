"""Outputs on which the toy verifier's verdict is known, and a verifier written for a test."""

from autopyverifier.integrations import Rollout
from autopyverifier.verifier import Verifier, script_hash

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
    doubt = "unread" if "?" in output else "unfamiliar" if "Thought" in output else None
    score = 0.6 if "maybe" in output else 0.95 if passed else 0.05
    return [passed, score, not doubt, reason, "code", None, None, None, doubt]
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


def down(query, output, context):
    """A judge in an outage."""
    raise ConnectionError("Out of order.")
