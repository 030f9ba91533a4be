"""A seat's updates. A thread reads the stream, so its player can also wait for a clock or a key."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Queue

from threecard.client.receipts import ReceiptKeeper
from threecard.client.transport import WHOLE_GAME_BYTES, Subscription, Transport
from threecard.errors import ThreecardError
from threecard.house.tables.updates import Update

_SILENCE_SECONDS = 5  # The stream has a heartbeat every two.
_LONG_POLL_SECONDS = 8
_RECONNECT_SECONDS = 0.2
_MOST_UNREAD = 8


@dataclass
class _OpenStream:
    unread: Queue[Update] = field(default_factory=lambda: Queue(_MOST_UNREAD))
    stream: Subscription | None = None
    has_brought_any: bool = False
    has_ended: bool = False
    began: float = field(default_factory=time.monotonic)

    @property
    def is_barren(self) -> bool:
        """A stream's first update is sent at once."""
        return not self.has_brought_any and time.monotonic() - self.began > _SILENCE_SECONDS / 2


class News:
    """Each update goes on from what `receipts` holds, or from the one before it."""

    def __init__(self, transport: Transport, receipts: ReceiptKeeper) -> None:
        self._transport, self._receipts = transport, receipts
        self._path = f"/games/{receipts.game_id}/updates"
        self._connection: _OpenStream | None = None
        self._is_buffered = False  # Whether a proxy seems to hold the stream back.
        self.wake = threading.Event()  # Set when an update comes, or the connection ends.

    def poll(self) -> Update:
        """Unlike one from the stream, it is surely no older than this call."""
        if connection := self._connection:
            self._is_buffered |= connection.is_barren
            if connection.has_ended:
                time.sleep(_RECONNECT_SECONDS)  # Or a stream that keeps breaking causes a storm.
        self.hang_up()
        return self._fetch(*self._receipts.held, wait=0)

    def listen(self) -> bool:
        """Connect if need be. False if the connection has ended, so that it is time to poll."""
        if self._connection is None:
            self._connection = _OpenStream()
            reader = self._connection, *self._receipts.held
            threading.Thread(target=self._read, args=reader, daemon=True).start()
        return not (self._connection.has_ended and self._connection.unread.empty())

    def take(self) -> list[Update]:
        self.wake.clear()
        unread = self._connection.unread if self._connection else Queue()
        return [unread.get() for _ in range(unread.qsize())]

    def hang_up(self) -> None:
        if connection := self._connection:
            connection.has_ended = True
            self.take()  # The thread may be waiting for room.
            if stream := connection.stream:
                stream.hang_up()
        self._connection = None

    def _fetch(self, after: int, size: int, wait: int) -> Update:
        query, token = {"after": after, "size": size, "wait": wait}, self._receipts.token
        reply = self._transport.get(self._path, query, token=token, most_bytes=WHOLE_GAME_BYTES)
        return self._transport.decode(Update, reply.content)

    def _read(self, connection: _OpenStream, after: int, size: int) -> None:
        updates = self._long_polls if self._is_buffered else self._streamed
        # The next poll meets the same trouble, if it lasts. A closed client raises RuntimeError.
        with suppress(ThreecardError, RuntimeError):
            for update in updates(connection, after, size):
                connection.has_brought_any = True
                connection.unread.put(update)
                self.wake.set()
        connection.stream, connection.has_ended = None, True
        self.wake.set()

    def _streamed(self, connection: _OpenStream, after: int, size: int) -> Iterator[Update]:
        with self._transport.stream(
            f"{self._path}/stream",
            f"{after}-{size}",
            token=self._receipts.token,
            silence=_SILENCE_SECONDS,
            most_bytes=WHOLE_GAME_BYTES,
        ) as connection.stream:
            for event in connection.stream.events:
                if connection.has_ended:
                    return
                if event.event == "update":
                    yield self._transport.decode(Update, event.data)

    def _long_polls(self, connection: _OpenStream, after: int, size: int) -> Iterator[Update]:
        while not connection.has_ended:
            yield (update := self._fetch(after, size, _LONG_POLL_SECONDS))
            if not update.events:
                return
            after, size = update.events[-1].seq, update.consistency.size
