"""What can be audited: a verifier's script, or anyone's check file."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from autopyverifier.errors import InputError
from autopyverifier.export import Module, Rule, SourceError, Symbol, link
from autopyverifier.propose import Proposal
from autopyverifier.rows import Row
from autopyverifier.search import Pool, compose, rule_scores
from autopyverifier.verifier import Sandboxed, Verdict, no_verdict
from autopyverifier_sandbox import Failure, LoadError, Sandbox

Verify = Callable[[Sequence[Row]], list[Verdict]]
"""Gives each row's verdict."""

_ENOUGH_OF_EACH = 10
_ALL_VALUES = """
def audited_values(query, output, context):
    return [check(query, output, context) for check in ({},)]
"""


class Streams(Protocol):
    """A verifier, a hybrid or a judge."""

    def stream(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Any]]: ...


def streamed(subject: Streams) -> Verify:
    """A judge streams scorecards, which hold their verdicts."""
    return lambda rows: [getattr(result, "verdict", result) for _, result in subject.stream(rows)]


def is_check_file(source: str) -> bool:
    """Whether the source is neither a verifier's script nor a bundle in the paper's format."""
    try:
        module = Module(source)
    except SourceError:
        return True
    return not _is_script(module) and not module.defining("VERIFIER_SPECS")


def _is_script(module: Module) -> bool:
    """A check file may have a helper called `verify` too, but a script's checks are optional."""
    is_plain = not module.defining("Verdict") and module.functions("check_")
    return bool(module.defining("verify")) and not is_plain


class Code:
    """A script with `verify`, or a file of checks, which only ever runs in the sandbox."""

    def __init__(self, source: str, name: str, *, allow_exec: bool = False) -> None:
        self._source, self._name, self._allow_exec = source, name, allow_exec
        try:
            self._module = Module(source)
        except SourceError as error:
            raise InputError(f"{name} cannot be loaded: {error}") from None
        is_script = _is_script(self._module)
        self._checks = [] if is_script else list(self._module.functions("check_"))
        self._rule: Rule | None = None
        if not is_script and not self._checks:
            raise InputError(
                f"{name} has nothing to audit. Name a verifier written by `learn`, or a file with "
                "a top-level `def check_NAME(query, output, context)`."
            )

    @property
    def rule(self) -> str | None:
        """For a check file, how its checks become a verdict."""
        if self._rule:
            used = ", ".join(check.name for check in self._rule.checks)
            return f"a rule fitted to the labels ({self._rule.kind}: {used})"
        return "every check that applies must be true, or at least 0.5" if self._checks else None

    def fit(self, rows: Sequence[Row], seed: int) -> None:
        """Learn how to join a file's checks, unless they are plain tests that good rows pass."""
        good = np.array([row.label == 1 for row in rows])
        if not self._checks or min(good.sum(), (~good).sum()) < _ENOUGH_OF_EACH:
            return
        with Sandbox(allow_exec=self._allow_exec) as sandbox:
            pool = Pool(rows, sandbox, seed)
            (entry,) = pool.add([Proposal(self._name, self._source, "file")])
        if entry.error:
            raise InputError(f"{self._name} cannot be loaded: {entry.error}")
        passed = ~np.any([column.values < 0.5 for column in entry.columns], axis=0)
        if not all(c.check.is_boolean for c in entry.columns) or passed[good].mean() < 0.5:
            rule = compose(pool, max_checks=6)[0].rule
            self._rule = rule if rule.checks else None

    @contextmanager
    def running(self, hash_seed: int = 0) -> Iterator[Verify]:
        with Sandbox(hash_seed=hash_seed, allow_exec=self._allow_exec) as sandbox:
            if self._checks:
                yield self._load_checks(sandbox)
            else:
                engine = Sandboxed(self._source, self._name, sandbox)
                yield lambda rows: list(engine.many(row.arguments for row in rows))

    def _load_checks(self, sandbox: Sandbox) -> Verify:
        linked = link([Symbol(self._module, name) for name in self._checks], ["audited_values"])
        source = linked.source + _ALL_VALUES.format(", ".join(linked.names))
        try:
            function = sandbox.load(source, "audited_values")
        except LoadError as error:
            problem = linked.relocate(str(error), self._module)
            raise InputError(f"{self._name} cannot be loaded: {problem}") from None

        def read(result: Any) -> Verdict:
            if isinstance(result, Failure):
                return no_verdict(linked.relocate(result.message, self._module))
            return self._join(dict(zip(self._checks, result, strict=True)))

        return lambda rows: [read(result) for result in function.map(r.arguments for r in rows)]

    def _join(self, values: dict[str, Any]) -> Verdict:
        for name, value in values.items():
            if value is not None and not (isinstance(value, int | float) and abs(value) < math.inf):
                return no_verdict(f"{name} returned {value!r:.40}, not a bool, a number or None")
        if self._rule:
            scores = rule_scores(self._rule, lambda c: np.array([values[c.name]], dtype=float), 1)
            score, pass_at = float(scores[0]), self._rule.pass_at
        else:
            score, pass_at = float(all(v is None or v >= 0.5 for v in values.values())), 0.5
        shown = (f"{n}: {round(v, 6) if isinstance(v, float) else v}" for n, v in values.items())
        return Verdict(score >= pass_at, score, False, "; ".join(shown))
