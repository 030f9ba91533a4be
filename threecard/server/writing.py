"""The routes that write. Each turns its body into a request, and answers only after the commit."""

import asyncio
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from msgspec import UNSET
from msgspec.structs import asdict, replace

from threecard.cards.rules import PRESETS, Rules
from threecard.cards.rules_file import load_rules, preset
from threecard.errors import BadInput, Conflict
from threecard.games import commands
from threecard.games.commands import Command, PlayerCommand
from threecard.games.plans import Plan, Settings, TablePlan
from threecard.games.table.game import TableGame
from threecard.games.views import StoredGame
from threecard.house import clock
from threecard.house.plans import TableTerms, plan_games
from threecard.house.tables import requests
from threecard.house.tables.requests import Answer, MakeMove, OpenTable, Retry, SeatBots, StoreGame
from threecard.results import Seat
from threecard.server import bodies, club, credentials
from threecard.server.bodies import Body, NewGame, NewTable, NoBody, RequestBody, read_body
from threecard.server.credentials import OPERATOR, RATE_LIMITED, TABLE_HOST, GameId
from threecard.server.gate import client_address
from threecard.server.guard import is_operator
from threecard.server.openapi import described
from threecard.server.problems import Refusal
from threecard.server.worker import worker_of
from threecard.text import listed

router = APIRouter(prefix="/api", default_response_class=Response)

_IN_A_ROUND = (commands.Reveal, commands.Act, commands.Leave)
_LONGER_AMONG_FRIENDS = 12  # Their table outlasts a dinner: by default it waits six hours.


def _for_a_seat(route: str, kind: type[Body], command: type[PlayerCommand], summary: str) -> None:
    async def move(request: Request, game_id: GameId) -> Response:
        player, body = await credentials.seat_of(request, game_id), await read_body(request, kind)
        write = MakeMove(game_id, command(player=player, **asdict(body)), clock.now())
        answer = await _commit(request, write, f"seat {player}", body)
        if "return=seq" in request.headers.get("prefer", ""):
            return Response(b'{"seq":%d}' % answer.version, media_type="application/json")
        return await _show(request, answer, from_round=-1)

    description = described(StoredGame, body=kind, token="seat", problems=(404,))
    router.post(f"/games/{{id}}/{route}", name=route, summary=summary, **description)(move)


def _for_the_host(route: str, kind: type[Body], command: type[Command], summary: str) -> None:
    async def call(request: Request, game_id: GameId) -> Response:
        fields = asdict(body := await read_body(request, kind))
        if "rules" in fields:
            fields["rules"] = _rules(request, fields["rules"])
        write = MakeMove(game_id, command(**fields), clock.now())
        answer = await _commit(request, write, "host", body)
        return await _show(request, answer, from_round=1 if route == "close" else -1)

    description = described(StoredGame, body=kind, token="host", problems=(404,))
    path = f"/games/{{id}}/{route}"
    router.post(path, name=route, summary=summary, dependencies=TABLE_HOST, **description)(call)


_for_a_seat("act", bodies.ActRequest, commands.Act, "Take one of the seat's options")
_for_a_seat("commit", bodies.Commitment, commands.Commit, "Commit to this round's seed")
_for_a_seat("reveal", bodies.RevealRequest, commands.Reveal, "Reveal it, once all have committed")
_for_a_seat("leave", bodies.LeaveRequest, commands.Leave, "Give up the seat, and any hand in play")
_for_a_seat("buy", bodies.RoundRequest, commands.Buy, "Top up to the starting chips")
_for_a_seat("return", bodies.RoundRequest, commands.Return, "Come back to the seat and its chips")
_for_a_seat("sit-out", bodies.RoundRequest, commands.SitOut, "Have no one wait for this seat")
_for_the_host("close", NoBody, commands.Close, "End the table after the round in play")
_for_the_host("bots", bodies.BotsRequest, SeatBots, "Seat some of the house's bots")
_for_the_host("pause", NoBody, commands.Pause, "Stop the clocks; moves are still taken")
_for_the_host("resume", NoBody, commands.Resume, "Start the clocks again, in full")
_for_the_host("remove", bodies.RemoveRequest, commands.Remove, "Remove a seat after its round")
_for_the_host("rules", bodies.RulesRequest, commands.ChangeRules, "Set the next rounds' rules")


def _by_operator(body: type, **more: Any) -> dict[str, Any]:
    return described(StoredGame, body=body, token="operator", **more) | {"dependencies": OPERATOR}


@router.post("/games", **_by_operator(NewGame, status=201))
async def new_game(request: Request) -> Response:
    """Play a game away from a table and store it."""
    body = await read_body(request, NewGame)
    try:
        run = plan_games(**_settings(request, body))
        _check_cards(request, run.plan)
        started = run.play()
    except BadInput as error:
        # Cards are read in many places, so their errors alone name no setting.
        raise error if error.field else BadInput(f"deck: {error}", "deck") from None
    return await _show(request, await _commit(request, StoreGame(started), "operator", body), 201)


@router.post("/games/{id}/void", **_by_operator(bodies.VoidRequest, problems=(404,)))
async def void(request: Request, game_id: GameId) -> Response:
    """Append a correction to a game that is over."""
    body = await read_body(request, bodies.VoidRequest)
    write = MakeMove(game_id, commands.VoidGame(**asdict(body)), clock.now())
    return await _show(request, await _commit(request, write, "operator", body))


@router.post(
    "/tables", dependencies=RATE_LIMITED, **described(StoredGame, status=201, body=NewTable)
)
async def open_table(request: Request) -> Response:
    """Open a table. The answer has its `host_token` and any `invitation`, which are shown once."""
    body, server = await read_body(request, NewTable), worker_of(request).settings
    if not body.reshuffle:
        raise BadInput("reshuffle: a table shuffles before every round.", "reshuffle")
    for field in ("timeout", "deal_timeout"):
        if (getattr(body, field) or 0) > server.table_timeout:
            raise BadInput(f"{field}: this server allows up to {server.table_timeout}.", field)
    is_among_friends = body.invite_only or server.private
    settings = _settings(request, body)
    settings["timeout"] = body.timeout or server.table_timeout
    settings["wait"] = min(
        server.table_wait * (_LONGER_AMONG_FRIENDS if is_among_friends else 1), 2**31 - 1
    )
    terms = TableTerms(*map(settings.pop, TableTerms._fields))
    plan = plan_games(1, terms, **settings).plan
    assert isinstance(plan, TablePlan)
    if not is_among_friends:
        _check_cards(request, plan)
    return await _open(request, plan, body)


@router.post(
    "/games/{id}/rematch",
    dependencies=RATE_LIMITED,
    **described(StoredGame, status=201, body=NoBody, token="seat", problems=(404,)),
)
async def rematch(request: Request, game_id: GameId) -> Response:
    """For a seat or the host of a table that is over: the one table that follows it."""
    access = await credentials.access_of(request, game_id)
    if not (access.player or access.is_host or is_operator(request)):
        raise credentials.lacks_token(request, "the token of this table's host or of a seat")
    body = await read_body(request, NoBody)
    old = await asyncio.to_thread(worker_of(request).house.current, game_id)
    if not (isinstance(old, TableGame) and old.setup.table and old.status != "open"):
        raise Conflict("Only a table that is over can have a rematch.")
    given = {field: value for field, value in asdict(old.setup).items() if value is not UNSET}
    settings = Settings._make(map(given.get, Settings._fields))
    return await _open(request, TablePlan(settings._replace(rules=old.rules)), body, old)


@router.post(
    "/games/{id}/seats",
    dependencies=RATE_LIMITED,
    **described(Seat, status=201, body=bodies.SeatRequest, problems=(404,)),
)
async def take_seat(request: Request, game_id: GameId) -> Response:
    """Take the next seat at a table."""
    body = await read_body(request, bodies.SeatRequest)
    claim, fields = await club.claim_seat(request, body.name, body.key), asdict(body)
    del fields["invitation"]
    sit = commands.Sit(**fields, owns_name=bool(claim and claim.member))
    address = client_address(request.scope) if worker_of(request).settings.rate_limit else None
    move = MakeMove(game_id, sit, clock.now(), body.invitation, address)
    answer = await _commit(request, move, "anyone", body)
    seat = msgspec.json.encode(Seat(answer.player, answer.secret or ""))
    response = Response(seat, 201, media_type="application/json")
    if claim:
        await club.keep_seat(request, response, claim, game_id, answer.player)
    return response


def _settings(request: Request, body: NewGame | NewTable) -> dict[str, Any]:
    return asdict(body) | {"rules": None if body.rules is None else _rules(request, body.rules)}


def _check_cards(request: Request, plan: Plan) -> None:
    cards = plan.setup.rounds * plan.cards_per_round
    if cards > (most := worker_of(request).settings.max_cards):
        raise Refusal(
            413,
            f"rounds: this game would deal {cards:,} cards, and this server allows {most:,}. "
            "Ask for fewer rounds or players, or make the table invite-only.",
            field="rounds",
        )


def _rules(request: Request, given: str | dict[str, Any]) -> Rules:
    """A name is a preset's or one of the operator's, and never a path."""
    offered = worker_of(request).settings.house_rules
    for rules in offered if isinstance(given, str) else ():
        if rules.name.casefold() == str(given).casefold():
            return rules
    try:
        rules = preset(given) if isinstance(given, str) else load_rules(given)
    except BadInput as error:
        names = [each.name for each in offered if isinstance(given, str)]
        others = f" This server also has {listed(names)}." if names else ""
        raise BadInput(f"rules: {error}{others}", "rules") from None
    except RecursionError:
        raise BadInput("rules: it is nested too deeply.", "rules") from None
    # The name is hashed into the log, where a visitor's words could never be erased.
    may_keep_name = rules in (*PRESETS.values(), *offered) or is_operator(request)
    return rules if may_keep_name else replace(rules, name="custom")


async def _open(
    request: Request, plan: TablePlan, body: RequestBody, rematch_of: TableGame | None = None
) -> Response:
    worker, address = worker_of(request), client_address(request.scope)
    most = worker.settings.max_tables
    opening = OpenTable(plan, address, most, worker.share_of(most), rematch_of)
    return await _show(request, await _commit(request, opening, "anyone", body), 201)


async def _commit(request: Request, write: requests.Request, who: str, body: RequestBody) -> Answer:
    """`who` keeps one caller's idempotency keys apart from another's."""
    if (key := request.headers.get("idempotency-key")) is not None:
        if not 16 <= len(key) <= 255:
            message = "Idempotency-Key must be random text of 16 to 255 characters."
            raise BadInput(message, "Idempotency-Key")
        scope = f"{request.scope['path']}\n{who}\n{key}".encode()
        write = replace(write, retry=Retry(scope, msgspec.json.encode(body, order="sorted")))
    worker, address = worker_of(request), client_address(request.scope)
    if not worker.settings.rate_limit or is_operator(request):
        return await worker.committer.commit(write)
    is_in_a_round = isinstance(write, MakeMove) and isinstance(write.move, _IN_A_ROUND)
    await worker.rations.wait_to_append(address, is_in_a_round)
    answer = await worker.committer.commit(write)
    worker.rations.count_events(address, answer.events)
    return answer


async def _show(
    request: Request, answer: Answer, status: int = 200, from_round: int = 1
) -> Response:
    house = worker_of(request).house
    game = answer.game or await asyncio.to_thread(house.game_as_answered, answer)
    shown = house.show(game, from_round)
    shown = replace(shown, invitation=answer.secret, host_token=answer.host_token)
    return Response(msgspec.json.encode(shown), status, media_type="application/json")
