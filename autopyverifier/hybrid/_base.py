"""What every hybrid offers, built on its one decision: what becomes of a batch of rows."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self

from autopyverifier.errors import InputError
from autopyverifier.hybrid._budget import Pair
from autopyverifier.hybrid._calls import Calls, run_in_thread
from autopyverifier.hybrid._opinions import AnyJudge, Asked, Opinions, open_judge, with_columns_of
from autopyverifier.hybrid._router import Routed
from autopyverifier.hybrid._select import by_verdicts, candidate_rows
from autopyverifier.judge import DEFAULT_PIVOTS, Judge, Judgement, Selection
from autopyverifier.llm._workers import Workers
from autopyverifier.rows import Columns, Row, cell, make_arguments, not_a_message, read_rows
from autopyverifier.verifier import Mixed, Verdict, Verifier

Context = Mapping[str, Any] | None

_BATCH = 256


class BaseHybrid(ABC):
    """A verifier's methods, for code plus a judge. A subclass writes `decide`.

    Rewards, the server and Ray use only what is here, so they serve any subclass.
    """

    verifier: Verifier | None

    def __init__(self, judge: AnyJudge, task: str | None = None) -> None:
        self.opinions = open_judge(judge, task)
        self._workers = Workers(self.opinions.concurrency)

    @abstractmethod
    def decide(self, rows: Sequence[Row], calls: Calls) -> list[Routed]:
        """Give each row its verdict, asking the judge through `calls`. Threads call it at once."""

    def metrics(self) -> dict[str, float]:
        """Figures of its own, for a trainer's logs and `/metrics`. The keys never change."""
        return {}

    def calls(self, timeout: float | None = None, *, tolerant: bool = False) -> Calls:
        """The means to ask the judge, for one batch."""
        return Calls(self.opinions, self._workers, timeout, tolerant=tolerant)

    def second_opinion(self, row: Row, routed: Routed, judgement: Judgement) -> Verdict:
        """The judge's verdict on a row that the code has settled."""
        return judgement.verdict

    @property
    def judge(self) -> Judge | Opinions:
        """The `Judge` if it is a model. Any other kind has `usage` too."""
        return self.opinions.judge if isinstance(self.opinions, Asked) else self.opinions

    @property
    def card(self) -> dict[str, Any]:
        """The verifier's card. Its figures are those of the code alone."""
        return self.verifier.card if self.verifier else {}

    @property
    def columns(self) -> Columns:
        """The columns that the verifier was learned from."""
        return self.verifier.columns if self.verifier else Columns()

    @property
    def needs(self) -> tuple[str, ...]:
        """The context fields without which the code gives no verdict, and the judge is asked."""
        return self.verifier.needs if self.verifier else ()

    @property
    def stale(self) -> bool:
        """Whether the script has changed since the card's figures were measured."""
        return self.verifier.stale if self.verifier else False

    @property
    def uses(self) -> tuple[str, ...]:
        """The columns that it reads besides a check's: a judge's scores, and the task."""
        task = (self.verifier.by,) if isinstance(self.verifier, Mixed) else ()
        return (*self.opinions.uses, *task)

    def verify(
        self, query: Any, output: Any, context: Context = None, *, always_judge: bool = False
    ) -> Verdict:
        """Judge one output.

        With `always_judge`, a covered row goes to the judge too, as a second opinion: its verdict
        then owes nothing to the code's score.
        """
        return self._verify(query, output, context, always_judge, self.calls())

    def verify_many(self, rows: Any, *, max_calls: int | None = None) -> list[Verdict]:
        """Judge a file, a list of dicts, a DataFrame or a Dataset, in order. See `stream`."""
        return [verdict for _, verdict in self.stream(self._read(rows), max_calls=max_calls)]

    def stream(
        self, rows: Iterable[Row], *, max_calls: int | None = None
    ) -> Generator[Pair, None, None]:
        """Judge rows in batches, in order and in bounded memory."""
        if max_calls is not None:
            raise InputError(f"{type(self).__name__} chooses its own calls: leave out max_calls.")
        source = iter(rows)
        while batch := list(islice(source, _BATCH)):
            for row, routed in zip(batch, self.decide(batch, self.calls()), strict=True):
                yield row, routed.verdict

    def select(
        self,
        query: Any,
        candidates: Sequence[Any],
        context: Context = None,
        *,
        pivots: int | None = DEFAULT_PIVOTS,
        seed: int = 0,
    ) -> Selection:
        """Rank passes before fails, each by its score. No tournament is played."""
        rows = candidate_rows(query, candidates, context)
        return by_verdicts([routed.verdict for routed in self.decide(rows, self.calls())])

    async def averify(
        self, query: Any, output: Any, context: Context = None, *, always_judge: bool = False
    ) -> Verdict:
        """`verify`, without blocking the event loop."""
        calls = self.calls()
        work = partial(self._verify, query, output, context, always_judge, calls)
        return await run_in_thread(work, calls)

    async def averify_many(self, rows: Any, *, max_calls: int | None = None) -> list[Verdict]:
        """`verify_many`, without blocking the event loop."""
        opened = await asyncio.to_thread(self._read, rows)
        return [verdict async for _, verdict in self.astream(opened, max_calls=max_calls)]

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

    async def aselect(
        self, query: Any, candidates: Sequence[Any], context: Context = None, **options: Any
    ) -> Selection:
        """`select`, without blocking the event loop."""
        job = partial(self.select, query, candidates, context, **options)
        return await asyncio.wrap_future(Workers(1).submit(job))

    def close(self) -> None:
        """Stop the verifier's worker processes. They start again if it is used."""
        if self.verifier:
            self.verifier.close()

    def __enter__(self) -> Self:
        if self.verifier:
            self.verifier.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.verifier!r}, {self.judge!r})"

    def _verify(
        self, query: Any, output: Any, context: Context, always_judge: bool, calls: Calls
    ) -> Verdict:
        row = Row(*make_arguments(query, output, context), not_a_message=not_a_message(output))
        [routed] = self.decide([row], calls)
        if always_judge and routed.judged is None:
            [judgement] = calls.ask([row])
            return self.second_opinion(row, routed, judgement)
        return routed.verdict

    def _read(self, source: Any) -> Iterable[Row]:
        rows = with_columns_of(self.opinions, read_rows(source, learned=self.columns))
        return (keeping(row, self.uses) for row in rows)


class CodeAlone(BaseHybrid):
    """A verifier with no judge, for what serves it and a hybrid alike."""

    verifier: Verifier

    def __init__(self, verifier: Verifier) -> None:
        super().__init__(_no_judge)
        self.verifier = verifier

    def decide(self, rows: Sequence[Row], calls: Calls) -> list[Routed]:
        return [Routed(code, code) for code in run_code(self.verifier, rows)]


def run_code(verifier: Verifier, rows: Sequence[Row]) -> list[Verdict]:
    """The code's verdict on each row."""
    is_plain = len(rows) == 1 and not rows[0].not_a_message and not isinstance(verifier, Mixed)
    if is_plain:  # A stream starts threads, which one row does not repay.
        return [verifier.verify(*rows[0].arguments)]
    return [verdict for _, verdict in verifier.stream(rows)] if rows else []


def keeping(row: Row, columns: Sequence[str]) -> Row:
    """The row without its other columns, which may be large or impossible to pickle."""
    return replace(row, record={column: cell(row.record, column) for column in columns})


def _no_judge(query: str, output: str, context: Context) -> Judgement:
    return Judgement(None, error="There is no judge.")
