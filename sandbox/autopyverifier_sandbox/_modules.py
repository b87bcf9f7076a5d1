"""The modules that a program may import.

Each is a stand-in that holds chosen names. A real module would also give away what it imported,
such as `sys`, and its functions that look up attributes or evaluate strings.
"""

import ast
import codecs
import importlib
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from autopyverifier_sandbox._replacements import REPLACEMENTS
from autopyverifier_sandbox._types import NO_OS_LAYER, Undecided

_SANDBOX = "autopyverifier_sandbox"
# "*" is every public name, and is only for modules in which each one is known to be harmless.
_NAMES = {
    "__future__": "annotations division print_function unicode_literals absolute_import",
    "abc": "ABC abstractmethod",
    "ast": """parse literal_eval unparse dump walk iter_child_nodes iter_fields get_docstring
        get_source_segment fix_missing_locations NodeVisitor NodeTransformer""",
    "base64": "b32decode b32encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode",
    "bisect": "*",
    "cmath": "*",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "collections.abc": """Callable Collection Container Generator Hashable ItemsView Iterable
        Iterator KeysView Mapping MutableMapping MutableSequence MutableSet Reversible Sequence
        Set Sized ValuesView""",
    "contextlib": "contextmanager nullcontext suppress",
    "copy": "copy deepcopy",
    "csv": """DictReader DictWriter Error Sniffer reader writer QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE
        QUOTE_NONNUMERIC""",
    "dataclasses": """FrozenInstanceError KW_ONLY asdict astuple dataclass field fields
        is_dataclass replace""",
    "datetime": "MAXYEAR MINYEAR UTC date datetime time timedelta timezone tzinfo",
    "decimal": "*",
    "difflib": "Differ SequenceMatcher context_diff get_close_matches ndiff unified_diff",
    "enum": "Enum Flag IntEnum IntFlag StrEnum auto unique",
    "fractions": "Fraction",
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps",
    "heapq": "*",
    "html": "escape unescape",
    "io": "StringIO",
    "itertools": "*",
    "json": "JSONDecodeError JSONDecoder JSONEncoder dump dumps load loads",
    "json.decoder": "JSONDecodeError JSONDecoder",
    "keyword": "*",
    "math": "*",
    "numbers": "*",
    "operator": """abs add and_ concat contains countOf eq floordiv ge getitem gt iadd imul index
        indexOf inv invert is_ is_not isub itemgetter le lshift lt matmul mod mul ne neg not_ or_
        pos pow rshift sub truediv truth xor""",
    "random": "Random",
    "re": "*",
    "statistics": "*",
    "string": """Template ascii_letters ascii_lowercase ascii_uppercase capwords digits hexdigits
        octdigits printable punctuation whitespace""",
    "textwrap": "*",
    "types": "MappingProxyType NoneType SimpleNamespace",
    "typing": """AbstractSet Annotated Any AnyStr Callable ClassVar Collection Counter DefaultDict
        Deque Dict Final FrozenSet Generator Generic Hashable Iterable Iterator List Literal
        Mapping Match MutableMapping MutableSequence NamedTuple NewType NoReturn NotRequired
        Optional OrderedDict Pattern Protocol Required Self Sequence Set TYPE_CHECKING Tuple Type
        TypeAlias TypeGuard TypeVar TypedDict Union cast final overload""",
    "unicodedata": "*",
    "urllib": "",
    "urllib.parse": "parse_qs parse_qsl quote unquote urljoin urlparse urlsplit",
    "warnings": "catch_warnings filterwarnings simplefilter warn",
    "zlib": "compress crc32",
}
# The library imports these on first use, which is too late once files cannot be opened.
_LAZY_IMPORTS = "_ast_unparse _colorize _strptime _pylong copyreg linecache"
_CODECS = """ascii cp437 cp1252 idna latin-1 punycode raw_unicode_escape unicode_escape utf-8-sig
    utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le"""


def _stand_in(name: str) -> ModuleType:
    real = importlib.import_module(name)
    names = _NAMES[name].split()
    if names == ["*"]:
        names = getattr(real, "__all__", [n for n in vars(real) if not n.startswith("_")])
    if name == "ast":
        nodes = {n: value for n, value in vars(ast).items() if isinstance(value, type)}
        names += [n for n in nodes if issubclass(nodes[n], ast.AST) and not n.startswith("_")]
        names += [n for n in ("Num", "Str", "Bytes", "NameConstant") if hasattr(ast, n)]
    module = ModuleType(name)
    for member in names:
        value = REPLACEMENTS.get(f"{name}.{member}", getattr(real, member))
        if not isinstance(value, ModuleType):  # Such as `math.integer`, from Python 3.15.
            setattr(module, member, value)
    return module


def _build() -> dict[str, ModuleType]:
    modules = {name: _stand_in(name) for name in _NAMES}
    for name, module in modules.items():
        package, _, child = name.rpartition(".")
        if package:
            setattr(modules[package], child, module)
    for name in _LAZY_IMPORTS.split():
        with suppress(ImportError):  # Not every version of Python has them all.
            importlib.import_module(name)
    for name in _CODECS.split():
        codecs.lookup(name)
    return modules


with warnings.catch_warnings(action="ignore"):  # Some of the names are deprecated.
    MODULES = _build()


# Why a program cannot have a module that it had reason to expect.
WITHHELD = {
    _SANDBOX: "it runs an output's code, which needs --allow-exec (in Python, allow_exec=True)"
}


def offer_run_tests(run_tests: Callable[..., Any] | None) -> None:
    """Let this worker's program import `run_tests`, or, given None, tell it why it cannot."""
    if run_tests is None:
        WITHHELD[_SANDBOX] = NO_OS_LAYER
    else:
        MODULES[_SANDBOX] = ModuleType(_SANDBOX)
        vars(MODULES[_SANDBOX]).update(run_tests=run_tests, Undecided=Undecided)


def import_module(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType | None:
    """A program's `__import__`.

    The policy has vetted every import statement. Any other name comes from C code, such as
    `datetime.strptime`, which ignores the result and looks in sys.modules.
    """
    return MODULES.get(name if fromlist else name.partition(".")[0])
