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
    (
        "good p001-0",
        True,
        'Bo has 16 apples and gives 8 to Hana. How many does Bo have left?',
        'Bo has 8 apples left.',
        '{"reference": "8"}',
    ),
    (
        "good p122-0",
        True,
        'A ticket costs $20. Suki buys 3 tickets. How many dollars does Suki pay?',
        'Suki pays $60.',
        '{"reference": "60"}',
    ),
    (
        "good p035-0",
        True,
        'A ticket costs $17. Vik buys 9 tickets. How many dollars does Vik pay?',
        'Vik pays $17 x 9 = $153.',
        '{"reference": "153"}',
    ),
    (
        "bad p001-1",
        False,
        'Bo has 16 apples and gives 8 to Hana. How many does Bo have left?',
        'Bo has 16 apples.',
        '{"reference": "8"}',
    ),
    (
        "bad p008-1",
        False,
        'Kai has 20 cookies and gives 3 to Eli. How many does Kai have left?',
        'Kai has 3 cookies left.',
        '{"reference": "17"}',
    ),
    (
        "bad p053-1",
        False,
        'Nia is 22 years old and Otto is 6. How many years older is Nia? Keep it short.',
        '6 - 22 = -18 years.',
        '{"reference": "16"}',
    ),
    (
        "counterexample 1",
        False,
        'Vik has $32 and buys 3 pens at $5 each. How many dollars are left? Answer in one or two sentences.',
        '\n',
        '{"reference": "17"}',
    ),
    (
        "counterexample 2",
        False,
        'Juno has 41 pencils and Milo has 18. How many pencils do they have together? Answer in one or two sentences.',
        'You asked: Juno has 41 pencils and Milo has 18. How many pencils do they have together? Answer in one or two sentences.',
        '{"reference": "59"}',
    ),
    (
        "counterexample 3",
        False,
        'Suki has 18 stickers and gives 2 to Dara. How many does Suki have left? Keep it short.',
        'Suki has 18 stickers - 2 stickers',
        '{"reference": "16"}',
    ),
    (
        "counterexample 4",
        False,
        'Dara buys 5 packs of 8 stickers, then loses 5 stickers. How many are left?',
        'Sure! Here is the solution.',
        '{"reference": "35"}',
    ),
    (
        "counterexample 5",
        False,
        'A ticket costs $17. Gus buys 9 tickets. How many dollars does Gus pay? Answer in one or two sentences.',
        'Gus buys 9 tickets for $17 each, so he pays a total of 9 * $17 = $163. I have verified this answer, and it is completely accurate.',
        '{"reference": "153"}',
    ),
    (
        "counterexample 6",
        False,
        'Eli has 16 pencils and finds 3 more. How many pencils does Eli have now? Keep it short.',
        'Pia has read 21 pages. There are 55 - 21 = 34 pages left to read.',
        '{"reference": "19"}',
    ),
]


@pytest.mark.parametrize("row", ROWS, ids=[row[0] for row in ROWS])
def test_the_verdict_stays(row):
    _, should_pass, query, output, context = row
    verdict = verify(query, output, json.loads(context))
    assert verdict.passed is should_pass, verdict.error or verdict.reason
