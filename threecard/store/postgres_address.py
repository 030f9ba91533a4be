"""A Postgres URL or string of settings, as libpq reads it or else as SQLAlchemy does."""

import re
from contextlib import suppress
from itertools import zip_longest
from urllib.parse import quote

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from threecard.errors import BadInput
from threecard.text import printable

Settings = dict[str, str]

_PRINTED = ("user", "host", "hostaddr", "port", "dbname", "service")
# The one setting that is psycopg's, and so has to be kept from libpq.
_THRESHOLD = re.compile(r"(?:(?<=[?&\s])|^)prepare_threshold\s*=\s*'?([^&\s']*)'?&?")
# libpq would end the password at a bare / or @, and it does not take + for a space.
_NOT_FOR_LIBPQ = re.compile(r"^postgresql://[^?:]*:[^?]*[/@][^?]*@|[?&]options=-c\+")


def read_address(location: str) -> Settings:
    """No error repeats a password, and none is left in a setting that `label_of` prints."""
    thresholds = _THRESHOLD.findall(location)
    own = {"prepare_threshold": thresholds[-1].lower()} if thresholds else {}
    if not re.fullmatch("none|[0-9]{1,9}", own.get("prepare_threshold", "none")):
        raise BadInput("prepare_threshold must be a whole number, or none.", "db")
    location, cause = _THRESHOLD.sub("", location), ""
    try:
        if _is_sound(settings := _as_libpq_reads(location)) and not _NOT_FOR_LIBPQ.search(location):
            return settings | own
        cause = ": check its host, port and other options"
    except (psycopg.Error, UnicodeError) as error:
        if not re.search(r"(?is)pass|pwd|secret|key|://.*:.*@", location):
            cause = f": {printable(str(error).strip())}"
    with suppress(ArgumentError, psycopg.Error, TypeError, ValueError):
        if _is_sound(settings := _as_sqlalchemy_reads(location)):
            return settings | own
    raise BadInput(
        f"The Postgres address cannot be read{cause}. Write postgresql://USER@HOST/DATABASE, with "
        "an @ in a password as %40, or settings such as \"host=HOST dbname='MY CLUB'\".",
        "db",
    )


def _as_libpq_reads(location: str) -> Settings:
    return {key: str(value) for key, value in conninfo_to_dict(location).items()}


def _as_sqlalchemy_reads(location: str) -> Settings:
    """Its URLs are looser, as in `?host=a:5432&host=b:5432` or a bare % in a password."""
    url = make_url(location).set(drivername="postgresql+psycopg")
    if "@" in f"{url.database}" or (url.password and location.count("@") > 1):
        raise ValueError("Part of the password may have been taken for something else.")
    _, settings = url.get_dialect()().create_connect_args(url)
    return _as_libpq_reads(make_conninfo(**settings))


def _is_sound(settings: Settings) -> bool:
    # A leading @ names an abstract socket. One colon is a port's; an IPv6 address has more.
    hosts = [host for host in settings.get("host", "").split(",") if not host.startswith("/")]
    return not (
        any("@" in host[1:] or host.count(":") == 1 for host in hosts)
        or re.search(r"[^0-9,\s]", settings.get("port", ""))
        or any(re.search(r"(?i)(password|pwd)\s*=|://", settings.get(key, "")) for key in _PRINTED)
    )


def label_of(settings: Settings) -> str:
    user, host, address, port, database, service = (settings.get(key, "") for key in _PRINTED)
    places = [
        (f"[{name}]" if ":" in name else quote(name, safe="")) + (f":{number}" if number else "")
        for name, number in zip_longest((host or address).split(","), port.split(","), fillvalue="")
    ]
    login = user + ":***" * ("password" in settings) + "@" if user else ""
    options = service and f"?service={service}"
    return printable(f"postgresql://{login}{','.join(places)}/{database}{options}")
