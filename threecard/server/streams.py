"""Server-sent events. One watcher reads the log's news and hands them to every stream.

It follows the log's leaves, so it sees every writer: this process, other servers and the command
line. It polls, which also works behind a transaction pooler. A stream that is behind reads for
itself until it has caught up.
"""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from threecard.errors import ThreecardError
from threecard.house.tables.live_house import PAGE, LiveHouse
from threecard.ledger.files import event_line, to_line
from threecard.ledger.records import EventRow
from threecard.server import metrics
from threecard.server.problems import Refusal

Read = TypeVar("Read")

WHOLE_LOG = 0  # In place of a game's number.
_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 15
_MOST_UNSENT = 256 * 1024


class Listener:
    """One stream. `after` is the last event that it has been given."""

    def __init__(self, game_id: int, after: int, address: str, most_for_address: int) -> None:
        self.game_id, self.after = game_id, after
        self.address, self.most_for_address = address, most_for_address
        self.unsent = b""
        self.is_behind = True  # Then it must read for itself.
        self.waker = asyncio.Event()

    def give(self, rows: list[EventRow], text: bytes | None = None) -> None:
        """A page of events that begins no later than its next one. `text` is that of them all."""
        if fresh := [row for row in rows if row.seq > self.after]:
            self.unsent += text if text and len(fresh) == len(rows) else _as_events(fresh)
            self.after = fresh[-1].seq
        self.is_behind |= len(rows) == PAGE

    async def begin(self, house: LiveHouse) -> None:
        """Before the headers, so that a game that is not there gets its 404."""
        await self.catch_up(house)

    async def catch_up(self, house: LiveHouse) -> None:
        self.is_behind = False
        self.give(await asyncio.to_thread(house.events_after, self.game_id, self.after))


class Streams:
    def __init__(self, house: LiveHouse, most: int) -> None:
        self._house, self._most = house, most
        self._size: int | None = None
        self._listeners: dict[int, set[Listener]] = defaultdict(set)
        self._by_address: Counter[str] = Counter()
        self._open = 0
        self._reads: dict[Hashable, asyncio.Future[Any]] = {}
        self._committed = asyncio.Event()
        self._closing = asyncio.get_running_loop().create_future()

    def notice_commit(self) -> None:
        if self._open:
            self._committed.set()

    def close(self) -> None:
        """End every stream, which would otherwise keep the server from stopping."""
        if not self._closing.done():
            self._closing.set_result(None)

    async def watch(self) -> None:
        heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._committed.wait()
            self._committed.clear()
            if time.monotonic() > heartbeat_at:
                heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
                self._keep_alive()
            if not self._open:
                self._size = None
                continue
            seqs = {
                game_id: min(each.after for each in listeners)
                for game_id, listeners in self._listeners.items()
                if game_id != WHOLE_LOG
            }
            try:
                self._size, changed, news = await asyncio.to_thread(
                    self._house.news_since, self._size, seqs
                )
            except ThreecardError:
                await asyncio.sleep(1)
                continue
            if changed is None or changed:
                self._wake_feeds()
            watched = self._listeners.keys() - {WHOLE_LOG}
            for game_id in watched if changed is None else changed & watched:
                self._hand_out(game_id, seqs if changed else {}, news.get(game_id, []))

    def _keep_alive(self) -> None:
        """Proxies close a connection that stays silent."""
        for listener in chain.from_iterable(self._listeners.values()):
            listener.unsent = listener.unsent or b": waiting\n\n"
            listener.waker.set()

    def _wake_feeds(self) -> None:
        self._reads = {}  # Those under way may have begun before the news.
        for listener in self._listeners.get(WHOLE_LOG, ()):
            listener.is_behind = True
            listener.waker.set()

    def shared_read(self, read: Callable[..., Read], *arguments: Hashable) -> asyncio.Future[Read]:
        """Feeds that wake at the same place ask the database once between them."""
        reads, key = self._reads, (read, *arguments)
        if key not in reads or reads[key].done():
            reads[key] = asyncio.ensure_future(asyncio.to_thread(read, *arguments))
            reads[key].add_done_callback(lambda _: reads.pop(key, None))
        return reads[key]

    def _hand_out(self, game_id: int, seqs: Mapping[int, int], rows: list[EventRow]) -> None:
        text = _as_events(rows)
        for listener in self._listeners[game_id]:
            # It may have come while the log was being read.
            is_covered = game_id in seqs and seqs[game_id] <= listener.after and len(rows) < PAGE
            if is_covered and len(listener.unsent) < _MOST_UNSENT:
                listener.give(rows, text)
            else:
                listener.is_behind = True
            listener.waker.set()

    async def serve(self, listener: Listener, receive: Receive, send: Send) -> None:
        if self._open >= self._most:
            raise Refusal(429, f"This server allows {self._most:,} open streams.", 5)
        if self._by_address[listener.address] >= (share := listener.most_for_address):
            raise Refusal(429, f"This server allows one address {share:,} open streams.", 5)
        # Listening begins before the first read, so nothing can fall between the two.
        self._count(listener, 1)
        tasks: list[asyncio.Future[None]] = []
        try:
            await listener.begin(self._house)
            headers = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            tasks.append(asyncio.create_task(self._follow(listener, send)))
            tasks.append(asyncio.create_task(_until_disconnected(receive)))
            await asyncio.wait([*tasks, self._closing], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self._count(listener, -1)
        with suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                await send({"type": "http.response.body", "body": b""})

    def _count(self, listener: Listener, change: int) -> None:
        self._open += change
        metrics.STREAMS.inc(change)
        self._by_address[listener.address] += change
        self._listeners[listener.game_id] ^= {listener}
        if not self._by_address[listener.address]:
            del self._by_address[listener.address]
        if not self._listeners[listener.game_id]:
            del self._listeners[listener.game_id]

    async def _follow(self, listener: Listener, send: Send) -> None:
        async def say(text: bytes) -> None:
            await send({"type": "http.response.body", "body": text, "more_body": True})

        # It ends if the database is down, and the protocol drops it if its reader is stuck.
        with suppress(ThreecardError):
            await say(b"retry: 1000\n\n")
            while True:
                if text := listener.unsent:
                    listener.unsent = b""
                    await say(text)
                elif listener.is_behind:
                    await listener.catch_up(self._house)
                else:
                    await listener.waker.wait()
                    listener.waker.clear()


def _as_events(rows: Iterable[EventRow]) -> bytes:
    lines = map(event_line, rows)
    return b"".join(b"id: %d\ndata: %s\n" % (line.seq, to_line(line)) for line in lines)


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class EventStream(Response):
    def __init__(self, streams: Streams, listener: Listener) -> None:
        super().__init__()
        self._streams, self._listener = streams, listener

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._streams.serve(self._listener, receive, send)
