"""A verifier as a function that a model can call."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid import Hybrid
from autopyverifier.rows import make_arguments
from autopyverifier.verifier import Verdict, Verifier

NAME = "verify_output"
NO_SUCH_TOOL = f"There is no such tool. Call {NAME}."


class VerifierTool:
    """One problem's verifier, as an OpenAI tool. The model supplies its draft and nothing else.

    Faults in the arguments are raised at once, as the model cannot mend them.

    Args:
        verifier: what `load` or `learn` returned, or a hybrid.
        query: the problem, as text or chat messages.
        context: what the checks read, such as `{"reference": ...}`. The model never sees it.
        max_calls: how many drafts are checked. Without a limit, a model could try every answer.
    """

    def __init__(
        self,
        verifier: Verifier | Hybrid,
        query: Any,
        context: Mapping[str, Any] | None = None,
        *,
        max_calls: int = 5,
    ) -> None:
        require_count("max_calls", max_calls)
        if not isinstance(verifier, Verifier | Hybrid):
            raise InputError(
                f"Pass what autopyverifier.load returns, or a hybrid; got {verifier!r}."
            )
        self.query, _, self.context = make_arguments(query, "", context)
        code = verifier.verifier if isinstance(verifier, Hybrid) else verifier
        for field in code.needs if code else ():  # An adaptive hybrid starts without code.
            if self.context.get(field) is None:
                raise InputError(f"The verifier needs {field!r} in the context.")
        self.definition = {"type": "function", "function": describe(code, {})}
        """An entry for the `tools` of a chat completion."""
        self._verifier = verifier
        self._calls = threading.Semaphore(max_calls)

    def handle(self, call: Any) -> dict[str, str]:
        """The `tool` message that answers a tool call, given as the SDK's object or as a dict.

        A malformed call is answered with an error that the model can act on.
        """
        fields = call.model_dump() if hasattr(call, "model_dump") else call
        match fields:
            case {"function": {"name": name, **function}} if name == NAME:
                result = self.check(_draft(function.get("arguments")))
            case {"function": _}:
                result = refusal(NO_SUCH_TOOL)
            case _:
                raise InputError(f"Pass one entry of a message's `tool_calls`; got {call!r:.80}.")
        return {"role": "tool", "tool_call_id": fields.get("id", ""), "content": json.dumps(result)}

    def check(self, output: Any) -> dict[str, Any]:
        """`passed`, `covered`, `reasons` and `error` for a draft, fit to show to the model."""
        if isinstance(output, dict | list | int | float):  # Models often leave JSON unquoted.
            output = json.dumps(output, ensure_ascii=False)
        if not isinstance(output, str):
            return refusal('The arguments must be a JSON object: {"output": "your draft"}.')
        if not self._calls.acquire(blocking=False):
            return refusal("No checks are left for this problem. Submit your best draft.")
        try:
            return self.feedback(self._verifier.verify(self.query, output, self.context))
        except InputError as error:
            return refusal(str(error))

    def feedback(self, verdict: Verdict) -> dict[str, Any]:
        """The verdict as the model sees it. Without a context there is nothing to hide.

        A reason, an error or a score can carry the reference: "Read 17, expected 42" does. Masking
        it would miss "Distance from the answer: 12", and the mask's place would be a clue. So the
        model hears the failed checks' descriptions, which are the same for every row.
        """
        if verdict.error is not None:
            return refusal("The output could not be checked.")
        reasons = [verdict.reason]
        if self.context:
            named = [f'It failed the check "{check}"' for check in verdict.failed]
            reasons = named or ["The output does not meet the task's requirements."]
        return {
            "passed": verdict.passed,
            "covered": verdict.covered,
            "reasons": [] if verdict.passed else reasons,
            "error": None,
        }


def refusal(problem: str) -> dict[str, Any]:
    """The answer to a call that got no verdict."""
    return {"passed": None, "covered": False, "reasons": [], "error": problem}


def require_count(name: str, value: int) -> None:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1; got {value!r}.")


def describe(code: Verifier | None, arguments: dict[str, str]) -> dict[str, Any]:
    """What the model reads about the tool. Some APIs allow its description 1,024 characters."""
    description = (
        "Check a draft before you submit it. Returns `passed`, the `reasons` if it failed, and "
        "`covered`, which is false if the verdict is only a best guess. Calls are limited."
    )
    if task := code and code.card.get("task"):
        description += f" What is checked: {task[:700]}"
    arguments["output"] = "The whole draft, exactly as you would submit it."
    parameters = {
        "type": "object",
        "properties": {
            name: {"type": "string", "description": arguments[name]} for name in arguments
        },
        "required": list(arguments),
        "additionalProperties": False,
    }
    return {"name": NAME, "description": description, "parameters": parameters}


def _draft(arguments: Any) -> Any:
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        return (json.loads(arguments) if isinstance(arguments, str) else arguments)["output"]
