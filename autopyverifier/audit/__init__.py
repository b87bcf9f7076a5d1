"""Counterexamples: probe a verifier for what a policy could exploit, and defend against it."""

from autopyverifier.audit._audit import FORMAT, Plan, audit_code, audit_stream, audit_trusted
from autopyverifier.audit._changes import CHANGES
from autopyverifier.audit._climb import CLIMBED
from autopyverifier.audit._defend import defend, openness
from autopyverifier.audit._findings import MAX_RATE, Finding, Probe, Try, is_past
from autopyverifier.audit._material import Forms, Material
from autopyverifier.audit._rules import rule_prober, slow_checks, stand_ins
from autopyverifier.audit._slowness import LONG
from autopyverifier.audit._subjects import STOPPED, Code, is_check_file
from autopyverifier.audit._tricks import HONEST

__all__ = [
    "CHANGES",
    "CLIMBED",
    "FORMAT",
    "HONEST",
    "LONG",
    "MAX_RATE",
    "STOPPED",
    "Code",
    "Finding",
    "Forms",
    "Material",
    "Plan",
    "Probe",
    "Try",
    "audit_code",
    "audit_stream",
    "audit_trusted",
    "defend",
    "is_check_file",
    "is_past",
    "openness",
    "rule_prober",
    "slow_checks",
    "stand_ins",
]
