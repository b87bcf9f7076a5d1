"""The calls behind a judgement: one for each criterion and repeat."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from autopyverifier.judge._judgement import CriterionScore, Judgement, Reading
from autopyverifier.judge._prompt import Case, meets, only, prompt_for, score_after
from autopyverifier.judge._reading import Scale, read_scores
from autopyverifier.llm import (
    Client,
    Message,
    ModelError,
    ModelOutage,
    ModelSetupError,
    map_in_order,
)

SAMPLES = 4
"""The fewest scores averaged for a criterion when the server gives no logprobs."""

_ALTERNATIVES = 20
_SCORE_TOKENS = {1: 4, 2: 20}  # By the number of outputs: room for the labels and a stray space.
_ANALYSIS_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Scoring:
    """A judge's settings, and the work of applying them to one case."""

    clients: list[Client]
    """The first writes any analysis, and the last gives the score."""
    reason: bool
    task: str
    criteria: Mapping[str, str]
    scale: Scale
    repeats: int

    @property
    def scorer(self) -> Client:
        return self.clients[-1]

    def judgements(self, case: Case) -> list[Judgement]:
        """One for each output. Only a fault that every case would meet is raised."""
        criteria = self.criteria or {"overall": ""}
        if case.criterion is not None:
            criteria = {"criterion": meets(case.criterion, self.scale)}
        first, *rest = product(criteria, range(self.repeats))

        def ask(job: tuple[str, int]) -> tuple[str, list[list[Reading]]]:
            return self._repeat(case, criteria[job[0]], job[1])

        try:
            done = [ask(first)]  # Alone, so that the rest find the row in the prefix cache.
            done += map_in_order(ask, rest, self.scorer.concurrency) if rest else ()
        except ModelSetupError:
            raise
        except ModelError as error:
            failed = Judgement(None, error=str(error), outage=isinstance(error, ModelOutage))
            return [failed] * len(case.outputs)

        def summary(place: int, name: str, slot: int) -> CriterionScore:
            repeats = done[place * self.repeats :][: self.repeats]
            readings = [reply[slot] for _, replies in repeats for reply in replies]
            return CriterionScore.of(name, readings, [text for text, _ in repeats if text])

        return [
            Judgement.of([summary(place, name, slot) for place, name in enumerate(criteria)])
            for slot in range(len(case.outputs))
        ]

    def _repeat(self, case: Case, criterion: str, repeat: int) -> tuple[str, list[list[Reading]]]:
        """Any analysis, and from each reply a reading for each output."""
        step = -1 if repeat % 2 else 1  # A pair swaps slots on odd repeats.
        case = replace(case, outputs=case.outputs[::step])
        prompt = prompt_for(self.task, case, criterion, repeat, None if self.reason else self.scale)
        analysis = ""
        if self.reason:
            analysis = _analyse(self.clients[0], prompt, repeat)
            if len(self.clients) > 1:  # It may take only text.
                text_only = replace(case, images=(), frames=())
                prompt = prompt_for(self.task, text_only, criterion, repeat, None)
            prompt = score_after(prompt, analysis, self.scale, case)
        read = partial(self._read, prompt, case.labels)
        replies = [read(0)]
        if any(reading.on_scale is None for reading in replies[0]):
            replies += map(read, range(1, math.ceil(SAMPLES / self.repeats)))
        return analysis, [reply[::step] for reply in replies]

    def _read(self, prompt: list[Message], labels: tuple[str, ...], sample: int) -> list[Reading]:
        """Ask for just the scores, and then in an easier way if the model cannot keep to that."""
        useless = []
        try:
            for room in (_SCORE_TOKENS[len(labels)], _ANALYSIS_TOKENS):
                reply = self.scorer.complete(
                    prompt,
                    max_tokens=room,
                    temperature=1.0 if sample else 0.0,
                    logprobs=_ALTERNATIVES,
                    prefill=f"{labels[0]}:",
                    sample=sample,
                )
                if readings := read_scores(reply, self.scale, labels):
                    return readings
                useless.append(reply)
                if len(labels) > 1:
                    return [self._read(only(prompt, each), (each,), sample)[0] for each in labels]
                if not reply.truncated:  # Otherwise it talks first: let it finish.
                    break
            said = reply.generated.strip() or reply.reasoning.strip()
            raise ModelError(
                f"{self.scorer.model} gave no score from A to {self.scale.worst}. It said "
                f"{said!r:.80}. If many rows fail so, use a stronger model, or name a --scorer."
            )
        except ModelError:
            for reply in useless:
                self.scorer.forget(reply)
            raise


def _analyse(reasoner: Client, prompt: list[Message], repeat: int) -> str:
    reply = reasoner.complete(
        prompt, max_tokens=_ANALYSIS_TOKENS, temperature=1.0 if repeat else 0.0, sample=repeat
    )
    if analysis := reply.text.strip() or reply.reasoning.strip():
        return analysis
    raise ModelError(f"{reasoner.model} was asked for an analysis and said nothing.")
