"""Which requests get the best of N, and the drawing of their candidates."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import Refusal, failure_in
from autopyverifier.serve._proxy._api import Json, objects
from autopyverifier.serve._proxy._ask import Ask, text_of
from autopyverifier.serve._proxy._board import Card
from autopyverifier.serve._proxy._upstream import Upstream

TURNS = ("all", "user", "final")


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
    """`models` are patterns, of which none means every model. `turns` is one of TURNS."""

    best_of: int
    models: Sequence[str] = ()
    turns: str = "all"

    def __post_init__(self) -> None:
        if self.turns not in TURNS:
            raise InputError(f"--best-of-turns must be {', '.join(TURNS)}; got {self.turns!r}.")

    def covers(self, model: str) -> bool:
        return not self.models or any(fnmatchcase(model, pattern) for pattern in self.models)

    def count(self, ask: Ask) -> int:
        """The most candidates to draw. Raises InputError if the client asks for too many."""
        choices = ask.api.choices(ask.body)
        if type(choices) is not int or not 1 <= choices <= self.best_of:
            raise InputError(
                f"n must be from 1 to --best-of ({self.best_of}); got {choices!r:.40}."
            )
        left_out = self.turns == "user" and ask.follows_a_tool
        if left_out or not self.covers(ask.model) or ask.unread:
            return choices
        return self.best_of

    async def draw(self, ask: Ask, upstream: Upstream, card: Card) -> list[Candidate | Refusal]:
        """With `turns="final"`, one is drawn first, and no more if it calls a tool."""

        async def together(places: range) -> list[Candidate | Refusal]:
            card.expect(places.stop)
            return await asyncio.gather(*(_sample(ask, n, upstream, card) for n in places))

        count = self.count(ask)
        if self.turns != "final":
            return await together(range(count))
        first = await together(range(ask.api.choices(ask.body)))
        if all(isinstance(each, Candidate) and each.calls for each in first):
            return first
        return first + await together(range(len(first), count))


async def _sample(ask: Ask, place: int, upstream: Upstream, card: Card) -> Candidate | Refusal:
    body = json.dumps(ask.api.sample(ask.body, place), ensure_ascii=False).encode(errors="replace")
    answer = await upstream.send(ask.request, ask.api.path, body, "application/json")
    outcome = answer if isinstance(answer, Refusal) else _read(ask, place, bytes(answer.body))
    if isinstance(outcome, Refusal):
        outcome = upstream.explain(outcome, ask.request)
        card.candidate(place, error=outcome.said)
    elif outcome.filtered:
        card.candidate(place, error="A content filter stopped this reply.")
    else:
        card.candidate(place, text=outcome.text)
    return outcome


def _read(ask: Ask, place: int, body: bytes) -> Candidate | Refusal:
    try:
        reply = dict(json.loads(body))
    except (TypeError, ValueError, RecursionError):
        return Refusal(0, "its reply is not a JSON object")
    message = ask.api.message(reply)
    filtered = message is not None and ask.api.was_filtered(reply)
    if not filtered and (failure := failure_in(reply)):
        return failure
    if message is None:
        return Refusal(0, f"it sent no finished reply: {json.dumps(reply)}")
    try:
        return Candidate(place, reply, text_of(message), _calls(message), filtered)
    except InputError as error:
        return Refusal(0, str(error))


def _calls(message: Json) -> str:
    spelled = []
    for call in objects(message.get("tool_calls")):
        line = text_of({"tool_calls": [call]})
        try:
            spelled.append(json.dumps(json.loads(line), sort_keys=True))
        except ValueError:  # A kind of call that the toolkit cannot read is like no other.
            spelled.append(json.dumps(call))
    return "\n".join(spelled)
