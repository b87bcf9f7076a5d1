"""The calls behind a judgement: one for each criterion and repeat."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from autopyverifier.judge._judgement import CriterionScore, Judgement, Reading
from autopyverifier.judge._prompt import (
    Case,
    analysis_prompt,
    meets,
    only,
    score_after,
    score_prompt,
)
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


class _Repeat(NamedTuple):
    readings: list[list[Reading]]
    """For each output, a reading from each reply."""
    analysis: str


@dataclass(frozen=True, slots=True)
class Scoring:
    """A judge's settings, and the work of applying them to one case."""

    scorer: Client
    reasoner: Client | None
    task: str
    criteria: Mapping[str, str]
    scale: Scale
    repeats: int

    def judgements(self, case: Case) -> list[Judgement]:
        """One for each output. Only a fault that every case would meet is raised."""
        criteria = self.criteria or {"overall": ""}
        if case.criterion is not None:
            criteria = {"criterion": meets(case.criterion, self.scale)}
        first, *rest = [(name, repeat) for name in criteria for repeat in range(self.repeats)]

        def ask(job: tuple[str, int]) -> _Repeat:
            return self._repeat(case, criteria[job[0]], job[1])

        try:
            done = {first: ask(first)}  # Alone, so that the rest find the row in the prefix cache.
            done |= zip(rest, map_in_order(ask, rest, self.scorer.concurrency), strict=True)
        except ModelSetupError:
            raise
        except ModelError as error:
            failed = Judgement(None, error=str(error), outage=isinstance(error, ModelOutage))
            return [failed] * len(case.outputs)
        by_name = {name: [done[name, k] for k in range(self.repeats)] for name in criteria}
        return [
            Judgement.of([_summary(name, repeats, slot) for name, repeats in by_name.items()])
            for slot in range(len(case.outputs))
        ]

    def _repeat(self, case: Case, criterion: str, repeat: int) -> _Repeat:
        step = -1 if repeat % 2 else 1  # A pair swaps slots on odd repeats.
        case = replace(case, outputs=case.outputs[::step])
        if self.reasoner:
            prompt = analysis_prompt(self.task, case, criterion, repeat)
            analysis = _analyse(self.reasoner, prompt, repeat)
            if self.scorer is not self.reasoner:  # It may take only text.
                text_only = replace(case, images=(), frames=())
                prompt = analysis_prompt(self.task, text_only, criterion, repeat)
            prompt = score_after(prompt, analysis, self.scale, case)
        else:
            prompt, analysis = score_prompt(self.task, self.scale, case, criterion, repeat), ""
        replies = [self._read(prompt, case.labels, sample=0)]
        if any(reading.on_scale is None for reading in replies[0]):
            more = range(1, math.ceil(SAMPLES / self.repeats))
            replies += [self._read(prompt, case.labels, sample) for sample in more]
        return _Repeat([list(slot) for slot in zip(*replies, strict=True)][::step], analysis)

    def _read(self, prompt: list[Message], labels: tuple[str, ...], sample: int) -> list[Reading]:
        """Ask for just the scores, and then in an easier way if the model cannot keep to that."""
        ask = partial(
            self.scorer.complete,
            prompt,
            temperature=1.0 if sample else 0.0,
            logprobs=_ALTERNATIVES,
            prefill=f"{labels[0]}:",
            sample=sample,
        )
        replies = [ask(max_tokens=_SCORE_TOKENS[len(labels)])]
        if readings := read_scores(replies[0], self.scale, labels):
            return readings
        try:
            if len(labels) > 1:
                return [self._read(only(prompt, label), (label,), sample)[0] for label in labels]
            if replies[0].truncated:  # It talks first: let it finish.
                replies.append(ask(max_tokens=_ANALYSIS_TOKENS))
                if readings := read_scores(replies[1], self.scale, labels):
                    return readings
            last = replies[-1]
            said = (last.generated.strip() or last.reasoning.strip())[:80]
            raise ModelError(
                f"{self.scorer.model} gave no score from A to {self.scale.worst}. It said "
                f"{said!r}. If many rows fail so, use a stronger model, or name one with --scorer."
            )
        except ModelError:
            for reply in replies:
                self.scorer.forget(reply)
            raise


def _analyse(reasoner: Client, prompt: list[Message], repeat: int) -> str:
    reply = reasoner.complete(
        prompt, max_tokens=_ANALYSIS_TOKENS, temperature=1.0 if repeat else 0.0, sample=repeat
    )
    if analysis := reply.text.strip() or reply.reasoning.strip():
        return analysis
    raise ModelError(f"{reasoner.model} was asked for an analysis and said nothing.")


def _summary(name: str, repeats: list[_Repeat], slot: int) -> CriterionScore:
    readings = [reading for repeat in repeats for reading in repeat.readings[slot]]
    return CriterionScore.of(name, readings, [r.analysis for r in repeats if r.analysis])
