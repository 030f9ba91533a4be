"""The routes that read."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec
from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import StringConstraints

from threecard.cards.limits import ROUNDS
from threecard.cards.rules import PRESETS, Rules
from threecard.errors import BadInput, NotFound
from threecard.games.views import SeatView, Status, StoredGame
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.updates import Reader, Update
from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.files import EventLine, event_line
from threecard.ledger.records import MAX_NUMBER
from threecard.results import Consistency, Finding, GameSummary, Score
from threecard.server import credentials
from threecard.server.credentials import GameId, SeesNames
from threecard.server.guard import is_operator, token_of
from threecard.server.middleware import next_link
from threecard.server.openapi import described
from threecard.server.streams import EventStream, FeedStream, UpdatePoll, UpdateStream
from threecard.server.worker import worker_of

router = APIRouter(prefix="/api", default_response_class=Response)

Limit = Annotated[int | None, Query(ge=1, description="Items in the page. `Link` gives the next.")]
Witnessed = Annotated[bool, Query(description="Use the latest checkpoint that has a quorum.")]
Undisclosed = Annotated[bool, Query(description="Only tables that ended with sealed rounds.")]
Key = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
_MAX_SEQ = 2**31 - 1
After = Annotated[int, Query(ge=0, le=_MAX_SEQ, description="Omit the events up to this one.")]
Start = Annotated[int, Query(alias="from", ge=0, le=MAX_NUMBER, description="The first leaf.")]
Previous = Annotated[
    str | None, Query(description="The `hash` of the entry before it. Another gets 409.")
]
LastId = Annotated[
    str | None, Header(alias="Last-Event-ID", pattern="^[0-9]{1,15}(-[0-9a-f]{64})?$")
]
_ABOUT_A_GAME = (404, 409)
# A day and no more, so that caches get over a restored store by themselves.
_FINISHED = "public, max-age=86400, immutable"


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def _house(request: Request, with_witnesses: bool) -> LiveHouse:
    worker = worker_of(request)
    if with_witnesses and worker.settings.policy is None:
        raise NotFound("This server has no witnesses: it was started without --policy.")
    return worker.house


def _refuse_repeats(request: Request) -> None:
    """?player=Ann&player=Bob would leave Ann out without a word. Of bounds, the last counts."""
    for field in ("player", "search", "status", "play"):
        if len(set(request.query_params.getlist(field))) > 1:
            raise BadInput(f"{field}: it is given more than once.", field)


def _page_size(request: Request, limit: int | None, default: int) -> int:
    most = worker_of(request).settings.max_page
    if limit is not None and limit > most:
        raise BadInput(f"limit: this server allows up to {most:,} items in a page.", "limit")
    return limit or min(default, most)


def _page(request: Request, items: Sequence[object], size: int, **next_page: int) -> Response:
    """`items` has one more than a page's worth if another page follows."""
    response = _json(items[:size])
    if len(items) > size:
        kept = [each for each in request.query_params.multi_items() if each[0] not in next_page]
        query = urlencode([*kept, *next_page.items()])
        response.headers["Link"] = next_link(request, query)
    return response


@router.get("/games", **described(list[GameSummary], problems=(409,)))
def list_games(
    request: Request,
    player: str | None = None,
    search: Annotated[str | None, Query(description="Part of a name, in any case.")] = None,
    since: str | None = None,
    until: str | None = None,
    status: Status | None = None,
    play: Annotated[str, Query(description="A play, `any` or `none`.")] = "any",
    undisclosed: Undisclosed = False,
    before: Annotated[int | None, Query(ge=1, le=MAX_NUMBER)] = None,
    limit: Limit = None,
) -> Response:
    """Find games, newest first. Of open tables, those with players come first."""
    _refuse_repeats(request)
    size = _page_size(request, limit, 20)
    games = worker_of(request).house.games(
        player=player,
        search=search,
        since=since,
        until=until,
        status=status,
        play=play,
        before=before,
        invite_only=credentials.lists_invite_only(request),
        undisclosed=undisclosed,
        limit=size + 1,
    )
    return _page(request, games, size, before=games[:size][-1].game if games else 0)


@router.get("/games/{id}", **described(StoredGame, problems=_ABOUT_A_GAME))
def get_game(
    request: Request,
    game_id: GameId,
    sees_names: SeesNames,
    from_round: Annotated[int, Query(ge=1, le=_MAX_SEQ, description="Omit earlier rounds.")] = 1,
) -> Response:
    """A game, rebuilt from its events."""
    return _json(worker_of(request).house.game(game_id, from_round, sees_names))


@router.get("/games/{id}/seat", **described(SeatView, token="seat", problems=_ABOUT_A_GAME))
async def get_seat(request: Request, game_id: GameId) -> Response:
    """What only this seat may see: its cards, if it may know them, and its options."""
    house, player = worker_of(request).house, await credentials.seat_of(request, game_id)
    response = _json(await asyncio.to_thread(house.seat_view, game_id, player))
    response.headers["Cache-Control"] = "no-store"
    return response


@router.get("/games/{id}/events", **described(list[EventLine], problems=(404,)))
def list_events(request: Request, game_id: GameId, after: After = 0) -> Response:
    """A game's events, as the lines of an export."""
    rows = worker_of(request).house.events_after(game_id, after, paged=False)
    return _json(list(map(event_line, rows)))


@router.get("/games/{id}/replay", **described(dict[str, Any], problems=(404,)))
def replay(request: Request, game_id: GameId, sees_names: SeesNames) -> Response:
    """A game with the server's check of it: `ok`, `findings`, `checked` and `caveats`."""
    house = worker_of(request).house
    verdict = house.replay(game_id)
    if not sees_names:
        # A finding may quote a name.
        hidden = "This table is by invitation. Ask with that for the details."
        verdict.findings = [Finding(f.game, f.seq, f.problem, hidden) for f in verdict.findings]
        verdict.game = None if verdict.findings else house.game(game_id, with_names=False)
    return _json(verdict.as_json())


@router.get(
    "/games/{id}/receipt", **described(str, media_type="application/jsonl", problems=_ABOUT_A_GAME)
)
def receipt(
    request: Request,
    game_id: GameId,
    sees_names: SeesNames,
    after: After = 0,
    witnessed: Witnessed = False,
) -> Response:
    """A file with which `threecard verify` checks the game offline."""
    content = _house(request, witnessed).receipt_after(game_id, after, witnessed, sees_names)
    headers = {"Content-Disposition": f'attachment; filename="receipt-{game_id}.jsonl"'}
    return Response(content, headers=headers, media_type="application/jsonl")


@router.get(
    "/games/{id}/stream", **described(str, media_type="text/event-stream", problems=(404, 429))
)
async def stream(
    request: Request,
    game_id: GameId,
    last_event_id: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=_MAX_SEQ)] = None,
    after: Annotated[int, Query(ge=0, le=_MAX_SEQ, description="Used without the header.")] = 0,
) -> Response:
    """Server-sent events: the game's event lines, then new ones as they come. Ids are `seq`."""
    start = after if last_event_id is None else last_event_id
    return EventStream(worker_of(request).streams, game_id, start)


async def _reader(
    request: Request,
    game_id: GameId,
    sees_names: SeesNames,
    after: After = 0,
    size: Annotated[int, Query(ge=0, le=MAX_NUMBER, description="The last checkpoint's.")] = 0,
    last_id: Annotated[str, Header(alias="Last-Event-ID", pattern=r"^(\d{1,9}-\d{1,15})?$")] = "",
) -> Reader:
    if last_id:
        after, size = map(int, last_id.split("-"))
    access = await credentials.access_of(request, game_id)
    if token_of(request) and not (any(access) or is_operator(request)):
        raise credentials.lacks_token(request, "a token of this table")
    return Reader(game_id, after, size, access.player, sees_names)


@router.get("/games/{id}/updates", **described(Update, problems=(401, *_ABOUT_A_GAME)))
async def poll_updates(
    request: Request,
    reader: Annotated[Reader, Depends(_reader)],
    wait: Annotated[int, Query(ge=0, le=25, description="Seconds to wait for news.")] = 0,
) -> Response:
    """A game's next events with their proofs and, given a seat's token, that seat's cards."""
    return UpdatePoll(worker_of(request).streams, reader, wait)


@router.get(
    "/games/{id}/updates/stream",
    **described(str, media_type="text/event-stream", problems=(401, *_ABOUT_A_GAME)),
)
async def stream_updates(request: Request, reader: Annotated[Reader, Depends(_reader)]) -> Response:
    """Server-sent events: an `update` at once and after each change, and a `beat` every 2 s."""
    return UpdateStream(worker_of(request).streams, reader)


@router.get("/feed", **described(list[FeedEntry], problems=(409,)))
def feed(request: Request, start: Start = 0, previous: Previous = None) -> Response:
    """Appends in the order of the log. A page with a `Link` to the next never changes."""
    entries, is_finished = worker_of(request).house.feed_page(FeedPlace.checked(start, previous))
    response = _json(entries)
    if is_finished:
        start, previous = FeedPlace.after(entries[-1])
        response.headers["Link"] = next_link(request, f"from={start}&previous={previous}")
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


@router.get("/scoreboard", **described(list[Score], problems=(409,)))
def scoreboard(
    request: Request,
    since: str | None = None,
    until: str | None = None,
    play: Annotated[str, Query(description="A play, `any` or `none`.")] = "any",
    bots: Annotated[bool, Query(description="Whether bots' seats count.")] = True,
    chosen: Annotated[bool, Query(description="Whether games with chosen decks count.")] = True,
    undisclosed: Undisclosed = False,
    key: Annotated[list[Key] | None, Query(max_length=20, description="Only these keys.")] = None,
    limit: Limit = None,
    offset: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> Response:
    """Rounds and chips by key, else by name, most wins first."""
    _refuse_repeats(request)
    size = _page_size(request, limit, 100)
    scores = worker_of(request).house.scoreboard(
        since=since,
        until=until,
        play=play,
        bots=bots,
        chosen=chosen,
        invite_only=credentials.lists_invite_only(request),
        undisclosed=undisclosed,
        keys=key or (),
        limit=size + 1,
        offset=offset,
    )
    return _page(request, scores, size, offset=offset + size)


@router.get("/rules", **described(list[Rules]))
async def list_rules(request: Request) -> Response:
    """The presets, and then the operator's own."""
    return _json([*PRESETS.values(), *worker_of(request).settings.house_rules])


@router.get("/limits", **described(dict[str, int]))
async def limits(request: Request) -> Response:
    """The most that this server allows a table, and a page."""
    settings = worker_of(request).settings
    names = "table_timeout", "table_wait", "max_cards", "max_page"
    return _json({name: getattr(settings, name) for name in names} | {"max_rounds": ROUNDS[-1]})


@router.get("/checkpoint", **described(str, media_type="text/plain", problems=(404, 409)))
def checkpoint(request: Request, witnessed: Witnessed = False) -> Response:
    """A signed checkpoint of the log as it stands, or the latest that witnesses have cosigned."""
    house = _house(request, witnessed)
    note = house.witnessed_checkpoint().note if witnessed else house.checkpoint()
    return Response(note, media_type="text/plain")


@router.get("/key", **described(str, media_type="text/plain", problems=(409,)))
def verifier_key(request: Request) -> Response:
    """The key that verifies checkpoints."""
    return Response(f"{worker_of(request).house.key()}\n", media_type="text/plain")


@router.get("/consistency", **described(Consistency, problems=(409,)))
def consistency(
    request: Request,
    old_size: Annotated[int, Query(alias="from", ge=0, le=MAX_NUMBER)],
    size: Annotated[int, Query(alias="to", ge=0, le=MAX_NUMBER)],
) -> Response:
    """An RFC 6962 proof that the tree of one size extends that of another."""
    proof = worker_of(request).house.consistency(old_size, size)
    return _json(Consistency(old_size, size, [each.hex() for each in proof]))
