"""Wrap a reward function, in our signature, verl's or TRL's, as a verifier or as a check."""

import ast
import inspect
import re
from os import PathLike, fspath
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.export import Module, Symbol, reach, rename
from autopyverifier.rows import LABEL_NAMES, Columns, is_usual
from autopyverifier.verifier import _calling
from autopyverifier.verifier._engine import read_module

_VERL = {
    "data_source": 'context.get("data_source", "")',
    "solution_str": "output",
    "ground_truth": "row_reference(context)",
    "extra_info": "verl_extra_info(query, context)",
}
_TRL_TEXT = {"prompts": "[query]", "completions": "[output]"}
_TRL_MESSAGES = {
    "prompts": '[[{"role": "user", "content": query}]]',
    "completions": '[[{"role": "assistant", "content": output}]]',
}
_OTHER_REFERENCE_NAMES = ("answer", "answers", "solution", "solutions", "ground_truths", "gt")


def split_function(path: str | PathLike[str]) -> tuple[Path, str | None]:
    """The file and the function in `FILE.py:FUNCTION`. Any other path names no function."""
    file, _, function = fspath(path).rpartition(":")
    if file.endswith(".py") and not Path(path).exists():
        return Path(file), function
    return Path(path), None


class RewardCall:
    """How to call a function on a row, and the `columns` that it asks for by name.

    `more` is the name of its `**kwargs`. `code` is its source, with that of its helpers.
    """

    def __init__(
        self, name: str, parameters: list[str], required: list[str], more: str, code: str
    ) -> None:
        def by_name(offered: dict[str, str]) -> list[str]:
            return [f"{key}={offered[key]}" for key in offered if more or key in parameters]

        self.name, self.columns = name, Columns()
        if "solution_str" in parameters:
            # verl's signature names every argument, whether or not the code has a use for it.
            used = [key for key in _VERL if code.count(key) > parameters.count(key)]
            self.columns = Columns(context=tuple(sorted({"data_source", "extra_info"} & set(used))))
            unused = {} if "ground_truth" in used else {"ground_truth": 'context.get("reference")'}
            arguments = by_name(_VERL | unused)
        elif "completions" in parameters:
            looked_up = re.findall(rf"""\b{more}(?:\[|\.get\()["'](\w+)""", code) if more else []
            names = [key for key in parameters + looked_up if key not in LABEL_NAMES]
            reference = next(filter(_names_a_reference, names), "")
            others = tuple(sorted(set(names) - {reference, *_TRL_TEXT}))
            self.columns = Columns(reference=reference or None, context=others)
            # TRL passes text or messages, as its dataset has them. The code shows which it expects.
            offered = _TRL_MESSAGES if re.search("""["']content["']""", code) else _TRL_TEXT
            arguments = [*by_name(offered), f"**trl_columns(context, {others!r}, {reference!r})"]
        elif len(required) in (2, 3) and _names_a_reference(required[-1]):
            arguments = ["query", "output", "row_reference(context)"][-len(required) :]
        elif len(required) == 3 or parameters[2:3] == ["context"]:
            arguments = ["query, output, context"]
        else:
            raise InputError(
                f"{name} takes ({', '.join(parameters)}). A reward must take (query, output, "
                "context), verl's (data_source, solution_str, ground_truth, extra_info), or TRL's "
                "(completions, **kwargs)."
            )
        self.arguments = ", ".join(arguments)

    def as_verify(self, callee: str) -> str:
        """The source of a `verify` that calls the function, which is known there as `callee`."""
        return f"""{inspect.getsource(_calling)}
def verify(query, output, context=None):
    context = context or {{}}
    return reward_verdict({self.name!r}, {callee}({self.arguments}))
"""


class RewardFile:
    """A function and the file that defines it, read without running any of it."""

    def __init__(self, source: str, file: Path, function: str) -> None:
        module = read_module(source, file)
        if not module.defining(function):
            raise no_such_function(file, function, module)
        node = module.defining(function)[-1].node
        if not isinstance(node, ast.FunctionDef):
            raise InputError(
                f"{file} does not define {function} with a plain `def`, which the sandbox needs. "
                "Write one that calls it, or if you trust the file, pass --trusted."
            )
        taken = node.args
        positional = [argument.arg for argument in taken.posonlyargs + taken.args]
        parameters = positional + [argument.arg for argument in taken.kwonlyargs]
        required = positional[: len(positional) - len(taken.defaults)]
        more = taken.kwarg.arg if taken.kwarg else ""
        self.call = RewardCall(function, parameters, required, more, reached_code(module, function))
        # Their names must not clash with those that are added, or be taken for checks.
        ours = ["verify", *module.functions("check_"), *vars(_calling)]
        names = {name: f"own_{name}" for name in ours if module.defining(name)}
        self._source, self._callee = rename(source, names), names.get(function, function)

    def as_script(self) -> str:
        return f"{self._source}\n\n{self.call.as_verify(self._callee)}"

    def as_checks(self) -> str:
        return f'''{self._source}\n\n{inspect.getsource(_calling)}
def check_{self.call.name.removeprefix("check_")}(query, output, context):
    """The reward that {self.call.name} gives."""
    return reward_value({self._callee}({self.call.arguments}))
'''


def reached_code(module: Module, function: str) -> str:
    return "\n".join(definition.text for definition in reach([Symbol(module, function)]))


def no_such_function(file: object, function: str, module: Module) -> InputError:
    defined = ", ".join(module.functions("")) or "its functions"
    return InputError(f"{file} has no function {function!r}: name one of {defined:.400}.")


def _names_a_reference(name: str) -> bool:
    return is_usual("reference", name) or name in _OTHER_REFERENCE_NAMES
