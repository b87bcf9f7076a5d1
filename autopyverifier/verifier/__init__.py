"""Verdicts, verifiers, and the files that hold them."""

from autopyverifier.export import script_hash
from autopyverifier.verifier._engine import Sandboxed, runs_code
from autopyverifier.verifier._fitted import FITTED, fitted_file, unseen_rows
from autopyverifier.verifier._folder import read_text, refuse_overwrite, write_atomically
from autopyverifier.verifier._load import TIME_LIMIT, load, make_extractor
from autopyverifier.verifier._mixed import find_task, folder_names, task_name
from autopyverifier.verifier._out import claim_file, claim_folder
from autopyverifier.verifier._reward import RewardFile, split_function
from autopyverifier.verifier._rubric import combine
from autopyverifier.verifier._verdict import Verdict, Verdicts, as_verdict, no_verdict
from autopyverifier.verifier._verifier import Verifier

__all__ = [
    "FITTED",
    "TIME_LIMIT",
    "RewardFile",
    "Sandboxed",
    "Verdict",
    "Verdicts",
    "Verifier",
    "as_verdict",
    "claim_file",
    "claim_folder",
    "combine",
    "find_task",
    "fitted_file",
    "folder_names",
    "load",
    "make_extractor",
    "no_verdict",
    "read_text",
    "refuse_overwrite",
    "runs_code",
    "script_hash",
    "split_function",
    "task_name",
    "unseen_rows",
    "write_atomically",
]
