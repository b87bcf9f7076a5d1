"""Write a verifier: the linker, the rule, the script and its card. Nothing here runs a check."""

from autopyverifier.export._bundle import Bundle, read_bundle
from autopyverifier.export._link import Linked, Symbol, link, reach
from autopyverifier.export._module import Definition, Module
from autopyverifier.export._parse import SourceError
from autopyverifier.export._rule import (
    Check,
    DecisionList,
    Defence,
    Familiar,
    Rule,
    Scorecard,
    Step,
    Term,
    Thresholds,
)
from autopyverifier.export._script import link_rule, render_script
from autopyverifier.export._template import MEASURES

__all__ = [
    "MEASURES",
    "Bundle",
    "Check",
    "DecisionList",
    "Defence",
    "Definition",
    "Familiar",
    "Linked",
    "Module",
    "Rule",
    "Scorecard",
    "SourceError",
    "Step",
    "Symbol",
    "Term",
    "Thresholds",
    "link",
    "link_rule",
    "reach",
    "read_bundle",
    "render_script",
]
