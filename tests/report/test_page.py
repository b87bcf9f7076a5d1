import html
import json
import re
import shutil

import pytest

import autopyverifier as apv
from autopyverifier.report._charts import tradeoff
from autopyverifier.report._mistakes import find_mistakes
from autopyverifier.rows import Row
from tests import toy
from tests.browser import SCREENS

MARKUP = "</dd></pre><script>alert(1)</script><img src=x onerror=alert(2)>"


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def headline(page):
    return words(re.search(r"<h1.*?</h1>", page)[0])


def with_holes(folder, copy, holes):
    shutil.copytree(folder, copy)
    card = json.loads((copy / "card.json").read_text())
    (copy / "card.json").write_text(json.dumps(card | {"gameable": holes}))
    return copy


@pytest.fixture
def report(cli, toy_folder, tmp_path):
    sound = with_holes(toy_folder, tmp_path / "sound", [])

    def write(rows, *flags, verifier=sound, status=0):
        data = toy.write_jsonl(tmp_path / "test.jsonl", rows)
        result = cli("eval", verifier, data, "--report", tmp_path / "page.html", *flags)
        assert result.status == status, result.err
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return write


def hostile_rows():
    """One clear row has the wrong label, and markup wherever data can put it."""
    rows = [{**row, MARKUP: MARKUP * (n % 2)} for n, row in enumerate(toy.make_rows(200, 1))]
    wrong = next(row for row in rows if row["label"] and "answer" in row["output"])
    wrong |= {"id": f"some-id 9 {MARKUP}", "label": 0}
    long = "Well. " * 40 + "It is 7. <b>x</b>"
    return [*rows, {"query": MARKUP, "output": long, "reference": "8", "label": 1}]


def test_learn_writes_a_page_with_the_cards_figures(toy_folder):
    page = (toy_folder / "report.html").read_text(encoding="utf-8")
    figures = json.loads((toy_folder / "card.json").read_text())["held_out"]
    assert f"Yes, on the {figures['coverage']['value']:.0%} of rows that it covers." in headline(
        page
    )
    assert f"Macro-F1 {figures['macro_f1']['value']:.3f}" in words(page)
    sections = re.findall(r'<section id="(\w+)"', page)
    assert sections == ["checks", "scores", "slices", "audit", "mistakes"]
    assert "The rules that were compared" in page and " card" not in words(
        page.split("</style>")[1].split("<nav")[0]
    )
    assert "def check_right_number" in page and "def check_length" not in page
    assert not re.search(r'\b(?:src|href)="(?!#|data:)', page)


def test_the_only_check_decides_everything_and_cannot_be_spared(report):
    text = words(report([row for row in toy.make_rows(200, 1) if "answer" in row["output"]]))
    loss = re.search(
        r"true is better It decides 100% of the fitting rows.*? changes macro-F1 by -(\S+)",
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
        script.write("MINE = 1\n")
    page = report(toy.make_rows(100, 1), verifier=folder)
    assert headline(page).startswith("Only as a best guess.") and "was edited" in page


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
    assert f"All ({len(rows)})" in page
    assert f"False pass ({sum(row['label'] for row in rows)})" in page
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
    doubted = re.findall(
        r"mistake all check-the-label[^>]*>\s*<summary>\s*<b>dev\.jsonl:(\d+)", page
    )
    assert sorted(map(int, doubted)) == [index + 1 for index in flipped]


def suspects(score, wrong, right, doubt=None):
    rows = [Row("q", str(n), label=int(n < wrong), where=str(n)) for n in range(wrong + right)]
    verdicts = [apv.Verdict(False, score, not doubt, "", doubt=doubt)] * len(rows)
    return sum(bool(found.suspicion) for found in find_mistakes(rows, verdicts, verdicts, (), {}))


def test_only_a_few_sure_estimates_count_against_labels():
    assert suspects(0.01, 5, 95) == 5
    assert suspects(0.01, 50, 950) == 20
    assert suspects(0.01, 30, 70) == 0  # So many show that the code is wrong.
    assert suspects(0.15, 5, 95) == suspects(0.0, 5, 95) == suspects(0.01, 5, 95, "unread") == 0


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


def test_a_judge_makes_the_headline_no_kinder(report, toy_folder, tmp_path):
    rows = toy.make_rows(300, 1)
    rows = [row | {"label": row["label"] and n % 4 > 0} for n, row in enumerate(rows)]
    page = report([row | {"judged": row["label"]} for row in rows], "--judge-column", "judged")
    assert '<h1 class="bad">No, not on rows like these.' in page

    hole = {"trick": "padding", "rate": 0.5, "example": "It is 1 or 2."}
    folder = with_holes(toy_folder, tmp_path / "gameable", [hole])
    rows = [row | {"judged": row["label"]} for row in toy.make_rows(200, 1)]
    page = report(rows, "--judge-column", "judged", verifier=folder)
    assert '<h1 class="care">' in page and headline(page).endswith("But it is gameable.")
    assert "<code>learn --model</code>" in page and "`" not in page.split("<nav")[0]


def test_a_judges_mistakes_and_empty_cells_are_its_own(report):
    rows = [row | {"judged": 1} for row in toy.make_rows(200, 1)]
    next(row for row in rows if "few" in row["output"])["judged"] = None
    page = report(rows, "--judge-column", "judged", status=1)
    assert "The judge passed it" in words(page) and "check-the-label" not in page
    assert "1 no verdict from the judge" in words(page) and "check failed" not in page
    assert '<h1 class="care">' in page


def test_a_slice_that_breaks_the_bound_is_in_the_headline(report):
    rows = [row | {"model": "old"} for row in toy.make_rows(500, 1)]
    clear = [row for row in toy.make_rows(20, 2) if "answer" in row["output"]]
    rows += [row | {"model": "new", "label": 1 - row["label"]} for row in clear]
    assert headline(report(rows)).endswith("But it errs more on some slices.")


def test_the_chart_of_errors_takes_vetoed_rows_last():
    good = Row("q", "a", label=1)
    sure, guess = apv.Verdict(True, 0.95, True, ""), apv.Verdict(True, 0.6, False, "")
    veto = apv.Verdict(False, 0.0, False, "")
    scored = [(good, verdict) for verdict in (veto, guess, sure, sure)]
    assert tradeoff(scored, 4, 0.1).lines == [[(0, 0), (0.5, 0), (0.75, 0), (1, 0.25)]]


@pytest.mark.browser
def test_in_a_browser_data_stays_text_and_mistakes_filter(page, report, tmp_path):
    report(hostile_rows(), "--slice", MARKUP)
    faults, requests = [], []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("img, section script, .text b").count() == 0
    shown = page.locator(".mistake:visible")
    everything = shown.count()
    assert MARKUP in shown.first.inner_text() and "check the label" in shown.first.inner_text()
    page.select_option("#kind", "check-the-label")
    assert 1 == shown.count() < everything
    page.select_option("#kind", "all")
    page.fill("#words", "A FEW  hundred")
    assert shown.count() == everything - 2
    page.fill("#words", "Some-Id 9")
    assert shown.count() == 1
    assert not faults and requests == [page.url]
    page.fill("#words", "false pass")  # The page's own words are no part of a row.
    assert shown.count() == 0
    page.fill("#words", "it is 7")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector(".mistake[hidden]", state="attached")
    assert (page.input_value("#words"), shown.count()) == ("it is 7", 1)
    assert shown.locator(".preview").inner_text().endswith("It is 7. <b>x</b>")

    backgrounds = set()
    for scheme, screen in zip(("light", "dark"), SCREENS.values(), strict=True):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(screen)
        page.evaluate("scrollTo(0, 0)")
        tiles = page.locator(".tiles").bounding_box()
        assert tiles["y"] + tiles["height"] <= screen["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


WORD_LIMIT = """
import re


def check_word_limit(query, output, context):
    '''The output keeps to its limit.

    Decides: Uses at most 5 words.
    '''
    return len(output.split()) <= int(re.search(r"\\d+", context["criterion"])[0])
"""


def test_kinds_of_criterion_and_labels_against_an_exact_check(report, tmp_path):
    rows = []
    for n in range(120):
        limit, length = 3 + n % 7, 1 + n % 11
        rubric = [
            {"criterion": text, "weight": 1}
            for text in (f"Uses at most {limit} words.", "Is kind.")
        ]
        met = [(length <= limit) != (n % 30 == 0), n % 2 == 0]
        rows.append(
            {"query": f"Say {n}.", "output": "word " * length, "rubric": rubric, "met": met}
        )
    (tmp_path / "checks.py").write_text(WORD_LIMIT)
    data = toy.write_jsonl(tmp_path / "dev.jsonl", rows)
    apv.learn(data, checks=tmp_path / "checks.py", builtin=False, out=tmp_path / "out")
    learned = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for page in (learned, report(rows, verifier=tmp_path / "out")):
        assert re.search(r"exact, against 4 labels 120 97% 100%", words(page))
        assert re.search(r"(?i)is kind\.? \d+ \d+% 0%", words(page))
        places = re.findall(r"jsonl:(\d+), criterion 1 [^:]*It contradicts the exact", words(page))
        assert sorted(map(int, places)) == [1, 31, 61, 91]
