"""What a model may be told about a verdict.

A reason, an error or a score can carry the reference: "Distance from the answer: 12" does. Masking
the reference would miss that, and the mask's place would be a clue of its own. So feedback is put
together from the checks' descriptions, which are the same for every row.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from autopyverifier.export import MEASURES, Module
from autopyverifier.hybrid import Hybrid
from autopyverifier.verifier import Verdict, Verifier

_NO_VERDICT = "The output could not be checked."
_NO_REASON = "The output does not meet the task's requirements."
_AGAINST = "this counted against it"
_RESULT = r"(?:: (yes|no|does not apply)(?=[;.]|$))?"


def feedback(
    verifier: Verifier | Hybrid, verdict: Verdict, context: Mapping[str, Any] | None
) -> dict[str, Any]:
    """The verdict as the model sees it. Without a context there is nothing to hide."""
    reasons = []
    if verdict.passed is False:
        script = code_of(verifier).script
        reasons = _fixed_reasons(script, verdict.reason) if context else [verdict.reason]
    error = None if verdict.error is None else _NO_VERDICT
    return {
        "passed": verdict.passed,
        "covered": verdict.covered,
        "reasons": reasons,
        "error": error,
    }


def refusal(problem: str) -> dict[str, Any]:
    """The answer to a call that was not checked."""
    return {"passed": None, "covered": False, "reasons": [], "error": problem}


def code_of(verifier: Verifier | Hybrid) -> Verifier:
    return verifier.verifier if isinstance(verifier, Hybrid) else verifier


def _fixed_reasons(script: str, reason: str) -> list[str]:
    reasons = []
    for title, sentence in _sentences(script):
        opening, is_measure, _ = sentence.partition("{}")
        if opening in reason:
            reasons.append(f"{title}: {_AGAINST}." if is_measure else sentence)
    if not reasons:
        named = _descriptions(script).findall(reason)
        reasons = [f"{title}: {result or _AGAINST}." for title, result in named]
    return list(dict.fromkeys(reasons)) or [_NO_REASON]


@lru_cache(maxsize=16)
def _sentences(script: str) -> list[tuple[str, str]]:
    """Each check's title with each sentence that a reason may hold. Older scripts list none."""
    module = Module(script)
    titles = module.functions(MEASURES)
    found = []
    for definition in module.defining("CHECKS"):
        table = getattr(definition.node, "value", None)
        entries = zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ()
        for check, otherwise in entries:
            if isinstance(check, ast.Name) and isinstance(otherwise, ast.Constant):
                title = (titles.get(check.id) or check.id).rstrip(".")
                unread = f'The check "{title}" found nothing to read.'
                found += [(title, text) for text in (str(otherwise.value), f"{title}.", unread)]
    return found


@lru_cache(maxsize=16)
def _descriptions(script: str) -> re.Pattern[str]:
    """Finds a check's description at the start of a clause, and its result if that is a word."""
    longest_first = sorted(filter(None, _titles(script)), key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.compile(rf"(?:^|(?<=[;:.] ))({choices})(?=[:;.]|$){_RESULT}")


def _titles(script: str) -> Iterator[str]:
    """The first line of each check's docstring, and the titles that a bundle's `verify` lists."""
    for function in ast.parse(script).body:
        if not isinstance(function, ast.FunctionDef):
            continue
        if function.name.startswith(MEASURES):
            yield (ast.get_docstring(function) or function.name).strip().split("\n")[0].rstrip(".")
        for statement in function.body if function.name == "verify" else ():
            match statement:
                case ast.Assign(targets=[ast.Name(id="titles")], value=ast.Dict(values=values)):
                    yield from (str(v.value) for v in values if isinstance(v, ast.Constant))
