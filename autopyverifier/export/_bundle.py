"""Bundles in the AutoPyVerifier paper's format, wrapped as check files and as scripts."""

import ast
import re
from typing import Any

from autopyverifier.export._link import unused_name
from autopyverifier.export._module import Module
from autopyverifier.export._parse import SourceError

_SPECS = "VERIFIER_SPECS"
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


class Bundle:
    """`VERIFIER_SPECS`, a function `name(x, y, context)` for each, and `aggregate`."""

    def __init__(self, source: str, specs: list[dict[str, Any]]) -> None:
        self.titles, self._fields = {}, {}
        uses: dict[str, list[str]] = {}
        for spec in specs:
            name, fields = str(spec["name"]), spec.get("requires") or []
            self.titles[name] = " ".join(str(spec.get("description") or name).split()).rstrip(".")
            self._fields[name] = [fields] if isinstance(fields, str) else list(fields)
            for field in self._fields[name]:
                uses.setdefault(field, []).append(self.titles[name])
        self.requires = {field: "; ".join(titles) for field, titles in uses.items()}
        """The fields that a model must extract from each row, with what each is used for."""
        pairs = (f'"{name}": bool({name}(*arguments))' for name in self.titles)
        self._results = "{" + ", ".join(pairs) + "}"
        # The paper hands a row's query over as it stands, which may be a JSON object.
        if re.search(r"""\bx(?:\.get\(|\[["'])""", source):
            self._source = f"{source}\nimport json\n{_ARGUMENTS}{_OBJECT_QUERY}"
        else:
            self._source = f"{source}\n{_ARGUMENTS}{_TEXT_QUERY}"

    def as_checks(self) -> str:
        """A check for each function, and one for their aggregate."""
        source = self._source
        for name, title in {**self.titles, "aggregate": "The bundle accepts it"}.items():
            check = unused_name(f"check_{name.removeprefix('check_')}", re.findall(r"\w+", source))
            fields = self._fields.get(name, list(self.requires))
            results = "" if name in self.titles else f"{self._results}, "
            source += f"""
def {check}(query, output, context):
    {title + "."!r}
    arguments = bundle_arguments(query, output, context, {fields!r})
    return bool({name}({results}*arguments))
"""
        return source

    def as_script(self) -> str:
        """A `verify` that follows `aggregate`. No bound was measured, so it covers nothing."""
        return f"""{self._source}
def verify(query, output, context=None):
    arguments = bundle_arguments(query, output, context or {{}}, {list(self.requires)!r})
    results = {self._results}
    passed = bool(aggregate(results, *arguments))
    titles = {self.titles!r}
    deciders = [name for name in results if results[name] == passed] or list(results)
    reason = "; ".join(titles[name] + (": yes" if results[name] else ": no") for name in deciders)
    failed = () if passed else [titles[name] for name in deciders]
    return passed, float(passed), False, reason + ".", "code", None, None, None, None, (), failed
"""


def read_bundle(source: str) -> Bundle | None:
    """The bundle in this source, or `None` if it is not one. Raises SourceError."""
    module = Module(source if _SPECS in source else "")
    if not module.defining(_SPECS) or module.defining("bundle_arguments"):
        return None
    try:
        first, *others = ast.literal_eval(getattr(module.defining(_SPECS)[-1].node, "value", ""))
        bundle = Bundle(source, [first, *others])
    except (AttributeError, KeyError, SyntaxError, TypeError, ValueError):
        raise SourceError(f"write {_SPECS} as a plain list of {{name, description}}") from None
    for name in (*bundle.titles, "aggregate"):
        if not module.defining(name):
            raise SourceError(f"the bundle does not define {name!r}: add that function")
    return bundle
