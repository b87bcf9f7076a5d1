"""A scriptable OpenAI-compatible server on 127.0.0.1.

    with FakeServer(lambda request: "a reply") as server:
        Client("any-name", base_url=server.url).complete("hello")
        assert server.requests[0].text == "hello"

A handler takes a `Request` and returns text, an `Answer`, or a `Raw` response such as
`error(429, "slow down", retry_after=0)` or `HANG_UP`. `script(a, b, c)` gives replies in turn.
The default handler, `judge_reply`, answers the judge's prompts with logprobs. `behaviour` adds
the quirks of a real server: see `tests.fakes.behaviours`.
"""

from tests.fakes import behaviours
from tests.fakes.judging import judge_reply, scoring
from tests.fakes.protocol import ENDLESS, HANG_UP, Answer, Raw, Request, error
from tests.fakes.server import FakeServer, script

__all__ = [
    "ENDLESS",
    "HANG_UP",
    "Answer",
    "FakeServer",
    "Raw",
    "Request",
    "behaviours",
    "error",
    "judge_reply",
    "scoring",
    "script",
]
