"""The model server behind the proxy. Requests and replies pass whole, so no field is lost."""

import asyncio
import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote

import openai
from fastapi import Request, Response

from autopyverifier.errors import InputError
from autopyverifier.llm._transport import CONNECT_SECONDS, is_web_address
from autopyverifier.serve._access import presented_keys
from autopyverifier.serve._proxy._secrets import Secrets
from autopyverifier.serve._wire import Refused

KEY_VARIABLE = "AUTOPYVERIFIER_UPSTREAM_KEY"
_PASSED_ON = ("anthropic-", "openai-", "x-claude-code-", "x-codex-", "originator", "session")
"""How the names start of the headers that a protocol or an agent adds."""
_PASSED_BACK = ("content-type", "retry-after")
_NAMES_A_KEY = re.compile("key|token|secret|authorization", re.IGNORECASE)


@dataclass(frozen=True)
class Upstream:
    """`forwards_keys` is false when a client's key is the proxy's token, which must stay here."""

    url: str
    timeout: float
    forwards_keys: bool
    _key: str = field(repr=False)
    _client: openai.DefaultAsyncHttpxClient = field(repr=False)

    @classmethod
    def at(cls, url: str, timeout: float, *, forwards_keys: bool) -> "Upstream":
        if not is_web_address(url) or "@" in url or "?" in url:
            raise InputError(
                "--upstream must be a URL such as http://127.0.0.1:8080/v1, with no password or "
                f"query. A key goes in {KEY_VARIABLE}."
            )
        url = url.rstrip("/").removesuffix("/chat/completions")
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a line break or a non-ASCII character.")
        limit = openai.Timeout(None, connect=CONNECT_SECONDS)
        # A redirect would take `x-api-key` along to another host.
        client = openai.DefaultAsyncHttpxClient(timeout=limit, follow_redirects=False)
        return cls(url, timeout, forwards_keys and not key, key, client)

    def secrets(self, request: Request) -> Secrets:
        """The judge's key, and every key that this request brought or will be given."""
        sent = [*request.headers.items(), *request.query_params.multi_items()]
        keys = [value.rpartition(" ")[2] for name, value in sent if _NAMES_A_KEY.search(name)]
        ours = [self._key, os.environ.get("OPENAI_API_KEY", "")]
        return Secrets([*ours, *keys, *presented_keys(request.headers)])

    async def send(self, request: Request, path: str, body: bytes, kind: str) -> Response:
        """One call on behalf of a client's request, which only the client retries.

        What it raises may hold a key, and has the status 0 if no answer came: see `explain`.
        """
        try:
            async with asyncio.timeout(self.timeout):
                answer = await self._client.request(
                    request.method,
                    self.url + quote(path),
                    params=request.url.query,
                    content=body,
                    headers={"content-type": kind, **self._headers(request)},
                )
        except TimeoutError:
            raise Refused(0, "no reply came in time (--upstream-timeout)") from None
        except Exception as error:  # Which HTTP library raises it depends on `openai`'s version.
            raise Refused(0, str(error) or type(error).__name__) from None
        kept = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
        if answer.is_success:
            return Response(answer.content, answer.status_code, kept)
        kept.pop("content-type", None)
        raise Refused(answer.status_code, answer.text or answer.reason_phrase, kept)

    def explain(self, refused: Refused, request: Request) -> Refused:
        """A failure as a client may see it: with an error's status, and with no key."""
        said = self.secrets(request).hide(str(refused))
        if refused.status < 400:
            return Refused(502, f"The upstream {self.url} failed: {said}")
        return Refused(refused.status, said, refused.headers)

    def _headers(self, request: Request) -> dict[str, str]:
        given = request.headers
        passed = (*_PASSED_ON, "authorization", "x-api-key") if self.forwards_keys else _PASSED_ON
        headers = {name: ",".join(given.getlist(name)) for name in given if name.startswith(passed)}
        if "x-api-key" not in headers:
            headers.setdefault("authorization", f"Bearer {self._key or 'none'}")
        if self._key and ("anthropic-version" in given or "/messages" in request.url.path):
            headers["x-api-key"] = self._key
        return headers
