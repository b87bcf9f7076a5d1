"""Probe a verifier for what a policy could exploit, and guard against it."""

from autopyverifier.audit._audit import MAX_RATE, Plan, audit_code, audit_stream
from autopyverifier.audit._changes import LONG
from autopyverifier.audit._closing import choose_guards, guarded
from autopyverifier.audit._findings import Finding, is_past
from autopyverifier.audit._guards import guard_file
from autopyverifier.audit._material import Material
from autopyverifier.audit._rules import probe_rule, slow_checks
from autopyverifier.audit._subjects import Code, is_check_file

__all__ = [
    "LONG",
    "MAX_RATE",
    "Code",
    "Finding",
    "Material",
    "Plan",
    "audit_code",
    "audit_stream",
    "choose_guards",
    "guard_file",
    "guarded",
    "is_check_file",
    "is_past",
    "probe_rule",
    "slow_checks",
]
