"""The model server behind the proxy. Requests and replies pass as JSON, so no field is lost."""

import asyncio
import json
import os
from dataclasses import dataclass, field
from typing import Any

import openai
from fastapi import Request

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import Refusal
from autopyverifier.llm._transport import CONNECT_SECONDS, as_refusal, encodable, is_web_address
from autopyverifier.serve._access import presented_keys
from autopyverifier.serve._proxy._api import Json

KEY_VARIABLE = "AUTOPYVERIFIER_UPSTREAM_KEY"
_PASSED_ON = ("anthropic-", "openai-", "x-claude-code-", "x-codex-", "originator", "session")
"""How the names start of the headers that a protocol or an agent adds."""


@dataclass(frozen=True)
class Upstream:
    """`forwards_keys` is false when a client's key is the proxy's token, which must stay here."""

    url: str
    timeout: float
    forwards_keys: bool
    _key: str = field(repr=False)
    _client: openai.AsyncOpenAI = field(repr=False)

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
        # Clients retry for themselves, and each of their tries is already N calls.
        client = openai.AsyncOpenAI(
            base_url=url, api_key=key or "none", max_retries=0, timeout=limit
        )
        return cls(url, timeout, forwards_keys and not key, key, client)

    def keys(self, request: Request) -> list[str]:
        """Every key that this request brought or will be given."""
        any_scheme = request.headers.get("authorization", "").rpartition(" ")[2]
        return [self._key, any_scheme, *presented_keys(request.headers)]

    async def call(self, path: str, body: Json | None, request: Request) -> Json | Refusal:
        """POST a body, or else GET, on behalf of a client's request."""
        options: Any = {"headers": self._headers(request), "params": dict(request.query_params)}
        try:
            async with asyncio.timeout(self.timeout):
                if body is None:
                    sent = self._client.get(path, cast_to=str, options=options)
                else:
                    body = encodable(body)
                    sent = self._client.post(path, body=body, cast_to=str, options=options)
                text = await sent
            answer = json.loads(text)
        except TimeoutError:
            return Refusal(0, f"no reply within {self.timeout:g} seconds (--upstream-timeout)")
        except openai.APIError as error:
            return as_refusal(error, self.keys(request))
        except (ValueError, RecursionError):
            answer = None
        return answer if isinstance(answer, dict) else Refusal(0, "its reply is not a JSON object")

    def _headers(self, request: Request) -> dict[str, Any]:
        given = request.headers
        headers: dict[str, Any] = {}
        for name in given:
            if name.startswith(_PASSED_ON):
                headers[name] = ",".join(given.getlist(name))
        if self.forwards_keys and ("authorization" in given or "x-api-key" in given):
            headers["Authorization"] = given.get("authorization", openai.Omit())
            headers["x-api-key"] = given.get("x-api-key", openai.Omit())
        elif self._key and ("anthropic-version" in given or "/messages" in request.url.path):
            headers["x-api-key"] = self._key
        return headers
