import os
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings

import autopyverifier as apv
from autopyverifier.cli import main
from tests import browser, toy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
Result = namedtuple("Result", "status out err")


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


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("run", folder, data)`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return Result(stop.value.code, out, err)

    return run


@pytest.fixture(scope="session")
def toy_rows():
    """600 labelled rows of `toy.make_rows`. Do not change them."""
    return toy.make_rows(600)


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory, toy_rows):
    """A verifier learned from `toy_rows`: it covers clear answers, and not hedged ones."""
    folder = tmp_path_factory.mktemp("toy")
    (folder / "checks.py").write_text(toy.CHECKS)
    apv.learn(toy_rows, toy.TASK, checks=folder / "checks.py", builtin=False, out=folder / "out")
    return folder / "out"


@pytest.fixture
def page():
    """A page in Chromium, for tests marked `browser`."""
    with browser.open_page() as opened:
        yield opened
