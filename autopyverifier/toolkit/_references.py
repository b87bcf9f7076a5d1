"""Read a reference as the answers that it accepts."""

import json
import re
from contextlib import suppress
from typing import Any

from autopyverifier.toolkit._marks import marked_texts
from autopyverifier.toolkit._missing import is_missing

__all__ = ["accepted_answers"]

# The keys of an object that hold answers: "answer", "gold_answers", "normalized_aliases".
ANSWER_KEY = re.compile(
    r"""(?ix) (?:(?:final|gold|correct|expected|accepted|normali[sz]ed|reference|short)[_\ ]?)?
    (?:answer|ground_?truth|target|gold|reference|expected|alias)(?:e?s)?"""
)
# Keys that hold the answer only where no key names it.
VALUE_KEY = re.compile(r"(?i)(?:normali[sz]ed_)?(?:value|text|label|span|name|solution)s?")
ANSWER_MARK = re.compile(r"\\boxed|\\fbox|####|<answer>|[Aa]nswer(?: is\b|:)")


def accepted_answers(reference: Any) -> list[str]:
    """Each answer that a reference accepts: a text, a list, an object, or JSON text of those.

    Of an object only the keys that name an answer count, and of a worked solution only its mark.
    """
    if isinstance(reference, str) and reference.lstrip().startswith(('{"', '["')):
        with suppress(ValueError, RecursionError):
            reference = json.loads(reference)
    if isinstance(reference, dict):
        keys = [key for key in reference if ANSWER_KEY.fullmatch(str(key))]
        if all("alias" in key for key in keys):
            keys = [key for key in reference if VALUE_KEY.fullmatch(str(key))] + keys
        return accepted_answers([reference[key] for key in keys])
    if isinstance(reference, (list, tuple)):
        return [answer for item in reference for answer in accepted_answers(item)]
    text = str(reference)
    if ANSWER_MARK.search(text):
        text = "; ".join(marked_texts(text.strip())) or text
    return [] if reference is None or is_missing(text) else [text]
