import base64
import json
from concurrent.futures import ThreadPoolExecutor

from autopyverifier.serve._gate import Policy
from tests.serve.running import TOKEN, verifying
from tests.serve.test_verify import RIGHT, VAGUE
from tests.waiting import until

PENDING = "autopyverifier_pending_requests"


def test_the_token_guards_all_but_health(toy):
    basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    with verifying(toy, Policy(TOKEN)) as call:
        assert call("/health").body["status"] == "ok"
        assert [call(path).status for path in ("/metrics", "/nowhere")] == [401, 401]
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", "Bearer é", "Basic é", TOKEN):
            assert call("/verify", RIGHT, Authorization=wrong).status == 401
        for right in (f"Bearer {TOKEN}", basic):
            assert call("/verify", RIGHT, Authorization=right, Host="verifier.test").body["passed"]


def test_pages_from_other_sites_are_refused(toy):
    with verifying(toy) as call:
        assert call("/verify", RIGHT, Origin="http://other.test").status == 403
        assert call("/verify", RIGHT, Host="other.test").status == 403
        assert call("/verify", RIGHT, Origin=call.url).status == 200
        assert call("/verify", RIGHT, Host="localhost:80").status == 200


def test_the_size_limit_holds_with_and_without_a_length(toy):
    body = json.dumps(RIGHT).encode()
    with verifying(toy, Policy(max_body_bytes=len(body))) as call:
        assert call("/verify", body).status == call("/verify", iter([body])).status == 200
        assert call("/verify", body + b" ").status == 413
        assert "--max-body-mb" in call("/verify", iter([body, b" "])).body["error"]["message"]


def test_a_full_server_pushes_back_and_recovers(hybrid, release):
    with verifying(hybrid, Policy(max_pending=2)) as call, ThreadPoolExecutor() as pool:
        held = [pool.submit(call, "/verify", VAGUE) for _ in range(2)]
        until(lambda: call.metric(PENDING) == 2)
        refused, health = call("/verify", RIGHT), call("/health")
        release.set()
        assert (refused.status, refused.headers["Retry-After"], health.status) == (429, "1", 200)
        assert [each.result().body["error"] for each in held] == [None, None]
        until(lambda: call.metric(PENDING) == 0)
        assert call("/verify", RIGHT).status == 200


def test_a_client_that_leaves_gives_up_its_place(hybrid, model, release):
    with verifying(hybrid, judge_timeout=3600) as call:
        connection = call.connect()
        connection.request("POST", "/verify", json.dumps(VAGUE))
        until(lambda: model.requests)
        connection.close()
        until(lambda: call.metric("autopyverifier_requests_total", status="499") == 1)
        assert call.metric(PENDING) == 0


def test_a_body_that_never_comes_is_given_up(toy):
    with verifying(toy, Policy(body_seconds=0.05)) as call:
        assert call("/verify", b"{", Content_Length="50").status == 408
