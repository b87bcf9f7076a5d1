"""Checks that run an output's code against tests in the context. They need `--allow-exec`."""

import json
import re
from collections.abc import Iterator, Sequence

from autopyverifier.propose._proposal import Proposal
from autopyverifier.rows import Row
from autopyverifier.toolkit import texts

_HELPERS = '''\
import re

from autopyverifier.toolkit import code_block, texts
from autopyverifier_sandbox import run_tests


def program_in(query, output):
    """The output's code. A function's body alone continues the query."""
    code = code_block(output) or output.rpartition("</think>")[2]
    return query + code if re.match(r"[\\r\\n]*[ \\t]+\\S", code) and "def " in query else code


def tests_in(field):
    """Each test's source. One that only defines `test_*` functions gets calls to them."""
    return [
        test + "".join(f"\\n{name}()" for name in re.findall(r"(?m)^def (test_\\w*)\\(\\)", test))
        for test in texts(field)
    ]
'''
_CHECK = '''

def check_passes_{name}(query, output, context):
    """Share of the tests in {title} that the output's code passes."""
    tests = tests_in(context.get({field})){finish}
    return sum(run_tests(program_in(query, output), tests)) / len(tests) if tests else None
'''
_CALL_CHECK = """
    if context.get({field}):
        tests = [test + "\\ncheck(" + context[{field}] + ")" for test in tests]"""


class ExecProposer:
    """Proposes one check for each context field that holds assertions."""

    def propose(self, rows: Sequence[Row]) -> Iterator[Proposal]:
        fields = sorted({field for row in rows for field in row.context})
        for field in fields:
            if _share(rows, field, r"(?m)^\s*assert\b") >= 0.5:
                name = re.sub(r"\W+", "_", field, flags=re.ASCII)
                parts = {"field": json.dumps(field), "finish": _finish(rows, field, fields)}
                source = _HELPERS + _CHECK.format(name=name, title=f"`{name}`", **parts)
                yield Proposal(f"tests in {field}", source, "built-in")


def _finish(rows: Sequence[Row], field: str, fields: Sequence[str]) -> str:
    """Tests written as `def check(candidate)` are called with the function that a field names."""
    if _share(rows, field, r"(?m)\A(?![\s\S]*^check\()[\s\S]*^def check\(\w+\)") >= 0.5:
        for other in fields:
            named = sum(f"def {row.context.get(other)}(" in row.query + row.output for row in rows)
            if named >= len(rows) / 2:
                return _CALL_CHECK.format(field=json.dumps(other))
    return ""


def _share(rows: Sequence[Row], field: str, pattern: str) -> float:
    values = ("\n".join(texts(row.context.get(field))) for row in rows)
    return sum(re.search(pattern, value) is not None for value in values) / len(rows)
