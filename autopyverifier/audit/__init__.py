"""Probe a verifier for what a policy could exploit."""

from autopyverifier.audit._audit import MAX_RATE, Plan, audit_code, audit_stream
from autopyverifier.audit._changes import LONG, ODD_OUTPUTS, long_outputs
from autopyverifier.audit._findings import Finding, example, excerpt, finding, is_past
from autopyverifier.audit._material import Material
from autopyverifier.audit._subjects import Code
from autopyverifier.audit._tricks import TRICKS, Attempt, Trick, play

__all__ = [
    "LONG",
    "MAX_RATE",
    "ODD_OUTPUTS",
    "TRICKS",
    "Attempt",
    "Code",
    "Finding",
    "Material",
    "Plan",
    "Trick",
    "audit_code",
    "audit_stream",
    "example",
    "excerpt",
    "finding",
    "is_past",
    "long_outputs",
    "play",
]
