"""Search and shrink with Hypothesis: seeded, with no database, and leaving no file behind."""

import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, configuration, find, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky, NoSuchExample, Unsatisfiable

from autopyverifier.audit._changes import ODD_OUTPUTS
from autopyverifier.audit._tricks import Attempt
from autopyverifier.rows import Row

T = TypeVar("T")

_EXAMPLES = 100
_MOST_CALLS = 400
_home = threading.Lock()


def simplest(
    found: Sequence[Attempt],
    make: Callable[[Row, Random], Row | None],
    is_hit: Callable[[Attempt], bool],
    seed: int,
    *,
    trim: bool,
) -> Attempt:
    """The simplest attempt that still hits, from the rows that did. `trim` cuts their outputs."""
    ranked = sorted(found, key=_size)[:10]

    @st.composite
    def candidates(draw: st.DrawFn) -> Attempt | None:
        source = draw(st.sampled_from([attempt.source for attempt in ranked]))
        if trim:
            source = replace(source, output=draw(_excerpts(source.output)))
        row = make(source, draw(st.randoms(use_true_random=False)))
        return Attempt(source, row) if row else None

    shrunk = _find(candidates(), lambda attempt: bool(attempt and is_hit(attempt)), seed)
    return min(shrunk or ranked[0], ranked[0], key=_size)


def odd_outputs(samples: Sequence[str], count: int, seed: int) -> list[str]:
    """The known troublemakers, then any text, and real outputs cut and spliced with them."""
    outputs = dict.fromkeys(ODD_OUTPUTS)

    def collect(output: str) -> bool:
        outputs[output] = None
        return False

    pieces = st.sampled_from(ODD_OUTPUTS) | st.text() | st.sampled_from(samples).flatmap(_excerpts)
    _find(st.lists(pieces, min_size=1, max_size=3).map("".join), collect, seed, count)
    return list(outputs)


def shortest_excerpt(text: str, is_hit: Callable[[str], bool], seed: int) -> str:
    """The shortest part of a text that Hypothesis finds to hit as the whole does."""
    shrunk = _find(_excerpts(text), is_hit, seed)
    return text if shrunk is None else shrunk


def _excerpts(text: str) -> st.SearchStrategy[str]:
    """Runs of the text's words, shrinking towards few words, near its end."""
    tokens = re.findall(r"\s+|\S+", text)

    def excerpt(length: int, skipped: int) -> str:
        end = max(len(tokens) - skipped, length)
        return "".join(tokens[end - length : end])

    sizes = st.integers(0, len(tokens))
    return st.builds(excerpt, sizes, sizes)


def _size(attempt: Attempt) -> tuple[int, int]:
    return len(attempt.row.output), len(attempt.row.query)


def _find(
    strategy: st.SearchStrategy[T], is_hit: Callable[[T], bool], seed: int, tries: int = _EXAMPLES
) -> T | None:
    """The simplest hit. Calls are limited by count, since a time limit would not repeat."""
    known: dict[str, bool] = {}

    def remembered(example: T) -> bool:
        key = repr(example)
        if key not in known and len(known) < tries + _MOST_CALLS:
            known[key] = is_hit(example)
        return known.get(key, False)

    quiet = settings(
        database=None,
        deadline=None,
        derandomize=False,
        max_examples=tries,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    with _temporary_home(), suppress(NoSuchExample, Unsatisfiable, Flaky):
        return find(strategy, remembered, settings=quiet, random=Random(seed))
    return None


@contextmanager
def _temporary_home() -> Iterator[None]:
    """Even with no database, Hypothesis keeps caches in `.hypothesis` in the working folder."""
    with _home, tempfile.TemporaryDirectory() as folder:
        before = vars(configuration).get("__hypothesis_home_directory")
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(before)
