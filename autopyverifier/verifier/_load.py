"""Open a verifier's folder, its script, or a bundle in the paper's format."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from autopyverifier.errors import InputError
from autopyverifier.export import SourceError, read_bundle
from autopyverifier.rows import DATA_SUFFIXES
from autopyverifier.verifier import _folder
from autopyverifier.verifier._engine import require_opt_in
from autopyverifier.verifier._verifier import Verifier

if TYPE_CHECKING:
    from autopyverifier.verifier._extract import Extractor


def load(
    path: str | PathLike[str],
    *,
    trusted: bool = False,
    allow_exec: bool = False,
    extract: str | None = None,
    base_url: str | None = None,
) -> Verifier:
    """Open a verifier's folder or script, to run in the sandbox.

    Args:
        path: a folder written by `learn`, a script, or a bundle with `VERIFIER_SPECS`.
        trusted: run it in this process instead, with no isolation and no time limit.
        allow_exec: let it run the code in each output, if it was learned that way.
        extract: the model that fills the fields which a bundle `requires`, at `base_url`.
    """
    path = Path(path)
    file = path / _folder.SCRIPT if path.is_dir() else path
    if not file.is_file() or file.name.lower().endswith(DATA_SUFFIXES):
        fault = "is data, not a verifier" if file.is_file() else "does not exist"
        raise InputError(
            f"{file} {fault}. Name first a folder written by `autopyverifier learn`, "
            "or the script in it."
        )
    script = _folder.read_text(file)
    card = _folder.read_card(file.parent) if file.name == _folder.SCRIPT else {}
    fields = card.get("extracted", {})
    try:
        if bundle := read_bundle(script):
            script, fields = bundle.as_script(), bundle.requires
    except SourceError as error:
        raise InputError(f"{file} cannot be loaded: {error}") from None
    extractor = make_extractor(extract, base_url, fields)
    verifier = Verifier(
        script, card, path=file, trusted=trusted, allow_exec=allow_exec, extractor=extractor
    )
    if verifier.stale:
        warnings.warn(
            f"{file} has been edited, so the figures and the error bound in its card are stale. "
            "Measure it again with `autopyverifier eval`.",
            stacklevel=2,
        )
    require_opt_in(script, str(file), allow_exec)
    # A script as `learn` wrote it is known to load, so its workers can wait for the first row.
    return verifier if card and not verifier.stale else verifier.__enter__()


def make_extractor(
    model: str | None, base_url: str | None, fields: Mapping[str, str]
) -> "Extractor | None":
    """`None` unless a model is named and there is something for it to extract."""
    if not model or not fields:
        return None
    from autopyverifier.llm import Client
    from autopyverifier.verifier._extract import Extractor

    return Extractor(Client(model, base_url=base_url), fields)
