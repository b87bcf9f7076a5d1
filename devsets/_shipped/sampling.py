"""Ask a model, and keep every reply on disk so that a stopped run goes on where it was."""

import json
import threading
from dataclasses import asdict, dataclass
from pathlib import Path

from openai import OpenAI

TEMPERATURE = 0.7


@dataclass(frozen=True)
class Request:
    """Everything that decides a reply, and so the key under which it is kept."""

    model: str
    query: str
    seed: int
    max_tokens: int
    temperature: float = TEMPERATURE


class Sampler:
    """Fetches each distinct request once. Safe to call from several threads."""

    def __init__(self, client: OpenAI, journal: Path) -> None:
        self._client = client
        self._journal = journal
        self._lock = threading.Lock()
        self._replies = _read_journal(journal)

    def __call__(self, request: Request) -> str:
        """Return the model's reply as it came, cut off at the token limit or not."""
        if request not in self._replies:
            reply = self._ask(request)
            entry = json.dumps({"request": asdict(request), "reply": reply})
            # The newline comes first, so that a line torn by a kill cannot swallow the next.
            with self._lock, self._journal.open("a", encoding="utf-8") as file:
                file.write("\n" + entry)
            self._replies[request] = reply
        return self._replies[request]

    def _ask(self, request: Request) -> str:
        completion = self._client.chat.completions.create(
            model=request.model,
            messages=[{"role": "user", "content": request.query}],
            temperature=request.temperature,
            max_tokens=request.max_tokens,
            seed=request.seed,
        )
        return completion.choices[0].message.content or ""


def _read_journal(path: Path) -> dict[Request, str]:
    replies: dict[Request, str] = {}
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            entry = json.loads(line)
        except ValueError:  # blank or torn: that request is asked again
            continue
        replies[Request(**entry["request"])] = entry["reply"]
    return replies
