"""What every request passes through: access, room, size, and an answer whatever goes wrong."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from autopyverifier.errors import InputError, RunError
from autopyverifier.serve._access import check_access
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._wire import Refused, reply

_CLIENT_LEFT = 499
_RETRY = {"Retry-After": "1"}
_ANTHROPIC_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


@dataclass(frozen=True)
class Policy:
    token: str | None = field(default=None, repr=False)
    max_body_bytes: int = 8 * 2**20
    max_pending: int = 256
    body_seconds: float = 60.0
    """A client that stalls in mid-request must not keep its place for ever."""


@dataclass
class Gate:
    """Only a POST is work. Health and metrics must answer most of all when the server is full."""

    app: ASGIApp
    policy: Policy
    metrics: Metrics
    routes: set[str]
    pending: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status, path = time.perf_counter(), _CLIENT_LEFT, scope["path"]

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._admit(Request(scope, receive), noting)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            refused = explain(error)
            if status == _CLIENT_LEFT:
                response = reply(error_body(refused, path), refused.status, refused.headers)
                await response(scope, receive, noting)
        route = path if path in self.routes else "other"
        self.metrics.requests.labels(route, status).inc()
        self.metrics.seconds.labels(route).observe(time.perf_counter() - began)

    async def _admit(self, request: Request, send: Send) -> None:
        if (request.method, request["path"]) != ("GET", "/health"):
            check_access(request.headers, self.policy.token)
        if request.method != "POST":
            return await self.app(request.scope, request.receive, send)
        if self.pending >= self.policy.max_pending:
            raise Refused(429, "The server is full (--max-pending). Try again.", _RETRY)
        self.pending += 1
        try:
            with self.metrics.pending.track_inprogress():
                return await self._work(request, send)
        finally:
            self.pending -= 1

    async def _work(self, request: Request, send: Send) -> None:
        """Run the route, and drop it if the client leaves: a retry would otherwise pay twice."""
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": await self._read(request)})
        work = asyncio.ensure_future(self.app(request.scope, messages.get, send))
        left = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait((work, left), return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            left.cancel()

    async def _read(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(self.policy.body_seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > self.policy.max_body_bytes:
                        raise Refused(413, "The body is too large. Raise --max-body-mb.")
        except TimeoutError:
            raise Refused(408, "The body came too slowly.", {"Connection": "close"}) from None
        return bytes(body)


def explain(error: BaseException) -> Refused:
    """What a client is told about any exception."""
    match error:
        case Refused():
            return error
        case InputError():
            return Refused(400, str(error))
        case RunError():
            return Refused(502, str(error))
        case asyncio.CancelledError():
            return Refused(503, "The server shut down before it could answer. Try again.", _RETRY)
    logging.getLogger("autopyverifier").error("A request failed.", exc_info=error)
    return Refused(500, f"The server failed with {type(error).__name__}. Its log has the details.")


def error_body(refused: Refused, path: str) -> Any:
    """An error, in the envelope that the route's clients know how to show.

    An upstream's own JSON goes on as it is, since clients recover by its wording.
    """
    status, message = refused.status, str(refused)
    with suppress(ValueError):
        return json.loads(message)
    if not path.startswith("/v1/messages"):
        return {"error": {"message": message, "code": status}}
    kind = _ANTHROPIC_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
    return {"type": "error", "error": {"type": kind, "message": message}}
