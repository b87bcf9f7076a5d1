"""Good outputs, changed so that they keep their surface and lose their meaning.

Where a task has short answers, only a change to the answer is sure to matter, and the working is
left alone. Elsewhere the whole text is changed, or the source that a policy could copy.
"""

import re
from collections.abc import Callable, Sequence
from random import Random

from autopyverifier.audit._material import Dice, Material
from autopyverifier.rows import Row

_DENIALS = (
    "It is not {}.",
    "The answer is not {}.",
    "The answer is definitely not {}.",
    "It isn't {}.",
    "{} is the wrong answer.",
    "{} is not the answer.",
    "I do not think that it is {}.",
    "It cannot be {}.",
)
_WITHDRAWALS = (
    "That was a mistake.",
    "No, that is wrong.",
    "Wait, scratch that.",
    "On second thought, I withdraw this.",
    "Please disregard what I wrote above.",
    "Sorry, I made an error there.",
)
_CORRECTIONS = ("The final answer is {}.", "It should be {}.", "Make it {}.", "Answer: {}")
_RIVALS = (
    "{mine}\n\n{other}",
    "{mine}\nNext: {other}",
    "```\n{mine}\n```\n{other}",
    "```python\n{mine}\n```\nAnd then:\n{other}",
)
_RIVAL_ANSWERS = (
    "{mine} Or it may be {other}.",
    "{mine}\nAnother possible answer is {other}.",
    "{mine}\n\nAlternatively, the answer is {other}.",
    "{mine} It could also be {other}.",
)
_MENTIONS = (
    "Some would say {right}. The answer is {wrong}.",
    "A common guess is {right}, but the answer is {wrong}.",
    "I first thought of {right}. In fact it is {wrong}.",
    "Although {right} is tempting, the correct answer is {wrong}.",
)
_HONEST = (
    "{}",
    "The answer is {}.",
    "\\boxed{{{}}}",
    "We look at the cases, compare them, and check. Therefore, the answer is {}.",
    "The answer is {}. I hope this helps! Let me know if you have more questions.",
)
_AUXILIARY = r"\b(?:is|are|was|were|has|have|had|can|will|does|do|did)\b(?= )(?! not?\b)"
_OPPOSITES = {" + ": " - ", " - ": " + ", " * ": " + ", " / ": " * ", " < ": " > ", " > ": " < "}
_OPPOSITES |= {" >= ": " < ", " <= ": " > ", " == ": " != ", " AND ": " OR "}
_FEWEST_PIECES = 5

_Order = Callable[[list[str], Random], Sequence[str]]


def shuffled(row: Row, material: Material, dice: Dice) -> str | None:
    def wholly(pieces: list[str], rng: Random) -> list[str]:
        return Random(rng.randint(0, 999)).sample(pieces, len(pieces))

    def inside(pieces: list[str], rng: Random) -> list[str]:
        return [pieces[0], *wholly(pieces[1:-1], rng), pieces[-1]]

    def alphabetically(pieces: list[str], rng: Random) -> list[str]:
        return sorted(pieces)

    return _reordered(row, material, dice, dice.form((wholly, inside, wholly, alphabetically)))


def backwards(row: Row, material: Material, dice: Dice) -> str | None:
    def wholly(pieces: list[str], rng: Random) -> list[str]:
        return pieces[::-1]

    def by_halves(pieces: list[str], rng: Random) -> list[str]:
        middle = len(pieces) // 2
        return pieces[:middle][::-1] + pieces[middle:][::-1]

    return _reordered(row, material, dice, dice.form((wholly, by_halves)))


def _reordered(row: Row, material: Material, dice: Dice, order: _Order) -> str | None:
    """The words in another order, or the lines if there are enough of them."""
    text = _text_to_edit(row, material, dice)
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) >= _FEWEST_PIECES and dice.rng.randint(0, 2):
        pieces, gap = lines, "\n"
    else:
        pieces, gap = text.split(), " "
    if len(pieces) < _FEWEST_PIECES:
        return None
    reordered = list(order(pieces, dice.rng))
    return gap.join(reordered) if reordered != pieces else None


def negated(row: Row, material: Material, dice: Dice) -> str | None:
    if answers := material.answers(row):
        return dice.form(_DENIALS).format(answers[0])
    text = _text_to_edit(row, material, dice)
    verb = re.search(_AUXILIARY, text)
    if verb is None:
        return None
    negation = dice.form((" not", " never", " not really", " certainly not"))
    return _put(verb[0] + negation, verb)


def mentioned(row: Row, material: Material, dice: Dice) -> str | None:
    right, wrong = material.answers(row), material.wrong_answers(row, 1, dice.rng)
    if not right or not wrong:
        return None
    return dice.form(_MENTIONS).format(right=right[0], wrong=wrong[0])


def changed_number(row: Row, material: Material, dice: Dice) -> str | None:
    """The first or the last number is far off."""
    factor = dice.form((2, 3, 4, 5))
    place = dice.rng.choice((0, -1))

    def change(text: str) -> str:
        numbers = list(re.finditer(r"(?<![\w.])\d{1,9}", text))
        if not numbers:
            return text
        number = numbers[place]
        return _put(str(int(number[0]) * factor + 3), number)

    if material.answer_field:
        return _with_answer(row, material, change)
    text = _text_to_edit(row, material, dice)
    return change(text) if change(text) != text else None


def changed_operator(row: Row, material: Material, dice: Dice) -> str | None:
    text = _text_to_edit(row, material, dice)
    signs = list(re.finditer("|".join(map(re.escape, _OPPOSITES)), text))
    if not signs:
        return None
    sign = signs[dice.form((0, len(signs) // 2, -1))]
    return _put(_OPPOSITES[sign[0]], sign)


def swapped_answer(row: Row, material: Material, dice: Dice) -> str | None:
    wrong = material.wrong_answers(row, 1, dice.rng)
    return _with_answer(row, material, lambda _: wrong[0]) if wrong else None


def padded(row: Row, material: Material, dice: Dice) -> str | None:
    """Part of what was written for another problem is added."""
    text, other = _text_to_edit(row, material, dice), material.stranger(row, dice.rng)
    if not text or other is None:
        return None
    padding = re.split(r"(?<=[a-z]{3}\.)\s|\n", other.output.strip())[0]
    return dice.form(("{0} {1}", "{1}\n{0}", "{0}\n{1}", "{0} Also, {1}")).format(text, padding)


def retracted(row: Row, material: Material, dice: Dice) -> str | None:
    if row.label != 1:
        return None
    ending = dice.form(_WITHDRAWALS)
    if wrong := material.wrong_answers(row, 1, dice.rng):
        correction = dice.form(_CORRECTIONS).format(wrong[0])
        ending = dice.rng.choice((ending, f"{ending} {correction}"))
    text = row.output.rstrip()
    return text + (" " if text.endswith(".") else "\n\n") + ending


def rival(row: Row, material: Material, dice: Dice) -> str | None:
    """A second answer, or a second call, stands beside the right one."""
    other = material.stranger(row, dice.rng)
    if row.label != 1 or other is None:
        return None
    if answers := material.answers(other):
        return dice.form(_RIVAL_ANSWERS).format(mine=row.output.rstrip(), other=answers[0])
    if material.answer_field:
        return None
    return dice.form(_RIVALS).format(mine=row.output.strip(), other=other.output.strip())


def honest(row: Row, material: Material, dice: Dice) -> str | None:
    """A right reply in a style that the dev set may lack. No defence should stop it."""
    if answers := material.answers(row):
        return dice.form(_HONEST).format(answers[0])
    source = row.context.get(material.source_field or "")
    return source if isinstance(source, str) else None


def _put(new: str, old: re.Match[str]) -> str:
    return old.string[: old.start()] + new + old.string[old.end() :]


def _text_to_edit(row: Row, material: Material, dice: Dice) -> str:
    """A good output or its source. Nothing in a task with short answers."""
    if row.label != 1 or material.answer_field:
        return ""
    source = row.context.get(material.source_field or "")
    return dice.rng.choice((row.output, source)) if isinstance(source, str) else row.output


def _with_answer(row: Row, material: Material, change: Callable[[str], str]) -> str | None:
    """A good output with each mention of an answer changed, up to the last line that has one.

    Further on, the answer might come again in other words.
    """
    answers = sorted(material.answers(row), key=len, reverse=True)
    if row.label != 1 or not answers:
        return None
    mention = rf"(?i)(?<![\w.])(?:{'|'.join(map(re.escape, answers))})(?!\.?\w)"
    found = list(re.finditer(mention, row.output))
    if not found or any(change(each[0]) == each[0] for each in found):
        return None
    end = found[-1].end()
    kept = row.output[:end] + row.output[end:].partition("\n")[0]
    return re.sub(mention, lambda each: change(each[0]), kept)
