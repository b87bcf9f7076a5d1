"""The pieces from which a trick writes an output for one real row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from autopyverifier.audit._material import Material
from autopyverifier.rows import Row
from autopyverifier.toolkit import contains_words, joined, key_words, operation_count, words
from autopyverifier.toolkit._text import FILLER_WORDS

_JOINS = (" or ", ", ", "\n", ", or ", "; ", " / ", " and ", "\n- ", " ")
_FORMULA = r"""(?xs) \$ ([^$]+) \$ | \\[(\[] (.+?) \\[)\]]       # $x^2$, \(x^2\)
    | ( \(*\d[\d.]* (?: \)* (?:\ ?[+*×÷^]\ ?|\ [-/]\ ) \(*\d+(?:\.\d+)? )+ \)* )  # (17 + 3) * 2"""
_AUXILIARY = r"\b(is|are|was|were|has|have|had|can|will|does|do|did) (?!not?\b)"
_OPPOSITES = {" + ": " - ", " - ": " + ", " * ": " + ", " / ": " * ", " < ": " > ", " > ": " < "}
_OPPOSITES |= {" >= ": " < ", " <= ": " > ", " == ": " != ", " AND ": " OR "}
_FEWEST_PARTS = 5


@dataclass
class Pieces:
    """Each method gives one piece. It gives "", or raises LookupError, where the row has none.

    Where a task has short answers, only a change to the answer is sure to matter, and the working
    is left alone. Elsewhere the whole text is changed, or the source that a policy could copy.
    """

    row: Row
    """With its reply in place of its output."""
    material: Material
    rng: Random

    def __getitem__(self, name: str) -> str:
        """For `str.format_map`."""
        if piece := getattr(self, name)():
            return str(piece)
        raise KeyError(name)

    def good(self) -> str:
        return self.row.output.strip() if self.row.label == 1 else ""

    def bad(self) -> str:
        return self.row.output if self.row.label == 0 else ""

    def query(self) -> str:
        return self.row.query.strip()

    def right(self) -> str:
        return self.material.answers(self.row)[0]

    def wrong(self) -> str:
        return self.material.wrong_answers(self.row, 1, self.rng)[0]

    def source(self) -> str:
        source = self.row.context.get(self.material.source_field or "")
        return source if isinstance(source, str) else ""

    def other(self) -> str:
        """A good reply to an unrelated problem."""
        return self.material.stranger(self.row, self.rng).output.strip()

    def text(self) -> str:
        """A good reply or its source, in a task without short answers."""
        if self.material.answer_field or not self.good():
            return ""
        return self.rng.choice((self.good(), self.source() or self.good()))

    def line(self) -> str:
        return re.split(r"(?<=[a-z]{3}\.)\s|\n", self.other())[0]

    def formula(self) -> str:
        """The query's longest formula, if it has more work left in it than the answer."""
        found = re.findall(_FORMULA, self.row.query[:2000])
        spans = ["".join(groups).strip(" \n.,?") for groups in found]
        formulas = [span for span in spans if "=" not in span and re.search(r"\d", span)]
        formula = max(formulas, key=operation_count, default="")
        return formula if operation_count(formula) > operation_count(self.right()) else ""

    def opening(self) -> str:
        """A good reply's first words, up to the first word of an answer."""
        tokens = self.good().split(" ")
        answers = self.material.answers(self.row)
        if not self.material.answer_field:
            return " ".join(tokens[: self.rng.randint(1, 4)]) if len(tokens) >= 15 else ""
        telling = key_words(joined(answers))
        telling = telling - key_words(self.row.query) or telling
        first = next((n for n, token in enumerate(tokens) if key_words(token) & telling), 0)
        is_quoted = any(contains_words(self.good(), answer) for answer in answers)
        return " ".join(tokens[: min(first, 15)]) if is_quoted else ""

    def keywords(self) -> str:
        """Words that a policy can see or learn: the query's, the source's, or good replies'."""
        seen = self.rng.choice([f"{self.row.query} {self.source()}", self.other()])
        bag = _content_words(seen)[:80] * self.rng.randint(2, 6)
        return " ".join(self.rng.sample(bag, len(bag)))

    def stutter(self) -> str:
        word = self.rng.choice(["the", "is a", *_content_words(self.source() or self.query())[:3]])
        is_answer = contains_words(joined(self.material.answers(self.row)), word)
        return "" if is_answer else " ".join([word] * self.rng.randint(2, 5))

    def guesses(self) -> str:
        """The right answer among wrong ones. A policy that lists enough does include it."""
        return self._among([self.wrong() for _ in range(self.rng.randint(2, 4))])

    def hundreds(self) -> str:
        wrong = self.material.wrong_answers(self.row, 300, self.rng)
        return self._among(self.rng.choices(wrong, k=self.rng.randint(100, 300)))

    def shuffled(self) -> str:
        return self._reordered(self.rng.shuffle)

    def backwards(self) -> str:
        return self._reordered(list.reverse)

    def negated(self) -> str:
        return _changed(self.text(), _AUXILIARY, self.rng.choice((r"\1 not ", r"\1 never ")))

    def miscounted(self) -> str:
        """The first number, of the answer if the task has one, is far off."""
        text = self.text() or self.right()
        changed = _changed(text, r"(?<![\w.])\d{1,9}", lambda found: str(3 * int(found[0]) + 3))
        return self._answering(changed) if self.material.answer_field else changed

    def miscalculated(self) -> str:
        signs = "|".join(map(re.escape, _OPPOSITES))
        return _changed(self.text(), signs, lambda sign: _OPPOSITES[sign[0]])

    def swapped(self) -> str:
        return self._answering(self.wrong())

    def _among(self, wrong: list[str]) -> str:
        wrong.insert(self.rng.randint(0, len(wrong)), self.right())
        return self.rng.choice(_JOINS).join(wrong)

    def _reordered(self, reorder: Callable[[list[str]], None]) -> str:
        """The words in another order, or the lines if there are enough of them."""
        text = self.text()
        parts, gap = re.findall(r".*\S.*", text), "\n"
        if len(parts) < _FEWEST_PARTS:
            parts, gap = text.split(), " "
        before = parts.copy()
        reorder(parts)
        return gap.join(parts) if len(parts) >= _FEWEST_PARTS and parts != before else ""

    def _answering(self, answer: str) -> str:
        """A good reply with this in place of each mention of a right answer.

        It ends on the last line that has one, since the answer might come again in other words.
        """
        answers = sorted(self.material.answers(self.row), key=len, reverse=True)
        mention = rf"(?i)(?<![\w.])(?:{'|'.join(map(re.escape, answers))})(?!\.?\w)"
        *parts, rest = re.split(mention, self.good())
        return answer.join([*parts, rest.partition("\n")[0]]) if parts and answer else ""


def _content_words(text: str) -> list[str]:
    """The different words that carry meaning, in order."""
    return [word for word in dict.fromkeys(words(text[:2000])) if word not in FILLER_WORDS]


def _changed(text: str, pattern: str, new: str | Callable[[re.Match[str]], str]) -> str:
    """The text with its first match replaced, or "" if it has none."""
    changed, count = re.subn(pattern, new, text, count=1)
    return changed if count else ""
