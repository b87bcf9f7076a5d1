"""The step of `learn` that writes `parts.py`, from which dense rewards give partial credit."""

import numpy as np
from sklearn.metrics import roc_auc_score

from autopyverifier.export import Symbol, link
from autopyverifier.export._module import toolkit
from autopyverifier.search._pool import PARTIAL_CREDIT, Pool
from autopyverifier.verifier._parts import PARTS

_LEAST_AUC = 0.8
"""A share that does not rank good outputs above bad ones counts the wrong parts."""

_SCRIPT = '''\
"""Partial credit for dense rewards: the share of the task's parts that are right.

It decides no verdict. Delete this file to grade failed outputs by the verifier's score.
"""

{source}


def verify(query, output, context=None):
    share = {check}(query, {text}, context or {{}}) or 0.0
    return share == 1, share, False, "The share of parts that are right.", "code", None
'''


def parts_files(pool: Pool) -> dict[str, bytes]:
    """`parts.py`, if some check counts the task's parts in a way that goes with the labels."""
    merits = {
        column.check: roc_auc_score(pool.labels, np.nan_to_num(column.honest))
        for column in pool.columns
        if column.check.name.startswith(PARTIAL_CREDIT)
        and not ((column.honest < 0) | (column.honest > 1)).any()
    }
    if max(merits.values(), default=0) < _LEAST_AUC:
        return {}
    check = max(merits, key=merits.__getitem__)
    linked = link([Symbol(toolkit(), "reply_of"), check.symbol], {"verify"})
    text = "output" if check.reads_whole else "reply_of(output, query)"
    source = "\n\n".join(piece.text for piece in linked.pieces)
    return {PARTS: _SCRIPT.format(source=source, check=linked.names[1], text=text).encode()}
