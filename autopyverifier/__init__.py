"""Learn a small, readable verifier from labelled outputs, and know where to trust it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autopyverifier._version import __version__ as __version__

if TYPE_CHECKING:
    from autopyverifier.adaptive import AdaptiveHybrid, distill
    from autopyverifier.errors import InputError, RunError
    from autopyverifier.hybrid import Hybrid, Recorded, estimate
    from autopyverifier.judge import Judge
    from autopyverifier.learning import learn
    from autopyverifier.verifier import Verdict, Verifier, load

__all__ = [
    "AdaptiveHybrid",
    "Hybrid",
    "InputError",
    "Judge",
    "Recorded",
    "RunError",
    "Verdict",
    "Verifier",
    "distill",
    "estimate",
    "learn",
    "load",
]

# Each name is imported when it is first used, so that running a verifier never waits for NumPy.
_HOMES = {
    "AdaptiveHybrid": "adaptive",
    "Hybrid": "hybrid",
    "InputError": "errors",
    "Judge": "judge",
    "Recorded": "hybrid",
    "RunError": "errors",
    "Verdict": "verifier",
    "Verifier": "verifier",
    "distill": "adaptive",
    "estimate": "hybrid",
    "learn": "learning",
    "load": "verifier",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
