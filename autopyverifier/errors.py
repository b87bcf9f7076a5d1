"""The two ways in which a call can fail. Every message names the cause and the fix."""


class InputError(ValueError):
    """The data, a file or an argument is wrong. The command line exits with status 2."""


class RunError(RuntimeError):
    """The input was fine but the work could not be done. The command line exits with status 1."""


def missing_extra(extra: str, purpose: str) -> InputError:
    """The error for an optional dependency that is not installed."""
    return InputError(
        f"{purpose} needs the '{extra}' extra. In the autopyverifier checkout, run: "
        f'pip install ".[{extra}]"'
    )
