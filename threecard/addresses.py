"""A server's address, and the connection to it through any proxy that the environment names."""

import os
import re
import ssl
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address, ip_network
from typing import NamedTuple, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from threecard.errors import BadInput
from threecard.text import quoted

Connection = TypeVar("Connection", httpx.HTTPTransport, httpx.AsyncHTTPTransport)


def read_url(url: str) -> httpx.URL:
    """Without its query and fragment."""
    with suppress(httpx.InvalidURL, UnicodeError):
        address = httpx.URL(_with_scheme(url))
        # The resolver raises on a name that it cannot encode, and wraps a port that is too high.
        is_sound = address.raw_host.decode().encode("idna") and 0 <= (address.port or 0) < 2**16
        if is_sound and address.scheme in ("http", "https"):
            return address.copy_with(query=None, fragment=None)
    raise BadInput("The server's address must look like http://127.0.0.1:8000.", "url")


def connection_to(address: httpx.URL, kind: type[Connection]) -> Connection:
    variable = proxy_variable(address)
    proxy = variable and _with_scheme(getproxies()[variable.lower().removesuffix("_proxy")])
    try:
        # Loading certificates is slow, and plain HTTP has no use for them.
        return kind(verify=address.scheme == "https", proxy=proxy)
    except OSError:
        named = quoted(os.environ.get("SSL_CERT_FILE", ""))
        raise BadInput(f"SSL_CERT_FILE is {named}, which is no file of certificates.") from None
    except ImportError:
        fault = "names a SOCKS proxy. Run `pip install socksio`"
    except (ValueError, httpx.InvalidURL):
        fault = "must look like http://proxy:3128. Correct it"  # Its value may hold a password.
    raise BadInput(f"{variable} {fault}, unset it, or add {address.host} to NO_PROXY.")


def proxy_variable(address: httpx.URL) -> str | None:
    """The one that applies. httpx's own choice fails on `[::1]` and ignores `10.0.0.0/8`."""
    settings = getproxies()
    port = address.port or (443 if address.scheme == "https" else 80)
    host = f"[{address.host}]" if ":" in address.host else address.host
    if proxy_bypass(f"{host}:{port}"):
        return None
    for entry in settings.get("no", "").split(","):
        with suppress(ValueError):
            if ip_address(address.host) in ip_network(entry.strip(), strict=False):
                return None
    names = (f"{kind}_proxy" for kind in (address.scheme, "all") if settings.get(kind))
    return next((name if os.environ.get(name) else name.upper() for name in names), None)


def _with_scheme(url: str) -> str:
    return url.strip() if "://" in url else f"http://{url.strip()}"


_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


class NamedProxy(NamedTuple):
    variable: str
    proxy: httpcore.Proxy


def _parsed(url: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, UnicodeError):
        address = httpx.URL(url if "://" in url else f"http://{url}")
        # The resolver raises on a name that it cannot encode, and wraps a port that is too high.
        if address.raw_host.decode().encode("idna") and 0 <= (address.port or 0) < 2**16:
            return address
    return None


def certificates_for(address: httpx.URL) -> ssl.SSLContext | None:
    try:
        return httpx.create_ssl_context() if address.scheme == "https" else None
    except OSError:
        named = quoted(os.environ.get("SSL_CERT_FILE", ""))
        raise BadInput(f"SSL_CERT_FILE is {named}, which is no file of certificates.") from None


def proxy_for(address: httpx.URL) -> NamedProxy | None:
    settings = getproxies()
    kind = next((each for each in (address.scheme, "all") if settings.get(each)), None)
    exemptions = re.findall(r"[^\s,]+", settings.get("no", "").lower())
    if kind is None or any(_exempts(each, address) for each in exemptions):
        return None
    variable = f"{kind}_proxy" if os.environ.get(f"{kind}_proxy") else f"{kind.upper()}_PROXY"
    # The value is left out of messages, since it may hold a password.
    instead = f"unset it, or add {address.host} to NO_PROXY."
    url = _parsed(settings[kind].strip())
    if url is None or url.scheme not in _PORTS:
        raise BadInput(f"{variable} must look like http://proxy:3128. Correct it, {instead}")
    if url.scheme.startswith("socks") and not find_spec("socksio"):
        raise BadInput(f"{variable} names a SOCKS proxy. Run `pip install socksio`, {instead}")
    place = httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port or _PORTS[url.scheme], target=b"/"
    )
    password = (url.username.encode(), url.password.encode()) if url.userinfo else None
    return NamedProxy(variable, httpcore.Proxy(place, password, ssl_context=certificates_for(url)))


def _exempts(entry: str, address: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY covers the address: `*`, a domain, an address or a network."""
    entry = entry.rpartition("://")[2].removesuffix("/")
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", entry):
        if int(with_port[2]) != (address.port or _PORTS[address.scheme]):
            return False
        entry = with_port[1]
    with suppress(ValueError):
        return ip_address(address.host) in ip_network(re.sub(r"[\[\]]", "", entry), strict=False)
    domain = entry.lstrip("*").strip(".")
    return entry == "*" or f".{address.host.rstrip('.')}".endswith(f".{domain}")
