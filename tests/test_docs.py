"""Every example in the docs runs, every link leads somewhere, and the reference is current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import command_reference
from tests.docs import ROOT, fences
from tests.fakes import FakeServer

PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "docs/*.md", "*/README.md")
    for path in ROOT.glob(pattern)
    if not path.parent.name.startswith(".")
)
RUNNABLE = ("bash", "python")


def examples(page):
    return [f for f in fences(page) if f.language in RUNNABLE and not f.run_by]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path):
    """A page is one program: its Python examples share names, and its shell examples a folder."""
    for folder in ("devsets", "generated_verifiers"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    steps = [
        f"exec(compile({fence.code!r}, {page!r}, 'exec'))"
        if fence.language == "python"
        else f"__import__('subprocess').run(['bash', '-euo', 'pipefail', '-c', {fence.code!r}], check=True)"
        for fence in examples(page)
    ]
    (tmp_path / "page.py").write_text("\n".join(steps), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with FakeServer() as server:
        environment = {**os.environ, "PATH": path, "OPENAI_BASE_URL": server.url}
        done = subprocess.run(
            [sys.executable, "page.py"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES)
def test_no_example_escapes_and_links_resolve(page):
    for fence in fences(page):
        assert fence.language not in ("", "sh", "shell", "console", "py"), fence.code
        if fence.run_by:
            assert (ROOT / fence.run_by).is_file()
    prose = re.sub(
        r"```.*?```|`[^`\n]*`", "", (ROOT / page).read_text(encoding="utf-8"), flags=re.DOTALL
    )
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert ((ROOT / page).parent / target).exists(), target


def test_the_command_reference_is_current():
    def words(text):  # Versions of typer differ in how they wrap and decorate.
        return set(re.findall(r"--[a-z-]+|^## .*", text, re.MULTILINE))

    assert words((ROOT / "docs/commands.md").read_text()) == words(command_reference.render()), (
        "run make docs"
    )
