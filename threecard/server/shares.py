"""Each address's share of a worker: turns at reading and writing, and room for unread answers.

An address brings at most two reads to the worker's queue, so that queue serves addresses in turn.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threecard.server.gate import client_address
from threecard.server.problems import Refusal, problem_response

_MIB = 2**20
_REQUESTS_EACH = 2000
_WRITES_EACH, _WRITES_AT_ONE_GAME = 64, 4
_READS_EACH, _READS_IN_ALL = 2, 4
_SECONDS_FOR_A_TURN = 20
_UNREAD_EACH, _UNREAD_IN_ALL = 32 * _MIB, 128 * _MIB
# An answer of up to one piece is not counted. A larger one is sent as fast as it is read.
_PIECE = 64 * 1024
# A stream that is catching up works outside any turn, so it is paced instead.
_STREAMED_BYTES_A_SECOND = 4 * _MIB
_CATCHING_UP_BYTES = 16 * 1024


class _Share:
    """What one address, or everyone together, is using."""

    def __init__(self, reads: int) -> None:
        self.requests = self.unread = 0
        self.reads, self._writes = asyncio.Semaphore(reads), asyncio.Semaphore(_WRITES_EACH)
        self.paths: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._games: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self.streams_rest_until = 0.0

    def queues_to_write(self, path: str) -> list[asyncio.Semaphore]:
        """A write costs more the longer its game is, so only a few at one game go at once."""
        if not path.startswith("/api/games/"):
            return [self._writes]
        game = path.rpartition("/")[0]
        return [self._games.setdefault(game, asyncio.Semaphore(_WRITES_AT_ONE_GAME)), self._writes]


class Shares:
    """Without `by_address`, only the limits on everyone together hold."""

    def __init__(self, app: ASGIApp, *, by_address: bool) -> None:
        self._app, self._by_address = app, by_address
        self._everyone = _Share(_READS_IN_ALL)
        self._shares: dict[str, _Share] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if self._by_address:
                await self._within_share(scope, receive, send)
            elif scope["method"] == "GET":
                await self._read(None, scope, receive, send)
            else:
                await self._app(scope, receive, send)
        except Refusal as refusal:
            await problem_response(refusal)(scope, receive, send)

    async def _within_share(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = client_address(scope)
        if (share := self._shares.get(address)) is None:
            share = self._shares[address] = _Share(_READS_EACH)
        if share.requests >= _REQUESTS_EACH:
            limit = f"{_REQUESTS_EACH:,} requests at once"
            raise Refusal(429, f"This server allows {limit} from one address.", 1)
        share.requests += 1
        try:
            serve = self._read if scope["method"] == "GET" else self._write
            await serve(share, scope, receive, send)
        finally:
            share.requests -= 1
            if not share.requests:
                del self._shares[address]

    async def _write(self, share: _Share, scope: Scope, receive: Receive, send: Send) -> None:
        """The turn runs from the body's end to the answer's start, so no slow client holds one."""
        turns: list[asyncio.Semaphore] = []

        async def begin_turn() -> None:
            for queue in share.queues_to_write(scope["path"]):
                await queue.acquire()
                turns.append(queue)

        async def receive_in_turn() -> Message:
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                await begin_turn()
            return message

        def end_turn() -> None:
            while turns:
                turns.pop().release()

        async def send_after_turn(message: Message) -> None:
            end_turn()
            await send(message)

        try:
            await self._app(scope, receive_in_turn, send_after_turn)
        finally:
            end_turn()

    async def _read(self, share: _Share | None, scope: Scope, receive: Receive, send: Send) -> None:
        """The turn ends when the answer starts. A large one then counts until it has been read."""
        holders = [share, self._everyone] if share else [self._everyone]
        held, refusal = 0, None

        def hold(size: int) -> None:
            nonlocal held
            for holder in holders:
                holder.unread += size - held
            held = size

        async def send_within_limits(message: Message) -> None:
            nonlocal refusal
            if message["type"] == "http.response.start":
                await turn.aclose()
                headers = dict(message.get("headers", ()))
                size = int(headers.get(b"content-length", 0)) or message.get("first_bytes", 0)
                if refusal := self._lack_of_room(share) if size > _PIECE else None:
                    await problem_response(refusal)(scope, receive, send)
                elif size > _PIECE:
                    hold(size)
            if refusal:
                return
            await _send_in_pieces(message, send)
            if message.get("more_body"):
                hold(0)
                if share:
                    await _pace(share, len(message["body"]))

        async with AsyncExitStack() as turn:
            await turn.enter_async_context(self._turn_to_read(share, scope["path"]))
            if scope["state"]["connection"].transport.is_closing():
                raise Refusal(408, "The connection was closed before this read had its turn.")
            try:
                await self._app(scope, receive, send_within_limits)
            finally:
                hold(0)

    @asynccontextmanager
    async def _turn_to_read(self, share: _Share | None, path: str) -> AsyncIterator[None]:
        # One at a time for each path, so that a pile of costly reads of one thing does not hold up
        # the others who share its address.
        same_path = (share or self._everyone).paths.setdefault(path, asyncio.Lock())
        is_own_queue = share is not None
        async with AsyncExitStack() as turns:
            try:
                async with asyncio.timeout(_SECONDS_FOR_A_TURN):
                    await turns.enter_async_context(same_path)
                    if share:
                        await turns.enter_async_context(share.reads)
                    is_own_queue = False
                    await turns.enter_async_context(self._everyone.reads)
            except TimeoutError:
                if is_own_queue:
                    raise Refusal(429, "Too many reads from this address are waiting.", 5) from None
                raise Refusal(503, "Too many reads are waiting. Try again.", 5) from None
            yield

    def _lack_of_room(self, share: _Share | None) -> Refusal | None:
        if share and share.unread >= _UNREAD_EACH:
            return Refusal(429, "This address has large answers that it has yet to read.", 5)
        if self._everyone.unread >= _UNREAD_IN_ALL:
            return Refusal(503, "Too many large answers are being sent. Try again.", 5)
        return None


async def _send_in_pieces(message: Message, send: Send) -> None:
    """uvicorn waits for the reader only between messages."""
    body = message.get("body", b"")
    if len(body) <= _PIECE:
        await send(message)
        return
    for start in range(0, len(body), _PIECE):
        is_more = message.get("more_body", False) or start + _PIECE < len(body)
        await send({**message, "body": body[start : start + _PIECE], "more_body": is_more})


async def _pace(share: _Share, sent: int) -> None:
    if sent > _CATCHING_UP_BYTES:
        now = time.monotonic()
        rest = max(share.streams_rest_until - now, 0) + sent / _STREAMED_BYTES_A_SECOND
        share.streams_rest_until = now + rest
        await asyncio.sleep(rest)
