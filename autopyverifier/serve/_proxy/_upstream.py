"""The model server behind the proxy. Requests and replies pass as JSON, so no field is lost."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

import openai

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import Refusal
from autopyverifier.llm._transport import _SHORTEST_SECRET, _retry_after, is_web_address

KEY_VARIABLE = "AUTOPYVERIFIER_UPSTREAM_KEY"
_OURS = ("n", "stream", "stream_options", "verifier_context")


@dataclass(frozen=True)
class Upstream:
    """`forwards_keys` is false when a client's key is the proxy's token, which must stay here."""

    url: str
    timeout: float
    forwards_keys: bool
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
        limit = openai.Timeout(timeout, connect=min(timeout, 10))
        client = openai.AsyncOpenAI(
            base_url=url, api_key=key or "none", max_retries=0, timeout=limit
        )
        return cls(url, timeout, forwards_keys and not key, client)

    async def models(self, authorization: str | None) -> dict[str, Any] | Refusal:
        return await self._call("/models", None, authorization)

    async def sample(
        self, request: dict[str, Any], index: int, authorization: str | None
    ) -> dict[str, Any] | Refusal:
        """One completion. Servers limit or ignore `n`, so each candidate is a call of its own."""
        body = {name: value for name, value in request.items() if name not in _OURS}
        if isinstance(body.get("seed"), int) and body["seed"] >= 0:
            body["seed"] += index  # One seed would give N equal replies.
        answer = await self._call("/chat/completions", body, authorization)
        if isinstance(answer, Refusal) or _has_message(answer):
            return answer
        return Refusal(0, f"it sent no completion: {self._hide_key(json.dumps(answer))[:300]}")

    async def _call(
        self, path: str, body: dict[str, Any] | None, authorization: str | None
    ) -> dict[str, Any] | Refusal:
        options: Any = {}
        if self.forwards_keys and authorization:
            options = {"headers": {"Authorization": authorization}}
        try:
            if body is None:
                text = await self._client.get(path, cast_to=str, options=options)
            else:
                # A lone surrogate cannot be encoded, and must not stop the call.
                body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
                text = await self._client.post(path, body=body, cast_to=str, options=options)
            answer = json.loads(text)
        except openai.APIStatusError as error:
            wait = _retry_after(error.response.headers)
            return Refusal(error.status_code, self._hide_key(error.response.text), wait)
        except openai.APITimeoutError:
            return Refusal(0, f"no reply within {self.timeout:g} seconds (--upstream-timeout)")
        except openai.APIConnectionError as error:
            return Refusal(0, self._hide_key(str(error.__cause__ or "") or str(error)))
        except (ValueError, RecursionError):
            answer = None
        return answer if isinstance(answer, dict) else Refusal(0, "its reply is not a JSON object")

    def _hide_key(self, text: str) -> str:
        """Some servers repeat a wrong key in their error, which goes on to the client."""
        key = self._client.api_key
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def _has_message(completion: dict[str, Any]) -> bool:
    match completion:
        case {"choices": [{"message": dict()}, *_]}:
            return True
    return False
