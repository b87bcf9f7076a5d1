"""Read the value that a reply commits to, whether it is marked or stated in prose."""

import re
from functools import lru_cache

from autopyverifier.toolkit._marks import box_marks, committed_answer, find_marks, standing_answers

__all__ = ["after_thinking", "committed_value", "final_answer", "marked_answers", "stated_answer"]

THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>")
SENTENCE_BREAK = re.compile(r"\s(?:(?<=[.?!\]]\s)|(?<=\n))\s*(?=[A-Z*])|(?<=[。！])\s*(?=\S)")
GUESS = re.compile(
    r"""\?$ | ^(?:It\ (?:could|might|may)\ |Maybe|Perhaps|Or\ |Alternatively\W+\d)
    | (?:not|n't)\ (?:think|believe|say|claim|sure)\b | \bI\ doubt\b""",
    re.X,
)
# A short sentence that asserts a number, and no confidence: "So we get 15.", "Sorry, 15 eggs."
CONCLUSION = re.compile(
    r"""(?!.*[Cc]onfiden) [A-Z].{0,80} (?:\b(?:is|are|be|get|gives|mean|it)|'s|[,:=])
    \ \W{0,3} \d[\d.,/]* \W{0,3} (?:\ \w+)? \W*$""",
    re.X,
)
# What makes a box part of something else: "1 + ", "one more than $", "\phantom{"; "^2", "\cdot".
BEFORE_PART = re.compile(
    r"""(?: [\d^/+] | [\d$]\ ?[-*] | \\cdot | \\times | \\(?!math|text|bold)[a-z]+\{
    | \b(?:than|plus|minus|times|twice|half\ of) ) [\ $]{0,3} (?:\\\(\ ?)? \Z""",
    re.X,
)
AFTER_PART = re.compile(r"\ ?(?:[\^/+]|\*(?!\*)|- ?\d|\\(?:cdot|times|div))")
ANNOUNCED_NUMBER = re.compile(r"answer is \W{0,2}(\d+)\W{0,2}\.\s")
DIGITS = re.compile(r"\d+")
MATHS_SPAN = r"\\\(.*?\\\)|\\\[.*?\\\]|\$\$.*?\$\$|(?<!\\)\$[^$]*\$(?!\d)"
# A verb with a value soon after it, or with just one word.
ASSERTION = re.compile(r"\b(?:is|are|was|were|be|equals|total of)\b\)?(?=\D{0,25}[#\d]|\W+\w+\W*$)")
# From a value up to the reason or the circumstances that follow it.
BEFORE_ASIDE = re.compile(
    r"""[#\d].*? (?= \b(?:when|because|since|which|given|(?:for|with|using|after)\ |in\ \d{4}\b)
    | \ \([a-z]{3}(?!\() )""",
    re.X,
)
# In a claim: what is kept (maths, a command, the unit after a number), or else a word or a stop.
CLAIM_PART = re.compile(
    rf"""({MATHS_SPAN} | \\\w+(?:\{{[^{{}}]*\}})? | (?<=\d\ )[A-Za-z]+\b(?![^\x00-\x7f]))
    | [A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ']{{2,}} | [\u0590-\u065f\u0670-\u1dff\u3000-\ud7ff，：]+
    | \ba(?=\ [a-z]{{3}}) | (?:^A)?:(?!\d) | \.(?!\d|\\overline) | \n-[ ] | !$""",
    re.S | re.X,
)
MEANINGFUL_WORD = re.compile(
    r"(?:can)?not|.*n't|never|nicht|pas|.*不.*|than|anything|pi|sqrt|sin|cos|tan|log|ln|exp|inf"
)
# "at least 12" and "12 or more" give a range, and no value.
BOUND = re.compile(r"^at (?:least|most) |\d or (?:more|less|fewer)\W*$")
OPENING_VERDICT = re.compile(r"(?i)\W{0,3}(yes|no|true|false)(?:[,.!:]| -)(?!\W*(?:yes|no|or)\b)")


def after_thinking(text: str) -> str:
    """What follows the thinking block: nothing, if the block is never closed."""
    *thinking, reply = THINKING_TAG.split(text)
    return "" if thinking and not thinking[-1] else reply.strip()


def marked_answers(text: str) -> list[str]:
    """Each different answer that is boxed, tagged, announced or bold. "" is one cut off."""
    return list(standing_answers(after_thinking(text))[0])


def final_answer(text: str) -> str | None:
    """The one answer that the text marks, or the text itself if it is a single short line.

    None if there is no such answer, if it is cut off, or if several different ones are given.
    """
    return committed_answer(after_thinking(text)) or None


def stated_answer(text: str) -> str:
    """The value that a worked solution ends on. Several are listed, so a hedge is not a match."""
    return committed_value(after_thinking(text)) or ""


@lru_cache(maxsize=4)
def committed_value(reply: str) -> str | None:
    """The value that a worked solution ends on. Several are listed, so a hedge is not a match.

    "" for a guess, or an answer that is withdrawn or cut off. None if none could be read.
    """
    phrases, standing = standing_answers(reply)
    if moves_on(standing, phrases):
        return None
    if not phrases:
        sentence = closing_sentence(standing)
        is_guess = standing.strip() and not sentence
        if not is_guess and not states_value(sentence):
            verdict = OPENING_VERDICT.match(standing)
            return verdict[1] if verdict else None
        phrases = [sentence]
    if len(phrases) > 50 or not all(0 < len(phrase) <= 1000 for phrase in phrases):
        return ""
    boxed = {mark.answer.strip().rstrip(".") for mark in box_marks(standing)}
    return "; ".join(phrase if phrase in boxed else values_in(phrase) for phrase in phrases)


def moves_on(text: str, marked: list[str]) -> bool:
    """Whether a marked number may not be the answer, though no known word takes it back.

    So it is if its box is only part of a value, or if the reply goes on to other numbers.
    """
    if len(marked) != 1 or not re.search(r"\d", marked[0]):
        return False
    mark = find_marks(text)[-1]
    lead = text[max(0, mark.start - 60) : mark.start]
    rest = text[mark.end :]
    is_box = text.startswith("\\", mark.start)
    if is_box and (BEFORE_PART.search(lead) or AFTER_PART.match(rest)):
        return True
    ours, later = set(DIGITS.findall(marked[0])), set(DIGITS.findall(rest))
    if is_box and ours.isdisjoint(ANNOUNCED_NUMBER.findall(lead) or ours):
        return True
    if not later or "onfiden" in rest:
        return False
    is_check = "=" in rest and not ours.isdisjoint(later)
    if is_box and not is_check and later.difference(DIGITS.findall(text, 0, mark.end)):
        return True
    sentence = closing_sentence(rest)
    return bool(CONCLUSION.match(sentence)) and ours.isdisjoint(DIGITS.findall(sentence))


def states_value(sentence: str) -> bool:
    """Whether a sentence has a number or a formula, ends "is WORD", or is an answer by itself."""
    if re.search(r"[\d\\$=]|\b(?:is|are) \w+\W*$", sentence):
        return True
    return len(sentence.split()) <= 2 and bool(re.search(r"\w", sentence))


def closing_sentence(text: str, content: str = r"[\d\\]|\b(?:true|false)\W*$") -> str:
    """The last sentence, or the one before if the last is a remark without content. Not a guess."""
    sentences = SENTENCE_BREAK.split(text.strip()[-600:])
    last = sentences[-1]
    is_remark = not re.search(content, last) or re.match(r"(?:This|These|Note) [^=]{60}", last)
    is_denial = re.search(r"\b(?:[Nn]ot?|wrong|incorrect)\b", last)
    if is_remark and not is_denial and len(sentences) > 1:
        last = sentences[-2]
    return "" if GUESS.search(last) else last


def values_in(phrase: str) -> str:
    """The maths that a phrase asserts: "the roots are $1$ and $2$ here" gives "1, 2"."""
    if phrase.count("\\[") == 1 and re.search(r":\s*\\\[.*\\\]\W*$", phrase, re.S):
        return phrase[phrase.index("\\[") :]
    if BOUND.search(phrase):
        return ""
    if verdict := OPENING_VERDICT.match(phrase):
        return verdict[1]
    masked = re.sub(MATHS_SPAN, lambda span: "#" * len(span[0]), phrase, flags=re.S)
    start = max((verb.end() for verb in ASSERTION.finditer(masked)), default=0)
    if re.search(r"(?:not|n't|never) (?:be|equals?)$", masked[:start]):
        return "not" + phrase[start:]
    aside = BEFORE_ASIDE.search(masked, start)
    is_aside = aside and not re.search(r"\bor\b", masked[aside.end() :])
    claim = phrase[start : aside.end() if aside and is_aside else None]
    if not re.search(r"[\d\\$]", claim):
        return claim.strip(" :.!")
    return CLAIM_PART.sub(kept_part, claim)


def kept_part(part: re.Match[str]) -> str:
    """A part of a claim, or a separator in place of a word that says nothing about the value."""
    return part[0] if part[1] or MEANINGFUL_WORD.fullmatch(part[0]) else ";"
