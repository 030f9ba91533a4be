"""The bodies of requests, and reading them."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import Request
from msgspec import Meta, Struct
from msgspec.structs import force_setattr
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from threecard.cards import limits
from threecard.errors import BadInput
from threecard.games.table.settings import ACTIONS, PLAYS
from threecard.server.problems import Refusal
from threecard.server.worker import worker_of
from threecard.text import excerpt


def _within(allowed: range) -> Meta:
    return Meta(ge=allowed[0], le=allowed[-1])


def _hex(digits: int, description: str) -> Meta:
    return Meta(pattern=f"^[0-9a-fA-F]{{{digits}}}$", max_length=digits, description=description)


Players = Annotated[int, Meta(ge=1, le=limits.PLAYERS[-1], description="From 2, in most plays.")]
Round = Annotated[int, _within(limits.ROUNDS)]
Chips = Annotated[int, Meta(ge=0, le=2**53 - 1)]
Name = Annotated[str, Meta(min_length=1, description="1 to 40 characters.", examples=["Ann"])]
Play = Annotated[str, Meta(extra_json_schema={"enum": list(PLAYS)})]
Hex = Annotated[str, _hex(64, "64 hex digits.")]
RulesGiven = Annotated[
    str | dict[str, Any], Meta(description="A name from /api/rules, or a rules object.")
]
Seconds = Annotated[int, _within(limits.TIMEOUTS)]
# A seed is hashed as the text that it is, so its case cannot be mended.
Seed = Annotated[str, Meta(pattern="^[0-9a-f]{64}$", description="64 lower-case hex digits.")]


class RequestBody(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        for field in ("commitment", "key", "salt", "seen", "signature"):
            if value := getattr(self, field, None):
                force_setattr(self, field, value.lower())


class _GameSettings(RequestBody, frozen=True, kw_only=True):
    play: Play | None = None
    rules: RulesGiven | None = None
    hand_size: Annotated[int, _within(limits.HAND_SIZES)] = 3
    decks: Annotated[int, _within(limits.DECKS)] = 1
    jokers: Annotated[int, _within(limits.JOKERS)] = 0
    rounds: Round | Literal["deck"] = 1
    chips: Chips | None = None
    boot: Chips | None = None
    pot_limit: Chips | None = None


class NewGame(_GameSettings, frozen=True, kw_only=True):
    """With neither `seed` nor `deck`, the deck is shuffled by a secret seed."""

    players: Players | list[Name] = 2
    reshuffle: bool = False
    seed: Annotated[
        int | str | None, Meta(description="A whole number from 0, or its decimal text.")
    ] = None
    deck: Annotated[list[str] | str | None, Meta(description="An exact deck, top first.")] = None


class NewTable(_GameSettings, frozen=True, kw_only=True):
    """`timeout` is for a turn, and `deal_timeout` for committing and for revealing."""

    players: Players = 2
    reshuffle: Annotated[bool, Meta(description="A table always reshuffles.")] = True
    timeout: Seconds | None = None
    deal_timeout: Seconds | None = None
    disclose: Literal["end", "round"] | None = None
    rebuys: bool | None = None
    invite_only: bool = False


class _Signed(RequestBody, frozen=True, kw_only=True):
    seen: Annotated[str, _hex(64, "The hash of the last event seen.")] | None = None
    signature: Annotated[str, _hex(128, "From a seat with a key.")] | None = None


class SeatRequest(_Signed, frozen=True, kw_only=True):
    """`play`, if it is given, must be the table's."""

    name: Name
    play: Annotated[str, Meta(max_length=40)] | None = None
    bot: bool = False
    key: Annotated[str, _hex(64, "An Ed25519 public key.")] | None = None
    salt: Annotated[str, _hex(32, "For the name's hash.")] | None = None
    invitation: str | None = None


class Commitment(_Signed, frozen=True, kw_only=True):
    """The SHA-256 of the seed's 64 characters; and against the dealer, the wagers."""

    round: Round
    commitment: Hex
    ante: Chips | None = None
    pair_plus: Chips | None = None


class RevealRequest(_Signed, frozen=True, kw_only=True):
    round: Round
    seed: Seed


class ActRequest(_Signed, frozen=True, kw_only=True):
    """`turn` must be the present one, except for `look`."""

    round: Round
    turn: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    action: Annotated[str, Meta(extra_json_schema={"enum": list(ACTIONS)})]


class LeaveRequest(_Signed, frozen=True, kw_only=True):
    round: Round | None = None


class RoundRequest(_Signed, frozen=True, kw_only=True):
    round: Round


class NoBody(RequestBody, frozen=True):
    pass


class BotsRequest(RequestBody, frozen=True):
    count: Annotated[int, Meta(ge=1, le=limits.PLAYERS[-1])]


class RemoveRequest(RequestBody, frozen=True):
    player: Annotated[int, Meta(ge=1, le=2**31)]


class RulesRequest(RequestBody, frozen=True):
    rules: RulesGiven


class VoidRequest(RequestBody, frozen=True):
    by: Name
    reason: Annotated[str, Meta(min_length=1, description="1 to 500 characters.")]


Body = TypeVar("Body", bound=RequestBody)


async def read_body(request: Request, kind: type[Body]) -> Body:
    content = await _read_content(request, worker_of(request).settings.max_body)
    # Passed over, ?seed=7 would store another game than the one that was asked for.
    for field in request.query_params if request.scope["query_string"] else ():
        if field in kind.__struct_fields__ and f'"{field}"'.encode() not in content:
            raise BadInput(f"{field}: it belongs in the JSON body, not in the query.", field)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    # Other websites can make a browser send forms and plain text, but not JSON.
    if content and media_type != "application/json":
        raise Refusal(415, "Send the body as JSON, with Content-Type: application/json.")
    try:
        return msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf") or b"{}", type=kind)
    except msgspec.ValidationError as error:
        named = re.search(r"at `\$\.(\w+)|field `(.{1,60})`$", str(error))
        field = excerpt(named[1] or named[2]) if named else "body"
        raise BadInput(
            f"{field}: {excerpt(str(error).partition(' - at `')[0], 200)}.", field
        ) from None
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise BadInput("body: it is not valid JSON in UTF-8.", "body") from None


async def _read_content(request: Request, most_bytes: int) -> bytes:
    """Starlette keeps to the limit, but its own refusal would not be problem details."""
    content = []

    async def read(scope: Scope, receive: Receive, _: Send) -> None:
        content.append(await Request(scope, receive).body())

    async def refuse(_: Message) -> None:
        raise Refusal(413, f"The body is larger than this server's limit of {most_bytes:,} bytes.")

    try:
        await RequestBodyLimitMiddleware(read, most_bytes)(request.scope, request.receive, refuse)
    except ClientDisconnect:
        raise Refusal(408, "The body did not arrive.") from None
    return content[0]
