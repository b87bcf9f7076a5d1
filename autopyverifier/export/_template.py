"""The parts of an exported script that are not checks or their helpers."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping

from autopyverifier.export._rule import (
    Check,
    DecisionList,
    Familiar,
    Rule,
    Scorecard,
    Step,
    Thresholds,
)
from autopyverifier.rows import Columns

NAMES = frozenset(
    {"PASS_AT", "SURE_PASS", "SURE_FAIL", "NEEDS", "CHECKS", "GUARDS", "SCORECARD", "Verdict"}
    | {"decide", "verify", "measure", "describe", "is_familiar", "main"}
)
"""What this file defines in a script. A helper with one of these names gets another."""

MEASURES = ("check_", "guard_")
"""How the names of the functions that decide a script's verdicts start."""

ENTRY_POINT = 'if __name__ == "__main__":\n    sys.exit(main(sys.argv[1:]))'

Names = Mapping[Check, str]


def settings(rule: Rule, thresholds: Thresholds, familiar: Familiar) -> str:
    lines = [
        f"PASS_AT = {rule.pass_at}  # An output passes from this score up.",
        _threshold("SURE_PASS", thresholds.sure_pass, "math.inf", "passes", "from this score up"),
        _threshold("SURE_FAIL", thresholds.sure_fail, "-math.inf", "fails", "up to this score"),
    ]
    if familiar.needs:
        fields = ", ".join(map(_quote, familiar.needs))
        lines.append(f"NEEDS = [{fields}]  # What the checks read from the context.")
    verdict = 'collections.namedtuple("Verdict", "passed score covered reason source error")'
    truth = "    def __bool__(self):\n        return bool(self.passed)"
    return "\n".join([*lines, "", "", f"class Verdict({verdict}):", truth])


def _threshold(name: str, value: float | None, never: str, verdicts: str, where: str) -> str:
    if value is None:
        return f"{name} = {never}  # The error bound covers no {verdicts}."
    return f"{name} = {value}  # The error bound covers {verdicts} {where}."


def tables(rule: Rule, names: Names) -> Iterator[str]:
    if rule.guards:
        yield _listing("GUARDS", (names[guard] for guard in rule.guards))
    guards = ["*GUARDS"] if rule.guards else []
    if isinstance(rule.join, DecisionList):
        yield _listing("CHECKS", [*guards, *(names[check] for check in rule.checks)])
        return
    rows = (
        f"({names[term.check]}, {_pair(term.values)}, {_pair(term.points)}, {term.points_if_none})"
        for term in rule.join.terms
    )
    yield (
        "# As a check's value goes from low to high, its points go from the first to the second.\n"
        "# check, (low, high), (points at low, points at high), points if it does not apply\n"
        + _listing("SCORECARD", rows, fold=True)
        + f"\nCHECKS = {'GUARDS + ' * len(guards)}[line[0] for line in SCORECARD]"
    )


def decide(rule: Rule, names: Names) -> str:
    lines = [
        "def decide(values):",
        '"""Return the probability that the output is good, and the checks that settled it."""',
    ]
    if rule.guards:
        lines += [
            "for guard in GUARDS:",
            "    if values[guard] == 0:",
            "        return 0.0, [guard]",
        ]
    if isinstance(rule.join, Scorecard):
        lines += _add_points(rule.join)
    else:
        for step in rule.join.steps:
            lines += _step(step, names[step.check])
        asked = "CHECKS[len(GUARDS) :]" if rule.guards else "CHECKS"
        lines.append(f"return {rule.join.otherwise}, {asked}")
    return "\n    ".join(lines)


def _add_points(scorecard: Scorecard) -> list[str]:
    return f"""\
points = {{}}
for check, (low, high), (at_low, at_high), if_none in SCORECARD:
    if values[check] is None:
        points[check] = if_none
    else:
        share = min(max((values[check] - low) / (high - low), 0), 1)
        points[check] = at_low + share * (at_high - at_low)
log_odds = sum(points.values(), {scorecard.base})
score = round(1 / (1 + math.exp(-log_odds)), 4)
sign = 1 if score >= PASS_AT else -1
first, *others = sorted(points, key=lambda check: -sign * points[check])
return score, [first, *(check for check in others[:2] if sign * points[check] > 0.25)]""".split(
        "\n"
    )


def _step(step: Step, name: str) -> list[str]:
    result = f"    return {step.score}, [{name}]"
    if math.isinf(step.threshold):
        return [f"if values[{name}] is {'not ' * step.below}None:", result]
    if step.check.is_boolean and step.below == step.if_none:
        return [f"if {'not ' * step.below}values[{name}]:", result]
    test = f"value {'<' if step.below else '>='} {_number(step.threshold)}"
    applies = "value is None or" if step.if_none else "value is not None and"
    return [f"value = values[{name}]", f"if {applies} {test}:", result]


def verify(familiar: Familiar) -> str:
    absent = "is None" if familiar.may_be_empty else 'in (None, "")'
    needs = (
        bool(familiar.needs)
        * f"""
        for field in NEEDS:
            if context.get(field) {absent}:
                raise ValueError(f"the context has no {{field!r}}: give it a value")"""
    )
    return f'''\
def verify(query, output, context=None):
    """Judge one output. A row that cannot be checked gets an error, never a score."""
    try:
        query, output, context = as_text(query), as_text(output), context or {{}}{needs}
        values = {{check: measure(check, query, output, context) for check in CHECKS}}
    except Exception as error:
        problem = f"{{type(error).__name__}}: {{error}}"
        return Verdict(None, None, False, "No verdict.", "code", problem)
    score, deciders = decide(values)
    covered = (score >= SURE_PASS or score <= SURE_FAIL) and is_familiar(output, values)
    reason = "; ".join(describe(check, values[check]) for check in deciders) or "A blind guess"
    return Verdict(score >= PASS_AT, score, covered, reason + ".", "code", None)'''


def support(rule: Rule, familiar: Familiar, names: Names) -> Iterator[str]:
    tests = [f"{familiar.lengths[0]} <= len(output) <= {familiar.lengths[1]}"]
    if familiar.least_ascii:
        tests.append(
            f'len(output.encode("ascii", "ignore")) >= {familiar.least_ascii} * len(output)'
        )
    constant = [check for check in rule.checks if check.always_applies]
    if len(constant) == len(names):
        tests.append("None not in values.values()")
    else:
        tests += [f"values[{names[check]}] is not None" for check in constant]
    joined = "\n        and ".join(tests)
    yield f'''\
def is_familiar(output, values):
    """Whether the row is like those that the bound was measured on."""
    return (
        {joined}
    )'''
    yield '''\
def measure(check, query, output, context):
    """Run a check, which must return a bool, a finite number or None."""
    value = check(query, output, context)
    if value is not None and not (isinstance(value, (int, float)) and math.isfinite(value)):
        raise TypeError(f"{check.__name__} returned {value!r:.40}, not a bool, a number or None")
    return value'''
    yield '''\
def describe(check, value):
    """Put a check's result in words."""
    title = (check.__doc__ or check.__name__).strip().split("\\n")[0].rstrip(".")
    if value is None or isinstance(value, bool):
        return title + {None: ": does not apply", True: ": yes", False: ": no"}[value]
    return f"{title}: {round(value, 2):g}"'''


def main(columns: Columns) -> str:
    fields = {"reference": columns.reference, **{name: name for name in columns.context}}
    pairs = ", ".join(f"{_quote(key)}: {_cell(column, key)}" for key, column in fields.items())
    output = f"row[{_quote(columns.output or 'output')}]"
    if columns.output not in (None, "output"):
        output = f'row["output"] if "output" in row else {output}'
    query = _cell(columns.query, "query", ', ""')
    return f'''\
def main(arguments):
    """Print a verdict for each line of a JSONL file, or of standard input."""
    try:
        [path] = arguments
        file = sys.stdin.buffer if path == "-" else open(path, "rb")
    except (OSError, ValueError) as error:
        usage = "usage: python verifier.py DATA.jsonl (or - for standard input)"
        print(f"{{error}}\\n{{usage}}" if isinstance(error, OSError) else usage, file=sys.stderr)
        return 2
    status = 0
    with file as lines:
        for number, line in enumerate(filter(bytes.strip, lines), 1):
            name = number
            try:
                row = json.loads(line)
                name = {_cell(columns.id, "id", ", number")}
                query = {query}
                output = {output}
                context = dict({_cell(columns.metadata, "metadata")} or {{}})
                columns = {{{pairs}}}
                context.update((key, value) for key, value in columns.items() if value is not None)
                verdict = verify(query, output, context)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                problem = f"row {{number}} is not a line of JSON with an output: {{error!r}}"
                verdict = Verdict(None, None, False, "No verdict.", "code", problem)
            print(json.dumps({{"id": name, **verdict._asdict()}}))
            status = 1 if verdict.error else status
    return status'''


def _cell(column: str | None, usual: str, default: str = "") -> str:
    """Code that reads the column the verifier was learned from, or else the usual one."""
    fallback = f"row.get({_quote(usual)}{default})"
    return fallback if column in (None, usual) else f"row.get({_quote(column)}, {fallback})"


def _listing(name: str, items: Iterable[str], fold: bool = False) -> str:
    items = list(items)
    line = f"{name} = [{', '.join(items)}]"
    if len(line) <= 100 and not fold:
        return line
    return f"{name} = [\n" + "".join(f"    {item},\n" for item in items) + "]"


def _quote(text: str | None) -> str:
    return json.dumps(text, ensure_ascii=False)


def _number(value: float) -> str:
    return str(int(value)) if value == int(value) and abs(value) < 1e15 else repr(value)


def _pair(values: tuple[float, float]) -> str:
    return f"({_number(values[0])}, {_number(values[1])})"
