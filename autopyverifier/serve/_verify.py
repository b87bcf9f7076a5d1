"""The routes that give verdicts and rewards."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import Hybrid
from autopyverifier.integrations import Reward, Rewarded
from autopyverifier.integrations._reward import JUDGE_TIMEOUT, Options, refuse_skip
from autopyverifier.integrations.openrlhf import _Function, _reply
from autopyverifier.judge import Judge
from autopyverifier.rows import Row, UnclearColumn, make_arguments, read_rows
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._wire import Refused, read_object, reply
from autopyverifier.verifier import Verdict, Verifier, no_verdict

MAX_ROWS = 4096
_Item = TypeVar("_Item")


class Verifying:
    """A verifier, with or without a judge, behind `/verify`, `/verify_many` and `/get_reward`."""

    def __init__(
        self, verifier: Verifier, judge: Judge | None, metrics: Metrics, options: Options
    ) -> None:
        refuse_skip(options, "OpenRLHF")
        self._verifier, self._columns = verifier, verifier.columns
        self._hybrid = Hybrid(verifier, judge) if judge else None
        self._openrlhf = _Function(Reward(self._hybrid or verifier, **options))
        self._patience = options.get("judge_timeout", JUDGE_TIMEOUT)
        self._metrics = metrics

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

        def rows() -> list[Row | tuple[Any, Verdict]]:
            return [self._row_or_fault(record, n) for n, record in enumerate(records, 1)]

        return reply({"verdicts": await self._decide(rows)})

    async def _get_reward(self, request: Request) -> Response:
        body = await read_object(request)
        queries, prompts = _listed(body, "query", str), _listed(body, "prompts", str)
        labels = None if body.get("labels") is None else _listed(body, "labels", object)
        rollouts = await asyncio.to_thread(self._openrlhf._rollouts, queries, prompts, labels)
        results: list[Rewarded] = await self._openrlhf.reward.ascore(rollouts)
        self._metrics.count(result.verdict for result in results)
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
        return replace(row, context=row.context | context, id=row.id if has_id else number)

    def _row_or_fault(self, record: Any, number: int) -> Row | tuple[Any, Verdict]:
        """One unreadable row does not cost the others their verdicts."""
        try:
            return self._row(record, number)
        except InputError as error:
            name = record.get(self._columns.id or "id") if isinstance(record, dict) else None
            return name if isinstance(name, str | int) else number, no_verdict(str(error))

    async def _decide(
        self, read: Callable[[], Sequence[Row | tuple[Any, Verdict]]]
    ) -> list[dict[str, Any]]:
        items, verdicts = await asyncio.to_thread(lambda: self._check(read()))
        unsure = {
            place: self._judge(self._hybrid, item, verdicts[place])
            for place, item in enumerate(items)
            if self._hybrid and isinstance(item, Row) and not verdicts[place].covered
        }
        for place, judged in zip(unsure, await asyncio.gather(*unsure.values()), strict=True):
            verdicts[place] = judged
            self._metrics.judge_errors.inc(judged.error is not None)
        self._metrics.count(verdicts)
        ids = (item.id if isinstance(item, Row) else item[0] for item in items)
        return [{"id": name, **v._asdict()} for name, v in zip(ids, verdicts, strict=True)]

    def _check(
        self, items: Sequence[Row | tuple[Any, Verdict]]
    ) -> tuple[Sequence[Row | tuple[Any, Verdict]], list[Verdict]]:
        rows = [item for item in items if isinstance(item, Row)]
        if len(rows) == 1:  # A stream starts threads, which one row does not repay.
            verdicts = iter([self._verifier.verify(*rows[0].arguments)])
        else:
            verdicts = iter([verdict for _, verdict in self._verifier.stream(rows)])
        return items, [next(verdicts) if isinstance(item, Row) else item[1] for item in items]

    async def _judge(self, hybrid: Hybrid, row: Row, code: Verdict) -> Verdict:
        try:
            async with asyncio.timeout(self._patience):
                return hybrid._router.combine(code, await hybrid.judge.ascore(*row.arguments))
        except TimeoutError:
            problem = f"The judge did not answer within {self._patience:g} s (--judge-timeout)."
        except (InputError, RunError) as error:
            problem = str(error)
        return no_verdict(problem, "judge")


def _listed(body: dict[str, Any], name: str, kind: type[_Item]) -> list[_Item]:
    items = body.get(name)
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise InputError(f"The body needs {name!r}, a list{' of strings' * (kind is str)}.")
    if len(items) > MAX_ROWS:
        raise Refused(413, f"Got {len(items):,} rows. Send at most {MAX_ROWS:,} in one request.")
    return items
