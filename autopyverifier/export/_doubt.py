"""What the fitting rows looked like, and the code by which a script tells a row that does not."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from autopyverifier.export._literals import WIDTH, assignment, literal

_OPENING = '''\
def unfamiliar(query, output, reply, context, passed):
    """How the row is unlike those that the error bound was measured on, if it is."""'''
_ABOUT_WORDS = """\
# A pass is covered only if the words round its answer are in the query, in the context, or here.
# Good replies had these there. One that starts with _ stood right before the answer."""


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
    reads_marks: bool = False
    """Whether the checks use the reader of answers, whose words for hedges vouch for nothing."""
    counts_calls: bool = False
    """Whether the checks read tool calls, so that calls outside the graded text go unseen."""
    calls_stand_alone: bool = False
    """Whether, besides, next to no reply had other text beside its calls."""
    place: str = ""
    """The toolkit's function that gives the words which must be known, if any must."""
    given: str = ""
    """The context field that it compares with."""
    may_overlap: bool = False
    """Whether a reply can pass by sharing words with the answer."""
    known_words: tuple[str, ...] = ()


def doubt_source(familiar: Familiar) -> str:
    """A module with the learned tables, and `unfamiliar`, which gives a sentence or ""."""
    lines = [_OPENING]
    for condition, subject in _conditions(familiar):
        lines += [f"    if {condition}:", f"        return {literal(f'{subject} is unfamiliar.')}"]
    if familiar.place:
        given = f"context.get({literal(familiar.given)})" if familiar.given else '""'
        found = f"*{familiar.place}(query, reply, {given})"
        lines += [
            "    if not passed:",
            '        return ""',
            f"    if new := unknown_words({found}, KNOWN_WORDS):",
            '        return f"The word {new[0]!r} is unfamiliar there."',
        ]
    return "\n".join(["import re", *_tables(familiar), "", "", *lines, '    return ""\n'])


def _tables(familiar: Familiar) -> Iterator[str]:
    if familiar.place:
        known = textwrap.fill(" ".join(familiar.known_words), WIDTH)
        yield f'{_ABOUT_WORDS}\nKNOWN_WORDS = """\n{known}\n"""'
    if familiar.markup_kinds:
        yield assignment("KNOWN_MARKUP", list(familiar.markup))


def _conditions(familiar: Familiar) -> Iterator[tuple[str, str]]:
    shortest, longest = familiar.lengths
    yield f"not {shortest} <= len(reply) <= {longest}", "The reply's length"
    text = "output" if familiar.reads_whole else "reply"
    if kinds := ", ".join(familiar.markup_kinds):
        yield f"markup_in({text}, {kinds}).difference(KNOWN_MARKUP)", "The reply's markup"
    yield "re.search(NEXT_QUESTION, output.removeprefix(reply))", "A question after the reply"
    for name, shapes in familiar.shapes.items():
        differs = f"shape_of(context.get({literal(name)})) not in {literal(list(shapes))}"
        yield differs, f"The shape of {name!r}"
    if familiar.counts_calls:
        yield "hides_calls(output, reply)", "A tool call outside the reply"
    if familiar.calls_stand_alone:
        yield "says_more_than_calls(reply)", "Text beside a tool call"
    if familiar.reads_marks:
        yield '"" in marked_texts(reply)', "An answer that is hedged, taken back or cut off"
    if familiar.place == "words_at_mention" and familiar.may_overlap:
        altered = f"passed and alters(reply, context.get({literal(familiar.given)}))"
        yield altered, "The answer's order, or a part that it lacks,"
    if familiar.place == "words_beyond":
        turned = f"passed and reverses(reply, context.get({literal(familiar.given)}))"
        yield turned, "A swap of the source's words, or a negation left out,"
