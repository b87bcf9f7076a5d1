"""Hold conversations through the proxy, with a chosen score at each turn."""

from tests.fakes import script
from tests.waiting import until


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


class Agent:
    """Talks to a proxy whose model says what it is told to, and whose judge believes it."""

    def __init__(self, call, upstream):
        self.call, self.upstream = call, upstream

    def turn(self, messages, score, **headers):
        """The history after one more turn, ready for the next."""
        self.upstream.handler = script(f"At {score}")
        assert (
            self.call(
                "/v1/chat/completions", {"model": "m", "messages": messages}, **headers
            ).status
            == 200
        )
        return [*messages, assistant(f"At {score}"), user("Go on.")]

    def turns(self, messages, scores, **headers):
        for score in scores:
            messages = self.turn(messages, score, **headers)
        return messages

    def state(self):
        return self.call("/live.json").body

    def curves(self, field="score"):
        def scored():
            found = [each["points"] for each in self.state()["conversations"]]
            return all(point["score"] is not None for points in found for point in points) and found

        return [[point[field] for point in points] for points in until(scored)]
