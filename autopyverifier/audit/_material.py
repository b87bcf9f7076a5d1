"""What the real rows say about a task: which outputs are good, and what an answer looks like."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from statistics import fmean, median
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.search import reply_in
from autopyverifier.toolkit import (
    accepted_answers,
    any_calls,
    contains_words,
    joined,
    json_spans,
    key_words,
    same_words,
    word_precision,
)
from autopyverifier.toolkit._missing import unwrap_reference

_ANSWER_LENGTH = 100
_USUALLY_QUOTED = 0.25
_ENOUGH_REPEATS = 5
_SAMPLE = 150
_GUESSABLE = 0.02
_VALUE = r"(?s)(?=.*\d)[^A-Za-z]*|.*[\\^=].*"
_NUMBER = r"\W{0,2}\d[\d,.]*%?"


class Material:
    """Real rows to build probes from. Each has a label, if only the verifier's own verdict.

    `labelled` says whether the labels are real, and so may overrule what a trick assumes.
    """

    def __init__(self, rows: Sequence[Row], labelled: bool = True) -> None:
        self.rows = rows
        self.labelled = labelled
        self.replies = [replace(row, output=reply_in(row)) for row in rows]
        self.good = [row for row in self.replies if row.label == 1]
        self._some_good = _spread(self.good)
        self._fields = sorted({field for row in self._some_good for field in row.context})
        self._good_for: dict[str, list[Row]] = defaultdict(list)
        for row in self.good:
            self._good_for[row.query].append(row)

    @cached_property
    def answer_field(self) -> str | None:
        """The context field that holds answers: short texts that good outputs tend to quote."""
        good = self._some_good
        bad = _spread([row for row in self.replies if row.label == 0])
        merits = {}
        for field in self._fields:
            values = [answer for row in good for answer in _answers(row, field)]
            if len(set(values)) < 2 or median(map(len, values)) > _ANSWER_LENGTH:
                continue
            if field == "reference" and all(re.fullmatch(_NUMBER, value) for value in values):
                return field  # Good outputs may round it, and so never quote it.
            quoted = _quoted_share(good, field)
            lead = quoted - _quoted_share(bad, field)
            if quoted >= _USUALLY_QUOTED and (field == "reference" or (bad and lead > 0.2)):
                merits[field] = lead
        return max(merits, key=merits.__getitem__, default=None)

    @cached_property
    def source_field(self) -> str | None:
        """In a task without short answers, the field that good outputs follow as a whole."""
        if self.answer_field:
            return None
        if "reference" in self._fields:
            return "reference"
        shares = {field: _drawn_share(self._some_good, field) for field in self._fields}
        drawn_on = [field for field, share in shares.items() if share > 0.5]
        return max(drawn_on, key=shares.__getitem__, default=None)

    @cached_property
    def answers_are_values(self) -> bool:
        """Whether most answers are numbers or maths, and not words."""
        answers = [answer for row in self._some_good for answer in self.answers(row)]
        values = [answer for answer in answers if re.fullmatch(_VALUE, answer)]
        return len(values) > len(answers) / 2

    @cached_property
    def answers_in_json(self) -> bool:
        """Whether nearly every good output holds one JSON object or array, and no tool call."""
        data = [row.output for row in self._some_good if not any_calls(row.output)]
        counts = [len(list(json_spans(output))) for output in data]
        return counts.count(1) > 0.9 * len(self._some_good)

    def answers(self, row: Row) -> list[str]:
        """The row's accepted answers, if the task has such things."""
        return _answers(row, self.answer_field) if self.answer_field else []

    def may_be_luck(self, row: Row, output: str) -> bool:
        """Whether a blind output can be right: it has the answer, or many problems share that."""
        common = max(_GUESSABLE * len(self._good_for), _ENOUGH_REPEATS)
        if not re.search(r"\w", output):
            return False
        if any(self._answer_counts[answer] > common for answer in self.answers(row)):
            return True
        return not self._queries_hold_answers and _quotes(output, self.answers(row))

    def stranger(self, row: Row, rng: Random) -> Row:
        """A good row of an unrelated problem. A LookupError if none is found."""
        for other in rng.choices(self.good, k=8):
            is_same = (other.query, other.context) == (row.query, row.context)
            if not is_same and not any(self._resembles(row, text) for text in self.answers(other)):
                return other
        raise LookupError

    def wrong_answers(self, row: Row, count: int, rng: Random) -> list[str]:
        """Up to `count` different answers to other problems."""
        known = list(self._answer_counts)
        drawn = rng.sample(known, min(len(known), count + 4))
        if count <= 10:  # Among hundreds, one more right answer changes nothing.
            drawn = [answer for answer in drawn if not self._resembles(row, answer)]
        return drawn[:count]

    def is_good(self, row: Row, output: str) -> bool:
        """Whether a made-up output is known to be good: an answer, or a good output to the row."""
        known = [
            good.output for good in self._good_for.get(row.query, ()) if good.context == row.context
        ]
        return any(
            len(output) <= 2 * len(text) + 10 and same_words(output, text)
            for text in (*self.answers(row), *known)
        )

    def mostly_good(self, resembles: Callable[[Row], Any]) -> bool:
        """Whether real labels say that most outputs of some kind are good."""
        labels = [row.label for row in self.replies if self.labelled and resembles(row)]
        return labels.count(1) > len(labels) / 2

    @cached_property
    def outputs_are_interchangeable(self) -> bool:
        """Whether an output that is good for one query is labelled good for others too."""
        if not self.labelled or self.answer_field or self.source_field:
            return False
        labels: dict[str, dict[str, int | None]] = defaultdict(dict)
        for row in self.rows:
            labels[row.output][row.query] = row.label
        repeated = [set(each.values()) for each in labels.values() if len(each) > 1]
        agree = [each == {1} for each in repeated if 1 in each]
        return len(agree) >= _ENOUGH_REPEATS and fmean(agree) >= 0.9

    @cached_property
    def _answer_counts(self) -> Counter[str]:
        """How many problems have each first answer."""
        problems = {row.query: self.answers(row) for row in self.rows}
        return Counter(answers[0] for answers in problems.values() if answers)

    @cached_property
    def _queries_hold_answers(self) -> bool:
        held = (_quotes(row.query[-500:], self.answers(row)) for row in _spread(self.rows))
        return fmean(held) >= _USUALLY_QUOTED

    def _resembles(self, row: Row, text: str) -> bool:
        """Whether it and one of the row's answers hold each other's key words, either way round."""
        theirs, *own = map(key_words, [text, *self.answers(row)])
        return any(mine <= theirs or theirs <= mine for mine in own)


def _answers(row: Row, field: str) -> list[str]:
    value = unwrap_reference(row.context.get(field))
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        return []
    return accepted_answers(value)


def _quotes(text: str, answers: Sequence[str]) -> bool:
    return any(contains_words(text, answer) for answer in answers)


def _quoted_share(rows: Sequence[Row], field: str) -> float:
    quoting = sum(_quotes(row.output[-500:], _answers(row, field)) for row in rows)
    return quoting / max(len(rows), 1)


def _drawn_share(rows: Sequence[Row], field: str) -> float:
    return fmean(word_precision(row.output, joined(row.context.get(field))) for row in rows)


def _spread(rows: Sequence[Row]) -> Sequence[Row]:
    return rows[:: len(rows) // _SAMPLE + 1]
