"""`label`: choose the rows that a person should label, and keep the labels."""

from autopyverifier.labelling._book import Book
from autopyverifier.labelling._files import SHEET_SUFFIXES, is_ours, read_with_flags
from autopyverifier.labelling._picking import Picker
from autopyverifier.labelling._relearn import resume
from autopyverifier.labelling._server import serve_page
from autopyverifier.labelling._session import Session
from autopyverifier.labelling._sheet import write_sheet

__all__ = [
    "SHEET_SUFFIXES",
    "Book",
    "Picker",
    "Session",
    "is_ours",
    "read_with_flags",
    "resume",
    "serve_page",
    "write_sheet",
]
