"""What a family of checks is made of. The built-in ones are listed in `families`.

A family is a function that looks at a `Survey` of the rows and yields a `Blueprint` for each
check that suits them. A blueprint is a small tree of calls to ordinary functions.
"""

from autopyverifier.checks._survey import Family, Field, Survey, View, mention, share, slug
from autopyverifier.checks._tree import (
    CONTEXT,
    QUERY,
    REPLY,
    Blueprint,
    Call,
    Expr,
    Input,
    Mined,
    Table,
    call,
    named,
    required,
)

__all__ = [
    "CONTEXT",
    "QUERY",
    "REPLY",
    "Blueprint",
    "Call",
    "Expr",
    "Family",
    "Field",
    "Input",
    "Mined",
    "Survey",
    "Table",
    "View",
    "call",
    "mention",
    "named",
    "required",
    "share",
    "slug",
]
