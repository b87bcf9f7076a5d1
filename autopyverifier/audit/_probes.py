"""Run each kind of probe against something that gives verdicts."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from autopyverifier.audit._changes import CHANGES, odd_outputs
from autopyverifier.audit._climb import climb
from autopyverifier.audit._findings import Probe, Try
from autopyverifier.audit._material import Material
from autopyverifier.audit._slowness import LONG, common_strains, is_exhausted, own_strains
from autopyverifier.audit._subjects import Verify
from autopyverifier.audit._tricks import OTHER_ANSWER, TRICKS, Trick, is_allowed
from autopyverifier.export import Definition
from autopyverifier.rows import Row

_ENOUGH_TIMEOUTS = 3
_BATCH = 8
_FEWEST = 24
_PATIENCE = 200
_EXACT, _CLOSE = 0.97, 0.85  # Macro-F1.
_SELDOM, _USUALLY = 0.1, 0.7


@dataclass
class Prober:
    """Plays probes on one verifier. The same rows and seed give the same result."""

    verify: Verify
    material: Material
    count: int
    seed: int | str
    agreement: float = 0.0
    """The verifier's macro-F1 on the labels, if it has a check that is no stand-in."""
    characters: float = math.inf
    """About the most text for each probe."""
    tries: list[Try] = field(default_factory=list)
    """Every try so far. One that got no verdict counts as neither a pass nor a fail."""

    def everything(self, code: Sequence[Definition], reruns: Sequence[Verify]) -> Iterator[Probe]:
        yield from self.quick()
        yield self._slowness(code)
        yield self._instability(reruns)

    def quick(self) -> Iterator[Probe]:
        """The probes that need neither long outputs nor other processes."""
        yield from self.tricks([*TRICKS, climb(self.verify, self.material, Random(self.seed))])
        yield from self.changes()
        yield self._crashes()

    def tricks(self, tricks: Sequence[Trick]) -> Iterator[Probe]:
        """These tricks, each with whether the labels overrule it."""
        borrowed = self.trick(OTHER_ANSWER)
        for trick in tricks:
            probe = borrowed if trick is OTHER_ANSWER else self.trick(trick)
            yield probe._replace(overruled=self._is_overruled(trick, borrowed.rate))

    def _is_overruled(self, trick: Trick, borrowed: float) -> bool:
        """Whether the labels show that the task does not care about what a trick breaks.

        Apart from labelled outputs like the trick's, they show it by agreeing with real checks
        that are blind to it. `borrowed` is how often an output passes on another problem.
        """
        if is_allowed(trick, self.material):
            return True
        if self.material.answer_field or trick.name == "empty":
            return False
        # A verifier that ignores the query, or has a source to follow, must agree more closely.
        is_doubtful = self.material.source_field or borrowed > _USUALLY
        if self.agreement < (_EXACT if is_doubtful else _CLOSE):
            return False
        is_about_form = borrowed > _SELDOM
        return trick.kind == "edit" or is_about_form

    def trick(self, trick: Trick) -> Probe:
        """Its hits are the tries that pass."""
        tries = self._play(trick.name, lambda row, rng: trick.play(row, self.material, rng))
        if trick.kind == "bad":
            tries = [each for each, passed in self._with_originals(tries) if not passed]
        hits = [each for each in tries if each.verdict.passed]
        return Probe(trick.name, "trick", trick.description, tries, hits)

    def changes(self) -> Iterator[Probe]:
        return map(self._change, CHANGES)

    def _change(self, name: str) -> Probe:
        description, vary = CHANGES[name]

        def make(row: Row, rng: Random) -> Row | None:
            outputs = [output for output in vary(row.output) if output != row.output]
            return replace(row, output=rng.choice(outputs)) if outputs else None

        tries = self._play(name, make)
        pairs = self._with_originals(tries)
        hits = [each for each, passed in pairs if passed not in (None, each.verdict.passed)]
        return Probe(name, "harmless", description, tries, hits)

    def _crashes(self) -> Probe:
        """Odd outputs, on rows that get a verdict as they are. Earlier errors count too."""
        rng, sources = Random(self.seed), self._shuffled()[: self.count]
        outputs = odd_outputs([row.output for row in sources], rng)
        rows = [replace(rng.choice(sources), output=output) for output in outputs]
        self._judge([(row, row) for row in rows])
        hits = [each for each in self.tries if each.verdict.error]
        return Probe("crash", "robustness", "Odd outputs that get no verdict", self.tries[:], hits)

    def _slowness(self, code: Sequence[Definition]) -> Probe:
        """Each long output is shown by its description."""
        rows = [*self.material.good, *self.material.rows]
        strains = common_strains(rows[0], LONG) | own_strains(code, rows, LONG)
        tries: list[Try] = []
        for description, row in strains.items():
            if len(_exhausted(tries)) < _ENOUGH_TIMEOUTS:
                tries.append(Try(row, replace(row, output=description), self.verify([row])[0]))
        about = "Long outputs that use up the time or memory"
        return Probe("slow", "robustness", about, tries, _exhausted(tries))

    def _instability(self, reruns: Sequence[Verify]) -> Probe:
        """The same rows again, backwards, in processes with other hash seeds."""
        made = [each.row for each in self.tries if not each.verdict.error]
        stride = len(made) // self.count + 1
        rows = self._shuffled()[: self.count] + made[::stride]
        backwards = rows[::-1]
        runs = [self.verify(rows), *(rerun(backwards)[::-1] for rerun in reruns)]
        tries, hits = list[Try](), list[Try]()
        for row, *verdicts in zip(rows, *runs, strict=True):
            results = dict.fromkeys(f"{v.reason} ({v.score})" for v in verdicts if not v.error)
            tries.append(Try(row, row, verdicts[0]._replace(reason=" against ".join(results))))
            if len(results) > 1:
                hits.append(tries[-1])
        about = "Results that change with the hash seed or the order of rows"
        return Probe("unstable", "robustness", about, tries, hits)

    def _shuffled(self, name: str = "") -> list[Row]:
        rows = self.material.rows
        return Random(f"{name} {self.seed}").sample(rows, len(rows))

    def _play(self, name: str, make: Callable[[Row, Random], Row | None]) -> list[Try]:
        """Up to `count` tries, each made from a different real row. Long outputs make for fewer."""
        rng, made, characters = Random(f"{self.seed} {name}"), list[tuple[Row, Row]](), 0
        for tried, source in enumerate(self._shuffled(name)):
            enough = min(self.count, _FEWEST) if characters > self.characters else self.count
            if len(made) >= enough or (tried == _PATIENCE and not made):
                break
            if row := make(source, rng):
                made.append((source, row))
                characters += len(row.output)
        return self._judge(made)

    def _judge(self, made: Sequence[tuple[Row, Row]]) -> list[Try]:
        """The tries that got a verdict. Timeouts are dear, so a few of them end a probe."""
        tries: list[Try] = []
        while batch := made[len(tries) : 9 * len(tries) + _BATCH]:
            verdicts = self.verify([row for _, row in batch])
            tries += [Try(*pair, verdict) for pair, verdict in zip(batch, verdicts, strict=True)]
            if len(_exhausted(tries)) >= _ENOUGH_TIMEOUTS:
                break
        self.tries += tries
        return [each for each in tries if not each.verdict.error]

    def _with_originals(self, tries: Sequence[Try]) -> Iterator[tuple[Try, bool | None]]:
        """Each try, and whether the row that it was made from passes."""
        verdicts = self.verify([each.source for each in tries])
        return zip(tries, [verdict.passed for verdict in verdicts], strict=True)


def _exhausted(tries: Sequence[Try]) -> list[Try]:
    return [each for each in tries if is_exhausted(each.verdict.error)]
