import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

DEVSETS = Path(__file__).parents[2] / "devsets"
sys.path.append(str(DEVSETS))  # as when one of its scripts is run


@pytest.fixture(scope="session")
def devsets():
    return DEVSETS


@pytest.fixture
def serve():
    """Start a local HTTP server with the given handler, and return its URL."""
    servers = []

    def start(handler):
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
