import json
import threading
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

import autopyverifier as apv
from autopyverifier.errors import InputError
from autopyverifier.labelling import PageServer, Session, open_book, read_labels_file
from autopyverifier.rows import read_partly_labelled
from tests import toy
from tests.labelling.conftest import read, serving


def start(data, out, verifier=None):
    book = open_book(read_partly_labelled(data), None, print)
    if out.exists():
        book.merge(read_labels_file(out, must_be_ours=True))
    return Session(book, out, verifier, toy.TASK, relearn=None)


def give(session, label):
    row = session.state()["row"]
    session.label(row["key"], label)
    return row


def test_labels_are_saved_at_once_undone_and_resumed(unlabelled, tmp_path):
    out = tmp_path / "labels.jsonl"
    session = start(unlabelled, out)
    first, second = give(session, 1), give(session, 0)
    saved = [(row["query"], row["label"], row["label_source"], row["model"]) for row in read(out)]
    assert saved == [(first["query"], 1, "random", "m"), (second["query"], 0, "random", "m")]
    with pytest.raises(InputError, match="no longer on offer"):
        session.label(second["key"], 1)
    third = give(session, None)
    session.undo()
    assert session.state()["row"] == third

    toy.write_jsonl(unlabelled, read(unlabelled)[::-1])
    resumed = start(unlabelled, out)
    assert resumed.state()["row"]["key"] == third["key"]
    resumed.undo()
    assert (resumed.state()["row"]["key"], len(read(out))) == (second["key"], 1)


def test_a_label_that_cannot_be_saved_is_not_counted(unlabelled, tmp_path):
    session = start(unlabelled, unlabelled / "labels.jsonl")
    before = session.state()
    with pytest.raises(InputError, match="cannot be written"):
        give(session, 1)
    assert session.state() == before


def test_doubtful_rows_are_mixed_with_random_ones(unlabelled, toy_folder, tmp_path):
    out = tmp_path / "labels.jsonl"
    with apv.load(toy_folder) as verifier:
        session = start(unlabelled, out, verifier)
    assert "verifier" not in json.dumps(session.state() | {"out": ""})
    for _ in range(40):
        give(session, 1)
    assert "The verifier called it" in session.state()["last"]
    picked = [row for row in read(out) if row["label_source"] == "picked"]
    assert len(picked) >= 10
    assert {row["output"] for row in picked} == {"It is a few hundred."}

    # The random rows are those that would have come had there been no picks.
    random = {row["id"] for row in read(out) if row["label_source"] == "random"}
    plain = start(unlabelled, tmp_path / "plain.jsonl")
    for _ in random:
        give(plain, 1)
    assert {row["id"] for row in read(tmp_path / "plain.jsonl")} == random


def test_the_labels_still_needed_count_down(unlabelled, toy_folder, tmp_path):
    with apv.load(toy_folder) as verifier:
        verifier.card["bound"] |= {"sure_pass": None, "sure_fail": None, "labels_needed": 700}
        session = start(unlabelled, tmp_path / "labels.jsonl", verifier)
    assert "roughly 100 more labels" in session.state()["advice"]
    for _ in range(4):
        give(session, 1)
    assert "roughly 98 more labels" in session.state()["advice"]


def test_nothing_is_served_without_the_secret(unlabelled, tmp_path):
    out = tmp_path / "labels.jsonl"
    with PageServer(start(unlabelled, out), 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        key = json.load(urlopen(server.url + "state"))["row"]["key"]
        guess = server.url.replace(server.secret, "guess")
        for request in (guess, guess + "state", Request(f"{guess}good/{key}", method="POST")):
            with pytest.raises(HTTPError, match="404"):
                urlopen(request)
        server.shutdown()
    assert server.server_address[0] == "127.0.0.1"
    assert not out.exists()


@pytest.mark.browser
def test_the_page_from_the_keyboard(page, unlabelled, truth, toy_folder, tmp_path):
    from playwright.sync_api import expect

    markup = "<img src=x onerror=\"document.title='ran'\">"
    toy.write_jsonl(unlabelled, [row | {"metadata": {"note": markup}} for row in read(unlabelled)])
    labels = {row["query"]: row["label"] for row in truth.values()}
    out = tmp_path / "labels.jsonl"
    problems = []
    page.on("pageerror", problems.append)

    def label_rightly(count):
        query = page.locator("#given pre").first.inner_text()
        page.keyboard.press("g" if labels[query] else "b")
        expect(page.locator("#count")).to_contain_text(f"{count} labelled")
        return query

    with serving(unlabelled, "--out", out, "--verifier", toy_folder) as url:
        page.goto(url)
        expect(page.locator("#given")).to_contain_text(markup)
        expect(page.locator("#given")).to_contain_text("Reference")
        expect(page.locator("#last")).to_be_hidden()
        query = label_rightly(1)
        expect(page.locator("#last")).to_contain_text("The verifier called it")
        assert [row["query"] for row in read(out)] == [query]
        page.keyboard.press("u")
        expect(page.locator("#given pre").first).to_have_text(query)
        assert read(out) == []
        label_rightly(1)
        page.keyboard.press("r")
        expect(page.locator("#news")).to_contain_text("Nothing was learned")
    page.keyboard.press("g")
    expect(page.locator("#error")).to_contain_text("not saved")

    with serving(unlabelled, "--out", out, "--verifier", toy_folder) as url:
        page.set_viewport_size({"width": 390, "height": 700})
        page.goto(url)
        expect(page.locator("#count")).to_contain_text("1 labelled")
        for count in range(2, 61):
            label_rightly(count)
        page.keyboard.press("r")
        expect(page.locator("#news")).to_contain_text("Learned", timeout=300_000)
        label_rightly(61)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert apv.load(tmp_path / "labels-verifier").card["rows"]["labelled"] == 60
    assert (page.title(), problems) == ("Label outputs", [])
