"""Describe the fitting rows, so that a script can tell a row that is unlike them."""

import math
from collections.abc import Sequence

from autopyverifier.rows import Row
from autopyverifier.source import reach
from autopyverifier.verifier import Familiar, Rule


def describe_familiar(rule: Rule, rows: Sequence[Row]) -> Familiar:
    """The limits lie a factor of two beyond what was seen."""
    lengths = [len(row.output) for row in rows]
    ascii_shares = [
        len(r.output.encode("ascii", "ignore")) / len(r.output) for r in rows if r.output
    ]
    code = reach(check.symbol for check in (*rule.checks, *rule.guards))
    named = {string for definition in code for string in definition.strings}
    needs = [
        field
        for field in sorted(named & rows[0].context.keys())
        if all(row.context.get(field) is not None for row in rows)
    ]
    return Familiar(
        lengths=(math.ceil(min(lengths) / 2), max(lengths) * 2),
        least_ascii=math.floor(min(ascii_shares, default=0) * 5) / 10,
        needs=tuple(needs),
    )
