"""The frame of every script, for Python 3.9 and its standard library.

As it stands, it is a verifier that has learned nothing. A script replaces the constants and
functions that it has its own of, and holds as much of the rest as it uses.
"""

import collections
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from autopyverifier.toolkit import chat_text, reply_of
from autopyverifier.toolkit._missing import is_missing, unwrap_reference
from autopyverifier.toolkit._rubrics import kind_of, read_rubric, whole_verdict

Check = Callable[..., Any]
Context = dict[str, Any]
Values = dict[Check, Any]
Line = tuple[float, list[Check]]

PASS_AT = 0.5
SURE_PASS = math.inf
SURE_FAIL = -math.inf
RUBRIC: Any = None
PASS_MARK = 0.5
EXACT: dict[str, Check] = {}


def run_checks(*row: Any) -> Values:
    return {}


def decide(values: Values) -> Iterator[Line]:
    yield 0.5, []


def doubt_values(values: Values, deciders: list[Check]) -> tuple[str | None, str]:
    """Why the checks' values cannot be vouched for, if they cannot."""
    if None in values.values():
        return "unread", "A check could not tell."
    return None, ""


def unfamiliar(*row: Any) -> str:
    return ""


def read_row(row: Context) -> tuple[Any, ...]:
    """A line's id, query, output and context."""
    context = dict(row.get("metadata") or {})
    if (reference := row.get("reference")) is not None:
        context["reference"] = reference
    return row.get("id"), row.get("query"), row["output"], context


class Verdict(
    collections.namedtuple(
        "Verdict",
        "passed score covered reason source error read expected doubt parts failed",
        defaults=(None, None, None, (), ()),
    )
):
    def __bool__(self) -> bool:
        return bool(self.passed)


def verify(query: Any, output: Any, context: Context | None = None) -> Verdict:
    """Judge one output. A row that cannot be checked gets an error, never a score."""
    try:
        return grade(chat_text(query), chat_text(output), dict(context or {}))
    except Exception as error:
        return no_verdict(f"{type(error).__name__}: {error}")


def no_verdict(error: str) -> Verdict:
    return Verdict(None, None, False, "No verdict.", "code", error)


def grade(query: str, output: str, context: Context) -> Verdict:
    reply = reply_of(output, query)
    values = run_checks(query, output, reply, context)
    score, deciders = settle(decide(values))
    passed = score >= PASS_AT

    doubt, remark = doubt_values(values, deciders)
    if not doubt and (remark := unfamiliar(query, output, reply, context, passed)):
        doubt = "unfamiliar"
    if not doubt and SURE_FAIL < score < SURE_PASS:
        doubt = "unsure"

    reasons = map(describe, deciders, map(values.get, deciders))
    reason = " ".join(dict.fromkeys([*reasons, remark])).strip()
    answers = answers_in(*map(values.get, deciders), *values.values())
    failed = () if passed else tuple(map(title_of, deciders))
    return Verdict(passed, score, not doubt, reason, "code", None, *answers, doubt, (), failed)


def settle(lines: Iterator[Line]) -> Line:
    """The first line that holds. If it fails the row, every other that does counts too."""
    (score, deciders), *later = lines
    for mark, checks in later[:-1]:
        if max(score, mark) < PASS_AT:
            deciders += [check for check in checks if check not in deciders]
    return score, deciders


def grade_rubric(query: str, output: str, context: Context) -> Verdict:
    """A verdict on each criterion, and on the whole. Given one criterion, just that part."""
    own = context.pop("rubric", None) or context.pop("rubrics", None)
    if "criterion" in context and not own:
        return grade_criterion(query, output, context)
    criteria = read_rubric(RUBRIC or own)
    parts = [verify(query, output, dict(context, criterion=item["criterion"])) for item in criteria]
    return Verdict(**whole_verdict(criteria, parts, PASS_MARK))


def grade_criterion(query: str, output: str, context: Context) -> Verdict:
    """A check that the user tied to the criterion decides it, wherever that check can tell."""
    check = EXACT.get(kind_of(context["criterion"]))
    if check is None:
        return grade(query, output, context)
    value = measure(check, query, reply_of(output, query), context)
    if value is None:
        return grade(query, output, context)._replace(covered=False, doubt="unread")
    met = bool(value)
    return Verdict(met, float(met), True, describe(check, value), "code", None, *answers_in(value))


def title_of(check: Check) -> str:
    return (check.__doc__ or check.__name__).strip().split("\n")[0].rstrip(".")


def answers_in(*values: Any) -> tuple[str | None, str | None]:
    """What was read and expected, by the first of these values that says."""
    for value in values:
        if hasattr(value, "read"):
            return shorten(value.read), shorten(value.expected)
    return None, None


def shorten(value: Any) -> str | None:
    if isinstance(value, float):
        return f"{value:.15g}"
    return None if value is None else re.sub("(?<=.{80}).+", "...", " ".join(str(value).split()))


def describe(check: Check, value: Any) -> str:
    read, expected = answers_in(value)
    if read or expected:
        subject = f"`{value.where}` is" if value.where else "Read"
        return f"{subject} {read or 'nothing'}, expected {expected or 'nothing'}."
    words = {"True": "yes", "False": "no", "None": "can't tell"}
    return f"{title_of(check)}: {words.get(str(value)) or format(value, '.4g')}."


def require(context: Context, field: str) -> None:
    if context.get(field) in (None, ""):
        raise ValueError(f"the context has no {field!r}: give it a value")


def require_reference(context: Context, *meant: Any) -> None:
    """An empty reference is an error, unless it is one of those that have a meaning."""
    reference = context["reference"] = unwrap_reference(context.get("reference"))
    if is_missing(reference) and reference not in meant:
        raise ValueError("the context has no 'reference': give it a value")


def measure(check: Check, query: str, text: str, context: Context) -> Any:
    """Run a check, which must return a bool, a finite number or None."""
    value = check(query, text, context)
    if value is None or (isinstance(value, (int, float)) and math.isfinite(value)):
        return value
    raise TypeError(f"{check.__name__} returned {value!r:.40}, not a bool, a number or None")


def unproven(values: Values) -> str:
    """What the checks had to assume beyond the fitting rows."""
    return ", ".join(name for value in values.values() for name in getattr(value, "unproven", ()))


def applying(values: Values, checks: list[Check]) -> list[Check]:
    return [check for check in checks if values[check] is not None]


def ramp(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`, and level beyond them."""
    return min(max((value - low) / (high - low), 0), 1)


def add_up(base: float, points: Values) -> Line:
    """The score that these log-odds give, with each check that pushed it to its side."""
    score = round(1 / (1 + math.exp(-sum(points.values(), base))), 4)
    sign = 1 if score >= PASS_AT else -1
    first, *others = sorted(points, key=lambda check: -sign * points[check])
    return score, [first, *(check for check in others if sign * points[check] > 0.25)]


def as_json(verdict: Verdict) -> dict[str, Any]:
    return {**verdict._asdict(), "parts": list(map(as_json, verdict.parts))}


def print_verdicts(path: str) -> int:
    """Print a verdict for each line of a JSONL file, or of standard input."""
    status = 0
    with open(0 if path == "-" else path, encoding="utf-8-sig") as lines:  # noqa: PTH123
        for number, line in enumerate(filter(str.strip, lines), 1):
            if "\0" in line:  # UTF-16 without its mark.
                raise UnicodeError
            try:
                name, *arguments = read_row(json.loads(line))
                verdict = verify(*arguments)
            except Exception as error:
                name, verdict = None, no_verdict(f"this is no JSON with an output: {error!r}")
            record = {"id": number if name is None else name, **as_json(verdict)}
            print(json.dumps(record), flush=True)
            if verdict.error:
                status = 1
    return status


def main() -> int:
    try:
        return print_verdicts(*sys.argv[1:])
    except BrokenPipeError:
        os._exit(0)
    except UnicodeError:
        print("The data is not UTF-8 text: save it as UTF-8.", file=sys.stderr)
    except (OSError, TypeError) as error:
        print(f"usage: python verifier.py DATA.jsonl (or -): {error}", file=sys.stderr)
    return 2
