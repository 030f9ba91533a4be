"""The routes that write. Each turns its body into a request, and answers only after the commit."""

import asyncio
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from msgspec.structs import replace

from threecard.cards.rules import Rules
from threecard.cards.rules_file import load_rules, preset
from threecard.errors import BadInput
from threecard.games import commands
from threecard.games.views import StoredGame
from threecard.house import clock
from threecard.house.plans import Run, TableTerms, plan_games
from threecard.house.tables.requests import Answer, MakeMove, OpenTable, Retry, StoreGame
from threecard.results import Seat
from threecard.server import bodies, club
from threecard.server.bodies import Body, NewGame, NewTable, read_body
from threecard.server.credentials import OPERATOR, RATE_LIMITED, GameId, Seated, Sitter
from threecard.server.gate import client_address
from threecard.server.openapi import described
from threecard.server.problems import Refusal
from threecard.server.worker import worker_of
from threecard.text import listed

router = APIRouter(prefix="/api", default_response_class=Response)

_OPERATOR, _ANYONE = "operator", "anyone"


def _by_seat(body: type) -> dict[str, Any]:
    return described(StoredGame, body=body, token="seat", problems=(404,))


def _by_operator(body: type, **more: Any) -> dict[str, Any]:
    return described(StoredGame, body=body, token="operator", **more) | {"dependencies": OPERATOR}


@router.post("/games/{id}/act", **_by_seat(bodies.ActRequest))
async def act(request: Request, seat: Seated) -> Response:
    """Take one of the seat's options."""
    return await _seat_move(request, seat, bodies.ActRequest, commands.Act)


@router.post("/games/{id}/commit", **_by_seat(bodies.Commitment))
async def commit(request: Request, seat: Seated) -> Response:
    """Commit to this round's seed."""
    return await _seat_move(request, seat, bodies.Commitment, commands.Commit)


@router.post("/games/{id}/reveal", **_by_seat(bodies.RevealRequest))
async def reveal(request: Request, seat: Seated) -> Response:
    """Reveal this round's seed, once the seats have committed. The last reveal fixes the cards."""
    return await _seat_move(request, seat, bodies.RevealRequest, commands.Reveal)


@router.post("/games/{id}/leave", **_by_seat(bodies.LeaveRequest))
async def leave(request: Request, seat: Seated) -> Response:
    """Give up the seat, and any hand in play."""
    return await _seat_move(request, seat, bodies.LeaveRequest, commands.Leave)


@router.post("/games", **_by_operator(NewGame, status=201))
async def new_game(request: Request) -> Response:
    """Play a game away from a table and store it."""
    body = await _body(request, NewGame)
    try:
        begun = _plan(request, body).play()
    except BadInput as error:
        # Cards are read in many places, so their errors alone name no setting.
        raise error if error.field else BadInput(f"deck: {error}", "deck") from None
    wish = StoreGame(begun, retry=_retry(request, _OPERATOR, body))
    return await _show(request, await worker_of(request).committer.commit(wish), 201)


@router.post("/games/{id}/void", **_by_operator(bodies.VoidRequest, problems=(404,)))
async def void(request: Request, game_id: GameId) -> Response:
    """Append a correction to a game that is over."""
    body = await _body(request, bodies.VoidRequest)
    move = commands.VoidGame(**body.given())
    return await _show(request, await _move(request, game_id, move, _OPERATOR, body))


@router.post("/games/{id}/close", **_by_operator(bodies.CloseRequest, problems=(404,)))
async def close(request: Request, game_id: GameId) -> Response:
    """End a table after the round in play. One that names no play is abandoned at once."""
    body = await _body(request, bodies.CloseRequest)
    return await _show(request, await _move(request, game_id, commands.Close(), _OPERATOR, body))


@router.post(
    "/tables",
    dependencies=RATE_LIMITED,
    **described(StoredGame, status=201, body=NewTable, problems=(429,)),
)
async def open_table(request: Request) -> Response:
    """Open a table. The house commits to its first seed at once."""
    body, worker = await _body(request, NewTable), worker_of(request)
    settings = worker.settings
    timeout = body.timeout or settings.table_timeout
    if timeout > settings.table_timeout:
        raise BadInput(f"timeout: this server allows up to {settings.table_timeout}.", "timeout")
    if not body.reshuffle:
        raise BadInput("reshuffle: a table shuffles before every round.", "reshuffle")
    terms = TableTerms(timeout, settings.table_wait, bool(body.invite_only))
    wish = OpenTable(
        _plan(request, body, terms).plan,
        client_address(request.scope),
        most_tables=settings.max_tables,
        most_for_address=worker.share_of(settings.max_tables),
        retry=_retry(request, _ANYONE, body),
    )
    return await _show(request, await worker.committer.commit(wish), 201)


@router.post(
    "/games/{id}/seats",
    dependencies=RATE_LIMITED,
    **described(Seat, status=201, body=bodies.SeatRequest, problems=(404, 429)),
)
async def take_seat(request: Request, game_id: GameId) -> Response:
    """Take the next seat at a table."""
    body = await _body(request, bodies.SeatRequest)
    claim = await club.claim_seat(request, body.name, body.key or None)
    fields = body.given()
    invitation = fields.pop("invitation", None)
    answer = await _move(request, game_id, commands.Sit(**fields), _ANYONE, body, invitation)
    if answer.secret:
        worker_of(request).remember_seat(game_id, answer.secret, answer.player)
    seat = msgspec.json.encode(Seat(answer.player, answer.secret or ""))
    response = Response(seat, 201, media_type="application/json")
    if claim:
        await club.keep_seat(request, response, claim, game_id, answer.player)
    return response


async def _body(request: Request, kind: type[Body]) -> Body:
    return await read_body(request, kind, worker_of(request).settings.max_body)


def _plan(request: Request, body: NewGame | NewTable, *terms: TableTerms) -> Run:
    settings = body.given()
    for field in TableTerms._fields:
        settings.pop(field, None)
    if "rules" in settings:
        settings["rules"] = _rules(request, settings["rules"])
    run = plan_games(1, *terms, **settings)
    cards = run.plan.setup.rounds * run.plan.cards_per_round
    if cards > (most := worker_of(request).settings.max_cards):
        raise Refusal(
            413,
            f"rounds: this game would deal {cards:,} cards, and this server allows {most:,}. "
            "Ask for fewer rounds or players.",
            field="rounds",
        )
    return run


def _rules(request: Request, given: str | dict[str, Any]) -> Rules:
    """A name is a preset's or one of the operator's, and never a path."""
    offered = worker_of(request).settings.house_rules
    for rules in offered if isinstance(given, str) else ():
        if rules.name.casefold() == str(given).casefold():
            return rules
    try:
        return preset(given) if isinstance(given, str) else load_rules(given)
    except BadInput as error:
        is_named = offered and isinstance(given, str)
        others = (
            f" This server also has {listed(each.name for each in offered)}." if is_named else ""
        )
        raise BadInput(f"rules: {error}{others}", "rules") from None
    except RecursionError:
        raise BadInput("rules: it is nested too deeply.", "rules") from None


def _retry(request: Request, who: str, body: object) -> Retry | None:
    if (key := request.headers.get("idempotency-key")) is None:
        return None
    if not 16 <= len(key) <= 255:
        message = "Idempotency-Key must be random text of 16 to 255 characters."
        raise BadInput(message, "Idempotency-Key")
    scope = f"{request.scope['path']}\n{who}\n{key}".encode()
    return Retry(scope, msgspec.json.encode(body, order="sorted"))


async def _seat_move(
    request: Request, seat: Sitter, kind: type[Body], move: type[commands.PlayerCommand]
) -> Response:
    body = await _body(request, kind)
    made = move(player=seat.player, **body.given())
    answer = await _move(request, seat.game_id, made, f"seat {seat.player}", body)
    return await _show(request, answer, is_brief=True)


async def _move(
    request: Request,
    game_id: int,
    move: commands.Command,
    who: str,
    body: object,
    invitation: str | None = None,
) -> Answer:
    wish = MakeMove(game_id, move, clock.now(), invitation, retry=_retry(request, who, body))
    return await worker_of(request).committer.commit(wish)


async def _show(
    request: Request, answer: Answer, status: int = 200, is_brief: bool = False
) -> Response:
    """A brief answer has only the latest round, where clients have always had to expect that."""
    if "return=seq" in request.headers.get("prefer", "") and not answer.secret:
        return Response(b'{"seq":%d}' % answer.version, status, media_type="application/json")
    house = worker_of(request).house
    game = answer.game or await asyncio.to_thread(house.game_as_answered, answer)
    is_brief &= game.has_brief_answers or "return=minimal" in request.headers.get("prefer", "")
    shown = house.show(game, from_round=-1 if is_brief else 1)
    if answer.secret:
        shown = replace(shown, invitation=answer.secret)
    return Response(msgspec.json.encode(shown), status, media_type="application/json")
