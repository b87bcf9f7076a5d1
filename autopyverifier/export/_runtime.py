"""Functions that scripts hold beside the toolkit's. The linker copies those that a script uses."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from autopyverifier.toolkit._missing import is_missing

AnyCheck = Callable[..., Any]

TEXT_SHAPE = re.compile(
    r"""(?P<json>\W*[\[{]\s*["'{\[])                    # ["Paris"]
    | (?P<marked>.*?(\#\#|boxed|</|[Aa]nswer(\ is|:)))  # The answer is 4
    | (?P<quoted>\w?["'`]|\*\*|\w+\(['"\[])             # "4", **4**, array(['4'])
    | (?P<labelled>\(?[A-Za-z]+[):]\ )                  # (B) 4
    | (?P<placeholder>(?i:null|none|n/a|tbd|todo)$)
    | (?P<lines>.*?\n)
    | (?P<passage>.{300})
    | (?P<options>.*?[|;])                              # Paris | paris
    | (?P<prose>.*?[^\W\d]{3}\ [^\W\d]{3})              # see page 12
    | (?P<value>)                                       # 3/4, Paris""",
    re.VERBOSE,
)
# All before the sentence of the last box, or else of the last "answer", or else the last words.
BEFORE_ENDING = r"""(?sx) ^(?=.*\\boxed) (?:.*[.!?\n]\s (?=.*\\boxed))?
    | ^(?=.*answer) (?:.*[.!?\n]\s (?=.*answer))? | ^.*\s (?=.{120})"""
CAVEAT = r"""(?x) n['’]t\b | (?<=[}$*])\? | ≠ | ~~ | 不 | \b(?<!\\) (?:
    not | no | never | cannot | nothing | none | neither | nor | except | pas | nicht | не | нет
    | but | however | though | although | yet | instead | rather | whereas | unless | otherwise
    | despite | until | unfortunately | mais | aber | pero | но
    | if | suppose | assum\w+ | imagine | pretend | would | could | might | may | were | example
    | or | either | maybe | perhaps | possibly | guess\w* | candidates? | depending | oder | или
    | says? | said | claim\w* | wrote | thought | believe\w* | according | some\w* | others
    | wrong\w* | mistak\w+ | incorrect\w* | false\w* | errors? | invalid | fails? | differs
    | reject\w* | rule\w?\ out | discard\w* | exclud\w+ | eliminat\w+ | contradict\w+ | avoid
    | tempting | naive\w* | myth | trap ) \b"""


def ramp(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`, and level beyond them."""
    return min(max((value - low) / (high - low), 0), 1)


def add_up(base: float, points: Mapping[AnyCheck, float], pass_at: float) -> tuple[float, Any]:
    """The score that these log-odds give, and the checks that pushed it most to its side."""
    log_odds = sum(points.values(), base)
    score = round(1 / (1 + math.exp(-log_odds)), 4)
    sign = 1 if score >= pass_at else -1
    ranked = sorted(points, key=lambda check: -sign * points[check])
    helped = [check for check in ranked[:3] if sign * points[check] > 0.25]
    return score, helped or ranked[:1]


def measure(check: AnyCheck, query: str, text: str, context: Mapping[str, Any]) -> Any:
    """Run a check, which must return a bool, a finite number or None."""
    value = check(query, text, context)
    if value is None or (isinstance(value, (int, float)) and math.isfinite(value)):
        return value
    raise TypeError(f"{check.__name__} returned {value!r:.40}, not a bool, a number or None")


def describe(check: AnyCheck, value: Any, otherwise: str) -> str:
    """A check's result as a sentence. `otherwise` is the one for false, or for a number."""
    title = (check.__doc__ or check.__name__).strip().split("\n")[0].rstrip(".")
    if value is None:
        return f'The check "{title}" found nothing to read.'
    if value is True:
        return f"{title}."
    return otherwise.replace("{}", f"{round(value, 2):g}")


def markup_in(text: str, patterns: Iterable[str]) -> set[str]:
    """The tags, tokens and labels that these patterns find. A line end is put before the text."""
    text = "\n" + text
    return {mark for pattern in patterns for mark in re.findall(pattern, text)}


def caveats_in(reply: str, query: str) -> set[str]:
    """The words of denial, doubt or hearsay beside and after the answer, except the query's."""
    ending = re.sub(BEFORE_ENDING, "", reply[-600:].lower(), count=1)
    caveats = set(re.findall(CAVEAT, ending))
    return caveats and caveats.difference(re.findall(CAVEAT, query.lower()))


def shape_of(value: Any) -> str:
    """What kind of value this is, such as "list of prose"."""
    if is_missing(value):
        return f"empty: {value!r}"
    if isinstance(value, list):
        return "list of " + shape_of(value[0])
    if isinstance(value, dict):
        is_nested = all(isinstance(inner, dict) for inner in value.values())
        return "object of objects" if is_nested else "object"
    return TEXT_SHAPE.match(str(value).strip()).lastgroup  # type: ignore[union-attr,return-value]
