"""The `serve` command."""

from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from typing import Annotated, Any, cast

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._hybrid import JudgeFlags, with_judge_flags
from autopyverifier.cli._judge import _option
from autopyverifier.cli._options import VerifierPath
from autopyverifier.errors import missing_extra


def _number(metavar: str, text: str, least: float = 1, most: int | None = None) -> Any:
    return typer.Option(min=least, max=most, metavar=metavar, help=text)


@with_judge_flags
def serve(
    verifier: VerifierPath,
    *,
    host: Annotated[
        str, _option("ADDRESS", "Any but loopback needs AUTOPYVERIFIER_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, _number("N", "The port, or 0 for a free one.", 0, 65535)] = 8000,
    allow_exec: Annotated[
        bool, typer.Option("--allow-exec", help="Let the verifier run the code in each output.")
    ] = False,
    max_body_mb: Annotated[int, _number("MB", "Refuse a larger request.")] = 8,
    max_pending: Annotated[int, _number("N", "Refuse requests beyond this many at once.")] = 256,
    grace: Annotated[int, _number("SECONDS", "How long requests may finish at shutdown.")] = 30,
    dense: Annotated[
        bool, typer.Option("--dense", help="Grade rewards by the score, not just 1 or 0.")
    ] = False,
    on_judge_error: Annotated[
        str, _option("CHOICE", "The reward when the judge fails: guess, lowest or raise.")
    ] = "guess",
    judge_timeout: Annotated[
        float, _number("SECONDS", "How long a request waits for the judge.", 0.001, 86_400)
    ] = 120.0,
    judge: JudgeFlags,
) -> None:
    """Serve verdicts and rewards over HTTP, until Ctrl-C or SIGTERM."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise missing_extra("serve", "`autopyverifier serve`")
    from autopyverifier.hybrid import Asked, Hybrid
    from autopyverifier.integrations._reward import OnJudgeError, Options
    from autopyverifier.serve import _server
    from autopyverifier.serve._app import create_app
    from autopyverifier.serve._gate import Policy
    from autopyverifier.serve._metrics import Metrics
    from autopyverifier.serve._verify import Verifying
    from autopyverifier.verifier import Verifier, load

    policy = Policy(_server.read_token(host), max_body_mb * 2**20, max_pending)
    options = Options(
        dense=dense, on_judge_error=cast(OnJudgeError, on_judge_error), judge_timeout=judge_timeout
    )
    has_judge, metrics = judge.is_wanted(), Metrics()
    # A call that no request waits for any longer should give up its place.
    judge = replace(judge, given={"timeout": judge_timeout, **judge.given})
    with ExitStack() as stack:
        loaded = stack.enter_context(load(verifier, allow_exec=allow_exec))
        source: Verifier | Hybrid = loaded
        if has_judge:
            source = Hybrid(loaded, cast(Asked, stack.enter_context(judge.opinions(loaded))).judge)
        app = create_app([Verifying(source, metrics, options)], policy, metrics)
        listener = stack.enter_context(_server.listen(host, port))
        _server.run(
            _server.make_server(app, grace),
            listener,
            ready=lambda: say(f"Serving on {_server.address(listener)}"),
            stop_work=loaded.close,
        )
    say("Stopped.")


# Typer prefers an annotation to the signature, in which `judge` has become the model's name.
serve.__annotations__.pop("judge", None)
