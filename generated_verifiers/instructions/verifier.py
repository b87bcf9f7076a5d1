"""A verifier learned by autopyverifier from 1,000 labelled outputs. It has model-written checks.

Task: The query is a writing request with checkable instructions, and the output is the
response. `constraints` lists those instructions, each with its kind and parameters. Label 1:
the response obeys every one strictly. Label 0: it breaks at least one.

On 336 held-out rows its macro-F1 is 0.997 (0.982 to 0.999); always passing gets 0.396. It
passes 0.9% of bad outputs and fails 0.0% of good ones.

It covers 100.0% of those rows. With about 90% confidence, at most 10% of covered passes are
wrong, and the same for covered fails. That holds for outputs like the labelled ones, of which
66% were good.

It needs only Python's standard library. If you edit it, measure it again.

    python verifier.py DATA.jsonl
    verify(query, output, {"constraints": ...}).passed
"""

import collections
import json
import math
import re
import sys
import unicodedata

PASS_AT = 0.5  # An output passes from this score up.
SURE_PASS = 0.997  # The error bound covers passes from this score up.
SURE_FAIL = 0.002  # The error bound covers fails up to this score.
NEEDS = ["constraints"]  # What the checks read from the context.


class Verdict(collections.namedtuple("Verdict", "passed score covered reason source error")):
    def __bool__(self):
        return bool(self.passed)


def check_obeys_every_constraint(query, output, context):
    """The response is not blank and strictly obeys every constraint of a known kind."""
    text = output.strip()
    rules = [(rule["kind"].split(":")[-1], rule) for rule in context.get("constraints") or []]
    return bool(text) and all(OBEYS[kind](text, rule) for kind, rule in rules if kind in OBEYS)


def guard_says_something(query, output, context):
    """The output has a letter or digit outside its tags."""
    return bool(re.search(r"[^\W_]", re.sub(r"</?\w+>|\\boxed|(?i:final answer)", "", output)))


def guard_is_no_echo(query, output, context):
    """The output does more than repeat the query."""
    rest = output.replace(query.strip(), "")
    return rest == output or bool(re.sub(r"^\w+:|\W", "", rest))


GUARDS = [guard_says_something, guard_is_no_echo]
CHECKS = [*GUARDS, check_obeys_every_constraint]


def decide(values):
    """Return the probability that the output is good, and the checks that settled it."""
    for guard in GUARDS:
        if values[guard] == 0:
            return 0.0, [guard]
    if not values[check_obeys_every_constraint]:
        return 0.002, [check_obeys_every_constraint]
    return 0.997, CHECKS[len(GUARDS) :]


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
        1 <= len(output) <= 20012
        and values[check_obeys_every_constraint] is not None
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


def is_json(text):
    """Whether the text is one valid JSON value and nothing else."""
    try:
        json.loads(text, parse_constant=int)  # int refuses NaN and Infinity, as JSON does.
    except (ValueError, RecursionError):
        return False
    return True


LANGUAGES_BY_SCRIPT = {
    "ARABIC": "ar fa ur", "BENGALI": "bn", "CJK": "zh", "CYRILLIC": "bg ru uk",
    "DEVANAGARI": "hi mr ne", "GREEK": "el", "GUJARATI": "gu", "GURMUKHI": "pa", "HANGUL": "ko",
    "HEBREW": "he", "HIRAGANA": "ja", "KANNADA": "kn", "MALAYALAM": "ml", "TAMIL": "ta",
    "TELUGU": "te", "THAI": "th", "LATIN": "de en es fi fr it nl pl pt sw tr vi",
}


ENGLISH_WORD = r"\b(?:the|and|of|to|is|you|that|with|for|this)\b"
ABBREVIATION = r"(?i)\b(?:mrs?|ms|dr|st|jr|vs|inc|u\.s|[ap]\.m|d\.c)\.|\.{2,}"
SENTENCE_END = r"""[.!?]+["')\]]*(?:\s+|(?=\*))"""


def count(pattern, text):
    """How often a pattern occurs, in any case. `^` is the start of a line."""
    return len(re.findall(pattern, text, re.IGNORECASE | re.MULTILINE))


def within_limit(number, rule, limit_key, relation_key="relation"):
    """Whether a number is "less than" or "at least" the rule's limit, as the rule asks."""
    limit = rule[limit_key]
    return number < limit if rule.get(relation_key) == "less than" else number >= limit


def pieces(text, separator):
    """The parts between separators that are not blank."""
    return [part.strip() for part in text.split(separator) if part.strip()]


def is_divided_into(text, divider, number):
    """Whether a divider cuts the text into that many parts, and is never doubled."""
    inner_parts = text.split(divider)[1:-1]
    return len(pieces(text, divider)) == number and all(map(str.strip, inner_parts))


def count_sentences(text):
    """Sentences end at closing punctuation, but not at an abbreviation or a bare line break."""
    return sum(map(bool, re.split(SENTENCE_END, re.sub(ABBREVIATION, "_", text))))


def has_paragraph_opening(text, rule):
    """Whether there are as many paragraphs as asked, and the chosen one opens with the word."""
    paragraphs = pieces(text, "\n\n")
    if len(paragraphs) != rule["num_paragraphs"]:
        return False
    opening = rf"""["']*{re.escape(rule["first_word"])}(?:[\s.,?!"']|$)"""
    return bool(re.match(opening, paragraphs[rule["nth_paragraph"] - 1], re.IGNORECASE))


def is_in_language(text, language):
    """Whether most letters are in the language's script, and it reads as English only if asked."""
    scripts = [unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()]
    main_script = max(sorted(set(scripts)), key=scripts.count, default="")
    is_english = main_script == "LATIN" and count(ENGLISH_WORD, text) > len(text.split()) / 15
    fits_script = language in LANGUAGES_BY_SCRIPT.get(main_script, "").split()
    return fits_script and is_english == (language == "en")


# For each kind of constraint, without its family name: whether a text obeys a rule of that kind.
OBEYS = {
    "capital_word_frequency": lambda text, rule: within_limit(
        sum(map(str.isupper, re.findall(r"\w+(?:[-./’]\w+)*", text))),
        rule, "capital_frequency", "capital_relation"),
    "constrained_response": lambda text, rule: re.search(r"My answer is (yes|no|maybe)\.", text),
    "end_checker": lambda text, rule:
        text.strip('"').lower().endswith(rule["end_phrase"].strip().lower()),
    "english_capital": lambda text, rule: text.isupper(),
    "english_lowercase": lambda text, rule: text.islower(),
    "existence": lambda text, rule: all(word.lower() in text.lower() for word in rule["keywords"]),
    "forbidden_words": lambda text, rule:
        not any(count(rf"\b{re.escape(word)}\b", text) for word in rule["forbidden_words"]),
    "frequency": lambda text, rule:
        within_limit(text.lower().count(rule["keyword"].lower()), rule, "frequency"),
    "json_format": lambda text, rule: is_json(re.sub(r"(?i)^```(?:json)?|```$", "", text)),
    "letter_frequency": lambda text, rule: within_limit(
        text.lower().count(rule["letter"].lower()), rule, "let_frequency", "let_relation"),
    "multiple_sections": lambda text, rule:
        len(re.findall(re.escape(rule["section_spliter"]) + r"\s?\d", text))
        >= rule["num_sections"],
    "no_comma": lambda text, rule: "," not in text,
    "nth_paragraph_first_word": has_paragraph_opening,
    "number_bullet_lists": lambda text, rule:
        count(r"^[ \t]*(?:-|\*(?!\*))", text) == rule["num_bullets"],
    "number_highlighted_sections": lambda text, rule:
        count(r"(\*\*?) *[^*\s][^*\n]*\1", text) >= rule["num_highlights"],
    "number_paragraphs": lambda text, rule: is_divided_into(text, "***", rule["num_paragraphs"]),
    "number_placeholders": lambda text, rule:
        count(r"\[[^]\n]*]", text) >= rule["num_placeholders"],
    "number_sentences": lambda text, rule:
        within_limit(count_sentences(text), rule, "num_sentences"),
    "number_words": lambda text, rule: within_limit(count(r"\w+", text), rule, "num_words"),
    "postscript": lambda text, rule:
        rule["postscript_marker"].lower() in text.lower().replace(". ", "."),
    "quotation": lambda text, rule: re.fullmatch(r'(?s)".*"', text),
    "repeat_prompt": lambda text, rule:
        text.lower().startswith(rule["prompt_to_repeat"].strip().lower()),
    "response_language": lambda text, rule: is_in_language(text, rule["language"]),
    "title": lambda text, rule: count(r"<<.*[^<>\s].*>>", text),
    "two_responses": lambda text, rule:
        is_divided_into(text, "******", 2) and len(set(pieces(text, "******"))) == 2,
}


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
