"""Load on a server started here, on loopback. The load shares the machine's cores with it."""

import asyncio
import json
import resource
import secrets
import statistics
import time
from hashlib import sha256
from typing import Any, Self

import uvloop

from scripts.benchmarks.harness import Bench
from scripts.benchmarks.throughput import peers_one_a_commit
from tests.support.commands import OPERATOR_TOKEN, Server
from threecard import House

_CONNECTIONS = 64
_REQUESTS_EACH = 250
_ROUNDS = 3


class Connection:
    """Just enough HTTP/1.1 for this server. A full client would use more time than the server."""

    @classmethod
    async def open(cls, port: int) -> Self:
        self = cls()
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def _send(self, request: str) -> bytes:
        self.writer.write(request.encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        assert head[9:12] in (b"200", b"201"), head
        return head

    async def post(self, path: str, body: str, token: str = "none") -> bytes:
        head = await self._send(
            f"POST /api{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        )
        length = head.partition(b"content-length: ")[2].partition(b"\r")[0]
        return await self.reader.readexactly(int(length))

    async def ask(self, path: str, token: str = "none", **body: object) -> Any:
        return json.loads(await self.post(path, json.dumps(body), token))

    async def follow(self, game: int) -> None:
        await self._send(f"GET /api/games/{game}/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")

    async def numbers_until_the_end(self) -> list[int]:
        numbers, event = [], {"type": None}
        while event["type"] != "GameEnded":
            if (line := await self.reader.readuntil(b"\n")).startswith(b"data:"):
                numbers.append((event := json.loads(line[5:]))["seq"])
        return numbers


async def _post_games(port: int, latencies: list[float]) -> float:
    async def keep_posting(connection: Connection) -> None:
        for _ in range(_REQUESTS_EACH):
            sent = time.perf_counter()
            await connection.post("/games", "{}", OPERATOR_TOKEN)
            latencies.append(time.perf_counter() - sent)
        connection.writer.close()

    connections = [await Connection.open(port) for _ in range(_CONNECTIONS)]
    began = time.perf_counter()
    await asyncio.gather(*map(keep_posting, connections))
    return _CONNECTIONS * _REQUESTS_EACH / (time.perf_counter() - began)


def http(bench: Bench) -> None:
    latencies: list[float] = []

    def we_serve() -> float:
        server = Server(bench.new_store(), bench.folder / "server.log")
        try:
            return uvloop.run(_post_games(server.port, latencies))
        finally:
            server.close()

    rates = bench.medians(we_serve, *peers_one_a_commit(bench))
    p99 = f"; p99 {1000 * statistics.quantiles(latencies, n=100)[-1]:.0f} ms"
    bench.report_beside_peer(f"`POST /api/games` over {_CONNECTIONS} connections", rates, note=p99)


async def _play_table(port: int, all_open: asyncio.Barrier) -> list[int]:
    opener, stream = await Connection.open(port), await Connection.open(port)
    game = (await opener.ask("/tables", rounds=_ROUNDS))["game"]
    opener.writer.close()
    await stream.follow(game)
    await all_open.wait()

    moves = await Connection.open(port)
    tokens = [(await moves.ask(f"/games/{game}/seats", name=n))["token"] for n in ("Ann", "Bob")]
    for number in range(1, _ROUNDS + 1):
        seeds = {token: secrets.token_hex(32) for token in tokens}
        for token, seed in seeds.items():
            commitment = sha256(seed.encode()).hexdigest()
            await moves.ask(f"/games/{game}/commit", token, round=number, commitment=commitment)
        for token, seed in seeds.items():
            await moves.ask(f"/games/{game}/reveal", token, round=number, seed=seed)
    numbers = await stream.numbers_until_the_end()
    moves.writer.close()
    stream.writer.close()
    return numbers


async def _play_tables(port: int, tables: int) -> list[list[int]]:
    all_open = asyncio.Barrier(tables)
    async with asyncio.timeout(60 + tables / 10):
        return await asyncio.gather(*(_play_table(port, all_open) for _ in range(tables)))


def tables(bench: Bench) -> None:
    count, db = bench.tables, bench.new_store()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4 * count + 256), most_files))
    flags = "--rate-limit", 0, "--max-tables", count, "--max-streams", count
    server = Server(db, bench.folder / "server.log", *flags)
    try:
        began = time.perf_counter()
        streams = uvloop.run(_play_tables(server.port, count))
        seconds = time.perf_counter() - began
    finally:
        server.close()
    # The start, two joins and the end; and in each round 3 commitments, 2 reveals, the shuffle,
    # 6 cards and the score.
    events = 4 + 13 * _ROUNDS
    assert streams == [list(range(1, events + 1))] * count, "A stream lost or repeated an event."
    with House(db) as house:
        verdict = house.audit()
    assert (verdict.findings, verdict.games, verdict.events) == ([], count, count * events)
    moves = f"{count * (3 + 4 * _ROUNDS) / seconds:,.0f} moves/s"
    outcome = "no error, no lost event, a clean audit"
    print(f"| {count:,} tables at once | {bench.database} | {moves} | | | {outcome} |", flush=True)
