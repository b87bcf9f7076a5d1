"""Generate, verify, and try again with the reasons."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.hybrid import Hybrid
from autopyverifier.tool._tool import VerifierTool, require_count
from autopyverifier.verifier import Verdict, Verifier


class Attempts(NamedTuple):
    """What `retry` returns. The verdicts are whole, so they are for you and not for the model."""

    output: str
    """The output that passed, or else the one with the highest score."""
    verdict: Verdict
    history: list[tuple[str, Verdict]]
    """Every output with its verdict, in order."""


def retry(
    verifier: Verifier | Hybrid,
    generate: Callable[[list[Any]], str | None],
    query: Any,
    context: Mapping[str, Any] | None = None,
    *,
    tries: int = 3,
) -> Attempts:
    """Ask for an output until one passes, telling the model why the last one failed.

    Args:
        verifier: what `load` or `learn` returned, or a hybrid.
        generate: takes chat messages and returns the model's text. Its exceptions are yours.
        query: the problem, as text or chat messages.
        context: what the checks read, such as `{"reference": ...}`. The model never sees it.
        tries: the most calls of `generate`.
    """
    require_count("tries", tries)
    tool = VerifierTool(verifier, query, context)
    messages = [{"role": "user", "content": tool.query}]
    if isinstance(query, list | tuple):
        messages = list(query)
    history = []
    for _ in range(tries):
        output = generate(list(messages))
        if not isinstance(output, str | None):
            raise InputError(f"generate must return the reply's text; got {output!r:.80}.")
        output = output or ""
        verdict = verifier.verify(tool.query, output, tool.context)
        history.append((output, verdict))
        if verdict.passed:
            return Attempts(output, verdict, history)
        told = tool.feedback(verdict)
        faults = told["reasons"] or [told["error"]]
        reasons = "".join(f"- {fault}\n" for fault in faults)
        complaint = (
            f"A verifier did not accept that answer:\n{reasons}"
            "Answer the request again. Reply with the corrected answer only."
        )
        messages.append({"role": "assistant", "content": output})
        messages.append({"role": "user", "content": complaint})
    best = max(history, key=lambda pair: -1 if pair[1].score is None else pair[1].score)
    return Attempts(*best, history)
