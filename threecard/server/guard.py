"""The guard of a private house. It stands before the router, so it covers every route."""

import asyncio
import hmac
import html
import time
from http import HTTPStatus
from typing import NamedTuple

import msgspec
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threecard.house.club import OLD_LINK, SIGNED_IN, MemberRow
from threecard.house.passes import Pass
from threecard.server.gate import client_address
from threecard.server.problems import Refusal, problem_response
from threecard.server.settings import ServerSettings
from threecard.server.worker import worker_of

HEADER = "Threecard-Pass"

# All that a stranger may GET. None of it holds a name or a game.
_OPEN = {
    *("/", "/verify.html", "/docs", "/openapi.json"),
    *("/healthz", "/api/key", "/api/checkpoint", "/api/consistency"),
}
_OPEN_FOLDERS = ("/static/", "/docs-assets/")
_AT_THE_DOOR = {("GET", "/api/club"), ("POST", "/api/enter")}
_ROLES = ("waiting", "auditor", "guest", "member", "host")  # Each may do more than the last.
_ROLE_OF = {"device": "waiting", "join": "guest", **dict.fromkeys(SIGNED_IN, "member")}
_WRONG_SECRETS, _ONCE = RateLimitItemPerMinute(20), RateLimitItemPerMinute(1)
_RECHECK_SECONDS = 1
_MEMBERS_ONLY = "This house is for its members. Ask its host for the invitation link."
_IN_WORDS = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="dark light">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>threecard</title>
<main><h1>This page cannot be shown</h1><p>{}</p></main></html>
"""


class Visitor(NamedTuple):
    """The passes that a request has shown: a link's in its header, and a cookie."""

    link: Pass | None = None
    cookie: Pass | None = None
    is_operator: bool = False

    @property
    def role(self) -> str | None:
        roles = [_role_of(each) for each in (self.link, self.cookie) if each]
        return "host" if self.is_operator else max(roles, key=_ROLES.index, default=None)

    @property
    def signed_in(self) -> MemberRow | None:
        """Whose cookie it has."""
        return _proven_by(self.cookie)

    @property
    def member(self) -> MemberRow | None:
        return _proven_by(self.link) or self.signed_in

    @property
    def is_invited(self) -> bool:
        """Whether it may make a new member."""
        return self.is_operator or bool(self.link and self.link.kind in ("join", "host"))


def _role_of(shown: Pass) -> str:
    role = _ROLE_OF.get(shown.kind, shown.kind)
    return "host" if role == "member" and shown.member and shown.member.is_host else role


def _proven_by(shown: Pass | None) -> MemberRow | None:
    return shown.member if shown and _role_of(shown) != "waiting" else None


def visitor_of(request: Request) -> Visitor:
    """At a public house, everyone is no one in particular."""
    visitor: Visitor = request.scope.get("visitor", Visitor())
    return visitor


def is_host(request: Request) -> bool:
    return visitor_of(request).role == "host"


def is_operator(request: Request) -> bool:
    """A private house's host is its operator."""
    is_private = worker_of(request).settings.private
    return is_host(request) if is_private else _has_operators_token(request)


def _has_operators_token(request: Request) -> bool:
    expected = worker_of(request).settings.operator_token.encode()
    return hmac.compare_digest(token_of(request).encode("latin-1"), expected)


def token_of(request: Request) -> str:
    """A header of our own leaves `Authorization` to a proxy that asks for a password."""
    if token := request.headers.get("threecard-token", "").strip():
        return token
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def refusal_for(scope: Scope, error: Exception) -> Response:
    """A problem's details, or for a person who has followed a link, a page in words."""
    problem = problem_response(error)
    if "text/html" not in Request(scope).headers.get("accept", ""):
        return problem
    detail = msgspec.json.decode(problem.body)["detail"]
    return HTMLResponse(_IN_WORDS.format(html.escape(detail)), problem.status_code)


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings
        self._tries = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_a_read, path = scope["method"] == "GET", scope["path"]
        if not self._settings.private or (
            is_a_read and (path in _OPEN or path.startswith(_OPEN_FOLDERS))
        ):
            await self._app(scope, receive, send)
            return
        request = Request(scope)

        async def counted(message: Message) -> None:
            if message.get("status") in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                self._count_try(request, token_of(request))
            await send(message)

        try:
            scope["visitor"] = await self._admit(request)
        except Refusal as refusal:
            await refusal_for(scope, refusal)(scope, receive, counted)
        else:
            answer = self._while_admitted(request, receive, counted) if is_a_read else counted
            await self._app(scope, receive, answer)

    async def _admit(self, request: Request) -> Visitor:
        visitor = await self._identify(request)
        if visitor.role is None:
            is_a_link = HEADER in request.headers
            raise Refusal(401, OLD_LINK if is_a_link else _MEMBERS_ONLY, field="link")
        if (request.method, request.scope["path"]) in _AT_THE_DOOR:
            return visitor
        if visitor.role == "waiting":
            raise Refusal(401, _MEMBERS_ONLY, field="link")
        if visitor.role == "auditor" and request.method != "GET":
            raise Refusal(403, "An auditor's link only reads.", field="link")
        return visitor

    async def _identify(self, request: Request) -> Visitor:
        address = client_address(request.scope)
        secrets, passes = await asyncio.to_thread(_passes_shown, request)
        if not self._tries.test(_WRONG_SECRETS, address):
            # One guesser must not shut out the members who share its address.
            if (cookie := passes[1]) and cookie.kind in SIGNED_IN:
                return Visitor(cookie=cookie)
            raise Refusal(429, "Too many wrong links came from this address. Wait a minute.", 60)
        visitor = Visitor(*passes, _has_operators_token(request))
        for secret, found in zip(secrets, passes, strict=True):
            if not found:
                self._count_try(request, secret)
        # A table's own tokens are judged by its routes, and counted if they are refused.
        if not (visitor.is_operator or request.scope["path"].startswith("/api/games/")):
            self._count_try(request, token_of(request))
        return visitor

    def _count_try(self, request: Request, wrong: str) -> None:
        """A page that keeps sending its old cookie has made only one try."""
        address = client_address(request.scope)
        if wrong and self._tries.hit(_ONCE, address, str(hash(wrong))):
            self._tries.hit(_WRONG_SECRETS, address)

    def _while_admitted(self, request: Request, receive: Receive, send: Send) -> Send:
        """Keeps an answer out of caches, and ends a stream or a long poll whose pass has gone."""
        checked_at, has_ended = time.monotonic(), False

        async def send_if_admitted(message: Message) -> None:
            nonlocal checked_at, has_ended
            is_start = message["type"] == "http.response.start"
            if not has_ended and time.monotonic() > checked_at + _RECHECK_SECONDS:
                try:
                    await self._admit(request)
                except Refusal as refusal:
                    has_ended = True
                    if is_start:
                        await problem_response(refusal)(request.scope, receive, send)
                    else:
                        await send({"type": "http.response.body"})
                checked_at = time.monotonic()
            if is_start and message["status"] == HTTPStatus.OK:
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            if not has_ended:
                await send(message)

        return send_if_admitted


def _passes_shown(request: Request) -> tuple[list[str], tuple[Pass | None, Pass | None]]:
    """The secrets in the header and the cookie, and what each turns out to be.

    Without either it needs no store, so the operator can read the metrics while that is down.
    """
    club = worker_of(request).house.club
    cookie = request.cookies.get(club.cookie_name, "") if request.cookies else ""
    secrets = [request.headers.get(HEADER, ""), cookie]
    by_link, by_cookie = club.passes(secrets) if any(secrets) else (None, None)
    return secrets, (by_link, by_cookie)
