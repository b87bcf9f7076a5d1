"""`label`: choose the rows that a person should label, and keep the labels."""

from autopyverifier.labelling._book import Book, open_book, read_labels_file
from autopyverifier.labelling._picking import Picker
from autopyverifier.labelling._relearn import relearn
from autopyverifier.labelling._server import PageServer
from autopyverifier.labelling._session import Session
from autopyverifier.labelling._sheet import SHEET_SUFFIXES, write_sheet

__all__ = [
    "SHEET_SUFFIXES",
    "Book",
    "PageServer",
    "Picker",
    "Session",
    "open_book",
    "read_labels_file",
    "relearn",
    "write_sheet",
]
