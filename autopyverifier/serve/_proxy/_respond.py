"""Send an outcome to the client: at once, or as a stream that is kept alive until there is one."""

import asyncio
import json
import math
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from autopyverifier.llm._errors import Refusal
from autopyverifier.serve._gate import explain
from autopyverifier.serve._proxy._api import REPORT, Events, Json
from autopyverifier.serve._refusals import error_body
from autopyverifier.serve._wire import reply

QUIET_SECONDS = 1.5
"""The longest silence on a stream. A failure within the first can still have its HTTP status."""
_STREAM = "text/event-stream"
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}

Outcome = Json | Refusal


def respond(outcome: Outcome, path: str) -> Response:
    """The upstream's own error goes on as it is: clients recover by its status and wording."""
    if not isinstance(outcome, Refusal):
        return reply(outcome, headers=_status_header(outcome))
    wait = outcome.wait
    headers = None if wait is None else {"Retry-After": str(math.ceil(wait))}
    return reply(_error_body(outcome, path), outcome.status, headers)


class Stream(Response):
    """Owns the work, so that it ends with the response however the client leaves."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, Outcome]], events: Events) -> None:
        super().__init__()
        self._work, self._events = work, events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        work = asyncio.create_task(self._work())
        try:
            await asyncio.wait([work], timeout=QUIET_SECONDS)
            await self._response(work, scope["path"])(scope, receive, send)
        finally:
            work.cancel()

    def _response(self, work: asyncio.Task[Outcome], path: str) -> Response:
        if not work.done():
            return StreamingResponse(self._late(work, path), 200, _UNBUFFERED, _STREAM)
        outcome = work.result()
        if isinstance(outcome, Refusal):
            return respond(outcome, path)
        return Response(
            "".join(self._events.replay(outcome)), 200, _status_header(outcome), _STREAM
        )

    async def _late(self, work: asyncio.Task[Outcome], path: str) -> AsyncIterator[str]:
        yield "".join(self._events.keep_alive())
        while not (await asyncio.wait([work], timeout=QUIET_SECONDS))[0]:
            yield "".join(self._events.keep_alive())
        try:
            outcome = work.result()
        except Exception as error:
            refused = explain(error)
            outcome = Refusal(refused.status, str(refused))
        if isinstance(outcome, Refusal):
            yield "".join(self._events.fail(_error_object(outcome, path)))
        else:
            yield "".join(self._events.replay(outcome))


def _status_header(outcome: Json) -> dict[str, str] | None:
    return {"X-Autopyverifier-Status": outcome[REPORT]["status"]} if REPORT in outcome else None


def _error_body(refused: Refusal, path: str) -> Any:
    with suppress(ValueError):
        return json.loads(refused.body)
    return error_body(refused.status, refused.message, path)


def _error_object(refused: Refusal, path: str) -> Json:
    match _error_body(refused, path):
        case {"error": dict(error)}:
            return error
    return dict(error_body(refused.status, refused.message, path)["error"])
