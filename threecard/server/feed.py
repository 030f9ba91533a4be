"""The feed's routes: pages that caches may keep, and a stream."""

import asyncio
from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, Query, Request, Response

from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.records import MAX_NUMBER
from threecard.server.openapi import described
from threecard.server.proxying import is_proxied
from threecard.server.streams import FeedStream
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
async def feed_stream(
    request: Request, start: Start = 0, previous: Previous = None, last_id: LastId = None
) -> Response:
    """Server-sent events: the feed's entries, then new ones as they come. Ids are `LEAF-HASH`."""
    if last_id:
        leaf, _, digest = last_id.partition("-")
        start, previous = int(leaf) + 1, digest or None
    worker, place = worker_of(request), FeedPlace.checked(start, previous)
    await asyncio.to_thread(worker.house.check_feed_place, place)
    return FeedStream(worker.streams, place)
