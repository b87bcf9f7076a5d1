"""A search in the journal's format 2, stopped while its second prompt waited for a reply."""

import json
import shutil
from pathlib import Path

import pytest

import autopyverifier as apv
from autopyverifier.propose.model import Split, journal_split

HERE = Path(__file__).parent
TASK = "The output gives the sum that the query asks for."


def test_it_resumes_on_its_own_split(tmp_path):
    out = shutil.copytree(HERE / "journal-2", tmp_path / "out")
    assert journal_split(out) == Split(0.5, by_hash=True)
    (out / "reply.md").write_text("NO CHANGE")
    options = {"out": out, "ask": True, "builtin": False, "budget": 1}
    card = apv.learn(HERE / "1/rows.jsonl", TASK, **options).card
    assert (card["split"]["share"], card["search"]["replies"]) == (0.5, 2)
    assert card["checks"][0]["name"] == "check_sum"


RETIRED = '''```python
from autopyverifier.toolkit import (
    final_number as number,
    final_answer,
)


def check_sum(query, output, context):
    """The final number is the reference."""
    return number(after_thinking(output)) == float(context["reference"]) and bool(final_answer("A"))
```'''


@pytest.mark.slow
def test_it_resumes_when_a_stored_reply_calls_retired_helpers(tmp_path):
    out = shutil.copytree(HERE / "journal-2", tmp_path / "out")
    seed = out / "search/replies/00-seed.json"
    seed.write_text(json.dumps(json.loads(seed.read_text()) | {"reply": RETIRED}))
    (out / "search/replies/01-refiner.json").unlink()
    verifier = apv.learn(HERE / "1/rows.jsonl", TASK, out=out, ask=True, builtin=False, budget=0)
    verdicts = [verifier.verify("2 + 3?", f"It is {n}.", {"reference": "5"}) for n in (5, 6)]
    assert [verdict.passed for verdict in verdicts] == [True, False]
