"""One anonymous address does its worst to a server started here, while another plays at a table."""

import asyncio
import json
import re
import resource
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
import uvloop

from scripts.benchmarks.harness import Bench
from tests.support.commands import Server
from tests.support.tables import Table
from threecard import House

_HONEST, _GREEDY = "127.0.0.2", "127.0.0.3"
_TIMEOUT = 20
_MEMORY_CAP = 2**30

Habit = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Outcome(NamedTuple):
    status: str  # The honest table's, at the end.
    slowest_round: float  # Seconds for four moves and a receipt, which span two deadlines.
    megabytes: float  # The server's peak.
    answers: Counter[int]  # How often the greedy address got each status.


def _get(path: str) -> bytes:
    return f"GET /api{path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def _post(path: str, token: str = "none", **fields: object) -> bytes:
    body = json.dumps(fields, ensure_ascii=False).encode()
    return (
        f"POST /api{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    ).encode() + body


class _Greedy:
    def __init__(self, port: int) -> None:
        self._port = port
        self.answers: Counter[int] = Counter()

    def asking(self, request: bytes) -> Habit:
        async def habit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            while True:
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                self.answers[int(head[9:12])] += 1
                length = re.search(rb"content-length: (\d+)", head)
                left = int(length[1]) if length else 2**20  # A stream is left after its start.
                while left and (piece := await reader.read(left)):
                    left -= len(piece)
                if not length:
                    return

        return habit

    def never_reading(self, start: bytes, again: bytes = b"") -> Habit:
        async def habit(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            writer.write(start)
            while again:
                writer.write(again)
                await writer.drain()
                await asyncio.sleep(0)
            await asyncio.sleep(3600)

        return habit

    async def keep_up(self, habit: Habit) -> None:
        while True:
            reader, writer = await asyncio.open_connection(
                "127.0.0.1", self._port, local_addr=(_GREEDY, 0)
            )
            try:
                with suppress(OSError, EOFError, RuntimeError):
                    await habit(reader, writer)
            finally:
                writer.transport.abort()
            await asyncio.sleep(0.1)

    def habits(self, large: list[int], own: Table) -> list[Habit]:
        """What each of its connections does. There are nearly as many as it is allowed."""
        parts = ("", "/events", "/replay", "/receipt", "/stream")
        reads = [_get(f"/games/{game}{part}") for game in large for part in parts]
        lists = [_get("/games?limit=200"), _get("/scoreboard"), _get("/checkpoint")]
        stale = _post(f"/games/{own.id}/reveal", own.seats[0].token, round=1, seed="0" * 64)
        seats = [_post(f"/games/{large[0]}/seats", name=n) for n in ("Cy", "\u0f73" * 21_700)]
        chunked = b"POST /api/tables HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
        return [
            *map(self.asking, reads * 8 + lists * 15 + [stale] * 150 + seats * 20),
            *[self.asking(_post("/tables", players=17, rounds=39))] * 20,
            *[self.never_reading(_get(f"/games/{large[0]}/receipt"))] * 10,
            *[self.never_reading(b"", _get("/rules") * 1000)] * 20,
            *[self.never_reading(chunked + b"0\r\n", b"X-Trailer: more\r\n" * 1000)] * 10,
            *[self.never_reading(chunked)] * 50,
            *[self.never_reading(b"GET /api")] * 50,
        ]


def _play_honestly(url: str, rounds: int, pause: float) -> tuple[str, float]:
    transport = httpx.HTTPTransport(local_address=_HONEST)
    with httpx.Client(base_url=url, transport=transport, timeout=3 * _TIMEOUT) as http:
        table, slowest = Table(http, "Ann", "Bob", rounds=rounds, timeout=_TIMEOUT), 0.0
        for number in range(1, rounds + 1):
            time.sleep(pause)
            began = time.perf_counter()
            table.play_round(number)
            http.get(f"{table.path}/receipt").raise_for_status()
            slowest = max(slowest, time.perf_counter() - began)
        return table.game()["status"], slowest


async def _beside(
    greedy: _Greedy, habits: list[Habit], honest: Callable[[], tuple[str, float]]
) -> tuple[str, float]:
    tasks = [asyncio.create_task(greedy.keep_up(habit)) for habit in habits]
    try:
        await asyncio.sleep(0.5)
        return await asyncio.to_thread(honest)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def trial(
    server: Server, *, large_rounds: int, own_rounds: int, rounds: int, pause: float
) -> Outcome:
    """The server must have its default limits. Its memory is capped from here on."""
    with House(server.db) as house:
        large = [house.new_game(rounds=large_rounds).game for _ in range(2)]
    own = Table(server.http, "Cy", "Dee", rounds=own_rounds + 1)
    for number in range(1, own_rounds + 1):
        own.play_round(number)
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
    greedy, honest = _Greedy(server.port), partial(_play_honestly, server.url, rounds, pause)
    status, slowest = uvloop.run(_beside(greedy, greedy.habits(large, own), honest))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    return Outcome(status, slowest, int(peak[0]) / 1024, greedy.answers)


def abuse(bench: Bench) -> None:
    server = Server(bench.new_store(), bench.folder / "server.log", "--no-request-log")
    try:
        outcome = trial(server, large_rounds=10_000, own_rounds=200, rounds=20, pause=1)
    finally:
        server.close()
    assert outcome.status == "ended" and "Traceback" not in server.output, server.output
    figures = f"slowest round {outcome.slowest_round:.1f} s, peak {outcome.megabytes:.0f} MB"
    note = f"no deadline missed; the other address got {outcome.answers.total():,} answers"
    bench.row("A table beside an abuser", f"{figures} | |", note)
