"""Which requests get the best of N, and the drawing of their candidates."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import Refusal, failure_in
from autopyverifier.serve._proxy._ask import Ask, Json, objects, text_of
from autopyverifier.serve._proxy._card import Card
from autopyverifier.serve._proxy._upstream import Upstream
from autopyverifier.serve._wire import Refused


class Candidate(NamedTuple):
    place: int
    """In the order of sampling, failed samples included."""
    reply: Json
    text: str
    calls: str
    """Its tool calls in one spelling, without their ids. Empty if it makes none."""
    filtered: bool


@dataclass(frozen=True)
class Sampling:
    """`models` are patterns, of which none means every model."""

    best_of: int
    models: Sequence[str] = ()
    turns: str = "all"

    def __post_init__(self) -> None:
        if self.turns not in ("all", "user", "final"):
            raise InputError(f"--best-of-turns must be all, user, final; got {self.turns!r}.")

    def covers(self, ask: Ask) -> bool:
        """Whether the request is for a chosen model, and the checks and judge can see all of it."""
        patterns = self.models or ["*"]
        return not ask.unread and any(fnmatchcase(ask.model, pattern) for pattern in patterns)

    async def draw(self, ask: Ask, upstream: Upstream, card: Card) -> list[Candidate | Refused]:
        """With `turns="final"`, one is drawn first, and no more if it calls a tool."""

        async def together(start: int, end: int) -> list[Candidate | Refused]:
            return await asyncio.gather(
                *(_sample(ask, n, upstream, card) for n in range(start, end))
            )

        if not self.covers(ask) or (self.turns == "user" and _follows_a_tool(ask)):
            return await together(0, ask.choices)
        first = await together(0, ask.choices if self.turns == "final" else self.best_of)
        if all(isinstance(each, Candidate) and each.calls for each in first):
            return first
        return first + await together(len(first), self.best_of)


def _follows_a_tool(ask: Ask) -> bool:
    """Whether a tool has answered since the model last spoke."""
    for message in reversed(ask.messages):
        if message["role"] in ("assistant", "tool", "function"):
            return bool(message["role"] != "assistant")
    return False


async def _sample(ask: Ask, place: int, upstream: Upstream, card: Card) -> Candidate | Refused:
    card.candidate(place)
    body = json.dumps(ask.sample(place), ensure_ascii=False).encode(errors="replace")
    try:
        answer = await upstream.send(ask.request, ask.path, body, "application/json")
        candidate = _read(ask, place, bytes(answer.body))
    except Refused as error:
        refused = upstream.explain(error, ask.request)
        card.candidate(place, error=in_words(refused))
        return refused
    if candidate.filtered:
        card.candidate(place, error="A content filter stopped this reply.")
    else:
        card.candidate(place, text=candidate.text)
    return candidate


def in_words(refused: Refused) -> str:
    return Refusal(refused.status, str(refused)).said


def _read(ask: Ask, place: int, body: bytes) -> Candidate:
    try:
        reply = dict(json.loads(body))
        message, filtered = ask.said(reply) or (None, False)
        if not filtered and (failure := failure_in(reply)):
            raise Refused(failure.status, failure.body)
        if message is None:
            raise Refused(0, f"it sent no finished reply: {json.dumps(reply)}")
        calls = "\n".join(map(_spelled, objects(message.get("tool_calls"))))
        return Candidate(place, reply, text_of(message), calls, filtered)
    except (TypeError, ValueError, RecursionError, InputError) as error:
        raise Refused(0, f"its reply cannot be read: {error}") from None


def _spelled(call: Json) -> str:
    try:
        return json.dumps(json.loads(text_of({"tool_calls": [call]})), sort_keys=True)
    except ValueError:  # A kind of call that the toolkit cannot read is like no other.
        return json.dumps(call)
