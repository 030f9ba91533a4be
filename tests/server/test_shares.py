"""Turns and room by address, with an application whose every request ends when the test says."""

import asyncio
from types import SimpleNamespace

import pytest

from threecard.server import shares
from threecard.server.middleware import Middleware

MIB = 2**20
tasks = []


class Stage:
    def __init__(self, *, by_address=True):
        self.shares = shares.Shares(self._app, by_address=by_address)
        self.running = []

    async def _app(self, scope, receive, send):
        request = scope["request"]
        if scope["method"] == "POST":
            await receive()
        self.running.append(request)
        await request.may_answer.wait()
        self.running.remove(request)
        start = {"type": "http.response.start", "status": 200}
        length = {"headers": [(b"content-length", b"%d" % request.size)]}
        await send(start | ({"first_bytes": request.size} if "stream" in scope["path"] else length))
        await send({"type": "http.response.body", "body": bytes(request.size)})

    async def ask(self, address, path, *, method="GET", size=1, held=()):
        """`held` names the stages at which it waits: may_send, may_answer, may_read."""
        request = SimpleNamespace(address=address, size=size, status=None, read=0)
        transport = SimpleNamespace(is_closing=lambda: hasattr(request, "has_gone"))
        for stage in ("may_send", "may_answer", "may_read"):
            setattr(request, stage, asyncio.Event())
            if stage not in held:
                getattr(request, stage).set()

        async def receive():
            await request.may_send.wait()
            return {"type": "http.request"}

        async def send(message):
            request.status = message.get("status", request.status)
            await request.may_read.wait()
            request.read += len(message.get("body", b""))

        scope = {"type": "http", "method": method, "path": path, "client": (address, 0)}
        scope |= {"request": request, "state": {"connection": SimpleNamespace(transport=transport)}}
        request.task = asyncio.create_task(self.shares(scope, receive, send))
        tasks.append(request.task)
        await settle()
        return request


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
async def nothing_is_left_running():
    yield
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    tasks.clear()


pytestmark = pytest.mark.anyio


async def test_an_address_with_many_reads_waiting_keeps_no_one_else_waiting():
    stage = Stage()
    greedy = [await stage.ask("greedy", f"/{n}", held=["may_answer"]) for n in range(50)]
    assert stage.running == greedy[:2]
    assert (await stage.ask("honest", "/0")).status == 200


async def test_addresses_take_turns_when_the_worker_is_full():
    stage = Stage()
    for address in ("a", "b"):
        for n in range(20):
            await stage.ask(address, f"/{n}", held=["may_answer"])
    honest = await stage.ask("honest", "/0")
    assert (len(stage.running), honest.status) == (4, None)
    stage.running[0].may_answer.set()
    await settle()
    assert honest.status == 200


@pytest.mark.parametrize("by_address", [True, False])
async def test_a_pile_of_one_costly_read_lets_others_at_its_address_by(by_address):
    stage = Stage(by_address=by_address)
    for _ in range(10):
        await stage.ask("shared", "/costly", held=["may_answer"])
    assert len(stage.running) == 1
    assert (await stage.ask("shared", "/cheap")).status == 200


@pytest.mark.parametrize(("by_address", "status"), [(True, 429), (False, 503)])
async def test_a_read_waits_only_so_long(monkeypatch, by_address, status):
    monkeypatch.setattr(shares, "_SECONDS_FOR_A_TURN", 0.01)
    stage = Stage(by_address=by_address)
    first, second = [await stage.ask("a", "/", held=["may_answer"]) for _ in range(2)]
    await second.task
    first.may_answer.set()
    await first.task
    assert (first.status, second.status, (await stage.ask("a", "/")).status) == (200, status, 200)


async def test_a_read_whose_client_has_gone_is_not_worked_on():
    stage = Stage()
    first, second = [await stage.ask("a", "/", held=["may_answer"]) for _ in range(2)]
    second.has_gone = True
    first.may_answer.set()
    await settle()
    assert (stage.running, second.status) == ([], 408)


@pytest.mark.parametrize("path", ["/", "/stream"])
async def test_large_answers_wait_unread_only_while_there_is_room(path):
    stage = Stage()

    async def large(address):
        return await stage.ask(address, path, size=16 * MIB, held=["may_read"])

    first = [await large("a") for _ in range(3)]
    assert [each.status for each in first] == [200, 200, 429]
    assert [(await large(address)).status for address in "bcdefgh"] == [200] * 6 + [503]
    assert (await stage.ask("a", "/small", size=60_000)).read == 60_000
    first[0].may_read.set()
    await first[0].task
    assert (first[0].read, (await large("a")).status) == (16 * MIB, 200)


async def test_writes_take_turns_but_slow_clients_hold_none():
    stage = Stage()
    for held in ["may_send"] * 70 + ["may_read"] * 70:
        await stage.ask("a", "/", method="POST", held=[held])
    writes = [await stage.ask("a", "/", method="POST", held=["may_answer"]) for _ in range(70)]
    assert stage.running == writes[:64]
    assert (await stage.ask("b", "/", method="POST")).status == 200
    writes[0].may_answer.set()
    await settle()
    assert stage.running == writes[1:65]


async def test_a_pile_of_writes_at_one_game_lets_other_games_by():
    stage = Stage()
    for move in ("seats", "reveal") * 50:
        await stage.ask("a", f"/api/games/1/{move}", method="POST", held=["may_answer"])
    assert len(stage.running) == 4
    assert (await stage.ask("a", "/api/games/2/reveal", method="POST")).status == 200


@pytest.mark.parametrize(("by_address", "status"), [(True, 429), (False, 200)])
async def test_requests_at_once_are_bounded_by_subscriber(monkeypatch, by_address, status):
    monkeypatch.setattr(shares, "_REQUESTS_EACH", 3)
    stage = Stage(by_address=by_address)
    for n in range(3):
        await stage.ask(f"2001:db8::{n}", "/", method="POST", held=["may_send"])
    assert (await stage.ask("2001:db8::9", "/")).status == status
    assert (await stage.ask("2001:db8:0:1::9", "/")).status == 200


@pytest.mark.parametrize("own", [[], [b"max-age=60, immutable"]])
async def test_a_route_may_say_how_its_answer_is_cached(own):
    async def route(scope, receive, send):
        headers = [(b"cache-control", each) for each in own]
        await send({"type": "http.response.start", "status": 200, "headers": headers})

    async def send(message):
        said.extend(value for name, value in message["headers"] if name == b"cache-control")

    said, settings = [], SimpleNamespace(own_names=("localhost",), allowed_hosts=(), request_log=0)
    await Middleware(route, settings)({"method": "GET", "path": "/", "headers": []}, None, send)
    assert said == (own or [b"no-cache"])
