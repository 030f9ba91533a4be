"""What one connection may send, hold and leave unread. The server runs here, on a quick clock."""

import asyncio
import json
import re
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import pytest
import uvicorn

from tests.support.tables import eventually
from threecard.server import connections

LARGE = 12 * 2**20  # More than the kernel will buffer.


class Echo:
    """Answers with the body and the headers' names, once `may_answer` is set."""

    def __init__(self):
        self.may_answer, self.running = threading.Event(), 0
        self.may_answer.set()

    async def __call__(self, scope, receive, send):
        if scope["type"] == "lifespan":
            limits = SimpleNamespace(max_streams=0, rate_limit=1)
            scope["state"]["connections"] = connections.Connections(limits)
            for stage in ("startup", "shutdown"):
                await receive()
                await send({"type": f"lifespan.{stage}.complete"})
            return
        await connections.watched(self._answer)(scope, receive, send)

    async def _answer(self, scope, receive, send):
        self.running += 1
        body, message = b"", {"more_body": True}
        while message.get("more_body"):
            message = await receive()
            body += message.get("body", b"")
        while not self.may_answer.is_set():
            await asyncio.sleep(0.01)
        names = [name.decode() for name, _ in scope["headers"]]
        content = json.dumps([scope["path"], body.decode(), names]).encode()
        content = content.ljust(LARGE) if scope["path"] == "/large" else content
        headers = [(b"content-length", b"%d" % len(content))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content})
        self.running -= 1


@pytest.fixture(scope="module")
def echo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connections, "_CONNECTIONS_EACH", 3)
        patch.setattr(connections, "_CONNECTIONS_BESIDE_STREAMS", 9)
        app, listener = Echo(), socket.create_server(("127.0.0.1", 0))
        config = uvicorn.Config(
            app,
            http=connections.Connection,
            ws="none",
            log_config=None,
            h11_max_incomplete_event_size=connections.MOST_HEAD_BYTES,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        eventually(lambda: server.started)
        app.port, app.connections = listener.getsockname()[1], server.server_state.connections
        yield app
        server.should_exit = True
        thread.join()


@pytest.fixture(autouse=True)
def nothing_is_left_behind(echo, caplog):
    yield
    echo.may_answer.set()
    eventually(lambda: not echo.connections and not echo.running)
    assert not [each for each in caplog.get_records("call") if each.levelname == "ERROR"]


@contextmanager
def connected(echo, source="127.0.0.1"):
    with socket.create_connection(("127.0.0.1", echo.port), 20, (source, 0)) as connection:
        yield connection


def heard(connection):
    """Everything up to the connection's end."""
    content = b""
    with suppress(ConnectionResetError):
        while piece := connection.recv(2**20):
            content += piece
    return content


def statuses(content):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", content)]


def exchange(echo, *pieces):
    with connected(echo) as connection:
        with suppress(ConnectionError):
            for piece in pieces:
                connection.sendall(piece)
        return heard(connection)


LAST = b"GET /last HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
CHUNKED = b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize("offer", [b"h2c", b"websocket", b"TLS/1.2, other"])
@pytest.mark.parametrize(
    "body",
    [b"Content-Length: 4\r\n\r\nbrag", b"Transfer-Encoding: chunked\r\n\r\n4\r\nbrag\r\n0\r\n\r\n"],
)
def test_an_offer_to_upgrade_is_declined_and_the_body_is_kept(echo, offer, body):
    request = b"POST /up HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: %s\r\n%s" % (
        offer,
        body,
    )
    content = exchange(echo, request * 2 + LAST)
    assert statuses(content) == [200] * 3 and content.count(b'["/up", "brag"') == 2


@pytest.mark.parametrize(
    ("start", "again", "status"),
    [
        (CHUNKED + b"0\r\n", b"X-Trailer: more\r\n", 413),
        (CHUNKED + b"0\r\nX-Trailer: ", b"x", 400),
        (CHUNKED + b"1;", b"x", 400),
        (CHUNKED, b"1\r\nx\r\n", 413),
        (b"GET / HTTP/1.1\r\n", b"a:b\r\n", 413),
        (b"GET /", b"x", 431),
        (b"", b"\r\n", 413),
        (b"", b"\x16\x03\x01", 400),
    ],
)
def test_what_has_no_end_is_refused(echo, start, again, status):
    # One that is too long in bytes and in lines may be refused for either.
    assert statuses(exchange(echo, start + again * 70_000)) in ([status], [431])


def test_a_trailer_does_not_pass_for_a_header(echo):
    content = exchange(echo, CHUNKED + b"1\r\nx\r\n0\r\nAuthorization: late\r\n\r\n" + LAST)
    assert b'["/", "x", ["host", "transfer-encoding"]]' in content


def test_pipelined_requests_are_all_answered_in_order(echo):
    requests = (
        b"POST /%d HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nab" % n for n in range(500)
    )
    content = exchange(echo, b"".join(requests) + LAST)
    assert re.findall(rb'\["/(\d+)", "ab"', content) == [b"%d" % n for n in range(500)]


@pytest.mark.parametrize("spoilt", [b"nonsense\r\n\r\n", CHUNKED + b"nonsense\r\n"])
def test_a_bad_request_does_not_take_the_answers_of_those_before_it(echo, spoilt):
    content = exchange(echo, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n" * 2 + spoilt)
    assert statuses(content) == [200, 200, 400]


def test_requests_that_wait_their_turn_stay_unread(echo):
    echo.may_answer.clear()
    with connected(echo) as connection:
        connection.settimeout(0.3)
        request = b"GET /%s HTTP/1.1\r\nHost: a\r\n\r\n" % (b"x" * 1000)
        with pytest.raises(TimeoutError):
            connection.sendall(request * 40_000)
        assert eventually(lambda: echo.running) == 1
        echo.may_answer.set()


@pytest.mark.parametrize(
    ("sent", "answers"),
    [
        (b"", []),
        (b"\r\n", [400]),
        (b"GET / HTTP/1.1\r\nHost: a\r\nX-Slow: ", [408]),
        (CHUNKED + b"5\r\nab", [408]),
        (b"GET / HTTP/1.1\r\nHost: a\r\n\r\nGET", [200]),
    ],
)
def test_a_request_must_arrive_in_time(echo, monkeypatch, sent, answers):
    monkeypatch.setattr(connections, "_TICK_SECONDS", 0.003)
    # On a busy machine the clock may run out before anything has been sent.
    eventually(lambda: statuses(exchange(echo, sent)) == answers)


def test_the_server_s_own_slowness_is_not_held_against_a_request(echo, monkeypatch):
    echo.may_answer.clear()
    monkeypatch.setattr(connections, "_TICK_SECONDS", 0.2)
    with connected(echo) as connection:
        connection.sendall(LAST)
        eventually(lambda: echo.running)
        monkeypatch.setattr(connections, "_TICK_SECONDS", 0.001)
        threading.Timer(0.5, echo.may_answer.set).start()
        assert statuses(heard(connection)) == [200]


def test_an_answer_that_stays_unread_is_dropped(echo, monkeypatch):
    monkeypatch.setattr(connections, "_TICK_SECONDS", 0.003)
    monkeypatch.setattr(connections, "_TICKS_TO_ARRIVE", 100_000)
    with connected(echo) as connection:
        connection.sendall(b"GET /large HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: not echo.connections)
        assert len(heard(connection)) < LARGE - 1000


def test_connections_are_bounded_by_address_and_in_all(echo):
    with ExitStack() as stack:

        def status_from(source):
            connection = stack.enter_context(connected(echo, source))
            connection.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
            status = int(connection.recv(4096)[9:12])
            if status != 200:
                heard(connection)
            return status

        assert [status_from("127.0.0.2") for _ in range(4)] == [200, 200, 200, 429]
        assert status_from("127.0.0.3") == 200
        # This machine's own address is a trusted proxy's, which has many visitors.
        assert [status_from("127.0.0.1") for _ in range(6)] == [200] * 5 + [503]
