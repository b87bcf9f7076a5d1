"""Find which of a few fixed answers a reply gives: a letter, yes or no, or a class label.

Each reader gives "" for a hedge or a withdrawal, and None if it could read no answer.
"""

import re
from collections.abc import Iterable
from typing import Any

from autopyverifier.toolkit._marks import closing_sentence, marked_texts
from autopyverifier.toolkit._references import accepted_answers
from autopyverifier.toolkit._text import opening, words

__all__ = ["committed_choice", "committed_label", "committed_yes_no", "same_choice"]

# A capital that is no word: not the "A" of "A cat", nor the "I" of "I think".
LETTER = r"(?a)\b(?:[B-HJ]|A(?! (?!and|or|is|because|since|as\b)[a-z])|I(?! [a-z]|'))\b"
# Where an unmarked reply makes its choice, most telling first.
CHOOSING = [
    r"\A[A-J\W]+\Z",
    r"(?:\b[A-J]\W{0,2}(?:and |or )?){1,9} (?:is|are) (?:the )?(?:correct|right|best)",
    r"(?<!not )(?<!n't )\b(?:go with|choose|pick|select) (?:option )?(\(?[A-J]\b[^.\n]{0,40})",
    r"\A\W{0,3}(?:Option )?[A-J]\W{0,3}(?:[,;–—-] ?[a-z]|because|since).*",
    r"(?m)^\W{0,3}([A-J])\W{0,3}$",
    r"\n(?:So|Thus|Hence|Therefore)\b.*\s*\Z",
    r"(?m)^\W{0,3}([A-J])[).:](?!\w)",
]
# What a choice is set against, and the reason for it: "B, not C"; "B, since A is too small".
AFTER_CHOICE = r"""(?x) (?:,\ (?:and\ |but\ )?not | \brather\ than | \binstead\ of) \b [^,.;\n]*
    | (?<=\W) (?:since|because|as(?!\ well)|whereas|while) \ (?:(?!\bor\ \(?[A-J]\b).)*"""
UNDECIDED = r"\b(?:or|[Nn]ot) \W{0,2}(?:option )?[A-J]\b|^.{0,9}\b[A-J]\)? is (?:wrong|not|inc)"
# "(B) Paris" or "B. Paris" in a query, on its own line or up to the next option.
OPTION = (
    r"(?m)(?:^ {0,8}\(?|(?<=\s)\(|(?<=\s)(?=[A-J]\)))([A-Ja-j])[).:] (.+?)(?= \(?[A-Ja-j]\) |$)"
)
# A line that finds fault with an option takes no answer back.
FAULTED_OPTION = r"\n\W{0,4}(?:Option )?[A-J]\b.*(?:incorrect|wrong).*"
# Before most words, "no" is not an answer: "no one", "no doubt".
YES_OR_NO = r"(?i)\b(not )?(yes|true|false|no(?! (?!(?:or|and|i|it|he|she|the|they|there)\b)\w))\b"
# "No, that is wrong" rejects the query's claim, and not the reply's own answer.
DISAGREEMENT = r"(?i)((?:^|:|\bis)\W{0,4}(?:no|false))\W{1,5}th(?:at|is)\b"
# "Label: positive", or a field of a JSON object.
NAMED_VALUE = r'(?m)(?:^|[{,] ?)[\W_]{0,4}\w[\w ]{0,24}["*]{0,2}: ?(.{1,40}?)(?=,|$)'


def committed_choice(reply: str, query: str = "") -> str | None:
    """The letters that a reply picks, by letter or by an option's text: "B", or "AC" for two."""
    marked = marked_texts(re.sub(FAULTED_OPTION, "", reply))
    if "" in marked:
        return ""
    options = {" ".join(words(text)): letter.upper() for letter, text in re.findall(OPTION, query)}
    options.pop("", None)
    if worded := options.get(" ".join(words("; ".join(marked) or reply))):
        return str(worded)
    found = filter(None, (re.findall(pattern, reply) for pattern in CHOOSING))
    phrases = marked or next(found, [closing_sentence(reply, LETTER)])
    letters = letters_chosen(", ".join(phrases))
    if letters is not None:
        return letters
    return label_asserted("; ".join(marked) or closing_sentence(reply, r"\w"), options)


def letters_chosen(phrase: str) -> str | None:
    phrase = re.sub(AFTER_CHOICE, "", re.sub(r"\\[a-z]+", "", phrase[:2000]))
    if re.fullmatch(r"\W*[a-j]\W*|[A-J]{2,5}", phrase):
        phrase = ",".join(phrase.upper())
    phrase = re.sub(r"(?<!\w)\([a-j]\)", lambda label: label[0].upper(), phrase)
    if re.search(UNDECIDED, phrase):
        return ""
    # A letter that opens the phrase is followed by its option's text, which may hold capitals.
    labels = re.findall(r"(?<![\w'])[A-J](?=\))|^[A-J](?=[.:] )", phrase)
    if not labels or not re.search("[a-z]{3}", re.sub(r"\band\b", "", phrase)):
        labels = re.findall(LETTER, phrase)
    return "".join(sorted(set(labels))) or None


def same_choice(choice: str | None, reference: Any, query: str = "") -> bool:
    """Whether the letters chosen are those of the reference, which may be an option's text."""
    accepted = [committed_choice(answer, query) for answer in accepted_answers(reference)]
    return bool(choice) and choice in accepted


def committed_yes_no(reply: str) -> str | None:
    """The reply's verdict: "yes" for yes or true, and "no" for no or false."""
    marked = marked_texts(re.sub(DISAGREEMENT, r"\1. It", reply))
    if "" in marked:
        return ""
    start = re.findall(r"(?i)^\W*(?:yes|no|true|false)\b(?! (?!or|and)\w)[^.\n]{0,12}", reply)
    phrases = marked or [*start, closing_sentence(reply, YES_OR_NO)]
    verdicts = set()
    for negation, word in re.findall(YES_OR_NO, ";".join(phrases).lower()):
        is_yes = word in ("yes", "true")
        verdicts.add("no" if is_yes == bool(negation) else "yes")
    return only_one(verdicts)


def committed_label(reply: str, labels: Iterable[str]) -> str | None:
    """The one of these class labels that the reply gives."""
    names = {" ".join(words(label)): label for label in labels if words(label)}
    marked = marked_texts(re.sub(DISAGREEMENT, r"\1. It", reply))
    if not any(marked) and any(re.search("wrong|incorrect|not|maybe", name) for name in names):
        marked = []  # "That is incorrect" or "not sure" is then an answer, and no hedge.
    if "" in marked:
        return ""
    fields = [value for value in re.findall(NAMED_VALUE, reply) if " ".join(words(value)) in names]
    first = opening(reply)
    opens_with_label = " ".join(words(re.split(r"[,:(]| - ", first)[0])) in names
    leading = [first] if opens_with_label else []
    for phrases in (marked, fields, leading, [closing_sentence(reply, r"\w")], [reply]):
        if (label := label_asserted(";".join(phrases), names)) is not None:
            return label
    return None


def label_asserted(phrase: str, labels: dict[str, str]) -> str | None:
    """The label whose words a phrase gives and does not reject. Of two that overlap, the longer."""
    longest_first = sorted(labels, key=len, reverse=True)
    name = "|".join(r"no(?! (?!or\b)\w)" if n == "no" else re.escape(n) for n in longest_first)
    rejection = r"(?:not|\w{1,9}n't|neither|nor|than|instead of) (?:\w{1,20} ){0,2}?"
    clauses = ", ".join(" ".join(words(c)) for c in re.split(r"[,;:!?\n]|\.\s| but ", phrase))
    found = re.findall(rf"(?<![^ ])({rejection})??({name})(?![^ ,])", clauses)
    return only_one({labels[said] for rejected, said in found if said and not rejected})


def only_one(found: set[str]) -> str | None:
    return "" if len(found) > 1 else min(found, default=None)
