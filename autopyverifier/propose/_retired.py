"""Bring a stored proposal up to date, where it calls helpers that the toolkit no longer has."""

import re

# Each retired helper, as its parameters and what it gave in terms of today's.
_RETIRED = {
    "after_thinking(text)": "reply_of(text)",
    "final_answer(text)": "committed_answer(reply_of(text)) or None",
    "stated_answer(text)": "committed_value(reply_of(text)) or ''",
    "marked_answers(text)": "marked_texts(reply_of(text))",
    "final_number(text, given='')": (
        "n if (n := committed_number(reply_of(text), given)) == n else None"
    ),
    "final_choice(text)": "committed_choice(reply_of(text)) or None",
    "chosen_option(text, query)": "committed_choice(reply_of(text), query) or None",
    "final_yes_no(text)": "{'yes': True, 'no': False}.get(committed_yes_no(reply_of(text)))",
    "chosen_label(text, labels)": "committed_label(reply_of(text), labels) or None",
    "python_calls(text)": "any_calls(text)",
    "json_calls(text)": "any_calls(text)",
    "calls_in(value)": "any_calls(value)",
    "broken_rules(text, items, rules)": (
        "None if items is None else int(broken_requirements(text, items, rules) or 0)"
    ),
}
_TOOLKIT_IMPORT = re.compile(r"(?m)^from autopyverifier\.toolkit import (\([^)]*\)|.*)")


def migrated(source: str) -> str:
    """The file with a definition of each retired helper that it uses. The linker finds the rest."""
    definitions = ""
    for signature, result in _RETIRED.items():
        name = signature.partition("(")[0]
        if re.search(rf"\b{name}\b", source) and not re.search(rf"def {name}\b|\b{name} =", source):
            definitions += f"def {signature}:\n    return {result}\n\n\n"
    return definitions + _TOOLKIT_IMPORT.sub(_aliases, source) if definitions else source


def _aliases(statement: re.Match[str]) -> str:
    renamed = re.findall(r"(\w+) as (\w+)", statement[1])
    return "\n".join(f"{alias} = {name}" for name, alias in renamed)
