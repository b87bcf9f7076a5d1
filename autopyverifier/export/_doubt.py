"""What the fitting rows looked like, and the code by which a script tells a row that does not."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from autopyverifier.export._literals import WIDTH, assignment, literal

_OPENING = '''\
def unfamiliar(query, output, reply, context, passed):
    """How the row is unlike those that the error bound was measured on, if it is."""'''
_KNOWN_WORDS = '''\
# A pass is covered only if the words round its answer are in the query, in the context, or here.
# Good replies had these there. One that starts with _ stood right before the answer.
KNOWN_WORDS = """
{}
"""'''
_UNKNOWN_WORD = """\
    if not passed:
        return ""
    if new := unknown_words(*{}(query, reply, {}), KNOWN_WORDS):
        return f"The word {{new[0]!r}} is unfamiliar there.\""""
_SIGNS = {
    "hidden call": ("hides_calls(output, reply)", "A tool call outside the reply"),
    "text beside calls": ("says_more_than_calls(reply)", "Text beside a tool call"),
    "hedge": ('"" in marked_texts(reply)', "An answer that is hedged, taken back or cut off"),
    "altered": ("passed and alters(reply, {})", "The answer's order, or a part that it lacks,"),
    "reversed": (
        "passed and reverses(reply, {})",
        "A swap of the source's words, or a negation left out,",
    ),
}


@dataclass(frozen=True)
class Familiar:
    """What the fitting rows looked like. The bound says nothing about other rows."""

    lengths: tuple[int, int]
    """Of the reply."""
    needs: tuple[str, ...] = ()
    """Context fields that the checks read and that next to every row had."""
    may_be_empty: tuple[str, ...] = ()
    """Those of them in which an empty list has a meaning."""
    shapes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The shapes of each context field that the checks read."""
    markup_kinds: Sequence[str] = ()
    """The toolkit's patterns for the kinds of markup that the rows kept to."""
    markup: Sequence[str] = ()
    """What they had of those."""
    reads_whole: bool = False
    """Whether the markup is that of whole outputs."""
    reader: str = "reply_of"
    """The toolkit's function that gives the text to grade, from an output and a query."""
    signs: Sequence[str] = ()
    """The keys of those other signs of an unfamiliar row that suit the rule."""
    place: str = ""
    """The toolkit's function that gives the words which must be known, if any must."""
    given: str = ""
    """The context field that it compares with."""
    known_words: tuple[str, ...] = ()


def doubt_source(familiar: Familiar) -> str:
    """A module with the learned tables, and `unfamiliar`, which gives a sentence or ""."""
    given = f"context.get({literal(familiar.given)})" if familiar.given else '""'
    tables, lines = ["import re"], [_OPENING]
    for condition, subject in _conditions(familiar, given):
        lines += [f"    if {condition}:", f"        return {literal(f'{subject} is unfamiliar.')}"]
    if familiar.place:
        tables.append(_KNOWN_WORDS.format(textwrap.fill(" ".join(familiar.known_words), WIDTH)))
        lines.append(_UNKNOWN_WORD.format(familiar.place, given))
    if familiar.markup_kinds:
        tables.append(assignment("KNOWN_MARKUP", list(familiar.markup)))
    return "\n".join([*tables, "", "", *lines, '    return ""\n'])


def _conditions(familiar: Familiar, given: str) -> Iterator[tuple[str, str]]:
    yield "not {} <= len(reply) <= {}".format(*familiar.lengths), "The reply's length"
    text = "output" if familiar.reads_whole else "reply"
    if kinds := " + ".join(familiar.markup_kinds):
        yield f"markup_in({text}, {kinds}).difference(KNOWN_MARKUP)", "The reply's markup"
    yield "re.search(NEXT_QUESTION, output.removeprefix(reply))", "A question after the reply"
    for name, shapes in familiar.shapes.items():
        differs = f"shape_of(context.get({literal(name)})) not in {literal(list(shapes))}"
        yield differs, f"The shape of {name!r}"
    for condition, subject in map(_SIGNS.__getitem__, familiar.signs):
        yield condition.format(given), subject
