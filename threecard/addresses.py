"""A server's address, and the connection to it through any proxy that the environment names."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import TypeVar
from urllib.request import getproxies, proxy_bypass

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
