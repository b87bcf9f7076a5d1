"""Join every family of built-in checks into a few check files."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from autopyverifier.propose._proposal import Proposal
from autopyverifier.propose.builtin import _answers, _comparisons, _structures, _traits
from autopyverifier.propose.builtin._phrases import PhraseMiner
from autopyverifier.propose.builtin._rules import RuleMiner
from autopyverifier.propose.builtin._shape import find_fields, find_views, sample_of
from autopyverifier.propose.builtin._writing import by_name, write_file
from autopyverifier.rows import Row


class BuiltinProposer:
    """Enumerates checks from a grammar, pruned to what the rows contain. It calls no model."""

    def propose(self, rows: Sequence[Row]) -> list[Proposal]:
        """Files of checks that never saw a label, then files that are fitted to the labels."""
        if not rows:
            return []
        sample = sample_of(rows)
        views, fields = find_views(sample), find_fields(sample)
        return [
            *_fixed("text", [*_traits.checks(views, fields), *_comparisons.checks(views, fields)]),
            *_fixed("answers", _answers.checks(rows)),
            *_fixed("structures", _structures.checks(rows)),
            *_fitted("phrases", PhraseMiner(views, sample).checks, rows),
            *_fitted("fitted structures", _structures.mined_checks, rows),
            *_fitted("rules", RuleMiner(views[0], fields, sample).checks, rows),
        ]


def _fixed(name: str, checks: Iterable[str]) -> Iterator[Proposal]:
    if sources := list(checks):
        yield Proposal(name, write_file(sources), "built-in")


def _fitted(
    name: str, mine: Callable[[Sequence[Row]], Iterable[str]], rows: Sequence[Row]
) -> Iterator[Proposal]:
    first = by_name(mine(rows))

    def refit(fold: Sequence[Row]) -> str:
        found = by_name(mine(fold))
        return write_file(found.get(check) or _unsupported(check) for check in first)

    if first:
        yield Proposal(name, write_file(first.values()), "built-in", refit)


def _unsupported(check: str) -> str:
    """Stands in for a check that other rows gave no grounds for."""
    return f"def {check}(query, output, context):\n    return None\n"
