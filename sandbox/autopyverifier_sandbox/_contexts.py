"""Gives each check a context of its own, cheaply enough to do for every call."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

_IMMUTABLE = frozenset({str, int, float, bool, type(None), bytes})


def copier(context: Any) -> Callable[[], Any]:
    """A function that returns a new deep copy of `context` each time.

    The structure is walked once. A copy is then one shallow copy of each dict and list, and the
    links between them. Strings are shared, so caches that are keyed by them stay fast.
    """
    if type(context) not in (dict, list):
        return lambda: deepcopy(context)
    containers = [context]
    seen = {id(context)}
    links = []
    for parent, container in enumerate(containers):
        for key, value in container.items() if type(container) is dict else enumerate(container):
            if type(value) in _IMMUTABLE:
                continue
            if type(value) not in (dict, list) or id(value) in seen:
                return lambda: deepcopy(context)
            seen.add(id(value))
            containers.append(value)
            links.append((parent, key, value.copy))
    copy_top: Callable[[], Any] = context.copy

    def copy() -> Any:
        copies = [copy_top()]
        for parent, key, copy_child in links:
            copies[parent][key] = child = copy_child()
            copies.append(child)
        return copies[0]

    return copy if links else copy_top
