"""Read files, find columns, read labels and split rows."""

from autopyverifier.rows._row import Columns, Row

__all__ = ["Columns", "Row"]
