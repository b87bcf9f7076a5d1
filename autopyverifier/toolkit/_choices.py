"""Find which of a few fixed answers an output gives: a letter, yes or no, or a class label."""

import re
from collections.abc import Iterable

from autopyverifier.toolkit._answers import (
    after_thinking,
    closing_sentence,
    final_answer,
    marked_answers,
)
from autopyverifier.toolkit._text import opening, words

__all__ = ["chosen_label", "chosen_option", "final_choice", "final_yes_no"]

LETTER = r"(?a)\b(?:[B-HJ]|A(?! (?!and|or|is|because|since)[a-z])|I(?! [a-z]|'))\b"
ENDORSED_LETTER = re.compile(
    r"((?:\(?\b[A-J]\)?(?:,| and| or) ){0,9}\(?\b[A-J]\b\)?)"
    r" (?:is|are) (?:the )?(?:correct|right|best)"
    r"|(?<!not )(?<!n't )\b(?:go with|choose|pick|select) (?:option )?(\(?[A-J]\b[^.\n]{0,40})"
)
# What a choice is set against: "B, not C" and "B rather than C" both choose B.
CONTRAST = re.compile(r"(?:, (?:and |but )?not|\brather than|\binstead of)\b[^,.;\n]{0,40}")


def final_choice(text: str) -> str | None:
    """The option letters that the text picks, in order: "B", or "AC" for several."""
    reply = after_thinking(text)
    endorsed = ["".join(found) for found in ENDORSED_LETTER.findall(reply)]
    leading = re.findall(r"(?m)^\W{0,3}([A-J])(?:[).:](?!\w)|\W{0,3}$)", reply)
    phrases = marked_answers(reply) or endorsed or leading or [closing_sentence(reply, LETTER)]
    phrase = CONTRAST.sub("", re.sub(r"\\[a-z]+", "", ", ".join(phrases)))
    if re.fullmatch(r"\W*[a-j]\W*|[A-J]{2,5}", phrase):
        phrase = ",".join(phrase.upper())
    if re.search(
        r"\b(?:or|[Nn]ot)\W+(?:option )?[A-J]\b|^.{0,9}\b[A-J]\)? is (?:wrong|not|inc)", phrase
    ):
        return None
    # A letter that opens the phrase is followed by its option's text, which may hold capitals.
    labels = {"".join(found) for found in re.findall(r"(?<![\w'])([A-J])\)|^([A-J])[.:] ", phrase)}
    return "".join(sorted(labels or set(re.findall(LETTER, phrase)))) or None


def chosen_option(text: str, query: str) -> str | None:
    """The letter of the query's option that the text picks, by its wording or by its letter."""
    said = (final_answer(text) or text).strip(" .").casefold()
    options = re.findall(r"(?m)^ {0,8}\(?([A-J])[).:] (.+)", query)
    worded = [letter for letter, option in options if option.strip(" .\r").casefold() == said]
    return worded[-1] if worded else final_choice(text)


def final_yes_no(text: str) -> bool | None:
    """True for yes or true, False for no or false, None if the text says neither or both."""
    reply = after_thinking(text)
    start = re.match(r"\W*(?:yes|no|true|false)\b(?! (?!or|and)\w)[^.\n]{0,12}", reply, re.I)
    # Before most words, "no" is not an answer: "no one", "no doubt".
    verdict = (
        r"(?i)\b(not )?(yes|true|false|no(?! (?!(?:or|and|i|it|he|she|the|they|there)\b)\w))\b"
    )
    phrases = marked_answers(reply) or [start[0] if start else "", closing_sentence(reply, verdict)]
    said = re.findall(verdict, ";".join(phrases).lower())
    verdicts = {(word in ("yes", "true")) != bool(negated) for negated, word in said}
    return verdicts.pop() if len(verdicts) == 1 else None


def labels_asserted(phrase: str, names: Iterable[str]) -> set[str]:
    """The names that a phrase gives and does not reject. Of two that overlap, the longer counts."""
    longest_first = sorted(names, key=len, reverse=True)
    name = "|".join(r"no(?! (?!or\b)\w)" if n == "no" else re.escape(n) for n in longest_first)
    rejection = r"(?:not|\w{1,9}n't|neither|nor|than|instead of) (?:\w{1,20} ){0,2}?"
    clauses = ", ".join(" ".join(words(c)) for c in re.split(r"[,;:!?\n]|\.\s| but ", phrase))
    found = re.findall(rf"\b({rejection})??({name})\b", clauses)
    return {label for rejected, label in found if not rejected}


def chosen_label(text: str, labels: Iterable[str]) -> str | None:
    """The one of these class labels that the text gives. None if it gives none, or several."""
    reply = after_thinking(text)
    names = {" ".join(words(label)): label for label in labels if words(label)}
    fields = re.findall(
        r'(?m)(?:^|[{,] ?)[\W_]{0,4}\w[\w ]{0,24}["*]{0,2}: ?(.{1,40}?)(?=,|$)', reply
    )
    leads = " ".join(words(re.split(r"[,:(]| - ", opening(reply))[0])) in names
    for phrases in (
        marked_answers(reply),
        [value for value in fields if " ".join(words(value)) in names],
        [opening(reply)] * leads,
        [closing_sentence(reply, r"\w")],
        [reply],
    ):
        if names and (said := labels_asserted(";".join(phrases), names)):
            return names[said.pop()] if len(said) == 1 else None
    return None
