"""Parse text that may be anything."""

import ast
import os
import threading
import warnings

MAX_SOURCE_CHARACTERS = 2_000_000

# Neither `catch_warnings` nor, on Python 3.11, `ast.parse` is safe in two threads at once.
_parsing = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_parsing.acquire, after_in_parent=_parsing.release, after_in_child=_parsing.release
    )


class SourceError(Exception):
    """The text is not a usable Python file."""


def parse(source: str) -> ast.Module:
    if len(source) > MAX_SOURCE_CHARACTERS:
        raise SourceError(f"the file is over {MAX_SOURCE_CHARACTERS:,} characters: split it")
    try:
        with _parsing, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Escapes such as "\d" are the author's business.
            return ast.parse(source)
    except SyntaxError as error:
        raise SourceError(f"line {error.lineno}: SyntaxError: {error.msg}") from None
    except (ValueError, MemoryError) as error:
        raise SourceError(f"the text cannot be parsed as Python: {error}") from None
