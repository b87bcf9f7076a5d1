"""`parts.py`: a second, small script whose score is the share of a task's parts that are right."""

from autopyverifier.verifier._verifier import Verifier

PARTS = "parts.py"


def load_parts(verifier: Verifier) -> Verifier | None:
    """The script beside a verifier's own, run in the same way. None if the task has no parts."""
    content = verifier.companion(PARTS) if verifier.card else None
    if content is None:
        return None
    return Verifier(
        content.decode("utf-8-sig", errors="replace"),
        path=verifier.path and verifier.path.with_name(PARTS),
        trusted=verifier._trusted,
        allow_exec=verifier.allow_exec,
    )
