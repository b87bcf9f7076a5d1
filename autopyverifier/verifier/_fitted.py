"""The problems that a verifier was fitted on, which must never measure it."""

import json
from collections import Counter
from collections.abc import Callable, Sequence

from autopyverifier.export import script_hash
from autopyverifier.rows import Row, as_drawn, counted, split_as_released
from autopyverifier.verifier._verifier import Verifier

FITTED = "search/fitted.jsonl"


def fitted_file(rows: Sequence[Row]) -> bytes:
    """A query that only one group asks names its problem, even in a file without the groups."""
    queries = dict(map(_problem_keys, rows))
    keys = [*queries, *(key for key, groups in Counter(queries.values()).items() if groups == 1)]
    return (json.dumps({"problems": sorted(keys)}) + "\n").encode()


def unseen_rows(
    verifier: Verifier, rows: Sequence[Row], notify: Callable[[str], None]
) -> list[Row]:
    """The rows that can measure it: neither fitted on, nor picked for their scores."""
    listed = verifier.companion(FITTED) or _recover(verifier, rows, notify)
    fitted = set(json.loads(listed)["problems"])
    drawn = filter(None, map(as_drawn, rows))
    unseen = [row for row in drawn if fitted.isdisjoint(_problem_keys(row))]
    if left_out := len(rows) - len(unseen):
        notify(
            f"Left out {counted(left_out, 'row')} that would flatter it, being of queries that "
            "it was fitted on, or picked for their scores."
        )
    return unseen


def _recover(verifier: Verifier, rows: Sequence[Row], notify: Callable[[str], None]) -> bytes:
    """A folder without the list gains one if these rows are its dev set."""
    card = verifier.typed_card
    if card is None:
        return fitted_file([])
    counts = len(rows), sum(row.label == 1 for row in rows)
    was_certified = card.rows.calibration == card.rows.labelled
    if card.split or was_certified or counts != (card.rows.labelled, card.rows.good):
        notify(
            "Warning: this folder does not say which rows it was fitted on. If any of them are "
            "among these, the figures do not hold: use new rows only."
        )
        return fitted_file([])
    listed = fitted_file(split_as_released(rows, 1 / 3, card.seed)[0])
    verifier.add_companion(FITTED, listed)
    return listed


def _problem_keys(row: Row) -> tuple[str, str]:
    """Short hashes of the row's query within its group, and of its query alone."""
    return script_hash(ascii((row.group, row.query)))[:12], script_hash(ascii((row.query,)))[:12]
