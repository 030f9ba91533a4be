"""The tables as queries see them. `migrations/` makes them, with their keys and indexes."""

from sqlalchemy import BigInteger, Integer, LargeBinary, TableClause, Text, column, table
from sqlalchemy.types import TypeEngine

REVISION = "threecard_0001"
EARLIER_REVISIONS: tuple[str, ...] = ()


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

LOG_TABLES = (log, events, leaves, nodes)
READ_MODELS = (games, seats, scores)
ALL_TABLES = (alembic_version, *LOG_TABLES, *READ_MODELS, house_seeds, seat_tokens, answers)

# What inserting a row means where its key is already there. Both dialects spell it alike.
ON_CONFLICT = {
    scores: " ON CONFLICT (name) DO UPDATE SET wins = scores.wins + excluded.wins,"
    " ties = scores.ties + excluded.ties, losses = scores.losses + excluded.losses",
    house_seeds: " ON CONFLICT (game_id) DO UPDATE SET seed = excluded.seed",
}
