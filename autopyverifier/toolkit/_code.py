"""Find the code in a reply: the block that defines what was asked for."""

import ast
import re
from typing import NamedTuple

__all__ = ["code_block", "defined_functions", "parse_python"]

CODE_FENCE = re.compile(r"```(?:([\w+#-]{0,20})[ \t\r]{0,9}\n|json)?(.*?)(?:```|\Z)", re.S)
# A text whose first fence closes a block that the prompt opened.
PREFILLED_FENCE = re.compile(r"[^`]*[^\s:`][ \t\r]*\n\s{0,9}```[ \t\r]*(?:\n|\Z)")
DEFINITION = re.compile(
    r"(?m)^(?:(?:async|export|pub|public) )*(?:def|class|function|func|fn) (?![Tt]est|main\b)(\w+)"
)
PRINTED = ("text", "txt", "plaintext", "output", "console")
REVISION = re.compile(
    r"(?i)\b(?:fixed|correct\w+|final|updated|revised|improved|instead|wait|actually|mistake)\b"
)
DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign)


class Block(NamedTuple):
    lead: str
    language: str
    code: str


def code_block(text: str, name: str = "") -> str | None:
    """The last fenced block that defines `name`, or what the reply's main block defines.

    Where none defines anything, the longest since the last correction. None if there is no fence.
    """
    blocks = fenced_blocks(text)
    blocks = [block for block in blocks if block.language.lower() not in PRINTED] or blocks
    if not blocks:
        return None
    wanted = name or main_definition(blocks)
    for block in reversed(blocks):
        if wanted and defines(block.code, wanted):
            return block.code
    chosen = blocks[0]
    for block in blocks:
        is_revised = REVISION.search(block.lead)
        if len(block.code) > len(chosen.code) or (is_revised and block.language == chosen.language):
            chosen = block
    return chosen.code


def whole_program(reply: str, name: str = "") -> str:
    """The reply's code, after the imports and helpers that its other blocks declare."""
    main, blocks = code_block(reply, name) or reply, fenced_blocks(reply)
    wanted = re.escape(name or main_definition(blocks))
    helpers = ""
    for _, _, code in blocks:
        tree = python_tree(code)
        declares = tree and all(isinstance(line, DECLARATIONS) for line in tree.body)
        if declares and code != main and not re.search(rf"\b{wanted}\b", code):
            helpers += code.strip() + "\n"
    return helpers + main


def fenced_blocks(reply: str) -> list[Block]:
    if reply.count("```") % 2 and PREFILLED_FENCE.match(reply):
        reply = "```\n" + reply
    parts = CODE_FENCE.split(reply)
    fences = zip(parts[::3], parts[1::3], parts[2::3])  # noqa: B905 - for Python 3.9
    return [Block(lead, language or "", code.strip("\r\n")) for lead, language, code in fences]


def main_definition(blocks: list[Block]) -> str:
    """The last name that the longest block with definitions defines, tests aside."""
    defining = [block.code for block in blocks if DEFINITION.search(block.code)]
    return DEFINITION.findall(max(defining, key=len))[-1] if defining else ""


def defines(code: str, name: str) -> bool:
    """Whether code has "def NAME", "function NAME", "NAME = " or "int NAME(...) {"."""
    name = re.escape(name)
    keyword = rf"\b(?:def|class|function|func|fn) {name}\b"
    assigned = rf"^(?:const |let |var )?{name} ?=(?!=)"
    typed = rf"\w {name}\([^()\n]*\)\s{{0,9}}\{{"
    return bool(re.search(f"{keyword}|{assigned}|{typed}", code, re.M))


def parse_python(text: str, name: str = "") -> ast.Module | None:
    """The syntax tree of the text's code block, or of the text. None if it is not Python."""
    return python_tree(code_block(text, name) or text)


def python_tree(code: str) -> ast.Module | None:
    try:
        return ast.parse(code.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def defined_functions(text: str) -> list[str]:
    """The names of the functions, methods and classes that the text's Python code defines."""
    tree = parse_python(text)
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return [node.name for node in ast.walk(tree) if isinstance(node, kinds)] if tree else []
