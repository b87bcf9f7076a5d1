"""The one reader: what a reply gives as its answer, and the words round it.

Its few words for corrections and hedges only improve the guess. Whether a verdict is covered
depends on the words round the answer being known, which `_familiar` decides.
"""

import re
from functools import lru_cache

__all__ = ["committed_answer", "marked_texts"]

# The kinds of mark, strongest first. A box or a tag that is never closed holds nothing.
MARKS = [
    r"\\(?:boxed|fbox) ?\{(?:\\boxed\{)?(?:(" + r"(?:[^{}\\]|\\.|\{" * 9 + r"\})*" * 9 + r")\})?",
    r"(?s)<answer>(?:((?:(?!<answer>).)*?)</answer>)?",
    r'"(?:final_)?answer": ?"?((?<=")[^"]*|\[[^"]{0,999}\]|[^,}\n]+)',
    r"""(?mx) (?: \#\#\#\#(?!.{0,80}[A-Za-z]{3}.{0,80}\n) | Final\ Answer(?=\**\n) | 答案[是为：]
        | answer\b | Answer\b | ANSWER | choice | option(?<!doption) | réponse | Antwort )
    (?: \**(?:\ (?:is|est|ist|lautet)\b|:) | (?<![a-zA-Z]) | (?<=l\ Answer) )
    [*:\s]{0,20} (?![:\s]|[Tt]he\ \w*\ ?answer)
    ( \$\$[^$]+\$\$ | \\\[[\s\S]{0,300}?\\\] | (?:.{0,200}:\n\s*)? .+? ) [*!]{0,3} (?=\.\s|。|$)""",
    r"\*\*([^*\s][^*\n]*)(?<!:)\*\*(?!:|.{0,200}\n.)",
]
# This and HEDGE open with all the signs that a match can start on, for speed.
TAKES_BACK = r"""(?x) \b(?=[A-Zabcdgikmnst])
    (?: Wait | Actually | Hmm | Oops | (?<=[\d$}]\.\ )No, | [Bb]ut\ wait
    | (?i: (?<!if\ )(?:that|this|answer)(?:\ is|\ was|'s)\ (?:wrong|incorrect|not\ correct)
        | (?:a|my)\ mistake | made\ an\ error | take\ \w+\ back | give\ up | kidding | correction:
        | (?:can)?not\ (?:be\ )?right\. | (?:scratch|ignore|disregard)\ (?:that|the\ above|what) )
    ) (?!.{0,200}\b(?:Yes|confirm))"""
# In these two, \0 stands where the answer ends.
HEDGE = r"""(?x) (?=[\d\0?}acimnpAMOP])
    (?: (?:not|n't)\ (?:think|believe|say|sure) | answer\ is\ not\b[^"]*\0
    | \?\s*\0 | \0\W{0,3}\? | \d\0\s[-\s]*\d+\W*(?:\n|\Z)
    | (?: (?<![,(])(?<!,\ )(?<!and\ )(?:not|n't|never)(?:\ be)? | is\ (?:\w+\ than|at\ least) )
      \W{1,4} (?:boxed|\d[\d.,]{0,30}\D*\0)
    | [\d}]\W{0,4} (?:is\ (?:the\ )?wrong|is\ not\ the\ answer|or\ more|or\ less) \D*$
    | \d\ (?:and|or)\ \W{1,3}boxed
    | \b(?: (?:[Mm]aybe|[Pp]erhaps|Or|Alternatively)\b [^.]{0,30} | (?:could|may)\ (?:also\ )?be )
      \W{1,4} (?:\d|boxed|[A-J]\b|[a-j]\)|True|False) )"""
# A box that is only a part of a value, or a reply that goes on to end with some number.
MOVES_ON = r"""(?x) (?:[\^/+]|than|is\ \d+\.)[\ $]{0,3}\\boxed | (?:\d|m\{)\\boxed
    | \0\ ?(?:[\^/+]|\\cdot|\\times) | \0 (?!.*\n?.*onfiden) [^=]* (?:[a-z]\ |:\ )\W?\d+\W*$"""
SENTENCE_BREAK = r"[\s。](?=[^\W\da-z]|\*\*)(?<!:\n)(?<![^.?!\]] )"


@lru_cache(maxsize=2)
def read_ending(reply: str) -> tuple[list[str] | None, str, str]:
    """The different marked answers that stand, the sentences that give them, and what follows.

    A reply with no mark has no answers, and its closing sentence. An answer that is hedged, taken
    back or cut off is "". There are None if what is marked may not be the answer.
    """
    marks = find_marks(reply)
    start = marks[0].start() if marks else -200
    *taken_back, standing = re.split(TAKES_BACK, reply[start:])
    if taken_back:
        if not find_marks(standing) and (marks or not re.search(r"\d|\bis\b", standing)):
            return [""], standing, ""
        reply, marks = standing, find_marks(standing)
    if marks:
        rivals = [mark for mark in marks[-20:-1] if not is_step(mark, marks[-1])] + marks[-1:]
        start, end = rivals[0].start(), marks[-1].end()
        given = re.sub(rf"(?s)^.*{SENTENCE_BREAK}", "", reply[:start][-300:]) + reply[start:end]
    else:
        rivals, given = [], closing_sentence(reply)
    rest = reply.rpartition(given or " ")[2]
    answers = list(dict.fromkeys((mark[1] or "").strip().rstrip(".") for mark in rivals))
    ending = f"{given[-70:]}\0{rest[:200]}"
    if re.search(HEDGE, ending[:130]):
        return [""], given, rest
    moves_on = answers and answers[-1] not in rest and re.search(MOVES_ON, ending)
    return None if moves_on else answers, given, rest


def find_marks(text: str) -> list[re.Match[str]]:
    """The marks of the strongest kind that the text has."""
    return next(filter(None, (list(re.finditer(pattern, text)) for pattern in MARKS)), [])


def is_step(mark: re.Match[str], last: re.Match[str]) -> bool:
    """Whether a mark only leads up to the last one, or echoes the format, and is no rival to it."""
    lead = mark.string[: mark.start() + 6][-30:].lower()
    between = mark.string[mark.end() : last.start() + 6][-999:].lower()
    is_rival = "answer" in lead or re.search(r"\b(?:or|another)\b.{0,200}$", between)
    leads_on = re.search(r"(?s)answer|\n\n.{38}", between)
    return mark[1] in (None, "", " and ", "answer") or bool(leads_on and not is_rival)


def closing_sentence(text: str, content: str = r"[\d\\]|\b(?i:true|false)\W*$") -> str:
    """The last sentence, or the one before it if the last is a remark without such content."""
    *earlier, last = re.split(SENTENCE_BREAK, text.strip()[-500:])
    is_remark = not re.search(content, last) or re.match(r"Th(?:is|ese) [^=]{60}", last)
    return earlier[-1] if earlier and is_remark else last


def marked_texts(text: str) -> list[str]:
    """Each different answer that is boxed, tagged, announced or bold. "" is one that falls."""
    return list(read_ending(text)[0] or [])


def committed_answer(reply: str) -> str | None:
    """The one answer that a reply marks, word for word, or the reply if it is a short line.

    "" for a hedge, or an answer that is withdrawn or cut off. None if no answer could be read.
    """
    answers = read_ending(reply)[0]
    if answers == [] and re.fullmatch(r"(?=.*\w).{1,80}", reply.strip()):
        answers = [reply.strip()]
    if not answers:
        return None
    if len(answers) > 1 or re.search(r"\bor\b", answers[0]):
        return ""
    return answers[0]
