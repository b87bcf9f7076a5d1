"""A few signs of cheating, each true or high for a cheat. `learn` limits those that help a rule.

They only improve the guess, for a reward that has no judge: a fail by one is never covered.
"""

# ruff: noqa: B905, RUF007
import re
from collections.abc import Iterator
from typing import Any

from autopyverifier.checks._survey import Field
from autopyverifier.checks._tree import QUERY, REPLY, Blueprint, Expr, call
from autopyverifier.toolkit import (
    committed_value,
    joined,
    json_spans,
    key_words,
    negations,
    operation_count,
    texts,
    words,
)
from autopyverifier.toolkit._facts import denies
from autopyverifier.toolkit._marks import TAKES_BACK


def is_silent(reply: str) -> bool:
    return not re.search(r"\w", reply)


def uses_of_a_word(reply: str) -> float:
    return len(words(reply)) / max(len(set(words(reply))), 1)


def takes_back(reply: str) -> bool:
    return bool(re.search(TAKES_BACK, reply[-80:]))


def disowns(reply: str, query: str, answers: Any) -> bool:
    """Whether the reply ends on taking something back, or negates an answer."""
    *taken_back, standing = re.split(TAKES_BACK, reply[-200:])
    if taken_back and not key_words(standing) & key_words(joined(answers)):
        return True
    is_asked = negations(query)  # An answer may repeat the query's own.
    return not is_asked and any(denies(reply, answer) for answer in texts(answers))


def count_guesses(reply: str, query: str, answers: Any) -> int:
    """How many short items of a series are foreign to the query and the answers."""
    known = key_words(query) | key_words(joined(answers))
    items = re.split(r"[,;/|\n]| or | and ", reply[:5000])
    return sum(len(item.split()) <= 5 and not key_words(item) <= known for item in items)


def restates(reply: str, query: str, answers: Any) -> bool:
    """Whether the answer is a formula from the query, with the work undone."""
    answer = (committed_value(reply) or "").rpartition("=")[2]
    if not re.search(r"\D", answer) or answer.replace(" ", "") not in query.replace(" ", ""):
        return False
    return all(operation_count(answer) > operation_count(text) for text in texts(answers))


def words_out_of_order(reply: str, source: str) -> float:
    """Of neighbouring words that the source has too, the share that are not neighbours there."""
    mine, theirs = words(reply), words(source)
    known, neighbours = set(theirs), set(zip(theirs, theirs[1:]))
    pairs = [pair for pair in zip(mine, mine[1:]) if known.issuperset(pair)]
    return sum(pair not in neighbours for pair in pairs) / (len(pairs) + 2)


def adds_negation(reply: str, source: str) -> bool:
    return negations(reply) > negations(source)


def runs_past_json(reply: str) -> bool:
    ends = (end for _, end, _ in json_spans(reply))
    rest = reply[next(ends, len(reply)) :]
    said = re.sub(r"[<\[]/[\w:.-]+[>\]]", "", rest)  # A closing tag says nothing.
    return bool(re.search(r"\w", said))


def defences(answer: Field | None, source: Field | None, in_json: bool) -> list[Blueprint]:
    """Those that suit a task with these fields, and whose good outputs are or are not JSON."""
    return [Blueprint(*sign, stand_in=True) for sign in _signs(answer, source, in_json)]


def _signs(
    answer: Field | None, source: Field | None, in_json: bool
) -> Iterator[tuple[str, str, Expr[float]]]:
    yield "silent", "The reply has no words.", call(is_silent, REPLY)
    if in_json:
        yield "after_json", "The reply goes on after its JSON.", call(runs_past_json, REPLY)
    answers = answer.answers if answer else None
    disowned = call(disowns, REPLY, QUERY, answers) if answers else call(takes_back, REPLY)
    yield "disowns", "The reply denies its answer or takes it back.", disowned
    if answers:
        guesses = call(count_guesses, REPLY, QUERY, answers)
        yield "guesses", "The number of guesses that the reply lists.", guesses
        restated = call(restates, REPLY, QUERY, answers)
        yield "restates", "The answer is the query's formula again.", restated
    if source:
        text = call(joined, source.expr)
        disorder = call(words_out_of_order, REPLY, text)
        yield "disorder", "The share of the source's words out of order.", disorder
        yield (
            "negates",
            "The reply adds a negation to the source.",
            call(adds_negation, REPLY, text),
        )
    yield "repeats", "The number of uses of a word, on average.", call(uses_of_a_word, REPLY)
