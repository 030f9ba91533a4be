"""The feed's routes: pages that caches may keep, and a stream."""

import asyncio
from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, Query, Request, Response

from threecard.house.tables.live_house import LiveHouse
from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.records import MAX_NUMBER
from threecard.server.gate import client_address
from threecard.server.openapi import described
from threecard.server.proxying import is_proxied
from threecard.server.streams import WHOLE_LOG, EventStream, Listener, Streams
from threecard.server.worker import worker_of

router = APIRouter(prefix="/api", default_response_class=Response)

Start = Annotated[int, Query(alias="from", ge=0, le=MAX_NUMBER, description="The first leaf.")]
Previous = Annotated[
    str | None, Query(description="The `hash` of the entry before it. Another gets 409.")
]
LastId = Annotated[
    str | None, Header(alias="Last-Event-ID", pattern="^[0-9]{1,15}(-[0-9a-f]{64})?$")
]

# A day and no more, so that caches get over a restored store by themselves.
_FINISHED = "public, max-age=86400, immutable"
_END_OF_ENTRY = b"]}"


@router.get("/feed", **described(list[FeedEntry], problems=(409,)))
def feed(request: Request, start: Start = 0, previous: Previous = None) -> Response:
    """Appends in the order of the log. A page with a `Link` to the next never changes."""
    entries, is_finished = worker_of(request).house.feed_page(FeedPlace.checked(start, previous))
    response = Response(msgspec.json.encode(entries), media_type="application/json")
    if is_finished:
        start, previous = FeedPlace.after(entries[-1])
        path = "" if is_proxied(request) else request.scope["path"]
        response.headers["Link"] = f'<{path}?from={start}&previous={previous}>; rel="next"'
        # Behind a password, `public` would let a shared cache give the page to anyone.
        is_guarded = "authorization" in request.headers
        response.headers["Cache-Control"] = _FINISHED.removeprefix("public, " * is_guarded)
    return response


@router.get("/feed/stream", **described(str, media_type="text/event-stream", problems=(409, 429)))
def feed_stream(
    request: Request, start: Start = 0, previous: Previous = None, last_id: LastId = None
) -> Response:
    """Server-sent events: the feed's entries, then new ones as they come. Ids are `LEAF-HASH`."""
    if last_id:
        leaf, _, digest = last_id.partition("-")
        start, previous = int(leaf) + 1, digest or None
    worker, place = worker_of(request), FeedPlace.checked(start, previous)
    worker.house.check_feed_place(place)
    share = worker.share_of(worker.settings.max_streams)
    listener = FeedListener(worker.streams, place, client_address(request.scope), share)
    return EventStream(worker.streams, listener)


class FeedListener(Listener):
    """It holds only a piece of a long append at a time, so `after` is how far into one it is."""

    def __init__(self, streams: Streams, place: FeedPlace, address: str, share: int) -> None:
        super().__init__(WHOLE_LOG, 0, address, share)
        self._streams, self._place = streams, place

    async def begin(self, house: LiveHouse) -> None:
        """Nothing is read until the headers have gone, and with them the turn at reading."""

    async def catch_up(self, house: LiveHouse) -> None:
        self.is_behind = False
        read = self._streams.shared_read(_read_on, house, self._place, self.after)
        self.unsent, self._place, self.after, has_more = await asyncio.shield(read)
        self.is_behind |= has_more


def _read_on(house: LiveHouse, place: FeedPlace, sent: int) -> tuple[bytes, FeedPlace, int, bool]:
    """The stream's next bytes, where they end, and whether there may be more."""
    entries, has_more = house.feed_piece(place, sent)
    parts = []
    for entry in entries:
        if sent:
            parts.append(b"," + msgspec.json.encode(entry.events)[1:-1] if entry.events else b"")
        else:
            opening = msgspec.json.encode(entry).removesuffix(_END_OF_ENTRY)
            parts.append(f"id: {entry.leaf}-{entry.hash}\ndata: ".encode() + opening)
        if (
            len(entries) == 1
            and has_more
            and entry.events
            and sent < entry.events[-1].seq < entry.seq
        ):
            sent = entry.events[-1].seq
        else:
            parts.append(_END_OF_ENTRY + b"\n\n")
            place, sent = FeedPlace.after(entry), 0
    return b"".join(parts), place, sent, has_more
