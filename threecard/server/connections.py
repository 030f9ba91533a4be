"""Bounds on connections, which uvicorn has no settings for.

Its h11 protocol bounds what a connection can make it keep. But it lets one address open any number
of them, and waits for ever for a request to arrive or an answer to be read. So each of its
protocols sits behind a `Connection`, which hears from `watched` when a request is being answered.
"""

import asyncio
from collections import Counter
from http import HTTPStatus
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol

from threecard.server.gate import subscriber
from threecard.server.problems import Refusal, problem_response
from threecard.server.settings import ServerSettings

MOST_HEAD_BYTES = 64 * 1024
# Each header and each chunk of a body costs the parser time, however short it is.
_MOST_LINES = 2500

# Time is counted in ticks, so a client is not blamed for a stall of the server's own.
_TICK_SECONDS = 1.0
_TICKS_TO_ARRIVE = 30
_TICKS_UNREAD = 60

_CONNECTIONS_EACH = 500
_CONNECTIONS_BESIDE_STREAMS = 10_000


class Connections:
    """One worker's open connections. A trusted proxy's have no address, and count only in all."""

    def __init__(self, settings: ServerSettings) -> None:
        self._most = _CONNECTIONS_BESIDE_STREAMS + settings.max_streams
        self._most_each = _CONNECTIONS_EACH if settings.rate_limit else self._most
        self._open = 0
        self._by_address: Counter[str | None] = Counter()

    def add(self, address: str | None) -> Refusal | None:
        """It is counted even if it is refused, until it is removed."""
        self._open += 1
        self._by_address[address] += 1
        if self._open > self._most:
            return Refusal(503, "Too many connections are open. Try again.", 5)
        if address and self._by_address[address] > self._most_each:
            limit = f"{self._most_each:,} connections"
            return Refusal(429, f"This server allows {limit} from one address.", 5)
        return None

    def remove(self, address: str | None) -> None:
        self._open -= 1
        self._by_address[address] -= 1
        if not self._by_address[address]:
            del self._by_address[address]


class Connection(asyncio.Protocol):
    """uvicorn's `http` setting. The application's state must hold the worker's `connections`."""

    is_answering = False  # From a request's head until the end of its answer.
    lacks_body = False  # Whether the latest request has a body that has not been read to its end.
    _has_head = False
    _bytes = _lines = _ticks_waited = _ticks_unread = 0  # Since the last answer.

    def __init__(self, config: Config, app_state: dict[str, Any], **others: Any) -> None:
        self._http = H11Protocol(config, app_state=app_state | {"connection": self}, **others)
        self._all: Connections = app_state["connections"]
        self._proxies = config.loaded_app.trusted_hosts

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.transport = transport
        self._http.connection_made(transport)
        self._next_tick = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        peer = (transport.get_extra_info("peername") or ("",))[0]
        self._address = None if peer in self._proxies else subscriber(peer)
        if refusal := self._all.add(self._address):
            self._refuse(refusal)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_tick.cancel()
        self._all.remove(self._address)
        self._http.connection_lost(exc)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def data_received(self, data: bytes) -> None:
        room = MOST_HEAD_BYTES - self._bytes
        self._has_head |= self.is_answering or self.lacks_body or b"\r\n\r\n" in data[:room]
        self._bytes += len(data)
        self._lines += data.count(b"\r\n" if self.lacks_body else b"\n")
        if len(data) > room and not self._has_head:
            limit = f"{MOST_HEAD_BYTES:,} bytes"
            self._refuse(Refusal(431, f"The request's line and headers are larger than {limit}."))
        elif self._lines > _MOST_LINES:
            self._refuse(Refusal(413, f"A request may come in up to {_MOST_LINES:,} lines."))
        elif not self.transport.is_closing():
            self._http.data_received(data)

    def answered(self) -> None:
        self.is_answering = self._has_head = False
        self._bytes = self._lines = self._ticks_waited = self._ticks_unread = 0

    def _tick(self) -> None:
        self._next_tick = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        if self.transport.get_write_buffer_size():
            self._ticks_unread += 1
        elif self.lacks_body or not self.is_answering:
            self._ticks_waited += 1
        if self._ticks_unread > _TICKS_UNREAD:
            self.transport.abort()
        elif self._ticks_waited > _TICKS_TO_ARRIVE:
            self._refuse(Refusal(408, "The request did not arrive in time."))

    def _refuse(self, refusal: Refusal) -> None:
        """It is closed without a word if the refusal could be taken for part of another answer."""
        is_idle = refusal.status_code == HTTPStatus.REQUEST_TIMEOUT and not self._bytes
        if self.is_answering == self.lacks_body and not (is_idle or self.transport.is_closing()):
            response, status = problem_response(refusal), HTTPStatus(refusal.status_code)
            headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            line = f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\n"
            self.transport.write(b"".join([line.encode(), headers, b"\r\n", response.body]))
        self.transport.close()


def watched(app: ASGIApp) -> ASGIApp:
    """Tells each request's connection how far the request has come."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        connection: Connection = scope["state"]["connection"]
        connection.is_answering, connection.lacks_body = True, scope["method"] == "POST"

        async def receive_watched() -> Message:
            message = await receive()
            connection.lacks_body &= message.get("more_body", False)
            return message

        async def send_watched(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                connection.answered()

        await app(scope, receive_watched, send_watched)

    return serve
