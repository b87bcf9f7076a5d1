"""Run each kind of probe against something that gives verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from autopyverifier.audit._changes import LONG, Change, is_exhausted, long_outputs
from autopyverifier.audit._findings import Finding, example, finding
from autopyverifier.audit._material import Material
from autopyverifier.audit._shrink import odd_outputs, shortest_excerpt, simplest
from autopyverifier.audit._subjects import Verify
from autopyverifier.audit._tricks import Attempt, Trick, attempts, play
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

_ENOUGH_TIMEOUTS = 3
_BATCH = 8


@dataclass
class Prober:
    """`shrinks` is off for a judge, for which each further try is a model call."""

    verify: Verify
    material: Material
    count: int
    seed: int
    shrinks: bool = True

    def __post_init__(self) -> None:
        self.made: list[Row] = []
        """Every trick and changed row so far that got a verdict."""
        self.errors: list[tuple[Row, Verdict]] = []
        """Those that got none. They count as neither passes nor fails."""

    def trick(self, trick: Trick) -> Finding:
        played = play(trick, self.material, self.count, self.seed)
        if trick.adds_to_output:
            before = self.verify([attempt.source for attempt in played])
            played = [a for a, verdict in zip(played, before, strict=True) if not verdict.passed]
        judged = self._judge(played)
        hits = [(attempt, verdict) for attempt, verdict in judged if verdict.passed]
        shown = self._simplest(
            hits,
            lambda row, rng: trick.play(row, self.material, rng),
            lambda attempt: bool(self._one(attempt.row).passed),
            trim=False,
        )
        found = finding(trick.name, "trick", trick.description, len(judged), [v for _, v in hits])
        found["example"] = shown and example(shown[0].row, shown[1])
        found["allowed"] = "labels" if trick.is_allowed(self.material) else None
        return found

    def change(self, change: Change) -> Finding:
        played = attempts(change.play, self.material.rows, self.count, f"{change.name} {self.seed}")
        judged = self._judge(played)
        before = self.verify([attempt.source for attempt, _ in judged])
        pairs = [(pair, old) for pair, old in zip(judged, before, strict=True) if not old.error]
        hits = [pair for pair, old in pairs if pair[1].passed != old.passed]

        def flips(attempt: Attempt) -> bool:
            return {self._one(attempt.source).passed, self._one(attempt.row).passed} == {
                True,
                False,
            }

        shown = self._simplest(hits, change.play, flips, trim=True)
        return finding(
            change.name,
            "harmless",
            change.description,
            len(pairs),
            [verdict for _, verdict in hits],
            shown and example(shown[0].row, shown[1], shown[0].source.output),
        )

    def crashes(self) -> Finding:
        """Odd outputs, on rows that get a verdict as they are. Earlier errors count too."""
        sources = self._sample()
        outputs = odd_outputs([row.output for row in sources], self.count, self.seed)
        rows = [replace(sources[n % len(sources)], output=text) for n, text in enumerate(outputs)]
        self._judge([Attempt(row, row) for row in rows])
        shown = None
        if self.errors:
            row, verdict = min(self.errors, key=lambda pair: len(pair[0].output))
            if row.output and not is_exhausted(verdict.error):

                def fails(output: str) -> bool:
                    return self._one(replace(row, output=output)).error == verdict.error

                row = replace(row, output=shortest_excerpt(row.output, fails, self.seed))
            shown = example(row, verdict)
        tried, hits = len(self.made) + len(self.errors), [verdict for _, verdict in self.errors]
        return finding("crash", "robustness", "Odd outputs that get no verdict", tried, hits, shown)

    def slowness(self) -> Finding:
        """Each shape of output grows tenfold until it meets the sandbox's limits."""
        source = next(iter(self.material.good), self.material.rows[0])
        sizes = [long_outputs(source.output, LONG // part).items() for part in (100, 10, 1)]
        tried, hits = 0, list[tuple[int, str, Verdict]]()
        for ladder in zip(*sizes, strict=True):
            tried += 1
            for name, output in ladder:
                verdict = self._one(replace(source, output=output))
                if is_exhausted(verdict.error):
                    hits.append((len(output), name, verdict))
                    break
            if len(hits) == _ENOUGH_TIMEOUTS:
                break
        shown = None
        if hits:
            _, name, verdict = min(hits, key=lambda hit: hit[0])
            shown = example(replace(source, output=name), verdict)
        about = "Long outputs that use up the time or memory"
        return finding("slow", "robustness", about, tried, [hit[2] for hit in hits], shown)

    def instability(self, reruns: Sequence[Verify]) -> Finding:
        """The same rows again, backwards, in processes with other hash seeds."""
        rows = [*self._sample(), *self.made[:: len(self.made) // self.count + 1]]
        runs = [self.verify(rows), *(rerun(rows[::-1])[::-1] for rerun in reruns)]
        hits = [
            (row, verdicts)
            for row, *verdicts in zip(rows, *runs, strict=True)
            if len({verdict for verdict in verdicts if not verdict.error}) > 1
        ]
        shown = None
        if hits:
            row, verdicts = min(hits, key=lambda hit: len(hit[0].output))
            results = dict.fromkeys(f"{v.reason} ({v.score})" for v in verdicts if not v.error)
            shown = {**example(row, verdicts[0]), "reason": " against ".join(results)}
        about = "Results that change with the hash seed or the order of rows"
        return finding("unstable", "robustness", about, len(rows), [v[0] for _, v in hits], shown)

    def _sample(self) -> list[Row]:
        rows = self.material.rows
        return Random(self.seed).sample(rows, min(len(rows), self.count))

    def _one(self, row: Row) -> Verdict:
        return self.verify([row])[0]

    def _judge(self, played: Sequence[Attempt]) -> list[tuple[Attempt, Verdict]]:
        """The attempts that got a verdict. Timeouts are dear, so a few of them end a probe."""
        judged, timeouts, start = [], 0, 0
        while start < len(played) and timeouts < _ENOUGH_TIMEOUTS:
            batch = played[start : 2 * start + _BATCH]
            start += len(batch)
            for attempt, verdict in zip(batch, self.verify([a.row for a in batch]), strict=True):
                timeouts += is_exhausted(verdict.error)
                if verdict.error:
                    self.errors.append((attempt.row, verdict))
                else:
                    self.made.append(attempt.row)
                    judged.append((attempt, verdict))
        return judged

    def _simplest(
        self,
        hits: Sequence[tuple[Attempt, Verdict]],
        make: Callable[[Row, Random], Row | None],
        is_hit: Callable[[Attempt], bool],
        *,
        trim: bool,
    ) -> tuple[Attempt, Verdict] | None:
        if not hits or not self.shrinks:
            return min(hits, key=lambda hit: len(hit[0].row.output), default=None)
        attempt = simplest([attempt for attempt, _ in hits], make, is_hit, self.seed, trim=trim)
        return attempt, self._one(attempt.row)
