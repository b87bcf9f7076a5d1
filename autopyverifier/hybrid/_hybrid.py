"""A verifier that hands the rows it does not cover to a judge."""

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from autopyverifier.errors import InputError
from autopyverifier.hybrid._blend import calibrated_arguments, load_blend
from autopyverifier.hybrid._calibrate import calibrate
from autopyverifier.hybrid._opinions import Asked
from autopyverifier.hybrid._router import Router
from autopyverifier.hybrid._select import select
from autopyverifier.judge import DEFAULT_PIVOTS, Judge, Selection
from autopyverifier.llm._workers import Workers
from autopyverifier.rows import Columns, Row, make_arguments, read_labelled, read_rows
from autopyverifier.verifier import Verdict, Verifier, load

Context = Mapping[str, Any] | None

_log = logging.getLogger("autopyverifier")


class Hybrid:
    """Has a verifier's methods. Covered rows never reach the model, and all others do.

    A failed judge call gives a verdict with an `error`, and a wrong key, model or URL raises
    RunError. A hybrid can be pickled (without its key), and used from any thread.

    Args:
        verifier: A verifier, or its folder or script. If `calibrate` has stored a calibration
            there for this script and judge, it is applied.
        judge: A judge, which gets the verifier's task if it has none. Or a model's name, for a
            judge with the settings that the model was calibrated with, or else the defaults.
    """

    def __init__(self, verifier: Verifier | str | PathLike[str], judge: Judge | str) -> None:
        if not isinstance(verifier, Verifier | str | PathLike):
            raise InputError(f"verifier must be a Verifier or its path; got {verifier!r:.60}.")
        if not isinstance(judge, Judge | str):
            raise InputError(f"judge must be a Judge or a model's name; got {judge!r:.60}.")
        self.verifier = verifier if isinstance(verifier, Verifier) else load(verifier)
        if isinstance(judge, str):
            judge = Judge(judge, **calibrated_arguments(self.verifier, judge))
        opinions = Asked.for_verifier(judge, self.verifier)
        self.judge = opinions.judge
        blend = load_blend(self.verifier, opinions.identity, partial(warnings.warn, stacklevel=3))
        self._router = Router(opinions, blend)

    @property
    def card(self) -> dict[str, Any]:
        """The verifier's card. Its figures are those of the code alone."""
        return self.verifier.card

    @property
    def columns(self) -> Columns:
        """The columns that the verifier was learned from."""
        return self.verifier.columns

    @property
    def needs(self) -> tuple[str, ...]:
        """The context fields without which the code gives no verdict, and the judge is asked."""
        return self.verifier.needs

    @property
    def stale(self) -> bool:
        """Whether the script has changed since the card's figures were measured."""
        return self.verifier.stale

    @property
    def calibration(self) -> dict[str, Any] | None:
        """What `judge.json` holds, if it is being applied."""
        return self._router.blend.record if self._router.blend else None

    def verify(
        self, query: Any, output: Any, context: Context = None, *, always_judge: bool = False
    ) -> Verdict:
        """Judge one output.

        With `always_judge`, a covered row goes to the judge too, as a second opinion: its verdict
        then owes nothing to the code's score.
        """
        code = self.verifier.verify(query, output, context)
        if code.covered and not always_judge:
            return code
        scorecard = self.judge.score(query, output, context)
        return self._router.combine(code, scorecard)

    def verify_many(self, rows: Any, *, max_calls: int | None = None) -> list[Verdict]:
        """Judge a file, a list of dicts, a DataFrame or a Dataset, in order. See `stream`."""
        return [verdict for _, verdict in self.stream(self._read(rows), max_calls=max_calls)]

    def stream(
        self, rows: Iterable[Row], *, max_calls: int | None = None
    ) -> Generator[tuple[Row, Verdict], None, None]:
        """Judge rows as they come, concurrently, in order and in bounded memory.

        `max_calls` is spent on the least certain rows, and other uncovered rows keep the code's
        guess. All rows are then read, into a temporary file, before the first comes out.
        """
        return self._router.route(self.verifier.stream(rows), max_calls)

    def select(
        self,
        query: Any,
        candidates: Sequence[Any],
        context: Context = None,
        *,
        pivots: int | None = DEFAULT_PIVOTS,
        seed: int = 0,
    ) -> Selection:
        """Rank covered passes first and covered fails last. Equal candidates are judged once.

        If there is no covered pass, the uncovered candidates play the judge's tournament.
        """
        if isinstance(candidates, str | bytes | Mapping) or not isinstance(candidates, Iterable):
            raise InputError(f"candidates must be a list; got {type(candidates).__name__}.")
        rows = [Row(*make_arguments(query, candidate, context)) for candidate in candidates]
        if not rows:
            raise InputError("There are no candidates to select from.")
        distinct = {row.output: row for row in rows}.values()
        verdicts = {row.output: verdict for row, verdict in self.verifier.stream(distinct)}

        def tournament(indices: list[int]) -> Selection:
            outputs = [rows[index].output for index in indices]
            return self.judge.select(query, outputs, context, pivots=pivots, seed=seed)

        return select([verdicts[row.output] for row in rows], tournament)

    def calibrate(
        self, rows: Any, *, notify: Callable[[str], None] = _log.warning
    ) -> dict[str, Any]:
        """Fit the judge on the uncovered ones of these labelled rows, and use the fit from now on.

        It is written beside the script of a loaded verifier. For any other, call `save`.
        Returns the calibration, with its figures and warnings.
        """
        labelled = read_labelled(rows, learned=self.columns).rows
        blend = calibrate(self.verifier, self._router.opinions, labelled, notify)
        self._router = replace(self._router, blend=blend)
        if self.verifier.path:
            blend.save(self.verifier.path.parent)
        return blend.record

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the verifier to a folder, with the calibration if there is one."""
        self.verifier.save(folder, force=force)
        if self._router.blend:
            self._router.blend.save(Path(folder))

    async def averify(
        self, query: Any, output: Any, context: Context = None, *, always_judge: bool = False
    ) -> Verdict:
        """`verify`, without blocking the event loop."""
        code = await asyncio.to_thread(self.verifier.verify, query, output, context)
        if code.covered and not always_judge:
            return code
        return self._router.combine(code, await self.judge.ascore(query, output, context))

    async def averify_many(self, rows: Any, *, max_calls: int | None = None) -> list[Verdict]:
        """`verify_many`, without blocking the event loop."""
        opened = await asyncio.to_thread(self._read, rows)
        return [verdict async for _, verdict in self.astream(opened, max_calls=max_calls)]

    async def astream(
        self, rows: Iterable[Row], *, max_calls: int | None = None
    ) -> AsyncIterator[tuple[Row, Verdict]]:
        """`stream`, without blocking the event loop."""
        pairs = self.stream(rows, max_calls=max_calls)
        thread = Workers(1)  # One thread, as a generator cannot be closed while it runs.
        try:
            while pair := await asyncio.wrap_future(thread.submit(lambda: next(pairs, None))):
                yield pair
        finally:
            thread.submit(pairs.close)

    async def aselect(
        self, query: Any, candidates: Sequence[Any], context: Context = None, **options: Any
    ) -> Selection:
        """`select`, without blocking the event loop."""
        job = partial(self.select, query, candidates, context, **options)
        return await asyncio.wrap_future(Workers(1).submit(job))

    def close(self) -> None:
        """Stop the verifier's worker processes. They start again if it is used."""
        self.verifier.close()

    def __enter__(self) -> Self:
        self.verifier.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Hybrid({self.verifier!r}, {self.judge!r})"

    def _read(self, rows: Any) -> Iterable[Row]:
        """Other columns are dropped: they may hold objects that cannot be put on disk."""
        return (replace(row, record={}) for row in read_rows(rows, learned=self.columns))
