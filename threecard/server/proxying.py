"""Being reached from elsewhere: under a proxy's path, or from the pages of another website."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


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


def is_proxied(request: Request) -> bool:
    """nginx adds no header unless it is told to, but then it speaks HTTP/1.0."""
    signs = ("forwarded", "via", "x-forwarded-for", "x-forwarded-proto", "x-real-ip")
    is_marked = request.scope.get("had_prefix") or any(sign in request.headers for sign in signs)
    return bool(is_marked) or request.scope["http_version"] == "1.0"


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


def make_redirect_relative(scope: Scope, start: Message) -> None:
    """The router names the host, scheme and path that it sees, which may not be the visitor's."""
    headers = MutableHeaders(scope=start)
    if (target := urlsplit(headers.get("location", ""))).netloc:
        to_root = "../" * (scope["raw_path"].count(b"/") - 1) or "./"
        query = f"?{target.query}" if target.query else ""
        headers["location"] = f"{to_root}{target.path.lstrip('/')}{query}"
