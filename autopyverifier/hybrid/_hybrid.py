"""A verifier and a judge. A policy says which rows the judge sees, and the hybrid does the rest."""

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

from autopyverifier.errors import InputError
from autopyverifier.hybrid._blend import calibrated_arguments, load_blends
from autopyverifier.hybrid._calibrate import calibrate
from autopyverifier.hybrid._calls import Calls, run_in_thread
from autopyverifier.hybrid._function import names_a_file
from autopyverifier.hybrid._opinions import (
    NO_JUDGE,
    AnyJudge,
    Asked,
    Opinions,
    open_judge,
    with_columns_of,
)
from autopyverifier.hybrid._policy import AtRandom, Pair
from autopyverifier.hybrid._router import Router, run_code
from autopyverifier.hybrid._select import by_verdicts, candidate_rows, play, select
from autopyverifier.judge import DEFAULT_PIVOTS, Judge, Selection
from autopyverifier.llm import Workers
from autopyverifier.rows import (
    Columns,
    Row,
    cell,
    make_arguments,
    not_a_message,
    read_labelled,
    read_rows,
)
from autopyverifier.verifier import Verdict, Verdicts, Verifier, load

Source: TypeAlias = "str | PathLike[str] | Verifier | Hybrid"
Context = Mapping[str, Any] | None

_BATCH = 256

_log = logging.getLogger("autopyverifier")


class Hybrid(Router):
    """Has a verifier's methods. The judge decides the rows that the code cannot vouch for.

    A failed judge call gives a verdict with an `error`, and a wrong key, model or URL raises
    RunError. A hybrid can be pickled (without its key), and used from any thread.

    Args:
        verifier: A verifier, or its folder or script. If `calibrate` has stored a calibration
            there for this script and judge, it is applied.
        judge: A `Judge`, which gets the verifier's task if it has none. A model's name, for a
            judge with the settings that the model was calibrated with, or else the defaults.
            A function of `(query, output, context)`, sync or async, that returns a bool or a
            score from 0 to 1, or its name as `FILE.py:FUNCTION`. Or a `Recorded` column.
    """

    def __init__(self, verifier: Verifier | str | PathLike[str], judge: AnyJudge) -> None:
        verifier = open_verifier(verifier)
        if isinstance(judge, str) and not names_a_file(judge):
            judge = Judge(judge, **calibrated_arguments(verifier, judge))
        opinions = open_judge(judge, verifier.card.get("task"))
        blends = load_blends(verifier, opinions, partial(warnings.warn, stacklevel=3))
        super().__init__(verifier, opinions, blends)

    @property
    def judge(self) -> Judge | Opinions:
        """The `Judge` if it is a model. Any other kind has `usage` too."""
        return self.opinions.judge if isinstance(self.opinions, Asked) else self.opinions

    @property
    def calibration(self) -> dict[str, Any] | None:
        """What `judge.json` holds, if it is being applied."""
        return self._calibration.record

    @property
    def card(self) -> dict[str, Any]:
        """The verifier's card. Its figures are those of the code alone."""
        return self.code.card

    @property
    def columns(self) -> Columns:
        return self.code.columns

    @property
    def needs(self) -> tuple[str, ...]:
        return self.code.needs

    @property
    def stale(self) -> bool:
        return self.code.stale

    @property
    def uses(self) -> tuple[str, ...]:
        """The columns that it reads besides a check's: a judge's scores, and the task."""
        return tuple(filter(None, (*self.opinions.uses, self.code.by)))

    def verify(
        self, query: Any, output: Any, context: Context = None, *, always_judge: bool = False
    ) -> Verdict:
        """Judge one output. With `always_judge`, a covered row goes to the judge too."""
        return self._verify(query, output, context, always_judge, self.calls())

    def verify_many(self, rows: Any, *, max_calls: int | None = None) -> Verdicts:
        """Judge a file, a list of dicts, a DataFrame or a Dataset, in order. See `stream`."""
        pairs = self.stream(self._read(rows), max_calls=max_calls)
        return Verdicts((verdict for _, verdict in pairs), rows)

    def stream(
        self, rows: Iterable[Row], *, max_calls: int | None = None
    ) -> Generator[Pair, None, None]:
        """Judge rows as they come, concurrently, in order and in bounded memory.

        `max_calls` is spent on the least certain rows, and other uncovered rows keep the code's
        guess. All rows are then read, into a temporary file, before the first comes out.
        """
        if self.policy is None:
            yield from self.route(self.code.stream(rows), max_calls)
            return
        if max_calls is not None:
            raise InputError(f"This {type(self).__name__} chooses its calls: leave out max_calls.")
        source = iter(rows)
        while batch := list(islice(source, _BATCH)):
            yield from ((case.row, case.verdict) for case in self.decide(batch))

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

        If there is no covered pass, the judge ranks the uncovered candidates.
        """
        rows = candidate_rows(query, candidates, context)
        if self.policy or self.code.rubric:
            return by_verdicts([case.verdict for case in self.decide(rows)])

        def tournament(places: list[int]) -> Selection:
            return play(self.opinions, [rows[place] for place in places], pivots=pivots, seed=seed)

        return select(run_code(self.code, rows), tournament)

    async def averify(
        self, query: Any, output: Any, context: Context = None, *, always_judge: bool = False
    ) -> Verdict:
        """`verify`, without blocking the event loop."""
        calls = self.calls()
        work = partial(self._verify, query, output, context, always_judge, calls)
        return await run_in_thread(work, calls)

    async def averify_many(self, rows: Any, *, max_calls: int | None = None) -> Verdicts:
        """`verify_many`, without blocking the event loop."""
        opened = await asyncio.to_thread(self._read, rows)
        pairs = self.astream(opened, max_calls=max_calls)
        return Verdicts([verdict async for _, verdict in pairs], rows)

    async def astream(
        self, rows: Iterable[Row], *, max_calls: int | None = None
    ) -> AsyncIterator[Pair]:
        """`stream`, without blocking the event loop."""
        pairs = self.stream(rows, max_calls=max_calls)
        thread = Workers(1)  # One thread, as a generator cannot be closed while it runs.
        try:
            while pair := await asyncio.wrap_future(thread.submit(lambda: next(pairs, None))):
                yield pair
        finally:
            thread.submit(pairs.close)

    async def aselect(self, *arguments: Any, **options: Any) -> Selection:
        """`select`, without blocking the event loop."""
        return await run_in_thread(partial(self.select, *arguments, **options))

    def calibrate(
        self, rows: Any, *, save_calls: bool = False, notify: Callable[[str], None] = _log.warning
    ) -> dict[str, Any] | None:
        """Fit the judge on the uncovered ones of these labelled rows, and use the fit from now on.

        It is written beside the script of a loaded verifier. For any other, call `save`.
        With `save_calls`, the judge is then asked only at the code's scores where it helped.
        Returns the calibration, with its figures and warnings.
        """
        if not self.is_fixed:
            raise InputError("A calibration is for one script, and this hybrid relearns its own.")
        labelled = read_labelled(rows, learned=self.columns, rubric=self.code.rubric).rows
        self._calibration = calibrate(
            self.code, self.opinions, labelled, notify, save_calls=save_calls
        )
        if self.code.path:
            self._calibration.save(self.code.path.parent)
        return self.calibration

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the verifier to a folder, with the calibration if there is one."""
        if self.verifier is None:
            raise InputError("No verifier has been learned yet, so there is none to save.")
        self.code.save(folder, force=force)
        self._calibration.save(Path(folder))

    def close(self) -> None:
        """Stop the verifier's worker processes. They start again if it is used."""
        self.code.close()

    def __enter__(self) -> Self:
        self.code.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.code!r}, {self.judge!r})"

    def _verify(
        self, query: Any, output: Any, context: Context, always_judge: bool, calls: Calls
    ) -> Verdict:
        row = Row(*make_arguments(query, output, context), not_a_message=not_a_message(output))
        router = self.with_policy(AtRandom(1)) if always_judge else self
        return router.decide([row], calls)[0].verdict

    def _read(self, source: Any) -> Iterable[Row]:
        rows = with_columns_of(self.opinions, read_rows(source, learned=self.columns))
        return (keeping(row, self.uses) for row in rows)


def open_verifier(source: Any) -> Verifier:
    if not isinstance(source, Verifier | str | PathLike):
        raise InputError(f"verifier must be a Verifier or its path; got {source!r:.60}.")
    return load(source)


def as_hybrid(source: Source, allow_exec: bool = False) -> Hybrid:
    """A verifier's path, a verifier or a hybrid, in the one shape that is served."""
    if isinstance(source, Hybrid):
        return source
    if not isinstance(source, Verifier | str | PathLike):
        raise InputError(f"Expected a path, a Verifier or a Hybrid; got {type(source).__name__}.")
    return Hybrid(load(source, allow_exec=allow_exec), NO_JUDGE).with_policy(AtRandom(0))


def keeping(row: Row, columns: Sequence[str]) -> Row:
    """The row without its other columns, which may be large or impossible to pickle."""
    return replace(row, record={column: cell(row.record, column) for column in columns})
