"""Around every request: the gate, proxies' paths, CORS, HEAD, headers, metrics and the log."""

import asyncio
import logging
import time
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import urlsplit

from prometheus_client import Counter, Histogram
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threecard.server import metrics
from threecard.server.gate import check_source
from threecard.server.guard import refusal_for
from threecard.server.problems import Refusal, problem_response
from threecard.server.settings import ServerSettings
from threecard.text import excerpt

logger = logging.getLogger("threecard.server")

_METHODS = ("GET", "HEAD", "POST", "OPTIONS")
_STRICT = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    b"require-trusted-types-for 'script'"
)
# Swagger UI starts from an inline script.
_FOR_DOCS = b"default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_UNLESS_THE_ROUTE_SAYS = (b"cache-control", b"no-cache")


@lru_cache(maxsize=1024)
def _meters(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return metrics.REQUESTS.labels(method, route, status), metrics.LATENCY.labels(route)


def _ending_at_the_head(send: Send) -> Send:
    """A stream takes the early end for a reader who has gone."""

    async def send_head(message: Message) -> None:
        if message["type"] == "http.response.start":
            await send(message)
            await send({"type": "http.response.body"})

    return send_head


class Middleware:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, has_answered, method = time.perf_counter(), False, scope["method"]
        if method == "HEAD":
            # A copy, since uvicorn goes by the original to leave the body out.
            scope, send = {**scope, "method": "GET"}, _ending_at_the_head(send)

        async def send_with_headers(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                policy = _FOR_DOCS if scope["path"] == "/docs" else _STRICT
                own = message.get("headers", ())
                message["headers"] = [*own, *_HEADERS, (b"content-security-policy", policy)]
                if all(name != b"cache-control" for name, _ in own):
                    message["headers"].append(_UNLESS_THE_ROUTE_SAYS)
                if message["status"] == HTTPStatus.TEMPORARY_REDIRECT:
                    _make_redirect_relative(scope, message)
                self._record(scope, method, message["status"], time.perf_counter() - began)
            await send(message)

        try:
            check_source(scope, self._settings)
            await self._app(scope, receive, send_with_headers)
        except asyncio.CancelledError:
            # The server is stopping and has waited long enough, which uvicorn would log as a bug.
            if not has_answered:
                stopping = problem_response(Refusal(503, "The server is stopping. Try again.", 1))
                await stopping(scope, receive, send_with_headers)
        except Exception as error:
            if has_answered:
                raise
            await refusal_for(scope, error)(scope, receive, send_with_headers)

    def _record(self, scope: Scope, method: str, status: int, seconds: float) -> None:
        method = method if method in _METHODS else "other"
        requests, latency = _meters(method, getattr(scope.get("route"), "path", "other"), status)
        requests.inc()
        latency.observe(seconds)
        if self._settings.request_log:
            # Queries, headers and bodies are left out: they may hold seeds and tokens.
            address, path = excerpt((scope["client"] or "-")[0]), excerpt(scope["path"])
            logger.info("%s %s %s %d %.1fms", address, method, path, status, seconds * 1000)


def open_to(origins: tuple[str, ...], app: ASGIApp) -> ASGIApp:
    if not origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=origins,
        allow_methods=("GET", "HEAD", "POST"),
        allow_headers=(
            "Authorization",
            "Threecard-Token",
            "Threecard-Pass",
            "Prefer",
            "Idempotency-Key",
            "Last-Event-ID",
        ),
        expose_headers=("Link", "Retry-After", "Date", "Content-Disposition"),
        allow_private_network=True,
    )


def next_link(request: Request, query: str) -> str:
    """A proxy may have a prefix that we cannot see, and only a relative link keeps that."""
    signs = ("forwarded", "via", "x-forwarded-for", "x-forwarded-proto", "x-real-ip")
    is_marked = request.scope.get("had_prefix") or any(sign in request.headers for sign in signs)
    # nginx adds no header unless it is told to, but then it speaks HTTP/1.0.
    is_proxied = is_marked or request.scope["http_version"] == "1.0"
    return f'<{"" if is_proxied else request.scope["path"]}?{query}>; rel="next"'


class UnderPrefix:
    """Takes a path with or without the prefix, since some proxies strip it and some do not."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._prefix and scope["path"] == self._prefix:
            # The page's addresses are relative to the slash.
            await RedirectResponse(f"./{self._prefix.rpartition('/')[2]}/")(scope, receive, send)
            return
        if self._prefix and scope["path"].startswith(f"{self._prefix}/"):
            scope["path"], scope["had_prefix"] = scope["path"].removeprefix(self._prefix), True
            scope["raw_path"] = scope["raw_path"].removeprefix(self._prefix.encode())
        await self._app(scope, receive, send)


def _make_redirect_relative(scope: Scope, start: Message) -> None:
    """The router names the host, scheme and path that it sees, which may not be the visitor's."""
    headers = MutableHeaders(scope=start)
    if (target := urlsplit(headers.get("location", ""))).netloc:
        to_root = "../" * (scope["raw_path"].count(b"/") - 1) or "./"
        query = f"?{target.query}" if target.query else ""
        headers["location"] = f"{to_root}{target.path.lstrip('/')}{query}"
