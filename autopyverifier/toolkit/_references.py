"""Read a reference as the answers that it accepts."""

import json
import re
from contextlib import suppress
from typing import Any

from autopyverifier.toolkit._marks import standing_answers
from autopyverifier.toolkit._missing import is_missing

__all__ = ["accepted_answers"]

# The keys of an object that hold answers: "answer", "gold_answers", "normalized_aliases", "text".
ANSWER_KEY = re.compile(
    r"""(?ix) (?:(?:final|gold|correct|expected|accepted|normali[sz]ed|reference|short)[_\ ]?)?
    (?:answer|ground_?truth|target|gold|reference|expected|label|value|text|alias|span)(?:e?s)?"""
)
ANSWER_MARK = re.compile(r"\\boxed|\\fbox|####|<answer>|[Aa]nswer(?: is\b|:)")


def accepted_answers(reference: Any) -> list[str]:
    """Each answer that a reference accepts: a text, a list, an object, or JSON text of those.

    Of an object only the keys that name an answer count, and of a worked solution only its mark.
    """
    if isinstance(reference, str) and reference.lstrip().startswith(('{"', '["')):
        with suppress(ValueError, RecursionError):
            reference = json.loads(reference)
    if isinstance(reference, dict):
        named = [value for key, value in reference.items() if ANSWER_KEY.fullmatch(str(key))]
        return accepted_answers(named)
    if isinstance(reference, (list, tuple)):
        return [answer for item in reference for answer in accepted_answers(item)]
    text = str(reference)
    if ANSWER_MARK.search(text):
        text = "; ".join(standing_answers(text.strip())[0]) or text
    return [] if reference is None or is_missing(text) else [text]
