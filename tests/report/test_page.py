import html
import json
import re
import shutil

import pytest

import autopyverifier as apv
from autopyverifier.report._mistakes import find_mistakes
from autopyverifier.rows import Row
from tests import toy

MARKUP = "</dd></pre><script>alert(1)</script><img src=x onerror=alert(2)>"


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def headline(page):
    return words(re.search(r"<h1.*?</h1>", page)[0])


@pytest.fixture
def report(cli, toy_folder, tmp_path):
    def write(rows, *flags, verifier=toy_folder, status=0):
        data = toy.write_jsonl(tmp_path / "test.jsonl", rows)
        result = cli("eval", verifier, data, "--report", tmp_path / "page.html", *flags)
        assert result.status == status, result.err
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return write


def hostile_rows():
    """One clear row has the wrong label, and markup wherever data can put it."""
    rows = [{**row, MARKUP: MARKUP * (n % 2)} for n, row in enumerate(toy.make_rows(200, 1))]
    rows.append(
        {"id": MARKUP, "query": MARKUP, "output": "It is 7. <b>x</b>", "reference": "7", "label": 0}
    )
    return rows


def test_learn_writes_a_page_with_the_cards_figures(toy_folder):
    page = (toy_folder / "report.html").read_text(encoding="utf-8")
    figures = json.loads((toy_folder / "card.json").read_text())["held_out"]
    assert (
        headline(page) == f"Yes, on the {figures['coverage']['value']:.0%} of rows that it covers."
    )
    assert f"Macro-F1 {figures['macro_f1']['value']:.3f}" in words(page)
    sections = re.findall(r'<section id="(\w+)"', page)
    assert sections == ["checks", "scores", "search", "slices", "audit", "mistakes"]
    assert "def check_right_number" in page and "def check_length" not in page
    assert not re.search(r'\b(?:src|href)="(?!#)', page)


def test_the_only_check_decides_everything_and_cannot_be_spared(report):
    text = words(report([row for row in toy.make_rows(200, 1) if "answer" in row["output"]]))
    loss = re.search(
        r"is the reference\. from your file true is better Decides 100% Without it macro-F1 falls by (\S+)",
        text,
    )
    assert float(loss[1]) > 0.4


def test_rows_that_break_the_bound_are_told_so(report):
    rows = toy.make_rows(300, 1)
    worse = [{**row, "label": row["label"] ^ (n % 4 == 0)} for n, row in enumerate(rows)]
    assert headline(report(worse)) == "No, not on rows like these."
    flipped = [{**row, "label": 1 - row["label"]} for row in rows]
    assert headline(report(flipped)) == "No, not on this evidence."
    assert headline(report([row for row in rows if row["label"]])) == "These rows cannot tell."


def test_an_edited_script_has_no_bound(report, toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "edited")
    with (folder / "verifier.py").open("a") as script:
        script.write("# Mine.\n")
    page = report(toy.make_rows(100, 1), verifier=folder)
    assert headline(page) == "Only as a best guess." and "was edited" in page


def test_rows_with_no_verdict_are_shown(report):
    rows = [{**row, "reference": None} for row in toy.make_rows(20, 1)]
    page = report(rows, status=1)
    assert headline(page) == "No. It gave no verdicts." and "has no 'reference'" in words(page)


def test_a_few_right_rows_do_not_earn_a_yes(report):
    rows = [row for row in toy.make_rows(40, 1) if "answer" in row["output"]][:14]
    assert headline(report(rows)) == "These rows are too few to tell."


def test_a_mistake_gives_its_file_and_line(report):
    rows = [row for row in toy.make_rows(60, 1) if "answer" in row["output"]]
    rows[6] = {**rows[6], "label": 1 - rows[6]["label"]}
    assert re.findall(r"<b>(test\.jsonl:\d+)</b>", report(rows)) == ["test.jsonl:7"]


def test_counts_are_of_all_mistakes(report):
    rows = [row for row in toy.make_rows(300, 1) if "answer" in row["output"]]
    page = report([{**row, "label": 1 - row["label"]} for row in rows])
    assert f"All kinds ({len(rows)})" in page
    assert f"False passes ({sum(row['label'] for row in rows)})" in page
    assert page.count('class="card mistake') < len(rows)


def test_learn_looks_for_wrong_labels_in_every_row(tmp_path):
    rows = [row for row in toy.make_rows(400) if "answer" in row["output"]]
    flipped = range(0, len(rows), 25)
    for index in flipped:
        rows[index] = {**rows[index], "label": 1 - rows[index]["label"]}
    (tmp_path / "checks.py").write_text(toy.CHECKS)
    data = toy.write_jsonl(tmp_path / "dev.jsonl", rows)
    apv.learn(data, checks=tmp_path / "checks.py", builtin=False, out=tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    doubted = re.findall(r"mistake doubt[^>]*>\s*<summary>\s*<b>dev\.jsonl:(\d+)", page)
    assert sorted(map(int, doubted)) == [index + 1 for index in flipped]


def test_a_veto_is_no_evidence_of_a_wrong_label():
    rows = [Row("q", output, label=1) for output in ("a", "b")]
    verdicts = [apv.Verdict(False, score, True, "") for score in (0.0, 0.01)]
    doubts = {found.row.output: bool(found.doubt) for found in find_mistakes(rows, verdicts)}
    assert doubts == {"a": False, "b": True}


def test_with_a_judge_the_page_shows_the_hybrid(report):
    rows = [{**row, "judged": row["label"]} for row in toy.make_rows(100, 1)]
    page = report(rows, "--judge-column", "judged")
    assert re.search(r"The hybrid \d+ 100.0%", words(page))
    assert headline(page).startswith("With the judge, it is right on 100.0%")
    assert "Accuracy against calls" in page and "It made no mistake" in page


def test_the_page_cannot_replace_the_data(cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "test.jsonl", toy_rows[:9])
    assert cli("eval", toy_folder, data, "--report", data).status == 2
    assert len(data.read_text().splitlines()) == 9


def test_a_saved_copy_keeps_the_page(toy_folder, tmp_path):
    apv.load(toy_folder).save(tmp_path)
    assert (tmp_path / "report.html").read_bytes() == (toy_folder / "report.html").read_bytes()


@pytest.mark.browser
def test_in_a_browser_data_stays_text_and_mistakes_filter(page, report, tmp_path):
    report(hostile_rows(), "--slice", MARKUP)
    faults, requests = [], []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("main img, main script, .mistake dd.text b").count() == 0
    shown = page.locator(".mistake:visible")
    everything = shown.count()
    assert MARKUP in shown.first.inner_text() and "check the label" in shown.first.inner_text()
    page.select_option("#kind", "doubt")
    assert 1 == shown.count() < everything
    page.select_option("#kind", "")
    page.fill("#words", "A FEW hundred")
    assert shown.count() == everything - 1
    assert not faults and requests == [page.url]
    page.fill("#words", "false pass")  # The page's own words are no part of a row.
    assert shown.count() == 0
    page.fill("#words", "it is 7")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector(".mistake[hidden]", state="attached")
    assert (page.input_value("#words"), shown.count()) == ("it is 7", 1)
    page.click('a[href="#helper-numbers"]')
    assert page.locator("#helper-numbers").is_visible()


@pytest.mark.browser
def test_the_answer_is_on_the_first_screen_in_any_theme_and_width(page, report, tmp_path):
    report(hostile_rows())
    page.goto((tmp_path / "page.html").as_uri())
    backgrounds = set()
    for scheme, width in (("light", 1280), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 740})
        tiles = page.locator(".tiles").bounding_box()
        assert tiles["y"] + tiles["height"] <= 740
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    for best in page.locator(".node.best").all():
        assert best.bounding_box()["x"] + best.bounding_box()["width"] <= 360
    cell = page.locator('#slices td[data-head="Covered"]').first
    assert cell.bounding_box()["x"] + cell.bounding_box()["width"] <= 360
