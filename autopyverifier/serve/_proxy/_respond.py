"""Send the reply: at once, or as a stream that is kept alive until there is one."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine

from fastapi import Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from autopyverifier.serve._gate import error_body, explain
from autopyverifier.serve._proxy._ask import REPORT, Ask, Json
from autopyverifier.serve._wire import reply

QUIET_SECONDS = 1.5
"""The longest silence on a stream. A failure within the first can still have its HTTP status."""


class Reply(Response):
    """Owns the work, so that it ends with the response however the client leaves."""

    def __init__(self, ask: Ask, answer: Callable[[Ask], Coroutine[None, None, Json]]) -> None:
        super().__init__()
        self._ask, self._answer = ask, answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        work = asyncio.create_task(self._answer(self._ask))
        is_stream = self._ask.body.get("stream")
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        try:
            await asyncio.wait([work], timeout=QUIET_SECONDS if is_stream else None)
            if work.done():
                headers["X-Autopyverifier-Status"] = work.result()[REPORT]["status"]
            if is_stream:
                events = _events(self._ask, work)
                await StreamingResponse(events, 200, headers, "text/event-stream")(
                    scope, receive, send
                )
            else:
                await reply(work.result(), 200, headers)(scope, receive, send)
        finally:
            work.cancel()


async def _events(ask: Ask, work: asyncio.Task[Json]) -> AsyncIterator[str]:
    while not work.done():
        yield ask.keep_alive()
        await asyncio.wait([work], timeout=QUIET_SECONDS)
    if error := work.exception():
        refused = explain(error)
        match error_body(refused, ask.request.url.path):
            case {"error": dict(fields)}:
                yield ask.fail(fields)
            case _:
                yield ask.fail({"message": str(refused)})
    else:
        yield "".join(ask.replay(work.result()))
