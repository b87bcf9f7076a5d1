"""`run --ray`: the checks on a cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from autopyverifier.rows import Row

if TYPE_CHECKING:
    from autopyverifier.verifier import Verdict, Verifier

Pairs: TypeAlias = "Iterable[tuple[Row, Verdict]]"
RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the checks on this Ray cluster: HOST:PORT or auto."),
]


@contextmanager
def checking(
    verifier: "Verifier", address: str | None
) -> Iterator[Callable[[Iterable[Row]], Pairs]]:
    """The verifier's `stream`, here or on a cluster. Any judge is still called from here."""
    if address is None:
        yield verifier.stream
        return
    from autopyverifier.integrations.ray import _connected, _stream

    with ExitStack() as stack:
        stack.enter_context(_connected(address))

        def stream(rows: Iterable[Row]) -> Pairs:
            # Ray reports a lost worker on standard output, which by now the writer holds.
            stack.enter_context(redirect_stdout(sys.stderr))
            yield from _stream(verifier, rows)

        yield stream
