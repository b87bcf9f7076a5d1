"""Who answers the prompts: models behind a server, or a person with a chat window.

Each is given an exchange without its reply, and puts the answered one in the journal.
"""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from autopyverifier.errors import InputError, RunError
from autopyverifier.llm import Client, ContextOverflow
from autopyverifier.propose.model._exchanges import Exchange, Exchanges
from autopyverifier.propose.model._prompts import SMALLEST_CONTEXT, Situation, write_prompt
from autopyverifier.propose.model._replies import declines, read_reply
from autopyverifier.propose.model._settings import SearchSettings
from autopyverifier.rows import Row
from autopyverifier.verifier import Verifier, read_text, write_atomically

_OPEN_ROWS = "open-rows.jsonl"
_FIELDS = ("query", "output", "context", "label", "group")


class Unfinished(RunError):
    """The search stopped early."""

    verifier: Verifier | None
    """The best so far, if any check was usable."""


def unfinished(cause: RunError, verifier: Verifier | None, out: Path | None) -> Unfinished:
    """The error that tells the user what happened, and what is safe."""
    kept = f"The best verifier so far is in {out}. " if out else ""
    error = Unfinished(f"{cause}\n{kept}Run the same command again to go on from here.")
    error.verifier = verifier
    return error


class ReplyNeeded(RunError):
    """A prompt has been written, and the search goes on once its reply is saved."""


class OutOfTokens(Exception):
    """The next call would pass the token cap."""


class Models:
    """Calls each role's model."""

    def __init__(
        self, settings: SearchSettings, journal: Exchanges, seed: int, notify: Callable[[str], None]
    ) -> None:
        self._settings, self._journal, self._seed, self._notify = settings, journal, seed, notify
        self._clients = {
            # A local model may need half an hour to write three files.
            name: Client(name, base_url=settings.base_url, timeout=1800)
            for name in settings.models.values()
        }
        self._context_sizes = dict.fromkeys(self._clients, settings.context_size)

    def answer(self, question: Exchange, situation: Situation) -> Exchange:
        models, cap = self._settings.models, self._settings.max_tokens
        model = models.get(question.job, models["refiner"])
        size = self._context_sizes[model]
        prompt, spent = write_prompt(situation, size), self._journal.usage
        if cap and spent.prompt_tokens + spent.completion_tokens + prompt.tokens > cap:
            raise OutOfTokens
        try:
            reply = self._clients[model].complete(
                prompt.text,
                max_tokens=400 if prompt.is_brief else None,  # Small models ramble.
                temperature=0.7,
                prefill=prompt.prefill,
                stop=("\n```\n",) if prompt.prefill else (),
                sample=1000 * self._seed + len(self._journal.answered),
            )
        except ContextOverflow as overflow:
            size = overflow.n_ctx if overflow.n_ctx and overflow.n_ctx < size else size // 2
            if size < SMALLEST_CONTEXT:
                raise
            self._context_sizes[model] = size
            self._notify(f"The prompt was too long for {model}. Fitting it to {size:,} tokens.")
            return self.answer(question, situation)
        usage = replace(reply.usage, cached_replies=int(reply.cached))
        if not usage.prompt_tokens:  # The server does not count, and the cap needs a figure.
            written = len(reply.generated + reply.reasoning) // 4
            usage = replace(usage, prompt_tokens=prompt.tokens, completion_tokens=written)
        asked = replace(question, model=model, shown=prompt.shown, is_brief=prompt.is_brief)
        return self._journal.put(replace(asked, reply=reply.text, usage=usage))


@dataclass
class Person:
    """Writes the prompt to a file, and finds the reply in another on the next run."""

    out: Path
    journal: Exchanges
    context_size: int
    open_rows: Mapping[int, Row]
    """By their numbers in the prompts. An author who can run commands tries drafts on them."""
    allow_exec: bool

    def answer(self, question: Exchange, situation: Situation) -> Exchange:
        prompt_file, reply_file = self.out / "prompt.md", self.out / "reply.md"
        rows_file = self.out / _OPEN_ROWS
        waiting = self.journal.get(question.step, question.role)
        if reply_file.exists():
            reply = read_text(reply_file)
            if waiting:
                if not read_reply(reply) and not declines(reply):
                    raise InputError(
                        f"{reply_file} holds no `def check_NAME(query, output, context)`. Put the "
                        "model's whole reply in it, with its code, and run again."
                    )
                answered = self.journal.put(replace(waiting, reply=reply))
                for path in (prompt_file, rows_file, reply_file):
                    path.unlink(missing_ok=True)
                return answered
            if all(reply != exchange.reply for exchange in self.journal.answered):
                raise InputError(f"{reply_file} answers no prompt: move it away, and run again.")
            reply_file.unlink()  # A run was stopped between filing it and removing it.
        command = f"autopyverifier try {shlex.quote(str(self.out.resolve()))} DRAFT.py"
        if self.allow_exec:
            command += " --allow-exec"
        prompt = write_prompt(situation, self.context_size, command)
        shown = sorted({*(waiting or question).shown, *prompt.shown})
        self.journal.put(replace(question, shown=shown, is_brief=prompt.is_brief))
        rows = "".join(
            json.dumps({name: getattr(row, name) for name in _FIELDS} | {"id": number}) + "\n"
            for number, row in self.open_rows.items()
        )
        write_atomically(
            {prompt_file: prompt.text.encode(errors="replace"), rows_file: rows.encode()}
        )
        way_out = f" To finish now, give --budget {question.step - 1}." if question.step else ""
        raise ReplyNeeded(
            f"Give {prompt_file} to a model, save its whole reply as {reply_file}, and run the "
            f"same command again.{way_out}"
        )


def read_open_rows(out: Path) -> dict[int, Row]:
    """The rows that the prompt which waits in `out` may show."""
    try:
        records = map(json.loads, (out / _OPEN_ROWS).read_bytes().splitlines())
        return {record["id"]: Row(**record) for record in records}
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"No prompt is waiting in {out}, or its {_OPEN_ROWS} is damaged. Run `learn --ask`, "
            "and name first its --out folder, then the draft."
        ) from None
