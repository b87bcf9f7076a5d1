"""The programs that label the shipped sets."""

import json
import re
from decimal import Decimal
from typing import Any

NUMBER = re.compile(r"(?<![\w.])(?:(?<!\))-\$?)?\d+(?:,\d{3})*(?:\.\d+)?")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
ASIDE = re.compile(r"\([^()=]*[a-z][^()=]*\)")
# After an answer, these words lead back to the givens: "3 days to walk 15 miles".
AFTERTHOUGHT = re.compile(
    r"\b(?:to walk|to cover|among|after|because|since|as|than|out of)\b(?!.*, so\b)[^=]*$"
)
FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


def final_number(output: str) -> Decimal | None:
    """The last number of the last sentence that has one, asides and afterthoughts apart."""
    sentences = SENTENCE_END.split(output.strip())
    if not re.search(r"\d|[.!?]\W*$", sentences[-1]):
        return None  # cut off in mid-sentence, before any conclusion
    for sentence in reversed(sentences):
        if numbers := NUMBER.findall(_without_afterthought(ASIDE.sub("", sentence))):
            return Decimal(re.sub("[$,]", "", numbers[-1]))
    return None


def _without_afterthought(sentence: str) -> str:
    first = NUMBER.search(sentence)
    tail = first and AFTERTHOUGHT.search(sentence, first.end())
    return sentence[: tail.start()] if tail else sentence


def answers_correctly(output: str, reference: str) -> bool:
    """Whether the output's final number is the reference."""
    return final_number(output) == Decimal(reference)


def extracts_correctly(output: str, reference: dict[str, Any]) -> bool:
    """Whether the output is the reference as JSON, but for a fence, key order and value case."""
    text = output.strip()
    if fenced := FENCED.fullmatch(text):
        text = fenced[1]
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)  # a dict would hide a repeated key
    except ValueError:
        return False
    return (
        isinstance(pairs, tuple)
        and sorted(key for key, _ in pairs) == sorted(reference)
        and all(_fold(value) == _fold(reference[key]) for key, value in pairs)
    )


def _fold(value: object) -> object:
    return value.casefold() if isinstance(value, str) else value
