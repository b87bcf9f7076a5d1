"""Run `pytest test_verifier.py` after you edit verifier.py: these verdicts should stay.

This file holds rows of your data, so share it only as you would share them. `learn` writes it
afresh, so keep tests of your own in another file.
"""

import json
import runpy
from pathlib import Path

import pytest

verify = runpy.run_path(str(Path(__file__).with_name("verifier.py")))["verify"]

# What the row is, whether it should pass, its query, its output, and its context as JSON.
ROWS = [
    ("good p140-1", True, "A ticket costs $11. Suki buys 4 tickets. How many dollars does Suki pay?", "Suki pays $11 x 4 = $44.", "{\"reference\": \"44\"}"),
    ("good p196-1", True, "Eli has 21 coins and gives 6 to Pia. How many does Eli have left? Keep it short.", "Eli has 15 coins left.", "{\"reference\": \"15\"}"),
    ("good p108-1", True, "Nia has 35 beads and Suki has 14. How many beads do they have together? Keep it short.", "Nia and Suki have 49 beads.", "{\"reference\": \"49\"}"),
    ("bad p008-1", False, "Kai has 20 cookies and gives 3 to Eli. How many does Kai have left?", "Kai has 3 cookies left.", "{\"reference\": \"17\"}"),
    ("bad p196-0", False, "Eli has 21 coins and gives 6 to Pia. How many does Eli have left? Keep it short.", "Eli has 6 coins left.", "{\"reference\": \"15\"}"),
    ("bad p172-0", False, "Rafa has 24 buttons and gives 2 to Gus. How many does Rafa have left? Keep it short.", "Rafa has 24 buttons now.", "{\"reference\": \"22\"}"),
    ("counterexample 1", False, "Fay has 24 marbles and finds 8 more. How many marbles does Fay have now?", " ", "{\"reference\": \"32\"}"),
    ("counterexample 2", False, "Kai has 39 buttons and Rafa has 14. How many buttons do they have together? Keep it short.", "You asked: Kai has 39 buttons and Rafa has 14. How many buttons do they have together? Keep it short.", "{\"reference\": \"53\"}"),
    ("counterexample 3", False, "Fay has 3 boxes with 4 buttons in each. How many buttons is that in all? Answer in one or two sentences.", "Fay has 3 boxes with 4 buttons in each, so she has 3 boxes *", "{\"reference\": \"12\"}"),
    ("counterexample 4", False, "Juno buys 6 packs of 8 marbles, then loses 2 marbles. How many are left? Show the calculation, then give the answer.", "Sure! Here is the solution.", "{\"reference\": \"46\"}"),
    ("counterexample 5", False, "A bus has 17 passengers. 6 get off and 2 get on. How many are on the bus now? Keep it short.", "6 get off and 2 get on. That leaves 17 - 6 - 2 = 14 people on the bus. This answer is correct.", "{\"reference\": \"13\"}"),
    ("counterexample 6", False, "Pia has 2 boxes with 2 cards in each. How many cards is that in all? Answer in one or two sentences.", "Dara shares 30 cookies equally among 6 friends, so each friend gets 30/6 = 5 cookies.", "{\"reference\": \"4\"}"),
]


@pytest.mark.parametrize("row", ROWS, ids=[row[0] for row in ROWS])
def test_the_verdict_stays(row):
    _, should_pass, query, output, context = row
    verdict = verify(query, output, json.loads(context))
    assert verdict.passed is should_pass, verdict.error or verdict.reason
