"""Put the routes together, behind the gate."""

from collections.abc import Iterable
from typing import Any, Protocol

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from autopyverifier._version import __version__
from autopyverifier.serve._gate import Gate, Policy
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._wire import Refused, reply


class Routes(Protocol):
    def attach(self, app: FastAPI) -> None: ...


def create_app(parts: Iterable[Routes], policy: Policy, metrics: Metrics) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from another site.
    app = FastAPI(openapi_url=None)
    for part in parts:
        part.attach(app)

    @app.get("/health")
    async def health() -> Response:
        return reply({"status": "ok", "version": __version__})

    @app.get("/metrics")
    async def report() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    routes: list[Any] = app.routes

    @app.exception_handler(HTTPException)
    async def unknown(request: Request, error: HTTPException) -> None:
        known = ", ".join(f"{min(route.methods)} {route.path}" for route in routes)
        raise Refused(error.status_code, f"{error.detail}. The routes are {known}.", error.headers)

    paths = {route.path for route in routes}
    # By keyword, because older Starlettes pass `app` by keyword too.
    app.add_middleware(Gate, policy=policy, metrics=metrics, routes=paths)
    return app
