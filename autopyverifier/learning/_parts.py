"""The step of `learn` that writes `parts.py`, from which dense rewards give partial credit."""

import numpy as np
from sklearn.metrics import roc_auc_score

from autopyverifier.export import Check, Module, Symbol, link
from autopyverifier.search import Pool
from autopyverifier.verifier._parts import PARTS

_PREFIX = "check_share_of_parts"
_LEAST_AUC = 0.8
"""A share that does not rank good outputs above bad ones counts the wrong parts."""

_FRAME = """\
from autopyverifier.toolkit import reply_of
"""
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
    merits: dict[Check, float] = {}
    for entry in pool.entries:
        for column in entry.columns:
            shares = np.nan_to_num(column.honest)
            is_share = shares.min() >= 0 and shares.max() <= 1
            if column.check.name.startswith(_PREFIX) and is_share:
                merits[column.check] = roc_auc_score(pool.labels, shares)
    if max(merits.values(), default=0) < _LEAST_AUC:
        return {}
    return {PARTS: _script(max(merits, key=merits.__getitem__)).encode()}


def _script(check: Check) -> str:
    frame = Module(_FRAME)
    reply_of = Symbol(frame.home_of("reply_of") or frame, "reply_of")
    linked = link([reply_of, check.symbol], frozenset({"verify"}))
    reader, name = linked.names
    text = "output" if check.reads_whole else f"{reader}(output, query)"
    source = "\n\n".join(piece.text for piece in linked.pieces)
    return _SCRIPT.format(source=source, check=name, text=text)
