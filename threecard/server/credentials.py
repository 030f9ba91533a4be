"""Who is asking: the operator, a seat, or anyone."""

import hmac
from typing import Annotated, NamedTuple

from fastapi import Depends, Path, Request

from threecard.ledger.records import MAX_NUMBER
from threecard.server.gate import client_address
from threecard.server.guard import is_host
from threecard.server.problems import Refusal
from threecard.server.worker import worker_of

GameId = Annotated[int, Path(alias="id", ge=0, le=MAX_NUMBER, description="The game's number.")]


def _token(request: Request) -> str:
    """A header of our own leaves `Authorization` to a proxy that asks for a password."""
    if token := request.headers.get("threecard-token", "").strip():
        return token
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Refusal(
            401, "This needs a token, sent as Authorization: Bearer TOKEN, or as Threecard-Token."
        )
    return token.strip()


async def _operator(request: Request) -> None:
    if is_host(request):
        return
    expected = worker_of(request).settings.operator_token
    if not hmac.compare_digest(_token(request).encode("latin-1"), expected.encode()):
        raise Refusal(401, "This is not the operator's token.")


class Sitter(NamedTuple):
    game_id: int
    player: int


async def _seat(request: Request, game_id: GameId) -> Sitter:
    seat = await worker_of(request).seat_of(game_id, _token(request))
    if seat is None:
        raise Refusal(401, "This is not the token of a seat at this table.")
    return Sitter(game_id, seat)


async def seat_if_any(request: Request, game_id: int) -> int:
    """0 for a request that has no token."""
    is_bearer = request.headers.get("authorization", "").lower().startswith("bearer ")
    has_token = is_bearer or "threecard-token" in request.headers
    return (await _seat(request, game_id)).player if has_token else 0


async def _anyone(request: Request) -> None:
    worker_of(request).rations.admit_anonymous(client_address(request.scope))


OPERATOR, RATE_LIMITED = [Depends(_operator)], [Depends(_anyone)]
Seated = Annotated[Sitter, Depends(_seat)]
