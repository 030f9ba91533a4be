"""Who is asking: the operator, a table's host, a seat, someone invited, or anyone."""

import asyncio
from typing import Annotated

from fastapi import Depends, Path, Request

from threecard.house.tables.requests import Access
from threecard.ledger.records import MAX_NUMBER
from threecard.server.gate import client_address
from threecard.server.guard import is_operator, token_of
from threecard.server.problems import Refusal
from threecard.server.worker import worker_of

GameId = Annotated[int, Path(alias="id", ge=0, le=MAX_NUMBER, description="The game's number.")]


def lacks_token(request: Request, whose: str) -> Refusal:
    if token_of(request):
        return Refusal(401, f"This is not {whose}.")
    return Refusal(401, f"This needs {whose}, as Authorization: Bearer TOKEN or Threecard-Token.")


async def access_of(request: Request, game_id: int) -> Access:
    token = token_of(request)
    return await worker_of(request).access(game_id, token) if token else Access()


async def seat_of(request: Request, game_id: int) -> int:
    if player := (await access_of(request, game_id)).player:
        return player
    raise lacks_token(request, "the token of a seat at this table")


def lists_invite_only(request: Request) -> bool:
    """At a private house, everyone who can ask is a member."""
    return worker_of(request).settings.private or is_operator(request)


async def _sees_names(request: Request, game_id: GameId, invitation: str = "") -> bool:
    worker = worker_of(request)
    return (
        lists_invite_only(request)
        or any(await access_of(request, game_id))
        or (bool(invitation) and (await worker.access(game_id, invitation)).is_invited)
        or not await asyncio.to_thread(worker.house.is_invite_only, game_id)
    )


async def _operator(request: Request) -> None:
    if not is_operator(request):
        raise lacks_token(request, "the operator's token")


async def _table_host(request: Request, game_id: GameId) -> None:
    if not (is_operator(request) or (await access_of(request, game_id)).is_host):
        raise lacks_token(request, "the table's host_token or the operator's token")


async def _anyone(request: Request) -> None:
    worker_of(request).rations.admit_anonymous(client_address(request.scope))


OPERATOR, TABLE_HOST = [Depends(_operator)], [Depends(_table_host)]
RATE_LIMITED = [Depends(_anyone)]
SeesNames = Annotated[bool, Depends(_sees_names)]
