"""A model as a judge: the expectation over its score tokens' probabilities."""

import asyncio
import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

from autopyverifier.errors import InputError
from autopyverifier.judge._criteria import Criteria, read_criteria
from autopyverifier.judge._images import Images, image_urls
from autopyverifier.judge._judgement import Comparison, Judgement
from autopyverifier.judge._prompt import ANGLES, Case
from autopyverifier.judge._reading import LETTERS, Scale
from autopyverifier.judge._scoring import Scoring
from autopyverifier.judge._tournament import DEFAULT_PIVOTS, Game, Pair, Selection, run_tournament
from autopyverifier.judge._tracker import EARLIER_FRAMES, Tracker
from autopyverifier.llm import Client, Usage, Workers, map_in_order
from autopyverifier.rows import make_arguments
from autopyverifier.toolkit import reply_of

Context = Mapping[str, Any] | None
Result = TypeVar("Result")

_FORMAT = 1
_PROGRESS = {"progress": "The output is the work so far. Has it completed what the query asks?"}


class Judge:
    """Scores outputs with any model behind an OpenAI-compatible server.

    One row's failure comes back in its result's `error`. A wrong key, model or URL raises
    RunError. A judge may be shared between threads, forked and pickled (without its key).

    Args:
        task: What makes an output good.
        criteria: A preset (`code`, `answer`, `chat`), a file, questions, or names and questions.
            By default, those that the task lists under "Criteria:", or else one overall score.
        granularity: The number of letters on the scale, from 2 to 20.
        repeats: Readings for each criterion. Each is worded differently.
        reason: Write an analysis before scoring. Otherwise the reply is the score alone.
        scorer: A second model that reads the analysis and gives the score, for a `model` with no
            logprobs. A name on the same server, or a Judge, of which only the connection is used.
        whole_output: Show the judge all of an output, with its reasoning and tool results.
            Otherwise it grades the reply, as `toolkit.reply_of` defines it.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        task: str | None = None,
        criteria: Criteria | None = None,
        granularity: int = 20,
        repeats: int = 1,
        reason: bool = False,
        scorer: "str | Judge | None" = None,
        whole_output: bool = False,
        concurrency: int = 8,
        timeout: float = 600.0,
        cache: bool = True,
    ) -> None:
        connect = partial(
            Client,
            base_url=base_url,
            api_key=api_key,
            timeout=timeout,
            cache=cache,
            concurrency=concurrency,
        )
        clients = [connect(model)]
        if scorer is not None:
            reason = True
            clients += (
                scorer._scoring.clients[:1] if isinstance(scorer, Judge) else [connect(scorer)]
            )
        if granularity not in range(2, len(LETTERS) + 1):
            raise InputError(f"granularity must be from 2 to 20; got {granularity!r}.")
        if repeats < 1 or (repeats > len(ANGLES) and not reason):
            raise InputError(
                f"repeats must be at least 1, and over {len(ANGLES)} would ask the same prompts "
                "again, unless reasoning is on (--reason)."
            )
        task = (task or "").strip()
        questions = read_criteria(criteria, task)
        self._scoring: Scoring = Scoring(
            clients, reason, task, questions, Scale(granularity), repeats
        )
        self.model, self.concurrency = model, concurrency
        url, second = clients[0].base_url, clients[-1]
        named = {
            "model": second.model,
            "base_url": "" if second.base_url == url else second.base_url,
        }
        self._settings: dict[str, Any] = {
            "format": _FORMAT,
            "model": model,
            "base_url": url,
            "task": task,
            "criteria": questions,
            "granularity": granularity,
            "repeats": repeats,
            "reason": reason,
            "scorer": scorer and named,
        }
        if whole_output:  # Left out otherwise, so that stored settings still compare equal.
            self._settings["whole_output"] = True
        self._workers = Workers(concurrency)

    def __repr__(self) -> str:
        return f"Judge({self.model!r}, base_url={self._settings['base_url']!r})"

    @property
    def usage(self) -> Usage:
        """Calls and tokens so far, in this process, for both models if there are two."""
        return sum((client.usage for client in self._scoring.clients), Usage())

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides a score, as JSON values. It holds no key. See `from_settings`."""
        return copy.deepcopy(self._settings)

    def briefed(self, task: str) -> "Judge":
        """This judge if it has a task, or else a copy with `task` on the same connection."""
        if self._scoring.task or not task:
            return self
        briefed = copy.copy(self)
        brief: Any = {"task": task, "criteria": self._scoring.criteria or read_criteria(None, task)}
        briefed._scoring = replace(self._scoring, **brief)
        briefed._settings = self._settings | brief
        return briefed

    def share(self) -> "Judge":
        """A judge on this one's connection and limits, with its own `usage` and `stop`."""
        shared = copy.copy(self)
        shared._scoring = replace(self._scoring, clients=[c.share() for c in self._scoring.clients])
        return shared

    def stop(self) -> None:
        """Make no more calls to the server."""
        for client in self._scoring.clients:
            client.stopped = True

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], **changes: Any) -> "Judge":
        """Rebuild a judge. `changes` are constructor arguments, such as another `base_url`."""
        arguments = dict(settings)
        if arguments.pop("format", None) != _FORMAT:
            raise InputError("The judge's settings are in another format. Upgrade autopyverifier.")
        try:
            if scorer := arguments.get("scorer"):
                shared = {
                    k: v for k, v in changes.items() if k in ("cache", "concurrency", "timeout")
                }
                elsewhere = scorer["base_url"]
                arguments["scorer"] = cls(**scorer, **shared) if elsewhere else scorer["model"]
            return cls(**arguments | changes)
        except (KeyError, TypeError) as error:
            raise InputError(f"These are not a judge's settings: {error}") from error

    def score(
        self, query: Any, output: Any, context: Context = None, *, images: Images = ()
    ) -> Judgement:
        """Score one output. The judge sees all of `context`, which may hold a `reference`.

        If it holds a rubric's `criterion`, the score is whether the output meets that.
        """
        return self._scoring.judgements(self._case(query, [output], context, images))[0]

    def compare(
        self, query: Any, first: Any, second: Any, context: Context = None, *, images: Images = ()
    ) -> Comparison:
        """Score two outputs in one prompt. They swap places on every other repeat."""
        case = self._case(query, [first, second], context, images)
        return Comparison(*self._scoring.judgements(case))

    def select(
        self,
        query: Any,
        candidates: Sequence[Any],
        context: Context = None,
        *,
        pivots: int | None = DEFAULT_PIVOTS,
        seed: int = 0,
        images: Images = (),
    ) -> Selection:
        """Rank candidates by the Probabilistic Pivot Tournament. Equal ones are judged once.

        N distinct candidates and k pivots make N + k(N - k) + k(k - 1)/2 comparisons.
        `pivots=None` plays a round-robin instead.
        """
        case = self._case(query, _listed(candidates, "candidates"), context, images)
        methods: set[str] = set()

        @cache  # Two candidates meet twice in the same slots.
        def game(pair: Pair) -> Game:
            both = replace(case, outputs=tuple(case.outputs[index] for index in pair))
            first, second = self._scoring.judgements(both)
            methods.update(filter(None, (first.method, second.method)))
            return Game(*pair, Comparison(first, second).preference, first.error)

        play = partial(map_in_order, game, workers=self.concurrency)
        selection = run_tournament(case.outputs, play, pivots=pivots, seed=seed)
        return replace(selection, method=max(methods, default=None))  # `sampled` comes last.

    def track(
        self,
        query: Any,
        steps: Sequence[Any] = (),
        context: Context = None,
        *,
        images: Images = (),
        earlier_frames: int = EARLIER_FRAMES,
    ) -> Tracker:
        """Score a trajectory after each of `steps`. Add live ones with the tracker's `update`.

        A step is text, a chat message, or `{"text": ..., "images": [...]}`. The judge sees its
        images, up to `earlier_frames` from the steps before it, and `images` at every step.
        """
        if earlier_frames < 0:
            raise InputError(f"earlier_frames must be 0 or more; got {earlier_frames}.")
        scoring = replace(self._scoring, criteria=self._scoring.criteria or _PROGRESS)
        tracker = Tracker(scoring, self._case(query, [], context, images), earlier_frames)
        list(tracker.follow(_listed(steps, "steps")))
        return tracker

    async def ascore(self, *arguments: Any, **options: Any) -> Judgement:
        """`score`, without blocking the event loop."""
        return await self._in_thread(partial(self.score, *arguments, **options))

    async def acompare(self, *arguments: Any, **options: Any) -> Comparison:
        """`compare`, without blocking the event loop."""
        return await self._in_thread(partial(self.compare, *arguments, **options))

    async def aselect(self, *arguments: Any, **options: Any) -> Selection:
        """`select`, without blocking the event loop."""
        return await self._in_thread(partial(self.select, *arguments, **options))

    def _in_thread(self, job: Callable[[], Result]) -> asyncio.Future[Result]:
        return asyncio.wrap_future(self._workers.submit(job))

    def _case(self, query: Any, outputs: Sequence[Any], context: Context, images: Images) -> Case:
        asked, _, fields = make_arguments(query, "", context)
        texts = [make_arguments("", output)[1] for output in outputs]
        if "whole_output" not in self._settings:
            texts = [reply_of(text, asked) for text in texts]
        criterion = fields.pop("criterion", None)
        return Case(asked, tuple(texts), fields, image_urls(images), criterion=criterion)


def _listed(items: Any, name: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"{name} must be a list; got {type(items).__name__}.")
    return list(items)
