"""Proposers write checks: the built-in one, a model, or the user's own files."""

from autopyverifier.propose._exec import ExecProposer
from autopyverifier.propose._files import FileProposer
from autopyverifier.propose._proposal import Proposal, Proposer

__all__ = ["ExecProposer", "FileProposer", "Proposal", "Proposer"]
