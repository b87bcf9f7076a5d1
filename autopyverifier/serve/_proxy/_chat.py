"""OpenAI's chat completions."""

import json
from collections.abc import Iterator

from autopyverifier.serve._proxy._ask import REPORT, Ask, Json, without


class Chat(Ask):
    path = "/chat/completions"
    token_names = ("prompt_tokens", "completion_tokens")

    def read(self) -> list[Json]:
        if self.body.get("n") is not None:
            self.choices = self.body["n"]
        return super().read()

    def sample(self, index: int) -> Json:
        body = super().sample(index)
        match body:
            case {"seed": int(seed)} if seed >= 0:
                body["seed"] += index  # One seed would give N equal replies.
        return body

    def combine(self, ranked: list[Json]) -> Json:
        choices = [reply["choices"][0] | {"index": index} for index, reply in enumerate(ranked)]
        return ranked[0] | {"choices": choices[: self.choices]}

    def said(self, reply: Json) -> tuple[Json, bool] | None:
        match reply:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                return message, "content_filter" in str(choice.get("finish_reason"))
        return None

    def keep_alive(self) -> str:
        return ": choosing\n\n"  # A comment, so that the first chunk can carry the report.

    def replay(self, reply: Json) -> Iterator[str]:
        head = without(reply, "usage", REPORT) | {"object": "chat.completion.chunk"}
        chunks = [
            head | {"choices": [piece]} for each in reply["choices"] for piece in _pieces(each)
        ]
        chunks[0][REPORT] = reply[REPORT]
        match self.body:
            case {"stream_options": {"include_usage": True}}:
                chunks.append(head | {"choices": [], "usage": reply.get("usage")})
        for data in [*map(json.dumps, chunks), "[DONE]"]:
            yield f"data: {data}\n\n"

    def fail(self, error: Json) -> str:
        return f"data: {json.dumps({'error': error})}\n\n"


def _pieces(choice: Json) -> Iterator[Json]:
    message = choice["message"]
    piece = {"index": choice["index"], "finish_reason": None}
    yield piece | {"delta": {"role": "assistant"}}
    said = without(message, "role", "tool_calls")
    yield piece | {"delta": said, "logprobs": choice.get("logprobs")}
    for index, call in enumerate(message.get("tool_calls") or ()):
        yield piece | {"delta": {"tool_calls": [call | {"index": index}]}}
    yield without(choice, "message", "logprobs") | {"delta": {}}
