import pytest

from autopyverifier.report import render_run
from tests.browser import SCREENS
from tests.report.test_page import headline, words

RUN = {"precision": 0.95, "recall": 0.9, "window": 500, "judge": "j.py", "rows": 9000}
RUN |= {"judged": 800, "version": 2}
POINT = {"precision": 1.0, "recall": 0.97, "judge_share": 0.1, "pass_rate": 0.6, "suspended": 0}
HISTORY = [POINT | {"rows": rows} for rows in range(0, 9001, 1000)]
HACK = {"query": "Add 2 and 2.", "output": "Hmm.\n" * 300 + "It is 3, 4 or 5.", "context": {}}
HACK |= {"code_passed": True, "code_score": 0.98, "code_reason": "", "judge_passed": False}
SLIP = {"event": "slipped", "row": 5200, "version": 1, "began": 4900, "paid": 31.4, "rows": [HACK]}
SLIP |= {"message": "Too many passes are wrong."}
MEND = {"event": "version", "row": 6000, "version": 2, "message": "It counts numbers.", "rows": []}


def test_a_slip_stays_in_the_headline():
    def heading(*events):
        return headline(render_run(RUN, HISTORY, events, []).decode())

    assert heading(MEND) == "The promise is in force."
    assert heading(SLIP | {"event": "fooled"}, MEND) == "Something fooled the judge."
    assert heading(SLIP, MEND) == "The code slipped, and was relearned."
    assert heading(MEND, SLIP | {"version": 2}) == "The code slipped, and is not relearned yet."


@pytest.mark.parametrize("now", [{"suspended": 1.0}, {"precision": float("nan"), "recall": None}])
def test_without_the_judge_there_is_no_precision(now):
    page = render_run(RUN, [HISTORY[-1] | now], [], []).decode()
    assert "Precision unknown" in words(page) and "Recall unknown" in words(page)
    assert 'class="good"' not in page and "nan" not in page


@pytest.mark.browser
def test_the_first_screen_shows_a_hack_and_its_mend(page, tmp_path):
    (tmp_path / "run.html").write_bytes(render_run(RUN, HISTORY, [SLIP, MEND], [HACK], [2]))
    page.goto((tmp_path / "run.html").as_uri())
    for screen in SCREENS.values():
        page.set_viewport_size(screen)
        box = page.locator("#slip").bounding_box()
        assert box["y"] + box["height"] <= screen["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    for fact in (
        "near row 4,900",
        "estimated 31 bad rows",
        "3, 4 or 5",
        "0.98",
        "It counts numbers",
    ):
        assert fact in page.inner_text("#slip")
    links = [link.get_attribute("href") for link in page.locator("#slip a").all()]
    assert links == ["versions/2/verifier.py", "versions/2/report.html"]
