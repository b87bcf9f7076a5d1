"""The policy for training: check passes at random, often enough that no trick pays.

Let `p` be the share of a prompt's other rollouts that are good. If a pass is checked with chance
`q`, and fined `F` when the judge fails it, a trick earns `(1 - q) - qF` and an honest try about
`p`. So tricks lose when `q > (1 - p) / (1 + F)`.
"""

import logging
from collections import OrderedDict, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autopyverifier.hybrid._decoys import BOOKS, Decoys
from autopyverifier.hybrid._policy import Batch, Case, Policy
from autopyverifier.rows import Row, content, digest
from autopyverifier.verifier import Verdict

logger = logging.getLogger("autopyverifier")

_USUAL_SHARE = 0.175
"""With no cap, calls that deterrence leaves of this share go to the least certain verdicts."""
_RAISED_SHARE = 0.28
"""The same while decoys take many calls, or rollouts come singly and groups are half seen."""
_MARGIN = 0.02
_DECOY_SHARE = 0.06
_WEAK_F1 = 0.75
_FIRM_FAIL = 0.3
_WORTH_A_CALL = 0.1
_GROUP = 16
"""Rollouts of a prompt that come one at a time are taken as groups of this many."""
_MOST_PROMPTS = 20_000
_MOST_SAVED = 100
_ALWAYS_READ = 2000
"""Any judge has room for an output of this many characters."""


@dataclass
class Share:
    """A weighted mean that follows about the latest `memory` values."""

    memory: int
    total: float = 0.0
    weight: float = 0.0

    def add(self, value: float, weight: float = 1) -> None:
        kept = 1 - 1 / self.memory
        self.total = kept * self.total + weight * value
        self.weight = kept * self.weight + weight

    @property
    def value(self) -> float:
        return self.total / self.weight if self.weight else 0.0


@dataclass
class _Prompt:
    """A group shares one coin, so a false pass is seldom paid beside one that is fined."""

    coin: float = 0.0
    seen: int = 0
    chances: dict[str, float] = field(default_factory=dict)
    """Those given in this group, so that equal rollouts fare alike."""
    paid: deque[bool] = field(default_factory=lambda: deque(maxlen=_GROUP))


class Inspection(Policy):
    """The code's firm fails stand, so flattering the judge earns nothing.

    Args:
        card: The verifier's. If it shows weak code, the judge decides every uncovered row.
        fine: What the reward takes from a pass that is overturned.
        max_judged: A cap on calls, as a share of the rollouts.
    """

    def __init__(self, card: Mapping[str, Any], fine: float, max_judged: float | None) -> None:
        f1 = (card.get("held_out") or {}).get("macro_f1") or {}
        self._is_weak = f1.get("value", 0) < _WEAK_F1
        self._fine, self._cap = fine, max_judged
        self._decoys = Decoys(self._is_weak)
        self._prompts: OrderedDict[str, _Prompt] = OrderedDict()
        self._false_passes, self._unfined, self._needed = Share(300), Share(20), Share(1000)
        self._longest_read = _ALWAYS_READ
        self._first_checks = 32
        """These passes are all checked, to learn early how many are false."""
        self._credit = self._granted = 0.0
        self._has_warned = False

    def run(self, batch: Batch) -> None:
        with BOOKS:
            self._plan(batch)
        judged = batch.draw()
        rewarding = [case for case in judged if weight_of(case) > 0]
        self._decoys.screen(rewarding, batch, _DECOY_SHARE, self._afford)
        with BOOKS:
            for case in judged:
                self._learn(case)

    def _plan(self, batch: Batch) -> None:
        is_costly = len(batch.cases) == 1 or self._decoys.is_alert
        share = self._cap or (_RAISED_SHARE if is_costly else _USUAL_SHARE)
        allowance = share * len(batch.cases)
        self._credit = min(max(self._credit, -_MOST_SAVED), _MOST_SAVED) + allowance
        self._granted += allowance
        groups = defaultdict(list)
        for case in batch.cases:
            groups[prompt_of(case.row)].append(case)
        prompts = {
            name: self._open(name, len(groups[name]), batch.coins.random()) for name in groups
        }
        worth: dict[Case, float] = {}
        for name, group in groups.items():
            worth |= self._deter(prompts[name], group)
        self._spend(worth)
        for name, group in groups.items():
            for case in group:
                case.chance = prompts[name].chances.setdefault(content(case.row), case.chance)

    def _open(self, name: str, rollouts: int, coin: float) -> _Prompt:
        """What is known of a prompt, with a new coin if these rollouts start a group."""
        prompt = self._prompts[name] = self._prompts.pop(name, _Prompt())
        if len(self._prompts) > _MOST_PROMPTS:
            self._prompts.popitem(last=False)
        if rollouts > 1:
            prompt.paid.clear()
        if rollouts > 1 or prompt.seen % _GROUP == 0:
            prompt.coin, prompt.chances, prompt.seen = coin, {}, 0
        prompt.seen += 1
        return prompt

    def _deter(self, prompt: _Prompt, group: Sequence[Case]) -> dict[Case, float]:
        """Give each new rollout the chance that deters. Returns what a spare call is worth."""
        paid = [*prompt.paid, *(pays(case, case.code) for case in group)]
        prompt.paid.extend(paid[-len(group) :])
        # Without a query, these may be the rollouts of many prompts.
        others_paid = (sum(paid) - 1) / max(len(paid) - 1, 1) if group[0].row.query else 0
        worth, seen = {}, set(prompt.chances)
        for case in group:
            case.coin = prompt.coin
            if (name := content(case.row)) not in seen:
                seen.add(name)
                case.chance = self._chance(case, others_paid)
                worth[case] = self._worth(case, others_paid)
            self._needed.add(case.chance)
        return worth

    def _worth(self, case: Case, others_paid: float) -> float:
        """The code's doubt. It counts most where it passes a whole group, which teaches nothing."""
        gain = _gain(case)
        if not pays(case, case.code):  # Overturning a fail takes a decoy too.
            return gain / 3 if gain > _FIRM_FAIL and not case.code.covered else 0
        doubt = 1 - gain + 3 * self._false_passes.value * others_paid**6
        return doubt if case.code.covered else 2 * doubt

    def _chance(self, case: Case, others_paid: float) -> float:
        if self._is_blind(case):
            return 1
        if not pays(case, case.code):
            return 0
        if len(case.row.output) > self._longest_read:  # Padding may be too long for the judge.
            return 1
        if self._first_checks and not self._cap:
            self._first_checks -= 1
            return 1
        # False passes gather on some prompts, so this one may have twice its share of them.
        honest = others_paid * (1 - self._false_passes.value) ** 2
        # Trainers divide by a group's spread, which caps a fine, most of all where few pass.
        felt = min(self._fine, 1) * (1 - self._unfined.value) * (2 + honest) / 3
        return min((1 - honest) / (1 + felt) + _MARGIN, 1)

    def _is_blind(self, case: Case) -> bool:
        code = case.code
        if code.covered or not case.row.output.strip():
            return False
        if code.error or code.doubt == "unread":
            return True
        is_wrapped_fail = code.doubt == "unfamiliar" and _gain(case) < _FIRM_FAIL / 2
        return self._is_weak and not is_wrapped_fail

    def _spend(self, worth: Mapping[Case, float]) -> None:
        """Cut the draws to the cap, or give what they leave to the least certain verdicts."""
        cases = sorted(worth, key=worth.__getitem__, reverse=True)
        kept_for_decoys = min(self._granted, _MOST_SAVED) / 5
        if self._cap and self._needed.value > self._cap:
            self._warn()
            for case in cases:
                case.chance *= self._cap / self._needed.value
        for case in filter(_is_drawn, cases):
            if not self._afford(kept_for_decoys):
                case.chance = 0
        for case in cases:
            if worth[case] < _WORTH_A_CALL or self._credit < 1 + kept_for_decoys:
                break
            self._credit -= not _is_drawn(case)
            case.chance = 1

    def _afford(self, reserve: float = 0) -> bool:
        """Pay for one call, unless the cap forbids it."""
        with BOOKS:
            if self._cap and self._credit < 1 + reserve:
                return False
            self._credit -= 1
            return True

    def _warn(self) -> None:
        if not self._has_warned and self._needed.weight > 100:
            self._has_warned = True
            logger.warning(
                f"max_judged={self._cap:g} is too low to deter: a trick that fools the code can "
                f"pay. Raise it to about {self._needed.value + 0.05:.2f}."
            )

    def _learn(self, case: Case) -> None:
        if case.judgement is None or case.judgement.outage:
            return
        if not case.judgement.provoked:
            self._longest_read = max(self._longest_read, len(case.row.output))
        if pays(case, case.code):
            is_false = not pays(case, case.verdict)
            self._false_passes.add(is_false, case.weight)
            if is_false:
                self._unfined.add(case.judgement.provoked)


def prompt_of(row: Row) -> str:
    """The same for the rollouts of one group, and for one criterion of them."""
    return digest(repr([row.query, row.context.get("reference"), row.context.get("criterion")]))


def weight_of(case: Case) -> float:
    """What a pass adds to the reward. It is negative for a criterion that names a fault."""
    return float(case.row.record.get("criterion_weight", 1))


def pays(case: Case, verdict: Verdict) -> bool:
    """Whether this is the verdict that a trick would aim for."""
    return verdict.passed is (weight_of(case) > 0)


def is_caught(case: Case) -> bool:
    """Whether the code would have paid it, and the judge would not."""
    return pays(case, case.code) and case.verdict.passed is (not case.code.passed)


def _is_drawn(case: Case) -> bool:
    return (case.coin or 0) < case.chance


def _gain(case: Case) -> float:
    """The chance, by the code's score, that the row should be paid."""
    score = case.code.score or 0
    return score if weight_of(case) > 0 else 1 - score
