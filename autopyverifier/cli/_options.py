"""Arguments and flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from autopyverifier.cli._console import Verbose
from autopyverifier.rows import Columns

VerifierPath = Annotated[
    Path, typer.Argument(metavar="VERIFIER", help="A folder written by `learn`, or its script.")
]
Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A file of rows, or - for standard input.")
]
Devset = Annotated[
    str,
    typer.Argument(
        metavar="DEVSET",
        help="Labelled rows: a file, a folder with dev.jsonl and task.md, or - for stdin.",
    ),
]
BaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible server. Default: OPENAI_BASE_URL."),
]
Seed = Annotated[int, typer.Option(min=0, help="Seed for every random choice.")]
AllowExec = Annotated[
    bool, typer.Option("--allow-exec", help="Let checks run the code in each output.")
]
Extract = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="A model that fills the fields which a bundle requires."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_FIELDS = {
    "query": "the prompt",
    "output": "what the model wrote",
    "label": "the label",
    "reference": "the reference",
    "metadata": "an object whose keys checks may see",
    "id": "the row's id",
    "group": "what ties related rows together",
}


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def _flag(name: str, kind: Any, metavar: str, text: str) -> inspect.Parameter:
    annotation = Annotated[kind, option(metavar, text)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


_COLUMN_FLAGS = [
    *(
        _flag(f"{field}_column", str | None, "NAME", f"The column or dotted path of {meaning}.")
        for field, meaning in _FIELDS.items()
    ),
    _flag("context", list[str] | None, "NAME", "Another column that checks may see. Repeatable."),
    _flag("positive", list[str] | None, "LABEL", "A label that means a good output. Repeatable."),
    _flag("encoding", str | None, "NAME", "The data file's encoding. Default: detected."),
    inspect.Parameter("verbose", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Verbose),
]


def with_columns(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `columns` parameter by the flags that fill it."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        del arguments["verbose"]  # Its callback does the work.
        positive = tuple(arguments.pop("positive") or ())
        columns = Columns(
            **{field: arguments.pop(f"{field}_column") for field in _FIELDS},
            context=tuple(arguments.pop("context") or ()),
            positive=positive[0] if len(positive) == 1 else positive or None,
            encoding=arguments.pop("encoding"),
        )
        command(**arguments, columns=columns)

    signature = inspect.signature(command, eval_str=True)
    parameters = [p for p in signature.parameters.values() if p.name != "columns"] + _COLUMN_FLAGS
    return with_parameters(wrapper, parameters)


def with_parameters(
    command: Callable[..., None], parameters: list[inspect.Parameter]
) -> Callable[..., None]:
    """Show Typer these parameters in place of the command's own. It reads both attributes."""
    command.__dict__["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
