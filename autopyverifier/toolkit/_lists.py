"""The differences between two lists that a relation finds alike but for case and separators."""

import re
from collections.abc import Callable
from typing import Any

from autopyverifier.toolkit._collections import folded
from autopyverifier.toolkit._finding import DIFFERENT, Leniencies, settled

# What the readers of lists pass over.
SEPARATOR = re.compile(r"""[],;:!'"`$&\\|(){}[\n→，、。；‘’“”]|->|\.(?!\d)|\band\b""")
PHRASE = re.compile(r"\b\w+(?: \w+)+")


def list_finding(
    relation: Callable[..., bool],
    answer: Any,
    given: Any,
    written: str,
    source: Any,
    leniencies: Leniencies,
) -> float | None:
    """Whether a relation holds between two lists, which were read from `written` and `source`.

    It is false on a row that is given no such list.
    """
    if given is None:
        return False
    if answer is None:
        return None
    if not relation(folded(answer), folded(given)):
        return settled({DIFFERENT}, leniencies, answer, given)
    differences = layout_differences(written, str(source)) if written else set()
    if not relation(answer, given):
        differences.add("capitals")
    return settled(differences, leniencies, answer, given)


def layout_differences(*pair: str) -> set[str]:
    """Each separator that only one text has, and whether they part their words in other places."""
    signs, wanted = (set(SEPARATOR.findall(text)) for text in pair)
    differences = {f"separator {sign}" for sign in signs ^ wanted}
    phrases, others = (set(PHRASE.findall(SEPARATOR.sub(",", text.casefold()))) for text in pair)
    return differences if phrases == others else differences | {"words grouped otherwise"}
