"""Proposers write checks: the built-in one, a model, or the user's own files."""

from autopyverifier.propose._files import FileProposer
from autopyverifier.propose._proposal import Proposal
from autopyverifier.propose.builtin import BuiltinProposer, ExecProposer, proposal_of

__all__ = ["BuiltinProposer", "ExecProposer", "FileProposer", "Proposal", "proposal_of"]
