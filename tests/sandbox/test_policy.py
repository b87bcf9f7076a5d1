import sys
import textwrap
from types import ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier_sandbox import Failure, LoadError

# Each sets `result`. The sandbox must give the value that CPython does.
ORDINARY = {
    "private names": "def _helper(_x): return _x + 1\n_N = 2\nresult = _helper(_N)",
    "augmented": "d = {'k': [1]}; e = d['k']; d['k'] += [2]; d['k'][0] *= 5; result = d, e",
    "annotations": "n: int = 0\nm: dict[str, type[int] | None]\nresult = n",
    "postponed": "from __future__ import annotations\ndef f(x: Gone) -> Gone: ...\nresult = f(1)",
    "one evaluation": "it = iter([(1, 2), (3, 4)]); a, b = p = next(it); result = a, b, p, [*it]",
    "unpacking": "a, (b, *c), d = 1, 'xyz', 2; result = a, b, c, d, max(*[1, 2], **{})",
    "format": "result = '{:.1f}{a[0]}'.format(1, a='x'), '{x:>{w}}'.format_map({'x': 1, 'w': 3})",
    "unbound format": "result = str.format('{}!', 1), list(map('<{}>'.format, 'ab'))",
    "f-string": "x = 2.5; result = f'{x=} {x:>{8}.2f} {x.real!r}'",
    "walrus": "result = [y for x in range(5) if (y := x * x) > 3]",
    "type": "result = type(1).__name__, type('') is str, isinstance(int, type), (1).__class__",
    "getattr": "result = getattr('a', 'nope', 3), getattr('a', '_no', 4), hasattr([], '__len__')",
    "shadowed builtins": "def f(input, dir): return input + dir\nvars = 1\nresult = f(vars, 2)",
    "print": "print('hello', end='', flush=True); printed = 1; result = printed",
    "labels": "def f():\n 'Doc.'\nresult = f.__doc__, f.__name__, __name__ != '__main__'",
    "defaultdict": "import collections as c; d = c.defaultdict(int); d['a'] += 1; result = {**d}",
    "missing attribute": "try: result = 'a'.nope\nexcept AttributeError as e: result = str(e)",
    "closures": """
        def counter():
            n = 0
            def step():
                nonlocal n
                global total
                n += 1; total = n
                yield from range(n)
            return step
        step = counter()
        result = list(step()), list(step()), total""",
    "match": """
        import ast
        def kind(value):
            match value:
                case ast.BinOp(left=ast.Constant(value=n)): return n
                case int(n) | [n, *_] if n: return n
                case {'a': a, **rest}: return a, rest
                case None | 'x': return 'nothing'
                case _: return 'other'
        tree = ast.parse('7 + x', mode='eval').body
        result = [kind(v) for v in (tree, 3, [4, 5], {'a': 1, 'b': 2}, None, 1.5)]""",
    "classes": """
        import functools
        class Base:
            __slots__ = ('_n', '__hidden')
            def __init__(self, n): self._n = n; self.__hidden = -n
            def _twice(self): return 2 * self._n, self.__hidden
        @functools.total_ordering
        class Child(Base):
            made = 0
            def __init__(self, n):
                super().__init__(n)
                self._n += 1; Child.made += 1; self.obj = self.format = n
            def __eq__(self, other): return self._n == other._n
            def __lt__(self, other): return self._n < other._n
            @property
            def twice(self): return super()._twice(), self.obj, self.format
        result = Child(1).twice, Child(1) >= Child(2), Child.made""",
    "exceptions": """
        class Bad(ValueError): pass
        try:
            try: 1 / 0
            except ZeroDivisionError as error: raise Bad('x') from error
        except ValueError as error: result = error.args, error.__cause__, type(error).__name__""",
    "dataclass": """
        from __future__ import annotations
        from dataclasses import asdict, dataclass, field, replace
        from typing import ClassVar
        @dataclass(frozen=True, order=True)
        class Point:
            x: int
            tags: list[str] = field(default_factory=list)
            kind: ClassVar[str] = 'point'
        result = Point(1), asdict(replace(Point(1), x=2)), Point(1) < Point(2)""",
    "named tuples": """
        from collections import namedtuple
        from typing import NamedTuple, Optional
        class Verdict(NamedTuple):
            'Doc.'
            passed: bool
            error: Optional[str] = None
        Pair = namedtuple('Pair', 'a b')
        result = Verdict(True)._replace(error='e')._asdict(), Pair._make('xy'), Pair._fields""",
    "enum": "import enum\nclass C(enum.Enum):\n A = 1\nresult = C(1), C.A.name, [*C.__members__]",
    "decorators": """
        import functools
        def logged(f):
            @functools.wraps(f)
            def wrapper(*args): wrapper.calls += 1; return f(*args)
            wrapper.calls = 0
            return wrapper
        @functools.cache
        @logged
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        result = fib(30), fib.__name__, fib.cache_info().misses""",
    "visitor": """
        import ast
        class Rename(ast.NodeTransformer):
            def visit_Name(self, node): node.id = node.id.upper(); return node
        tree = Rename().visit(ast.parse('f(a, b=[1])'))
        result = ast.unparse(tree), len([*ast.walk(tree)]), [*ast.iter_fields(ast.Name('x', 1))]""",
    "lazy imports": r"""
        import ast, collections, datetime, re, statistics
        day = datetime.datetime.strptime('3 May 2020', '%d %B %Y')
        result = (
            day.strftime('%A'), collections.Counter('aab').most_common(1), 'é'.encode('cp1252'),
            'é'.encode('utf-16'), b'\\u00e9'.decode('unicode_escape'), re.sub('(a)', r'\1\1', 'a'),
            ast.literal_eval(r"'\N{BULLET}'"), ast.dump(ast.parse('é')), statistics.stdev([1, 2]),
            divmod(7 ** 40000, 3 ** 30000)[1] % 1000, re.findall(r'\N{DIGIT ONE}', '1'),
        )""",
    "numbers": """
        import cmath, decimal, math, operator
        from fractions import Fraction
        with decimal.localcontext() as context:
            context.prec = 5
            third = decimal.Decimal(1) / 3
        result = third, Fraction('1/3') + 1, cmath.sqrt(-1), math.isclose(1, 1), operator.neg(1)""",
    "text": """
        import collections.abc, contextlib, copy, csv, difflib, html, io, json, string, warnings
        from urllib.parse import urlparse
        with contextlib.suppress(KeyError), warnings.catch_warnings():
            warnings.simplefilter('ignore')
            {}[1]
        result = (
            [*csv.DictReader(io.StringIO('a,b\\n1,2'))], html.unescape('&eacute;'), string.digits,
            difflib.SequenceMatcher(None, 'ab', 'ac').ratio(), json.JSONDecoder().raw_decode('1 x'),
            isinstance({}, collections.abc.Mapping), copy.deepcopy([[1]]), urlparse('a://b').netloc,
        )""",
    "script part": """
        import math, sys
        def main():
            return open(sys.argv[1]), shared()
        def shared(): return math.pi
        result = shared()
        if __name__ == '__main__':
            import os
            sys.exit(main())""",
}
SHOW = "\ndef show(): return repr(result)"


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_python_gives_cpythons_value(sandbox, name, monkeypatch):
    source = textwrap.dedent(ORDINARY[name]) + SHOW
    monkeypatch.setitem(sys.modules, "program", ModuleType("program"))
    namespace = vars(sys.modules["program"])
    exec(source, namespace)
    assert sandbox.load(source, "show")() == namespace["show"]()


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "0", "2", "1.5", "'x y'", "None", "[1, 2]", "{'k': a}"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "({} + {})",
                "({} % {})",
                "({} < {})",
                "({} or {})",
                "({} in [{}])",
                "[*[{}], {}][::-1]",
                "[(x, {}) for x in str({})]",
                "'{{}}:{{!r}}'.format({}, {})",
                "(lambda _p, *q: (q, _p))({}, {})",
                "(type({}).__name__, len({}))",
                "getattr({}, 'real', {})",
                "str({}).split(str({}))",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)
ARGUMENTS = st.none() | st.integers(-9, 9) | st.text(max_size=4) | st.lists(st.booleans())


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@given(EXPRESSIONS, ARGUMENTS, ARGUMENTS)
def test_any_expression_gives_cpythons_value_or_error(sandbox, expression, a, b):
    source = (
        f"def f(a, b):\n try: return repr({expression})\n except Exception as e: return repr(e)"
    )
    namespace = {}
    exec(source, namespace)
    assert sandbox.load(source, "f")(a, b) == namespace["f"](a, b)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("import os", "use only abc, ast"),
        ("import numpy as np", "`numpy` cannot be imported"),
        ("from . import x", "cannot be imported"),
        ("from json import scanner", "use one of JSONDecodeError"),
        ("from statistics import sys", "`statistics.sys` is not available"),
        ("import fractions; fractions.sys", "use one of Fraction"),
        ("from operator import attrgetter", "write a lambda"),
        ("import operator as o; o.methodcaller('x')", "write a lambda"),
        ("import string; string.Formatter()", "write an f-string"),
        ("from typing import get_type_hints", "is not available"),
        ("import re as __builtins__", "cannot be defined"),
        ("eval('1')", "ast.literal_eval"),
        ("f = exec", "ast.literal_eval"),
        ("open('x')", "`context`"),
        ("globals()", "in a dict"),
        ("__import__('os')", "is not available"),
        ("__builtins__['x']", "is not available"),
        ("def f(__builtins__): pass", "cannot be defined"),
        ("(lambda: 0).__globals__", "public attribute"),
        ("().__class__.__base__", "public attribute"),
        ("f'{len.__self__}'", "public attribute"),
        ("(x for x in '').gi_frame", "public attribute"),
        ("ValueError().__traceback__", "public attribute"),
        ("x.__class__ = int", "public attribute"),
        ("type('X', (), {})", "class statement"),
        ("class A(metaclass=B): pass", "plain class"),
        ("class A(**options): pass", "plain class"),
        ("class A: __match_args__ = ('__globals__',)", "cannot be defined"),
        ("async def f(): pass", "plain function"),
        ("try: pass\nexcept* ValueError: pass", "write `except`"),
        ("match 1:  \n case int(__class__=c): pass", "in a pattern"),
        ("match 1:  \n case str(format=c): pass", "in a pattern"),
        ("match 1:  \n case len.__self__: pass", "in a pattern"),
        ("match 1:  \n case {**__builtins__}: pass", "cannot be defined"),
        ("def f(:", "SyntaxError"),
        ("return 1", "outside function"),
    ],
)
def test_a_refusal_names_the_line_and_the_fix(sandbox, line, advice):
    with pytest.raises(LoadError, match=r"line [23]\b") as refusal:
        sandbox.load(f"def main(): pass\n{line}", "main")
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    "body",
    [
        "'{0.__class__}'.format(1)",
        "'{0:{1.real}}'.format(1, 2)",
        "'{a.real}'.format_map({'a': 1})",
        "str.format('{0.real}', 1)",
        "getattr('{0.real}', 'format')(1)",
        "import typing; typing.Annotated[str, 1].format('{0.real}', 1)",
        "class S(str):\n  def f(self): return super().format(1)\n S('{0.real}').f()",
        "getattr(len, '__se' + 'lf__')",
        "getattr((x for x in ''), 'gi_frame', None)",
        "try: ''.nope\n except AttributeError as error: error.obj",
        "make = type; make('X', (), {})",
        "type(int)('X', (), {})",
        "int.__class__('X', (), {})",
        "import typing; typing.Type('X', (), {})",
        "import re; re.compile = None",
        "import fractions; setattr(fractions.Fraction, 'x', 1)",
        "import fractions; fractions.Fraction(1)._numerator",
        "import ast; ast.walk.marker = 1",
        "import enum\n class E(enum.Enum): pass\n E._convert_",
        "from collections import abc; abc.Sequence.register(dict)",
        "import ast\n def g(): pass\n g._fields = ['__globals__']; list(ast.iter_fields(g))",
        "import functools, json; functools.wraps(len)(json.dumps)",
        "import dataclasses, fractions; dataclasses.dataclass(fractions.Fraction)",
        "import dataclasses, typing; dataclasses.dataclass(typing.TypedDict('T', {'a=1': int}))",
        "import dataclasses; dataclasses.field().name = 'x'",
    ],
)
def test_what_depends_on_the_object_is_refused_when_it_runs(sandbox, body):
    result = sandbox.load(f"def f():\n {body}", "f")()
    assert isinstance(result, Failure)
    assert result.message.startswith("Refused: ")


def test_a_syntax_error_cannot_quote_a_file(sandbox):
    source = """import ast
def f(path):
    try: ast.parse('(', filename=path)
    except SyntaxError as error: return error.filename"""
    assert sandbox.load(source, "f")(__file__) == "<unknown>"


def test_all_refusals_come_at_once(sandbox):
    with pytest.raises(LoadError) as refusal:
        sandbox.load("import os\nimport sys\ndef f(): return eval('1')", "f")
    assert [line[:6] for line in str(refusal.value).splitlines()] == ["line 1", "line 2", "line 3"]


def test_what_the_script_part_shares_with_a_check_is_still_refused(sandbox):
    source = "import os\ndef f(): return os\nif __name__ == '__main__': f()"
    with pytest.raises(LoadError, match="`os` cannot be imported"):
        sandbox.load(source, "f")


@pytest.mark.skipif(sys.version_info < (3, 15), reason="the syntax is new in Python 3.15")
@pytest.mark.parametrize("statement", ["lazy import re", "lazy from re import sub"])
def test_a_lazy_import_is_refused(sandbox, statement):
    with pytest.raises(LoadError, match="`lazy import` is not allowed"):
        sandbox.load(f"{statement}\ndef f(): pass", "f")


def test_ast_unparse_needs_no_file(sandbox):
    source = "import ast\ndef f(): return ast.unparse(ast.parse('f(  1 )'))"
    assert sandbox.load(source, "f")() == "f(1)"
