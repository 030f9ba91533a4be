"""The tables as queries see them. `migrations/` makes them, with their keys and indexes."""

from sqlalchemy import BigInteger, Integer, LargeBinary, TableClause, Text, column, table
from sqlalchemy.types import TypeEngine

REVISION = "threecard_0003"


def _table(name: str, /, **columns: type[TypeEngine]) -> TableClause:  # type: ignore[type-arg]
    return table(name, *(column(key, kind) for key, kind in columns.items()))


alembic_version = _table("alembic_version", version_num=Text)

# The log. The database refuses to change or remove these rows.
log = _table("log", origin=Text)
events = _table(
    "events",
    game_id=BigInteger,
    seq=Integer,
    type=Text,
    data=Text,
    recorded_at=BigInteger,
    hash=LargeBinary,
)
leaves = _table("leaves", leaf=BigInteger, game_id=BigInteger, seq=Integer, hash=LargeBinary)
nodes = _table("nodes", tier=Integer, position=BigInteger, hash=LargeBinary)

# Beside the log: the personal text that it holds hashes of, and a row for each erasure.
texts = _table(
    "event_texts", game_id=BigInteger, seq=Integer, field=Text, salt=LargeBinary, text=Text
)
erasures = _table("text_erasures", number=BigInteger, erased_at=BigInteger, texts=BigInteger)

# Read models, which follow from the events.
games = _table(
    "games",
    game_id=BigInteger,
    status=Text,
    started_at=BigInteger,
    rules=Text,
    deck=Text,
    players=Integer,
    rounds=Integer,
    wins=Text,
    winners=Text,
    deadline=BigInteger,
)
seats = _table("seats", game_id=BigInteger, player=Integer, name=Text)
scores = _table("scores", name=Text, wins=BigInteger, ties=BigInteger, losses=BigInteger)
_COUNTS = dict.fromkeys(("wins", "ties", "losses", "chips"), BigInteger)
plays = _table("game_plays", game_id=BigInteger, play=Text, seated=Integer, invite_only=Integer)
results = _table(
    "seat_results", game_id=BigInteger, player=Integer, key=Text, bot=Integer, **_COUNTS
)
standings = _table("key_standings", name=Text, key=Text, **_COUNTS)

# What the server must remember and an auditor must not see.
house_seeds = _table("house_seeds", game_id=BigInteger, seed=Text)
seat_tokens = _table("seat_tokens", game_id=BigInteger, player=Integer, token_hash=LargeBinary)
answers = _table(
    "answers",
    key_hash=LargeBinary,
    request_hash=LargeBinary,
    answer=LargeBinary,
    created_at=BigInteger,
)
hosts = _table(
    "table_hosts", game_id=BigInteger, address_hash=LargeBinary, invitation_hash=LargeBinary
)
uptimes = _table("server_uptimes", id=BigInteger, since=BigInteger, until=BigInteger)
# The public key with which a server last started, so that a signer with another can warn.
server_keys = _table("server_keys", origin=Text, verifier_key=Text)

# In a mirror's copy, the last checkpoint that it took from the server.
mirrors = _table("mirror_checkpoints", origin=Text, checkpoint=Text, verifier_key=Text)

LOG_TABLES = (log, events, leaves, nodes)
LISTINGS = (games, seats, plays, results)  # In the order of a `Listing`.
READ_MODELS = (*LISTINGS, scores, standings)
_PRIVATE = (house_seeds, seat_tokens, answers, hosts, uptimes, server_keys)
ALL_TABLES = (alembic_version, *LOG_TABLES, texts, erasures, mirrors, *READ_MODELS, *_PRIVATE)

# The tables that each earlier revision lacks.
_SINCE_0002 = (texts, erasures, mirrors, plays, results, standings, hosts, uptimes, server_keys)
_SINCE_0003: tuple[TableClause, ...] = ()
EARLIER_REVISIONS = {"threecard_0001": _SINCE_0002 + _SINCE_0003, "threecard_0002": _SINCE_0003}


def _on_conflict(into: TableClause, key: int, update: str = "excluded.{column}") -> str:
    """For a table whose first `key` columns are its primary key. Both dialects spell it alike."""
    names = into.c.keys()
    changes = (f"{name} = {update.format(table=into.name, column=name)}" for name in names[key:])
    return f" ON CONFLICT ({', '.join(names[:key])}) DO UPDATE SET {', '.join(changes)}"


# The same tables again, for rows that may replace others. New games go in faster without that.
CHANGED_LISTINGS = tuple(
    table(each.name, *(column(old.name, old.type) for old in each.c)) for each in LISTINGS
)
_ADD = "{table}.{column} + excluded.{column}"
# What inserting a row means where its key is already there.
ON_CONFLICT = {
    scores: _on_conflict(scores, 1, _ADD),
    standings: _on_conflict(standings, 2, _ADD),
    **{
        each: _on_conflict(each, 1)
        for each in (house_seeds, answers, uptimes, server_keys, mirrors)
    },
    **{each: _on_conflict(each, 2 if "player" in each.c else 1) for each in CHANGED_LISTINGS},
}
