"""Checks on where a request comes from, and on how much that address has asked for."""

import asyncio
import time
from functools import lru_cache
from ipaddress import IPv6Address, ip_address
from math import ceil

from limits import (
    RateLimitItem,
    RateLimitItemPerDay,
    RateLimitItemPerMinute,
    RateLimitItemPerSecond,
)
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.types import Scope

from threecard.server.problems import Refusal
from threecard.server.settings import ServerSettings
from threecard.text import quoted

_PACE_SECONDS = 5
_FOREIGN = "Requests from other websites are refused. The operator can add --allow-origin."


def client_address(scope: Scope) -> str:
    """Whose share a request comes out of.

    Behind a trusted proxy, uvicorn has already put the visitor's address in place of the proxy's.
    """
    return subscriber((scope.get("client") or ("",))[0])


def subscriber(address: str) -> str:
    """The address, or for IPv6 its /64, since one subscriber usually has all of that."""
    return _ipv6_subscriber(address[:64]) if ":" in address else address[:128]


@lru_cache(maxsize=1024)
def _ipv6_subscriber(address: str) -> str:
    try:
        parsed = IPv6Address(address)
    except ValueError:
        return "unknown"
    return str(parsed.ipv4_mapped or IPv6Address(int(parsed) >> 64 << 64))


def _without_port(host: str) -> str:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().rstrip(".")


@lru_cache(maxsize=64)
def _is_ours(host: str, names: tuple[str, ...]) -> bool:
    name = _without_port(host)
    try:
        # Another site can point its own name at this machine, but it cannot be an address.
        ip_address(name)
    except ValueError:
        return name in map(_without_port, names)
    return True


def check_source(scope: Scope, settings: ServerSettings) -> None:
    """Refuse what a page on another website could make a browser send."""
    headers = dict(scope["headers"])
    host = headers.get(b"host", b"localhost").decode("latin-1")
    if not _is_ours(host, settings.own_names + settings.allowed_hosts):
        raise Refusal(
            403,
            f"This server does not answer to the name {quoted(host)}. "
            "Use the address in your invitation, or ask its host to add --allow-host.",
        )
    if b"origin" in headers:
        if headers[b"origin"].decode("latin-1") in settings.allowed_origins:
            return
        origin = headers[b"origin"].decode("latin-1").partition("://")[2]
        if origin != host and origin.lower() not in settings.allowed_hosts:
            raise Refusal(403, _FOREIGN)
    is_foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
    # A link to the server may be followed from anywhere.
    if is_foreign and (scope["method"], headers.get(b"sec-fetch-dest")) != ("GET", b"document"):
        raise Refusal(403, _FOREIGN)


class Rations:
    """How often one address may open a table or sit, and how fast it may grow the log.

    Each is a multiple of `--rate-limit`, and with 0 there are none.
    """

    def __init__(self, rate_limit: int) -> None:
        self._is_on, self._windows = rate_limit > 0, FixedWindowRateLimiter(MemoryStorage())
        self._anonymous = RateLimitItemPerMinute(rate_limit)
        self._burst = RateLimitItemPerMinute(10 * rate_limit)
        self._paced = RateLimitItemPerSecond(rate_limit, _PACE_SECONDS)
        self._daily = RateLimitItemPerDay(3000 * rate_limit)

    def admit_anonymous(self, address: str) -> None:
        if self._is_on and not self._windows.hit(self._anonymous, "anonymous", address):
            limit = f"{self._anonymous.amount:,} anonymous writes a minute"
            raise self._refusal(limit, self._anonymous, "anonymous", address)

    async def wait_to_append(self, address: str, is_in_a_round: bool) -> None:
        """A move is slowed and not refused, so a limit never costs a hand that has been dealt."""
        if not self._is_on:
            return
        if not (is_in_a_round or self._windows.test(self._daily, address)):
            raise self._refusal(f"{self._daily.amount:,} events a day", self._daily, address)
        while not (
            self._windows.test(self._burst, address) or self._windows.test(self._paced, address)
        ):
            await asyncio.sleep(self._seconds_left(self._paced, address))

    def count_events(self, address: str, events: int) -> None:
        for limit in (self._burst, self._paced, self._daily) if self._is_on else ():
            self._windows.hit(limit, address, cost=events)

    def _seconds_left(self, limit: RateLimitItem, *key: str) -> float:
        return max(self._windows.get_window_stats(limit, *key).reset_time - time.time(), 0.01)

    def _refusal(self, words: str, limit: RateLimitItem, *key: str) -> Refusal:
        wait = ceil(self._seconds_left(limit, *key))
        return Refusal(429, f"This server allows {words} from one address.", wait)
