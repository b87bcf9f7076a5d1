import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import autopyverifier as apv
from tests.fakes import FakeServer, error, scoring
from tests.serve.running import TOKEN, proxying
from tests.serve.test_proxy import RIGHT, WRONG, by_last_score, chat, converse, liking, replies

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert()><script>alert()</script> a few dozens."


def test_the_page_follows_requests_as_they_arrive(page, toy, model, tmp_path):
    from playwright.sync_api import expect

    faults, go = [], threading.Event()
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("dialog", lambda dialog: faults.append(dialog))
    judge, answer = apv.Judge("judge", base_url=model.url), replies(WRONG, MARKUP, "A few hundred.")
    newest = page.locator("#requests article").first
    with (
        FakeServer(lambda request: go.wait(240) and answer(request)) as upstream,
        proxying(upstream.url, toy, judge, token=TOKEN) as call,
        ThreadPoolExecutor() as pool,
    ):
        keyed = call.client
        call.client = lambda: keyed(TOKEN)
        assert page.request.get(call.url).status == 401
        page.goto(call.url.replace("//", f"//any:{TOKEN}@"))
        expect(page.locator("#connection")).to_have_text("live")
        expect(page.get_by_text("None yet")).to_be_visible()

        model.handler = liking("dozens")
        pending = pool.submit(chat, call, messages=[{"role": "user", "content": MARKUP}])
        expect(newest).to_contain_text("Waiting for the model.")
        go.set()
        pending.result()
        expect(newest.locator(".winner pre")).to_have_text(MARKUP)
        expect(newest).to_contain_text("#2 beats #3")
        expect(newest.locator(".candidate .badge").first).to_contain_text("fail")
        assert page.locator("main img, main script").count() == 0

        upstream.handler = replies(WRONG, RIGHT, error(500, "The model is loading."))
        model.handler = scoring(by_last_score)
        converse(call, "Add the numbers.", [0.2, 0.5, 0.8, 0.3])
        converse(call, "Add them again.", [0.4, 0.4, 0.4, 0.4])
        expect(page.locator("#conversations .badge")).to_have_text(["stalled", "dropped"])
        expect(page.locator("#conversations circle")).to_have_count(9)
        expect(newest).to_contain_text("The model is loading.")

        upstream.handler, model.handler = answer, lambda request: error(400, "Out of order.")
        chat(call)
        expect(newest.locator(".badge").first).to_have_text("unverified")
        page.screenshot(path=tmp_path / "wide.png")
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 380, "height": 900})
        page.screenshot(path=tmp_path / "narrow.png")
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    expect(page.locator("#connection")).to_contain_text("disconnected")
    assert not faults
