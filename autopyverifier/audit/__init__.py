"""Counterexamples: probe a verifier for what a policy could exploit, and defend against it."""

from autopyverifier.audit._audit import FORMAT, Plan, audit_code, audit_stream, audit_trusted
from autopyverifier.audit._findings import Finding, Probe
from autopyverifier.audit._material import Material
from autopyverifier.audit._rules import defend, rule_prober, slow_checks, stand_ins
from autopyverifier.audit._slowness import LONG
from autopyverifier.audit._subjects import Code, is_check_file

__all__ = [
    "FORMAT",
    "LONG",
    "Code",
    "Finding",
    "Material",
    "Plan",
    "Probe",
    "audit_code",
    "audit_stream",
    "audit_trusted",
    "defend",
    "is_check_file",
    "rule_prober",
    "slow_checks",
    "stand_ins",
]
