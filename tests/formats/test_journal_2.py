"""A search in the journal's format 2, stopped while its second prompt waited for a reply."""

import shutil
from pathlib import Path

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
