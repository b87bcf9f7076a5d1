"""Read files, find columns, read labels and split rows."""

from autopyverifier.rows._build import content, digest
from autopyverifier.rows._columns import LABEL_NAMES, UnclearColumn, is_usual, spare_columns
from autopyverifier.rows._devset import DATA_SUFFIXES, find_devset, read_task
from autopyverifier.rows._exports import cell
from autopyverifier.rows._frames import unpad
from autopyverifier.rows._labelled import (
    Labelled,
    judge_record,
    read_labelled,
    read_partly_labelled,
)
from autopyverifier.rows._learnable import check_learnable
from autopyverifier.rows._released import folds_as_released, split_as_released
from autopyverifier.rows._row import JUDGE_LABEL, KEY, SOURCE, Columns, Row
from autopyverifier.rows._rubric import Rubric
from autopyverifier.rows._split import as_drawn, assign_folds, split_rows
from autopyverifier.rows._stream import RowReader, read_rows
from autopyverifier.rows._table import counted
from autopyverifier.rows._values import make_arguments, not_a_message

__all__ = [
    "DATA_SUFFIXES",
    "JUDGE_LABEL",
    "KEY",
    "LABEL_NAMES",
    "SOURCE",
    "Columns",
    "Labelled",
    "Row",
    "RowReader",
    "Rubric",
    "UnclearColumn",
    "as_drawn",
    "assign_folds",
    "cell",
    "check_learnable",
    "content",
    "counted",
    "digest",
    "find_devset",
    "folds_as_released",
    "is_usual",
    "judge_record",
    "make_arguments",
    "not_a_message",
    "read_labelled",
    "read_partly_labelled",
    "read_rows",
    "read_task",
    "spare_columns",
    "split_as_released",
    "split_rows",
    "unpad",
]
