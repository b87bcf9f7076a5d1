"""The part of a script that calls the checks and the rule: `verify`, and what it needs."""

from collections.abc import Iterator

from autopyverifier.export._literals import listing, quote, table
from autopyverifier.export._rule import Familiar, Rule
from autopyverifier.export._rule_code import Names
from autopyverifier.export._sentences import otherwise

NAMES = frozenset(
    {"PASS_AT", "SURE_PASS", "SURE_FAIL", "CHECKS", "DEFENCES", "READS_WHOLE", "NEEDS", "SHAPES"}
    | {"MARKUP", "KNOWN_MARKUP", "Verdict", "no_verdict", "decide", "defend", "verify"}
    | {"KNOWN_CAVEATS", "find_doubt", "main"}
)
"""What is written into a script, and not linked. A helper with one of these names gets another."""

MEASURES = ("check_", "defence_", "guard_")
"""How the names of the functions that decide a script's verdicts start."""

VERDICT = """\
class Verdict(collections.namedtuple("Verdict", "passed score covered reason source error")):
    def __bool__(self):
        return bool(self.passed)


def no_verdict(error):
    return Verdict(None, None, False, "No verdict.", "code", f"{type(error).__name__}: {error}")"""


_UNREAD = "The reply was not read."
_UNCONFIRMED = "No label confirms that such outputs are bad."


def is_doubted(reason: str) -> bool:
    """Whether a verdict with this reason is uncovered whatever its score."""
    return reason.endswith((" is unfamiliar.", _UNREAD, _UNCONFIRMED))


def constants(rule: Rule, familiar: Familiar, names: Names) -> Iterator[str]:
    reasons = {name: quote(otherwise(check)) for check, name in names.items()}
    sentences = (f"{name}: {reason}," for name, reason in reasons.items())
    about = "# Every check that runs, with its reason when it gives false or a number."
    yield f"{about}\n{table('CHECKS', '{}', sentences)}"
    if defending := [name for check, name in names.items() if check not in rule.checks]:
        yield listing("DEFENCES", "[]", defending)
    if whole := [name for check, name in names.items() if check.reads_whole]:
        about = "# These are given the whole output, and the others just the reply."
        yield f"{about}\n{listing('READS_WHOLE', '[]', whole)}"
    if familiar.needs:
        yield listing("NEEDS", "[]", map(quote, familiar.needs))
    if familiar.shapes:
        shapes = [
            f"{quote(field)}: [{', '.join(map(quote, seen))}]"
            for field, seen in familiar.shapes.items()
        ]
        yield listing("SHAPES", "{}", shapes)
    patterns = (f'r"{pattern}",  # {example}' for pattern, example in familiar.patterns.items())
    yield table("MARKUP", "[]", patterns)
    yield listing("KNOWN_MARKUP", "[]", map(quote, familiar.markup))
    if familiar.caveats:
        yield listing("KNOWN_CAVEATS", "[]", map(quote, familiar.caveats))


def verify(rule: Rule, familiar: Familiar) -> str:
    text = "reply"
    if any(check.reads_whole for check in rule.all_checks):
        text = "output if check in READS_WHOLE else reply"
    measuring = [
        "context = dict(context or {})",
        "query, output = chat_text(query), chat_text(output)",
        "reply = reply_of(output, query)",
        *_require(familiar),
        *_measure_and_decide(rule, text),
        *_doubt_passes(familiar),
    ]
    lines = [
        "def verify(query, output, context=None):",
        '"""Judge one output. A row that cannot be checked gets an error, never a score."""',
        "try:",
        *(f"    {line}" for line in measuring),
        "except Exception as error:",
        "    return no_verdict(error)",
        "is_sure = score >= SURE_PASS or score <= SURE_FAIL",
        "reasons = [describe(check, values[check], CHECKS[check]) for check in deciders]",
        'reason = " ".join([*reasons, doubt]).strip() or "This is a blind guess."',
        'return Verdict(score >= PASS_AT, score, is_sure and not doubt, reason, "code", None)',
    ]
    return "\n    ".join(lines)


def _measure_and_decide(rule: Rule, text: str) -> Iterator[str]:
    """Defences run only on an output that would pass, since they can change no other."""
    measure = f"    values[check] = measure(check, query, {text}, context)"
    has_own_defences = len(rule.all_checks) > len(rule.checks)
    if text == "reply" and not has_own_defences:
        yield "values = {check: measure(check, query, reply, context) for check in CHECKS}"
    else:
        yield "values = {}"
        if has_own_defences:
            yield "for check in [check for check in CHECKS if check not in DEFENCES]:"
        else:
            yield "for check in CHECKS:"
        yield measure
    yield "score, deciders = decide(values)"
    yield "doubt = find_doubt(output, reply, context, values)"
    if not rule.defences:
        return
    yield "if score >= PASS_AT:"
    if has_own_defences:
        yield "    for check in DEFENCES:"
        yield f"    {measure}"
    yield "    defence, standing = defend(values)"
    yield "    if defence:"
    yield "        score, deciders = 0.0, [defence]"
    yield '    if standing == "unconfirmed":'
    yield f'        doubt = "{_UNCONFIRMED}"'


def _doubt_passes(familiar: Familiar) -> Iterator[str]:
    """A check finds the right answer in "We can rule out 12" too, and no bad phrase in "Nope"."""
    if familiar.caveats is not None:
        unknown = ".difference(KNOWN_CAVEATS)" if familiar.caveats else ""
        yield f"if score >= PASS_AT and caveats_in(reply, query){unknown}:"
        yield '    doubt = doubt or "A caveat beside the answer is unfamiliar."'
    if familiar.shortest_pass:
        yield f"if score >= PASS_AT and len(reply) < {familiar.shortest_pass}:"
        yield '    doubt = doubt or "So short a good reply is unfamiliar."'


def _require(familiar: Familiar) -> Iterator[str]:
    """A blank field that is needed is an error. So is an empty reference, unless `[]` is meant."""
    if "reference" in familiar.needs:
        yield 'reference = context["reference"] = unwrap_reference(context.get("reference"))'
        if "reference" in familiar.may_be_empty:
            yield "if is_missing(reference) and reference != []:"
        else:
            yield "if is_missing(reference):"
        yield """    raise ValueError("the context has no 'reference': give it a value")"""
    if set(familiar.needs) - {"reference"}:
        yield "for field in NEEDS:"
        yield '    if context.get(field) in (None, ""):'
        yield '        raise ValueError(f"the context has no {field!r}: give it a value")'


def find_doubt(rule: Rule, familiar: Familiar, names: Names) -> str:
    reads_whole = any(check.reads_whole for check in rule.all_checks)
    shortest, longest = familiar.lengths
    lines = [
        "def find_doubt(output, reply, context, values):",
        '"""Why the row is unlike those that the bound was measured on, if it is."""',
        f"if not {shortest} <= len(reply) <= {longest}:",
        '    return "The reply\'s length is unfamiliar."',
        f"if markup_in({'output' if reads_whole else 'reply'}, MARKUP).difference(KNOWN_MARKUP):",
        '    return "The reply\'s markup is unfamiliar."',
    ]
    if familiar.least_ascii:
        lines += [
            f'if len(reply.encode("ascii", "ignore")) < {familiar.least_ascii} * len(reply):',
            '    return "The reply\'s writing system is unfamiliar."',
        ]
    if familiar.counts_calls:
        lines += [
            "if hides_calls(output, reply):",
            '    return "A tool call outside the reply is unfamiliar."',
        ]
    if familiar.calls_stand_alone:
        lines += [
            "if says_more_than_calls(reply):",
            '    return "Text beside a tool call is unfamiliar."',
        ]
    if familiar.shapes:
        lines += [
            "for field, shapes in SHAPES.items():",
            "    if shape_of(context.get(field)) not in shapes:",
            '        return f"The shape of {field!r} is unfamiliar."',
        ]
    unread = [f"values[{names[check]}] is None" for check in familiar.must_read]
    if len(unread) == len(rule.checks) > 0:
        unread = ["None in values.values()"]
    if familiar.one_must_read:
        each = (f"values[{names[check]}] is None" for check in familiar.one_must_read)
        unread.append(" and ".join(each))
    for condition in unread:
        lines += [f"if {condition}:", f'    return "{_UNREAD}"']
    return "\n    ".join([*lines, 'return ""'])
