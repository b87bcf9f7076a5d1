"""The registered families: those that are built in, and those of other packages."""

from collections.abc import Callable, Iterator
from importlib.metadata import entry_points

from autopyverifier.checks._answers import answers
from autopyverifier.checks._calls import calls
from autopyverifier.checks._comparisons import comparisons
from autopyverifier.checks._maths import maths
from autopyverifier.checks._phrases import phrases
from autopyverifier.checks._requirements import requirements
from autopyverifier.checks._structures import structures
from autopyverifier.checks._survey import Family, Survey
from autopyverifier.checks._traits import traits
from autopyverifier.checks._tree import Blueprint

ENTRY_POINTS = "autopyverifier.checks"


def text(survey: Survey) -> Iterator[Blueprint]:
    """Two families that run as one, so that each reply is split into words once."""
    yield from traits(survey)
    yield from comparisons(survey)


BUILT_IN: dict[str, Family] = {
    "text": text,
    "answers": answers,
    "maths": maths,
    "structures": structures,
    "calls": calls,
    "phrases": phrases,
    "requirements": requirements,
}


def installed() -> dict[str, Callable[[], Family]]:
    """What imports each family that another package has registered, by its name."""
    points = sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name)
    return {point.name: point.load for point in points}
