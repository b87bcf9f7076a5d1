"""Write a rule as one standalone script: the checks and the rule first, and helpers below."""

import ast
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from autopyverifier._version import __version__
from autopyverifier.export import _command, _rule_code, _template
from autopyverifier.export._link import Linked, Piece, Symbol, link
from autopyverifier.export._literals import paragraph
from autopyverifier.export._module import Module
from autopyverifier.export._rule import Check, Familiar, Rule, Scorecard, Thresholds
from autopyverifier.rows import Columns

DIVIDER = f"# {'-' * 12} Below this line are helpers, from autopyverifier's toolkit {__version__}."

_TOP_LINES = 100
_IMPORTS = Module("import collections, json, math, os, sys")
_ALWAYS = ("chat_text", "reply_of", "measure", "describe", "markup_in")


def link_rule(rule: Rule, frame: Sequence[Symbol] = ()) -> tuple[Linked, dict[Check, str]]:
    """The rule's checks with the helpers that they use, and each check's name in the script.

    The symbols of `frame` are linked too, and keep their names.
    """
    checks = rule.all_checks
    defending = [check for check in checks if check not in rule.checks]
    called = {check.symbol: check.name.replace("check_", "defence_", 1) for check in defending}
    linked = link([*frame, *(check.symbol for check in checks)], _template.NAMES, called)
    return linked, dict(zip(checks, linked.names[len(frame) :], strict=True))


def render_script(
    rule: Rule, thresholds: Thresholds, familiar: Familiar, columns: Columns, about: Sequence[str]
) -> str:
    """The text of `verifier.py`. `about` holds the paragraphs of its docstring."""
    linked, names = link_rule(rule, _frame(rule, familiar, columns))
    imports = [piece.text for piece in linked.pieces if piece.definition.is_import]
    code = [piece for piece in linked.pieces if not piece.definition.is_import]
    checks, helpers = _checks_first(code, list(names.values()))
    docstring = "\n\n".join(map(paragraph, about))
    head = [f'"""{docstring}\n"""', _merge_imports(imports), _marks(rule, thresholds)]
    top = [*checks, _rule_code.decide(rule, names)]
    if rule.defences:
        top.append(_rule_code.defend(rule, names))
    # A long top leaves out the defences' functions, since `defend` says what they do by name.
    is_long = helpers and ("\n\n".join(head) + _join(top)).count("\n") >= _TOP_LINES
    lowered = [text for text in checks if is_long and text.startswith("def defence_")]
    top = [text for text in top if text not in lowered]
    bottom = [
        *lowered,
        _template.verify(rule, familiar),
        _template.find_doubt(rule, familiar, names),
        *helpers,
        *_template.constants(rule, familiar, names),
        _template.VERDICT,
        _command.main(columns),
    ]
    return "\n\n".join(head) + "\n" + _join([*top, DIVIDER, *bottom])


def with_thresholds(script: str, thresholds: Thresholds) -> str | None:
    """The script with other thresholds, or `None` if it does not set each once, on a line."""
    for name, line in _threshold_lines(thresholds).items():
        script, count = re.subn(rf"(?m)^{name} *=.*", line, script)
        if count != 1:
            return None
    return script


@cache
def _runtime() -> Module:
    return Module(Path(__file__).with_name("_runtime.py").read_text(encoding="utf-8"))


def _frame(rule: Rule, familiar: Familiar, columns: Columns) -> list[Symbol]:
    """What the written parts of the script call."""
    used = list(_ALWAYS)
    if isinstance(rule.join, Scorecard):
        used.append("add_up")
        if not all(map(_rule_code.is_yes_or_no, rule.join.terms)):
            used.append("ramp")
    if familiar.shapes or familiar.needs:
        used += ["shape_of", "is_missing"]
    if "reference" in familiar.needs:
        used.append("unwrap_reference")
    if familiar.caveats is not None:
        used.append("caveats_in")
    if familiar.counts_calls:
        used.append("hides_calls")
    if familiar.calls_stand_alone:
        used.append("says_more_than_calls")
    if "cell(row" in _command.main(columns):
        used.append("cell")
    helpers = [Symbol(_runtime().home_of(name) or _runtime(), name) for name in used]
    modules = [Symbol(_IMPORTS, name) for name in ("collections", "json", "math", "os", "sys")]
    return [*modules, *helpers]


def _checks_first(code: Sequence[Piece], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The checks, and the helpers. Where their order may matter, all the code counts as checks."""
    checks = [piece.text for name in names for piece in code if _can_lead(piece, name)]
    helpers = [piece.text for piece in code if piece.text not in checks]
    if len(checks) == len(names):
        return checks, helpers
    return [piece.text for piece in code], []


def _can_lead(piece: Piece, name: str) -> bool:
    """Whether this is the named function, and needs nothing to exist before it is defined."""
    node = piece.definition.node
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    is_plain = all(isinstance(default, ast.Constant) for default in defaults)
    return is_plain and re.search(rf"(?m)^def {name}\(", piece.text) is not None


def _marks(rule: Rule, thresholds: Thresholds) -> str:
    pass_mark = f"PASS_AT = {rule.pass_at}  # An output passes from this score up."
    return "\n".join([pass_mark, *_threshold_lines(thresholds).values()])


def _threshold_lines(thresholds: Thresholds) -> dict[str, str]:
    sure_pass = f"{thresholds.sure_pass}  # The error bound covers passes from this score up."
    if thresholds.sure_pass is None:
        sure_pass = "math.inf  # The error bound covers no passes."
    sure_fail = f"{thresholds.sure_fail}  # The error bound covers fails up to this score."
    if thresholds.sure_fail is None:
        sure_fail = "-math.inf  # The error bound covers no fails."
    return {"SURE_PASS": f"SURE_PASS = {sure_pass}", "SURE_FAIL": f"SURE_FAIL = {sure_fail}"}


def _merge_imports(lines: Iterable[str]) -> str:
    plain: set[str] = set()
    named: dict[str, set[str]] = {}
    for line in lines:
        origin, _, name = line.partition(" import ")
        if name and name != "*":
            named.setdefault(origin, set()).add(name)
        else:
            plain.add(line)
    merged = sorted(plain)
    for origin, names in sorted(named.items()):
        merged.append(f"{origin} import {', '.join(sorted(names))}")
    return "\n".join(merged)


def _join(blocks: Sequence[str]) -> str:
    """Two blank lines between blocks, but none between constants."""
    text, follows_constant = "", False
    for block in blocks:
        is_constant = re.match(r"(?:#.*\n)*[A-Z_]+ = ", block) is not None
        if not (is_constant and follows_constant):
            text += "\n\n"
        text += block + "\n"
        follows_constant = is_constant
    return text
