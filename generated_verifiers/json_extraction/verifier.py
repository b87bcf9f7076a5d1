"""A verifier learned by autopyverifier from 430 labelled outputs.

Task: The query asks for three fields of a short note as a JSON object. `reference` is the right
object and `schema` is its JSON Schema. Label 1: the whole output, apart from an optional code
fence, is valid JSON with exactly the reference's keys, types and values; the order of keys and
the letter case of values do not matter. Label 0: anything else, such as broken JSON, text
around it, an extra key, a number in quotes or a reworded value.

On 144 held-out rows its macro-F1 is 1.000 (0.976 to 1.000); always passing gets 0.354. It
passes 0.0% of bad outputs and fails 0.0% of good ones.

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

PASS_AT = 0.5  # An output passes from this score up.
SURE_PASS = 0.997  # The error bound covers passes from this score up.
SURE_FAIL = 0.004  # The error bound covers fails up to this score.
NEEDS = ["reference"]  # What the checks read from the context.


class Verdict(collections.namedtuple("Verdict", "passed score covered reason source error")):
    def __bool__(self):
        return bool(self.passed)


def check_json_equals_reference_but_for_case(query, output, context):
    """The output's JSON equals the reference, case and separators aside."""
    return same_json(parse_json(output), context.get("reference"), tidy_form)


def guard_is_only_json(query, output, context):
    """The output is JSON and nothing else, apart from a code fence."""
    return is_json(re.sub(r"^`{3}\w*|`{3}$", "", after_thinking(output)))


GUARDS = [guard_is_only_json]
CHECKS = [*GUARDS, check_json_equals_reference_but_for_case]


def decide(values):
    """Return the probability that the output is good, and the checks that settled it."""
    for guard in GUARDS:
        if values[guard] == 0:
            return 0.0, [guard]
    if not values[check_json_equals_reference_but_for_case]:
        return 0.004, [check_json_equals_reference_but_for_case]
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
        16 <= len(output) <= 524
        and len(output.encode("ascii", "ignore")) >= 0.5 * len(output)
        and values[check_json_equals_reference_but_for_case] is not None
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


def after_thinking(text):
    """What follows the thinking block: nothing, if the block is never closed."""
    *thinking, reply = THINKING_TAG.split(text)
    return "" if thinking and not thinking[-1] else reply.strip()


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


JSON_OPENING = re.compile(r'\{\s*["}]|\[\s*[-\d"{\[\]]')


# A string, a bracket, or the start of a line that cannot be JSON.
JSON_MARK = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\]]|\n(?=\[?[A-Za-z<`])')


def is_json(text):
    """Whether the text is one valid JSON value and nothing else."""
    try:
        json.loads(text, parse_constant=int)  # int refuses NaN and Infinity, as JSON does.
    except (ValueError, RecursionError):
        return False
    return True


def end_of_broken_json(text, start):
    """Where to read on, so that a part of a broken value is not taken for a whole one."""
    depth = 0
    for mark in JSON_MARK.finditer(text, start):
        depth += (mark[0] in ("{", "[")) - (mark[0] in ("}", "]"))
        if depth == 0 or mark[0] == "\n":
            return mark.end()
    return len(text)


def json_spans(text):
    """The start, end and value of each outermost JSON object or array in a text."""
    decoder, end, failures = json.JSONDecoder(parse_constant=int), 0, 0
    while failures < 100 and (opening := JSON_OPENING.search(text, end)):
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            end, failures = end_of_broken_json(text, opening.start()), failures + 1
        else:
            yield opening.start(), end, value


def parse_json(text):
    """The JSON that a text is, or the longest object or array in it. None if there is none."""
    if is_json(text):
        return json.loads(text)
    spans = json_spans(after_thinking(text))
    return max(spans, key=lambda span: span[1] - span[0], default=(0, 0, None))[2]


def exact_form(value):
    """A value as it is, except that true is not 1."""
    return isinstance(value, bool), value


def tidy_form(value):
    """A value without the case, separators and quotes of its text. Numbers keep sign and point."""
    if isinstance(value, str):
        return re.sub(r"(?!(?<!\w)-\d|(?<=\d)\.\d)[\s_,./'\"-]", "", value.casefold())
    return exact_form(value)


def same_json(value, expected, form=exact_form):
    """Whether two JSON values are equal, with their plain values compared in the given form."""
    pairs = [(value, expected)]
    while pairs:
        ours, theirs = pairs.pop()
        if isinstance(ours, dict) and isinstance(theirs, dict) and set(ours) == set(theirs):
            pairs += [(ours[key], theirs[key]) for key in theirs]
        elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
            pairs += zip(ours, theirs, strict=True)
        elif isinstance(theirs, dict | list) or form(ours) != form(theirs):
            return False
    return True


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
