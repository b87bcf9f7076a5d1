"""Take an address, and serve on it until a signal comes."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI

from autopyverifier.errors import InputError
from autopyverifier.serve._access import TOKEN_VARIABLE, is_loopback

_SHORTEST_TOKEN = 16
_IDLE_SECONDS = 75  # Longer than clients keep a connection, so that they are the ones to close it.


def read_token(host: str) -> str | None:
    """The token comes from the environment, since other users can read a command line."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    fix = f"export {TOKEN_VARIABLE}=$(openssl rand -hex 24)"
    if not token and not is_loopback(host):
        raise InputError(f"Other machines can reach --host {host!r}, so it needs a token: {fix}")
    if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise InputError(f"The token must be at least {_SHORTEST_TOKEN} ASCII characters: {fix}")
    return token or None


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port} ({error.strerror}). Change --host or --port."
        ) from None
    # Inherited by each connection. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def refuse_loop(listener: socket.socket, flag: str, url: str | None) -> None:
    """A shell that points clients at the proxy by OPENAI_BASE_URL points its judge there too."""
    try:
        parts = urlsplit(url or "")
        loops = is_loopback(parts.hostname or "") and parts.port == listener.getsockname()[1]
    except ValueError:
        loops = False
    if loops:
        raise InputError(f"{url} is this server, which would call itself. Give another {flag}.")


def make_server(app: FastAPI, grace: int) -> uvicorn.Server:
    """Routes find it in `app.state.server`, so that they can stop waiting when it stops."""
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=grace,
    )
    app.state.server = server = uvicorn.Server(config)
    return server


def run(
    server: uvicorn.Server,
    listener: socket.socket,
    *,
    ready: Callable[[], None],
    stop_work: Callable[[], None],
) -> None:
    """Return after SIGINT or SIGTERM, once the requests under way have been answered.

    uvicorn raises the signal again when it is done, which by default would skip all clean-up.
    """
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, server.handle_exit) for number in signals]
    try:
        with asyncio.Runner() as runner:
            ready()
            runner.run(server.serve([listener]))
            stop_work()  # The runner waits for its threads, which may be in a long batch.
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
