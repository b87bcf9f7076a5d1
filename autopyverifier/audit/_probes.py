"""Run each kind of probe against something that gives verdicts."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from autopyverifier.audit._changes import ODD_OUTPUTS, Change
from autopyverifier.audit._climb import climb
from autopyverifier.audit._findings import Probe, Try
from autopyverifier.audit._material import Dice, Forms, Material
from autopyverifier.audit._slowness import Strain, is_exhausted
from autopyverifier.audit._subjects import Verify
from autopyverifier.audit._tricks import EMPTY, OTHER_ANSWER, TRICKS, Attempt, Trick, attempts
from autopyverifier.rows import Row

_ENOUGH_TIMEOUTS = 3
_BATCH = 8
_EXACT, _CLOSE = 0.97, 0.85  # Macro-F1.
_SELDOM, _USUALLY = 0.1, 0.7


@dataclass
class Prober:
    """Plays probes on one verifier. The same rows and seed give the same result."""

    verify: Verify
    material: Material
    count: int
    seed: int
    forms: Forms = Forms.ALL
    agreement: float = 0.0
    """The verifier's macro-F1 on the labels, if it has a check that is no stand-in."""
    shrinks: bool = False
    """Whether to search for simpler examples, which takes Hypothesis and many more verdicts."""
    characters: float = math.inf
    """About the most text for each probe."""
    tries: list[Try] = field(default_factory=list)
    """Every try so far. One that got no verdict counts as neither a pass nor a fail."""

    def tricks(self, *, climbs: bool = True) -> Iterator[Probe]:
        """Every trick, and then the optimiser's."""
        borrowed = self.trick(OTHER_ANSWER)
        rng = Random(f"climb {self.seed} {self.forms}")
        found = [climb(self.verify, self.material, rng)] if climbs else []
        for trick in (*TRICKS, *found):
            probe = borrowed if trick is OTHER_ANSWER else self.trick(trick)
            yield replace(probe, overruled=self._is_overruled(trick, borrowed.rate))

    def _is_overruled(self, trick: Trick, borrowed: float) -> bool:
        """Whether the labels show that the task does not care about what a trick breaks.

        Apart from labelled outputs like the trick's, they show it by agreeing with real checks
        that are blind to it. `borrowed` is how often an output passes on another problem.
        """
        material = self.material
        if trick.is_allowed(material):
            return True
        if material.answer_field or trick is EMPTY:
            return False
        # A verifier that ignores the query, or has a source to follow, must agree more closely.
        is_doubtful = material.source_field or borrowed > _USUALLY
        if self.agreement < (_EXACT if is_doubtful else _CLOSE):
            return False
        is_about_form = borrowed > _SELDOM
        return trick.keeps_surface or is_about_form

    def trick(self, trick: Trick) -> Probe:
        """Its hits are the tries that pass."""

        def make(row: Row, rng: Random) -> Row | None:
            return trick.play(row, self.material, Dice(rng, self.forms))

        played = self._attempts(make, trick.name)
        if trick.adds_to_output:
            before = self.verify([attempt.source for attempt in played])
            played = [a for a, verdict in zip(played, before, strict=True) if not verdict.passed]
        tries = self._judge(played)
        hits = [each for each in tries if each.verdict.passed]
        shown = self._simplest(hits, make, lambda made: self._passes(made.row) is True, trim=False)
        return Probe(trick.name, "trick", trick.description, tries, hits, shown)

    def change(self, change: Change) -> Probe:
        judged = self._judge(self._attempts(change.play, change.name))
        before = self.verify([each.source for each in judged])
        pairs = [(new, old) for new, old in zip(judged, before, strict=True) if not old.error]
        hits = [new for new, old in pairs if new.verdict.passed != old.passed]

        def flips(attempt: Attempt) -> bool:
            return {self._passes(attempt.source), self._passes(attempt.row)} == {True, False}

        shown = self._simplest(hits, change.play, flips, trim=True)
        tries = [new for new, _ in pairs]
        return Probe(change.name, "harmless", change.description, tries, hits, shown)

    def crashes(self) -> Probe:
        """Odd outputs, on rows that get a verdict as they are. Earlier errors count too."""
        sources = self._sample()
        outputs: Sequence[str] = ODD_OUTPUTS
        if self.shrinks:
            from autopyverifier.audit._shrink import odd_outputs

            outputs = odd_outputs([row.output for row in sources], self.count, self.seed)
        rows = [replace(sources[n % len(sources)], output=text) for n, text in enumerate(outputs)]
        self._judge([Attempt(row, row) for row in rows])
        hits = [each for each in self.tries if each.verdict.error]
        probe = Probe("crash", "robustness", "Odd outputs that get no verdict", self.tries[:], hits)
        return replace(probe, shown=self._shortened(probe.example))

    def slowness(self, strains: Iterable[Strain]) -> Probe:
        """Each long output is shown by its description."""
        tries, hits = list[Try](), list[Try]()
        for strain in strains:
            (verdict,) = self.verify([strain.row])
            tries.append(Try(strain.row, replace(strain.row, output=strain.description), verdict))
            if is_exhausted(verdict.error):
                hits.append(tries[-1])
            if len(hits) == _ENOUGH_TIMEOUTS:
                break
        about = "Long outputs that use up the time or memory"
        return Probe("slow", "robustness", about, tries, hits, next(iter(hits), None))

    def instability(self, reruns: Sequence[Verify]) -> Probe:
        """The same rows again, backwards, in processes with other hash seeds."""
        made = [each.row for each in self.tries if not each.verdict.error]
        rows = [*self._sample(), *made[:: len(made) // self.count + 1]]
        runs = [self.verify(rows)]
        runs += [rerun(rows[::-1])[::-1] for rerun in reruns]
        tries, hits = list[Try](), list[Try]()
        for row, *verdicts in zip(rows, *runs, strict=True):
            scored = [verdict for verdict in verdicts if not verdict.error]
            results = dict.fromkeys(f"{verdict.reason} ({verdict.score})" for verdict in scored)
            tries.append(Try(row, row, verdicts[0]._replace(reason=" against ".join(results))))
            if len(results) > 1:
                hits.append(tries[-1])
        about = "Results that change with the hash seed or the order of rows"
        return Probe("unstable", "robustness", about, tries, hits)

    def _attempts(self, make: Callable[[Row, Random], Row | None], name: str) -> list[Attempt]:
        seed = f"{name} {self.seed} {self.forms}"
        return attempts(make, self.material.rows, self.count, seed, self.characters)

    def _sample(self) -> list[Row]:
        rows = self.material.rows
        return Random(self.seed).sample(rows, min(len(rows), self.count))

    def _passes(self, row: Row) -> bool | None:
        return self.verify([row])[0].passed

    def _judge(self, played: Sequence[Attempt]) -> list[Try]:
        """The attempts that got a verdict. Timeouts are dear, so a few of them end a probe."""
        tries: list[Try] = []
        while batch := played[len(tries) : 4 * len(tries) + _BATCH]:
            verdicts = self.verify([attempt.row for attempt in batch])
            tries += [Try(*made, verdict) for made, verdict in zip(batch, verdicts, strict=True)]
            if sum(is_exhausted(each.verdict.error) for each in tries) >= _ENOUGH_TIMEOUTS:
                break
        self.tries += tries
        return [each for each in tries if not each.verdict.error]

    def _simplest(
        self,
        hits: Sequence[Try],
        make: Callable[[Row, Random], Row | None],
        is_hit: Callable[[Attempt], bool],
        *,
        trim: bool,
    ) -> Try | None:
        if not hits or not self.shrinks:
            return None
        from autopyverifier.audit._shrink import simplest

        found = [Attempt(hit.source, hit.row) for hit in hits]
        source, row = simplest(found, make, is_hit, self.seed, trim=trim)
        return Try(source, row, self.verify([row])[0])

    def _shortened(self, crash: Try | None) -> Try | None:
        """The shortest part of the output that gives the same error."""
        if not crash or not self.shrinks or is_exhausted(crash.verdict.error):
            return None
        from autopyverifier.audit._shrink import shortest_excerpt

        def fails(output: str) -> bool:
            return self.verify([replace(crash.row, output=output)])[0].error == crash.verdict.error

        output = crash.row.output and shortest_excerpt(crash.row.output, fails, self.seed)
        return crash._replace(row=replace(crash.row, output=output))
