"""From what the user typed for `--db` to a backend."""

import re

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from threecard.errors import BadInput, Unavailable
from threecard.store.backend import Backend
from threecard.store.sqlite import SQLite

_FORMS = "Give a file's path, sqlite:///PATH or postgresql://USER@HOST/DATABASE."


def backend_for(location: str) -> Backend:
    # No message here repeats the location, which may hold a password.
    scheme, is_url, rest = location.partition("://")
    if is_url and scheme.lower().partition("+")[0] in ("postgresql", "postgres"):
        return _postgres(rest)
    if is_url and scheme.lower() == "sqlite" and rest.startswith("/"):
        if "?" in (location := rest[1:]):
            raise BadInput("A sqlite:/// URL takes no options. Leave out the part from ?.", "db")
    elif is_url or re.search(r"password\s*=|^postgres(ql)?:|:[^/\\]*@", location):
        raise BadInput(f"The store's location is not one that threecard knows. {_FORMS}", "db")
    if location in ("", ":memory:") or "\0" in location:
        raise BadInput(f"A store needs a place on disk. {_FORMS}", "db")
    return SQLite(location)


def _postgres(rest: str) -> Backend:
    try:
        url = make_url(f"postgresql://{rest}")
    except (ArgumentError, ValueError):
        url = None
    # With an @ left over, part of the password has been taken for something that gets printed.
    if url is None or "@" in f"{url.host}{url.database}" or (url.password and rest.count("@") > 1):
        raise BadInput(
            f"The Postgres URL cannot be read. {_FORMS} Write an @ in a password as %40.", "db"
        )
    try:
        from threecard.store.postgres import Postgres
    except ImportError:
        raise Unavailable(
            "Postgres needs its driver. Install threecard with the extra `postgres`, "
            'or run: pip install "psycopg[binary]"'
        ) from None
    try:
        return Postgres(url)
    except (ArgumentError, ValueError):
        raise BadInput("The options of the Postgres URL, after ?, cannot be read.", "db") from None
