"""Find the answer in an output: after the thinking, in a box, behind "the answer is", in prose."""

import re
from functools import lru_cache
from itertools import pairwise

__all__ = [
    "after_thinking",
    "code_block",
    "final_answer",
    "final_number",
    "marked_answers",
    "number_error",
    "numbers_in",
    "stated_answer",
]

THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>")
CODE_FENCE = re.compile(r"```(?:[\w+#-]{0,20}[ \t\r]{0,9}\n|json)?(.*?)(?:```|\Z)", re.S)
BOX_OPENING = re.compile(r"\\(?:boxed|fbox) ?\{(?:\\boxed\{)*")
ANSWER_LEAD = re.compile(
    r"(?:\b(?:answer|option|choice)[* ]{0,3}(?:is\b|:)|\bfinal answer(?=\**\s*\n)"
    r"|(?:答案|答え|正解)[是为為は：:]{1,2})"
    r"[*:]*\s*(?:the \w* ?answer is:?\s+)?"
    r"((?:.{0,200}:\n\s*)?(?:\\\[[\s\S]{0,300}?\\\]|\$\$[^$]{0,300}\$\$|.+?)"
    r"(?:\n(?!.*(?:=|(?<![\\{a-z])[a-z]{3}))(?=.*\d).+)?)(?=\.\s|。|$)",  # Or a bare value.
    re.I | re.M,
)
RETRACTION = re.compile(
    r"(?:No|Wait|Actually), th(?:at|is)(?: is|'s) (?:wrong|incorrect|not right)"
)
SIGNED_NUMBER = re.compile(
    r"((?<![A-Za-z\d)])-)?\$?(?<![A-Za-z\d_^.])(?<!\^\{)"
    r"(\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,30}|(?=\.\d))(\.\d+)?([eE][-+]?\d\d?)?(?:/([1-9]\d{0,30}))?"
)
MATHS_SPAN = r"\\\(.*?\\\)|\\\[.*?\\\]|\$\$.*?\$\$|(?<!\\)\$[^$]*\$(?!\d)"
MEANINGFUL_WORD = re.compile(r"not|.*n't|than|pi|sqrt|sin|cos|tan|log|ln|inf")


def after_thinking(text: str) -> str:
    """What follows the thinking block: nothing, if the block is never closed."""
    *thinking, reply = THINKING_TAG.split(text)
    return "" if thinking and not thinking[-1] else reply.strip()


def code_block(text: str) -> str | None:
    """The longest fenced block after the thinking, or None if there is no fence."""
    blocks: list[str] = CODE_FENCE.findall(after_thinking(text))
    return max(blocks, key=len).strip("\r\n") if blocks else None


def boxed_answers(text: str) -> list[str]:
    """What the boxes hold, from the words "final answer" on. One left open voids them all."""
    pieces = BOX_OPENING.split(text)
    answers: list[str] = []
    announced = False
    for before, piece in pairwise(pieces):
        if not announced and "final answer" in before[-200:].lower():
            answers, announced = [], True
        depth = 1
        for brace in re.finditer(r"\\.|[{}]", piece):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if depth == 0:
                answers += [piece[: brace.start()]] if piece[: brace.start()].strip() else []
                break
        else:
            return [""]
    return answers


def marked_answers(text: str) -> list[str]:
    """Each different answer that is boxed, tagged, announced or bold. "" is one cut off."""
    text = after_thinking(text)
    answers = boxed_answers(text)
    if not answers and "<answer>" in text:
        tagged = [piece.partition("</answer>") for piece in text.split("<answer>")[1:]]
        answers = [answer if closed else "" for answer, closed, _ in tagged]
    if not answers and 'answer":' in text:
        fields = re.findall(r'"(?:final_)?answer": ?(?:"([^"]*)"|([^,}\n]+))', text)
        answers = ["".join(field) for field in fields]
    if not answers:
        ending = text[-600:]
        line = ending.rpartition("\n")[2]
        bold = re.findall(r"\*\*([^*]+)\*\*(:?)", line)
        opening = "\n".join(text.split("\n", 2)[:2])
        announced = ANSWER_LEAD.findall(ending) or ANSWER_LEAD.findall(opening)
        stressed = [span for span, colon in bold if not colon and not span.endswith(":")]
        hashed = line.split("####")[1:] or re.findall(r"(?m)^#### ?(\W{0,2}[\d,./]*\d)\s*$", ending)
        answers = hashed or announced or stressed
        answers = [re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])", "", answer) for answer in answers]
    if RETRACTION.search(text[-40:]):
        return [""]
    return list(dict.fromkeys(answer.strip().rstrip(".") for answer in answers))


def final_answer(text: str) -> str | None:
    """The one answer that the text marks, or the text itself if it is a single short line.

    None if there is no such answer, if it is cut off, or if several different ones are given.
    """
    reply = after_thinking(text)
    answers = marked_answers(reply) or [reply if len(reply) <= 80 and "\n" not in reply else ""]
    hedged = len(answers) > 1 or re.search(r"\bor\b", answers[0])
    return answers[0] if re.search(r"\w", answers[0]) and not hedged else None


def closing_sentence(text: str, content: str = r"[\d\\]") -> str:
    """The last sentence, or the one before if the last is a remark without content. Not a guess."""
    ending = after_thinking(text)[-600:]
    sentences = re.split(r"\s(?:(?<=[.?!\]]\s)|(?<=\n))\s*(?=[A-Z*])", ending)
    last = sentences[-1]
    remark = not re.search(content, last) or re.match(r"(?:This|These|Note) [^=]{60}", last)
    if remark and len(sentences) > 1 and not re.search(r"\b(?:[Nn]ot?|wrong|incorrect)\b", last):
        last = sentences[-2]
    return "" if re.search(r"\?$|^(?:It (?:could|might|may) |Maybe|Perhaps|Or )", last) else last


def values_in(phrase: str) -> str:
    """The maths that a phrase asserts: "the roots are $1$ and $2$ here" gives "1, 2"."""
    if phrase.count("\\[") == 1 and re.search(r":\s*\\\[.*\\\]\W*$", phrase, re.S):
        return phrase[phrase.index("\\[") :]
    masked = re.sub(MATHS_SPAN, lambda span: "#" * len(span[0]), phrase, flags=re.S)
    verbs = re.finditer(r"\b(?:is|are|be|equals|total of)\b\)?(?=\D{0,25}[#\d]|\W+\w+\W*$)", masked)
    start = max((verb.end() for verb in verbs), default=0)
    aside = re.compile(r"[#\d].*?\b(?=when|because|since|which|given|for )").search(masked, start)
    claim = phrase[start : aside.end() if aside else None]
    if not re.search(r"[\d\\$]", claim):
        return claim.strip(" :.")
    return re.sub(
        rf"({MATHS_SPAN}|\\\w+(?:\{{[^{{}}]*\}})?|(?<=\d )[a-z]+)|[A-Za-z']{{2,}}|[:.](?!\d)|\n- ",
        lambda part: part[0] if part[1] or MEANINGFUL_WORD.fullmatch(part[0]) else ";",
        claim,
        flags=re.S,
    )


@lru_cache(maxsize=4)
def stated_answer(text: str) -> str:
    """The value that a worked solution ends on. Several are listed, so a hedge is not a match."""
    phrases = marked_answers(text) or [closing_sentence(text)]
    if len(phrases) > 50 or not all(0 < len(phrase) <= 1000 for phrase in phrases):
        return ""
    return "; ".join(
        phrases if BOX_OPENING.search(after_thinking(text)) else map(values_in, phrases)
    )


def numbers_in(text: str) -> list[float]:
    """The numbers in a text, with signs, thousands separators, exponents and fractions read."""
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = text.replace("−", "-").replace("{,}", ",").replace("\\$", "$").replace(",\\!", ",")
    return [
        float(sign + whole.replace(",", "") + decimals + exponent) / float(divisor or 1)
        for sign, whole, decimals, exponent, divisor in SIGNED_NUMBER.findall(text)
    ]


def final_number(text: str, given: str = "") -> float | None:
    """The last number of the answer or conclusion, preferring one not given. None for a hedge."""
    marked = [re.split(r"\b(?:since|because|when)\b", answer)[0] for answer in marked_answers(text)]
    phrases, known = marked or [closing_sentence(text)], set(numbers_in(given))
    stated = [numbers_in(phrase.rpartition("=")[2]) for phrase in phrases]
    found = [([n for n in numbers if n not in known] or numbers)[-1:] for numbers in stated]
    hedge = (
        r"(?:\d(?:[,;]?\s|\Wand\s|;)\s*\$?(?:-(?=\d))?|(?:\b(?:or|not)|n't)\b\D{0,12})\d[\d.,]*\D*$"
    )
    formula = r"(?:\d\^\{?\d|\\sqrt|\\pi)[^=]*$"
    if not all(found) or any(re.search(f"{hedge}|{formula}", p[-200:]) for p in phrases):
        return None
    return found[0][0] if min(found) == max(found) else None


def number_error(number: float | None, expected: object) -> float:
    """How far a number is from the nearest expected one, relatively: 0 if equal, at most 1."""
    options = expected if isinstance(expected, list) else [expected]
    targets = [target for option in options for target in numbers_in(str(option))[-1:]]
    if number is None or not targets:
        return 1.0
    return min(1.0, *(abs(number - t) / (max(abs(number), abs(t)) or 1) for t in targets))
