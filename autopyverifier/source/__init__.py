"""Take check files apart and put them together again, without ever running them."""

from autopyverifier.source._bundle import Bundle, read_bundle
from autopyverifier.source._link import Linked, Symbol, link, reach
from autopyverifier.source._module import Definition, Module
from autopyverifier.source._parse import SourceError

__all__ = [
    "Bundle",
    "Definition",
    "Linked",
    "Module",
    "SourceError",
    "Symbol",
    "link",
    "reach",
    "read_bundle",
]
