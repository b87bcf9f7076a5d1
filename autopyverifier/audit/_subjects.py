"""What can be audited: a verifier's script, or anyone's check file."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from autopyverifier.errors import InputError
from autopyverifier.export import (
    Card,
    Check,
    DecisionList,
    Module,
    Rule,
    SourceError,
    Step,
    Symbol,
    link,
)
from autopyverifier.llm import map_in_order
from autopyverifier.propose import Proposal
from autopyverifier.rows import Row
from autopyverifier.search import Pool, compose, reply_in, rule_scores
from autopyverifier.verifier import Sandboxed, Verdict, no_verdict
from autopyverifier_sandbox import Failure, LoadError, Sandbox

Verify = Callable[[Sequence[Row]], list[Verdict]]
"""Gives each row's verdict."""

_ENOUGH_OF_EACH = 10
_ALL_VALUES = """
AUDITED = list(zip([{}], {}))
def audited_values(query, reply, output, context):
    return [check(query, output if whole else reply, context) for check, whole in AUDITED]
"""


def streamed(subject: Any) -> Verify:
    """For a verifier, or for a judge of one row, whose judgement holds its verdict."""
    if hasattr(subject, "stream"):
        return lambda rows: [verdict for _, verdict in subject.stream(rows)]
    return lambda rows: [each.verdict for each in map_in_order(subject, rows, subject.concurrency)]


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
    """A script with `verify`, or a file of checks, which only ever runs in the sandbox.

    `card` is the one that `learn` wrote with it, if any.
    """

    def __init__(
        self, source: str, name: str, *, allow_exec: bool = False, card: Card | None = None
    ) -> None:
        self._source, self._name, self._allow_exec = source, name, allow_exec
        self.card = card
        try:
            self.module = Module(source)
        except SourceError as error:
            raise InputError(f"{name} cannot be loaded: {error}") from None
        is_script = _is_script(self.module)
        self._checks = [
            Check(Symbol(self.module, function), "", "file", name, False, False)
            for function in (() if is_script else self.module.functions("check_"))
        ]
        tests = tuple(Step(check, True, 0.5, False, 0.0) for check in self._checks)
        self._rule = Rule(DecisionList(tests, 1.0), 0.5)
        self.rule = "every check that applies must be true, or at least 0.5" if tests else None
        """For a check file, how its checks become a verdict."""
        if not is_script and not self._checks:
            raise InputError(
                f"{name} has nothing to audit. Name a verifier written by `learn`, or a file with "
                "a top-level `def check_NAME(query, output, context)`."
            )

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
        columns = [column for column in entry.columns if not column.check.reads_whole]
        passed = ~np.any([column.values < 0.5 for column in columns], axis=0)
        if all(column.check.is_boolean for column in columns) and passed[good].mean() >= 0.5:
            return
        rule = compose(pool, max_checks=6)[0].rule
        if rule.checks:
            used = {check.name: check for check in rule.checks}
            self._rule = rule
            self.rule = f"a rule fitted to the labels ({rule.kind}: {', '.join(used)})"
            self._checks = [used.get(column.check.name, column.check) for column in columns]

    @contextmanager
    def running(self, hash_seed: int) -> Iterator[Verify]:
        with Sandbox(hash_seed=hash_seed, allow_exec=self._allow_exec) as sandbox:
            if not self._checks:
                engine = Sandboxed(self._source, self._name, sandbox)
                yield lambda rows: list(engine.many(row.arguments for row in rows))
            else:
                yield checks_verifier(sandbox, self._checks, self._rule)


def checks_verifier(sandbox: Sandbox, checks: Sequence[Check], rule: Rule) -> Verify:
    """A rule's verdicts, with its checks' values as reasons. It stays loaded for many batches."""
    linked = link([check.symbol for check in checks], ["AUDITED", "audited_values", "list", "zip"])
    wholes = [check.reads_whole for check in checks]
    source = linked.source + _ALL_VALUES.format(", ".join(linked.names), wholes)

    def located(message: str) -> str:
        return linked.relocate(message, checks[0].symbol.module) if checks else message

    try:
        function = sandbox.load(source, "audited_values")
    except LoadError as error:
        raise InputError(f"{checks[0].proposal} cannot be loaded: {located(str(error))}") from None

    def verdict(result: Any) -> Verdict:
        if isinstance(result, Failure):
            return no_verdict(located(result.message))
        values, shown = dict(zip(checks, result, strict=True)), []
        for check, value in values.items():
            if not (value is None or (isinstance(value, int | float) and abs(value) < math.inf)):
                return no_verdict(f"{check.name} gave {value!r:.40}, not a bool, a number or None")
            shown.append(f"{check.name}: {round(value, 6) if isinstance(value, float) else value}")
        score = rule_scores(rule, lambda check: np.array([values[check]], dtype=float), 1).item()
        return Verdict(score >= rule.pass_at, score, False, "; ".join(shown))

    def verify(rows: Sequence[Row]) -> list[Verdict]:
        calls = ((row.query, reply_in(row), row.output, row.context) for row in rows)
        return list(map(verdict, function.map(calls)))

    return verify
