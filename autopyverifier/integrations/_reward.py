"""The reward that every framework's module wraps. It sends each rollout to its task's scorer."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, TypeAlias, TypedDict, get_args

from autopyverifier import hybrid
from autopyverifier.errors import InputError
from autopyverifier.hybrid import BaseHybrid, Calls, as_hybrid, run_in_thread, split_by_task
from autopyverifier.hybrid import too_slow as too_slow
from autopyverifier.integrations._rollouts import Rollout, named_cell
from autopyverifier.integrations._scorer import OnJudgeError as OnJudgeError
from autopyverifier.integrations._scorer import Rewarded as Rewarded
from autopyverifier.integrations._scorer import Scorer, Terms
from autopyverifier.judge import map_in_order
from autopyverifier.rows import Columns
from autopyverifier.verifier import Verifier, find_task, task_name

Source: TypeAlias = "hybrid.Source | Mapping[Any, hybrid.Source]"

JUDGE_TIMEOUT = 120.0
_ONLY_TASK = ""


class Options(TypedDict, total=False):
    """The keywords of `Reward`, which every framework's module passes on."""

    by: str | None
    allow_exec: bool
    dense: bool
    on_judge_error: OnJudgeError
    judge_timeout: float
    spot_check: float
    uncovered_file: str | os.PathLike[str] | None
    columns: Mapping[str, Any] | None


class Reward:
    """A verifier or a hybrid as a reward. It can be pickled, forked and shared between threads.

    An uncovered row with no judge earns the code's guess. A row that only a failed check saw
    earns 0, because a policy can provoke that.

    Args:
        verifier: A verifier's folder or script, a `Verifier`, any hybrid, or a mapping from each
            task's name to one of those.
        by: The column that names a row's task. A folder from `learn --by` knows its own.
        allow_exec: Let a verifier that is given by its path run the code in each output.
        dense: Passes earn from 2/3 to 1 by their score. Fails earn up to 1/3, by the share of
            the task's parts that are right, or else by their score. Otherwise 1 or 0.
        on_judge_error: What a row earns when its judge call fails: the code's `guess`, None
            (`skip`), 0 (`lowest`), or a RunError (`raise`).
        judge_timeout: The seconds that one call waits for the judge, for all its rows together.
        spot_check: The share of covered rows that the judge also sees. It changes no reward.
        uncovered_file: A JSONL file to which uncovered rows are added, ready to be labelled.
        columns: The dataset's names for `query`, `reference`, `metadata` and `context`, where
            they differ from those that the verifier was learned from.
    """

    def __init__(
        self,
        verifier: Source,
        *,
        by: str | None = None,
        allow_exec: bool = False,
        dense: bool = False,
        on_judge_error: OnJudgeError = "guess",
        judge_timeout: float = JUDGE_TIMEOUT,
        spot_check: float = 0.0,
        uncovered_file: str | os.PathLike[str] | None = None,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        check_judging(on_judge_error, judge_timeout, get_args(OnJudgeError))
        if not 0 <= spot_check <= 1:
            raise InputError(f"spot_check must be from 0 to 1; got {spot_check!r}.")
        self._terms = Terms(dense, on_judge_error, spot_check, uncovered_file, columns)
        self._judge_timeout = judge_timeout
        self.by, tasks = _open_tasks(verifier, by, allow_exec)
        self._scorers = {task: Scorer(each, self._terms, self.by) for task, each in tasks.items()}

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
    def verifier(self) -> Verifier | None:
        """The verifier in use now. With several tasks, the first one's."""
        return self._first.verifier

    @property
    def columns(self) -> Columns:
        """The columns that the verifier was learned from. With several tasks, the first one's."""
        return self._first.columns

    @property
    def needs(self) -> tuple[str, ...]:
        """What every row must have."""
        return (self.by,) if self.by else self._first.needs

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The keys of each result's `metrics`."""
        flags = dict.fromkeys(self._terms.flag_names, 0.0)
        return tuple(flags | self._task_flags(_ONLY_TASK, flags) | self._own_metrics())

    @property
    def stats(self) -> dict[str, float]:
        """The rows rewarded in this process, and each metric's mean: in all, and by task."""
        totals = {task: scorer.monitor.totals() for task, scorer in self._scorers.items()}
        stats = _means(totals.values())
        if self.by:
            for task, counts in totals.items():
                stats |= _prefixed(task, _means([counts]))
        return stats | self._own_metrics()

    def task_of(self, rollout: Rollout) -> str:
        """The rollout's task, which is empty if there is only one. An unknown one is an error."""
        if self.by is None:
            return _ONLY_TASK
        return find_task(named_cell(rollout.columns or {}, self.by), self.by, self._scorers)

    def summarise(self, rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
        """The means of a batch's `metrics`: in all, and for each task that has rows in it."""
        summary = self._mean_flags(rows)
        for task in self._scorers if self.by and rows else ():
            own = [metrics for metrics in rows if metrics[f"{task}/share"]]
            summary[f"{task}/share"] = len(own) / len(rows)
            summary |= _prefixed(task, self._mean_flags(own))
        return summary | self._own_metrics()

    def _mean_flags(self, rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
        names = self._terms.flag_names if rows else ()
        return {name: fmean(metrics[name] for metrics in rows) for name in names}

    @property
    def _first(self) -> BaseHybrid:
        return next(iter(self._scorers.values())).hybrid

    def _calls(self) -> dict[str, Calls]:
        timeout = self._judge_timeout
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
        own_metrics = self._own_metrics()
        for task, result in zip(tasks, results, strict=True):
            result.metrics.update(self._task_flags(task, result.metrics) | own_metrics)
        return results

    def _task_flags(self, own_task: str, metrics: Mapping[str, float]) -> dict[str, float]:
        """Frameworks average over all rows, so a task's pass rate is `passes` over `share`."""
        flags = {}
        for task in self._scorers if self.by else ():
            is_own = task == own_task
            flags[f"{task}/share"] = 1.0 if is_own else 0.0
            flags[f"{task}/passes"] = metrics["pass_rate"] if is_own else 0.0
        return flags

    def _own_metrics(self) -> dict[str, float]:
        """The latest figures of hybrids that keep their own."""
        figures: dict[str, float] = {}
        for task, scorer in self._scorers.items():
            figures |= _prefixed(task, scorer.hybrid.metrics())
        return figures


def check_judging(on_judge_error: str, judge_timeout: float, allowed: tuple[str, ...]) -> None:
    if on_judge_error not in allowed:
        raise InputError(
            f"on_judge_error must be one of {', '.join(allowed)}; got {on_judge_error!r}."
        )
    if not 0 < judge_timeout <= 86_400:
        raise InputError(f"judge_timeout must be over 0 and up to a day; got {judge_timeout!r}.")


def refuse_skip(options: Options, framework: str) -> None:
    """For a framework that would turn None into 0, or crash on it."""
    if options.get("on_judge_error") == "skip":
        raise InputError(
            f"{framework} cannot leave a row without a reward, so on_judge_error cannot be 'skip'. "
            "Use guess, lowest or raise."
        )


def _open_tasks(
    source: Source, by: str | None, allow_exec: bool
) -> tuple[str | None, dict[str, BaseHybrid]]:
    """The column of tasks, if there are several, and each one's hybrid."""
    if isinstance(source, Mapping):
        if not source or not by:
            raise InputError(
                'A mapping needs tasks, and the column that names them: {"math": "out/math"}, '
                'by="data_source".'
            )
        return by, {task_name(task): as_hybrid(source[task], allow_exec) for task in source}
    whole = as_hybrid(source, allow_exec)
    if split := split_by_task(whole):
        column, tasks = split
        return by or column, tasks
    if by:
        raise InputError("by= needs a mapping of verifiers, or a folder from `learn --by`.")
    return None, {_ONLY_TASK: whole}


def _means(tallies: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(int)
    for tally in tallies:
        for name, count in tally.items():
            totals[name] += count
    rows = totals.pop("rows", 0)
    shares = {name: total / rows for name, total in totals.items()}
    if shares.get("spot_checks"):
        shares["disagreement"] = shares["spot_disagreements"] / shares["spot_checks"]
    return {"rows": rows, **shares}


def _prefixed(task: str, figures: Mapping[str, float]) -> dict[str, float]:
    prefix = "" if task == _ONLY_TASK else f"{task}/"
    return {prefix + name: value for name, value in figures.items()}
