"""Verifiers that users bring: a reward function, or trusted code under a time limit."""

from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns
from autopyverifier.verifier._engine import Engine, require_opt_in
from autopyverifier.verifier._reward import RewardFile
from autopyverifier.verifier._timed import Program, Timed
from autopyverifier.verifier._verifier import Verifier


class SandboxedReward(Verifier):
    """A reward function that fits the sandbox. Its `script` is the file, with a `verify` added."""

    def __init__(self, source: str, file: Path, function: str, *, allow_exec: bool) -> None:
        require_opt_in(source, str(file), allow_exec)
        reward = RewardFile(source, file, function)
        super().__init__(reward.as_script(), path=file, allow_exec=allow_exec)
        self._columns = reward.call.columns
        try:
            self._engine()
        except InputError as error:
            raise InputError(
                f"{error}\nIf you trust the file, pass --trusted (trusted=True in Python): it then "
                "runs outside the sandbox, and may import anything."
            ) from None

    @property
    def columns(self) -> Columns:
        return self._columns


class TimedVerifier(Verifier):
    """A reward function or a script, run as ordinary Python in a process of its own."""

    def __init__(self, program: Program, card: dict[str, Any], **options: Any) -> None:
        super().__init__(program.source, card, trusted=True, **options)
        self._timed = Timed(program)
        self._columns = self._timed.start()

    @property
    def columns(self) -> Columns:
        return super().columns if self.card else self._columns

    def close(self) -> None:
        self._timed.close()

    def _engine(self) -> Engine:
        return self._timed
