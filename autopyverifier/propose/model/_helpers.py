"""List the toolkit's helpers that could apply to some rows."""

import inspect
import re
from collections.abc import Callable, Sequence

from autopyverifier import toolkit
from autopyverifier.rows import Row

_SAMPLE = 100
_LEAST_SHARE = 0.05
_LONG_QUERY = 300  # Characters. Such a query may hold a source.
_ALREADY_APPLIED = ("_chat", "_messages", "_reply")
_CALL = re.compile(r"""["'](?:name|function|tool)["']\s*:|<tool|\w\(\w+=""")
_OPTION = re.compile(r"(?i)(?:^|\s)\(?b[.):]\s")
_STRUCTURE = re.compile(r"""[{\[]\s*["'\[{]|\bdef \w+\(""")


def _has_calls(row: Row) -> bool:
    return bool(_CALL.search(row.output))


def _has_structure(row: Row) -> bool:
    return bool(_STRUCTURE.search(row.output))


def _has_options(row: Row) -> bool:
    reference = toolkit.joined(row.context.get("reference"))
    return bool(_OPTION.search(row.query)) or reference.isalpha()


def _has_numbers(row: Row) -> bool:
    texts = (row.output, toolkit.joined(row.query, row.context))
    return all(re.search(r"\d", text) for text in texts)


def _has_text_to_compare(row: Row) -> bool:
    return len(row.query) > _LONG_QUERY or bool(
        re.search(r"[^\W\d]{3}", toolkit.joined(row.context))
    )


# The sign that a row needs a module of the toolkit. Any other module is always listed.
SIGNS: dict[str, Callable[[Row], bool]] = {
    "_calls": _has_calls,
    "_schemas": lambda row: _has_calls(row) or _has_structure(row),
    "_structures": lambda row: _has_calls(row) or _has_structure(row),
    "_choices": _has_options,
    "_equivalence": _has_numbers,
    "_expressions": _has_numbers,
    "_facts": _has_text_to_compare,
    "_overlap": _has_text_to_compare,
}


def helper_lines(rows: Sequence[Row], *, documented: bool) -> list[str]:
    """Each helper's signature, and if `documented` its result and summary."""
    sample = rows[:: max(len(rows) // _SAMPLE, 1)]
    left_out = set(_ALREADY_APPLIED)
    for module, has_sign in SIGNS.items():
        if sum(map(has_sign, sample)) < _LEAST_SHARE * len(sample):
            left_out.add(module)
    helpers = [getattr(toolkit, name) for name in toolkit.__all__]
    return [
        _describe(helper, documented)
        for helper in filter(callable, helpers)
        if helper.__module__.rpartition(".")[2] not in left_out
    ]


def _describe(helper: Callable[..., object], documented: bool) -> str:
    signature = inspect.signature(helper)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    signature = signature.replace(parameters=parameters)
    if documented:
        summary = (inspect.getdoc(helper) or "").partition("\n\n")[0]
        text = f"{signature}  # {' '.join(summary.split())}".replace("typing.", "")
    else:
        text = str(signature.replace(return_annotation=signature.empty))
    return helper.__name__ + re.sub(r"<function (\w+) at \w+>", r"\1", text)
