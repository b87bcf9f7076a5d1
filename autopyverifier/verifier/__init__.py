"""Verdicts, verifiers, and the files that hold them."""

from autopyverifier.verifier._engine import Sandboxed, runs_code
from autopyverifier.verifier._export import link_rule, render_script
from autopyverifier.verifier._folder import (
    FORMAT,
    read_companions,
    read_text,
    refuse_overwrite,
    script_hash,
    write_atomically,
)
from autopyverifier.verifier._load import load, make_extractor
from autopyverifier.verifier._rule import (
    Check,
    DecisionList,
    Familiar,
    Rule,
    Scorecard,
    Step,
    Term,
    Thresholds,
)
from autopyverifier.verifier._template import MEASURES
from autopyverifier.verifier._verdict import Verdict, no_verdict
from autopyverifier.verifier._verifier import Verifier

__all__ = [
    "FORMAT",
    "MEASURES",
    "Check",
    "DecisionList",
    "Familiar",
    "Rule",
    "Sandboxed",
    "Scorecard",
    "Step",
    "Term",
    "Thresholds",
    "Verdict",
    "Verifier",
    "link_rule",
    "load",
    "make_extractor",
    "no_verdict",
    "read_companions",
    "read_text",
    "refuse_overwrite",
    "render_script",
    "runs_code",
    "script_hash",
    "write_atomically",
]
