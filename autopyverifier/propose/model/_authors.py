"""Who answers the prompts: models behind a server, or a person with a chat window."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from autopyverifier.errors import InputError, RunError
from autopyverifier.llm import Client, ContextOverflow, Reply
from autopyverifier.propose.model._exchanges import Exchange, Exchanges
from autopyverifier.propose.model._open_rows import OPEN_ROWS_FILE, dump_open_rows
from autopyverifier.propose.model._prompts import SMALLEST_CONTEXT, Prompt
from autopyverifier.propose.model._replies import declines, read_reply
from autopyverifier.propose.model._settings import SearchSettings
from autopyverifier.rows import Row
from autopyverifier.verifier import Verifier, read_text, write_atomically

PROMPT_FILE = "prompt.md"
REPLY_FILE = "reply.md"
_TEMPERATURE = 0.7
_PATIENCE = 1800.0  # Seconds. A local model may need them to write three files.
_CHARACTERS_PER_TOKEN = 4

WritePrompt = Callable[[int], Prompt]
"""Writes a prompt for a context of so many tokens."""


class Unfinished(RunError):
    """The search stopped early."""

    verifier: Verifier | None = None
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


class Author(Protocol):
    def answer(self, step: int, role: str, parent: str, write: WritePrompt) -> Exchange:
        """Get a reply, and put it in the journal before returning it."""


class Models:
    """Calls each role's model."""

    def __init__(
        self, settings: SearchSettings, journal: Exchanges, seed: int, notify: Callable[[str], None]
    ) -> None:
        self._settings, self._journal, self._seed, self._notify = settings, journal, seed, notify
        names = set(settings.models.values())
        self._clients = {
            name: Client(name, base_url=settings.base_url, timeout=_PATIENCE) for name in names
        }
        self._context_sizes = dict.fromkeys(names, settings.context_size)

    def answer(self, step: int, role: str, parent: str, write: WritePrompt) -> Exchange:
        models = self._settings.models
        model = models.get(role.partition("-")[0], models["refiner"])
        while True:
            prompt = write(self._context_sizes[model])
            try:
                reply = self._call(model, prompt)
                break
            except ContextOverflow as overflow:
                self._shrink(model, overflow)
        usage = replace(reply.usage, cached_replies=int(reply.cached))
        if not usage.prompt_tokens:  # The server does not count, and the cap needs a figure.
            written = len(reply.generated + reply.reasoning) // _CHARACTERS_PER_TOKEN
            usage = replace(usage, prompt_tokens=prompt.tokens, completion_tokens=written)
        exchange = Exchange(
            step, role, model, parent, prompt.shown, prompt.is_brief, reply.text, usage
        )
        self._journal.put(exchange)
        return exchange

    def _call(self, model: str, prompt: Prompt) -> Reply:
        usage, cap = self._journal.usage, self._settings.max_tokens
        if cap is not None and usage.prompt_tokens + usage.completion_tokens + prompt.tokens > cap:
            raise OutOfTokens
        return self._clients[model].complete(
            prompt.text,
            max_tokens=prompt.reply_tokens,
            temperature=_TEMPERATURE,
            prefill=prompt.prefill,
            stop=("\n```\n",) if prompt.prefill else (),
            sample=1000 * self._seed + len(self._journal.answered),
        )

    def _shrink(self, model: str, overflow: ContextOverflow) -> None:
        tried = self._context_sizes[model]
        size = overflow.n_ctx if overflow.n_ctx and overflow.n_ctx < tried else tried // 2
        if size < SMALLEST_CONTEXT:
            raise overflow
        self._context_sizes[model] = size
        self._notify(f"The prompt was too long for {model}. Fitting it to {size:,} tokens.")


class Person:
    """Writes the prompt to a file, and finds the reply in another on the next run."""

    def __init__(
        self, out: Path, journal: Exchanges, context_size: int, open_rows: Mapping[int, Row]
    ) -> None:
        self._prompt, self._reply = out / PROMPT_FILE, out / REPLY_FILE
        self._rows_file, self._open_rows = out / OPEN_ROWS_FILE, open_rows
        self._journal, self._context_size = journal, context_size

    def answer(self, step: int, role: str, parent: str, write: WritePrompt) -> Exchange:
        waiting = self._journal.get(step, role)
        text = read_text(self._reply) if self._reply.exists() else None
        if waiting and text is not None:
            if not read_reply(text) and not declines(text):
                raise InputError(
                    f"{self._reply} holds no `def check_NAME(query, output, context)`. Put the "
                    "model's whole reply in it, with its code, and run again."
                )
            exchange = replace(waiting, reply=text)
            self._journal.put(exchange)
            for path in (self._prompt, self._rows_file, self._reply):
                path.unlink(missing_ok=True)
            return exchange
        if text in (exchange.reply for exchange in self._journal.answered):
            self._reply.unlink()  # A run was stopped between filing it and removing it.
        elif text is not None:
            raise InputError(
                f"{self._reply} answers no prompt of this search: move it away, and run again."
            )
        prompt = write(self._context_size)
        shown = tuple(dict.fromkeys([*(waiting.shown if waiting else ()), *prompt.shown]))
        self._journal.put(Exchange(step, role, "ask", parent, shown, prompt.is_brief))
        content = prompt.text.encode(errors="replace")
        write_atomically({self._prompt: content, self._rows_file: dump_open_rows(self._open_rows)})
        way_out = f" To finish now, give --budget {step - 1}." if step else ""
        raise ReplyNeeded(
            f"Give {self._prompt} to a model, save its whole reply as {self._reply}, and run the "
            f"same command again.{way_out}"
        )
