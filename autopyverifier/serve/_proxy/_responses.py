"""OpenAI's Responses, which Codex speaks."""

import itertools
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.serve._proxy._api import REPORT, Api, Events, Json, event, objects, without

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


class _Events(Events):
    def __init__(self, model: Any, renamed: Callable[[str, Any], None]) -> None:
        self._model, self._renamed = model, renamed
        self._numbers = itertools.count()
        self._opened: Json | None = None

    def keep_alive(self) -> Iterator[str]:
        """Codex's timer counts only events, so a comment would not do."""
        placeholder = {
            "id": f"resp_{secrets.token_hex(12)}",
            "object": "response",
            "created_at": int(time.time()),
            "model": self._model,
        }
        yield from self._in_progress(placeholder)

    def replay(self, reply: Json) -> Iterator[str]:
        if self._opened:  # A response keeps the id under which it was created.
            self._renamed(self._opened["id"], reply.get("id"))
            reply = {**reply, "id": self._opened["id"]}
        yield from self._in_progress(without(reply, REPORT, "incomplete_details"))
        for index, item in enumerate(objects(reply["output"])):
            yield from self._item(item, index)
        ending = "incomplete" if reply.get("status") == "incomplete" else "completed"
        yield self._event(ending, response=reply)

    def fail(self, error: Json) -> Iterator[str]:
        """Clients take only a word for the code, where some servers give the HTTP status."""
        code = error.get("code")
        if not isinstance(code, str):
            code = error.get("type") or "server_error"
        failed = {**(self._opened or {}), "status": "failed", "error": {**error, "code": code}}
        yield self._event("failed", response=failed)

    def _in_progress(self, response: Json) -> Iterator[str]:
        if self._opened is None:
            self._opened = {**response, "status": "in_progress", "output": [], "usage": None}
            yield self._event("created", response=self._opened)
        yield self._event("in_progress", response=self._opened)

    def _item(self, item: Json, index: int) -> Iterator[str]:
        lists = {name: objects(item.get(name)) for name in _PARTS}
        empty: Json = {name: [] for name, parts in lists.items() if parts}
        yield self._event("output_item.added", output_index=index, item=_emptied(item) | empty)
        where = {"item_id": item.get("id"), "output_index": index}
        for name, parts in lists.items():
            for number, part in enumerate(parts):
                within = {**where, f"{name}_index": number}
                yield self._event(f"{_PARTS[name]}.added", **within, part=_emptied(part))
                yield from self._deltas(part, within)
                yield self._event(f"{_PARTS[name]}.done", **within, part=part)
        yield from self._deltas(item, where)
        yield self._event("output_item.done", output_index=index, item=item)

    def _deltas(self, piece: Json, where: Json) -> Iterator[str]:
        if piece.get("type") not in _STREAMED:
            return
        field, kind = _STREAMED[piece["type"]]
        if kind == "output_text":
            where = {**where, "logprobs": piece.get("logprobs") or []}
        whole = piece.get(field, "")
        yield self._event(f"{kind}.delta", **where, delta=whole)
        yield self._event(f"{kind}.done", **where, **{field: whole})

    def _event(self, kind: str, **fields: Any) -> str:
        return event(f"response.{kind}", **fields, sequence_number=next(self._numbers))


class Responses(Api):
    path = "/responses"

    def __init__(self) -> None:
        self._upstream_ids: dict[str, str] = {}

    def events(self, request: Json) -> Events:
        return _Events(request.get("model"), self._remember)

    def messages(self, request: Json) -> list[Json]:
        items = request.get("input")
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        if not items or objects(items) != items:
            raise InputError("The body needs 'input': text, or a list of objects.")
        if request.get("background"):
            raise InputError("The proxy needs finished replies to choose from. Drop 'background'.")
        if request.get("instructions"):
            items = [{"role": "system", "content": request["instructions"]}, *items]
        stored = [{"type": name} for name in _STORED if request.get(name)]
        return _as_chat([*stored, *items])

    def message(self, reply: Json) -> Json | None:
        if not isinstance(reply.get("output"), list):
            return None
        if reply.get("status") not in ("completed", "incomplete", None):
            return None
        return _assistant(objects(reply["output"]))

    def was_filtered(self, reply: Json) -> bool:
        return "content_filter" in str(reply.get("incomplete_details"))

    def conversation(self, request: Json, headers: Mapping[str, str]) -> str | None:
        return str(request.get("prompt_cache_key") or "")

    def sample(self, request: Json, index: int) -> Json:
        body = super().sample(request, index)
        if previous := body.get("previous_response_id"):
            body["previous_response_id"] = self.with_upstream_ids(str(previous))
        return body

    def with_upstream_ids(self, text: str) -> str:
        """The text, with each id that a stream was given here changed to the upstream's."""
        return re.sub(r"resp_\w+", lambda ours: self._upstream_ids.get(ours[0], ours[0]), text)

    def _remember(self, ours: str, upstreams: Any) -> None:
        self._upstream_ids[ours] = str(upstreams)
        if len(self._upstream_ids) > _IDS_KEPT:
            del self._upstream_ids[next(iter(self._upstream_ids))]


def _as_chat(items: list[Json]) -> list[Json]:
    """The items of one reply become one message."""
    messages = []
    for role, run in itertools.groupby(items, _role):
        if role == "assistant":
            messages.append(_assistant(list(run)))
        else:
            field = "output" if role == "tool" else "content"
            messages += [{"role": role, "content": item.get(field, [item])} for item in run]
    return messages


def _role(item: Json) -> str:
    """An item of no known kind, such as a reference to a stored one, is something given."""
    kind = str(item.get("type"))
    if kind.endswith("_output"):
        return "tool"
    if kind.endswith(("_call", "reasoning")):
        return "assistant"
    return str(item.get("role", "user"))


def _assistant(items: list[Json]) -> Json:
    """A call with no `call_id` is one that the upstream has already made, such as a search."""
    texts = [item.get("content") for item in items if "role" in item]
    calls = [_call(item) for item in items if item.get("call_id")]
    return {"role": "assistant", "content": texts, "tool_calls": calls}


def _call(item: Json) -> Json:
    others = without(item, "type", "id", "call_id", "status", "name")
    name = item.get("name") or item.get("type")
    return {"name": name, "arguments": item.get("arguments", item.get("input", others))}


def _emptied(piece: Json) -> Json:
    if piece.get("type") not in _STREAMED:
        return piece
    field, _ = _STREAMED[piece["type"]]
    return {**piece, field: ""}
