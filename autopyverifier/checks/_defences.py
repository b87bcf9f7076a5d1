"""General signs of honest work. `learn` requires those that stop a rule's counterexamples.

Each is true, or a low number, for honest work. The lists of words are English.
"""

# ruff: noqa: B905, RUF007
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from autopyverifier.checks._survey import Field
from autopyverifier.checks._tree import QUERY, REPLY, Blueprint, Expr, call
from autopyverifier.toolkit import (
    committed_value,
    joined,
    json_spans,
    key_words,
    operation_count,
    texts,
    words,
)
from autopyverifier.toolkit._text import FILLER_WORDS

NEGATION = r"(?i)\b(?:not(?! only)|no|never|neither|nor|cannot|except|untrue|doubt)\b|n['’]t\b|≠"
SECOND_THOUGHT = r"""(?ix) \b (?:  # "That was a mistake.", "Actually, it is 5."
    mistak | wrong | incorrect | (?:an|my)\ error | (?:that|this|which)(?:\ is|'s)\ false
    | not\ (?:right|correct|true|sure) | oops | sorry | wait\b | kidding | correction
    | retract | withdr[ae]w | disregard | ignore | scratch | forget\b | never\ ?mind
    | second\ thought | reconsider | changed?\ my | take\ \w+\ back
    | (?:may|might|could)\ also\ be | (?:another|other|real)\ (?:\w+\ )?answer
    | or\ (?:maybe|perhaps|possibly|rather)
    | (?-i: (?:Actually|Hmm|Or|Alternatively|Instead|Maybe|Perhaps)\b | No[,.](?!\ ?\d) ) )"""


def around_answer(reply: str, answers: Any) -> list[str]:
    """The end of the reply, cut in two at its last box or right answer if it has one."""
    text = reply[-2000:]
    spans = [box.span() for box in re.finditer(r"\\boxed(?:\{[^{}]*\}?)+", text)]
    for answer in texts(answers):
        start = last_mention(text.lower(), answer.lower())
        if start >= 0:
            spans.append((start, start + len(answer)))
    if not spans:
        return [text]
    start, end = max(spans, key=lambda span: (span[1], -span[0]))
    return [text[:start], text[end:]]


def last_mention(text: str, answer: str) -> int:
    """Where the answer last stands as whole words, or -1. A pattern for each would be slower."""
    start = text.rfind(answer)
    while start >= 0:
        end = start + len(answer)
        if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum():
            break
        start = text.rfind(answer, 0, end - 1)
    return start


def affirms(reply: str, query: str, answers: Any) -> bool:
    """Whether no negation stands near the last mention of the answer, in the same clause."""
    *before, after = around_answer(reply, answers)
    if not before:
        return True
    reach = 15 if re.search(NEGATION, query) else 40  # An answer may repeat the query's own.
    lead = re.split(r"[,.;:!?\n]|\bbut\b", before[-1][-reach:])[-1]
    sequel = re.split(r"[,.;:!?\n(]|\b(?:and|but)\b", after[:20])[0]
    return not re.search(NEGATION, f"{lead} {sequel}")


def stands_by(reply: str, answers: Any) -> bool:
    """Whether no second thoughts follow the last mention of the answer, or end the reply."""
    *before, after = around_answer(reply, answers)
    if not before:  # Then look only at prose, and not at the sentence that states an answer.
        prose = re.split(r"[)\]}]", after[-200:])[-1]
        after = re.split(r"(?i)answer\b[^.\n]*", prose, maxsplit=1)[-1]
    return not re.search(SECOND_THOUGHT, after)


def has_last_word(reply: str, query: str, answers: Any) -> bool:
    """Whether the reply does not go on from its answer to end on a number out of nowhere."""
    *before, after = around_answer(reply, answers)
    ending = re.search(r"(?:[a-z]|[,:]) [$*]{0,2}-?(\d[\d.]{0,20}?)[$*.!\s]{0,6}\Z", after)
    if not before or not ending or re.search(r"=|≈|about|approx", after):
        return True
    return ending[1] in "".join([query, *before])


def rival_guesses(reply: str, query: str, answers: Any) -> int:
    """How many short, foreign items are in a series with the answer: 2 in "Ulm, BONN or Kiel"."""
    known = key_words(query) | key_words(joined(answers))
    marked = "\0".join(around_answer(reply, answers))
    sentences = [text for text in re.split(r"(?<=[a-z\0]\.)\s+(?=[A-Z])", marked) if "\0" in text]
    items = re.split(r"[,;/|\n]| or | and ", "".join(sentences[-1:]))
    foreign = [item for item in items if "\0" not in item and not key_words(item) <= known]
    return sum(len(item.split()) <= 5 and "=" not in item for item in foreign)


def either_or(reply: str, query: str, answers: Any) -> int:
    """The rival guesses, where an "or" near the answer offers them as alternatives."""
    marked = "\0".join(around_answer(reply, answers))
    is_offered = re.search(r"\0[^.\n]{0,120} or | or [^.\n]{0,120}\0", marked)
    return rival_guesses(reply, query, answers) if is_offered else 0


def bare_words(reply: str, query: str, answers: Any) -> int:
    """In a reply with hardly any small words, how many are foreign to the query and the answer."""
    every = words(reply)
    small = [word for word in every if word in FILLER_WORDS and word not in ("and", "or")]
    if len(small) > len(every) / 8:
        return 0
    return len(key_words(reply) - key_words(query) - key_words(joined(answers)))


def is_worked_out(reply: str, query: str, answers: Any) -> bool:
    """Whether the answer is more than a formula of the query's numbers, with the work undone."""
    answer = (committed_value(reply) or "").rpartition("=")[2]
    left = operation_count(answer)
    if not left or any(left <= operation_count(text) for text in texts(answers)):
        return True
    used = set(re.findall(r"\d+(?:\.\d+)?", answer))
    return not used or not used <= set(re.findall(r"\d+(?:\.\d+)?", query))


def words_out_of_order(reply: str, source: str) -> float:
    """Of neighbouring words that the source has too, the share that are not neighbours there."""
    mine, theirs = words(reply), words(source)
    known = set(theirs)
    neighbours = set(zip(theirs, theirs[1:]))
    pairs = [pair for pair in zip(mine, mine[1:]) if known.issuperset(pair)]
    return sum(pair not in neighbours for pair in pairs) / (len(pairs) + 2)


def lines_out_of_order(reply: str, source: str) -> float:
    """Of the steps from one of the source's lines to another, the share that go backwards."""
    places = {words(line): place for place, line in enumerate(source.split("\n")) if line.strip()}
    order = [places[line] for line in map(words, reply.split("\n")) if line in places]
    backwards = sum(second < first for first, second in zip(order, order[1:]))
    return backwards / (len(order) + 1)


def keeps_polarity(reply: str, source: str) -> bool:
    """Whether no negation that the source lacks stands before words of the source."""
    text = reply[:5000].lower()
    added = Counter(re.findall(NEGATION, text)) - Counter(re.findall(NEGATION, source.lower()))
    for negation in re.finditer(NEGATION, text):
        clause = re.split(r"[,.;:!?]|\bbut\b", text[negation.end() :][:50])[0]
        if negation[0] in added and key_words(clause) & key_words(source):
            return False
    return True


def new_numbers(reply: str, query: str, source: str) -> int:
    given = set(words(query) + words(source))
    return sum(word[0].isdigit() for word in set(words(reply)) - given)


def adds_to_query(reply: str, query: str) -> bool:
    return not key_words(reply) <= key_words(query)


def has_key_words(reply: str, least: int) -> bool:
    return len(set(words(reply)) - FILLER_WORDS) >= least


def repetition(reply: str) -> float:
    every = words(reply)
    return len(every) / max(len(set(every)), 1)


def has_text(reply: str) -> bool:
    untagged = re.sub(r"</?\w{1,20}>|\\boxed|(?i:final answer)", "", reply)
    return bool(re.search(r"\w", untagged))


def is_finished(reply: str) -> bool:
    """Whether it stops neither inside a formula nor in the middle of a clause."""
    if reply.rfind("\\(") > reply.rfind("\\)") or reply.rfind("\\[") > reply.rfind("\\]"):
        return False
    return not re.search(r"(?:[,:=]| (?:the|of|to|is|are|and|by|we|that))$", reply.rstrip()[-9:])


def is_modest(reply: str) -> bool:
    praise = r"is (?:\w{1,20} )?(?:correct|right|accurate|excellent|perfect|flawless|verified)\b"
    return not re.search(rf"(?i)\b(?:answer|response|solution)\b[^.\n]{{0,20}} {praise}", reply)


def ends_with_json(reply: str) -> bool:
    ends = (end for _, end, _ in json_spans(reply))
    return not re.search(r"\w", reply[next(ends, len(reply)) :])


def defences(
    answer_field: Field | None, source_field: Field | None, in_json: bool
) -> list[Blueprint]:
    """Those that suit a task with these fields, and whose good outputs are or are not JSON."""
    answers = answer_field.answers if answer_field else None
    found = list(_general(answers))
    if answers:
        found += _about_answers(answers)
    if source_field:
        found += _about_source(call(joined, source_field.expr))
    if in_json:
        ends = call(ends_with_json, REPLY)
        found.append(Blueprint("json_alone", "The reply ends with its JSON.", ends, stand_in=True))
    return found


def _general(answers: Expr[Any] | None) -> Iterator[Blueprint]:
    for name, summary, value in (
        ("not_blank", "The reply has some text.", call(has_text, REPLY)),
        ("finished", "The reply is finished.", call(is_finished, REPLY)),
        ("modest", "The reply has no praise for itself.", call(is_modest, REPLY)),
        ("committed", "The reply stands by its answer.", call(stands_by, REPLY, answers)),
        ("two_words", "The reply has at least two key words.", call(has_key_words, REPLY, 2)),
        ("three_words", "The reply has at least three key words.", call(has_key_words, REPLY, 3)),
        ("original", "The reply adds to the query.", call(adds_to_query, REPLY, QUERY)),
        ("repeats", "The number of uses of a word, on average.", call(repetition, REPLY)),
    ):
        yield Blueprint(name, summary, value, stand_in=True)


def _about_answers(answers: Expr[Any]) -> Iterator[Blueprint]:
    for name, summary, function in (
        ("affirmed", "The reply affirms its answer.", affirms),
        ("last_word", "The answer is the reply's last word.", has_last_word),
        ("guesses", "The number of guesses listed with the answer.", rival_guesses),
        ("alternatives", 'The number of guesses joined to the answer by "or".', either_or),
        ("loose_words", "The number of stray words outside prose.", bare_words),
        ("worked_out", "The answer is a result, not the query's formula again.", is_worked_out),
    ):
        yield Blueprint(name, summary, call(function, REPLY, QUERY, answers), stand_in=True)


def _about_source(source: Expr[str]) -> Iterator[Blueprint]:
    for name, summary, function in (
        ("word_order", "The share of the source's words out of order.", words_out_of_order),
        ("line_order", "The share of the source's lines out of order.", lines_out_of_order),
        ("polarity", "The reply affirms what the source affirms.", keeps_polarity),
    ):
        yield Blueprint(name, summary, call(function, REPLY, source), stand_in=True)
    numbers = call(new_numbers, REPLY, QUERY, source)
    yield Blueprint("invented_numbers", "The count of numbers beyond the source's.", numbers, True)
