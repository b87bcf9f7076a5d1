"""Run what the built-in proposer writes."""

from autopyverifier.export import Module, Symbol, link
from autopyverifier.propose.builtin import BuiltinProposer


def load_checks(source):
    module, namespace = Module(source), {}
    exec(link([Symbol(module, name) for name in module.functions("check_")]).source, namespace)
    return {name[6:]: value for name, value in namespace.items() if name.startswith("check_")}


def proposed(rows):
    """Every check that is proposed for the rows, by its name without `check_`."""
    sources = [proposal.source for proposal in BuiltinProposer().propose(rows)]
    return {name: check for source in sources for name, check in load_checks(source).items()}


def values(check, rows):
    return [check(*row.arguments) for row in rows]
