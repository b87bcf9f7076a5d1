"""Read files, find columns, read labels and split rows."""

from autopyverifier.rows._columns import LABEL_NAMES, UnclearColumn
from autopyverifier.rows._devset import DATA_SUFFIXES, find_devset, read_task
from autopyverifier.rows._exports import cell
from autopyverifier.rows._frames import unpad
from autopyverifier.rows._labelled import Labelled, read_labelled
from autopyverifier.rows._learnable import check_learnable
from autopyverifier.rows._released import folds_as_released, split_as_released
from autopyverifier.rows._row import Columns, Row
from autopyverifier.rows._split import assign_folds, split_rows
from autopyverifier.rows._stream import RowReader, RowStream, read_rows
from autopyverifier.rows._table import counted
from autopyverifier.rows._values import make_arguments, not_a_message

__all__ = [
    "DATA_SUFFIXES",
    "LABEL_NAMES",
    "Columns",
    "Labelled",
    "Row",
    "RowReader",
    "RowStream",
    "UnclearColumn",
    "assign_folds",
    "cell",
    "check_learnable",
    "counted",
    "find_devset",
    "folds_as_released",
    "make_arguments",
    "not_a_message",
    "read_labelled",
    "read_rows",
    "read_task",
    "split_as_released",
    "split_rows",
    "unpad",
]
