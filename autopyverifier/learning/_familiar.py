"""Describe the fitting rows, so that a script can tell a row that is unlike them."""

import math
from collections.abc import Iterable, Sequence

from autopyverifier.export import Familiar, Rule, reach
from autopyverifier.rows import Row


def fields_read(rule: Rule, fields: Iterable[str]) -> list[str]:
    """Those of these context fields that the rule's code names."""
    code = reach(check.symbol for check in (*rule.checks, *rule.guards))
    return sorted({string for definition in code for string in definition.strings} & set(fields))


def describe_familiar(rule: Rule, rows: Sequence[Row]) -> Familiar:
    """The limits lie a factor of two beyond what was seen."""
    lengths = [len(row.output) for row in rows]
    ascii_shares = [
        len(r.output.encode("ascii", "ignore")) / len(r.output) for r in rows if r.output
    ]
    needs = [
        field
        for field in fields_read(rule, rows[0].context)
        if all(row.context.get(field) is not None for row in rows)
    ]
    return Familiar(
        lengths=(math.ceil(min(lengths) / 2), max(lengths) * 2),
        least_ascii=math.floor(min(ascii_shares, default=0) * 5) / 10,
        needs=tuple(needs),
        may_be_empty=any(row.context[field] == "" for row in rows for field in needs),
    )
