"""A verifier that hands the rows it does not cover to a judge."""

import copy
import logging
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

from autopyverifier.errors import InputError
from autopyverifier.hybrid._base import BaseHybrid, CodeAlone, Context, run_code
from autopyverifier.hybrid._blend import TaskBlends, calibrated_arguments, load_blend
from autopyverifier.hybrid._budget import Pair
from autopyverifier.hybrid._calibrate import calibrate
from autopyverifier.hybrid._calls import Calls
from autopyverifier.hybrid._function import names_a_file
from autopyverifier.hybrid._opinions import AnyJudge
from autopyverifier.hybrid._router import Routed, Router
from autopyverifier.hybrid._select import candidate_rows, play, select
from autopyverifier.judge import DEFAULT_PIVOTS, Judge, Judgement, Selection
from autopyverifier.rows import Row, read_labelled
from autopyverifier.verifier import Mixed, Verdict, Verifier, load

Source: TypeAlias = "str | PathLike[str] | Verifier | BaseHybrid"

_log = logging.getLogger("autopyverifier")


class Hybrid(BaseHybrid):
    """Has a verifier's methods. Covered rows never reach the judge, and others do.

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

    verifier: Verifier

    def __init__(self, verifier: Verifier | str | PathLike[str], judge: AnyJudge) -> None:
        if not isinstance(verifier, Verifier | str | PathLike):
            raise InputError(f"verifier must be a Verifier or its path; got {verifier!r:.60}.")
        self.verifier = verifier if isinstance(verifier, Verifier) else load(verifier)
        if isinstance(judge, str) and not names_a_file(judge):
            judge = Judge(judge, **calibrated_arguments(self.verifier, judge))
        super().__init__(judge, self.verifier.card.get("task"))
        blend = load_blend(
            self.verifier, self.opinions.identity, partial(warnings.warn, stacklevel=3)
        )
        self.router = Router(self.opinions, blend)

    @property
    def calibration(self) -> dict[str, Any] | None:
        """What `judge.json` holds, if it is being applied."""
        return self.router.blend.record if self.router.blend else None

    def decide(self, rows: Sequence[Row], calls: Calls) -> list[Routed]:
        code = run_code(self.verifier, rows)
        return self.router.route_batch(list(zip(rows, code, strict=True)), calls)

    def second_opinion(self, row: Row, routed: Routed, judgement: Judgement) -> Verdict:
        return self.router.combine(row, routed.verdict, judgement)

    def doubting_passes(self) -> Self:
        """A copy that sends the code's passes to the judge too, covered or not."""
        doubting = copy.copy(self)
        doubting.router = replace(self.router, doubts_passes=True)
        return doubting

    def stream(
        self, rows: Iterable[Row], *, max_calls: int | None = None
    ) -> Generator[Pair, None, None]:
        """Judge rows as they come, concurrently, in order and in bounded memory.

        `max_calls` is spent on the least certain rows, and other uncovered rows keep the code's
        guess. All rows are then read, into a temporary file, before the first comes out.
        """
        return self.router.route(self.verifier.stream(rows), max_calls)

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
        distinct = {row.output: row for row in rows}.values()
        verdicts = {row.output: verdict for row, verdict in self.verifier.stream(distinct)}

        def tournament(places: list[int]) -> Selection:
            unsure = [rows[place] for place in places]
            return play(self.opinions, unsure, pivots=pivots, seed=seed)

        return select([verdicts[row.output] for row in rows], tournament)

    def calibrate(
        self, rows: Any, *, save_calls: bool = False, notify: Callable[[str], None] = _log.warning
    ) -> dict[str, Any]:
        """Fit the judge on the uncovered ones of these labelled rows, and use the fit from now on.

        It is written beside the script of a loaded verifier. For any other, call `save`.
        With `save_calls`, the judge is then asked only at the code's scores where it helped.
        Returns the calibration, with its figures and warnings.
        """
        labelled = read_labelled(rows, learned=self.columns).rows
        blend = calibrate(self.verifier, self.opinions, labelled, notify, save_calls=save_calls)
        self.router = replace(self.router, blend=blend)
        if self.verifier.path:
            blend.save(self.verifier.path.parent)
        return blend.record

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the verifier to a folder, with the calibration if there is one."""
        self.verifier.save(folder, force=force)
        if self.router.blend:
            self.router.blend.save(Path(folder))


def split_by_task(hybrid: BaseHybrid) -> tuple[str, dict[str, BaseHybrid]] | None:
    """For a fixed verifier of several tasks: their column, and a hybrid for each."""
    mixed = hybrid.verifier
    if not isinstance(mixed, Mixed) or not isinstance(hybrid, Hybrid | CodeAlone):
        return None
    tasks: dict[str, BaseHybrid] = {}
    for task, verifier in mixed.tasks.items():
        part = tasks[task] = copy.copy(hybrid)  # They share the judge, and its threads.
        part.verifier = verifier
        if isinstance(part, Hybrid) and isinstance(part.router.blend, TaskBlends):
            part.router = replace(part.router, blend=part.router.blend.by_task.get(task))
    return mixed.by, tasks


def as_hybrid(source: Source, allow_exec: bool = False) -> BaseHybrid:
    """A verifier's path, a verifier or any hybrid, in the one shape that is served."""
    if isinstance(source, str | PathLike):
        source = load(source, allow_exec=allow_exec)
    if isinstance(source, Verifier):
        return CodeAlone(source)
    if isinstance(source, BaseHybrid):
        return source
    raise InputError(f"Expected a path, a Verifier or a Hybrid; got {type(source).__name__}.")
