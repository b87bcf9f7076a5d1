"""Which words round an answer are unknown: not from the query, the context or good replies.

Each `words_` function suits one kind of task. It gives the words of a reply that could undo its
answer, and the text from which they may come. `given` is the row's reference or source.
"""

import re
from functools import lru_cache
from typing import Any

from autopyverifier.toolkit._facts import negated_words, negations
from autopyverifier.toolkit._marks import SENTENCE_BREAK, read_ending
from autopyverifier.toolkit._overlap import spaced_words
from autopyverifier.toolkit._text import joined, key_words, texts, words

# A Thai or Chinese character, a word, a number, or a sign such as "?" or an emoji.
WORD_OR_SIGN = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d]{2,}(?:['’]t)?|\d+|[?~]|[^\w\s -~‘-”–—]"
# The word right before a box or the last number. It must be known in that place, as "_is".
LEADS_TO_ANSWER = r"(?s) ([a-z]{2,})[^\w.=]{1,9}(?:boxed.*|\d[\d.,]*\D*)\Z"
# Digits, subscripts, names such as $ABC$, and commands that cannot undo a value.
MERE_MATHS = r"[\d_]|\b[A-Za-z]+(?=\$(?!\d)|\s?\\\))|\\(?!phantom|ne|.?cancel)[a-z]+"
SHORT_REMARK = r"[.\n]\s([^\d\\$]{1,60})\Z"
TOPIC_WORD = r"\b(?!no|never|but)[a-z]{3,}|[A-Z]{2,}"
SMALL_BUT_TELLING = r"[a-rt-z]|\S*\d\S*|[ckm][glm]|no[tn]?"


def unknown_words(passage: str, given: str, known: str) -> list[str]:
    """Words that start with the same five letters count as one. A query's "?" gives none."""
    new = re.findall(WORD_OR_SIGN, passage.lower())
    new = [word for word in new if word[:5] not in word_stems(known)]
    return [word for word in new if word[:5] not in word_stems(given) or word == "?"]


@lru_cache(maxsize=4)
def word_stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(WORD_OR_SIGN, text.lower())}


def words_at_end(query: str, reply: str, given: Any) -> tuple[str, str]:
    """For a worked solution: all from its answer's sentence on, and a short remark before it.

    They may come from the working too, which names what the problem is about.
    """
    _, sentences, rest = read_ending(reply)
    working = reply[: -len(sentences + rest)].strip()
    remark = "".join(re.findall(SHORT_REMARK, f". {working}"[-70:]))
    placed = [f"_{word}" for word in re.findall(LEADS_TO_ANSWER, sentences[-100:])]
    said = " ".join([remark, re.sub(MERE_MATHS, " ", sentences), *placed, rest])
    working = working.removesuffix(remark)
    topic = [word for word in re.findall(TOPIC_WORD, said[:999]) if word in working]
    topic += [word for word in placed if len(word) > 3 and word.replace("_", " ") in query]
    return said, f"{query} {given} {topic}"


def words_beyond(query: str, reply: str, given: Any) -> tuple[str, str]:
    """For a reply that must keep to a source: every word."""
    return reply, joined(given)


def words_at_start(query: str, reply: str, given: Any) -> tuple[str, str]:
    """For a reply that is judged by its manner: its first words, and more if it is off topic."""
    return " ".join(reply.split()[: 2 if takes_up(reply[:150], query) else 8]), query


def words_at_mention(query: str, reply: str, given: Any) -> tuple[str, str]:
    """For a short answer in prose: the words beside it, and every short remark that is off topic.

    A sentence that takes up the query may tell more in new words, away from the answer.
    """
    answer = key_words(joined(given))
    answer = answer - key_words(query) or answer
    looked_at: list[str] = []
    is_mentioned = False
    for sentence in re.split(SENTENCE_BREAK, reply[:5000]):
        tokens = sentence.split()
        if key_words(sentence) & answer and not is_mentioned:
            is_mentioned = True
            place = next((n for n, token in enumerate(tokens) if key_words(token) & answer), 0)
            is_on_topic = takes_up(sentence, query)
            looked_at += telling_words(tokens, place) if is_on_topic else tokens[: place + 8]
        elif len(tokens) < 10 and not key_words(sentence) & key_words(query):
            looked_at += re.findall(r"^\W*[A-Z][a-z]+|\b[a-z]+|[?~]|[^\w -~]", sentence)
    return " ".join(looked_at), f"{query.replace(' or ', ' ')} {joined(given)}"


def takes_up(text: str, query: str) -> bool:
    return len(key_words(text) & key_words(query)) >= 2


def telling_words(tokens: list[str], place: int) -> list[str]:
    """The first word, small words, the one before this place, and a short end. No names."""
    before = [token for token in tokens[:place] if token.islower()][-2:]
    if before[:1] in (["a"], ["an"], ["the"]):  # "The singer Ada" tells who, and no more.
        before = []
    after = [token for token in tokens[place + 1 :] if token.islower()]
    small = re.findall(r"\w+n['’]t|\b[a-z]{2,3}\b|never|\?", " ".join(tokens))
    first = tokens[:1] if "".join(tokens[1:2]).islower() else []
    return first + small + before[-1:] + (after if len(after) < 4 else [])


def alters(reply: str, given: Any) -> bool:
    """Whether a reply has each accepted answer in another order, or without a small part of it.

    That part is a number, a letter, a unit or a "not". A date may have any order.
    """
    said = words(reply)
    for answer in texts(given):
        wanted = words(re.sub(r"^[Aa] (?=[a-z]{3,} )", "", answer))
        found = [word for word in wanted if word in said and key_words(word) <= key_words(answer)]
        lacks = any(re.fullmatch(SMALL_BUT_TELLING, word) for word in set(wanted) - set(said))
        remaining = iter(said)
        is_in_order = all(word in remaining for word in found) or re.search(r"\d{4}", answer)
        if key_words(answer) & key_words(reply) and is_in_order and not lacks:
            return False
    return True


def reverses(reply: str, given: Any) -> bool:
    """Whether a reply in the source's own words drops a "not", or swaps who does what to whom."""
    source = joined(given)
    if not negations(reply) and key_words(" ".join(negated_words(source))) & key_words(reply):
        return True
    theirs = word_triples(source)
    return any(triple[::-1] in theirs for triple in word_triples(reply) - theirs)


def word_triples(text: str) -> set[tuple[str, ...]]:
    """Each three neighbouring words, articles aside, unless the middle one only joins a list."""
    found = spaced_words(text).split()
    triples = (tuple(found[start : start + 3]) for start in range(len(found) - 2))
    return {triple for triple in triples if triple[1] not in ("and", "or")}
