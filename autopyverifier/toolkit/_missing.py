"""What counts as having no reference, and how a dataset may wrap one."""

from typing import Any

NO_VALUE = "nan <na> #n/a #name? #value! #ref! #div/0! #num! #null!"


def is_missing(value: Any) -> bool:
    """Whether a field holds nothing: None, NaN, blank text, #N/A, {}, or a list of only those."""
    if isinstance(value, (list, tuple)):
        return all(map(is_missing, value))
    text = str(value).strip().lower()
    return value is None or value == {} or text == "" or text in NO_VALUE.split()


def unwrap_reference(reference: Any) -> Any:
    """The `ground_truth` of an object such as {"style": "rule", "ground_truth": "42"}."""
    if isinstance(reference, dict) and "ground_truth" in reference:
        return reference["ground_truth"]
    return reference
