"""The `serve` command."""

from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._hybrid import JudgeFlags, with_judge_flags
from autopyverifier.cli._judge_flags import make_judge
from autopyverifier.cli._options import AllowExec, option
from autopyverifier.errors import InputError, missing_extra

if TYPE_CHECKING:
    from autopyverifier.judge import Judge
    from autopyverifier.verifier import Verifier

_BEST_OF = 4


def _number(metavar: str, text: str, least: float = 1, most: int | None = None) -> Any:
    return typer.Option(min=least, max=most, metavar=metavar, help=text)


@with_judge_flags
def serve(
    verifier: Annotated[
        Path | None,
        typer.Argument(metavar="VERIFIER", help="A folder written by `learn`, or its script."),
    ] = None,
    *,
    host: Annotated[
        str, option("ADDRESS", "Any but loopback needs AUTOPYVERIFIER_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, _number("N", "The port, or 0 for a free one.", 0, 65535)] = 8000,
    allow_exec: AllowExec = False,
    max_body_mb: Annotated[int, _number("MB", "Refuse a larger request.")] = 8,
    max_pending: Annotated[int, _number("N", "Refuse requests beyond this many at once.")] = 256,
    grace: Annotated[int, _number("SECONDS", "How long requests may finish at shutdown.")] = 30,
    dense: Annotated[
        bool, typer.Option("--dense", help="Grade rewards by the score, not just 1 or 0.")
    ] = False,
    on_judge_error: Annotated[
        str, option("CHOICE", "The reward when the judge fails: guess, lowest or raise.")
    ] = "guess",
    judge_timeout: Annotated[
        float, _number("SECONDS", "How long a request waits for the judge.", 0.001, 86_400)
    ] = 120.0,
    upstream: Annotated[
        str | None, option("URL", "Also be a best-of-N proxy for this OpenAI-compatible server.")
    ] = None,
    best_of: Annotated[
        int | None, _number("N", f"Replies to sample for each request. Default: {_BEST_OF}.", 1, 64)
    ] = None,
    upstream_timeout: Annotated[float, _number("SECONDS", "The wait for one sample.")] = 600.0,
    track: Annotated[
        bool, typer.Option(help="Have the judge score each conversation's progress, for the page.")
    ] = True,
    judge: JudgeFlags,
) -> None:
    """Serve verdicts and rewards over HTTP, until Ctrl-C or SIGTERM.

    With --upstream, it also answers OpenAI chat requests with the best of N replies, and shows them
    on a live page. VERIFIER may then be left out, for --judge to choose alone.
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise missing_extra("serve", "`autopyverifier serve`")
    from autopyverifier.integrations._reward import OnJudgeError, Options
    from autopyverifier.serve import _server
    from autopyverifier.serve._app import Routes, create_app
    from autopyverifier.serve._gate import Policy
    from autopyverifier.serve._metrics import Metrics
    from autopyverifier.serve._verify import Verifying
    from autopyverifier.verifier import load

    policy = Policy(_server.read_token(host), max_body_mb * 2**20, max_pending)
    has_judge = judge.is_wanted()
    if best_of and not upstream:
        raise InputError("--best-of needs a model to sample from: add --upstream URL.")
    if verifier is None and not (upstream and has_judge):
        raise InputError("Name a VERIFIER. Only a proxy with --upstream and --judge needs none.")
    options = Options(
        dense=dense, on_judge_error=cast(OnJudgeError, on_judge_error), judge_timeout=judge_timeout
    )
    # A call that no request waits for any longer should give up its place.
    judge = replace(judge, given={"timeout": judge_timeout, **judge.given})
    with ExitStack() as stack:
        loaded = stack.enter_context(load(verifier, allow_exec=allow_exec)) if verifier else None
        model = _open_judge(stack, judge, loaded) if has_judge else None
        metrics = Metrics()
        parts: list[Routes] = [Verifying(loaded, model, metrics, options)] if loaded else []
        if upstream:
            from autopyverifier.serve._proxy import Chooser, Proxy, Upstream

            sampler = Upstream.at(upstream, upstream_timeout, forwards_keys=not policy.token)
            chooser = Chooser(loaded, model, judge_timeout)
            parts.append(Proxy(sampler, chooser, best_of or _BEST_OF, metrics, track=track))
        listener = stack.enter_context(_server.listen(host, port))
        _server.refuse_loop(listener, "--upstream", upstream)
        _server.refuse_loop(listener, "--base-url", model.settings["base_url"] if model else None)
        url = _server.address(listener)
        hint = f" (the live page), with {url}/v1 as the clients' base URL" if upstream else ""
        _server.run(
            _server.make_server(create_app(parts, policy, metrics), grace),
            listener,
            ready=lambda: say(f"Serving on {url}{hint}"),
            stop_work=loaded.close if loaded else lambda: None,
        )
    say("Stopped.")


def _open_judge(stack: ExitStack, flags: JudgeFlags, verifier: "Verifier | None") -> "Judge":
    from autopyverifier.hybrid import Asked

    if verifier is None:
        return make_judge(model=str(flags.model), **flags.given)
    return cast(Asked, stack.enter_context(flags.opinions(verifier))).judge
