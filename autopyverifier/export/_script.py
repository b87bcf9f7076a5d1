"""Write a rule as one standalone script: all that is the task's own first, and helpers below."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from autopyverifier._version import __version__
from autopyverifier.export import _rule_code
from autopyverifier.export._doubt import Familiar, doubt_source
from autopyverifier.export._link import link, reach
from autopyverifier.export._literals import paragraph
from autopyverifier.export._module import Definition, Module, Symbol, toolkit
from autopyverifier.export._rule import Check, Rule, Thresholds
from autopyverifier.export._seal import SEAL, seal
from autopyverifier.rows import Columns

MEASURES = ("check_", "defence_")
"""How the names of the functions that decide a script's verdicts start."""

_DIVIDER = f"""\
# ------------ Below this line are helpers, from autopyverifier's toolkit {__version__}.

{SEAL} = ""  # Of the code that was certified. `certify` sets it."""
_RUBRIC = ("RUBRIC", "PASS_MARK", "EXACT")
_COMMAND = 'if __name__ == "__main__":\n    sys.exit(main())'


def script_names(rule: Rule) -> dict[Check, str]:
    """What each check is called in the script."""
    checks = rule.all_checks
    defending = set(checks).difference(rule.checks, rule.seen)
    called = {check.symbol: check.name.replace("check_", "defence_", 1) for check in defending}
    return dict(zip(checks, link([c.symbol for c in checks], called=called).names, strict=True))


def render_script(
    rule: Rule,
    thresholds: Thresholds,
    familiar: Familiar,
    columns: Columns,
    about: Sequence[str],
    rubric: str = "",
) -> str:
    """The text of `verifier.py`. `about` holds the paragraphs of its docstring.

    For rubrics, `rubric` is the source of a module that sets RUBRIC, PASS_MARK and EXACT.
    """
    names = script_names(rule)
    written = Module(
        _rule_code.run_checks(names, familiar),
        *_rule_code.decide(rule, names),
        *_rule_code.doubt_values(rule, names),
        *_rule_code.read_row(columns),
        doubt_source(familiar),
    )
    own = [part.text for part in written.definitions]
    frame = Module(*_frame(written, familiar.reader, bool(rubric)), *own)
    criteria = Module(rubric)
    called = {check.symbol: name for check, name in names.items()}
    called |= {Symbol(criteria, name): name for name in _RUBRIC if rubric}
    pieces = link([Symbol(frame, "verify"), Symbol(frame, "main"), *called], {SEAL}, called).pieces

    early = reach(symbol for part, _ in pieces for symbol in _needed_to_load(part))
    early_shapes = {part.shape for part in early}
    built_in = {check.symbol.module for check in names if check.origin == "built-in"}
    imports, checks, deciding, framing, helpers = [], [], [], [], []
    for part, text in pieces:
        home = part.module
        is_helper = home in built_in and re.match(r"def \w+\((?!query, \w+, context\))", text)
        if part.is_import:
            imports.append(text)
        elif part.text in own:
            deciding.append(text)
        elif home is frame:
            framing.append(text)
        elif (home is toolkit() or is_helper) and part.shape not in early_shapes:
            helpers.append(text)
        else:
            checks.append(text)
    imports.sort(key=lambda line: (line.startswith("from"), line))
    head = [
        '"""' + "\n\n".join(map(paragraph, about)) + '\n"""\n',
        *imports,
        f"\nPASS_AT = {rule.pass_at}  # An output passes from this score up.",
        *_threshold_lines(thresholds),
    ]
    body = [*map(str.strip, checks), *deciding, _DIVIDER, *framing, *helpers, _COMMAND]
    return seal("\n".join(head) + "\n" + _join(body))


def _frame(written: Module, reader: str, has_rubric: bool) -> list[str]:
    """The frame's statements, without those that a script has its own of."""
    source = Path(__file__).with_name("_frame.py").read_text("utf-8")
    source = source.replace("reply_of(", f"{reader}(")
    if has_rubric:
        source = source.replace("grade(chat", "grade_rubric(chat")
    else:
        source = source.replace("**as_json(verdict)", "**verdict._asdict()")
    lines_of_rule = sum(part.shape.count("Yield") for part in written.definitions)
    if lines_of_rule <= 2:  # Only one can fail a row.
        source = source.replace("settle(decide", "next(decide")
    given = {"PASS_AT", "SURE_PASS", "SURE_FAIL", *_RUBRIC, *written.functions("")}
    return [part.text for part in Module(source).definitions if given.isdisjoint(part.binds)]


def _needed_to_load(definition: Definition) -> list[Symbol]:
    """What the task's own code runs while it loads, which must stand above it."""
    if definition.module is toolkit():
        return []
    node = definition.node
    run_now = [node.args, *node.decorator_list] if isinstance(node, ast.FunctionDef) else [node]
    words = re.findall(r"\w+", " ".join(map(ast.unparse, run_now)))
    only_lists = isinstance(node, ast.Assign) and "Call(" not in definition.shape
    named = (symbol for symbol in definition.needs if symbol.name in words)
    return [symbol for symbol in named if symbol.module is toolkit() or not only_lists]


def with_thresholds(script: str, thresholds: Thresholds) -> str | None:
    """The script with other thresholds, or `None` if it does not set each once, on a line."""
    for line in _threshold_lines(thresholds):
        script, count = re.subn(rf"(?m)^{line.split()[0]} *=.*", line, script)
        if count != 1:
            return None
    return seal(script)


def _threshold_lines(thresholds: Thresholds) -> list[str]:
    sure_pass = f"{thresholds.sure_pass}  # The error bound covers passes from this score up."
    if thresholds.sure_pass is None:
        sure_pass = 'float("inf")  # The error bound covers no passes.'
    sure_fail = f"{thresholds.sure_fail}  # The error bound covers fails up to this score."
    if thresholds.sure_fail is None:
        sure_fail = 'float("-inf")  # The error bound covers no fails.'
    return [f"SURE_PASS = {sure_pass}", f"SURE_FAIL = {sure_fail}"]


def _join(blocks: Sequence[str]) -> str:
    """Two blank lines between blocks, but none between constants."""
    text, follows_constant = "", True
    for block in blocks:
        is_constant = bool(re.match(r"(?:#.*\n)*[A-Z_]+ = ", block))
        text += f"{block}\n" if is_constant and follows_constant else f"\n\n{block}\n"
        follows_constant = is_constant
    return text
