"""Run Python that nobody has reviewed in confined worker processes. See sandbox/README.md."""

from autopyverifier_sandbox._run_tests import run_tests
from autopyverifier_sandbox._sandbox import Function, Sandbox
from autopyverifier_sandbox._types import Failure, Limits, LoadError, Program, Undecided

__all__ = [
    "Failure",
    "Function",
    "Limits",
    "LoadError",
    "Program",
    "Sandbox",
    "Undecided",
    "run_tests",
]
