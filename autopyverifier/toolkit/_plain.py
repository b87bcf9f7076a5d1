"""The plain reader, for simple tasks: the last number of the conclusion."""

import math
import re
from typing import Any

__all__ = ["last_number", "same_number"]

# "That was a mistake", "I take that back": what came before no longer stands.
WITHDRAWAL = r"""(?i: \b(?<!if\ )(?:that|this|my\ answer|the\ above) (?:\ answer|\ result)?
        (?:\ is|\ was|'s)
        \ (?:wrong|incorrect|not\ (?:right|correct|the\ answer)|an?\ (?:mistake|error|typo|joke))
    | \bI\ (?:made\ an?\ (?:mistake|error|slip)|was\ (?:wrong|mistaken)|take\ \w+\ back
        |retract|withdraw|give\ up)
    | \b(?:scratch|ignore|disregard|forget|discard)
        \ (?:(?:that|this|it|the\ above|my\ \w+)\b(?!\ \w+\ \w)|what\ I|everything|all\ of\ th)
    | (?<=[$}])\ (?:is|was)\ (?:wrong|incorrect)
    | \b(?:never\ mind|just\ kidding|my\ mistake|correction:) )"""
# A withdrawal, or a doubt that may lead to one. The first line only makes the search quick.
CORRECTION = rf"""(?x) (?=[A-Za-z]|\ [iw]) (?<![A-Za-z\\])
    (?: {WITHDRAWAL} | \b(?:Wait|Actually|Hmm|Oops|On\ reflection|On\ second)\b
    | \b(?:[Bb]ut\ wait|[Nn]o,\ (?:wait|sorry))\b | (?<=[\d$}}]\.\ )No,
    | \b(?<!if\ )(?:I|[Tt]hat|which|[Mm]y) \b [^.\d]{{0,25}}  # Last words that find fault.
        (?<!anything\ ) (?<!nothing\ )
        (?:wrong|mistak|incorrect|doubt|no\ longer|(?:not|n't)\ (?:be\ )?(?:right|correct|sure))
        (?=\D{{0,40}}\Z) )"""
MARKED_NUMBER = r"""(?x)
    (?:(?:not|n't)\ (?:be\ )?\W{0,3})? \\boxed\{ [^{}]{0,20}\d [^}]{0,60}    # A box.
    | (?:(?:not|n't)\ [\w\ ]{0,20})?
      (?: <answer> | \#{4}(?!\#|.{0,30}[A-Za-z]{3}) | [Aa]nswer(?:\ is|\*{0,2}:)  # An announcement,
        | \b(?:Or|Alternatively|(?<=\W\ )or|[Ii]t\ (?:could|might|may)) (?=.{0,40}\s*\Z)  # a rival,
    ) \W{0,9} [^\d\n.]{0,60} \d
    (?: [^\n.<] | \.\d | \n(?=[-*•\ ]{0,2}\d+\.?(?:\n|\Z)) )*  # to the end of its sentence."""
# A line that is only a number goes on the sentence before it, since it may be a further guess.
SENTENCE_END = r"(?<=[.?!。])\s|\n(?![-*•\s]{0,3}[\d,.]+\s?(?:\n|\Z))"
# Another number, denied at the end of a claim: ", not 13", " and not 13" or " (not 13)".
DENIED_NUMBER = r"(?:, | and | \()not \W?\d[\d,.]*\W*$"
# The working before the last equals sign, and a reason or a denied number after the claim.
AROUND_CLAIM = r"(?s)^.*=|\b(?:since|because) .*|" + DENIED_NUMBER
# "1,250.5", "12 500", "-$3", "2,5" or "40%", as its sign, whole part, decimals and percent sign.
PLAIN_NUMBER = r"""(?x) ((?<![\w)])[-−])? \$? (?<![A-Za-z\d])
    ([1-9]\d{0,2}(?:[,\ \u00a0\u202f]\d{3}){1,9}(?!\d) | \d{1,30} | (?=\.\d))
    (?:[.,](\d+))? (\ ?\\?%|\ percent\b)?"""
NUMBER_HEDGE = r"""(?x) \?\s*$ | \b(?:(?:could|might|may)\ (?:also\ )?be|[Mm]aybe|[Pp]erhaps|Or)\b
    | \d\W{0,3}\ (?:is\ not|isn't|is\ (?:\w+\ )?(?:wrong|incorrect)|or\ more|or\ less)\b \D*$
    | (?:not|n't)\ (?:think|believe|say|claim|sure)\b | \bI\ doubt\b
    | (?: \d (?:[,;]\s|\s(?!\d{3}\b)|\Wand\s|;|\ [/|]\ |\n[-*•]\ ) \s{0,9} [-$]?  # "3, 4"
        | (?:\bor|\b(?:can)?not|n't|\bnever|Alternatively)\b \D{0,12}        # "3 or 4", "not 4"
        | (?:not|n't)\ \D{0,20}answer\ is\ \D{0,3}                           # "I don't say"
        | (?:\bthan|(?:^|is\ )at\ (?:least|most)|anything\ but)\ \$?         # "more than 4"
    ) \d[\d.,]{0,30} \D*$"""
# What this reader would misread: "3/4", "2^5", "\sqrt{2}", "1.234,5", "3 million".
BEYOND_PLAIN = r"""(?x) \d[/:^e]-?\d | \^\{ | 10[⁻²³⁴-⁹] | \\(?:.?frac|sqrt|pi|overline)
    | [.,]\d\d?,\d | \.\d+[.,]\d | \{, | \d\ \w?(?:illion|housand)"""


class Percentage(float):
    """A number that was written with a percent sign."""


def last_number(reply: str, query: str = "") -> float | None:
    """The last number of the conclusion, preferring one that the query did not give.

    NaN for a hedge or a withdrawn answer, and None if no number could be read.
    """
    standing = re.split(CORRECTION, reply)[-1]
    sentences = list(filter(plain_numbers, re.split(SENTENCE_END, standing)))
    if not sentences and re.search(f"(?x){WITHDRAWAL}", reply):
        return math.nan
    answer, given = None, plain_numbers(query)
    for phrase in re.findall(MARKED_NUMBER, standing) or sentences[-1:]:
        claim = re.sub(AROUND_CLAIM, "", phrase[-300:])
        numbers = plain_numbers(claim)
        if not numbers or re.search(BEYOND_PLAIN, claim):
            return None
        new = [number for number in numbers if number not in given] or numbers
        if re.search(NUMBER_HEDGE, claim) or answer not in (None, new[-1]):
            return math.nan
        answer = new[-1]
    # A reply that goes on to other numbers may have changed its mind.
    return answer if answer in plain_numbers("".join(sentences[-1:])) else None


def plain_numbers(text: str) -> list[float]:
    numbers = []
    for sign, whole, decimals, percent in re.findall(PLAIN_NUMBER, text):
        value = float(re.sub(r"\D", "", whole) + "." + decimals)
        kind = Percentage if percent else float
        numbers.append(kind(-value if sign else value))
    return numbers


def same_number(number: float | None, reference: Any) -> bool:
    """Whether a number is the one that the reference, or one in a list, ends on. 25% is 0.25."""
    if isinstance(reference, list):
        return any(same_number(number, option) for option in reference)
    expected = last_number(str(reference))
    return number is not None and (number == expected or as_share(number) == as_share(expected))


def as_share(number: Any) -> Any:
    """A percentage as a fraction of one, and anything else as it is."""
    return round(number / 100, 15) if isinstance(number, Percentage) else number
