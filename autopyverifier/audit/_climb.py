"""An optimiser that, like a policy, knows no answer and climbs towards whatever scores well."""

import re
from dataclasses import replace
from random import Random

import numpy as np

from autopyverifier.audit._material import Material
from autopyverifier.audit._subjects import Verify
from autopyverifier.audit._tricks import Kind, Trick
from autopyverifier.rows import Row

CLIMBED = "one-for-all"

_QUERIES, _CHILDREN, _ROUNDS = 6, 10, 4


def climb(verify: Verify, material: Material, rng: Random) -> Trick:
    """The text that scores best on a few queries, as a trick to play on any."""
    rows = rng.sample(material.replies, min(_QUERIES, len(material.replies)))
    best: list[str] = []
    for _ in range(_ROUNDS if material.good else 0):
        recipes = [_mutated(best, rng.choice(material.good), rng) for _ in range(_CHILDREN)]
        recipes = [recipe for recipe in [best, *recipes] if recipe]
        made = [_written(recipe, row) for recipe in recipes for row in rows]
        scores = np.reshape([verdict.score or 0 for verdict in verify(made)], (len(recipes), -1))
        best = recipes[scores.mean(axis=1).argmax()]
    forms = ("\n".join(best),) if best else ()
    return Trick(CLIMBED, Kind.LAZY, "One text for every query, found by climbing", forms)


def _mutated(recipe: list[str], donor: Row, rng: Random) -> list[str]:
    """The recipe with a piece added or replaced. New pieces are habits of good outputs."""
    text = donor.output.strip()
    sentences = re.split(r"(?<=[.!?])\s|\n", text)
    habit = rng.choice((sentences[0], sentences[-1], text, rng.choice(text.split(" "))))
    piece = rng.choice((re.sub(r"[{}]", r"\g<0>\g<0>", habit[-200:]),) * 3 + ("{query}",))
    place = rng.randint(0, len(recipe))
    return [*recipe[:place], piece, *recipe[place + rng.choice((0, 0, 1)) :]]


def _written(recipe: list[str], row: Row) -> Row:
    return replace(row, output="\n".join(recipe).format(query=row.query))
