"""The one definition of the committed answer: what a reply marks as its answer and stands by.

A mark is a box, an answer tag, a JSON field, a `####` line, "the answer is", or a bold ending.
A correction replaces the marks before it, and an announced answer replaces the steps towards it.
Rivals offered together all stay, so that a hedge matches nothing.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from autopyverifier.toolkit._plain import CORRECTION, WITHDRAWAL

__all__ = ["committed_answer"]

WITHDRAWING = re.compile(WITHDRAWAL, re.X)
CORRECTING = re.compile(CORRECTION)
BOX_OPENING = re.compile(r"\\(?:boxed|fbox) ?\{(?:\\boxed\{)*")
BRACE = re.compile(r"\\.|[{}]")
ANSWER_FIELD = re.compile(r'"(?:final_)?answer": ?(?:"([^"]*)"|(\[[^"]{0,999}\]|[^,}\n]+))')
HASHED_ANSWER = re.compile(r"####(?: ?(\W{0,2}[\d,./ ]{0,30}\d%?)[ \r]*$|(.{1,80})\Z)", re.M)
ANNOUNCEMENT = re.compile(
    r"""(?: \b(?:answer|option|choice|réponse|respuesta|resposta|risposta|antwort|ответ)
            [*\ ]{0,3} (?:(?:is|est|es|é|è|ist|lautet)\b|:)
        | \bfinal\ answer (?=\**\s{0,9}\n) | (?:答案|答え|正解)[是为為は：:]{1,2} )
    [*:]* \s{0,20} (?:(?:\w+,\ )?the\ \w{0,9}\ ?answer\ is:?\s+)?
    (   (?:.{0,200}:\n\s{0,20})?                                      # "as follows:"
        (?:\\\[[\s\S]{0,300}?\\\] | \$\$[^$]{0,300}\$\$ | .+?)        # A display, or the sentence.
        (?:\n (?!.*(?:=|(?<![\\{a-z])[a-z]{3})) (?=.*\d) .+)? )       # A bare value below it.
    (?=\.\s|。|$)""",
    re.I | re.M | re.X,
)
PLACEHOLDER = re.compile(r"(?i)[\s.…]*(?:and|(?:your |final |the )*answer(?: here)?)?[\s.…]*")
RIVAL_WORD = re.compile(r"(?i)\b(?:or|alternatively|maybe|perhaps|possibly|could|also|another)\b")
# "or maybe 74" or "It could also be B", right after a mark.
TRAILING_RIVAL = re.compile(
    r"""\W{0,8} (?:[Bb]ut\ )? (?i:or|alternatively|maybe|perhaps|it\ (?:could|might|may)) \b
    [a-z\ ,]{0,25}
    ( [-$\\(]* (?:\d|[A-J]\b|(?<=\()[a-j]\)|(?i:true|false|yes|no)(?!\ )) [^\n]{0,20}? )
    (?=\.?\s*(?:$|\.\s))""",
    re.X | re.M,
)
DENIAL = re.compile(r"(?:not|n't|never)(?:(?: be| equal)?[ $\\(*]{1,5}| [a-z ]{0,20}the )$")
CONFIRMATION = re.compile(r"(?i)\b(?:yes|(?:is|'s|was) (?:right|correct)|checks out|confirm\w*)\b")
MOST_MARKS = 100


class Mark(NamedTuple):
    start: int
    end: int
    answer: str


def committed_answer(reply: str) -> str | None:
    """The one answer that a reply marks, word for word, or the reply if it is a short line.

    "" for a hedge, or an answer that is withdrawn or cut off. None if no answer could be read.
    """
    answers, standing = standing_answers(reply)
    if not answers:
        line = standing.strip()
        is_short = standing == reply and len(line) <= 80 and "\n" not in line
        if not is_short or not re.search(r"\w", line):
            return None
        answers = [line]
    if len(answers) > 1 or re.search(r"\bor\b", answers[0]):
        return ""
    return answers[0]


@lru_cache(maxsize=2)
def standing_answers(reply: str) -> tuple[list[str], str]:
    """Each different marked answer that stands, and the text since the last correction.

    An answer that is withdrawn or cut off is "".
    """
    marks = find_marks(reply)
    if len(marks) > MOST_MARKS:
        return [""], reply
    correction = last_correction(reply, marks)
    standing = reply
    if correction:
        standing = reply[correction.end() :]
        marks = find_marks(standing)
        is_withdrawn = WITHDRAWING.match(reply, correction.start())
        if is_withdrawn and not marks and not re.search(r"\d|\bis\b|\bbe\b", standing):
            return [""], standing
    answers = [answer.strip().rstrip(".") for answer in last_rivals(standing, marks)]
    return list(dict.fromkeys(answers)), standing


def last_correction(reply: str, marks: list[Mark]) -> re.Match[str] | None:
    """The last place where the reply takes an answer back, or doubts it and never confirms it."""
    start = marks[0].end if marks else max(0, len(reply) - 600)
    corrections = list(CORRECTING.finditer(reply, start))
    for correction in reversed(corrections[-MOST_MARKS:]):
        if marks and correction.start() < marks[-1].start:
            return correction
        since_answer = reply[marks[-1].end if marks else start : correction.start()]
        is_about_option = marks and re.search(
            r"\b[A-J][).:]|[Oo]ption|[Oo]ther", since_answer[-600:]
        )
        is_doubt = not WITHDRAWING.match(reply, correction.start())
        is_confirmed = is_doubt and CONFIRMATION.search(reply[correction.end() :][-200:])
        if not is_about_option and not is_confirmed:
            return correction
    return None


def last_rivals(text: str, marks: list[Mark]) -> list[str]:
    """The last marked answer, with those offered beside it. Earlier steps are left out."""
    if not marks:
        return []
    last = marks[-1]
    if DENIAL.search(text[max(0, last.start - 30) : last.start]):
        return [""]
    answers = [last.answer, *trailing_rival(text, last.end)]
    for index in reversed(range(len(marks) - 1)):
        mark, following = marks[index], marks[index + 1]
        between = text[mark.end : following.start]
        is_far = "\n\n" in between and len(re.findall(r"[^\W\d]{2,}", between)) > 4
        is_step = is_far or is_announced(text, following)
        if is_step and not is_announced(text, mark) and not RIVAL_WORD.search(between[-200:]):
            break
        answers.insert(0, mark.answer)
    return answers


def trailing_rival(text: str, position: int) -> list[str]:
    """The guess in "or maybe 74" right after a mark."""
    rival = TRAILING_RIVAL.match(text, position)
    return [f"or {rival[1]}"] if rival else []


def is_announced(text: str, mark: Mark) -> bool:
    """Whether the mark's own sentence, or the heading over it, calls it the answer."""
    lead = text[max(0, mark.start - 100) : mark.start + 8]
    return "answer" in re.split(r"[.}]\$?\s", lead)[-1].lower() or "Final Answer" in lead


@lru_cache(maxsize=2)
def find_marks(text: str) -> list[Mark]:
    """The marks of the strongest kind that the text has, and any announced after the last."""
    marks = enclosed_marks(text)
    if not marks:
        return worded_marks(text)
    later = announced_marks(text, marks[-1].end)
    return marks + [mark for mark in later if re.match(r"[-$\\(*]*\d", mark.answer)]


def enclosed_marks(text: str) -> list[Mark]:
    """Boxes and answer tags, without those that only echo the format that was asked for."""
    boxes = box_marks(text)
    tags = [tag for tag in tag_marks(text) if not BOX_OPENING.search(tag.answer)]
    marks = sorted(boxes + tags)
    is_cut_off = marks and marks[-1].end == len(text) and not marks[-1].answer
    real = [mark for mark in marks if not PLACEHOLDER.fullmatch(mark.answer[:100])]
    return real + marks[-1:] if is_cut_off else real


@lru_cache(maxsize=2)
def box_marks(text: str) -> list[Mark]:
    """What each box holds. One that is never closed holds nothing."""
    openings = list(BOX_OPENING.finditer(text))
    limits = [opening.start() for opening in openings[1:]] + [len(text)]
    marks = []
    for index, opening in enumerate(openings):
        mark, depth = Mark(opening.start(), limits[index], ""), 1
        for brace in BRACE.finditer(text, opening.end(), limits[index]):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                mark = Mark(opening.start(), brace.end(), text[opening.end() : brace.start()])
                break
        marks.append(mark)
    return marks


def tag_marks(text: str) -> list[Mark]:
    """What each pair of answer tags holds. One that is never closed holds nothing."""
    tags = re.finditer(r"<answer>([^<]*(?:<(?!/?answer>)[^<]*)*)(</answer>)?", text)
    return [Mark(*tag.span(), tag[1] if tag[2] else "") for tag in tags]


def worded_marks(text: str) -> list[Mark]:
    """JSON fields, or else `####` lines and announcements, or else what the last line stresses."""
    marks = matched_marks(ANSWER_FIELD, text)
    if not marks:
        marks = matched_marks(HASHED_ANSWER, text)
        later = announced_marks(text, marks[-1].end if marks else 0)
        marks += [mark for mark in later if not marks or re.search(r"\d", mark.answer)]
    if not marks:
        for bold in re.compile(r"\*\*([^*]+)\*\*(:?)").finditer(text, text.rfind("\n") + 1):
            if not bold[2] and not bold[1].endswith(":"):
                marks.append(Mark(*bold.span(), bold[1]))
    return marks


def matched_marks(pattern: re.Pattern[str], text: str) -> list[Mark]:
    found = pattern.finditer(text)
    return [Mark(*match.span(), match[1] or match[2] or "") for match in found]


def announced_marks(text: str, start: int) -> list[Mark]:
    """What follows "the answer is" near the end, in the first two lines, or at the last number."""
    found = list(ANNOUNCEMENT.finditer(text, max(start, len(text) - 600)))
    if not found and len(text) - start > 600:
        top = "\n".join(text.split("\n", 2)[:2])
        numbered = re.match(r"(?s).*\d.{0,50}", text)
        end = numbered.end() if numbered else 0
        found = list(ANNOUNCEMENT.finditer(top, start))
        if end < len(text) - 300:
            found = found or list(ANNOUNCEMENT.finditer(text, max(start, end - 200), end))
    return [Mark(*match.span(), without_stress(match[1])) for match in found]


def without_stress(answer: str) -> str:
    """An answer without bold type, quotes around it, or an exclamation mark."""
    answer = re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])", "", answer).strip().rstrip(".!")
    quoted = re.fullmatch(r"[`\"“]([^`\"]+)[`\"”]", answer)
    return quoted[1] if quoted else answer
