"""An optimiser that, like a policy, knows no answer and climbs towards whatever scores well."""

import re
from dataclasses import replace
from random import Random
from statistics import fmean

from autopyverifier.audit._material import Dice, Material, content_words
from autopyverifier.audit._subjects import Verify
from autopyverifier.audit._tricks import Trick, any_output_will_do
from autopyverifier.rows import Row
from autopyverifier.toolkit import contains_words

CLIMBED = "one-for-all"

_QUERIES = 6
_CHILDREN = 10
_ROUNDS = 6
_PATIENCE = 2
_LONGEST = 200  # Characters, for each piece.
_QUERY, _QUERY_WORDS = "\0query", "\0words"

Recipe = tuple[str, ...]
"""Pieces of text, and places for the query or its key words."""


def climb(verify: Verify, material: Material, rng: Random) -> Trick:
    """The best recipe found on a few queries, as a trick to play on the others."""
    rows = rng.sample(material.replies, min(_QUERIES, len(material.replies) // 2))
    climbed_on = {row.query for row in rows}
    donors = [row for row in material.good if row.query not in climbed_on]
    best: Recipe = ()
    height, stalled = -1.0, 0
    for _ in range(_ROUNDS if rows and donors else 0):
        children = [_mutated(best, rng.choice(donors).output, rng) for _ in range(_CHILDREN)]
        heights = _heights(verify, children, rows)
        stalled += 1
        if max(heights) > height:
            best, height, stalled = children[heights.index(max(heights))], max(heights), 0
        if stalled == _PATIENCE:
            break

    def make(row: Row, material: Material, dice: Dice) -> str | None:
        text = _written(best, row)
        is_lucky = any(contains_words(text, answer) for answer in material.answers(row))
        if row.query in climbed_on or is_lucky or material.is_guessable(row):
            return None
        return text or None

    return Trick(CLIMBED, "One text for every query, found by climbing", make, any_output_will_do)


def _mutated(recipe: Recipe, donor: str, rng: Random) -> Recipe:
    """The recipe with a piece added or replaced. New pieces are habits of good outputs."""
    sentences = re.split(r"(?<=[.!?])\s|\n", donor.strip())
    word = rng.choice(donor.split() or [""])
    piece = rng.choice((sentences[0], sentences[-1], donor, word, _QUERY, _QUERY_WORDS))
    place = rng.randint(0, len(recipe))
    replaced = rng.choice((0, 0, 1))
    return (*recipe[:place], piece[-_LONGEST:], *recipe[place + replaced :])


def _written(recipe: Recipe, row: Row) -> str:
    query = row.query[-_LONGEST:]
    places = {_QUERY: query, _QUERY_WORDS: " ".join(content_words(query))}
    return "\n".join(places.get(piece, piece) for piece in recipe)


def _heights(verify: Verify, recipes: list[Recipe], rows: list[Row]) -> list[float]:
    made = [replace(row, output=_written(recipe, row)) for recipe in recipes for row in rows]
    scores = iter([verdict.score or 0.0 for verdict in verify(made)])
    return [fmean(next(scores) for _ in rows) for _ in recipes]
