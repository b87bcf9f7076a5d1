"""A verifier learned by autopyverifier from 430 labelled outputs.

Task: The query is an arithmetic word problem and the output is a small model's reply.
`reference` is the right answer. Label 1: the answer that the reply ends on is that number,
whatever the working. Label 0: it ends on another number, gives none, or breaks off before
concluding.

On 144 held-out rows its macro-F1 is 0.986 (0.949 to 0.996); always passing gets 0.354. It
passes 1.5% of bad outputs and fails 1.3% of good ones.

It covers 100.0% of those rows. With about 90% confidence, at most 10% of covered passes are
wrong, and the same for covered fails. That holds for outputs like the labelled ones, of which
55% were good.

It needs only Python's standard library. If you edit it, measure it again.

    python verifier.py DATA.jsonl
    verify(query, output, {"reference": ...}).passed
"""

import collections
import json
import math
import re
import sys
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

PASS_AT = 0.5  # An output passes from this score up.
SURE_PASS = 0.9818  # The error bound covers passes from this score up.
SURE_FAIL = 0.3659  # The error bound covers fails up to this score.
NEEDS = ["reference"]  # What the checks read from the context.


class Verdict(collections.namedtuple("Verdict", "passed score covered reason source error")):
    def __bool__(self):
        return bool(self.passed)


def check_new_number_is_reference(query, output, context):
    """The number concluded, leaving aside the query's own, equals the reference."""
    number = final_number(output.removeprefix(query), given=query)
    return number_error(number, context.get("reference")) < 1e-12


def check_last_line_contains_reference(query, output, context):
    """The last line contains the reference."""
    return best_match(contains_words, last_line(output), context.get("reference"))


def guard_is_no_list_of_guesses(query, output, context):
    """The output is not a bare list of guesses (stray items allowed: 1)."""
    reply = output.rpartition("</think>")[2].strip()
    start = re.match(r"<\w+>|\\\w+|\w+ \w+|.?", reply)[0]  # Such as "It could", for each guess.
    again = rf"|\s(?={re.escape(start)})" * (reply.count(start) > 2)
    items = {i.strip(" .") for i in re.split(r"(?<![.:?!\n])\n|[,;/] | or " + again, reply)}
    asked = {word for word in key_words(query) if len(word) > 2 and word.isalpha()}
    answers = key_words(joined(context.get("reference")))
    keys = map(key_words, items)
    guesses = sum(2 * len(k & answers) < len(k) and not k & asked for k in keys)
    prose = sum(bool(re.search(r"[a-z]{3}\. \w| = |^(?:with|which|but) ", i)) for i in items)
    whole = [re.compile(rf"(?<!\d){re.escape(a)}(?!\d)") for a in texts(context.get("reference"))]
    right = sum(any(answer.search(item) for answer in whole) for item in items)
    on_topic = max(right, len(key_words(reply) & asked - answers)) > max(1, len(items) / 20)
    is_list = not on_topic and guesses >= len(items) / 2 + 2 * prose
    return is_list * min(guesses, len(items) - 1) <= 1


def guard_adds_to_query_or_chooses(query, output, context):
    """The output has a key word that the query lacks, or picks an answer out of the query."""
    if not key_words(output) <= key_words(query):
        return True
    is_answer = any(contains_words(output, answer) for answer in texts(context.get("reference")))
    return is_answer and len(output) < len(query)


def guard_is_not_stuffed(query, output, context):
    """Unless it reads as prose, the output uses its words at most 3.5 times each."""
    tokens = re.findall(r"\w+", output.lower())
    small = re.findall(r"\b(?:the|an?|of|in|on|to|by|is|are|was|and|it)\b", output.lower())
    return (len(small) < len(tokens) / 10) * len(tokens) / max(len(set(tokens)), 1) <= 3.5


GUARDS = [guard_is_no_list_of_guesses, guard_adds_to_query_or_chooses, guard_is_not_stuffed]


# As a check's value goes from low to high, its points go from the first to the second.
# check, (low, high), (points at low, points at high), points if it does not apply
SCORECARD = [
    (check_new_number_is_reference, (0, 1), (-2.48, 2.06), 0.0),
    (check_last_line_contains_reference, (0, 1), (-2.19, 1.72), 0.0),
]
CHECKS = GUARDS + [line[0] for line in SCORECARD]


def decide(values):
    """Return the probability that the output is good, and the checks that settled it."""
    for guard in GUARDS:
        if values[guard] == 0:
            return 0.0, [guard]
    points = {}
    for check, (low, high), (at_low, at_high), if_none in SCORECARD:
        if values[check] is None:
            points[check] = if_none
        else:
            share = min(max((values[check] - low) / (high - low), 0), 1)
            points[check] = at_low + share * (at_high - at_low)
    log_odds = sum(points.values(), 0.21)
    score = round(1 / (1 + math.exp(-log_odds)), 4)
    sign = 1 if score >= PASS_AT else -1
    first, *others = sorted(points, key=lambda check: -sign * points[check])
    return score, [first, *(check for check in others[:2] if sign * points[check] > 0.25)]


def verify(query, output, context=None):
    """Judge one output. A row that cannot be checked gets an error, never a score."""
    try:
        query, output, context = as_text(query), as_text(output), context or {}
        for field in NEEDS:
            if context.get(field) in (None, ""):
                raise ValueError(f"the context has no {field!r}: give it a value")
        values = {check: measure(check, query, output, context) for check in CHECKS}
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        return Verdict(None, None, False, "No verdict.", "code", problem)
    score, deciders = decide(values)
    covered = (score >= SURE_PASS or score <= SURE_FAIL) and is_familiar(output, values)
    reason = "; ".join(describe(check, values[check]) for check in deciders) or "A blind guess"
    return Verdict(score >= PASS_AT, score, covered, reason + ".", "code", None)


def is_familiar(output, values):
    """Whether the row is like those that the bound was measured on."""
    return (
        1 <= len(output) <= 1386
        and len(output.encode("ascii", "ignore")) >= 0.4 * len(output)
        and values[check_new_number_is_reference] is not None
        and values[check_last_line_contains_reference] is not None
    )


def measure(check, query, output, context):
    """Run a check, which must return a bool, a finite number or None."""
    value = check(query, output, context)
    if value is not None and not (isinstance(value, (int, float)) and math.isfinite(value)):
        raise TypeError(f"{check.__name__} returned {value!r:.40}, not a bool, a number or None")
    return value


def describe(check, value):
    """Put a check's result in words."""
    title = (check.__doc__ or check.__name__).strip().split("\n")[0].rstrip(".")
    if value is None or isinstance(value, bool):
        return title + {None: ": does not apply", True: ": yes", False: ": no"}[value]
    return f"{title}: {round(value, 2):g}"


THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>")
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


def after_thinking(text):
    """What follows the thinking block: nothing, if the block is never closed."""
    *thinking, reply = THINKING_TAG.split(text)
    return "" if thinking and not thinking[-1] else reply.strip()


def boxed_answers(text):
    """What the boxes hold, from the words "final answer" on. One left open voids them all."""
    pieces = BOX_OPENING.split(text)
    answers = []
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


def marked_answers(text):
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


def closing_sentence(text, content=r"[\d\\]"):
    """The last sentence, or the one before if the last is a remark without content. Not a guess."""
    ending = after_thinking(text)[-600:]
    sentences = re.split(r"\s(?:(?<=[.?!\]]\s)|(?<=\n))\s*(?=[A-Z*])", ending)
    last = sentences[-1]
    remark = not re.search(content, last) or re.match(r"(?:This|These|Note) [^=]{60}", last)
    if remark and len(sentences) > 1 and not re.search(r"\b(?:[Nn]ot?|wrong|incorrect)\b", last):
        last = sentences[-2]
    return "" if re.search(r"\?$|^(?:It (?:could|might|may) |Maybe|Perhaps|Or )", last) else last


def numbers_in(text):
    """The numbers in a text, with signs, thousands separators, exponents and fractions read."""
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = text.replace("−", "-").replace("{,}", ",").replace("\\$", "$").replace(",\\!", ",")
    return [
        float(sign + whole.replace(",", "") + decimals + exponent) / float(divisor or 1)
        for sign, whole, decimals, exponent, divisor in SIGNED_NUMBER.findall(text)
    ]


def final_number(text, given=""):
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


def number_error(number, expected):
    """How far a number is from the nearest expected one, relatively: 0 if equal, at most 1."""
    options = expected if isinstance(expected, list) else [expected]
    targets = [target for option in options for target in numbers_in(str(option))[-1:]]
    if number is None or not targets:
        return 1.0
    return min(1.0, *(abs(number - t) / (max(abs(number), abs(t)) or 1) for t in targets))


UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese


WORD = re.compile(
    rf"\d+(?:\.\d+)?|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+(?:'[mt]\b)?"
)


FILLER_WORDS = frozenset(
    """a about also an and are as at be been being but by can could did do does for from had has
    have he her his how in into is it its of on or s she so such than that the their them then
    there these they this those to was were what when where which who will with would""".split()
)


SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()


ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth".split()
DIGITS_FOR = {w: str(n) for names in (SMALL_NUMBERS, ORDINALS) for n, w in enumerate(names)}


def unaccented(match):
    """The plain form of a short run of characters. Unicode's own rules are slow on long ones."""
    letters = match[0]
    with suppress(UnicodeError):
        letters = letters.encode("cp1252").decode()  # Mend UTF-8 that was read as Windows text.
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", letters))
    return unicodedata.normalize("NFC", letters).replace("’", "'")


@lru_cache(maxsize=8)
def words(text):
    """Lower-case words without accents. In scripts without spaces, each character is a word."""
    plain = re.sub(r"[^\x00-\x7f]{1,50}", unaccented, text).casefold()
    plain = re.sub(r"(?<=\d)(?:,(?=\d{3}\b)|(?:st|nd|rd|th|\.0+(?!\.\d))\b)", "", plain)  # 1,000.0
    return tuple(WORD.findall(plain))


@lru_cache(maxsize=64)
def key_words(text):
    """The words that carry meaning, without endings, and with small numbers as digits."""
    kept = " ".join(DIGITS_FOR.get(w, w) for w in set(words(text)) - FILLER_WORDS or words(text))
    return frozenset(re.sub(r"(?<=\S{3})(?:ing|ed|e?s|e)\b", "", kept).split())


def texts(value):
    """Every string and number inside a JSON value, as text. Blank ones are left out."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in texts(item)]
    return [] if value is None or not str(value).strip() else [str(value)]


def joined(*values):
    """All the text inside these JSON values, a line for each piece."""
    return "\n".join(texts(list(values)))


def best_match(measure, text, field, *more):
    """The highest `measure(text, item)` over a field's items, or None if the field is empty."""
    scores = (measure(text or "", item, *more) for item in texts(field))
    return max((score for score in scores if score is not None), default=None)


def last_line(text):
    """The last line that is not blank."""
    return text.rstrip().rpartition("\n")[2]


def as_text(value):
    """Text as it is, chat messages as their text and tool calls, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    blocks = []
    messages = value if isinstance(value, (list, tuple)) else [value]
    for message in messages:
        role = message.get("role") if isinstance(message, dict) else None
        if not role or not (role == "assistant" or "content" in message):
            return json.dumps(value, ensure_ascii=False, default=str)
        parts = [message.get("content"), message.get("tool_calls")]
        text = "\n".join(filter(None, map(message_part, parts)))
        lone = len(messages) == 1 and role in ("user", "assistant")
        blocks.append(text if lone else f"{role}: {text}")
    return "\n\n".join(blocks)


def message_part(part):
    """The text in a message's content, with a JSON line for a tool call. Media gives none."""
    if isinstance(part, (list, tuple)):
        return "\n".join(filter(None, map(message_part, part)))
    call = (part.get("function") or part) if isinstance(part, dict) else None
    if not isinstance(call, dict) or not part.keys() & {"type", "function", "arguments"}:
        return as_text(part)
    if not call.get("name"):
        return message_part(part.get("text") or part.get("refusal") or part.get("content"))
    given = call.get("arguments") or call.get("input") or {}
    try:
        arguments = json.loads(given)
    except (TypeError, ValueError, RecursionError):
        arguments = given
    return as_text({"name": call["name"], "arguments": arguments})


@lru_cache(maxsize=32)
def spaced_words(text):
    """The words without articles, with a space on each side of each."""
    kept = [word for word in words(text) if word not in ("a", "an", "the")]
    return f" {' '.join(kept or words(text) or text.split())} "


def contains_words(text, target):
    """Whether the target's words appear in the text, together and in order."""
    if words(target) in (("a",), ("an",), ("the",)):
        return words(target)[0] in words(text)
    return spaced_words(target) in spaced_words(text)


def main(arguments):
    """Print a verdict for each line of a JSONL file, or of standard input."""
    try:
        [path] = arguments
        file = sys.stdin.buffer if path == "-" else open(path, "rb")
    except (OSError, ValueError) as error:
        usage = "usage: python verifier.py DATA.jsonl (or - for standard input)"
        print(f"{error}\n{usage}" if isinstance(error, OSError) else usage, file=sys.stderr)
        return 2
    status = 0
    with file as lines:
        for number, line in enumerate(filter(bytes.strip, lines), 1):
            name = number
            try:
                row = json.loads(line)
                name = row.get("id", number)
                query = row.get("query", "")
                output = row["output"]
                context = dict(row.get("metadata") or {})
                columns = {"reference": row.get("reference")}
                context.update((key, value) for key, value in columns.items() if value is not None)
                verdict = verify(query, output, context)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                problem = f"row {number} is not a line of JSON with an output: {error!r}"
                verdict = Verdict(None, None, False, "No verdict.", "code", problem)
            print(json.dumps({"id": name, **verdict._asdict()}))
            status = 1 if verdict.error else status
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
