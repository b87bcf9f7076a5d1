"""Take check files apart and put them together again, without ever running them."""

from autopyverifier.source._link import Linked, Symbol, link, reach
from autopyverifier.source._module import Definition, Module
from autopyverifier.source._parse import SourceError

__all__ = ["Definition", "Linked", "Module", "SourceError", "Symbol", "link", "reach"]
