import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import autopyverifier as apv
from tests.fakes import FakeServer, error
from tests.serve.running import TOKEN, as_process, proxying
from tests.serve.talking import user
from tests.serve.test_proxy import RIGHT, WRONG, chat, liking, replies
from tests.waiting import until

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
        expect(newest.locator(".candidate .tag").first).to_contain_text("fail")
        assert page.locator("main img, main script").count() == 0

        upstream.handler = replies(WRONG, RIGHT, error(500, "The model is loading."))
        chat(call)
        expect(newest).to_contain_text("The model is loading.")
        expect(newest.locator(".tag").first).to_have_class("tag good")

        upstream.handler = replies(WRONG, WRONG, WRONG)
        chat(call)
        expect(newest.locator(".tag").first).to_have_text("none passed")

        upstream.handler, model.handler = answer, lambda request: error(400, "Out of order.")
        chat(call)
        expect(newest.locator(".tag").first).to_have_text("unverified")
        page.screenshot(path=tmp_path / "wide.png")
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 380, "height": 900})
        page.screenshot(path=tmp_path / "narrow.png")
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    expect(page.locator("#connection")).to_contain_text("disconnected")
    assert not faults


@pytest.mark.parametrize("width", [1280, 380])
def test_a_held_request_goes_on_from_the_page(page, agent, tmp_path, width):
    from playwright.sync_api import expect

    page.set_viewport_size({"width": width, "height": 700})
    page.goto(agent.call.url)
    page.get_by_label("Hold when progress").check()
    until(lambda: agent.state()["holds"])
    agent.turns([user("Add them again.")], [0.4] * 4)
    history = agent.turns([user("Add the numbers.")], [0.2, 0.5, 0.8, 0.3])
    with ThreadPoolExecutor() as pool:
        held = pool.submit(agent.turn, history, 0.9)
        expect(page.locator("#held")).to_contain_text("progress has dropped")
        expect(page.locator("#conversations .tag")).to_have_text(["dropped", "stalled"])
        expect(page.locator("#conversations circle")).to_have_count(8)
        page.screenshot(path=tmp_path / "held.png")
        assert not held.done()
        for top in (0, 2000):
            page.evaluate(f"scrollTo(0, {top})")
            expect(page.get_by_role("button", name="Continue")).to_be_in_viewport()
        page.get_by_role("button", name="Continue").click()
        held.result()
    expect(page.locator("#held")).to_be_hidden()


def test_a_long_candidate_is_whole_and_a_failure_has_its_status(page, agent):
    from playwright.sync_api import expect

    page.goto(agent.call.url)
    newest = page.locator("#requests article").first
    agent.upstream.handler = lambda request: (
        "Start. " * 900 + "The middle. " + "End. " * 900 + "0.5"
    )
    agent.call("/v1/chat/completions", {"model": "m", "messages": [user("Write.")]})
    expect(newest.locator(".candidate").first).to_contain_text("The middle.")
    agent.upstream.handler = lambda request: error(429, "Slow down.")
    agent.call("/v1/chat/completions", {"model": "m", "messages": [user("Again.")]})
    expect(newest).to_contain_text("HTTP 429: Slow down.")
    expect(newest.locator(".tag").first).to_have_text("failed")


def test_what_is_being_read_stays_still(page, agent):
    from playwright.sync_api import expect

    cards, go = page.locator("#requests article"), threading.Event()
    first = agent.turn([user("First.")], 0.5)
    page.goto(agent.call.url)
    agent.upstream.handler = lambda request: go.wait(240) and "At 0.5"
    with ThreadPoolExecutor() as pool:
        ask = {"model": "m", "messages": [user("A line.\n" * 200)]}
        pending = pool.submit(agent.call, "/v1/chat/completions", ask)
        card = page.locator('#requests [data-id="2"]')
        card.locator(".text").first.evaluate("box => box.scrollTop = -300")
        go.set()
        pending.result()
    expect(card).to_contain_text("At 0.5")
    assert card.locator(".text").first.evaluate("box => box.scrollTop") == -300

    later = agent.turns(first, [0.5] * 6)
    expect(cards).to_have_count(8)
    expect(page.locator("#conversations h3")).to_have_text(["Conversation 2", "Conversation 1"])
    card.scroll_into_view_if_needed()
    top = card.bounding_box()["y"]
    later = agent.turn(later, 0.5)
    expect(cards).to_have_count(9)
    assert card.bounding_box()["y"] == pytest.approx(top, abs=2)

    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#connection")).to_have_text("paused")
    agent.turn(later, 0.5)
    for _ in range(2):
        page.wait_for_event("response")
    assert cards.count() == 9
    page.get_by_role("button", name="Resume").click()
    expect(cards).to_have_count(10)


def test_a_frozen_server_is_not_called_live(page, toy_folder, model):
    from playwright.sync_api import expect

    with as_process(toy_folder, "--upstream", model.url) as call:
        page.goto(call.url)
        expect(page.locator("#connection")).to_have_text("live")
        call.process.send_signal(signal.SIGSTOP)
        expect(page.locator("#connection")).to_have_text("not responding")
        call.process.send_signal(signal.SIGCONT)
        expect(page.locator("#connection")).to_have_text("live")
