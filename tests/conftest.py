import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder with the public sets (`devsets/`), `proposals/` and `cases/`."""
    folder = Path(os.environ.get("APV_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.fail(f"{folder} is missing: set APV_SHARED")
    return folder


@pytest.fixture(scope="session")
def real_model():
    """The name and base URL of a real model."""
    return os.environ["APV_TEST_MODEL"], os.environ["APV_TEST_BASE_URL"]


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path_factory):
    """No test sees the user's key, server or reply cache."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", "unset://no-server")
    monkeypatch.setenv("AUTOPYVERIFIER_CACHE", str(tmp_path_factory.mktemp("cache")))
