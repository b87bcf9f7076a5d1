"""Write a rule as one standalone script."""

import ast
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from autopyverifier.export import _template as template
from autopyverifier.export._link import Linked, Symbol, link
from autopyverifier.export._module import Definition, Module
from autopyverifier.export._rule import Check, Familiar, Rule, Thresholds
from autopyverifier.rows import Columns

_FRAME = Module("import collections, json, math, sys")
_FRAME_NAMES = ("collections", "json", "math", "sys")


def link_rule(rule: Rule) -> tuple[Linked, dict[Check, str]]:
    """The rule's checks with the helpers that they use, and each check's name in the script."""
    checks = (*rule.checks, *rule.guards)
    messages = _FRAME.home_of("as_text")
    assert messages is not None
    frame = [*(Symbol(_FRAME, name) for name in _FRAME_NAMES), Symbol(messages, "as_text")]
    guards = {guard.symbol: guard.name.replace("check_", "guard_", 1) for guard in rule.guards}
    linked = link([*frame, *(check.symbol for check in checks)], template.NAMES, guards)
    return linked, dict(zip(checks, linked.names[len(frame) :], strict=True))


def render_script(
    rule: Rule, thresholds: Thresholds, familiar: Familiar, columns: Columns, about: Sequence[str]
) -> str:
    """The text of `verifier.py`. `about` holds the paragraphs of its docstring."""
    linked, names = link_rule(rule)
    imports = [text for definition, text in linked.pieces if definition.is_import]
    code = [(definition, text) for definition, text in linked.pieces if not definition.is_import]
    checks = {name: text for name in names.values() for d, text in code if _can_lead(d, text, name)}
    helpers = [text for _, text in code if text not in checks.values()]
    # Checks read best first, but only if nothing has to exist before them, or they before it.
    leads = len(checks) == len(names) and not any(
        re.search(rf"\b{name}\b", text) for name in checks for text in helpers
    )
    logic = [
        *template.tables(rule, names),
        template.decide(rule, names),
        template.verify(familiar),
        *template.support(rule, familiar, names),
    ]
    body = [*checks.values(), *logic, *helpers] if leads else [*(text for _, text in code), *logic]
    head = [
        _docstring(about),
        _merge_imports(imports),
        template.settings(rule, thresholds, familiar),
    ]
    main = template.main(columns)
    return "\n\n".join(head) + "\n" + _join([*body, main, template.ENTRY_POINT])


def _can_lead(definition: Definition, text: str, name: str) -> bool:
    node = definition.node
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    plain = all(isinstance(default, ast.Constant) for default in node.args.defaults)
    return plain and re.search(rf"^def {name}\(", text, re.MULTILINE) is not None


def _docstring(paragraphs: Sequence[str]) -> str:
    def wrap(paragraph: str) -> str:
        if paragraph.startswith(" "):
            return paragraph
        return "\n".join(textwrap.fill(line, 96) for line in paragraph.splitlines())

    text = "\n\n".join(map(wrap, paragraphs)).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return f'"""{text}\n"""'


def _merge_imports(lines: Iterable[str]) -> str:
    plain: set[str] = set()
    named: dict[str, set[str]] = {}
    for line in lines:
        origin, _, name = line.partition(" import ")
        if name and name != "*":
            named.setdefault(origin, set()).add(name)
        else:
            plain.add(line)
    return "\n".join([*sorted(plain), *_from_imports(named)])


def _from_imports(named: Mapping[str, set[str]]) -> Iterable[str]:
    return (f"{origin} import {', '.join(sorted(named[origin]))}" for origin in sorted(named))


def _join(blocks: Sequence[str]) -> str:
    """Two blank lines between blocks, but none between one-line constants."""
    text, previous_is_short = "", False
    for block in blocks:
        is_short = "\n" not in block and not block.startswith(("def ", "class "))
        text += ("" if is_short and previous_is_short else "\n\n") + block + "\n"
        previous_is_short = is_short
    return text
