"""A verifier learned by autopyverifier from 120 labelled outputs. It has model-written checks.

Task: The query is the goal of an airline customer and the output is the whole transcript of a
service agent helping them, with lines that start [user], [assistant], [call] or [tool].
`reference` holds the expected tool calls (`actions`) and values that the agent must tell the
customer (`outputs`). Label 1: the booking database ended in the expected state and those values
were given. Label 0: otherwise.

On 36 held-out rows its macro-F1 is 1.000 (0.883 to 1.000); always passing gets 0.265. It passes
0.0% of bad outputs and fails 0.0% of good ones.

It covers no rows, so every verdict is only a best guess. There are too few labels to show an
error below 10%: roughly 480 would do.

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
SURE_PASS = math.inf  # The error bound covers no passes.
SURE_FAIL = -math.inf  # The error bound covers no fails.
NEEDS = ["reference"]  # What the checks read from the context.


class Verdict(collections.namedtuple("Verdict", "passed score covered reason source error")):
    def __bool__(self):
        return bool(self.passed)


def check_completes_the_task(query, output, context):
    """The run finishes, makes just the expected booking changes and gives the expected values."""
    reference = context.get("reference") or {}
    try:
        changes_match = makes_expected_changes(output, reference.get("actions", []))
    except json.JSONDecodeError:
        return False
    values_given = tells_customer(output, reference.get("outputs", []))
    return is_finished(output) and changes_match and values_given


CHECKS = [check_completes_the_task]


def decide(values):
    """Return the probability that the output is good, and the checks that settled it."""
    if not values[check_completes_the_task]:
        return 0.009, [check_completes_the_task]
    return 0.985, CHECKS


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
        503 <= len(output) <= 38590
        and len(output.encode("ascii", "ignore")) >= 0.4 * len(output)
        and None not in values.values()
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


WRITING_TOOLS = ("book_", "cancel_", "send_", "update_")
ANSWERED_CALL = re.compile(r"^\[call\] (\w+) (.*)\n\[tool\] (?!Error)", re.MULTILINE)
AGENT_TURN = re.compile(r"(?ms)^\[assistant\](.*?)(?=^\[(?:user|assistant|call|tool)\]|\Z)")


def database_change(tool, arguments):
    """A call in comparable form. A flight is known by its number and date alone."""
    flights = [(leg.get("flight_number"), leg.get("date")) for leg in arguments.get("flights", [])]
    return tool, {**arguments, "flights": flights}


def makes_expected_changes(transcript, actions):
    """Whether the writes that succeeded are the expected ones and no others, in any order."""
    made = [
        database_change(tool, json.loads(arguments))
        for tool, arguments in ANSWERED_CALL.findall(transcript)
        if tool.startswith(WRITING_TOOLS)
    ]
    expected = [
        database_change(action["name"], action["kwargs"])
        for action in actions
        if action["name"].startswith(WRITING_TOOLS)
    ]
    return all(made.count(change) == expected.count(change) for change in made + expected)


def tells_customer(transcript, values):
    """Whether the agent's own messages give every value, thousands separators aside."""
    said = " ".join(AGENT_TURN.findall(transcript)).replace(",", "").lower()
    return all(str(value).lower() in said for value in values)


def is_finished(transcript):
    """Whether the customer ended the conversation or was transferred, so it was not cut off."""
    return "###STOP###" in transcript or "[tool] Transfer successful" in transcript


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
