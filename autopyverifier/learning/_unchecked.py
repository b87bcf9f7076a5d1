"""Find what the context asks for and no check names."""

from collections import Counter
from collections.abc import Sequence

from autopyverifier.checks._requirements import items_in, kind_key
from autopyverifier.rows import Row

_RARE = 0.05


def find_unchecked(rows: Sequence[Row], named: set[str]) -> list[str]:
    """Context fields, and kinds of item within those that are read, which are not in `named`."""
    counts = Counter(field for row in rows for field in row.context)
    fields = sorted(field for field in counts if counts[field] >= _RARE * len(rows))
    unchecked = [field for field in fields if field not in named]
    for field in sorted(named.intersection(fields)):
        items = [item for row in rows for item in items_in(row.context.get(field))]
        key = kind_key(items)
        kinds = {str(item[key]) for item in items if key in item}
        if len(kinds & named) >= 2:
            unchecked += [f"{kind} (in {field})" for kind in sorted(kinds - named)]
    return unchecked
