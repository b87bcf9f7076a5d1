"""Tell a check that has learned a rule from one that remembers the rows its author saw."""

import ast
import math
from collections.abc import Collection
from itertools import compress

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


def is_fix(pool: Pool, source: str, before: Flags, after: Flags, hidden: Flags) -> bool:
    """Whether a file mends errors that its author could see, breaks nothing, and is no memory.

    A rule mends hidden groups as readily as open ones, so five open ones and no other are memory.
    """
    mended, broken = before & ~after, after & ~before
    if broken.any() or not mended[~hidden].any():
        return False
    groups = group_indices(pool.rows)
    in_all = len(set(groups[mended]))
    in_hidden = len(set(groups[mended & hidden]))
    chance = bdtr(in_hidden, in_all, hidden.mean())
    return chance > _LEAST_CHANCE and not _quoted(pool, source)[mended].all()


def _quoted(pool: Pool, source: str) -> Flags:
    """The rows that some string in the source picks out from those of every other group."""
    groups = group_indices(pool.rows)
    quoted = np.zeros(len(pool.rows), dtype=bool)
    constants = {n.value for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Constant)}
    for text in constants:
        if isinstance(text, str) and len(text) >= _SHORTEST_QUOTE:
            holds = [text in row.query or text in row.output for row in pool.rows]
            if len(set(compress(groups, holds))) == 1:
                quoted |= holds
    return quoted


def _correlation(values: Floats, labels: Floats) -> float:
    if len(set(values)) < 2 or len(set(labels)) < 2:
        return 0.0
    return float(np.corrcoef(values, labels)[0, 1])
