"""Turn any Python value into plain JSON, within the limits on size and nesting."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from autopyverifier.errors import InputError

MAX_ROW_CHARS = 16_000_000
MAX_DEPTH = 100
_MAX_INTEGER_BITS = 14_000  # Python refuses to write an integer of over 4,300 digits.

# Python and pandas write NaN for a missing value, though JSON has no such word.
DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)

TOO_LARGE = (
    f"the row is larger than the limit of {MAX_ROW_CHARS:,} characters. Shorten it or leave it out."
)
TOO_MANY_DIGITS = "a number has too many digits. Give it as text."
TOO_DEEP = (
    f"the row is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it or leave it out."
)


def make_arguments(
    query: object, output: object, context: object = None
) -> tuple[str, str, dict[str, Any]]:
    """What a check is called with: messages as text, and the context as plain JSON.

    A context field that is null or NaN is left out, since tables pad missing fields that way.
    """
    copier = Copier()
    fields = copier.copy(context, depth=-1)
    if not isinstance(fields, dict | None):
        raise InputError(
            f"context must be a dict, not {type(context).__name__}. "
            'To give a reference, pass {"reference": ...}.'
        )
    present = {key: value for key, value in (fields or {}).items() if value is not None}
    return to_text(copier.copy(query)), to_text(copier.copy(output)), unwrapped(present)


def to_text(value: Any) -> str:
    """The toolkit's `as_text`. The toolkit is slow to import, and plain text does not need it."""
    if value is None or type(value) is str:
        return value or ""
    from autopyverifier.toolkit._messages import as_text

    try:
        return as_text(value)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None


def not_a_message(output: object) -> str:
    """If an output is an object that can only be read as JSON data, the error that says so.

    It is for a verifier whose dev set held no JSON, to which such an object is a mistake.
    """
    items = output if isinstance(output, list | tuple) else [output]
    if not any(isinstance(item, Mapping) for item in items):
        return ""
    from autopyverifier.toolkit._messages import as_text

    try:
        as_text(Copier().copy(output), data=False)
    except ValueError as error:
        return str(error)
    return ""


def unwrapped(context: dict[str, Any]) -> dict[str, Any]:
    """The context, with its reference out of a dataset's wrapper, as the script reads it."""
    if type(context.get("reference")) is not dict:
        return context
    from autopyverifier.toolkit._missing import unwrap_reference

    return context | {"reference": unwrap_reference(context["reference"])}


class Copier:
    """Copies the values of one row, and stops as soon as they pass a limit."""

    def __init__(self) -> None:
        self._room = MAX_ROW_CHARS

    def copy(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        self._room -= len(value) if kind is str and value else 2
        if self._room < 0:
            raise InputError(TOO_LARGE)
        if kind is str or kind is bool or value is None:
            return value
        if kind is int:
            if value.bit_length() > _MAX_INTEGER_BITS:
                raise InputError(TOO_MANY_DIGITS)
            return value
        if kind is float:
            return value if math.isfinite(value) else None
        if depth >= MAX_DEPTH:
            raise InputError(TOO_DEEP)
        if kind is list or kind is tuple:
            return [self.copy(item, depth + 1) for item in value]
        if kind is dict:
            return {
                to_text(self.copy(key, depth + 1)): self.copy(item, depth + 1)
                for key, item in value.items()
            }
        return self.copy(_simpler(value), depth + 1)


def _simpler(value: Any) -> Any:
    """The nearest built-in value, found without importing the libraries that make the others."""
    name = type(value).__name__
    if name in (
        "NAType",
        "NaTType",
        "datetime64",
        "Decimal",
        "Fraction",
        "UUID",
        "timedelta",
        "Timedelta",
    ):
        return None if str(value) in ("<NA>", "NaN", "NaT") else str(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return dict(value)
    for method in ("tolist", "isoformat", "model_dump"):  # Arrays, dates and Pydantic models.
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, str):
        return str.__str__(value)
    kind: Any
    for kind in (list, tuple, int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    raise InputError(
        f"a value of type {name} is not JSON, and not UTF-8. Give text, a number, a list or a dict."
    )


def plain_scalar(value: Any) -> Any:
    """A NumPy or pandas scalar as Python's own, NaN as None, and anything else untouched."""
    if type(value).__module__.startswith(("numpy", "pandas")) and not hasattr(value, "__len__"):
        with suppress(InputError):
            value = _simpler(value)
    return None if isinstance(value, float) and math.isnan(value) else value
