"""Verdicts, verifiers, and the files that hold them."""

from autopyverifier.verifier._engine import Sandboxed, runs_code
from autopyverifier.verifier._folder import (
    FORMAT,
    read_companions,
    read_text,
    refuse_overwrite,
    script_hash,
    write_atomically,
)
from autopyverifier.verifier._load import TIME_LIMIT, load, make_extractor
from autopyverifier.verifier._mixed import Mixed, find_task, folder_names, task_name
from autopyverifier.verifier._out import claim_file, claim_folder, unwritable
from autopyverifier.verifier._reward import RewardFile, split_function
from autopyverifier.verifier._verdict import Verdict, Verdicts, as_verdict, no_verdict
from autopyverifier.verifier._verifier import Verifier

__all__ = [
    "FORMAT",
    "TIME_LIMIT",
    "Mixed",
    "RewardFile",
    "Sandboxed",
    "Verdict",
    "Verdicts",
    "Verifier",
    "as_verdict",
    "claim_file",
    "claim_folder",
    "find_task",
    "folder_names",
    "load",
    "make_extractor",
    "no_verdict",
    "read_companions",
    "read_text",
    "refuse_overwrite",
    "runs_code",
    "script_hash",
    "split_function",
    "task_name",
    "unwritable",
    "write_atomically",
]
