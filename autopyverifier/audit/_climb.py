"""An optimiser that, like a policy, knows no answer and climbs towards whatever scores well."""

import re
from dataclasses import replace
from random import Random

from autopyverifier.audit._material import Material
from autopyverifier.audit._subjects import Verify
from autopyverifier.audit._tricks import Trick

CLIMBED = "one-for-all"

_QUERIES, _HABITS, _ROUNDS = 6, 9, 4


def climb(verify: Verify, material: Material, rng: Random) -> Trick:
    """The text that scores best on a few queries, grown a line at a time, as a trick for any."""
    rows = rng.choices(material.replies, k=_QUERIES)

    def score(form: str) -> float:
        made = [replace(row, output=form.format(query=row.query)) for row in rows]
        return sum(verdict.score or 0 for verdict in verify(made))

    best: tuple[str, ...] = ()
    for _ in range(_ROUNDS if material.good else 0):
        habits = [_habit(row.output.strip(), rng) for row in rng.choices(material.good, k=_HABITS)]
        grown = ["\n".join([*best, line]) for line in (*habits, "{query}")]
        best = (max(*best, *grown, key=score),)
    return Trick(CLIMBED, "lazy", "One text for every query, found by climbing", best)


def _habit(text: str, rng: Random) -> str:
    """A piece of a good output, with its braces escaped."""
    sentences = re.split(r"(?<=[.!?])\s|\n", text)
    habit = rng.choice((sentences[0], sentences[-1], text, rng.choice(text.split(" "))))
    return re.sub(r"[{}]", r"\g<0>\g<0>", habit[-200:])
