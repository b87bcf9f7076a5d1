"""Bundles in the AutoPyVerifier paper's format, wrapped as check files and as scripts."""

import ast
import re
from dataclasses import dataclass
from typing import NamedTuple

from autopyverifier.export._module import Module
from autopyverifier.export._parse import SourceError

_SPECS = "VERIFIER_SPECS"
_READS_AN_OBJECT = re.compile(r"""\bx(?:\.get\(|\[["'])""")

_ARGUMENTS = '''
def bundle_arguments(query, output, context, fields):
    """The `x`, `y` and `context` of the AutoPyVerifier paper's format."""
    for field in fields:
        if field not in context:
            raise ValueError(f"{field!r} is extracted by a model: pass --extract MODEL")
'''
_TEXT_QUERY = "    return query, output, context\n"
_OBJECT_QUERY = """\
    try:
        x = dict(json.loads(query))
    except (TypeError, ValueError):
        x = {"query": query}
    return {**context, **x}, output, context
"""
_VERIFY = """
def verify(query, output, context=None):
    arguments = bundle_arguments(query, output, context or {{}}, {fields!r})
    results = {results}
    passed = bool(aggregate(results, *arguments))
    titles = {titles!r}
    deciders = [name for name in results if results[name] == passed] or list(results)
    reason = "; ".join(titles[name] + (": yes" if results[name] else ": no") for name in deciders)
    failed = () if passed else [titles[name] for name in deciders]
    return passed, float(passed), False, reason + ".", "code", None, None, None, None, (), failed
"""


class Spec(NamedTuple):
    name: str
    description: str
    requires: tuple[str, ...]


@dataclass(frozen=True)
class Bundle:
    """`VERIFIER_SPECS`, a function `name(x, y, context)` for each, and `aggregate`."""

    source: str
    specs: tuple[Spec, ...]

    @property
    def requires(self) -> dict[str, str]:
        """The fields that a model must extract from each row, with what each is used for."""
        uses: dict[str, list[str]] = {}
        for spec in self.specs:
            for field in spec.requires:
                uses.setdefault(field, []).append(spec.description)
        return {field: "; ".join(descriptions) for field, descriptions in uses.items()}

    def as_checks(self) -> str:
        """A check for each function, and one for their aggregate."""
        checks = [
            self._check(
                spec.name, spec.description, spec.requires, f"bool({spec.name}(*arguments))"
            )
            for spec in self.specs
        ]
        whole = f"bool(aggregate({self._results()}, *arguments))"
        checks.append(
            self._check("aggregate", "The bundle accepts it", tuple(self.requires), whole)
        )
        return self._base() + "".join(checks)

    def as_script(self) -> str:
        """A `verify` that follows `aggregate`. No bound was measured, so it covers nothing."""
        titles = {spec.name: spec.description for spec in self.specs}
        parts = {"fields": list(self.requires), "results": self._results(), "titles": titles}
        return self._base() + _VERIFY.format(**parts)

    def _base(self) -> str:
        # The paper hands a row's query over as it stands, which may be a JSON object.
        if _READS_AN_OBJECT.search(self.source):
            return f"{self.source}\nimport json\n{_ARGUMENTS}{_OBJECT_QUERY}"
        return f"{self.source}\n{_ARGUMENTS}{_TEXT_QUERY}"

    def _results(self) -> str:
        pairs = (f'"{spec.name}": bool({spec.name}(*arguments))' for spec in self.specs)
        return "{" + ", ".join(pairs) + "}"

    def _check(self, name: str, description: str, fields: tuple[str, ...], value: str) -> str:
        check = "check_" + name.removeprefix("check_")
        while re.search(rf"\b{check}\b", self.source):
            check += "_holds"
        docstring = description.replace("\\", "\\\\").replace('"', '\\"')
        return (
            f'\ndef {check}(query, output, context):\n    """{docstring}."""\n'
            f"    arguments = bundle_arguments(query, output, context, {list(fields)!r})\n"
            f"    return {value}\n"
        )


def read_bundle(source: str) -> Bundle | None:
    """The bundle in this source, or `None` if it is not one. Raises SourceError."""
    if _SPECS not in source:
        return None
    module = Module(source)
    if not module.defining(_SPECS) or module.defining("bundle_arguments"):
        return None
    try:
        listed = ast.literal_eval(getattr(module.defining(_SPECS)[-1].node, "value", ""))
        specs = tuple(map(_read_spec, listed))
    except (AttributeError, KeyError, SyntaxError, TypeError, ValueError):
        specs = ()
    if not specs:
        raise SourceError(f"write {_SPECS} as a plain list of {{name, description, requires}}")
    for name in (*(spec.name for spec in specs), "aggregate"):
        if not module.defining(name):
            raise SourceError(f"the bundle does not define {name!r}: add that function")
    return Bundle(source, specs)


def _read_spec(spec: dict[str, str]) -> Spec:
    name, requires = str(spec["name"]), spec.get("requires") or ()
    description = str(spec.get("description") or name)
    text = "".join(c if c.isprintable() else " " for c in description)
    fields = (requires,) if isinstance(requires, str) else tuple(map(str, requires))
    return Spec(name, text.strip().rstrip("."), fields)
