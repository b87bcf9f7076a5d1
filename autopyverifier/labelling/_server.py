"""Serve the page to this machine's browser, and to nobody else.

It listens on 127.0.0.1, and every path begins with a secret. So neither another user of the machine
nor a web site that the browser has open can read the rows or give a label.
"""

import secrets
from collections.abc import Callable
from typing import Literal

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from autopyverifier.errors import InputError
from autopyverifier.labelling._session import Session
from autopyverifier.report import render
from autopyverifier.serve._server import address, listen, make_server, run

_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
_LABELS = {"good": 1, "bad": 0, "skip": None}


def serve_page(session: Session, port: int, ready: Callable[[str], None]) -> None:
    """Give `ready` the page's address, and serve until Ctrl-C, one action at a time."""
    root = f"/{secrets.token_urlsafe(16)}/"
    app = FastAPI(openapi_url=None)

    @app.get(root + "{tab}")
    async def show(tab: int) -> HTMLResponse:
        page = render("labelling/templates/label.html", tab=tab, **session.view(tab))
        return HTMLResponse(page, headers=_HEADERS)

    @app.get(root)
    async def open_tab() -> HTMLResponse:
        return await show(session.open_tab())

    @app.post(root + "{tab}/{action}")
    async def act(
        tab: int, action: Literal["good", "bad", "skip", "undo", "relearn"], key: str = ""
    ) -> str:
        """Returns why it was not done, if it was not."""
        try:
            if action == "undo":
                session.undo(tab)
            elif action == "relearn":
                session.relearn()
            else:
                session.label(tab, key, _LABELS[action])
        except InputError as error:
            return str(error)
        return ""

    with listen("127.0.0.1", port) as listener:
        url = address(listener) + root
        run(make_server(app, grace=2), listener, ready=lambda: ready(url), stop_work=lambda: None)
