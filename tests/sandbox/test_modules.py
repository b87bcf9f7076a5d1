import builtins
import operator
import types
import warnings

from autopyverifier_sandbox._guards import is_harmless
from autopyverifier_sandbox._modules import MODULES

WAYS_OUT = [type, eval, exec, getattr, setattr, open, vars, builtins.__import__, str.format]
WAYS_OUT += [operator.attrgetter, operator.methodcaller]


def test_no_unguarded_attribute_leads_to_a_real_module_or_a_way_out():
    """Guards against a later Python adding such a name to a module that is offered whole."""
    level, seen = dict(MODULES), {}
    for _ in range(3):
        found = {}
        for path, value in level.items():
            for name in filter(is_harmless, dir(value)):
                with warnings.catch_warnings(action="ignore"):
                    child = getattr(value, name, None)
                if id(child) not in seen and not name.startswith("__"):
                    seen[id(child)] = found[f"{path}.{name}"] = child
        for path, value in found.items():
            assert not isinstance(value, (types.FrameType, types.CodeType)), path
            assert not isinstance(value, types.ModuleType) or value in MODULES.values(), path
            assert not any(value is way for way in WAYS_OUT), path
        level = found
    assert len(seen) > 1000
