"""Register the commands, and turn errors into messages and exit statuses."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from autopyverifier._version import __version__
from autopyverifier.cli import (
    _audit,
    _calibrate,
    _certify,
    _compare,
    _distill,
    _estimate,
    _eval,
    _judge,
    _label,
    _learn,
    _mcp,
    _run,
    _serve,
    _try,
)
from autopyverifier.cli._console import say
from autopyverifier.errors import InputError, RunError


class _HybridCommand(TyperCommand):
    """A command whose model is named by --judge, where others have --model."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # The class of Typer's usage errors depends on its version.
            if getattr(error, "option_name", None) == "--model":
                ctx.fail(f"`{self.name}` has no --model. Name the model with --judge MODEL.")
            raise


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Plain help starts several times faster.
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("learn")(_learn.learn)
app.command("distill")(_distill.distill)
app.command("try")(_try.try_draft)
app.command("label")(_label.label)
app.command("certify")(_certify.certify)
app.command("run", cls=_HybridCommand)(_run.run)
app.command("eval", cls=_HybridCommand)(_eval.evaluate)
app.command("estimate", cls=_HybridCommand)(_estimate.estimate)
app.command("compare")(_compare.compare)
app.command("calibrate", cls=_HybridCommand)(_calibrate.calibrate)
app.command("audit", cls=_HybridCommand)(_audit.audit)
app.command("judge")(_judge.judge)
app.command("select")(_judge.select)
app.command("track")(_judge.track)
app.command("serve", cls=_HybridCommand)(_serve.serve)
app.command("mcp")(_mcp.mcp)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Learn a small Python verifier from labelled model outputs, and know where to trust it.

    Exit status: 0 done, 1 failed or some rows have no score, 2 bad usage or input, 3 waiting for
    a reply.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            app(args=arguments, prog_name="autopyverifier")
    except InputError as error:
        _stop(error, 2)
    except (RunError, OSError) as error:
        _stop(error, 1)


def _stop(error: Exception, status: int) -> NoReturn:
    say(f"Error: {error}")
    sys.exit(status)
