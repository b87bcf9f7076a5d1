"""One step of relearning, in a process of its own."""

import json
import os
from pathlib import Path

from autopyverifier.adaptive._relearn import JOB, relearn
from autopyverifier.adaptive._state import RunFolder

if __name__ == "__main__":
    path, model, base_url = json.loads(os.environ[JOB])
    relearn(RunFolder(Path(path)), model, base_url)
