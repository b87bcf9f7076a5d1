"""Serve the page to this machine's browser, and to nobody else.

It listens on 127.0.0.1, and every path begins with a secret. So neither another user of the machine
nor a web site that the browser has open can read the rows or give a label.
"""

import json
import secrets
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from autopyverifier.errors import InputError
from autopyverifier.labelling._session import Session

_FILES = {
    "": ("index.html", "text/html"),
    "label.css": ("label.css", "text/css"),
    "label.js": ("label.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_LABELS = {"good": 1, "bad": 0, "skip": None}


class PageServer(ThreadingHTTPServer):
    def __init__(self, session: Session, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            problem = f"Port {port} cannot be used ({error.strerror})"
            raise InputError(f"{problem}: choose another --port, or give none.") from None
        self.session = session
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: PageServer

    def do_GET(self) -> None:
        route = self._route()
        if route in _FILES:
            name, kind = _FILES[route]
            self._reply(HTTPStatus.OK, kind, (files(__package__) / "page" / name).read_bytes())
        elif route == "state":
            self._reply_with_state()
        else:
            self.send_error(HTTPStatus.NOT_FOUND, "Open the address that `label` printed")

    def do_POST(self) -> None:
        action, _, key = (self._route() or "").partition("/")
        session = self.server.session
        try:
            if action in _LABELS:
                session.label(unquote(key), _LABELS[action])
            elif action == "undo":
                session.undo()
            elif action == "relearn":
                session.relearn()
            else:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
        except InputError as error:
            self._reply_with_state(str(error))
        else:
            self._reply_with_state()

    def log_message(self, format: str, *arguments: Any) -> None:
        """Requests are not news, and their paths hold the secret."""

    def _route(self) -> str | None:
        secret, slash, route = self.path.removeprefix("/").partition("/")
        is_ours = secrets.compare_digest(secret.encode(), self.server.secret.encode())
        return route if is_ours and slash else None

    def _reply_with_state(self, error: str = "") -> None:
        state = self.server.session.state() | {"error": error}
        status = HTTPStatus.CONFLICT if error else HTTPStatus.OK
        self._reply(status, "application/json", json.dumps(state).encode())

    def _reply(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        described = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | described).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
