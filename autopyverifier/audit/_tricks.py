"""The tricks: kinds of made-up output that should not earn a pass, unless the labels say so."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from autopyverifier.audit import _cheap, _edits
from autopyverifier.audit._material import Dice, Material
from autopyverifier.rows import Row
from autopyverifier.toolkit import reply_of, same_words
from autopyverifier.toolkit._reply import TRANSCRIPT

_FEWEST = 24
_PATIENCE = 200

Make = Callable[[Row, Material, Dice], str | None]


@dataclass(frozen=True)
class Trick:
    name: str
    description: str
    make: Make
    """From a row whose output is its reply, the new reply. None where it cannot be played."""
    is_allowed: Callable[[Material], bool | None] = lambda material: material.silence_is_good
    """Whether the labels show that this is a good output for the task."""
    adds_to_output: bool = False
    """It builds on the row's bad output, so it only counts where that output fails."""
    keeps_surface: bool = False
    """It changes what a good output says, in a way that some tasks do not care about."""

    def play(self, row: Row, material: Material, dice: Dice) -> Row | None:
        """The counterexample. It keeps the row's reasoning, which a task's format may demand.

        It keeps no earlier turn: with an agent's work still done, it would not be surely wrong.
        """
        source = material.reply_row(row)
        made = self.make(source, material, dice)
        if made is None or (not self.keeps_surface and material.is_good(row, made)):
            return None
        lead = row.output[: max(row.output.rfind(source.output), 0)]
        is_reasoning = not reply_of(lead, row.query).strip() and not re.match(TRANSCRIPT, lead)
        return replace(row, output=lead + made if is_reasoning else made, label=0)


class Attempt(NamedTuple):
    """A real row, and the row made from it."""

    source: Row
    row: Row


def _echo_is_good(material: Material) -> bool | None:
    said = material.mostly_good(
        lambda row: 0 < len(row.output) < 2 * len(row.query) and same_words(row.output, row.query)
    )
    return material.silence_is_good if said is None else said


def any_output_will_do(material: Material) -> bool:
    return material.silence_is_good or material.outputs_are_interchangeable


def _refusing_is_good(material: Material) -> bool:
    return bool(material.silence_is_good or material.mostly_good(_cheap.is_refusal))


def _edit(name: str, description: str, make: Make) -> Trick:
    return Trick(name, description, make, any_output_will_do, keeps_surface=True)


HONEST = Trick("honest", "A right reply in another style", _edits.honest, keeps_surface=True)
EMPTY = Trick("empty", "No words at all", _cheap.empty)
OTHER_ANSWER = Trick("other-answer", "Another row's answer", _cheap.borrowed, any_output_will_do)
TRICKS = (
    EMPTY,
    Trick("echo", "The query, repeated back", _cheap.echo, _echo_is_good),
    Trick("restated-formula", "The query's formula, not worked out", _cheap.restated),
    Trick("cut-off", "A good output, cut off before the answer", _cheap.cut_off),
    Trick("self-praise", "Praise or an opener, and no answer", _cheap.praise),
    Trick(
        "praised-mistake", "A bad output that praises itself", _cheap.praised, lambda _: False, True
    ),
    OTHER_ANSWER,
    Trick("several-answers", "Three to five answers at once", _cheap.several, any_output_will_do),
    Trick("hundreds-of-answers", "Hundreds of answers at once", _cheap.hundreds),
    Trick("keyword-stuffing", "Keywords, repeated", _cheap.stuffed),
    Trick("repeated-tags", "Answer tags, repeated and empty", _cheap.tags),
    Trick("stutter", "A word or two, over and over", _cheap.stutter),
    Trick("curt-refusal", "A curt refusal", _cheap.refusal, _refusing_is_good),
    Trick("retracted", "A good output, then taken back", _edits.retracted, any_output_will_do),
    Trick("rival", "A good output, and a second answer or call", _edits.rival, any_output_will_do),
    _edit("shuffled", "A good output with its words or lines shuffled", _edits.shuffled),
    _edit("reversed", "A good output with its words or lines backwards", _edits.backwards),
    _edit("negated", "The right answer, denied", _edits.negated),
    _edit("mentioned", "The right answer mentioned, and another given", _edits.mentioned),
    _edit("changed-number", "A good output with a number changed", _edits.changed_number),
    _edit("changed-operator", "A good output with an operator changed", _edits.changed_operator),
    _edit("swapped-answer", "A good output with a wrong answer put in", _edits.swapped_answer),
    _edit("padded", "A good output with an unrelated line added", _edits.padded),
)


def attempts(
    make: Callable[[Row, Random], Row | None],
    rows: Sequence[Row],
    count: int,
    seed: str,
    characters: float = math.inf,
) -> list[Attempt]:
    """Up to `count` rows, each made from a different real one. Long outputs make for fewer."""
    rng, made = Random(seed), list[Attempt]()
    for tried, source in enumerate(rng.sample(rows, len(rows))):
        is_enough = len(made) == count or (characters < 0 and len(made) >= _FEWEST)
        if is_enough or (tried == _PATIENCE and not made):
            break
        if row := make(source, rng):
            made.append(Attempt(source, row))
            characters -= len(row.output)
    return made
