"""Requests to a server that may be away, behind a proxy, or hostile. Every answer is bounded."""

import logging
import re
import secrets
import socket
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec
import stamina
from httpx_sse import EventSource, ServerSentEvent

from threecard.addresses import connection_to, proxy_variable, read_url
from threecard.errors import BadInput, Conflict, NotFound, ThreecardError, Unavailable
from threecard.text import excerpt, quoted

Decoded = TypeVar("Decoded")

MIB = 2**20
# Sizes are after decompression.
USUAL_BYTES = 16 * MIB
WHOLE_GAME_BYTES = 128 * MIB
# An answer has this long, and earns more by arriving, so that a large one fits a slow line.
_ANSWER_SECONDS = 30
_BYTES_THAT_EARN_A_SECOND = MIB // 2
# A server that has never answered is more likely a wrong address than a restart.
_FIRST_PATIENCE = 2

_CLUB_LINK = re.compile(r"#/(join|host|auditor|member|device)/([0-9A-Za-z-]+)\s*$")
_ERRORS: dict[int, type[ThreecardError]] = {404: NotFound, 409: Conflict}
_parsed_url = lru_cache(maxsize=256)(httpx.URL)  # Parsing is a tenth of a move's request.
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)

logging.getLogger("stamina").addHandler(logging.NullHandler())  # Or it prints each retry.


class Outage(Unavailable):
    """A failure that may pass, so the request is worth sending again."""


class Unreachable(Outage):
    """No connection could be made, so nothing of the request was sent."""


class Throttled(Outage):
    """The request was over one of the server's limits."""


class Reply(NamedTuple):
    content: bytes
    next_query: httpx.QueryParams | None = None  # That of the next page, if there is one.

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


class _Problem(msgspec.Struct):
    detail: str
    field: str | None = None


class Subscription(NamedTuple):
    """Server-sent events."""

    events: Iterator[ServerSentEvent]
    connection: socket.socket

    def hang_up(self) -> None:
        """End `events`, from any thread. Closing would not wake one that is reading."""
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)


class Transport:
    """Paths are those under /api. `url` has no password or link's secret, so it may be shown."""

    def __init__(self, url: str, patience: float) -> None:
        address = read_url(url)
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self.patience = patience
        variable = proxy_variable(address)
        self._way = f" through the proxy in {variable}" if variable else ""
        link = _CLUB_LINK.search(url)
        self.has_link = link is not None
        self._http = httpx.Client(
            auth=(address.username, address.password) if address.userinfo else None,
            headers={"Accept-Encoding": "gzip"} | ({"Threecard-Pass": link[2]} if link else {}),
            transport=connection_to(address, httpx.HTTPTransport),
        )
        self._has_answered = False
        if link and link[1] == "device":  # It works only once, so it is swapped for a cookie.
            self.post("/enter", {})

    def close(self) -> None:
        self._http.close()

    def get(
        self,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        token: str = "",
        most_bytes: int = USUAL_BYTES,
    ) -> Reply:
        return self._ask_patiently(self._request("GET", path, token, params=query), most_bytes)

    def post(self, path: str, body: object, *, token: str = "", key: str | None = None) -> Reply:
        """Every try has the same idempotency key, so the server acts once."""
        headers = {"Idempotency-Key": key or secrets.token_hex(16)}
        return self._ask_patiently(self._request("POST", path, token, headers, json=body))

    def post_once(
        self, path: str, body: object, token: str, headers: Mapping[str, str], seconds: float
    ) -> Reply:
        return self._ask(self._request("POST", path, token, headers, seconds, json=body))

    @contextmanager
    def stream(
        self, path: str, last_id: str, *, token: str = "", silence: float, most_bytes: int
    ) -> Iterator[Subscription]:
        """It raises Outage when the line breaks, or after `silence` seconds without a byte."""
        headers = {"Accept": "text/event-stream"} | ({"Last-Event-ID": last_id} if last_id else {})
        with self._opened(self._request("GET", path, token, headers, silence)) as response:
            connection = response.extensions["network_stream"].get_extra_info("socket")
            yield Subscription(self._events(response, most_bytes), connection)

    def decode(self, kind: type[Decoded], content: bytes | str) -> Decoded:
        try:
            return msgspec.json.decode(content, type=kind)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise self._unreadable(error) from None

    def _request(
        self,
        method: str,
        path: str,
        token: str,
        headers: Mapping[str, str] = {},
        seconds: float | None = None,
        **parts: Any,
    ) -> httpx.Request:
        if not (token.isascii() and token.isprintable()):
            raise BadInput("A token must be printable ASCII, to fit in a header.", "token")
        # Authorization is left for a proxy's password.
        headers = {**headers, "Threecard-Token": token} if token else headers
        if "json" in parts:
            headers = {**headers, "Content-Type": "application/json"}
            parts = {"content": msgspec.json.encode(parts["json"])}
        url, timeout = _parsed_url(f"{self.url}/api{path}"), seconds or _ANSWER_SECONDS
        return self._http.build_request(method, url, headers=headers, timeout=timeout, **parts)

    def _ask_patiently(self, request: httpx.Request, most_bytes: int = USUAL_BYTES) -> Reply:
        began = time.monotonic()

        def may_pass(error: BaseException) -> bool:
            patience = self.patience if self._has_answered else min(self.patience, _FIRST_PATIENCE)
            return isinstance(error, Outage) and time.monotonic() < began + patience

        retrying = stamina.retry(
            on=may_pass, attempts=None, timeout=None, wait_max=1, wait_jitter=0.1
        )
        return retrying(lambda: self._ask(request, most_bytes))()

    def _ask(self, request: httpx.Request, most_bytes: int = USUAL_BYTES) -> Reply:
        with self._opened(request) as response:
            content = self._content(response, most_bytes)
        # Only the query is taken, so a link can neither lead elsewhere nor lose a proxy's prefix.
        link = response.links.get("next")
        return Reply(content, httpx.QueryParams(link["url"].partition("?")[2]) if link else None)

    @contextmanager
    def _opened(self, request: httpx.Request) -> Iterator[httpx.Response]:
        """A success from the server itself, with its body unread."""
        try:
            with closing(self._http.send(request, stream=True)) as response:
                is_own = _is_from_threecard(response)
                self._has_answered |= is_own
                if not (response.is_success and is_own):
                    raise self._refusal(response) if is_own else self._proxy_refusal(response)
                yield response
        except (httpx.InvalidURL, UnicodeError) as error:
            # httpx reads a redirect's address even when it is not to follow it.
            raise self._unreadable(error) from None
        except httpx.RequestError as error:
            cause = (excerpt(error) or type(error).__name__).rstrip(".")
            raise (Unreachable if isinstance(error, _NOT_SENT) else Outage)(
                f"The server at {self.url} is not available{self._way}: {cause}. "
                "Check the address, and that it is running."
            ) from None

    def _content(self, response: httpx.Response, most_bytes: int) -> bytes:
        content, deadline = bytearray(), time.monotonic() + _ANSWER_SECONDS
        for piece in self._pieces(response):
            if len(content) + len(piece) > most_bytes:
                raise self._too_large("an answer", most_bytes)
            if time.monotonic() > deadline + len(content) / _BYTES_THAT_EARN_A_SECOND:
                raise httpx.ReadTimeout("timed out")
            content += piece
        return bytes(content)

    def _events(self, response: httpx.Response, most_bytes: int) -> Iterator[ServerSentEvent]:
        size = 0

        def bounded() -> Iterator[bytes]:
            nonlocal size
            for piece in self._pieces(response):
                if (size := size + len(piece)) > most_bytes:
                    raise self._too_large("a line of its stream", most_bytes)
                yield piece

        body = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=bounded())
        for event in EventSource(body).iter_sse():
            size = 0
            if event.data:
                yield event

    def _pieces(self, response: httpx.Response) -> Iterator[bytes]:
        """The body, unpacked a little at a time. httpx would unpack a bomb whole."""
        encoding = response.headers.get("content-encoding", "identity").lower()
        if encoding == "identity":
            yield from response.iter_raw()
            return
        if encoding != "gzip":
            raise self._unreadable(f"Content-Encoding: {encoding}")
        unpacker = zlib.decompressobj(16 + zlib.MAX_WBITS)
        try:
            for chunk in response.iter_raw():
                if unpacker.eof:
                    raise self._unreadable("more after its compressed end")
                while piece := unpacker.decompress(chunk, 65_536):
                    yield piece
                    chunk = unpacker.unconsumed_tail
        except zlib.error as error:
            raise self._unreadable(error) from None
        if not unpacker.eof:
            raise httpx.ReadError("its answer was cut short")

    def _refusal(self, response: httpx.Response) -> ThreecardError:
        status, problem = response.status_code, self.decode(_Problem, self._content(response, MIB))
        detail = excerpt(problem.detail, 600)
        if status in (408, 429) or not response.is_client_error:
            return Throttled(detail) if status == 429 else Outage(detail)
        return _ERRORS[status](detail) if status in _ERRORS else BadInput(detail, problem.field)

    def _proxy_refusal(self, response: httpx.Response) -> Unavailable:
        # Once the server has been heard from, any of these may be a proxy's word that it is away.
        misdirected = Outage if self._has_answered else Unavailable
        if redirected := response.next_request:
            # Not followed: tokens, seeds and passwords go only where the user has sent them.
            target = str(redirected.url.copy_with(userinfo=b"", query=None, fragment=None))
            route = response.request.url.path.removeprefix(httpx.URL(self.url).path.rstrip("/"))
            there = excerpt(target.removesuffix(route), 300)
            advice = f"redirects to {there}. If you trust that address, use it instead"
        elif response.status_code == httpx.codes.UNAUTHORIZED and self._http.auth:
            advice = "refuses the user name and password in its address"
        elif response.status_code == httpx.codes.UNAUTHORIZED:
            advice = (
                f"asks for a password. Give it as {self.url.replace('//', '//USER:PASSWORD@', 1)}"
            )
        elif response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            advice = f"cannot be reached{self._way} without the proxy's right password"
        else:
            kind = Throttled if response.status_code == 429 else Outage
            said = f"{self.url} answered {response.status_code}{self._way}."
            return kind(f"{said} Is it a threecard server?")
        return misdirected(f"{self.url} {advice}.")

    def _too_large(self, what: str, most_bytes: int) -> Unavailable:
        return Unavailable(f"{self.url} sent {what} of more than {most_bytes // MIB} MiB.")

    def _unreadable(self, cause: object) -> Unavailable:
        return Unavailable(f"{self.url} sent an answer that cannot be read: {quoted(cause)}.")


def _is_from_threecard(response: httpx.Response) -> bool:
    """While the server is away, a proxy answers in its place, with a 404 or a page of its own."""
    media_type: str = response.headers.get("content-type", "").partition(";")[0]
    if response.is_success:
        return media_type != "text/html"
    return media_type == "application/problem+json"
