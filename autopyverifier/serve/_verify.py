"""The routes that give verdicts and rewards."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

from autopyverifier.errors import InputError
from autopyverifier.hybrid import AnyJudge, Calls, Hybrid, Source, as_hybrid, run_in_thread
from autopyverifier.integrations import Rewarded, Rollout, nemo_gym, openrlhf
from autopyverifier.integrations._labelled import labelled_rollout
from autopyverifier.integrations._options import validated
from autopyverifier.integrations._reward import Layer
from autopyverifier.integrations._templates import response
from autopyverifier.rows import Row, UnclearColumn, make_arguments, read_rows
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._wire import Refused, read_object, reply
from autopyverifier.verifier import no_verdict

MAX_ROWS = 4096


class _Rows(BaseModel):
    rows: list[Any]


class _FromOpenRlhf(BaseModel):
    query: list[str]
    prompts: list[str]
    labels: list[Any] | None = None


class _FromSlime(BaseModel):
    prompt: str | list[Any]
    response: str
    label: Any = None


class Verifying:
    """A verifier or any hybrid. Verdicts are those of `run`, and rewards those of a trainer."""

    def __init__(
        self, source: Source, judge: AnyJudge | None, metrics: Metrics, options: Mapping[str, Any]
    ) -> None:
        self._hybrid = as_hybrid(source)
        if judge is not None:
            self._hybrid = Hybrid(self._hybrid.code, judge)
        self._reward = Layer(self._hybrid, **options).reward
        self._metrics = metrics
        metrics.watch(self._hybrid.metrics)

    def attach(self, app: FastAPI) -> None:
        app.post("/verify")(self._verify)
        app.post("/verify_many")(self._verify_many)
        app.post("/get_reward")(self._get_reward)
        app.post("/seed_session")(lambda: reply({}))  # NeMo Gym's first request for a rollout.

    async def _verify(self, request: Request) -> Response:
        body = await read_object(request)
        if "responses_create_params" in body:
            [result] = await self._earn([nemo_gym.read(body)])
            return reply(nemo_gym.answer(body, result))
        [verdict] = await self._decide([body], is_alone=True)
        return reply(verdict)

    async def _verify_many(self, request: Request) -> Response:
        records = validated(_Rows, await read_object(request)).rows
        _refuse_too_many(records)
        return reply({"verdicts": await self._decide(records, is_alone=False)})

    async def _get_reward(self, request: Request) -> Response:
        body = await read_object(request)
        if "response" in body:
            sample = validated(_FromSlime, body)
            output = response(sample.response, "")
            rollout = labelled_rollout(self._reward, sample.prompt, output, sample.label)
            [result] = await self._earn([rollout])
            return reply(result.value)
        batch = validated(_FromOpenRlhf, body)
        _refuse_too_many(batch.query)
        rollouts = await asyncio.to_thread(
            openrlhf.read, self._reward, batch.query, batch.prompts, batch.labels
        )
        return reply(openrlhf.answer(await self._earn(rollouts)))

    async def _earn(self, rollouts: Sequence[Rollout]) -> list[Rewarded]:
        results = await self._reward.ascore(rollouts)
        for rollout, result in zip(rollouts, results, strict=True):
            self._metrics.count([result.verdict], self._reward.task_of(rollout))
            self._metrics.judge_errors.inc(result.metrics["judge_errors"])
        return results

    async def _decide(self, records: Sequence[Any], is_alone: bool) -> list[dict[str, Any]]:
        calls = self._hybrid.calls(self._reward.options.judge_timeout, tolerant=True)
        return await run_in_thread(lambda: self._answer(records, is_alone, calls), calls)

    def _answer(self, records: Sequence[Any], is_alone: bool, calls: Calls) -> list[dict[str, Any]]:
        """One unreadable row does not cost the others their verdicts."""
        rows, verdicts, tasks = {}, {}, {}
        for number, record in enumerate(records, 1):
            try:
                row = self._row(record)
                tasks[number] = self._hybrid.code.task_of(row)
                rows[number] = row
            except InputError as error:
                if is_alone:
                    raise
                verdicts[number] = no_verdict(str(error))
        for number, case in zip(rows, self._hybrid.decide([*rows.values()], calls), strict=True):
            verdicts[number] = case.verdict
            self._metrics.judge_errors.inc(bool(case.verdict.error) and case.judged is not None)
        answers = []
        for number, record in enumerate(records, 1):
            self._metrics.count([verdicts[number]], tasks.get(number))
            answers.append({"id": self._id(record, number), **verdicts[number].as_dict()})
        return answers

    def _row(self, record: Any) -> Row:
        """A row as in a data file. It may also give `context` whole, as `verify` takes it."""
        if not isinstance(record, dict) or not record:
            raise InputError('A row must be an object such as {"query": "...", "output": "..."}.')
        learned = self._reward.columns
        try:
            [row] = read_rows([record], learned=learned)
        except UnclearColumn as error:  # A client has no flags to name its columns with.
            if error.field == "output":
                raise InputError('The row needs one key "output": what the model wrote.') from None
            raise
        given = None if "context" in learned.context else record.get("context")
        context = make_arguments("", "", given)[2]
        if twice := sorted(context.keys() & row.context.keys()):
            raise InputError(f"{twice[0]!r} is both in the row and in its context. Give it once.")
        return replace(row, context=row.context | context, where="")

    def _id(self, record: Any, number: int) -> str | int:
        fields = record if isinstance(record, dict) else {}
        name = fields.get(self._reward.columns.id, fields.get("id"))
        return name if isinstance(name, str | int) and name != "" else number


def _refuse_too_many(items: Sequence[Any]) -> None:
    if len(items) > MAX_ROWS:
        raise Refused(413, f"Got {len(items):,} rows. Send at most {MAX_ROWS:,} in one request.")
