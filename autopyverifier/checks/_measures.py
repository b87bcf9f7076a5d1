"""What a requirement might count: units of any text, and marks and scripts that the rows have."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from autopyverifier.toolkit._requirements import letter_kinds

UNITS = (
    *("words", "word parts", "sentences", "paragraphs", "lines", "characters", "bullets"),
    *("numbered items", "numbers", "capital words", "JSON values"),
)
_MAX_MARKS = 8
_MAX_WORDS = 4
_CLOSING = dict(zip("([{<«“‘「『【（", ")]}>»”’」』】）", strict=True))


def measures(replies: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    """What is worth counting in the replies to one kind of requirement, most usual first.

    Marks and words are those whose use differs most between these replies and the others.
    """
    yield from UNITS
    kinds = _shares(letter_kinds(reply).keys() for reply in replies)
    for kind in ("capital", "small", "accented", *sorted(kinds, key=kinds.__getitem__)[::-1]):
        yield f"{kind} letters"
    ours, theirs = _shares(map(_marks, replies)), _shares(map(_marks, others))
    gaps = {mark: abs(ours.get(mark, 0) - theirs.get(mark, 0)) for mark in ours}
    telling = sorted(gaps, key=gaps.__getitem__, reverse=True)[:_MAX_MARKS]
    for mark in sorted(telling, key=lambda mark: (mark[0] not in _CLOSING, -len(mark))):
        closing = _CLOSING.get(mark[0], mark[0]) * len(mark)
        if closing != mark or mark[0] in "*_`\"'~$|":
            yield f"spans {mark} {closing}"
            yield f"wrappers {mark} {closing}"
        if len(mark) > 2:
            yield f"parts {mark}"
        yield f"marks {mark}"
    ours, theirs = _shares(map(_words, replies)), _shares(map(_words, others))
    excess = {word: ours[word] - 3 * theirs.get(word, 0) for word in ours}
    typical = [word for word in excess if excess[word] >= 0.3]
    if typical:
        yield "any " + " ".join(sorted(typical, key=ours.__getitem__)[::-1][:_MAX_WORDS])


def _marks(reply: str) -> set[str]:
    """Each sign that is no letter or digit, alone and in the runs that it comes in."""
    runs = {run[0] for run in re.finditer(r"([^\w\s])\1{0,7}", reply)}
    return runs | {run[0] for run in runs}


def _words(reply: str) -> set[str]:
    return set(re.findall(r"\b[^\W\d]{1,15}\b", reply.lower()))


def _shares(found: Iterable[Iterable[str]]) -> dict[str, float]:
    """The share of the sets that hold each thing."""
    sets = list(found)
    counts = Counter(thing for things in sets for thing in things)
    return {thing: counts[thing] / len(sets) for thing in sorted(counts)}
