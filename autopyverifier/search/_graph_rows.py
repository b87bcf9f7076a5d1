"""A pool as it would be with only some of its rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check
from autopyverifier.search._pool import Pool


class Narrowed(Pool):
    """Some checks on some rows, for work whose findings may quote a row to a model."""

    def __init__(self, pool: Pool, checks: Iterable[Check], rows: Flags) -> None:
        kept: list[int] = np.flatnonzero(rows).tolist()
        kept_rows = [pool.rows[index] for index in kept]
        super().__init__(kept_rows, pool.sandbox, pool.seed, pool.limits)
        for column in map(pool.column, checks):
            errors = {n: column.errors[old] for n, old in enumerate(kept) if old in column.errors}
            self._columns[column.check] = replace(
                column, values=column.values[rows], honest=column.honest[rows], errors=errors
            )
