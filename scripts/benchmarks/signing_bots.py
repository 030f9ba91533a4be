"""Bots that fill a store with signed tables quickly, since they check nothing."""

import asyncio
import os
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_canonical = msgspec.json.Encoder(order="sorted").encode


class _Connection(NamedTuple):
    """Just enough HTTP/1.1. A full client would use more time than the server."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def ask(self, path: str, token: str = "none", **fields: object) -> Any:
        """A POST if it has fields."""
        method, body = ("POST", msgspec.json.encode(fields)) if fields else ("GET", b"")
        head = (
            f"{method} /api{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.writer.write(head.encode() + body)
        answer = await self.reader.readuntil(b"\r\n\r\n")
        assert answer[9:12] in (b"200", b"201"), answer
        length = answer.partition(b"content-length: ")[2].partition(b"\r")[0]
        return msgspec.json.decode(await self.reader.readexactly(int(length)))


class _Bot:
    def __init__(self, connection: _Connection, origin: str, game: int) -> None:
        self._connection, self._origin, self._game = connection, origin, game
        self._key, self._path = Ed25519PrivateKey.generate(), f"/games/{game}"

    def _sign(self, kind: str, data: dict[str, Any]) -> str:
        signed = {"data": data, "game": self._game, "origin": self._origin, "type": kind}
        return self._key.sign(b"threecard-move-v2\n" + _canonical(signed)).hex()

    async def sit(self, name: str, first_hash: str) -> None:
        salt, key = os.urandom(16), self._key.public_key().public_bytes_raw().hex()
        body = {"bot": True, "key": key, "seen": first_hash}
        hashed = {"name": sha256(salt + name.encode()).hexdigest()}
        body |= {"signature": self._sign("PlayerJoined", body | hashed), "salt": salt.hex()}
        seat = await self._connection.ask(
            f"{self._path}/seats", name=name, play="teen-patti", **body
        )
        self._player, self._token = seat["player"], seat["token"]

    async def move(self, table: dict[str, Any]) -> dict[str, Any]:
        body, unsent = {"round": table["round"], "seen": table["head"]}, {"player": self._player}
        if table["phase"] == "commit":
            self._seed = os.urandom(32).hex()
            kind, body["commitment"] = "SeedCommitted", sha256(self._seed.encode()).hexdigest()
        elif table["phase"] == "reveal":
            kind, body["seed"] = "SeedRevealed", self._seed
        else:
            kind, action = "PlayerActed", await self._choose(table)
            body |= {"action": action, "turn": 0 if action == "look" else table["turn"]}
            unsent["cost"] = table["options"][action]
        body["signature"] = self._sign(kind, body | unsent)
        return await self._connection.ask(f"{self._path}/{table['phase']}", self._token, **body)

    async def _choose(self, table: dict[str, Any]) -> str:
        """Bet blind once, look, and then show a hand with a high card, or else fold."""
        if table["turn"] <= 2:
            return "bet"
        if "look" in table["options"]:
            return "look"
        seat = await self._connection.ask(f"{self._path}/seat", self._token)
        if not any(card[0] in "JQKA" for card in seat["hand"]):
            return "fold"
        return "show" if "show" in table["options"] else "bet"


async def _play_table(port: int, origin: str, rounds: int) -> int:
    connection = _Connection(*await asyncio.open_connection("127.0.0.1", port))
    table = await connection.ask("/tables", play="teen-patti", rounds=rounds, chips=10**6)
    first, *_ = await connection.ask(f"/games/{table['game']}/events")
    bots = [_Bot(connection, origin, table["game"]) for _ in range(2)]
    for bot, name in zip(bots, ("Ann", "Bob"), strict=True):
        await bot.sit(name, first["hash"])
    table = await connection.ask(f"/games/{table['game']}")
    while table["status"] == "open":
        table = await bots[table["waiting_for"][0] - 1].move(table)
    connection.writer.close()
    return table["seq"]


async def play_tables(port: int, origin: str, tables: int, rounds: int) -> int:
    """The number of events that they come to."""
    return sum(await asyncio.gather(*(_play_table(port, origin, rounds) for _ in range(tables))))
