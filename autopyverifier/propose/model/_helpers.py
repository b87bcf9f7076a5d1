"""List the toolkit's helpers that could apply to some rows."""

import inspect
import re
from collections.abc import Callable, Sequence

from autopyverifier import toolkit
from autopyverifier.rows import Row

_SAMPLE = 100
_LEAST_SHARE = 0.05
_LONG_QUERY = 300  # Characters. Such a query may hold a source.
_ALREADY_APPLIED = ("as_text", "chat_text", "reply_of", "after_thinking", "cell")


def _has_calls(row: Row) -> bool:
    return bool(re.search(r"""["'](?:name|function|tool)["']\s*:|<tool|\w\(\w+=""", row.output))


def _has_json(row: Row) -> bool:
    return _has_calls(row) or bool(re.search(r"""\{\s*["']|\[\s*[\[{]""", row.output))


def _has_code(row: Row) -> bool:
    return bool(re.search(r"```|\bdef \w+\(|\breturn\b", row.output))


def _has_options(row: Row) -> bool:
    reference = toolkit.joined(row.context.get("reference"))
    return bool(re.search(r"(?i)(?:^|\s)\(?b[.):]\s", row.query)) or reference.isalpha()


def _has_numbers(row: Row) -> bool:
    texts = (row.output, toolkit.joined(row.query, row.context))
    return all(re.search(r"\d", text) for text in texts)


def _has_text_to_compare(row: Row) -> bool:
    has_words = re.search(r"[^\W\d]{3}", toolkit.joined(row.context))
    return bool(has_words) or len(row.query) > _LONG_QUERY


def _has_context(row: Row) -> bool:
    return bool(row.context)


# A helper whose name or parameters have one of these words needs rows with this sign.
_NEEDS: dict[str, Callable[[Row], bool]] = {
    "calls tools": _has_calls,
    "json schema form": _has_json,
    "code python functions": _has_code,
    "choice option label labels yes": _has_options,
    "number numbers maths formula equations arithmetic expression operands": _has_numbers,
    "target source": _has_text_to_compare,
    "reference expected field rules requirements": _has_context,
}


def helper_lines(rows: Sequence[Row], *, documented: bool) -> list[str]:
    """Each helper's signature, and if `documented` its result and summary."""
    sample = rows[:: max(len(rows) // _SAMPLE, 1)]
    useless: set[str] = set()
    for words, has_sign in _NEEDS.items():
        if sum(map(has_sign, sample)) < _LEAST_SHARE * len(sample):
            useless.update(words.split())
    helpers = [getattr(toolkit, name) for name in toolkit.__all__ if name not in _ALREADY_APPLIED]
    return [
        _describe(helper, documented)
        for helper in filter(callable, helpers)
        if useless.isdisjoint([*helper.__name__.split("_"), *inspect.signature(helper).parameters])
    ]


def _describe(helper: Callable[..., object], documented: bool) -> str:
    signature = inspect.signature(helper)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    signature = signature.replace(parameters=parameters)
    if documented:
        summary = (inspect.getdoc(helper) or "").partition("\n\n")[0]
        text = f"{signature}  # {' '.join(summary.split())}"
        text = text.replace("typing.", "").replace("collections.abc.", "")
    else:
        text = str(signature.replace(return_annotation=signature.empty))
    return helper.__name__ + re.sub(r"<function (\w+) at \w+>", r"\1", text)
