"""Find which of a few fixed answers a reply gives: a letter, yes or no, or a class label.

Each `committed_` reader gives "" for a hedge or a withdrawal, and None if it could read no answer.
"""

import re
from collections.abc import Iterable
from typing import Any

from autopyverifier.toolkit._answers import after_thinking, closing_sentence
from autopyverifier.toolkit._marks import standing_answers
from autopyverifier.toolkit._plain import WITHDRAWAL
from autopyverifier.toolkit._references import accepted_answers
from autopyverifier.toolkit._text import opening, words

__all__ = [
    "chosen_label",
    "chosen_option",
    "committed_choice",
    "committed_label",
    "committed_yes_no",
    "final_choice",
    "final_yes_no",
    "same_choice",
]

# A capital that is no word: not the "A" of "A cat", nor the "I" of "I think".
LETTER = r"(?a)\b(?:[B-HJ]|A(?! (?!and|or|is|because|since|as\b)[a-z])|I(?! [a-z]|'))\b"
# "B is correct", "A and C are right", "I would go with D".
ENDORSED_LETTER = re.compile(
    r"""( (?:\(?\b[A-J]\)?(?:,|\ and|\ or)\ ){0,9} \(?\b[A-J]\b\)? )
        \ (?:is|are)\ (?:the\ )?(?:correct|right|best)
    | (?<!not\ )(?<!n't\ ) \b(?:go\ with|choose|pick|select)\ (?:option\ )?
        (\(?[A-J]\b[^.\n]{0,40})""",
    re.X,
)
# A reply that opens with its choice and goes on to the reason: "C, since A is too small".
OPENING_LETTER = re.compile(r"\W{0,3}(?:Option )?([A-J])\W{0,3}(?:[,;–—-] ?[a-z]|because|since).*")
# What a choice is set against, and the reason for it: "B, not C"; "B, since A is too small".
AFTER_CHOICE = re.compile(
    r"""(?:,\ (?:and\ |but\ )?not | \brather\ than | \binstead\ of) \b [^,.;\n]{0,40}
    | (?<=\W) (?:since|because|as(?!\ well)|whereas|while) \ (?:(?!\bor\ \(?[A-J]\b).)*""",
    re.X,
)
UNDECIDED = re.compile(
    r"""\b(?:or|[Nn]ot|maybe|perhaps) \W{1,3} (?:option\ )? [A-J]\b
    | ^.{0,9} \b[A-J]\)? \ is\ (?:wrong|not|inc)""",
    re.X,
)
# "(B) Paris" or "B. Paris" in a query, on its own line or up to the next option.
OPTION = re.compile(
    r"(?m)(?:^ {0,8}\(?|(?<=\s)\(|(?<=\s)(?=[A-J]\)))([A-Ja-j])[).:] (.+?)(?= \(?[A-Ja-j]\) |$)"
)
# Before most words, "no" is not an answer: "no one", "no doubt".
YES_OR_NO = r"(?i)\b(not )?(yes|true|false|no(?! (?!(?:or|and|i|it|he|she|the|they|there)\b)\w))\b"
# "No, that is wrong" rejects the query's claim, and not the reply's own answer.
DISAGREEMENT = re.compile(rf"(?x) ((?:^|:|\bis) \W{{0,4}} (?i:no|false)) \W{{1,5}} {WITHDRAWAL}")
# "Label: positive", or a field of a JSON object.
NAMED_VALUE = re.compile(r'(?m)(?:^|[{,] ?)[\W_]{0,4}\w[\w ]{0,24}["*]{0,2}: ?(.{1,40}?)(?=,|$)')


def committed_choice(reply: str, query: str = "") -> str | None:
    """The letters that a reply picks, by letter or by an option's text: "B", or "AC" for two."""
    marked, standing = standing_answers(reply)
    if "" in marked:
        return ""
    listed: list[tuple[str, str]] = OPTION.findall(query)
    options = {letter.upper(): words(text) for letter, text in listed}
    said = words("; ".join(marked) or standing)
    worded = [letter for letter, text in options.items() if said and text == said]
    if len(worded) == 1:
        return worded[0]
    phrases = marked or phrases_with_letters(standing)
    letters = letters_chosen(", ".join(phrases))
    if letters is not None:
        return letters
    return option_named("; ".join(marked) or closing_sentence(standing, r"\w"), options)


def phrases_with_letters(reply: str) -> list[str]:
    """Where a reply without a marked answer makes its choice."""
    if re.fullmatch(r"[A-J\W]+", reply):
        return [reply]
    endorsed = ["".join(found) for found in ENDORSED_LETTER.findall(reply)]
    first = OPENING_LETTER.match(reply)
    if endorsed:
        return endorsed + ([first[1]] if first else [])
    if first:
        return [first[0]]
    alone = re.findall(r"(?m)^\W{0,3}([A-J])\W{0,3}$", reply)
    listed = re.findall(r"(?m)^\W{0,3}([A-J])[).:](?!\w)", reply)
    closing = closing_sentence(reply, LETTER)
    if len(listed) > 1 and re.match(r"(?:So|Thus|Hence|Therefore)\b", closing):
        return [closing]  # The options were gone through before the choice.
    return alone or listed or [closing]


def letters_chosen(phrase: str) -> str | None:
    phrase = AFTER_CHOICE.sub("", re.sub(r"\\[a-z]+", "", phrase[:2000]))
    if re.fullmatch(r"\W*[a-j]\W*|[A-J]{2,5}", phrase):
        phrase = ",".join(phrase.upper())
    phrase = re.sub(r"(?<!\w)\([a-j]\)", lambda label: label[0].upper(), phrase)
    if UNDECIDED.search(phrase):
        return ""
    # A letter that opens the phrase is followed by its option's text, which may hold capitals.
    labels = {"".join(found) for found in re.findall(r"(?<![\w'])([A-J])\)|^([A-J])[.:] ", phrase)}
    if not labels or not re.search("[a-z]{3}", re.sub(r"\band\b", "", phrase)):
        labels = set(re.findall(LETTER, phrase))
    return "".join(sorted(labels)) or None


def option_named(phrase: str, options: dict[str, tuple[str, ...]]) -> str | None:
    """The letter of the one option whose text the phrase asserts."""
    letter_for = {" ".join(text): letter for letter, text in options.items() if text}
    named = labels_asserted(phrase, letter_for) if letter_for else set()
    if len(named) > 1:
        return ""
    return letter_for[named.pop()] if named else None


def same_choice(choice: str | None, reference: Any, query: str = "") -> bool:
    """Whether the letters chosen are those of the reference, which may be an option's text."""
    accepted = [committed_choice(answer, query) for answer in accepted_answers(reference)]
    return bool(choice) and choice in accepted


def committed_yes_no(reply: str) -> str | None:
    """The reply's verdict: "yes" for yes or true, and "no" for no or false."""
    marked, standing = standing_answers(DISAGREEMENT.sub(r"\1", reply))
    if "" in marked:
        return ""
    start = re.match(r"\W*(?:yes|no|true|false)\b(?! (?!or|and)\w)[^.\n]{0,12}", standing, re.I)
    phrases = marked or [start[0] if start else "", closing_sentence(standing, YES_OR_NO)]
    verdicts = set()
    for negation, word in re.findall(YES_OR_NO, ";".join(phrases).lower()):
        is_yes = word in ("yes", "true")
        verdicts.add("no" if is_yes == bool(negation) else "yes")
    if len(verdicts) > 1:
        return ""
    return verdicts.pop() if verdicts else None


def committed_label(reply: str, labels: Iterable[str]) -> str | None:
    """The one of these class labels that the reply gives."""
    names = {" ".join(words(label)): label for label in labels if words(label)}
    marked, standing = standing_answers(DISAGREEMENT.sub(r"\1", reply))
    if not any(marked) and names.keys() & {"wrong", "incorrect"}:
        marked, standing = [], reply  # "That is incorrect" is then an answer, and no withdrawal.
    if "" in marked:
        return ""
    fields = [value for value in NAMED_VALUE.findall(standing) if " ".join(words(value)) in names]
    first = opening(standing)
    opens_with_label = " ".join(words(re.split(r"[,:(]| - ", first)[0])) in names
    leading = [first] if opens_with_label else []
    for phrases in (marked, fields, leading, [closing_sentence(standing, r"\w")], [standing]):
        if names and (said := labels_asserted(";".join(phrases), names)):
            return names[said.pop()] if len(said) == 1 else ""
    return None


def labels_asserted(phrase: str, names: Iterable[str]) -> set[str]:
    """The names that a phrase gives and does not reject. Of two that overlap, the longer counts."""
    longest_first = sorted(names, key=len, reverse=True)
    name = "|".join(r"no(?! (?!or\b)\w)" if n == "no" else re.escape(n) for n in longest_first)
    rejection = r"(?:not|\w{1,9}n't|neither|nor|than|instead of) (?:\w{1,20} ){0,2}?"
    clauses = ", ".join(" ".join(words(c)) for c in re.split(r"[,;:!?\n]|\.\s| but ", phrase))
    found = re.findall(rf"(?<![^ ])({rejection})??({name})(?![^ ,])", clauses)
    return {label for rejected, label in found if not rejected}


def final_choice(text: str) -> str | None:
    """The option letters that the text picks, in order: "B", or "AC" for several."""
    return committed_choice(after_thinking(text)) or None


def chosen_option(text: str, query: str) -> str | None:
    """The letter of the query's option that the text picks, by its wording or by its letter."""
    return committed_choice(after_thinking(text), query) or None


def final_yes_no(text: str) -> bool | None:
    """True for yes or true, False for no or false, None if the text says neither or both."""
    verdict = committed_yes_no(after_thinking(text))
    return verdict == "yes" if verdict else None


def chosen_label(text: str, labels: Iterable[str]) -> str | None:
    """The one of these class labels that the text gives. None if it gives none, or several."""
    return committed_label(after_thinking(text), labels) or None
