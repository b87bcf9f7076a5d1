"""Write a verifier: the linker, the rule, the script and its card. Nothing here runs a check."""

from autopyverifier.export._bundle import read_bundle
from autopyverifier.export._card import (
    FORMAT,
    Bound,
    Card,
    CheckCard,
    Figures,
    Hole,
    RowCounts,
    RuleCard,
)
from autopyverifier.export._checks import check_names, write_checks
from autopyverifier.export._doubt import Familiar
from autopyverifier.export._link import Linked, link, reach
from autopyverifier.export._literals import paragraph
from autopyverifier.export._module import Definition, Module, Symbol
from autopyverifier.export._parse import SourceError
from autopyverifier.export._rewrite import rename
from autopyverifier.export._rule import (
    Check,
    DecisionList,
    Defence,
    Rule,
    Scorecard,
    Step,
    Term,
    Thresholds,
)
from autopyverifier.export._script import MEASURES, render_script, script_names, with_thresholds
from autopyverifier.export._seal import fingerprint, quoted_fingerprint, script_hash, sealed_as
from autopyverifier.export._tests import render_tests

__all__ = [
    "FORMAT",
    "MEASURES",
    "Bound",
    "Card",
    "Check",
    "CheckCard",
    "DecisionList",
    "Defence",
    "Definition",
    "Familiar",
    "Figures",
    "Hole",
    "Linked",
    "Module",
    "RowCounts",
    "Rule",
    "RuleCard",
    "Scorecard",
    "SourceError",
    "Step",
    "Symbol",
    "Term",
    "Thresholds",
    "check_names",
    "fingerprint",
    "link",
    "paragraph",
    "quoted_fingerprint",
    "reach",
    "read_bundle",
    "rename",
    "render_script",
    "render_tests",
    "script_hash",
    "script_names",
    "sealed_as",
    "with_thresholds",
    "write_checks",
]
