"""Server-sent events: a game's events, a table's updates, and the feed.

Each stream reads on from its own place when it is woken, so a slow reader holds up no other and
piles nothing up. This worker's commits wake streams at once. Other writers' are found by polling
the log's leaves, which also works behind a transaction pooler.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from itertools import chain, count
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from threecard.errors import ThreecardError
from threecard.house import clock
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.updates import Reader, Update
from threecard.ledger.feed import FeedPlace
from threecard.ledger.files import event_line, to_line
from threecard.server import metrics
from threecard.server.gate import client_address
from threecard.server.problems import Refusal

Read = TypeVar("Read")
Updates = dict[Reader, Update | ThreecardError]

_WHOLE_LOG = 0  # In place of a game's number.
_POLL_SECONDS = 0.1
_POLLS_TO_A_BEAT = 20
_END_OF_ENTRY = b"]}"


class Streams:
    """One worker's open streams."""

    def __init__(self, house: LiveHouse, most: int, most_for_address: int) -> None:
        self.house, self._most, self._most_for_address = house, most, most_for_address
        self.closing = asyncio.get_running_loop().create_future()
        self._open = self.following_tables = 0
        self._by_game: dict[int, set[Stream]] = defaultdict(set)
        self._by_address: Counter[str] = Counter()
        self._reads: dict[Hashable, asyncio.Future[Any]] = {}
        self._readers: set[Reader] = set()
        self._next_group: asyncio.Future[Updates] | None = None
        self._one_group_at_a_time = asyncio.Lock()

    def close(self) -> None:
        """End every stream, which would otherwise keep the server from stopping."""
        if not self.closing.done():
            self.closing.set_result(None)

    def add(self, stream: "Stream", address: str) -> None:
        if self._open >= self._most:
            raise Refusal(429, f"This server allows {self._most:,} open streams.", 5)
        if self._by_address[address] >= (share := self._most_for_address):
            raise Refusal(429, f"This server allows one address {share:,} open streams.", 5)
        self._open += 1
        self.following_tables += isinstance(stream, UpdateStream)
        self._by_address[address] += 1
        self._by_game[stream.game_id].add(stream)
        metrics.STREAMS.inc()

    def remove(self, stream: "Stream", address: str) -> None:
        self._open -= 1
        self.following_tables -= isinstance(stream, UpdateStream)
        self._by_address -= Counter([address])
        self._by_game[stream.game_id].remove(stream)
        if not self._by_game[stream.game_id]:
            del self._by_game[stream.game_id]
        metrics.STREAMS.dec()

    def notice(self, versions: Mapping[int, int]) -> None:
        """These games have at least so many events."""
        if versions:
            self._reads = {}  # Those under way may have begun before the news.
            for game_id, version in (*versions.items(), (_WHOLE_LOG, 0)):
                for stream in self._by_game.get(game_id, ()):
                    stream.notice(version)

    async def watch(self) -> None:
        """Look for other writers' appends, and keep every stream from falling silent."""
        size, outages = None, self.house.timekeeper.outages
        for polls in count(1):
            await asyncio.sleep(_POLL_SECONDS)
            if polls % _POLLS_TO_A_BEAT == 0:
                for stream in chain.from_iterable(self._by_game.values()):
                    stream.beat()
            if not self._by_game:
                size = None
                continue
            with suppress(ThreecardError):
                size, versions = await asyncio.to_thread(self.house.appended_since, size)
                # An outage puts off every deadline, though no event says so.
                if versions is None or outages != self.house.timekeeper.outages:
                    self._reads, outages = {}, self.house.timekeeper.outages
                    for stream in chain.from_iterable(self._by_game.values()):
                        stream.wake()
                self.notice(versions or {})

    async def shared_read(self, read: Callable[..., Read], *arguments: Hashable) -> Read:
        """Streams that wake at the same place ask the database once between them."""
        reads, key = self._reads, (read, *arguments)
        if key not in reads or reads[key].done():
            reads[key] = asyncio.ensure_future(asyncio.to_thread(read, self.house, *arguments))
            reads[key].add_done_callback(lambda _: reads.pop(key, None))
        found: Read = await asyncio.shield(reads[key])
        return found

    async def update_for(self, reader: Reader) -> Update | ThreecardError:
        """All who ask while one group's updates are being built are in the next group."""
        self._readers.add(reader)
        if self._next_group is None:
            self._next_group = asyncio.ensure_future(self._update_group())
        return (await asyncio.shield(self._next_group))[reader]

    async def _update_group(self) -> Updates:
        async with self._one_group_at_a_time:
            readers, self._readers, self._next_group = self._readers, set(), None
            return await asyncio.to_thread(self.house.updates, readers)


class Stream(Response):
    """An answer that goes on until its reader leaves. A kind of stream says how to `read_on`."""

    media_type = "text/event-stream"
    after = 0  # The last of its game's events that it has read.
    _noticed = 0

    def __init__(self, streams: Streams, game_id: int) -> None:
        super().__init__()
        self.streams, self.game_id = streams, game_id
        self._is_behind, self._is_beat_due, self._is_over = False, False, False
        self._unsent, self._waker = b"", asyncio.Event()

    async def begin(self) -> bytes:
        """The first bytes. They are read before the headers go, so an error gets its status."""
        return b"retry: 1000\n\n" + await self.read_on()

    async def read_on(self) -> bytes:
        raise NotImplementedError

    def heartbeat(self) -> bytes:
        return b": waiting\n\n"

    def last_words(self) -> bytes:
        return b""

    def notice(self, version: int) -> None:
        """This worker's commits are noticed twice, since polling finds them as well."""
        if self.game_id == _WHOLE_LOG or self.after < version != self._noticed:
            self._noticed = version
            self.wake()

    def wake(self) -> None:
        self._is_behind = True
        self._waker.set()

    def beat(self) -> None:
        self._is_beat_due = True
        self._waker.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Listening begins before the first read, so nothing can fall between the two.
        self.streams.add(self, address := client_address(scope))
        tasks: list[asyncio.Future[None]] = []
        try:
            self._unsent = await self.begin()
            headers = [
                (b"content-type", str(self.media_type).encode()),
                (b"cache-control", b"no-store"),
                (b"x-accel-buffering", b"no"),
            ]
            start = {"type": "http.response.start", "status": 200, "headers": headers}
            await send(start | {"first_bytes": len(self._unsent)})  # For `Shares` to count.
            tasks += map(asyncio.create_task, (self._follow(send), _until_gone(receive)))
            await asyncio.wait([*tasks, self.streams.closing], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self.streams.remove(self, address)
        with suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                await send({"type": "http.response.body", "body": self.last_words()})

    async def _follow(self, send: Send) -> None:
        # If the store fails, the stream ends, and its reader learns why on coming back.
        with suppress(ThreecardError):
            while self._unsent or not self._is_over:
                if self._unsent:
                    await send(
                        {"type": "http.response.body", "body": self._unsent, "more_body": True}
                    )
                    self._unsent = b""
                elif self._is_behind:
                    self._is_behind = False
                    self._unsent = await self.read_on()
                elif self._is_beat_due:
                    self._unsent, self._is_beat_due = self.heartbeat(), False
                else:
                    self._waker.clear()
                    await self._waker.wait()


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class EventStream(Stream):
    def __init__(self, streams: Streams, game_id: int, after: int) -> None:
        super().__init__(streams, game_id)
        self.after = after

    async def read_on(self) -> bytes:
        read = self.streams.shared_read(_read_events, self.game_id, self.after)
        text, self.after, has_more = await read
        self._is_behind |= has_more
        return text


def _read_events(house: LiveHouse, game_id: int, after: int) -> tuple[bytes, int, bool]:
    lines = list(map(event_line, house.events_after(game_id, after)))
    text = b"".join(b"id: %d\ndata: %s\n" % (line.seq, to_line(line)) for line in lines)
    return text, lines[-1].seq if lines else after, len(lines) == house.EVENTS_TO_A_PAGE


class UpdateStream(Stream):
    def __init__(self, streams: Streams, reader: Reader) -> None:
        super().__init__(streams, reader.game_id)
        self._reader, self.after = reader, reader.after

    async def begin(self) -> bytes:
        # Alone, since a whole game may have to be read, and the seats in play must not wait.
        found = await asyncio.to_thread(self.streams.house.updates, [self._reader])
        return self._take(found[self._reader])

    async def read_on(self) -> bytes:
        return self._take(await self.streams.update_for(self._reader))

    def _take(self, update: Update | ThreecardError) -> bytes:
        if isinstance(update, ThreecardError):
            raise update
        self._deadline, self._reader = update.deadline, self._reader.past(update)
        self.after = self._reader.after
        return self._as_bytes(update)

    def _as_bytes(self, update: Update) -> bytes:
        place = self._reader.after, self._reader.size
        return b"event: update\nid: %d-%d\ndata: %s\n\n" % (*place, msgspec.json.encode(update))

    def heartbeat(self) -> bytes:
        return b"event: beat\ndata: %s\n\n" % msgspec.json.encode(self._clocks())

    def _clocks(self) -> dict[str, Any]:
        stopped = self.streams.house.is_stopped
        deadline = None if stopped else self._deadline
        return {"deadline": deadline, "now": clock.now(), "stopped": stopped}


class UpdatePoll(UpdateStream):
    """One update as plain JSON: the first that has news, or any once `seconds` have passed."""

    media_type = "application/json"

    def __init__(self, streams: Streams, reader: Reader, seconds: int) -> None:
        super().__init__(streams, reader)
        self._asked, self._is_over = reader, not seconds
        asyncio.get_running_loop().call_later(seconds, self._give_up)

    def _give_up(self) -> None:
        self._is_over = True
        self._waker.set()

    def _as_bytes(self, update: Update) -> bytes:
        is_answer = self._is_over = self._is_over or bool(update.events or update.rematch)
        self._reader, self._no_news = self._asked, None if is_answer else update
        return msgspec.json.encode(update) if is_answer else b""

    def heartbeat(self) -> bytes:
        return b""

    def last_words(self) -> bytes:
        quiet = self._no_news
        return msgspec.json.encode(replace(quiet, **self._clocks())) if quiet else b""


class FeedStream(Stream):
    """It holds only a piece of a long append at a time."""

    def __init__(self, streams: Streams, place: FeedPlace) -> None:
        super().__init__(streams, _WHOLE_LOG)
        self._place, self._sent = place, 0

    async def begin(self) -> bytes:
        self.wake()
        return b"retry: 1000\n\n"

    async def read_on(self) -> bytes:
        read = self.streams.shared_read(_read_feed, self._place, self._sent)
        text, self._place, self._sent, has_more = await read
        self._is_behind |= has_more
        return text

    def heartbeat(self) -> bytes:
        return b"" if self._sent else super().heartbeat()


def _read_feed(house: LiveHouse, place: FeedPlace, sent: int) -> tuple[bytes, FeedPlace, int, bool]:
    """The next bytes, where they end, how far into a long append, and whether to go on."""
    entries, has_more = house.feed_piece(place, sent)
    parts = []
    for entry in entries:
        if sent:
            parts.append(b"," + msgspec.json.encode(entry.events)[1:-1] if entry.events else b"")
        else:
            opening = msgspec.json.encode(entry).removesuffix(_END_OF_ENTRY)
            parts.append(f"id: {entry.leaf}-{entry.hash}\ndata: ".encode() + opening)
        last = entry.events[-1].seq if entry.events else 0
        if len(entries) == 1 and has_more and sent < last < entry.seq:
            sent = last
        else:
            parts.append(_END_OF_ENTRY + b"\n\n")
            place, sent = FeedPlace.after(entry), 0
    return b"".join(parts), place, sent, has_more
