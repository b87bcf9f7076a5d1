import re
from pathlib import Path

import pytest

from autopyverifier_sandbox._modules import MODULES

README = (Path(__file__).parents[2] / "sandbox" / "README.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", README, re.DOTALL)


@pytest.mark.parametrize("index", range(README.count("```python")))
def test_an_example_prints_what_is_shown(sandbox, capsys, index):
    code, shown = EXAMPLES[index]
    if "run_tests" in code and "seccomp" not in sandbox.layers:
        pytest.skip("needs seccomp")
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_the_list_of_modules_is_current():
    listed = README.partition("harmless parts of")[2].partition("[")[0]
    assert re.findall(r"`(\w+)`", listed) == sorted(name for name in MODULES if name.isalnum())
