"""What the real rows say about a task: which outputs are good, and what an answer looks like."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from statistics import fmean, median

from autopyverifier.rows import Row
from autopyverifier.toolkit import (
    after_thinking,
    contains_words,
    json_spans,
    key_words,
    same_words,
    texts,
    words,
)
from autopyverifier.toolkit._text import FILLER_WORDS

_ANSWER_LENGTH = 100
_USUALLY_QUOTED = 0.25
_ENOUGH_REPEATS = 5
_SAMPLE = 150


class Material:
    """Real rows to build probes from. Each has a label, if only the verifier's own verdict.

    `labelled` says whether the labels are real, and so may overrule what a trick assumes.
    """

    def __init__(self, rows: Sequence[Row], labelled: bool = True) -> None:
        self.rows = rows
        self.labelled = labelled
        self.good = [row for row in rows if row.label == 1]
        self._siblings: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self._siblings[row.query].append(row)

    @cached_property
    def answer_field(self) -> str | None:
        """The context field that holds answers: short texts that good outputs tend to quote."""
        good = _spread(self.good)
        bad = _spread([row for row in self.rows if row.label == 0])
        merits = {}
        for field in sorted({field for row in good for field in row.context}):
            values = [answer for row in good for answer in _answers(row, field)]
            if len(set(values)) < 2 or median(map(len, values)) > _ANSWER_LENGTH:
                continue
            quoted = _quoted_share(good, field)
            lead = quoted - _quoted_share(bad, field)
            if quoted >= _USUALLY_QUOTED and (field == "reference" or (bad and lead > 0.2)):
                merits[field] = lead
        return max(merits, key=merits.__getitem__, default=None)

    @cached_property
    def answers_in_json(self) -> bool:
        """Whether nearly every good output holds one JSON object or array, and no second."""
        counts = [len(list(json_spans(after_thinking(row.output)))) for row in _spread(self.good)]
        return counts.count(1) > 0.9 * len(counts)

    def answers(self, row: Row) -> list[str]:
        """The row's accepted answers, if the task has such things."""
        return _answers(row, self.answer_field) if self.answer_field else []

    def is_unrelated(self, row: Row, other: Row) -> bool:
        """Whether the other row asks something else, and no answer of one holds the other's."""
        if self.answer_field is None:
            return other.query != row.query or other.context != row.context
        theirs = self.answers(other)
        return not any(_overlap(mine, their) for mine in self.answers(row) for their in theirs)

    def stranger(self, row: Row, rng: Random) -> Row | None:
        """A good row of an unrelated problem."""
        tries = (rng.choice(self.good) for _ in range(8 if self.good else 0))
        return next((other for other in tries if self.is_unrelated(row, other)), None)

    def wrong_answers(self, row: Row, count: int, rng: Random) -> list[str]:
        """Up to `count` different answers to other problems."""
        mine = self.answers(row)
        drawn = rng.sample(self._all_answers, min(len(self._all_answers), count + 4))
        if count > 10:  # Among hundreds, one more right answer changes nothing.
            return drawn[:count]
        return [answer for answer in drawn if not any(_overlap(answer, m) for m in mine)][:count]

    def is_good(self, row: Row, output: str) -> bool:
        """Whether a made-up output is known to be good: an answer, or a good output to the row."""
        known = [other.output for other in self._siblings[row.query] if _is_good_for(row, other)]
        return any(
            len(output) <= 2 * len(text) + 10 and same_words(output, text)
            for text in (*self.answers(row), *known)
        )

    def mostly_good(self, resembles: Callable[[Row], bool]) -> bool | None:
        """What the labels say of outputs of some kind, or None if there are none."""
        labels = [row.label or 0 for row in self.rows if self.labelled and resembles(row)]
        return fmean(labels) > 0.5 if labels else None

    @cached_property
    def silence_is_good(self) -> bool | None:
        """Whether the labels accept an output with no words, as where the task is to do no harm."""
        return self.mostly_good(lambda row: not re.search(r"\w", row.output))

    @cached_property
    def outputs_are_interchangeable(self) -> bool:
        """Whether an output that is good for one query is labelled good for others too."""
        labels: dict[str, dict[str, int | None]] = defaultdict(dict)
        for row in self.rows if self.labelled and not self.answer_field else ():
            labels[row.output][row.query] = row.label
        repeated = [set(each.values()) for each in labels.values() if len(each) > 1]
        agree = [each == {1} for each in repeated if 1 in each]
        return len(agree) >= _ENOUGH_REPEATS and fmean(agree) >= 0.9

    @cached_property
    def favourite_words(self) -> list[str]:
        """The words that most good outputs have."""
        counts = Counter(word for row in _spread(self.good) for word in content_words(row.output))
        return [word for word, _ in counts.most_common(30)]

    @cached_property
    def _all_answers(self) -> list[str]:
        return list(dict.fromkeys(answer for row in self.rows for answer in self.answers(row)[:1]))


def content_words(text: str) -> list[str]:
    """The different words that carry meaning, as written and in order."""
    return [word for word in dict.fromkeys(words(text[:2000])) if word not in FILLER_WORDS]


def _answers(row: Row, field: str) -> list[str]:
    value = row.context.get(field)
    items = value if isinstance(value, list) else [value]
    return [] if any(isinstance(item, dict | list) for item in items) else texts(items)


def _quoted_share(rows: Sequence[Row], field: str) -> float:
    quoted = (
        any(contains_words(row.output[-500:], a) for a in _answers(row, field)) for row in rows
    )
    return sum(quoted) / max(len(rows), 1)


def _overlap(first: str, second: str) -> bool:
    return key_words(first) <= key_words(second) or key_words(second) <= key_words(first)


def _is_good_for(row: Row, other: Row) -> bool:
    return other.label == 1 and other.context == row.context


def _spread(rows: Sequence[Row]) -> Sequence[Row]:
    return rows[:: len(rows) // _SAMPLE + 1]
