"""JSON in and out, and one shape for every error."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response

from autopyverifier.errors import InputError


class Refused(Exception):
    """A request that gets this HTTP status instead of a result."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """ASCII JSON, which can carry any text, lone surrogates included."""
    return Response(json.dumps(body) + "\n", status, headers, "application/json")


async def read_object(request: Request) -> dict[str, Any]:
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON ({error}). Send one JSON object.") from None
    if not isinstance(body, dict):
        raise InputError(f"The body must be a JSON object; got {type(body).__name__}.")
    return body
