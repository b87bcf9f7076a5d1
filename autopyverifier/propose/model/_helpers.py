"""List the toolkit's helpers for a prompt."""

import inspect
import re

from autopyverifier import toolkit

_ALREADY_APPLIED = ("as_text", "chat_text", "reply_of", "cell")


def describe_helpers(room: int) -> str:
    """A line for each helper: its signature and, if there is room for all, result and summary."""
    lines = []
    for name in toolkit.__all__:
        helper = getattr(toolkit, name)
        if callable(helper) and name not in _ALREADY_APPLIED:
            signature = inspect.signature(helper)
            bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
            summary = " ".join((helper.__doc__ or "").partition("\n\n")[0].split())
            lines.append(f"{name}{signature.replace(parameters=bare)}  # {summary}")
    # A function's address would defeat the reply cache.
    text = re.sub(r"<function (\w+) at \w+>|(?:\w+\.)+(?=[A-Z])", r"\1", "\n".join(lines))
    return text if len(text) <= room else re.sub("( -> |  # ).*", "", text)
