"""The `serve` command."""

from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._hybrid import JudgeFlags, with_judge_flags
from autopyverifier.cli._options import AllowExec, option
from autopyverifier.errors import InputError, missing_extra

_BEST_OF = 4


def _number(metavar: str, text: str, least: float = 1, most: int | None = None) -> Any:
    return typer.Option(min=least, max=most, metavar=metavar, help=text)


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _refuse(idle: dict[str, Any], need: str) -> None:
    """A flag that would be ignored is an error."""
    if idle:
        raise InputError(f"--{min(idle).replace('_', '-')} needs {need}.")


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
    max_judged: Annotated[
        float | None, option("SHARE", "Cap the judge's calls for rewards, as a share of rollouts.")
    ] = None,
    fine: Annotated[float, _number("F", "What a pass loses if the judge overturns it.", 0)] = 1.0,
    on_judge_error: Annotated[
        str, option("CHOICE", "The reward when the judge is down: guess, lowest or raise.")
    ] = "guess",
    judge_timeout: Annotated[
        float, _number("SECONDS", "How long a request waits for the judge.", 0.001, 86_400)
    ] = 120.0,
    adapt: Annotated[
        Path | None,
        option("STATE_DIR", "Spot-check the code and relearn it while serving. Needs a judge."),
    ] = None,
    precision: Annotated[
        float | None, option("P", "With --adapt, passes that the judge would pass. Default: 0.95.")
    ] = None,
    recall: Annotated[
        float | None, option("R", "With --adapt, the judge's passes that pass. Default: 0.9.")
    ] = None,
    window: Annotated[
        int | None, option("N", "With --adapt, the rows of each promise. Default: 10000.")
    ] = None,
    model: Annotated[
        str | None, option("NAME", "With --adapt, a model that writes checks when relearning.")
    ] = None,
    upstream: Annotated[
        str | None, option("URL", "Also be a best-of-N proxy for this model server.")
    ] = None,
    best_of: Annotated[
        int | None, _number("N", f"Replies to sample for each request. Default: {_BEST_OF}.", 1, 64)
    ] = None,
    best_of_model: Annotated[
        list[str] | None, option("PATTERN", "Only models such as 'claude-opus*' get N. Repeatable.")
    ] = None,
    best_of_turns: Annotated[
        str, option("CHOICE", "Which turns get N: all, user (no tool has answered) or final.")
    ] = "all",
    winner_usage: Annotated[
        bool,
        typer.Option("--winner-usage", help="A chat completion's usage is the winner's alone."),
    ] = False,
    upstream_timeout: Annotated[float, _number("SECONDS", "The deadline for one sample.")] = 600.0,
    track: Annotated[
        bool, typer.Option(help="Have the judge score each conversation's progress, for the page.")
    ] = True,
    hold: Annotated[
        bool,
        typer.Option(
            "--hold", help="When progress drops or stalls, wait for Continue on the page."
        ),
    ] = False,
    judge: JudgeFlags,
) -> None:
    """Serve verdicts and rewards over HTTP, until Ctrl-C or SIGTERM.

    With --upstream, it also answers chat completions, Anthropic Messages and OpenAI Responses with
    the best of N replies, and shows them on a live page. VERIFIER may then be left out, for --judge
    to choose alone.
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise missing_extra("serve", "`autopyverifier serve`")
    from autopyverifier.hybrid import Asked
    from autopyverifier.serve import _server
    from autopyverifier.serve._app import Routes, create_app
    from autopyverifier.serve._gate import Policy
    from autopyverifier.serve._metrics import Metrics
    from autopyverifier.serve._verify import Verifying
    from autopyverifier.verifier import load

    policy = Policy(_server.read_token(host), max_body_mb * 2**20, max_pending)
    has_judge = judge.is_wanted(extract=model)  # Either kind of model may use --base-url.
    promise = _given(precision=precision, recall=recall, window=window, model=model)
    if not adapt:
        _refuse(promise, "a run that adapts: add --adapt STATE_DIR")
    if not has_judge:
        _refuse(_given(adapt=adapt), "a judge to check the code against: add --judge")
    if not upstream:
        turns = None if best_of_turns == "all" else best_of_turns
        sampled = _given(best_of=best_of, best_of_model=best_of_model or None, best_of_turns=turns)
        switched = _given(hold=hold or None, winner_usage=winner_usage or None)
        _refuse(sampled | switched, "a model to sample from: add --upstream URL")
    if judge.column and upstream:
        raise InputError("A proxy's replies have no columns: give --judge, not --judge-column.")
    if hold and verifier is None and not track:
        raise InputError("--hold needs scores of progress: leave out --no-track.")
    if verifier is None and not (has_judge and (upstream or adapt)):
        raise InputError("Name a VERIFIER. Only --judge with --upstream or --adapt needs none.")
    options = _given(
        dense=dense,
        max_judged=max_judged,
        fine=fine,
        on_judge_error=on_judge_error,
        judge_timeout=judge_timeout,
    )
    # A call that no request waits for any longer should give up its place.
    judge = judge.with_defaults(timeout=judge_timeout)
    with ExitStack() as stack:
        loaded = stack.enter_context(load(verifier, allow_exec=allow_exec)) if verifier else None
        opinions = stack.enter_context(judge.opinions(loaded)) if has_judge else None
        metrics = Metrics()
        parts: list[Routes] = []
        if adapt and opinions:
            from autopyverifier.adaptive import AdaptiveHybrid

            shared = _given(task=judge.given.get("task"), base_url=judge.given.get("base_url"))
            adaptive = AdaptiveHybrid(opinions, adapt, loaded, **shared, **promise)
            parts.append(Verifying(stack.enter_context(adaptive), None, metrics, options))
        elif loaded:
            parts.append(Verifying(loaded, opinions, metrics, options))
        if upstream:
            from autopyverifier.serve._proxy import Chooser, Proxy, Sampling, Upstream

            sampler = Upstream.at(upstream, upstream_timeout, forwards_keys=not policy.token)
            chooser = Chooser(loaded, opinions, judge_timeout)
            sampling = Sampling(best_of or _BEST_OF, best_of_model or (), best_of_turns)
            switches = {"track": track, "hold": hold, "winner_usage": winner_usage}
            parts.append(Proxy(sampler, chooser, sampling, metrics, **switches))
        listener = stack.enter_context(_server.listen(host, port))
        _server.refuse_loop(listener, "--upstream", upstream)
        if isinstance(opinions, Asked):
            _server.refuse_loop(listener, "--base-url", opinions.judge.settings["base_url"])
        url = _server.address(listener)
        hint = f" (the live page), with {url}/v1 as the clients' base URL" if upstream else ""
        _server.run(
            _server.make_server(create_app(parts, policy, metrics), grace),
            listener,
            ready=lambda: say(f"Serving on {url}{hint}"),
            stop_work=loaded.close if loaded else lambda: None,
        )
    say("Stopped.")
