"""Learn from labelled rows which leniencies a comparison may take."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from autopyverifier.checks._survey import Survey
from autopyverifier.checks._tree import Call, Mined, call
from autopyverifier.rows import Row, content

_LEAST_TO_REFUSE = 2
_NEVER = ("digits split", "order that may count")
"""These may improve a guess, and rows can refuse them, but no rows can grant them."""


def lenient(survey: Survey, compare: Callable[..., Any], *given: Any) -> Call[Any]:
    """A call to a comparison whose last argument is a table of leniencies, mined for it."""
    return call(compare, *given, leniencies_for(survey, compare, *given))


def leniencies_for(survey: Survey, compare: Callable[..., Any], *given: Any) -> Mined[Any]:
    """Those that mostly good rows needed are granted, and those of mostly bad rows refused."""
    known: dict[str, Sequence[str]] = {}  # Each fold asks again.

    def needed(row: Row) -> Sequence[str]:
        """The leniencies with which the row would pass."""
        names = getattr(survey.value(call(compare, *given, {}), row), "unproven", ())
        granting = call(compare, *given, dict.fromkeys(names, True))
        return names if names and survey.value(granting, row) else ()

    def fit(rows: Sequence[Row]) -> dict[str, bool]:
        margins: Counter[str] = Counter()
        for row in rows:
            if (key := content(row)) not in known:
                known[key] = needed(row)
            margins.update(dict.fromkeys(known[key], 1 if row.label == 1 else -1))
        return {
            name: margin > 0
            for name, margin in sorted(margins.items())
            if margin <= -_LEAST_TO_REFUSE or (margin > 0 and not name.startswith(_NEVER))
        }

    return Mined("LENIENCIES", fit)
