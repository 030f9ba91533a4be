"""The tables and their guards. `migrations/` makes them, and `alembic check` compares."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    TableClause,
    Text,
    column,
    table,
)
from sqlalchemy.types import TypeEngine

REVISION = "threecard_0003"

metadata = MetaData()

# SQLite makes a key the row's own address only if it is declared INTEGER.
NUMBER = BigInteger().with_variant(Integer(), "sqlite")
# Sorted by code point, as Python and SQLite sort.
NAME = Text().with_variant(Text(collation="C"), "postgresql")
SMALL, TEXT, BYTES = Integer(), Text(), LargeBinary()

# What inserting a row means where its key is already there. Both dialects spell it alike.
ON_CONFLICT: dict[TableClause, str] = {}
REPLACE, ADD = "excluded.{column}", "{table}.{column} + excluded.{column}"


def define(
    name: str,
    key: int,
    /,
    *indexes: Index,
    nullable: tuple[str, ...] = (),
    on_conflict: str | None = None,
    **types: TypeEngine[Any],
) -> Table:
    """A table whose first `key` columns are its primary key."""
    columns = (
        Column(each, kind, primary_key=at < key, nullable=each in nullable, autoincrement=False)
        for at, (each, kind) in enumerate(types.items())
    )
    made = Table(name, metadata, *columns, *indexes)
    if on_conflict:
        ON_CONFLICT[made] = _on_conflict(made, on_conflict)
    return made


def _on_conflict(into: Table, update: str) -> str:
    key = into.primary_key.columns.keys()
    others = (each.name for each in into.c if not each.primary_key)
    changes = (f"{name} = {update.format(table=into.name, column=name)}" for name in others)
    return f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {', '.join(changes)}"


def _partial_index(name: str, *columns: Any, where: str) -> Index:
    # Naming a dialect in `postgresql_where` would import it, which slows every command. Alembic
    # does not compare conditions, so this is only a record of the migration's.
    return Index(name, *columns, info={"where": where})


alembic_version = table("alembic_version", column("version_num", Text))

# The log. The database refuses to change or remove these rows.
log = define("log", 1, origin=TEXT)
events = define(
    "events", 2, game_id=NUMBER, seq=SMALL, type=TEXT, data=TEXT, recorded_at=NUMBER, hash=BYTES
)
leaves = define(
    "leaves",
    1,
    Index("leaves_by_game", "game_id", "seq"),
    leaf=NUMBER,
    game_id=NUMBER,
    seq=SMALL,
    hash=BYTES,
)
nodes = define("nodes", 2, tier=SMALL, position=NUMBER, hash=BYTES)

# Beside the log: the personal text that it holds hashes of, and a row for each erasure.
texts = define("event_texts", 3, game_id=NUMBER, seq=SMALL, field=NAME, salt=BYTES, text=TEXT)
erasures = define("text_erasures", 1, number=NUMBER, erased_at=NUMBER, texts=NUMBER)

# Read models, which follow from the events. `games/read_models.py` describes their rows.
games = define(
    "games",
    1,
    Index("games_by_time", "started_at"),
    _partial_index("open_tables", "deadline", where="deadline IS NOT NULL"),
    _partial_index("games_by_status", "status", "game_id", where="status <> 'ended'"),
    nullable=("deadline",),
    game_id=NUMBER,
    status=TEXT,
    started_at=NUMBER,
    rules=TEXT,
    deck=TEXT,
    players=SMALL,
    rounds=SMALL,
    wins=TEXT,
    winners=TEXT,
    deadline=NUMBER,
)
seats = define(
    "seats", 2, Index("seats_by_name", "name", "game_id"), game_id=NUMBER, player=SMALL, name=NAME
)
plays = define("game_plays", 1, game_id=NUMBER, play=TEXT, seated=SMALL, invite_only=SMALL)
_COUNTS: dict[str, Any] = dict.fromkeys(("wins", "ties", "losses", "chips"), NUMBER)
results = define(
    "seat_results",
    2,
    game_id=NUMBER,
    player=SMALL,
    key=NAME,
    bot=SMALL,
    **_COUNTS,
    name=NAME,
    bought=NUMBER,
    counted=TEXT,
)
RANK = results.c.wins.desc(), results.c.ties.desc(), *results.c["name", "game_id", "player"]
_partial_index(
    "results_by_rank", *results.c["counted", "bot"], *RANK, where="counted <> 'together'"
)
scores = define(
    "scores",
    6,
    on_conflict=ADD,
    name=NAME,
    key=NAME,
    play=NAME,
    bot=SMALL,
    chosen=SMALL,
    invite_only=SMALL,
    **_COUNTS,
)
# SQL cannot replay games, so a migration leaves a row here, and the next writer rebuilds.
stale = define("stale_read_models", 1, revision=NAME)

# What a server must remember and an auditor must not see.
house_seeds = define("house_seeds", 1, on_conflict=REPLACE, game_id=NUMBER, seed=TEXT)
sealed_seeds = define(
    "sealed_seeds", 2, on_conflict=REPLACE, game_id=NUMBER, commitment=NAME, seed=TEXT
)
seat_tokens = define(
    "seat_tokens",
    2,
    nullable=("address_hash",),
    game_id=NUMBER,
    player=SMALL,
    token_hash=BYTES,
    address_hash=BYTES,
)
answers = define(
    "answers",
    1,
    Index("answers_by_age", "created_at"),
    on_conflict=REPLACE,
    key_hash=BYTES,
    request_hash=BYTES,
    answer=BYTES,
    created_at=NUMBER,
)
hosts = define(
    "table_hosts",
    1,
    Index("hosts_by_rematch", "rematch_of"),
    nullable=("host_token_hash", "rematch_of", "place_hash"),
    game_id=NUMBER,
    address_hash=BYTES,
    invitation_hash=BYTES,
    host_token_hash=BYTES,
    rematch_of=NUMBER,
    place_hash=BYTES,
)
uptimes = define("server_uptimes", 1, on_conflict=REPLACE, id=NUMBER, since=NUMBER, until=NUMBER)
# The public key with which a server last started.
server_keys = define("server_keys", 1, on_conflict=REPLACE, origin=NAME, verifier_key=TEXT)

# A private house's members, the hashes of their links and cookies, their keys and their seats.
club_members = define(
    "club_members", 1, member_id=NUMBER, name=NAME, is_host=SMALL, is_removed=SMALL
)
club_passes = define(
    "club_passes",
    1,
    pass_id=NAME,
    secret_hash=BYTES,
    kind=TEXT,
    member_id=NUMBER,
    salt=BYTES,
    created_at=NUMBER,
)
club_keys = define("club_keys", 1, key=NAME, member_id=NUMBER)
club_seats = define("club_seats", 2, game_id=NUMBER, player=SMALL, member_id=NUMBER)
club_address = define("club_address", 1, url=NAME)

# In a mirror's copy, the last checkpoint that it took from the server.
mirrors = define(
    "mirror_checkpoints", 1, on_conflict=REPLACE, origin=NAME, checkpoint=TEXT, verifier_key=TEXT
)

LOG_TABLES = (log, events, leaves, nodes)
LISTINGS = (games, seats, plays, results)  # In the order of a `Listing`.
READ_MODELS = (*LISTINGS, scores, stale)

# The same tables again, for rows that may replace others. New games go in faster without that.
CHANGED_LISTINGS = tuple(
    table(each.name, *(column(old.name, old.type) for old in each.c)) for each in LISTINGS
)
for _changed, _listing in zip(CHANGED_LISTINGS, LISTINGS, strict=True):
    ON_CONFLICT[_changed] = _on_conflict(_listing, REPLACE)

# The tables that each earlier revision lacks, or has in another shape. They read as empty.
_CLUB = (club_members, club_passes, club_keys, club_seats, club_address)
_SINCE_0003 = (results, scores, stale, sealed_seeds, seat_tokens, hosts, *_CLUB)
_SINCE_0002 = (texts, erasures, mirrors, plays, uptimes, server_keys, *_SINCE_0003)
EARLIER_REVISIONS = {"threecard_0001": _SINCE_0002, "threecard_0002": _SINCE_0003}

# The triggers with which the database refuses changes to the log. The audit compares whole
# definitions, since a trigger of the right name may do nothing. Migrations have their own copies.
_SAME_KEY = {
    "log": "1",
    "events": "game_id = NEW.game_id AND seq = NEW.seq",
    "leaves": "leaf = NEW.leaf",
    "nodes": "tier = NEW.tier AND position = NEW.position",
}
GUARDED_TABLES = tuple(_SAME_KEY)


def _sqlite_triggers(table: str) -> dict[str, str]:
    conditions = {
        # An import gives an empty store the origin of the log that it brings.
        "update": " WHEN EXISTS (SELECT 1 FROM leaves)" if table == "log" else "",
        "delete": "",
        # REPLACE removes a row without running the delete trigger.
        "insert": f" WHEN EXISTS (SELECT 1 FROM {table} WHERE {_SAME_KEY[table]})",
    }
    return {
        f"{table}_guard_{action}": (
            f"CREATE TRIGGER {table}_guard_{action} BEFORE {action.upper()} ON {table}{condition} "
            "BEGIN SELECT RAISE(ROLLBACK, 'the threecard log is append-only'); END"
        )
        for action, condition in conditions.items()
    }


SQLITE_TRIGGERS = {
    name: sql for table in GUARDED_TABLES for name, sql in _sqlite_triggers(table).items()
}

# `leaves` is named with its schema, or an empty temporary table could stand in for it.
POSTGRES_FUNCTION = (
    "DECLARE begun boolean; BEGIN IF TG_TABLE_NAME = 'log' AND TG_OP = 'UPDATE' THEN "
    "EXECUTE 'SELECT EXISTS (SELECT FROM ' || pg_catalog.quote_ident(TG_TABLE_SCHEMA) "
    "|| '.leaves)' INTO begun; IF NOT begun THEN RETURN NULL; END IF; END IF; "
    "RAISE EXCEPTION 'the threecard log is append-only' USING ERRCODE = 'restrict_violation'; END"
)
