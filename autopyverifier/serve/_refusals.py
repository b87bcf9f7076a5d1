"""An error of this server's own, in the envelope that the route's clients know how to show."""

from typing import Any

_ANTHROPIC_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


def error_body(status: int, message: str, path: str) -> dict[str, Any]:
    if not path.startswith("/v1/messages"):
        return {"error": {"message": message, "code": status}}
    usual = "invalid_request_error" if status < 500 else "api_error"
    error = {"type": _ANTHROPIC_TYPES.get(status, usual), "message": message}
    return {"type": "error", "error": error}
