"""How much two texts share. Each measure takes the text, then what it is compared with."""

import math
import re
from functools import lru_cache

from autopyverifier.toolkit._text import FILLER_WORDS, key_words, words

__all__ = [
    "abbreviates",
    "answer_match",
    "contains_words",
    "copied_share",
    "letter_precision",
    "letter_recall",
    "novelty",
    "same_words",
    "shares_name",
    "similarity",
    "unsupported_names",
    "unsupported_words",
    "word_f1",
    "word_precision",
    "word_recall",
]


@lru_cache(maxsize=32)
def spaced_words(text: str) -> str:
    """The words without articles, with a space on each side of each."""
    kept = [word for word in words(text) if word not in ("a", "an", "the")]
    return f" {' '.join(kept or words(text) or text.split())} "


def same_words(text: str, target: str) -> bool:
    """Whether the two are equal apart from case, accents, punctuation and articles."""
    return spaced_words(text) == spaced_words(target)


def contains_words(text: str, target: str) -> bool:
    """Whether the target's words appear in the text, together and in order."""
    if words(target) in (("a",), ("an",), ("the",)):
        return words(target)[0] in words(text)
    return spaced_words(target) in spaced_words(text)


def share_found(wanted: frozenset[str], found: frozenset[str]) -> float:
    """The share of one set that is in another, or 0 if the first is empty."""
    return len(wanted & found) / max(len(wanted), 1)


def word_recall(text: str, target: str, given: str = "") -> float:
    """The share of the target's key words that the text has. Words in `given` earn nothing."""
    return share_found(key_words(target) - key_words(given) or key_words(target), key_words(text))


def word_precision(text: str, target: str, given: str = "") -> float:
    """The share of the text's key words that the target has. Words in `given` are left out."""
    return share_found(new_words(text, given) or key_words(text), key_words(target))


def word_f1(text: str, target: str) -> float:
    """Key words in common, from 0 for none to 1 for the same set."""
    ours, theirs = key_words(text), key_words(target)
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


@lru_cache(maxsize=32)
def new_words(text: str, source: str) -> frozenset[str]:
    """The text's key words that the source lacks."""
    return key_words(text) - key_words(source)


def unsupported_words(text: str, source: str) -> int:
    """How many different key words of the text the source lacks."""
    return len(key_words(text) - key_words(source))


def novelty(text: str, source: str) -> float:
    """Words that the source lacks, over the root of all words: between a count and a share.

    Words agree if their first four letters do, and a filler word counts for 0.3.
    """
    known = set(map(word_start, words(source)))
    said = set(words(text))
    new = {word for word in said if word_start(word) not in known}
    weight = len(new) - 0.7 * len(new & FILLER_WORDS)
    return weight / math.sqrt(len(said) or 1)


def word_start(word: str) -> str:
    return word[:4] if word.isalpha() else word


def unsupported_names(text: str, source: str) -> int:
    """How many capitalised words inside the text's sentences the source lacks."""
    names = [word for word in re.findall(r"(?<=[\w,] )[^\W\d]{2,}", text) if word[0].isupper()]
    return len(set(words(" ".join(names))) - set(words(source)))


@lru_cache(maxsize=32)
def letter_triples(text: str, given: str = "") -> frozenset[str]:
    """Runs of three letters in the key words that `given` lacks. Numbers stay whole."""
    triples = set()
    for word in new_words(text, given) or key_words(text):
        padded = f" {word} "
        if is_numeral(word):
            triples.add(padded)
        else:
            triples.update(padded[start : start + 3] for start in range(len(word)))
    return frozenset(triples)


def is_numeral(word: str) -> bool:
    return word.lstrip("-")[:1].isdigit()


def letter_recall(text: str, target: str, given: str = "") -> float:
    """Like `word_recall`, by runs of letters, so that other spellings earn part of the credit."""
    return share_found(letter_triples(target, given), letter_triples(text))


def letter_precision(text: str, target: str, given: str = "") -> float:
    """Like `word_precision`, by runs of letters."""
    return share_found(letter_triples(text, given), letter_triples(target))


def answer_match(text: str, target: str, given: str = "") -> float:
    """How well two answers agree, from 0 to 1. One may say more, but numbers must not clash."""
    by_word = word_recall(text, target, given), word_precision(text, target, given)
    by_letter = letter_recall(text, target, given), letter_precision(text, target, given)
    best = max(by_word) + max(by_letter)
    worst = min(by_word) + min(by_letter)
    score = 0.4 * best + 0.1 * worst
    ours = set(filter(is_numeral, new_words(text, given)))
    theirs = set(filter(is_numeral, new_words(target, given)))
    return score / 3 if ours - theirs and theirs - ours else score


@lru_cache(maxsize=4)
def word_pairs(text: str) -> frozenset[str]:
    """Each two neighbouring words."""
    found = words(text)
    starts = range(len(found) - 1)
    return frozenset(" ".join(found[start : start + 2]) for start in starts)


def copied_share(text: str, source: str) -> float:
    """The share of the text's neighbouring word pairs that are also in the source."""
    return share_found(word_pairs(text), word_pairs(source))


def similarity(text: str, target: str) -> float:
    """Words and word pairs in common, small words included, from 0 to 1."""
    ours, theirs = (word_pairs(t).union(words(t)) for t in (text, target))
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def shares_name(text: str, target: str) -> bool | None:
    """Whether the text has the last word of a target that is written like a name."""
    parts = target.split()
    if not 2 <= len(parts) <= 5 or not (parts[0].istitle() and parts[-1][0].isupper()):
        return None
    return key_words(parts[-1]) <= key_words(text)


@lru_cache(maxsize=32)
def initials(text: str) -> str:
    """The first letter of each word that carries meaning."""
    return "".join(word[0] for word in words(text) if word not in FILLER_WORDS)


@lru_cache(maxsize=32)
def acronyms(text: str) -> frozenset[str]:
    """Short words in capitals, such as UK or U.S.A., in lower case."""
    return frozenset(map(str.lower, re.findall(r"\b[A-Z]{2,6}\b", text.replace(".", ""))))


def abbreviates(text: str, target: str) -> bool:
    """Whether either text has an acronym of the whole of the other."""
    return initials(target) in acronyms(text) or initials(text) in acronyms(target)
