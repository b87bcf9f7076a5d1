"""Compare JSON values: under a fixed form, or by naming each leniency that they would need."""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from autopyverifier.toolkit._finding import (
    DIFFERENT,
    UNREAD,
    Finding,
    Leniencies,
    is_excused,
    settled,
)
from autopyverifier.toolkit._overlap import same_words
from autopyverifier.toolkit._text import texts, words

__all__ = ["exact_form", "loose_form", "same_json", "share_of_fields", "tidy_form"]

Form = Callable[[Any], Any]

ABSENT = LookupError("absent")  # It equals no JSON value, and prints as a word.
# A number with its sign, its point and whatever parts its digits, or one other character.
TEXT_PIECE = re.compile(r"((?:(?<!\w)[-.]+)?\d(?:[\s_,./'\"-]{0,9}\d)*|[^\s_,./'\"-])")


class Unevaluated(str):
    """The source of an argument that would have to be worked out, such as `2 * 3`."""


def paired_leaves(value: Any, expected: Any) -> list[tuple[Any, Any, str]]:
    """Each plain value with the expected one and their path, as far as their shapes agree."""
    pending, leaves = [(value, expected, "")], []
    for ours, theirs, path in pending:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            for key in {**theirs, **ours}:
                pending.append((ours.get(key, ABSENT), theirs.get(key, ABSENT), f"{path}.{key}"))
        elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
            pending += [(item, theirs[i], f"{path}[{i}]") for i, item in enumerate(ours)]
        else:
            leaves.append((ours, theirs, path.lstrip(".")))
    return leaves


def exact_form(value: Any) -> Any:
    """A value as it is, except that true is not 1."""
    return isinstance(value, bool), value


def tidy_form(value: Any) -> Any:
    """A value without the case, separators and quotes of its text. Those among digits stay."""
    if isinstance(value, str):
        return "".join(TEXT_PIECE.findall(value.casefold())) or value
    return exact_form(value)


def loose_form(value: Any) -> Any:
    """As `tidy_form`, and a number or truth value is the same in quotes."""
    spelt = value.strip().lower() if isinstance(value, str) else ""
    if re.fullmatch(r"true|false|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?", spelt):
        value = json.loads(spelt)
    return tidy_form(value)


def same_json(value: Any, expected: Any, form: Form = exact_form) -> bool:
    """Whether two JSON values are equal, with their plain values compared in the given form."""
    return all(form(ours) == form(theirs) for ours, theirs, _ in paired_leaves(value, expected))


def share_of_fields(value: Any, expected: Any, form: Form = exact_form) -> float:
    """The share of the expected values, nested ones too, that are in their place."""
    leaves = paired_leaves(value, expected)
    alike = [form(ours) == form(theirs) for ours, theirs, _ in leaves if theirs is not ABSENT]
    return sum(alike) / len(alike) if alike else 1


def json_finding(value: Any, expected: Any, leniencies: Leniencies) -> Finding | None:
    """Whether two JSON values are the same, and the first place where they are not."""
    return leaves_finding(paired_leaves(value, expected), leniencies, (value, expected))


def leaves_finding(leaves: list[Any], leniencies: Leniencies, whole: Any) -> Finding | None:
    """One value that plainly differs decides, whatever is left open about the others."""
    differences: set[str] = set()
    for leaf in reversed(leaves):
        needed = leaf_differences(*leaf[:2])
        if DIFFERENT in needed:
            return settled(needed, leniencies, *leaf)
        if not is_excused(needed, leniencies):
            whole = leaf
        differences |= needed
    return settled(differences, leniencies, *whole)


def leaf_differences(ours: Any, theirs: Any) -> set[str]:
    """Case is one leniency, and so is each change of separators, such as "a-a for a_a"."""
    if exact_form(ours) == exact_form(theirs):
        return set()
    if isinstance(ours, Unevaluated) and theirs is not ABSENT:
        return {UNREAD}
    if not (isinstance(ours, str) and isinstance(theirs, str)):
        return {"text: quoted value" if loose_form(ours) == loose_form(theirs) else DIFFERENT}
    if tidy_form(ours) != tidy_form(theirs):
        bare, wanted = (re.sub(r"[\s_,./'\"-]", "", text.casefold()) for text in (ours, theirs))
        return {UNREAD if bare and bare == wanted else DIFFERENT}
    parts, wanted_parts = TEXT_PIECE.split(ours), TEXT_PIECE.split(theirs)
    differences = {"text: case"} if parts[1::2] != wanted_parts[1::2] else set()
    kinds = ["", *("a" if piece[-1].isalnum() else "+" for piece in parts[1::2]), ""]
    for i, gaps in enumerate(zip(parts[::2], wanted_parts[::2])):  # noqa: B905 - for Python 3.9
        if gaps[0] != gaps[1]:
            first, second = sorted(kinds[i] + gap + kinds[i + 1] for gap in gaps)
            differences.add(f"text: {first} for {second}")
    return differences


def wording_finding(text: str, accepted: Any, leniencies: Leniencies) -> Finding | None:
    """Whether a text has the words of one that is accepted, and no others."""
    options = texts(accepted)
    alike = [option for option in options if same_words(text, option)]
    if not alike:
        return settled({DIFFERENT if options else UNREAD}, leniencies, text, accepted)
    needed = min((wording_differences(text, one) for one in alike), key=len)
    return settled(needed, leniencies, text, alike[0])


def wording_differences(ours: str, theirs: str) -> set[str]:
    """Between texts with the same words: capitals, articles, and each sign or accented letter."""
    signs, wanted = (Counter(re.findall(r"[^a-z\d\s]", text.lower())) for text in (ours, theirs))
    differences = {f"sign {sign}" for sign, _ in signs.items() ^ wanted.items()}
    if words(ours) != words(theirs):
        differences.add("articles")
    if list(filter(str.isupper, ours)) != list(filter(str.isupper, theirs)):
        differences.add("capitals")
    return differences
