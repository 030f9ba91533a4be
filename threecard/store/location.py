"""From what the user typed for `--db` to a backend.

No message here repeats the location, which may hold a password.
"""

import os
import re

from threecard.errors import BadInput, Unavailable
from threecard.store.backend import Backend
from threecard.store.sqlite import SQLite

_FORMS = "Give a file's path, sqlite:///PATH or postgresql://USER@HOST/DATABASE."

_STARTS_WITH_SETTING = re.compile(r"\s*\w+\s*=")
_POSTGRES_SETTING = re.compile(
    r"(?i)(^|[\s;])(host|hostaddr|port|dbname|user|password|passfile|service|sslmode|options)\s*="
)
# As a file's name, each of these would quietly make a new store beside the one that was meant.
_MEANT_AS_ADDRESS = re.compile(
    r"""
    ^\s*(sqlite3?|file|postgres(ql)?|pg(sql)?|jdbc|odbc|mysql|mariadb)(\+\w+)?:
    | ^(//)?[a-z_][^\s/\\:]*:[^/\\]*(?<!\s)@  # user:password@host
    | ^(?!\.*[/\\]|[a-z]:[/\\]).*password\s*=
    | ^\s*(data\ source|server|database|driver|dsn)\s*=  # .NET and ODBC
    | ^(localhost|[\d.]{7,15}|\[[\da-f:]+\]):\d+(/|$)
    | ^(\$\w+|\$\{\w+\}|\$env:\w+|%\w+%|-)$  # A variable that no shell expanded, or a stream.
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def backend_for(location: str) -> Backend:
    if "\0" in location:
        raise _unknown()
    scheme, is_url, rest = location.partition("://")
    if is_url and not _STARTS_WITH_SETTING.match(location):
        kind = scheme.lower().partition("+")[0]
        if kind in ("postgresql", "postgres"):
            return _postgres(f"postgresql://{rest}")
        if kind != "sqlite" or not rest.startswith("/"):
            raise _unknown()
        if re.search(r"\?(\w+=|[^/\\]*$)", rest):
            raise BadInput("A sqlite:/// URL takes no options. Leave out the part from ?.", "db")
        return _sqlite(rest[1:])
    if os.path.isfile(location):
        return _sqlite(location)
    if _STARTS_WITH_SETTING.match(location) and _POSTGRES_SETTING.search(location):
        return _postgres(location)
    if is_url:  # As in DATABASE_URL=postgresql://..., pasted whole.
        raise _unknown()
    if _MEANT_AS_ADDRESS.search(location):
        raise _unknown(" For a new file with just this name, put ./ before it.")
    return _sqlite(location)


def _unknown(hint: str = "") -> BadInput:
    return BadInput(f"The store's location is not one that threecard knows. {_FORMS}{hint}", "db")


def _sqlite(path: str) -> Backend:
    if path in ("", ":memory:"):
        raise BadInput(f"A store needs a place on disk. {_FORMS}", "db")
    return SQLite(path)


def _postgres(location: str) -> Backend:
    try:
        from threecard.store.postgres import Postgres
    except ImportError:
        raise Unavailable(
            "Postgres needs its driver. Install threecard with the extra `postgres`, "
            'or run: pip install "psycopg[binary]"'
        ) from None
    return Postgres(location)
