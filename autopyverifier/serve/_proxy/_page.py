"""The live page: its frame, its data and its two controls."""

import secrets

from fastapi import FastAPI, Response

from autopyverifier.report import render
from autopyverifier.serve._proxy._board import Board
from autopyverifier.serve._proxy._progress import Progress
from autopyverifier.serve._wire import reply

_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Page:
    def __init__(self, board: Board, progress: Progress) -> None:
        self._board, self._progress = board, progress
        self._run = secrets.token_hex(8)

    def attach(self, app: FastAPI) -> None:
        app.get("/")(_frame)
        app.get("/live.json")(self._changes)
        # Not POST, which the gate refuses when the server is full of held requests.
        app.put("/live/continue")(self._continue)
        app.put("/live/hold")(self._hold)

    async def _changes(self, run: str = "", since: int = 0) -> Response:
        """A page left open across a restart names another run, and is sent everything."""
        since = since if run == self._run else 0
        requests = [card.record for card in self._board.cards]
        conversations = sorted(self._progress.conversations.known, key=lambda each: each.id or 0)
        changes = {
            "run": self._run,
            "version": self._board.version,
            "holds": self._progress.holds,
            "held": self._progress.held,
            "requests": [record for record in requests if record["version"] > since],
            "conversations": [each.view() for each in conversations if each.version > since],
            "request_ids": [record["id"] for record in requests],
            "conversation_ids": [each.id for each in conversations],
        }
        return reply(changes, headers=_HEADERS)

    async def _continue(self, conversation: int, request: int | None = None) -> Response:
        self._progress.go_on(conversation, request)
        return Response(status_code=204)

    async def _hold(self, on: bool) -> Response:
        self._progress.set_holding(on)
        return Response(status_code=204)


async def _frame() -> Response:
    return Response(render("serve/_proxy/page/live.html"), 200, _HEADERS, "text/html")
