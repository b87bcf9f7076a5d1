"""Write a rule as one standalone script: all that is the task's own first, and helpers below."""

import ast
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from autopyverifier._version import __version__
from autopyverifier.export import _rule_code
from autopyverifier.export._doubt import Familiar, doubt_source
from autopyverifier.export._link import Symbol, link, reach
from autopyverifier.export._literals import paragraph
from autopyverifier.export._module import Definition, Module, toolkit
from autopyverifier.export._rule import Check, Rule, Thresholds
from autopyverifier.export._seal import SEAL, seal
from autopyverifier.rows import Columns

DIVIDER = f"# {'-' * 12} Below this line are helpers, from autopyverifier's toolkit {__version__}."
MEASURES = ("check_", "defence_")
"""How the names of the functions that decide a script's verdicts start."""

_LEARNED = ("PASS_AT", "SURE_PASS", "SURE_FAIL", "unfamiliar")
_RUBRIC = ("RUBRIC", "PASS_MARK", "EXACT")
_HELPER = re.compile("def (?!check_|defence_)")
_COMMAND = 'if __name__ == "__main__":\n    sys.exit(main())'


def _frame(written: Sequence[str], has_rubric: bool, reader: str) -> Module:
    """The frame, with the written functions in place of its own, and no learned constants."""
    source = Path(__file__).with_name("_frame.py").read_text("utf-8")
    source = source.replace("reply_of(", f"{reader}(")
    if has_rubric:
        source = source.replace("grade(chat", "grade_rubric(chat")
    frame = Module(source)
    names = [*_LEARNED, *_RUBRIC, *Module("\n".join(written)).functions("")]
    replaced = [definition for name in names for definition in frame.defining(name)]
    kept = [definition.text for definition in frame.definitions if definition not in replaced]
    return Module("\n".join([*kept, *written]))


def script_names(rule: Rule) -> dict[Check, str]:
    """What each check is called in the script."""
    checks = rule.all_checks
    defending = [check for check in checks if check not in (*rule.checks, *rule.seen)]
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
    written = [
        _rule_code.run_checks(names, familiar),
        *_rule_code.decide(rule, names),
        *_rule_code.doubt_values(rule, names),
        *_rule_code.read_row(columns),
    ]
    frame = _frame(written, bool(rubric), familiar.reader)
    doubts = Module(doubt_source(familiar))
    called = {check.symbol: name for check, name in names.items()}
    called[Symbol(doubts, "unfamiliar")] = "unfamiliar"
    if rubric:
        module = Module(rubric)
        called |= {Symbol(module, name): name for name in _RUBRIC}
    pieces = link([Symbol(frame, "verify"), Symbol(frame, "main"), *called], {SEAL}, called).pieces

    early = _needed_early(piece.definition for piece in pieces)
    built_in = {check.symbol.module for check in names if check.origin == "built-in"}
    imports, checks, deciding, framing, helpers = [], [], [], [], []
    for definition, text in pieces:
        home = definition.module
        is_ours = home is toolkit() or (home in built_in and _HELPER.match(text))
        if definition.is_import:
            imports.append(text)
        elif home is doubts or definition.text in written:
            deciding.append(text)
        elif home is frame:
            framing.append(text)
        elif is_ours and definition.shape not in early:
            helpers.append(text)
        else:
            checks.append(text)
    docstring = "\n\n".join(map(paragraph, about))
    imports.sort(key=lambda line: (line.startswith("from"), line))
    head = [f'"""{docstring}\n"""', "\n".join(imports), _marks(rule.pass_at, thresholds)]
    body = [*checks, *deciding, DIVIDER, *framing, *helpers, _COMMAND]
    return seal("\n\n".join(head) + "\n" + _join(body))


def _needed_early(definitions: Iterable[Definition]) -> set[str]:
    """The shapes of the helpers that the task's own code runs while it loads."""
    own = [definition for definition in definitions if definition.module is not toolkit()]
    needed = reach(symbol for definition in own for symbol in _needed_to_load(definition))
    return {definition.shape for definition in needed}


def _needed_to_load(definition: Definition) -> list[Symbol]:
    node = definition.node
    run_now: list[ast.AST] = [] if definition.is_import else [node]
    if isinstance(node, ast.FunctionDef):
        run_now = [node.args, *node.decorator_list]
    nodes = [inner for part in run_now for inner in ast.walk(part)]
    names = {inner.id for inner in nodes if isinstance(inner, ast.Name)}
    symbols = [Symbol(home, name) for name in names if (home := definition.module.home_of(name))]
    only_lists = isinstance(node, ast.Assign) and not any(isinstance(n, ast.Call) for n in nodes)
    return [symbol for symbol in symbols if symbol.module is toolkit() or not only_lists]


def with_thresholds(script: str, thresholds: Thresholds) -> str | None:
    """The script with other thresholds, or `None` if it does not set each once, on a line."""
    for name, line in _threshold_lines(thresholds).items():
        script, count = re.subn(rf"(?m)^{name} *=.*", line, script)
        if count != 1:
            return None
    return seal(script)


def _marks(pass_at: float, thresholds: Thresholds) -> str:
    return "\n".join(
        [
            f"PASS_AT = {pass_at}  # An output passes from this score up.",
            *_threshold_lines(thresholds).values(),
            f'{SEAL} = ""  # Of the code that was certified. `certify` sets it.',
        ]
    )


def _threshold_lines(thresholds: Thresholds) -> dict[str, str]:
    sure_pass = f"{thresholds.sure_pass}  # The error bound covers passes from this score up."
    if thresholds.sure_pass is None:
        sure_pass = 'float("inf")  # The error bound covers no passes.'
    sure_fail = f"{thresholds.sure_fail}  # The error bound covers fails up to this score."
    if thresholds.sure_fail is None:
        sure_fail = 'float("-inf")  # The error bound covers no fails.'
    return {"SURE_PASS": f"SURE_PASS = {sure_pass}", "SURE_FAIL": f"SURE_FAIL = {sure_fail}"}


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
