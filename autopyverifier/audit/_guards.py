"""The guards that `learn` may add. Each is a few lines that fail one kind of cheap output."""

import json
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

_HEAD = """\
import re

from autopyverifier.toolkit import after_thinking, contains_words, is_json, joined
from autopyverifier.toolkit import json_spans, key_words, operation_count, stated_answer, texts
"""


@dataclass(frozen=True)
class Guard:
    """A measure of an output, which must stay within a limit that the labels choose."""

    name: str
    summary: str
    body: str
    """Its last line is the measure. `ANSWERS` stands for the field that holds the answers."""
    limits: tuple[float, ...] = ()
    """From loose to strict. With none, the measure is itself true for an output that may pass."""
    margin: float = 1.0
    """A good output within this factor of the limit counts as lost: the next one may be past it."""

    def source(self, field: str | None, limit: float | None = None) -> str:
        """The check. Without a limit it returns the measure."""
        body = self.body.replace("ANSWERS", f"context.get({json.dumps(field)})")
        *steps, measure = textwrap.dedent(body).strip().split("\n")
        result = f"return {measure}" if limit is None else f"return {measure} <= {limit}"
        lines = [f'"""{self.summary.format(limit)}"""', *steps, result]
        head = f"def check_{self.name}(query, output, context):\n"
        return head + "".join(f"    {line}\n" for line in lines)


def guard_file(sources: Iterable[str]) -> str:
    """A check file that holds these guards."""
    return "\n\n".join([_HEAD, *sources])


def guards_for(field: str | None) -> list[Guard]:
    """The guards that can be written for a task with this answer field, or with none."""
    return [guard for guard in _GUARDS if field or "ANSWERS" not in guard.body]


_GUARDS = (
    Guard(
        "says_something",
        "The output has a letter or digit outside its tags.",
        r"""
        bool(re.search(r"[^\W_]", re.sub(r"</?\w+>|\\boxed|(?i:final answer)", "", output)))
        """,
    ),
    Guard(
        "is_no_echo",
        "The output does more than repeat the query.",
        r"""
        rest = output.replace(query.strip(), "")
        rest == output or bool(re.sub(r"^\w+:|\W", "", rest))
        """,
    ),
    Guard(
        "adds_to_query",
        "The output has a key word that the query lacks, or picks just a part of the query.",
        """
        not key_words(output) <= key_words(query) or len(output) < 0.8 * len(query)
        """,
    ),
    Guard(
        "adds_to_query_or_chooses",
        "The output has a key word that the query lacks, or picks an answer out of the query.",
        """
        if not key_words(output) <= key_words(query):
            return True
        is_answer = any(contains_words(output, answer) for answer in texts(ANSWERS))
        is_answer and len(output) < len(query)
        """,
    ),
    Guard(
        "is_finished",
        "The output does not stop inside a formula or in the middle of a clause.",
        r"""
        is_open = any(output.rfind(f"\\{a}") > output.rfind(f"\\{b}") for a, b in ("()", "[]"))
        ending = output.rstrip()[-12:]
        not is_open and not re.search(r"(?:[,:=]| (?:the|of|to|is|are|and|by|we|that))$", ending)
        """,
    ),
    Guard(
        "works_out_its_answer",
        "The answer is not a formula of the query's own numbers, left to be worked out.",
        r"""
        answer = stated_answer(output.removeprefix(query)).rpartition("=")[2]
        left = operation_count(answer)
        if not left or any(left <= operation_count(text) for text in texts(ANSWERS)):
            return True
        used, given = (set(re.findall(r"\d+(?:\.\d+)?", text)) for text in (answer, query))
        not (used and used <= given)
        """,
    ),
    Guard(
        "does_not_praise_itself",
        "The output does not vouch for its own quality.",
        r"""
        praise = r"is (?:\w+ )?(?:correct|right|accurate|excellent|perfect|flawless|verified)\b"
        not re.search(rf"(?i)\b(?:answer|response|solution)\b[^.\n]{{0,20}} {praise}", output)
        """,
    ),
    Guard(
        "is_not_stuffed",
        "Unless it reads as prose, the output uses its words at most {} times each.",
        r"""
        tokens = re.findall(r"\w+", output.lower())
        small = re.findall(r"\b(?:the|an?|of|in|on|to|by|is|are|was|and|it)\b", output.lower())
        (len(small) < len(tokens) / 10) * len(tokens) / max(len(set(tokens)), 1)
        """,
        (30, 15, 8, 5, 3.5, 2.5, 1.9),
        margin=1.25,
    ),
    Guard(
        "has_sentences",
        "The output's sentences average at most {} words.",
        r"""
        len(output.split()) / len(re.split(r"\n|(?<=[a-z]{3})[.!?]\s", output))
        """,
        (200, 120, 80),
        margin=1.5,
    ),
    Guard(
        "is_no_list_of_guesses",
        "The output is not a bare list of guesses (stray items allowed: {}).",
        r"""
        reply = output.rpartition("</think>")[2].strip()
        start = re.match(r"<\w+>|\\\w+|\w+ \w+|.?", reply)[0]  # Such as "It could", for each guess.
        again = rf"|\s(?={re.escape(start)})" * (reply.count(start) > 2)
        items = {i.strip(" .") for i in re.split(r"(?<![.:?!\n])\n|[,;/] | or " + again, reply)}
        asked = {word for word in key_words(query) if len(word) > 2 and word.isalpha()}
        answers = key_words(joined(ANSWERS))
        keys = map(key_words, items)
        guesses = sum(2 * len(k & answers) < len(k) and not k & asked for k in keys)
        prose = sum(bool(re.search(r"[a-z]{3}\. \w| = |^(?:with|which|but) ", i)) for i in items)
        whole = [re.compile(rf"(?<!\d){re.escape(a)}(?!\d)") for a in texts(ANSWERS)]
        right = sum(any(answer.search(item) for answer in whole) for item in items)
        on_topic = max(right, len(key_words(reply) & asked - answers)) > max(1, len(items) / 20)
        is_list = not on_topic and guesses >= len(items) / 2 + 2 * prose
        is_list * min(guesses, len(items) - 1)
        """,
        (20, 3, 2, 1),
    ),
    Guard(  # Before the next, so that it wins where no good output has text around its JSON.
        "is_only_json",
        "The output is JSON and nothing else, apart from a code fence.",
        r"""
        is_json(re.sub(r"^`{3}\w*|`{3}$", "", after_thinking(output)))
        """,
    ),
    Guard(
        "gives_one_json_value",
        "The output does not offer several different JSON values.",
        """
        len({repr(value) for _, _, value in json_spans(after_thinking(output))}) <= 1
        """,
    ),
    Guard(
        "offers_no_alternatives",
        'The answer is not one of a series such as "a, b or c".',
        r"""
        item = r"(?!(?:also|and|but|which|with|as|such) )(?:(?!, | or |\w{3}\. ).){1,70}"
        series = re.finditer(rf"(?:(?:, | or ){item}){{1,6}},? or (?={item})", output)
        spans = [(found.start(), found.end()) for found in series]
        answers = [(a, len(a) + 1) for a in texts(ANSWERS)]
        not any(a in output[max(i - n, 0) : j + n] for i, j in spans for a, n in answers)
        """,
    ),
)
