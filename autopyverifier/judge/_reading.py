"""Find the score in a reply, wherever the tokenizer put it, and read its distribution."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autopyverifier.judge._judgement import Reading
from autopyverifier.llm import Reply, Token

LETTERS = "ABCDEFGHIJKLMNOPQRST"

_SPACE_MARKS = str.maketrans("▁ĠĊ", "  \n")
_SPELLING = re.compile(r"[\W_]*([A-Za-z])[\W_]*")
# "A" and "I" are also words, and "N/A" is no score.
_LETTER = r"(?![AI] +\w)(?P<letter>[A-Z](?![^\W_]|['’/-]\w)|[a-z](?=[^\w\n]*$))"
_RUNS_ON = re.compile(r"[^\w\n]+(?!Output \d|score>)\w")
_ANY_LETTER = re.compile(rf"(?<![\w'’/])(?=[A-T]){_LETTER}")
_MENTION = re.compile(
    r"(?:^[ *]*(?=.\W*$)"  # Alone on its line.
    r"|(?<![\"'“])(?i:score|grade|rating|give it)\W+(?:is |of |an? )?)"  # My score is T.
    rf"(?=[A-T]){_LETTER}",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Scale:
    """The first `size` letters. A is best, as in school marks."""

    size: int

    @property
    def worst(self) -> str:
        return LETTERS[self.size - 1]

    def value(self, token: str) -> float | None:
        """The score that a token spells, if any: "A", " A", "a" and ">A" are all 1."""
        spelled = _SPELLING.fullmatch(token.translate(_SPACE_MARKS))
        index = LETTERS.find(spelled[1].upper(), 0, self.size) if spelled else -1
        return None if index < 0 else 1 - index / (self.size - 1)


def read_scores(reply: Reply, scale: Scale, labels: Sequence[str]) -> list[Reading] | None:
    """A reading for each label, or None if the reply lacks one."""
    answer = reply.generated
    if not answer.strip() and (not reply.truncated or len(reply.reasoning.strip()) == 1):
        answer = reply.reasoning  # A reasoning parser may file the answer there.
    tokens = [token._replace(text=token.text.translate(_SPACE_MARKS)) for token in reply.tokens]
    readings = []
    for label in labels:
        place = _find_letter(reply.prefill + answer, label, len(labels) == 1, reply.truncated)
        offset = place - len(reply.prefill)
        if offset < 0 or (written := scale.value(answer[offset])) is None:
            return None
        path = _path_to(answer, offset, tokens)
        spelled = path and scale.value(path[-1].text) is not None
        readings.append((spelled and _distribution(path, scale)) or Reading({written: 1.0}, None))
    return readings


def _find_letter(text: str, label: str, alone: bool, truncated: bool) -> int:
    """Where the score is, or -1. Letters that conflict give none, unless the last is final.

    A score in the middle of a sentence is not the judge's: it may be quoting the output.
    `alone`: one score was asked for, so the reply may open with the bare letter.
    """
    named = rf"(?i:(?:(?P<final>final )|overall )?{label}(?: is)?[\W_]+){{1,2}}"
    stated = rf"(?:\A[\W_]*|(?:^|[.!,;] )[ *#<_-]*){named}"
    bare = r"|\A[\W_]*" if alone else ""
    claims = list(re.finditer(rf"(?:{stated}{bare}){_LETTER}", text, re.MULTILINE))
    if not claims:
        return -1
    first, last = claims[0], claims[-1]
    if last["final"] and _is_filler(text[last.end() :]):
        return last.start("letter")
    rivals = _MENTION.findall(text, first.end()) if alone else []
    if first.start() == 0 and first["letter"] in "AI" and _RUNS_ON.match(text, first.end()):
        # "A) The output..." may open a list or a sentence, so any other letter outweighs it.
        if len(claims) > 1:
            claims, rivals = claims[1:], []
        elif truncated or text[first.end()] == ")":
            return -1
        else:
            rivals = _ANY_LETTER.findall(text, first.end())
    letters = {claim["letter"].upper() for claim in claims}.union(rivals)
    return claims[0].start("letter") if len(letters) == 1 else -1


def _path_to(answer: str, offset: int, tokens: list[Token]) -> list[Token]:
    """The token at this place in the answer, after any filler that leads up to it.

    The tokens may also hold thinking before the answer, and a stop token after it.
    """
    joined = "".join(token.text for token in tokens)
    start = joined.rfind(answer.strip())
    if start < 0:  # A character that spans tokens is garbled in them.
        start = joined.find(answer[: offset + 1].lstrip())
    remaining = start + len(answer[:offset].lstrip())
    path = []
    for token in tokens if start >= 0 else ():
        path.append(token)
        remaining -= len(token.text)
        if remaining < 0:
            return path
        if not _is_filler(token.text):
            path.clear()
    return []


def _distribution(path: list[Token], scale: Scale) -> Reading | None:
    """Sum every way to reach a letter: at once (" A"), or after filler (" ", then "A")."""
    masses: dict[float, float] = defaultdict(float)
    reached = 1.0
    for token in path:
        chosen = 0.0
        for text, probability in token.alternatives:
            if (value := scale.value(text)) is not None:
                masses[value] += reached * probability
            elif text.translate(_SPACE_MARKS) == token.text:
                chosen += probability
        # Until a letter is possible, the path is only the reply's punctuation.
        reached = reached * chosen if masses else 1.0
    total = sum(masses.values())
    if not total:
        return None
    return Reading({value: mass / total for value, mass in masses.items()}, min(total, 1.0))


def _is_filler(text: str) -> bool:
    return not any(map(str.isalnum, text))
