"""The HTTP side of the fake."""

import json
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fakes.behaviours import plain
from tests.fakes.judging import judge_reply
from tests.fakes.protocol import ENDLESS, HANG_UP, Request, error

ROUTES = ("/v1/chat/completions", "/v1/messages", "/v1/messages/count_tokens", "/v1/responses")


def script(*replies):
    """A handler that gives these replies in turn, and then repeats the last."""
    remaining = iter(replies)
    return lambda request: next(remaining, replies[-1])


class FakeServer:
    """Serves from the moment it is made. `handler` may be replaced at any time.

    With `key` or `models`, any other key or model is refused. `requests` holds every
    request, and `most_at_once` the highest number that were being answered together.
    """

    def __init__(self, handler=judge_reply, behaviour=plain, *, key=None, models=None, port=0):
        self.handler, self.behaviour, self.key, self.models = handler, behaviour, key, models
        self.requests = []
        self.most_at_once = self._active = self.hang_ups = 0
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.fake = self
        self.port = self._http.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self._active += 1
            self.most_at_once = max(self.most_at_once, self._active)
        try:
            given = request.headers.get("authorization", "").removeprefix("Bearer ")
            if self.key and given != self.key:
                return error(401, f"Incorrect API key provided: {given}", code="invalid_api_key")
            if self.models and request.model not in self.models:
                message = f"The model `{request.model}` does not exist."
                return error(404, message, code="model_not_found")
            return self.behaviour(request, self.handler)
        except Exception:
            traceback.print_exc()
            return error(418, "The test's handler raised: see standard error.")
        finally:
            with self._lock:
                self._active -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """A client that was killed or timed out is no fault of the server."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] in ROUTES:
            headers = {name.lower(): value for name, value in self.headers.items()}
            response = self.server.fake.respond(Request(body, headers, self.path))
        else:
            response = error(404, "File Not Found")
        if response is HANG_UP:
            return
        if response is ENDLESS:
            self._keep_alive()
        is_text = isinstance(response.body, str)
        payload = (response.body if is_text else json.dumps(response.body)).encode()
        self.send_response(response.status)
        self.send_header("Content-Type", "text/html" if is_text else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def _keep_alive(self):
        """Ends with an error, when the client hangs up."""
        self.send_response(200)
        self.end_headers()
        try:
            while True:
                self.wfile.write(b"\n")
                time.sleep(0.02)
        finally:
            self.server.fake.hang_ups += 1

    def log_message(self, *_):
        pass
