"""Start a server on 127.0.0.1, in a thread or as a process, and call it."""

import http.client
import json
import os
import subprocess
import sys
import threading
from collections import namedtuple
from contextlib import closing, contextmanager

import openai
from prometheus_client.parser import text_string_to_metric_families

from autopyverifier.hybrid import open_judge
from autopyverifier.serve import _server
from autopyverifier.serve._app import create_app
from autopyverifier.serve._gate import Policy
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._proxy import Chooser, Proxy, Sampling, Upstream
from autopyverifier.serve._verify import Verifying
from tests.waiting import PATIENCE

Reply = namedtuple("Reply", "status body headers")
TOKEN = "a-token-for-the-tests"


class Caller:
    def __init__(self, url):
        self.url, self.port = url, int(url.rpartition(":")[2])

    def client(self, key="the-clients-key"):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key=key, max_retries=0)

    def anthropic(self, key="the-clients-key"):
        import anthropic

        return anthropic.Anthropic(base_url=self.url, api_key=key, max_retries=0, timeout=PATIENCE)

    def put(self, path):
        with closing(self.connect()) as connection:
            connection.request("PUT", path)
            return connection.getresponse().status

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def __call__(self, path, body=None, **headers):
        """GET, or POST if there is a body. A dict or a list is sent as JSON."""
        data = json.dumps(body) if isinstance(body, dict | list) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            text = response.read().decode()
        is_json = response.headers.get("content-type") == "application/json"
        return Reply(response.status, json.loads(text) if is_json else text, response.headers)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self("/metrics").body)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


@contextmanager
def in_thread(app):
    server = _server.make_server(app, grace=1)
    with _server.listen("127.0.0.1", 0) as listener:
        caller = Caller(_server.address(listener))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield caller
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


def verifying(source, policy=None, **options):
    metrics = Metrics()
    verifier, judge = getattr(source, "verifier", source), getattr(source, "judge", None)
    routes = Verifying(verifier, judge, metrics, options)
    return in_thread(create_app([routes], policy or Policy(), metrics))


def proxying(
    url,
    verifier=None,
    judge=None,
    *,
    token=None,
    patience=PATIENCE,
    timeout=PATIENCE,
    sampling=None,
    **switches,
):
    """Best of three, unless `sampling` says otherwise."""
    metrics, upstream = Metrics(), Upstream.at(url, timeout, forwards_keys=not token)
    chooser = Chooser(verifier, judge and open_judge(judge), patience)
    proxy = Proxy(upstream, chooser, sampling or Sampling(3), metrics, **switches)
    return in_thread(create_app([proxy], Policy(token), metrics))


@contextmanager
def as_process(*arguments, **environment):
    """The real command. The caller has its `process`."""
    command = [sys.executable, "-m", "autopyverifier", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            said = ""
            while not (line := process.stderr.readline()).startswith("Serving on "):
                said += line
                assert line, said
            caller = Caller(line.split()[2])
            caller.process = process
            yield caller
        finally:
            process.kill()
