"""A verifier as a function that a model can call."""

import json
import threading
from collections.abc import Mapping
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid import Hybrid
from autopyverifier.rows import make_arguments
from autopyverifier.tool._feedback import feedback, refusal
from autopyverifier.verifier import Verifier

NAME = "verify_output"
NO_SUCH_TOOL = f"There is no such tool. Call {NAME}."
OUTPUT = {"type": "string", "description": "The whole draft, exactly as you would submit it."}


class VerifierTool:
    """One problem's verifier, as an OpenAI tool. The model supplies its draft and nothing else.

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
        self._query, self._context = bind(verifier, query, context)
        self._verifier = verifier
        self._calls_left = max_calls
        self._lock = threading.Lock()

    @property
    def definition(self) -> dict[str, Any]:
        """An entry for the `tools` of a chat completion."""
        function = {
            "name": NAME,
            "description": describe(self._verifier),
            "parameters": schema({"output": OUTPUT}, ["output"]),
        }
        return {"type": "function", "function": function}

    def handle(self, call: Any) -> dict[str, str]:
        """The `tool` message that answers a tool call, given as the SDK's object or as a dict.

        A malformed call is answered with an error that the model can act on.
        """
        fields = call.model_dump() if hasattr(call, "model_dump") else call
        if not isinstance(fields, Mapping) or not isinstance(fields.get("function"), Mapping):
            raise InputError(f"Pass one entry of a message's `tool_calls`; got {call!r:.80}.")
        function = fields["function"]
        if function.get("name") == NAME:
            result = self.check(_draft(function.get("arguments")))
        else:
            result = refusal(NO_SUCH_TOOL)
        return {"role": "tool", "tool_call_id": fields.get("id", ""), "content": json.dumps(result)}

    def check(self, output: Any) -> dict[str, Any]:
        """`passed`, `covered`, `reasons` and `error` for a draft, fit to show to the model."""
        if isinstance(output, dict | list | int | float):  # Models often leave JSON unquoted.
            output = json.dumps(output, ensure_ascii=False)
        if not isinstance(output, str):
            return refusal('The arguments must be a JSON object: {"output": "your draft"}.')
        with self._lock:
            if not self._calls_left:
                return refusal("No checks are left for this problem. Submit your best draft.")
            self._calls_left -= 1
        try:
            verdict = self._verifier.verify(self._query, output, self._context)
        except InputError as error:  # The query and the context were accepted by `bind`.
            return refusal(str(error))
        return feedback(verdict, self._context)


def bind(
    verifier: Verifier | Hybrid, query: Any, context: Mapping[str, Any] | None
) -> tuple[str, dict[str, Any]]:
    """The caller's side of a problem. Its faults are raised now, as the model cannot mend them."""
    if not isinstance(verifier, Verifier | Hybrid):
        raise InputError(
            f"Pass a verifier, such as autopyverifier.load(FOLDER), or a hybrid; got {verifier!r}."
        )
    text, _, values = make_arguments(query, "", context)
    code = _code_of(verifier)
    needs = code.needs if code else ()
    if missing := [field for field in needs if values.get(field) is None]:
        raise InputError(f"The verifier needs {', '.join(map(repr, missing))} in the context.")
    return text, values


def require_count(name: str, value: int) -> None:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1; got {value!r}.")


def describe(verifier: Verifier | Hybrid) -> str:
    """What the model reads about the tool. Some APIs allow it 1,024 characters."""
    code = _code_of(verifier)
    task = " ".join((code.card.get("task") or "").split()) if code else ""
    return (
        "Check a draft before you submit it. Returns `passed`, the `reasons` if it failed, and "
        "`covered`, which is false if the verdict is only a best guess. Calls are limited."
    ) + (f" What is checked: {task[:700]}" if task else "")


def schema(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _code_of(verifier: Verifier | Hybrid) -> Verifier | None:
    """An adaptive hybrid has none until it has learned."""
    return verifier.verifier if isinstance(verifier, Hybrid) else verifier


def _draft(arguments: Any) -> Any:
    try:
        parsed = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return None
    return parsed.get("output") if isinstance(parsed, Mapping) else None
