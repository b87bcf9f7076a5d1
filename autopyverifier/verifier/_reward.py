"""Wrap a reward function, in our signature, verl's or TRL's, as a verifier or as a check."""

import ast
import inspect
import re
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.export import Module, SourceError, Symbol, link, reach, rename
from autopyverifier.rows import LABEL_NAMES, Columns, is_usual
from autopyverifier.verifier import _calling

_SIGNATURES = (
    "(query, output, context), verl's (data_source, solution_str, ground_truth, extra_info), "
    "or TRL's (completions, **kwargs)"
)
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
_READS_MESSAGES = re.compile(r"""["']content["']""")


def split_function(path: str | PathLike[str]) -> tuple[Path, str | None]:
    """The file and the function in `FILE.py:FUNCTION`. Any other path names no function."""
    file, _, function = fspath(path).rpartition(":")
    if file.endswith(".py") and not Path(path).exists():
        return Path(file), function
    return Path(path), None


@dataclass(frozen=True)
class RewardCall:
    """How to call one function on a row."""

    name: str
    parameters: tuple[str, ...]
    required: tuple[str, ...]
    more: str
    """The name of its `**kwargs`, if it has one."""
    code: str
    """Its source, with that of the helpers that it calls."""

    @property
    def columns(self) -> Columns:
        """The dataset's columns that it asks for by name."""
        if "solution_str" in self.parameters:
            return Columns(context=tuple(filter(self._reads, ("data_source", "extra_info"))))
        if "completions" not in self.parameters:
            return Columns()
        looked_up = re.findall(rf"""\b{self.more}(?:\[|\.get\()["'](\w+)""", self.code)
        asked = dict.fromkeys([*self.parameters, *(looked_up if self.more else ())])
        names = [name for name in asked if name not in (*_TRL_TEXT, *LABEL_NAMES)]
        reference = next(filter(_names_a_reference, names), None)
        return Columns(reference=reference, context=tuple(n for n in names if n != reference))

    def as_verify(self, callee: str) -> str:
        """The source of a `verify` that calls the function, which is known there as `callee`."""
        return _with_helpers(
            "verify",
            "def verify(query, output, context=None):\n"
            "    context = context or {}\n"
            f"    result = {self._call(callee)}\n"
            f"    return reward_verdict({self.name!r}, result)\n",
        )

    def as_check(self, callee: str) -> str:
        check = f"check_{self.name.removeprefix('check_')}"
        return _with_helpers(
            check,
            f"def {check}(query, output, context):\n"
            f'    """The reward that {self.name} gives."""\n'
            f"    result = {self._call(callee)}\n"
            "    return reward_value(result)\n",
        )

    def _reads(self, name: str) -> bool:
        """verl's signature names every argument, whether or not the code has a use for it."""
        mentions = self.code.count(name)
        return mentions > 1 if name in self.parameters else mentions > 0

    def _call(self, callee: str) -> str:
        if "solution_str" in self.parameters:
            arguments = self._verl_arguments()
        elif "completions" in self.parameters:
            arguments = self._trl_arguments()
        else:
            arguments = self._positional_arguments()
        lines = "".join(f"        {argument},\n" for argument in arguments)
        return f"{callee}(\n{lines}    )"

    def _verl_arguments(self) -> list[str]:
        offered = dict(_VERL)
        if not self._reads("ground_truth"):
            offered["ground_truth"] = 'context.get("reference")'
        return self._by_name(offered)

    def _trl_arguments(self) -> list[str]:
        """TRL passes text or messages, as its dataset has them. The code shows which it expects."""
        offered = _TRL_MESSAGES if _READS_MESSAGES.search(self.code) else _TRL_TEXT
        names, reference = list(self.columns.context), self.columns.reference or ""
        return [*self._by_name(offered), f"**trl_columns(context, {names!r}, {reference!r})"]

    def _by_name(self, offered: dict[str, str]) -> list[str]:
        taken = [name for name in offered if self.more or name in self.parameters]
        return [f"{name}={offered[name]}" for name in taken]

    def _positional_arguments(self) -> list[str]:
        if len(self.required) in (2, 3) and _names_a_reference(self.required[-1]):
            return ["query", "output", "row_reference(context)"][-len(self.required) :]
        if len(self.required) == 3 or self.parameters[2:3] == ("context",):
            return ["query", "output", "context"]
        given = ", ".join(self.parameters)
        raise InputError(f"{self.name} takes ({given}). A reward must take {_SIGNATURES}.")


class RewardFile:
    """A function and the file that defines it, read without running any of it."""

    def __init__(self, source: str, file: Path, function: str) -> None:
        try:
            module = Module(source)
        except SourceError as error:
            raise InputError(f"{file} cannot be loaded: {error}") from None
        nodes = [definition.node for definition in module.defining(function)]
        if not nodes:
            raise no_such_function(file, function, list(module.functions("")))
        if not isinstance(nodes[-1], ast.FunctionDef):
            raise InputError(
                f"{file} does not define {function} with a plain `def`, which the sandbox needs. "
                "Write one that calls it, or if you trust the file, pass --trusted."
            )
        self.call = _read_call(nodes[-1], reached_code(module, function))
        # Their names must not clash with those that are added, or be taken for checks.
        taken = ["verify", *module.functions("check_"), *vars(_calling)]
        names = {name: f"own_{name}" for name in taken if module.defining(name)}
        self._source = rename(source, names) if names else source
        self._callee = names.get(function, function)

    def as_script(self) -> str:
        return f"{self._source}\n\n{self.call.as_verify(self._callee)}"

    def as_checks(self) -> str:
        return f"{self._source}\n\n{self.call.as_check(self._callee)}"


def reached_code(module: Module, function: str) -> str:
    return "\n".join(definition.text for definition in reach([Symbol(module, function)]))


def no_such_function(file: Path, function: str, defined: list[str]) -> InputError:
    choice = f"one of {', '.join(defined[:20])}" if defined else "a function that it defines"
    return InputError(f"{file} has no function {function!r}. After the colon, name {choice}.")


def _read_call(node: ast.FunctionDef, code: str) -> RewardCall:
    arguments = node.args
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    required = positional[: len(positional) - len(arguments.defaults)]
    parameters = (*positional, *(argument.arg for argument in arguments.kwonlyargs))
    more = arguments.kwarg.arg if arguments.kwarg else ""
    return RewardCall(node.name, parameters, tuple(required), more, code)


def _names_a_reference(name: str) -> bool:
    return is_usual("reference", name) or name in _OTHER_REFERENCE_NAMES


def _with_helpers(name: str, definition: str) -> str:
    module = Module(f"{inspect.getsource(_calling)}\n\n{definition}")
    return link([Symbol(module, name)]).source
