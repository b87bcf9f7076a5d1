"""Let a model consult a verifier while it writes, without showing it the reference."""

from autopyverifier.tool._retry import Attempts, retry
from autopyverifier.tool._tool import VerifierTool

__all__ = ["Attempts", "VerifierTool", "retry"]
