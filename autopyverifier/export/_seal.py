"""Tell whether a script's code is the code that was certified."""

import ast
import hashlib
import html
import re

from autopyverifier.export._parse import SourceError, parse

SEAL = "FINGERPRINT"
_SEAL_LINE = re.compile(rf"""(?m)^{SEAL} *=[\s(]*["'](\w*)["']""")


def script_hash(script: str) -> str:
    """The SHA-256 of a script. Line ends do not count, since version control may change them."""
    return hashlib.sha256(script.replace("\r\n", "\n").encode()).hexdigest()


def fingerprint(script: str) -> str:
    """A hash of the code, which layout, comments, docstrings and Python's version do not change."""
    try:
        return script_hash(ascii(_plain(parse(script))))[:16]
    except SourceError:
        return "unparsable"


def sealed_as(script: str) -> str | None:
    """The fingerprint that the script had when it was certified, if it says."""
    match = _SEAL_LINE.search(script)
    return match[1] if match else None


def quoted_fingerprint(report: str, sha256: str | None) -> str | None:
    """For a card with only a script's hash: the fingerprint of the copy that its report quotes."""
    quotes = map(html.unescape, re.findall("<pre[^>]*>([^<]*)", report))
    return next((fingerprint(quote) for quote in quotes if script_hash(quote) == sha256), None)


def seal(script: str) -> str:
    return _SEAL_LINE.sub(f'{SEAL} = "{fingerprint(script)}"', script)


def _plain(node: object) -> object:
    if isinstance(node, list):
        return [_plain(item) for item in node if not _decides_nothing(item)]
    if isinstance(node, ast.Constant):
        return [node.value]
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value}
        return type(node).__name__, fields
    return node


def _decides_nothing(node: object) -> bool:
    """A docstring, or the seal itself."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Assign([ast.Name("FINGERPRINT")], ast.Constant()):
            return True
    return False
