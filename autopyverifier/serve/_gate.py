"""What every request passes through: access, room, size, and an answer whatever goes wrong."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from autopyverifier.errors import InputError, RunError
from autopyverifier.serve._access import check_access
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._refusals import error_body
from autopyverifier.serve._wire import Refused, reply

_log = logging.getLogger("autopyverifier")
_CLIENT_LEFT = 499
_RETRY = {"Retry-After": "1"}


@dataclass(frozen=True)
class Policy:
    token: str | None = field(default=None, repr=False)
    max_body_bytes: int = 8 * 2**20
    max_pending: int = 256
    body_seconds: float = 60.0
    """A client that stalls in mid-request must not keep its place for ever."""


class Gate:
    """Only a POST is work. Health and metrics must answer most of all when the server is full."""

    def __init__(self, app: ASGIApp, policy: Policy, metrics: Metrics, routes: set[str]) -> None:
        self._app, self._policy, self._metrics, self._routes = app, policy, metrics, routes
        self._pending = 0
        metrics.pending.set_function(lambda: self._pending)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), _CLIENT_LEFT

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._admit(scope, receive, noting)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            refused = explain(error)
            if status == _CLIENT_LEFT:
                body = error_body(refused.status, str(refused), scope["path"])
                await reply(body, refused.status, refused.headers)(scope, receive, noting)
        route = scope["path"] if scope["path"] in self._routes else "other"
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(time.perf_counter() - began)
        return None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (scope["method"], scope["path"]) != ("GET", "/health"):
            check_access(Headers(scope=scope), self._policy.token)
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        if self._pending >= self._policy.max_pending:
            full = f"The server is full, with {self._pending} requests (--max-pending). Try again."
            raise Refused(429, full, _RETRY)
        self._pending += 1
        try:
            body = await self._read(Request(scope, receive))
            return await self._work(scope, body, receive, send)
        finally:
            self._pending -= 1

    async def _read(self, request: Request) -> bytes:
        limit, body = self._policy.max_body_bytes, bytearray()
        too_large = f"The body is over {limit:,} bytes. Send less, or raise --max-body-mb."
        if int(request.headers.get("content-length", 0)) > limit:
            raise Refused(413, too_large)
        try:
            async with asyncio.timeout(self._policy.body_seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise Refused(413, too_large)
        except TimeoutError:
            late = f"The body did not arrive within {self._policy.body_seconds:g} seconds."
            raise Refused(408, late, {"Connection": "close"}) from None
        return bytes(body)

    async def _work(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Run the route, and drop it if the client leaves: a retry would otherwise pay twice."""
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body})
        work = asyncio.ensure_future(self._app(scope, messages.get, send))
        left = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((work, left), return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            left.cancel()


def explain(error: BaseException) -> Refused:
    """What a client is told about any exception."""
    if isinstance(error, Refused):
        return error
    if isinstance(error, InputError):
        return Refused(400, str(error))
    if isinstance(error, RunError):
        return Refused(502, str(error))
    if isinstance(error, asyncio.CancelledError):
        return Refused(503, "The server shut down before it could answer. Try again.", _RETRY)
    _log.error("A request failed.", exc_info=error)
    return Refused(500, f"The server failed with {type(error).__name__}. Its log has the details.")
