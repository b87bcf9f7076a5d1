"""How the host and a worker talk.

Messages are length-prefixed frames on a socket. The host is trusted, so it sends pickles. A worker
is not, so it sends JSON, which cannot run code in the host.
"""

import binascii
import io
import json
import math
import pickle
import socket
from array import array
from typing import Any, cast

HEADER_BYTES = 8
# A worker and the host share one integer: the index, within the batch, of the call under way.
POSITION_BYTES = 8
NO_CALL = -1
# Exit statuses by which a worker that cannot reply says why.
EXIT_TIMEOUT = 71
EXIT_MEMORY = 72
# The host may have restored SIGPIPE's default action, and must outlive a dead worker all the same.
NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)
_CHUNK_BYTES = 1 << 18


class Channel:
    """One end of a connection. Raises EOFError or OSError once the other end has gone."""

    def __init__(self, connection: socket.socket, max_bytes: float = float("inf")) -> None:
        self._connection = connection
        self._max_bytes = max_bytes
        self._unread = bytearray()

    def send(self, payload: bytes) -> None:
        header = len(payload).to_bytes(HEADER_BYTES, "little")
        self._connection.sendall(header + payload, NO_SIGPIPE)

    def receive(self) -> bytearray:
        """The next frame. After a TimeoutError it can be called again, and nothing is lost."""
        self._fill(HEADER_BYTES)
        end = HEADER_BYTES + int.from_bytes(self._unread[:HEADER_BYTES], "little")
        if end > self._max_bytes:
            raise EOFError("the message is too long")
        self._fill(end)
        payload = self._unread[HEADER_BYTES:end]
        del self._unread[:end]
        return payload

    def _fill(self, size: int) -> None:
        while len(self._unread) < size:
            chunk = self._connection.recv(max(4096, min(size - len(self._unread), _CHUNK_BYTES)))
            if not chunk:
                raise EOFError("the connection was closed")
            self._unread += chunk


def encode_check_values(values: list[bool | float | None]) -> str:
    """JSON in which each float is a 0, and the floats follow as base64.

    Writing a float in decimal and reading it back takes longer than a small check does.
    """
    floats = array("d", [value for value in values if type(value) is float])
    rest = [0 if type(value) is float else value for value in values]
    return json.dumps([rest, binascii.b2a_base64(floats).decode()], separators=(",", ":"))


def decode_check_values(encoded: Any) -> list[bool | float | None]:
    """Raises ValueError or TypeError unless the result is only bools, finite floats and None."""
    rest, text = encoded
    floats = array("d", binascii.a2b_base64(text))
    remaining = iter(floats)
    values = [next(remaining, "") if type(value) is int else value for value in rest]
    if set(map(type, values)) - {bool, float, type(None)} or float in map(type, rest):
        raise ValueError("not the values of checks")
    if not all(map(math.isfinite, floats)):
        raise ValueError("not finite")
    return cast("list[bool | float | None]", values)


class _PlainPickler(pickle.Pickler):
    """Sends built-in types as they are and the rest as JSON, so a worker needs no other class."""

    def reducer_override(self, obj: Any) -> Any:
        return NotImplemented if obj is json.loads else (json.loads, (json.dumps(obj),))


class Packer:
    """Readies calls for sending, in one thread. It saves building a pickler for each."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._pickler = _PlainPickler(self._buffer, pickle.HIGHEST_PROTOCOL)

    def pack(self, arguments: Any) -> bytes:
        """One call's arguments. Raises TypeError unless they are plain data."""
        self._buffer.seek(0)
        self._buffer.truncate()
        self._pickler.memo = {}  # clear_memo would keep, and sweep, the largest row's table.
        try:
            self._pickler.dump(tuple(arguments))
        except (TypeError, ValueError, RecursionError) as error:
            raise TypeError(f"arguments must be plain data, such as JSON values: {error}") from None
        return self._buffer.getvalue()
