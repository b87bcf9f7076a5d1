"""Run a draft reply on the open rows, for an author who can run commands."""

from collections.abc import Iterator, Mapping

import numpy as np

from autopyverifier.propose import Proposal
from autopyverifier.propose.model import quote_rows
from autopyverifier.rows import Row
from autopyverifier.search._compose import compose
from autopyverifier.search._graph import mistakes
from autopyverifier.search._pool import Pool
from autopyverifier.search.refine._feedback import Feedback
from autopyverifier.search.refine._trials import Probes, Trial, usable
from autopyverifier_sandbox import Sandbox

_ROOM_FOR_A_ROW = 3000  # Characters.


def try_draft(
    files: Mapping[str, str], rows: Mapping[int, Row], sandbox: Sandbox, probes: Probes, shown: int
) -> Iterator[str]:
    """For each file, paragraphs on its faults, figures and holes, and up to `shown` errors."""
    pool = Pool(list(rows.values()), sandbox, seed=0)
    numbers = list(rows)
    feedback = Feedback(pool, np.zeros(len(rows), dtype=bool), numbers)
    for entry in pool.add([Proposal(name, source, "model") for name, source in files.items()]):
        columns = usable(entry.columns)
        rule = compose(pool, len(columns), columns)[0].rule if columns else None
        trial = Trial(entry, rule, probes.slow(pool, rule.checks) if rule else {})
        yield feedback.attempt(trial)
        if rule and (fault := feedback.fault(trial)):
            yield f"It needs repair:\n{fault}"
        if not rule or not rule.checks:
            yield "None of its checks tells good rows from bad."
            continue
        if holes := probes.holes(pool, rule):
            yield "\n- ".join(["Counterexamples that pass:", *holes])
        wrong: list[int] = np.flatnonzero(mistakes(pool, rule)).tolist()
        if wrong:
            yield f"It is wrong on rows {', '.join(str(numbers[row]) for row in wrong)}."
        examples = feedback.examples(wrong[:shown], {entry.proposal.name: rule})
        yield from quote_rows(examples, _ROOM_FOR_A_ROW * shown, least=0)[0]
