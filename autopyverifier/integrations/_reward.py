"""The reward that every framework's module wraps. It sends each rollout to its task's scorer."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, TypeAlias

from autopyverifier import hybrid
from autopyverifier.errors import InputError
from autopyverifier.hybrid import Calls, Hybrid, as_hybrid, run_in_thread
from autopyverifier.integrations._options import Options, validated
from autopyverifier.integrations._rollouts import Rollout, named_cell
from autopyverifier.integrations._scorer import Rewarded, Scorer
from autopyverifier.llm import map_in_order
from autopyverifier.verifier import find_task, task_name

Source: TypeAlias = "hybrid.Source | Mapping[Any, hybrid.Source]"

logger = logging.getLogger("autopyverifier")

_LOG_EVERY = 256


class Reward:
    """A verifier or a hybrid as a reward. It can be pickled, forked and shared between threads.

    `Reward(hybrid)` gives the verdicts of `hybrid.verify`. `Reward(verifier, judge=judge)` is for
    training, and inspects.

    Args:
        verifier: A verifier's folder or script, a `Verifier`, any hybrid, or a mapping from each
            task's name to one of those.
        options: The fields of `Options`.
    """

    def __init__(self, verifier: Source, **options: Any) -> None:
        options.setdefault("training", options.get("judge") is not None)
        self.options = validated(Options, options)
        self.by, tasks = _open_tasks(verifier, self.options)
        self._scorers = {task: Scorer(tasks[task], self.options, self.by) for task in tasks}
        # With several tasks, these are the first one's.
        first = next(iter(tasks.values()))
        self.columns = first.columns
        self.needs = (self.by,) if self.by else first.needs

    def __call__(self, query: Any, output: Any, /, **columns: Any) -> float | None:
        """The reward for one output, given the dataset's other columns by name."""
        return self.score([Rollout(query, output, columns=columns)])[0].value

    def score(self, rollouts: Iterable[Rollout]) -> list[Rewarded]:
        """Reward a batch, in order: checks on all cores, then judge calls concurrently."""
        return self._score(list(rollouts), self._calls())

    async def ascore(self, rollouts: Iterable[Rollout]) -> list[Rewarded]:
        """`score`, without blocking the event loop."""
        calls = self._calls()
        return await run_in_thread(partial(self._score, list(rollouts), calls), *calls.values())

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The keys of each result's `metrics`."""
        return (*self.options.metric_names, *self._shared_metrics("", 0))

    @property
    def stats(self) -> dict[str, float]:
        """The rows rewarded so far, and each metric's mean: in all, and by task."""
        stats = _means(self._scorers.values())
        for task, scorer in self._scorers.items():
            stats |= _prefixed(task, _means([scorer]) | scorer.hybrid.metrics())
        return stats

    def task_of(self, rollout: Rollout) -> str:
        """The rollout's task, which is empty if there is only one. An unknown one is an error."""
        if self.by is None:
            return ""
        return find_task(named_cell(rollout.columns or {}, self.by), self.by, self._scorers)

    def summarise(self, rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
        """The means of a batch's `metrics`: in all, and for each task that has rows in it."""
        summary = _mean_of_each(rows, self.metric_names)
        for task in self._scorers if self.by else ():
            own = [metrics for metrics in rows if metrics[f"{task}/share"]]
            summary |= _prefixed(task, _mean_of_each(own, self.options.metric_names))
        return summary

    def _calls(self) -> dict[str, Calls]:
        timeout = self.options.judge_timeout
        return {task: scorer.hybrid.calls(timeout) for task, scorer in self._scorers.items()}

    def _score(self, rollouts: list[Rollout], calls: Mapping[str, Calls]) -> list[Rewarded]:
        """Tasks are scored side by side, so that none waits for another's judge."""
        tasks = list(map(self.task_of, rollouts))
        divided = defaultdict(list)
        for task, rollout in zip(tasks, rollouts, strict=True):
            divided[task].append(rollout)

        def score_task(task: str) -> list[Rewarded]:
            return self._scorers[task].score(divided[task], calls[task])

        scored = map_in_order(score_task, divided, max(len(divided), 1))
        waiting = dict(zip(divided, map(iter, scored), strict=True))
        results = [next(waiting[task]) for task in tasks]
        for task, result in zip(tasks, results, strict=True):
            result.metrics.update(self._shared_metrics(task, result.metrics["pass_rate"]))
        return results

    def _shared_metrics(self, own_task: str, passed: float) -> dict[str, float]:
        """Frameworks average over all rows, so a task's pass rate is `passes` over `share`."""
        figures: dict[str, float] = {}
        for task, scorer in self._scorers.items():
            share = float(task == own_task)
            of_task = {"share": share, "passes": share * passed} if self.by else {}
            figures |= _prefixed(task, of_task | scorer.hybrid.metrics())
        return figures


class Layer:
    """What a framework is given: a `Reward`, with that framework's defaults.

    `name` labels it in the logs, and `options` are `Reward`'s.
    """

    is_trainer = True
    on_judge_error = "guess"
    """Only a framework whose default is `skip` can leave a row without a reward."""

    def __init__(self, verifier: Source, *, name: str = "verifier", **options: Any) -> None:
        if options.get("on_judge_error") == "skip" and self.on_judge_error != "skip":
            raise InputError(
                "This framework cannot leave a row without a reward, so on_judge_error cannot be "
                "'skip'. Use guess, lowest or raise."
            )
        defaults = {"training": self.is_trainer, "on_judge_error": self.on_judge_error}
        self.reward = Reward(verifier, **(defaults | options))
        self.__name__ = name
        self._unlogged: list[Mapping[str, float]] = []

    def log(self, results: Iterable[Rewarded]) -> None:
        """Write the metrics to Python's log, for a trainer that takes none from a reward."""
        self._unlogged += [result.metrics for result in results]
        if len(self._unlogged) >= _LOG_EVERY:
            rows, self._unlogged = self._unlogged, []
            logger.info("%s: %s", self.__name__, self.reward.summarise(rows))


def _open_tasks(source: Source, options: Options) -> tuple[str | None, dict[str, Hybrid]]:
    """The column of tasks, if there are several, and each one's hybrid."""
    if isinstance(source, Mapping) and source and options.by:
        return options.by, {task_name(task): _open(source[task], options) for task in source}
    if not isinstance(source, Mapping):
        whole = _open(source, options)
        if whole.code.by or not options.by:
            return options.by or whole.code.by, whole.tasks()
    raise InputError(
        'by= and a mapping of tasks go together: {"math": "out/math"}, by="data_source". '
        "A folder from `learn --by` needs neither."
    )


def _open(source: "hybrid.Source", options: Options) -> Hybrid:
    opened = as_hybrid(source, options.allow_exec)
    if options.judge is None:
        return opened
    if opened.has_judge:
        raise InputError("This hybrid has a judge already: leave out judge=.")
    return Hybrid(opened.code, options.judge)


def _means(scorers: Iterable[Scorer]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for scorer in scorers:
        totals.update(scorer.monitor.totals)
    rows = totals.pop("rows", 0)
    shares = {name: total / rows for name, total in totals.items()}
    if shares.get("spot_checks"):
        shares["disagreement"] = shares["spot_disagreements"] / shares["spot_checks"]
    return {"rows": rows, **shares}


def _mean_of_each(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> dict[str, float]:
    return {name: fmean(metrics[name] for metrics in rows) for name in names if rows}


def _prefixed(task: str, figures: Mapping[str, float]) -> dict[str, float]:
    return {f"{task}/{name}" if task else name: value for name, value in figures.items()}
