"""A seat's updates, read by a thread so that its player can also wait for a clock or a keyboard."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue

from threecard.client.transport import WHOLE_GAME_BYTES, Stream, Transport
from threecard.errors import ThreecardError
from threecard.house.tables.updates import Update

_SILENCE_SECONDS = 5  # The stream has a heartbeat every two.
_LONG_POLL_SECONDS = 8
_MOST_UNREAD = 8


def fetch_update(
    transport: Transport, game_id: int, token: str, after: int, size: int, wait: int = 0
) -> Update:
    """Unlike one from a stream, it is surely no older than this call."""
    query = {"after": after, "size": size, "wait": wait}
    path = f"/games/{game_id}/updates"
    reply = transport.get(path, query, token=token, most_bytes=WHOLE_GAME_BYTES)
    return transport.decode(Update, reply.content)


class News:
    """One connection's updates. Each goes on from the one before, and sets `wake`."""

    def __init__(
        self,
        transport: Transport,
        game_id: int,
        token: str,
        held: tuple[int, int],
        wake: threading.Event,
        is_buffered: bool,
    ) -> None:
        """`held` are the number of the last event held, and the size of the last checkpoint."""
        self._transport, self._game_id, self._token, self._wake = transport, game_id, token, wake
        self._unread: Queue[Update] = Queue(_MOST_UNREAD)
        self._stream: Stream | None = None
        self._is_closed = self._has_ended = self.has_brought_any = False
        read = self._long_poll if is_buffered else self._follow_stream
        threading.Thread(target=self._run, args=[lambda: read(*held)], daemon=True).start()

    @property
    def is_over(self) -> bool:
        return self._has_ended and self._unread.empty()

    def take(self) -> list[Update]:
        updates = []
        with suppress(Empty):
            for _ in range(_MOST_UNREAD):
                updates.append(self._unread.get_nowait())
        return updates

    def close(self) -> None:
        self._is_closed = True
        self.take()  # The thread may be waiting for room.
        if stream := self._stream:
            stream.hang_up()

    def _run(self, read: Callable[[], None]) -> None:
        # The player's next poll meets the same trouble, if it lasts. A closed client raises
        # RuntimeError.
        with suppress(ThreecardError, RuntimeError):
            read()
        self._stream, self._has_ended = None, True
        self._wake.set()

    def _follow_stream(self, after: int, size: int) -> None:
        with self._transport.stream(
            f"/games/{self._game_id}/updates/stream",
            f"{after}-{size}",
            token=self._token,
            silence=_SILENCE_SECONDS,
            most_bytes=WHOLE_GAME_BYTES,
        ) as self._stream:
            for event in self._stream.events:
                if self._is_closed:
                    return
                if event.event == "update":
                    self._add(self._transport.decode(Update, event.data))

    def _long_poll(self, after: int, size: int) -> None:
        """For a proxy that holds a stream back."""
        reader = self._transport, self._game_id, self._token
        while not self._is_closed:
            self._add(update := fetch_update(*reader, after, size, _LONG_POLL_SECONDS))
            if not update.events:
                return
            after, size = update.events[-1].seq, update.consistency.size

    def _add(self, update: Update) -> None:
        self.has_brought_any = True
        self._unread.put(update)
        self._wake.set()
