import json
import signal
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests import toy
from tests.browser import SCREENS
from tests.labelling.conftest import read, serving

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=\"document.title='ran'\">"
# Whether the line of a box that holds a text is what a person sees at that place.
IS_SEEN = """(box, wanted) => {
    const text = box.querySelector("pre").firstChild, range = new Range();
    const at = text.data.indexOf(wanted);
    range.setStart(text, at);
    range.setEnd(text, at + 1);
    const { x, y, height } = range.getBoundingClientRect();
    return box.contains(document.elementFromPoint(x + 1, y + height / 2));
}"""


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


def test_each_action_labels_one_row_that_was_seen(page, expect, unlabelled, toy_folder, tmp_path):
    out = tmp_path / "labels.jsonl"
    problems = []
    page.on("pageerror", problems.append)
    with serving(unlabelled, "--out", out, "--verifier", toy_folder) as (url, _):
        guess = url.rsplit("/", 2)[0] + "/guess/"
        for request in (guess, Request(f"{guess}1/undo", method="POST")):
            with pytest.raises(HTTPError, match="404"):
                urlopen(request)
        page.goto(url)
        query = page.inner_text(".query")
        page.keyboard.press("g")
        expect(page.locator("#last")).to_contain_text("The verifier called it")
        assert [(row["query"], row["label"]) for row in read(out)] == [(query, 1)]
        page.keyboard.press("u")
        expect(page.locator(".query")).to_have_text(query)
        assert read(out) == []

        page.click("button.bad")
        expect(page.locator("#count")).to_contain_text("1 labelled")
        page.mouse.down(click_count=2)  # The second half of a double click, once the row is there.
        page.mouse.up(click_count=2)
        page.keyboard.press("Space")
        page.keyboard.press("Enter")
        page.keyboard.press("s")
        expect(page.locator("#count")).to_contain_text("1 labelled in labels.jsonl, 1 skipped")

        other = page.context.browser.new_page()
        other.goto(url)
        other.keyboard.press("g")
        expect(page.locator("#count")).to_contain_text("2 labelled")
        page.keyboard.press("g")
        expect(page.locator("#error")).to_contain_text("Not saved")
        other.keyboard.press("r")
        expect(page.locator("#news")).to_contain_text("Nothing was learned")
        expect(page.locator("#error")).to_contain_text("Not saved")
        page.keyboard.press("u")
        expect(page.locator("#count")).to_contain_text("2 labelled in labels.jsonl, 0 skipped")
    assert problems == []


def test_a_program_that_does_not_answer_is_shown(page, expect, unlabelled, tmp_path):
    with serving(unlabelled, "--out", tmp_path / "labels.jsonl") as (url, process):
        page.goto(url)
        process.send_signal(signal.SIGSTOP)
        try:
            expect(page.locator("#silence")).to_be_visible()
        finally:
            process.send_signal(signal.SIGCONT)
        expect(page.locator("#silence")).to_be_hidden()
    page.keyboard.press("g")
    expect(page.locator("#error")).to_contain_text("may not have been saved")


def test_the_end_of_the_output_and_the_exact_reference_are_in_view(page, expect, tmp_path):
    long = "\n".join(f"| {n} | step |" for n in range(400))
    message = {"role": "assistant", "content": f"{long}\nSo 7.\n\n", "reasoning_content": "Hm."}
    metadata = {"tolerance": 1.0, "note": MARKUP}
    row = {"query": long, "output": message, "reference": 2**64 + 1, "metadata": metadata}
    data = toy.write_jsonl(tmp_path / "d.jsonl", [row, row])
    with serving(data, "--out", tmp_path / "labels.jsonl", "--task", "Be right. " * 99) as (url, _):
        page.goto(url)
        for screen in SCREENS.values():
            page.set_viewport_size(screen)
            output, reference = page.locator(".output"), page.locator(".reference")
            assert output.evaluate(IS_SEEN, "So 7.") and reference.evaluate(IS_SEEN, "184")
            assert not output.evaluate(IS_SEEN, "| 200 |") and "| 200 |" in output.inner_text()
            assert reference.inner_text() == "18446744073709551617"
            assert page.locator(".given .text").all_inner_texts()[1:] == ["1.0", MARKUP, "Hm."]
            assert "monospace" in output.evaluate("box => getComputedStyle(box.firstChild).font")
            expect(page.locator("button.relearn")).to_be_in_viewport(ratio=1)
            assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
            page.keyboard.press("g")
            expect(page.locator("#last")).to_contain_text("You called")
    assert page.title() == "Label outputs"
    assert json.dumps(2**64 + 1) in (tmp_path / "labels.jsonl").read_text()
