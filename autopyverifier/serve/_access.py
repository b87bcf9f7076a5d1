"""Who may call the server."""

import base64
import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from autopyverifier.serve._wire import Refused

TOKEN_VARIABLE = "AUTOPYVERIFIER_TOKEN"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_access(headers: Headers, token: str | None) -> None:
    """Refuse a caller without the token, and any page from another site in the user's browser.

    Such a page can post to this machine, and can read from it by pointing its own name here.
    """
    host, origin = headers.get("host", ""), headers.get("origin")
    if origin is not None and origin.partition("://")[2] != host:
        raise Refused(403, "Pages from other sites may not call this server.")
    if token is None:
        with suppress(ValueError):
            if is_loopback(urlsplit(f"//{host}").hostname or ""):
                return
        raise Refused(403, f"Call this server as localhost, or start it with {TOKEN_VARIABLE} set.")
    keys = presented_keys(headers)
    if not any(hmac.compare_digest(key.encode(), token.encode()) for key in keys):
        raise Refused(
            401,
            f"Send the server's {TOKEN_VARIABLE} as 'Authorization: Bearer TOKEN', in x-api-key, "
            "or as the password of Basic authentication.",
            # Chromium ignores a header with two challenges, and only browsers act on this one.
            {"WWW-Authenticate": 'Basic realm="autopyverifier"'},
        )


def presented_keys(headers: Headers) -> list[str]:
    """Anthropic's clients use `x-api-key`. Basic is for browsers, and for a key in a URL."""
    keys = [headers.get("x-api-key", "")]
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        keys.append(value.strip())
    elif scheme.lower() == "basic":
        with suppress(ValueError):
            keys.append(base64.b64decode(value).partition(b":")[2].decode("latin-1"))
    return keys
