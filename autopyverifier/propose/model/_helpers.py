"""List the toolkit's helpers for a prompt."""

import inspect
import re

from autopyverifier import toolkit

_ALREADY_APPLIED = ("as_text", "chat_text", "reply_of", "cell")


def describe_helpers(*, documented: bool) -> str:
    """A line for each helper: its signature, and if `documented` its result and summary."""
    helpers = [getattr(toolkit, name) for name in toolkit.__all__ if name not in _ALREADY_APPLIED]
    lines = []
    for helper in filter(callable, helpers):
        signature = inspect.signature(helper)
        parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        line = f"{helper.__name__}{signature.replace(parameters=parameters)}"
        summary = " ".join((helper.__doc__ or "").partition("\n\n")[0].split())
        lines.append(f"{line}  # {summary}" if documented else line.partition(" -> ")[0])
    # A function's address would defeat the reply cache.
    return re.sub(r"<function (\w+) at \w+>|(?:\w+\.)+(?=[A-Z])", r"\1", "\n".join(lines))
