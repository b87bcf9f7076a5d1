"""Turn a check's description into the sentence for a result other than true."""

import re

from autopyverifier.export._rule import Check

_AUXILIARY = "is|are|was|were|can|does|do"
_VERB = (
    "has|adds|agrees|answers|appears|calls|contains|covers|declines|defines|denies|differs|ends"
    "|equals|evaluates|fits|follows|gives|holds|includes|keeps|makes|matches|meets|mentions"
    "|negates|parses|passes|picks|reaches|refuses|repeats|says|starts|stays|uses"
)
_ANY_VERB = re.compile(rf"\b(?:{_AUXILIARY}|{_VERB})\b", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|neither|without)\b|n't\b", re.IGNORECASE)
_COMPOUND = re.compile(r"\b(?:and|or|but|if|unless|only|exactly when)\b|[;:]")
_MEASURE = re.compile(r"(?:The )?(?:number|share|length|fraction|count|overlap) of ", re.IGNORECASE)


def otherwise(check: Check) -> str:
    """What to say when the check gives false. For a measure, `{}` stands for its value."""
    title = (check.description or check.name).rstrip(".")
    if check.is_boolean:
        return opposite(title)
    if _MEASURE.match(title):
        return f"The {_lower_first(title).removeprefix('the ')} is {{}}."
    if title.startswith("The ") and not _ANY_VERB.search(title):
        return f"{title} is {{}}."
    return f'The check "{title}" gives {{}}.'


def opposite(statement: str) -> str:
    """A sentence that denies the statement, and is no double negative."""
    verbs = list(_ANY_VERB.finditer(statement))
    unknown = f'The check "{statement}" gives false.'
    if not verbs:
        return unknown
    subject = statement[: verbs[0].start()]
    rest = statement[verbs[0].end() :]
    verb = verbs[0][0].lower()
    subject = subject or "The reply "
    is_simple = subject.startswith("The ") and not _COMPOUND.search(statement)
    negations = _NEGATION.findall(statement)
    if not negations and is_simple and len(verbs) == 1:
        return f"{subject}{_negated(verb)}{rest}."
    if not negations:
        return f"It is not true that {_lower_first(subject)}{verb}{rest}."
    if is_simple and len(negations) == 1 and rest.startswith((" not ", " no ")):
        return f"{subject}{verb} {rest.split(' ', 2)[2]}."
    return unknown


def _negated(verb: str) -> str:
    if re.fullmatch(_AUXILIARY, verb):
        return f"{verb} not"
    if verb == "has":
        return "does not have"
    if verb.endswith("ies"):
        return f"does not {verb.removesuffix('ies')}y"
    ending = "es" if verb.endswith(("ches", "sses")) else "s"
    return f"does not {verb.removesuffix(ending)}"


def _lower_first(text: str) -> str:
    first_word = text.partition(" ")[0]
    return text[0].lower() + text[1:] if first_word.istitle() else text
