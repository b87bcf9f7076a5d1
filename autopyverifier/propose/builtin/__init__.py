"""Program synthesis with no model: checks enumerated from the shape of the rows."""

from autopyverifier.propose.builtin._proposer import BuiltinProposer

__all__ = ["BuiltinProposer"]
