"""OpenAI's Responses, which Codex speaks."""

import itertools
import re
import secrets
import time
from collections.abc import Iterator
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.serve._proxy._ask import REPORT, Ask, Json, event, objects, without

# For each type of item or part: the field that is streamed, and the name of its events.
_STREAMED = {
    "function_call": ("arguments", "function_call_arguments"),
    "custom_tool_call": ("input", "custom_tool_call_input"),
    "output_text": ("text", "output_text"),
    "refusal": ("refusal", "refusal"),
    "reasoning_text": ("text", "reasoning_text"),
    "summary_text": ("text", "reasoning_summary_text"),
}
# For each list of parts in an item: the name of its events.
_PARTS = {"summary": "reasoning_summary_part", "content": "content_part"}
_STORED = ("previous_response_id", "conversation", "prompt")
"""Fields that name a part of the conversation which only the upstream has."""
_IDS_KEPT = 100_000
_upstream_ids: dict[str, str] = {}


def with_upstream_ids(text: str) -> str:
    """The text, with each id that a stream was given here changed to the upstream's."""
    return re.sub(r"resp_\w+", lambda ours: _upstream_ids.get(ours[0], ours[0]), text)


class Responses(Ask):
    path = "/responses"
    _opened: Json | None = None
    _sent = 0

    def read(self) -> list[Json]:
        body = self.body
        self.session = body.get("prompt_cache_key", "")
        items = body.get("input")
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        if not items or objects(items) != items:
            raise InputError("The body needs 'input': text, or a list of objects.")
        if body.get("background"):
            raise InputError("The proxy needs finished replies to choose from. Drop 'background'.")
        if instructions := body.get("instructions"):
            items = [{"role": "system", "content": instructions}, *items]
        if previous := body.get("previous_response_id"):
            body["previous_response_id"] = with_upstream_ids(str(previous))
        stored = [{"type": name} for name in _STORED if body.get(name)]
        return list(_as_chat(stored + items))

    def said(self, reply: Json) -> tuple[Json, bool] | None:
        is_finished = reply.get("status") in ("completed", "incomplete", None)
        if not (is_finished and isinstance(reply.get("output"), list)):
            return None
        is_filtered = "content_filter" in str(reply.get("incomplete_details"))
        return _assistant(objects(reply["output"])), is_filtered

    def keep_alive(self) -> str:
        """Codex's timer counts only events, so a comment would not do."""
        placeholder = {
            "id": f"resp_{secrets.token_hex(12)}",
            "object": "response",
            "created_at": int(time.time()),
            "model": self.model,
        }
        return self._in_progress(placeholder)

    def replay(self, reply: Json) -> Iterator[str]:
        if self._opened:  # A response keeps the id under which it was created.
            ours = self._opened["id"]
            _upstream_ids[ours], reply["id"] = str(reply.get("id")), ours
            if len(_upstream_ids) > _IDS_KEPT:
                del _upstream_ids[next(iter(_upstream_ids))]
        yield self._in_progress(without(reply, REPORT, "incomplete_details"))
        for index, item in enumerate(objects(reply["output"])):
            where = {"item_id": item.get("id"), "output_index": index}
            yield from self._piece("output_item", "item", item, where)
        yield self._event(reply.get("status") or "completed", response=reply)

    def fail(self, error: Json) -> str:
        """Clients take only a word for the code, where some servers give the HTTP status."""
        if not isinstance(error.get("code"), str):
            error["code"] = error.get("type") or "server_error"
        failed = {**(self._opened or {}), "status": "failed", "error": error}
        return self._event("failed", response=failed)

    def _in_progress(self, response: Json) -> str:
        created = ""
        if not self._opened:
            self._opened = response | {"status": "in_progress", "output": [], "usage": None}
            created = self._event("created", response=self._opened)
        return created + self._event("in_progress", response=self._opened)

    def _piece(self, kind: str, noun: str, piece: Json, where: Json) -> Iterator[str]:
        """An item, or one of its parts: it is added empty, filled, and then done."""
        field, streamed = _STREAMED.get(piece.get("type", ""), ("", ""))
        lists: Json = {name: [] for name in _PARTS if objects(piece.get(name))}
        empty = {field: ""} if field else lists
        yield self._event(f"{kind}.added", **where, **{noun: piece | empty})
        for name in lists:
            for number, part in enumerate(objects(piece[name])):
                yield from self._piece(
                    _PARTS[name], "part", part, where | {f"{name}_index": number}
                )
        if field:
            whole = piece.get(field, "")
            within = where | {"logprobs": piece.get("logprobs") or []}
            yield self._event(f"{streamed}.delta", **within, delta=whole)
            yield self._event(f"{streamed}.done", **within, **{field: whole})
        yield self._event(f"{kind}.done", **where, **{noun: piece})

    def _event(self, kind: str, **fields: Any) -> str:
        self._sent += 1
        return event(f"response.{kind}", **fields, sequence_number=self._sent - 1)


def _as_chat(items: list[Json]) -> Iterator[Json]:
    """The items of one reply become one message."""
    for role, run in itertools.groupby(items, _role):
        if role == "assistant":
            yield _assistant(list(run))
            continue
        for item in run:
            content = item.get("output" if role == "tool" else "content", [item])
            yield {"role": role, "content": content}


def _role(item: Json) -> str:
    """An item of no known kind, such as a reference to a stored one, is something given."""
    kind = str(item.get("type"))
    if kind.endswith("_output"):
        return "tool"
    return "assistant" if kind.endswith(("_call", "reasoning")) else str(item.get("role", "user"))


def _assistant(items: list[Json]) -> Json:
    """A call with no `call_id` is one that the upstream has already made, such as a search."""
    texts = [item.get("content") for item in items if "role" in item]
    calls = [_call(item) for item in items if item.get("call_id")]
    return {"role": "assistant", "content": texts, "tool_calls": calls}


def _call(item: Json) -> Json:
    others = without(item, "type", "id", "call_id", "status", "name")
    name = item.get("name") or item.get("type")
    return {"name": name, "arguments": item.get("arguments", item.get("input", others))}
