"""The maths that a reply commits to, whether it is marked or stated in prose."""

import re

from autopyverifier.toolkit._marks import read_ending

__all__ = ["committed_value"]

MATHS_SPAN = r"\\\(.*?\\\)|\\\[.*?\\\]|\$\$.*?\$\$|(?<!\\)\$[^$]*\$(?!\d)"
# A verb with a value soon after it, or with just one word.
ASSERTION = r"\b(?:is|are|was|were|be|equals|total of)\b\)?(?=\D{0,25}[#\d]|\W+\w+\W*$)"
# From a value up to the reason or the circumstances that follow it.
BEFORE_ASIDE = re.compile(
    r"""[#\d].*? (?= \b(?:when|because|since|which|given|(?:for|with|using|after)\ |in\ \d{4}\b)
    | \ \([a-z]{3}(?!\() )""",
    re.X,
)
# In a claim: what is kept (maths, a command, what follows a number), or else a word or a stop.
CLAIM_PART = rf"""(?sx) ( {MATHS_SPAN} | \\\w+(?:\{{[^{{}}]*\}})?
        | (?<=\d)\ ?(?:[ap]\.m\.? | [^\W\d\u0590-\uffff]+\b)
        | \b(?:not|than|pi|sqrt|sin|cos|tan|log|ln|exp|inf|minus|negative|over)\b )
    | [A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ']{{2,}} | [\u0590-\u065f\u0670-\u1dff\u3000-\ud7ff，：]+
    | \ba(?=\ [a-z]{{3}}) | (?:^A)?:(?!\d) | \.(?!\d|\\overline) | \n-[ ] | !$"""
OPENING_VERDICT = r"(?i)\W{0,3}(yes|no|true|false)(?:[,.!:]| -)(?!\W*(?:yes|no|or)\b)"


def committed_value(reply: str) -> str | None:
    """The value that a worked solution ends on. Several are listed, so a hedge is not a match.

    "" for a guess, or an answer that is withdrawn or cut off. None if none could be read.
    """
    answers, sentence, _ = read_ending(reply)
    if answers is None:
        return None
    if "" in answers:
        return ""
    if answers and "\\boxed" in sentence:
        return "; ".join(answers)
    if answers or states_value(sentence):
        return "; ".join(values_in(phrase.strip()[-1000:]) for phrase in answers or [sentence])
    verdict = re.match(OPENING_VERDICT, reply)
    return verdict[1] if verdict else None


def states_value(sentence: str) -> bool:
    """Whether a sentence has a number or a formula, ends "is WORD", or is an answer by itself."""
    return bool(re.search(r"[\d\\$=]|\b(?:is|are) \w+\W*$|^\W*\w+(?: \w+)?\W*$", sentence))


def values_in(phrase: str) -> str:
    """The maths that a phrase asserts: "the roots are $1$ and $2$ here" gives "1; 2"."""
    if phrase.count("\\[") == 1 and re.search(r":\s*\\\[.*\\\]\W*$", phrase, re.S):
        return phrase[phrase.index("\\[") :]
    if verdict := re.match(OPENING_VERDICT, phrase):
        return verdict[1]
    masked = re.sub(MATHS_SPAN, lambda span: "#" * len(span[0]), phrase, flags=re.S)
    start = max((verb.end() for verb in re.finditer(ASSERTION, masked)), default=0)
    aside = BEFORE_ASIDE.search(masked, start)
    is_aside = aside and not re.search(r"\bor\b", masked[aside.end() :])
    claim = phrase[start : aside.end() if aside and is_aside else None]
    if not re.search(r"[\d\\$]", claim):
        return claim.strip(" :.!")
    kept = re.sub(CLAIM_PART, lambda part: part[1] or ";", claim)
    return re.sub(r"[,\s]*;[,;\s]*", "; ", kept).strip("; ")
