"""The routes that give verdicts and rewards."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from fastapi import FastAPI, Request, Response

from autopyverifier.errors import InputError
from autopyverifier.hybrid import (
    AnyJudge,
    BaseHybrid,
    Calls,
    Hybrid,
    Source,
    as_hybrid,
    run_in_thread,
)
from autopyverifier.integrations import Reward, Rewarded
from autopyverifier.integrations._reward import JUDGE_TIMEOUT, Options, refuse_skip
from autopyverifier.integrations.openrlhf import _Function, _reply
from autopyverifier.rows import Row, UnclearColumn, make_arguments, read_rows
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._wire import Refused, read_object, reply
from autopyverifier.verifier import Mixed, no_verdict

MAX_ROWS = 4096
_Item = TypeVar("_Item")


class _Unreadable(NamedTuple):
    id: str | int
    error: str


class Verifying:
    """A verifier or any hybrid, behind `/verify`, `/verify_many` and `/get_reward`."""

    def __init__(
        self, source: Source, judge: AnyJudge | None, metrics: Metrics, options: Options
    ) -> None:
        refuse_skip(options, "OpenRLHF")
        if judge is not None and not isinstance(source, BaseHybrid):
            source = Hybrid(source, judge)
        self._hybrid = as_hybrid(source)
        self._columns = self._hybrid.columns
        self._openrlhf = _Function(Reward(self._hybrid, **options))
        self._patience = options.get("judge_timeout", JUDGE_TIMEOUT)
        self._metrics = metrics
        metrics.watch(self._hybrid.metrics)

    def attach(self, app: FastAPI) -> None:
        app.post("/verify")(self._verify)
        app.post("/verify_many")(self._verify_many)
        app.post("/get_reward")(self._get_reward)

    async def _verify(self, request: Request) -> Response:
        record = await read_object(request)
        [verdict] = await self._decide(lambda: [self._row(record, 1)])
        return reply(verdict)

    async def _verify_many(self, request: Request) -> Response:
        records = _listed(await read_object(request), "rows", object)

        def read() -> list[Row | _Unreadable]:
            return [self._row_or_fault(record, n) for n, record in enumerate(records, 1)]

        return reply({"verdicts": await self._decide(read)})

    async def _get_reward(self, request: Request) -> Response:
        body = await read_object(request)
        queries, prompts = _listed(body, "query", str), _listed(body, "prompts", str)
        labels = None if body.get("labels") is None else _listed(body, "labels", object)
        rollouts = await asyncio.to_thread(self._openrlhf._rollouts, queries, prompts, labels)
        results: list[Rewarded] = await self._openrlhf.reward.ascore(rollouts)
        for rollout, result in zip(rollouts, results, strict=True):
            self._metrics.count([result.verdict], self._openrlhf.reward.task_of(rollout))
        self._metrics.judge_errors.inc(sum(result.metrics["judge_errors"] for result in results))
        return reply(_reply(results))

    def _row(self, record: Any, number: int) -> Row:
        """A row as in a data file. It may also give `context` whole, as `verify` takes it."""
        if not isinstance(record, dict) or not record:
            raise InputError('A row must be an object such as {"query": "...", "output": "..."}.')
        try:
            stream = read_rows([record], learned=self._columns)
        except UnclearColumn as error:  # A client has no flags to name its columns with.
            if error.field == "output":
                raise InputError('The row needs one key "output": what the model wrote.') from None
            raise
        [row] = stream
        given = None if "context" in self._columns.context else record.get("context")
        context = make_arguments("", "", given)[2]
        if twice := sorted(context.keys() & row.context.keys()):
            raise InputError(f"{twice[0]!r} is both in the row and in its context. Give it once.")
        has_id = record.get(stream.columns.id) not in (None, "")
        row = replace(row, context=row.context | context, id=row.id if has_id else number)
        self._task_of(row)  # An unknown task is this row's fault alone.
        return row

    def _task_of(self, row: Row) -> str | None:
        verifier = self._hybrid.verifier
        return verifier.task_of(replace(row, where="")) if isinstance(verifier, Mixed) else None

    def _row_or_fault(self, record: Any, number: int) -> Row | _Unreadable:
        """One unreadable row does not cost the others their verdicts."""
        try:
            return self._row(record, number)
        except InputError as error:
            name = record.get(self._columns.id or "id") if isinstance(record, dict) else None
            return _Unreadable(name if isinstance(name, str | int) else number, str(error))

    async def _decide(
        self, read: Callable[[], Sequence[Row | _Unreadable]]
    ) -> list[dict[str, Any]]:
        calls = self._hybrid.calls(self._patience, tolerant=True)
        return await run_in_thread(lambda: self._answer(read(), calls), calls)

    def _answer(self, items: Sequence[Row | _Unreadable], calls: Calls) -> list[dict[str, Any]]:
        routed = self._hybrid.decide([item for item in items if isinstance(item, Row)], calls)
        failed_calls = [each for each in routed if each.judged is not None and each.judged.error]
        self._metrics.judge_errors.inc(len(failed_calls))
        decided = iter(routed)
        answers = []
        for item in items:
            if isinstance(item, Row):
                verdict, task = next(decided).verdict, self._task_of(item)
            else:
                verdict, task = no_verdict(item.error), None
            self._metrics.count([verdict], task)
            answers.append({"id": item.id, **verdict._asdict()})
        return answers


def _listed(body: dict[str, Any], name: str, kind: type[_Item]) -> list[_Item]:
    items = body.get(name)
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        wanted = "a list of strings" if kind is str else "a list"
        raise InputError(f"The body needs {name!r}, {wanted}.")
    if len(items) > MAX_ROWS:
        raise Refused(413, f"Got {len(items):,} rows. Send at most {MAX_ROWS:,} in one request.")
    return items
