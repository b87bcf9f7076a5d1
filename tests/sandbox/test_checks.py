import ast
import json

import pytest

from autopyverifier_sandbox import Failure, Limits, Program, Sandbox


def rows_of(*outputs):
    return [("", str(output), {}) for output in outputs]


def check(body):
    return Program(f"import re\ndef check(query, output, context):\n {body}", ("check",))


def kinds(values):
    return [value.kind if isinstance(value, Failure) else value for value in values]


def test_values_come_in_row_order_for_each_program(sandbox):
    seen = []
    programs = [check("return int(output)"), Program("import os", ()), check("return output < '5'")]
    numbers, refused, flags = sandbox.run_checks(
        programs, rows_of(*range(3000)), lambda done, total: seen.append((done, total))
    )
    assert numbers == {"check": list(range(3000))}
    assert flags == {"check": [str(n) < "5" for n in range(3000)]}
    assert refused.kind == "load"
    assert seen == sorted(seen)
    assert seen[-1] == (9000, 9000)


def test_nothing_to_do(sandbox):
    assert sandbox.run_checks([], rows_of(1)) == []
    assert sandbox.run_checks([Program("", ())], rows_of(1)) == [{}]
    empty, refused = sandbox.run_checks([check("pass"), Program("(", ())], [])
    assert (empty, refused.kind) == ({"check": []}, "load")


def test_only_bools_finite_numbers_and_none_are_values(sandbox):
    values = "True, 2, 0.5, None, Fraction(1, 4), '1', [], 1e999, float('nan'), 10**400, 1j"
    program = check(f"from fractions import Fraction\n return [{values}][int(output)]")
    [result] = sandbox.run_checks([program], rows_of(*range(11)))
    assert repr(kinds(result["check"])) == repr([True, 2.0, 0.5, None, 0.25, *["type"] * 6])


def test_an_error_costs_one_row_and_keeps_its_text(sandbox):
    [result] = sandbox.run_checks([check("return int(output)")], rows_of(1, "x", 2))
    message = "ValueError: invalid literal for int() with base 10: 'x' (line 3)"
    assert result["check"] == [1, Failure("error", message), 2]


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("while True: pass", "timeout"),
        ("re.match('(a+)+$', 'a' * 99 + 'b')", "timeout"),
        ("sum(range(10**12))", "timeout"),
        ("\n  try: 10**10**8\n  except: return True", "timeout"),
        ("\n  while True:\n   try:\n    while True: len('')\n   except: pass", "timeout"),
        ("'x' * 10**9", "memory"),
        ("raise SystemExit", "error"),
        ("raise KeyboardInterrupt", "error"),
        ("check(query, output, context)", "error"),
    ],
)
def test_a_runaway_costs_only_its_own_call(strict, statement, kind):
    source = f"""import re
def before(query, output, context): return 1
def after(query, output, context): return 2
def check(query, output, context):
 if output == 'bad':
  {statement}
 return True"""
    program = Program(source, ("before", "check", "after"))
    [result] = strict.run_checks([program], rows_of(1, "bad", 2))
    assert kinds(result["check"]) == [True, kind, True]
    assert (result["before"], result["after"]) == ([1] * 3, [2] * 3)


def test_memory_that_a_check_holds_on_to_is_not_the_next_rows_loss(strict):
    source = """held = []
def check(query, output, context):
    while output == 'bad': held.append(bytes(2**20))
    return len(bytes(2**24))"""
    [result] = strict.run_checks([Program(source, ("check",))], rows_of("bad", 1))
    assert kinds(result["check"]) == ["memory", 2**24]


def test_a_row_too_big_for_a_worker_fails_alone():
    with Sandbox(Limits(memory_mb=8)) as sandbox:
        [result] = sandbox.run_checks([check("return len(output)")], rows_of(1, "x" * 2**24, 22))
    assert kinds(result["check"]) == [1, "memory", 2]


def test_a_check_is_dropped_at_the_same_row_however_rows_are_shared_out(strict):
    source = """def good(query, output, context): return True
def slow(query, output, context):
    while int(output) % 100 == 50: pass
    return False"""
    [result] = strict.run_checks([Program(source, ("slow", "good"))], rows_of(*range(400)))
    expected = [False] * 50 + ["timeout"] + [False] * 99 + ["timeout"] + ["dropped"] * 249
    assert kinds(result["slow"]) == expected
    assert result["good"] == [True] * 400


def test_a_changed_context_reaches_no_other_call(sandbox):
    source = """def first(query, output, context):
    seen = len(context['tools'][0]['names']) + len(context)
    context['tools'][0]['names'].append(1)
    context['new'] = 1
    return seen
second = first"""
    context = {"tools": [{"names": []}]}
    [result] = sandbox.run_checks([Program(source, ("first", "second"))], [("", "", context)] * 2)
    assert result == {"first": [1, 1], "second": [1, 1]}


def test_programs_share_no_state():
    program = check(
        "import decimal, keyword\n seen = decimal.getcontext().prec + len(keyword.softkwlist)\n"
        " decimal.getcontext().prec = 3; keyword.softkwlist.clear()\n return seen"
    )
    with Sandbox(workers=1) as sandbox:
        first, second = sandbox.run_checks([program, program], rows_of(1))
    assert first == second


def test_a_failing_progress_callback_stops_the_run(sandbox):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sandbox.run_checks([check("pass")], rows_of(*range(100)), interrupt)
    assert sandbox.run_checks([check("pass")], rows_of(1)) == [{"check": [None]}]


@pytest.mark.shared
def test_every_shared_proposal_gives_cpythons_values(sandbox, shared):
    paths = sorted((shared / "proposals").glob("*/*.py"))
    assert paths
    for path in paths:
        lines = (shared / "devsets" / path.parent.name / "dev.jsonl").read_bytes().splitlines()
        rows = [arguments(json.loads(line)) for line in lines[:: len(lines) // 40]]
        source = path.read_text()
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
        names = tuple(f.name for f in functions if f.name.startswith("check_"))
        namespace = {}
        exec(source, namespace)
        expected = {name: [namespace[name](*row) for row in rows] for name in names}
        assert names
        assert sandbox.run_checks([Program(source, names)], rows) == [expected], path


def arguments(row):
    reference = {"reference": row["reference"]} if "reference" in row else {}
    return row["query"], row["output"], row.get("metadata", {}) | reference
