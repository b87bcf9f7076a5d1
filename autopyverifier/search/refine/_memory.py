"""Tell a check that has learned a rule from one that remembers the rows its author saw."""

import ast
import math
from collections.abc import Collection

import numpy as np
from scipy.special import bdtr

from autopyverifier._arrays import Flags, Floats
from autopyverifier.search._pool import Column, Pool
from autopyverifier.trust import group_indices

_LEAST_GAP = 0.4
_STANDARD_ERRORS = 2.5
_LEAST_CHANCE = 0.05
_SHORTEST_QUOTE = 8


def remembers(pool: Pool, column: Column, seen: Collection[int], hidden: Flags) -> bool:
    """Whether a check follows the labels far better on rows that its author saw.

    Luck on the hidden rows could admit such a check, and the final fit would then trust its memory.
    """
    applies = ~np.isnan(column.values)
    shown, unseen = [row for row in seen if applies[row]], hidden & applies
    if not shown:
        return False
    on_shown = _correlation(column.values[shown], pool.labels[shown])
    on_hidden = _correlation(column.values[unseen], pool.labels[unseen])
    gap = on_shown - on_hidden if on_shown >= 0 else on_hidden - on_shown
    noise = math.sqrt(1 / len(shown) + 1 / hidden.sum())
    return gap > max(_LEAST_GAP, _STANDARD_ERRORS * noise)


def mends_by_rule(pool: Pool, source: str, mended: Flags, hidden: Flags) -> bool:
    """Whether a file mends errors that its author could see, and not from memory.

    A rule mends hidden groups as readily as open ones, so five open ones and no other are memory.
    So is a file whose strings pick out each mended row from those of every other group.
    """
    groups = group_indices(pool.rows)
    chance = bdtr(len(set(groups[mended & hidden])), len(set(groups[mended])), hidden.mean())
    unquoted = mended
    for text in {node.value for node in ast.walk(ast.parse(source)) if type(node) is ast.Constant}:
        if isinstance(text, str) and len(text) >= _SHORTEST_QUOTE:
            holds = np.array([text in row.query or text in row.output for row in pool.rows])
            if len(set(groups[holds])) == 1:
                unquoted = unquoted & ~holds
    return any(mended & ~hidden) and chance > _LEAST_CHANCE and any(unquoted)


def _correlation(values: Floats, labels: Floats) -> float:
    if len(set(values)) < 2 or len(set(labels)) < 2:
        return 0.0
    return float(np.corrcoef(values, labels)[0, 1])
