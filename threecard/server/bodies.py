"""The bodies of requests, and reading them."""

import asyncio
import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import Request
from msgspec import Meta, Struct
from starlette.requests import ClientDisconnect

from threecard.cards import limits
from threecard.errors import BadInput
from threecard.server.problems import Refusal
from threecard.text import excerpt

_READ_SECONDS = 20


def _within(allowed: range) -> Meta:
    return Meta(ge=allowed[0], le=allowed[-1])


Players = Annotated[int, _within(limits.PLAYERS)]
Round = Annotated[int, _within(limits.ROUNDS)]
Name = Annotated[str, Meta(min_length=1, description="1 to 40 characters.", examples=["Ann"])]
Hex = Annotated[str, Meta(pattern="^[0-9a-f]{64}$", description="64 lower-case hex digits.")]


class _Body(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class _GameSettings(_Body, frozen=True, kw_only=True):
    rules: Annotated[
        str | dict[str, Any], Meta(description="A preset's name, or a rules object.")
    ] = "basic"
    hand_size: Annotated[int, _within(limits.HAND_SIZES)] = 3
    decks: Annotated[int, _within(limits.DECKS)] = 1
    jokers: Annotated[int, _within(limits.JOKERS)] = 0
    rounds: Round | Literal["deck"] = 1


class NewGame(_GameSettings, frozen=True, kw_only=True):
    """With neither `seed` nor `deck`, the deck is shuffled by a secret seed."""

    players: Players | list[Name] = 2
    reshuffle: bool = False
    seed: Annotated[
        int | str | None, Meta(description="A whole number from 0, or its decimal text.")
    ] = None
    deck: Annotated[list[str] | None, Meta(description="An exact deck, top first.")] = None


class NewTable(_GameSettings, frozen=True, kw_only=True):
    """`timeout` is the seconds that the table waits after each event, up to the server's own."""

    players: Players = 2
    reshuffle: Annotated[bool, Meta(description="A table always reshuffles.")] = True
    timeout: Annotated[int, _within(limits.TIMEOUTS)] | None = None


class SeatRequest(_Body, frozen=True):
    name: Name


class Commitment(_Body, frozen=True):
    """The SHA-256 of the seed's 64 characters."""

    round: Round
    commitment: Hex


class Reveal(_Body, frozen=True):
    round: Round
    seed: Hex


class VoidRequest(_Body, frozen=True):
    by: Name
    reason: Annotated[str, Meta(min_length=1, description="1 to 500 characters.")]


Body = TypeVar("Body", bound=_Body)


async def read_body(request: Request, kind: type[Body], most_bytes: int) -> Body:
    content = await _read_content(request, most_bytes)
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
    content, declared = b"", request.headers.get("content-length", "0")
    try:
        if int(declared) <= most_bytes:
            async with asyncio.timeout(_READ_SECONDS):
                async for chunk in request.stream():
                    content += chunk
                    if len(content) > most_bytes:
                        break
                else:
                    return content
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "The body did not arrive in time.") from None
    raise Refusal(413, f"The body is larger than this server's limit of {most_bytes:,} bytes.")
