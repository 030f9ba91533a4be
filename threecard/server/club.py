"""The routes of a private house: coming in, links, members and standings."""

import asyncio
import csv
import io
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import segno
from fastapi import APIRouter, Depends, Path, Request, Response
from msgspec import Meta, Struct

from threecard.errors import NotFound
from threecard.house.club import Club, Member, MemberStanding, NotAllowed, SeatClaim, link_to
from threecard.ledger.records import MAX_NUMBER
from threecard.server.bodies import Name, RequestBody, read_body
from threecard.server.credentials import RATE_LIMITED
from threecard.server.guard import HEADER, is_host, visitor_of
from threecard.server.openapi import described
from threecard.server.problems import Refusal
from threecard.server.worker import worker_of
from threecard.text import csv_cell

router = APIRouter(prefix="/api", default_response_class=Response)

Answer = TypeVar("Answer")
MemberId = Annotated[int, Path(alias="id", ge=0, le=MAX_NUMBER, description="From /api/members.")]

_COOKIE_SECONDS = 400 * 24 * 60 * 60  # The most that browsers allow. Each visit renews it.


class Membership(Struct, frozen=True):
    """`number` is for the host to check, while the role is `waiting`."""

    private: bool
    role: Literal["visitor", "waiting", "auditor", "guest", "member", "host"]
    name: str | None = None
    number: str | None = None


class Link(Struct, frozen=True):
    """`qr` is its QR code, row by row, with 1 for dark."""

    link: str
    qr: list[str]


class EnterRequest(RequestBody, frozen=True, kw_only=True):
    """With `returning`, the name is a member's. By the invitation, the host must then agree."""

    name: Name | None = None
    returning: bool = False


class AddressRequest(RequestBody, frozen=True, kw_only=True):
    """`address` is where the link leads. By default, it is the one that `serve` printed."""

    address: Annotated[str, Meta(pattern="^https?://[!-~]+$", max_length=300)] | None = None


class LinkRequest(AddressRequest, frozen=True, kw_only=True):
    """`device` and `member` are always new. The club's links are new only with `change`."""

    kind: Literal["join", "auditor", "device", "member"]
    change: bool = False


class AdmitRequest(RequestBody, frozen=True, kw_only=True):
    number: Annotated[str, Meta(pattern="^[0-9]{4}$")]


def _club(request: Request) -> Club:
    worker = worker_of(request)
    if not worker.settings.private:
        raise NotFound("This house is public, so it has no members.")
    return worker.house.club


async def _require_host(request: Request) -> None:
    _club(request)
    if not is_host(request):
        raise Refusal(403, "Only the club's host can do this.")


def _route(answer: Any, *, for_host: bool = False, **more: Any) -> dict[str, Any]:
    checks = [Depends(_require_host)] if for_host else RATE_LIMITED if "body" in more else []
    return described(answer, problems=(401, 404), **more) | {"dependencies": checks}


async def _ask(call: Callable[..., Answer], *arguments: object) -> Answer:
    try:
        return await asyncio.to_thread(call, *arguments)
    except NotAllowed as error:
        status = 401 if error.field == "link" else 403
        raise Refusal(status, str(error), field=error.field) from None


def _json(value: object) -> Response:
    headers = {"Cache-Control": "no-store"}
    return Response(msgspec.json.encode(value), headers=headers, media_type="application/json")


def _set_cookie(request: Request, response: Response, secret: str) -> None:
    """Safari deletes what a script has stored after a week away, but not a server's cookie."""
    response.set_cookie(
        _club(request).cookie_name,
        secret,
        max_age=_COOKIE_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )


async def _link(request: Request, body: AddressRequest, kind: str, secret: str) -> Response:
    link = link_to(body.address or await _ask(_club(request).address), kind, secret)
    rows = segno.make(link, micro=False).matrix
    return _json(Link(link, ["".join(map(str, row)) for row in rows]))


@router.get("/club", **_route(Membership))
async def membership(request: Request) -> Response:
    """Whether the house is for members only, and who is asking."""
    if not worker_of(request).settings.private:
        return _json(Membership(False, "visitor"))
    visitor = visitor_of(request)
    name, cookie = visitor.member and visitor.member.name, visitor.cookie
    number = cookie.number if cookie and cookie.kind == "waiting" else None
    response = _json(Membership(True, visitor.role, name, number))  # type: ignore[arg-type]
    if cookie:
        _set_cookie(request, response, request.cookies[_club(request).cookie_name])
    return response


@router.post("/enter", **_route(dict[str, str], body=EnterRequest))
async def enter(request: Request) -> Response:
    """Swap the link in `Threecard-Pass` for a cookie. An invitation also needs a name."""
    club, body = _club(request), await read_body(request, EnterRequest)
    secret, present = request.headers.get(HEADER, ""), visitor_of(request).signed_in
    response = _json({"status": "ok"})
    if cookie := await _ask(club.enter, secret, present, body.name, body.returning):
        _set_cookie(request, response, cookie)
    return response


@router.post("/links", **_route(Link, body=LinkRequest))
async def get_link(request: Request) -> Response:
    """For a member, a `device` or `member` link. For the host, also `join` and `auditor`."""
    club, body = _club(request), await read_body(request, LinkRequest)
    if body.kind in ("join", "auditor"):
        await _require_host(request)
        secret = await _ask(club.club_link, body.kind, body.change)
    elif member := visitor_of(request).member:
        secret = await _ask(club.member_link, member.member_id, body.kind)
    else:
        raise Refusal(403, "Only a member has links of their own.")
    return await _link(request, body, body.kind, secret)


@router.get("/members", **_route(list[Member], for_host=True))
def list_members(request: Request) -> Response:
    """For the host: every member, and the devices that wait to be let in."""
    return _json(_club(request).members())


@router.post("/members/{id}/reissue", **_route(Link, for_host=True, body=AddressRequest))
async def reissue(request: Request, member_id: MemberId) -> Response:
    """Sign a member out everywhere, and give a link for a new device. It undoes a removal."""
    body = await read_body(request, AddressRequest)
    return await _link(request, body, "device", await _ask(_club(request).reissue, member_id))


@router.post("/members/{id}/remove", **_route(Link, for_host=True, body=AddressRequest))
async def remove_member(request: Request, member_id: MemberId) -> Response:
    """Shut a member out. The answer is the new invitation, since they have seen the old one."""
    body = await read_body(request, AddressRequest)
    return await _link(request, body, "join", await _ask(_club(request).remove, member_id))


@router.post("/members/{id}/admit", **_route(dict[str, str], for_host=True, body=AdmitRequest))
async def admit(request: Request, member_id: MemberId) -> Response:
    """Let in the device that is waiting under this number."""
    await _ask(_club(request).admit, member_id, (await read_body(request, AdmitRequest)).number)
    return _json({"status": "ok"})


@router.get("/standings", **_route(list[MemberStanding]))
def standings(request: Request, since: str | None = None, until: str | None = None) -> Response:
    """Chips bought and the net result by member, at the tables opened in this period."""
    return _json(_club(request).standings(since, until))


@router.get("/standings.csv", **_route(str, media_type="text/csv"))
def standings_csv(request: Request, since: str | None = None, until: str | None = None) -> Response:
    """The standings, for a spreadsheet."""
    rows = (
        map(csv_cell, msgspec.structs.astuple(s)) for s in _club(request).standings(since, until)
    )
    content = io.StringIO()
    csv.writer(content).writerows([MemberStanding.__struct_fields__, *rows])
    headers = {"Content-Disposition": 'attachment; filename="standings.csv"'}
    return Response(content.getvalue(), headers=headers, media_type="text/csv")


async def claim_seat(request: Request, name: str, key: str | None) -> SeatClaim | None:
    """A public house has no claims."""
    if not worker_of(request).settings.private:
        return None
    visitor = visitor_of(request)
    return await _ask(_club(request).claim_seat, visitor.member, visitor.is_invited, name, key)


async def keep_seat(
    request: Request, response: Response, claim: SeatClaim, game_id: int, player: int
) -> None:
    """Call it before giving out the seat's token, so that no seat plays without being counted."""
    sign_in = claim.member is None or claim.member != visitor_of(request).signed_in
    if cookie := await _ask(_club(request).keep_seat, claim, game_id, player, sign_in):
        _set_cookie(request, response, cookie)
