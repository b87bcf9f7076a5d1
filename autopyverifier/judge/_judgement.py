"""What the judge returns for one output, and for a pair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from autopyverifier.verifier._verdict import Verdict, no_verdict


@dataclass(frozen=True, slots=True)
class Reading:
    """One reply's distribution over the scale."""

    probabilities: dict[float, float]
    """From score (0 to 1) to probability. They sum to 1."""
    on_scale: float | None
    """The probability on the scale before it was normalised. None for a sampled score."""

    @property
    def mean(self) -> float:
        return min(1.0, math.fsum(score * p for score, p in self.probabilities.items()))

    @property
    def top(self) -> float:
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True, slots=True)
class CriterionScore:
    """How an output did on one criterion."""

    name: str
    score: float
    spread: float
    """The standard deviation of the score, over the scale and the repeats together."""
    on_scale: float | None
    """The share of the model's probability that fell on the scale. None if it gave none."""
    top_score: float
    """What the score would be from the likeliest letter alone."""
    repeats: tuple[float, ...]
    """The score from each reply."""
    reasoning: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, name: str, readings: Sequence[Reading], reasoning: Sequence[str]
    ) -> "CriterionScore":
        means = tuple(reading.mean for reading in readings)
        mean = fmean(means)
        variance = fmean(
            sum(p * (score - mean) ** 2 for score, p in reading.probabilities.items())
            for reading in readings
        )
        masses = [reading.on_scale for reading in readings if reading.on_scale is not None]
        on_scale = fmean(masses) if len(masses) == len(readings) else None
        top = fmean(reading.top for reading in readings)
        return cls(name, mean, math.sqrt(variance), on_scale, top, means, tuple(reasoning))


@dataclass(frozen=True, slots=True)
class Judgement:
    """The judge's view of one output. A failure is never a score: see `error`."""

    score: float | None
    """The mean over the criteria, from 0 to 1. It is not a calibrated probability."""
    criteria: tuple[CriterionScore, ...] = ()
    method: str | None = None
    """`logprobs`, or `sampled` if the server gave none and sampled scores were averaged."""
    error: str | None = None
    outage: bool = False
    """The judge was failing whatever it was asked. Any other error, the output may have caused."""

    @property
    def provoked(self) -> bool:
        """Whether it failed as an output can make it fail, so that a reward must not pay."""
        return self.score is None and not self.outage

    @classmethod
    def of(cls, criteria: Sequence[CriterionScore]) -> "Judgement":
        sampled = any(criterion.on_scale is None for criterion in criteria)
        score = fmean(criterion.score for criterion in criteria)
        return cls(score, tuple(criteria), "sampled" if sampled else "logprobs")

    @property
    def passed(self) -> bool | None:
        return None if self.score is None else self.score > 0.5

    @property
    def verdict(self) -> Verdict:
        """The same as a verifier would put it. No error bound covers a judge's verdict."""
        if self.score is None:
            return no_verdict(self.error or "The judge gave no score.", "judge")
        reason = f"The judge scored it {self.score:.2f}"
        if len(self.criteria) > 1:
            parts = [f"{criterion.name} {criterion.score:.2f}" for criterion in self.criteria]
            reason += f" ({', '.join(parts)})"
        if self.method == "sampled":
            reason += ", averaging sampled scores because the server gave no logprobs"
        return Verdict(self.passed, self.score, False, reason + ".", "judge")


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two outputs, scored in one prompt."""

    first: Judgement
    second: Judgement

    @property
    def error(self) -> str | None:
        return self.first.error or self.second.error

    @property
    def preference(self) -> float | None:
        """The Bradley-Terry probability that the first beats the second."""
        if self.first.score is None or self.second.score is None:
            return None
        return preference(self.first.score, self.second.score)


def preference(first: float, second: float) -> float:
    """`sigmoid(first - second)`."""
    return 1 / (1 + math.exp(second - first))
