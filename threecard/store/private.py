"""A server's rows outside the log: seeds, tokens, answers, hosts, uptimes and its public key."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, LargeBinary, bindparam, delete, select

from threecard.store.schema import (
    answers,
    games,
    hosts,
    house_seeds,
    seat_tokens,
    server_keys,
    uptimes,
)
from threecard.store.transaction import Transaction, named

_GAME, _HASH = bindparam("game", 0, BigInteger), bindparam("digest", b"", LargeBinary)
_TIME = bindparam("time", 0, BigInteger)

_SEED = select(house_seeds).where(house_seeds.c.game_id == _GAME)
_SEEDLESS = select(games.c.game_id).where(
    games.c.deadline.is_not(None),
    ~select(house_seeds).where(house_seeds.c.game_id == games.c.game_id).exists(),
)
_SEAT = select(seat_tokens.c.player).where(
    seat_tokens.c.game_id == _GAME, seat_tokens.c.token_hash == _HASH
)
_ANSWER = select(answers).where(answers.c.key_hash == _HASH)
_HOST = select(hosts).where(hosts.c.game_id == _GAME)
_HOSTS_OF_OPEN_TABLES = (
    select(hosts.c.address_hash)
    .select_from(games.outerjoin(hosts, hosts.c.game_id == games.c.game_id))
    .where(games.c.deadline.is_not(None))
)
_SERVER_KEY = select(server_keys.c.verifier_key)
_UPTIMES = select(uptimes).order_by(uptimes.c.since)


class AnswerRow(NamedTuple):
    key_hash: bytes
    request_hash: bytes
    answer: bytes
    created_at: int


class HostRow(NamedTuple):
    """Who opened a table. `invitation_hash` is empty if anyone may sit."""

    game_id: int
    address_hash: bytes
    invitation_hash: bytes
    host_token_hash: bytes | None = None
    rematch_of: int | None = None
    place_hash: bytes | None = None


class UptimeRow(NamedTuple):
    """A time in which one worker was serving. It has stored every move that came before `until`."""

    id: int
    since: int
    until: int


class PrivateRows:
    """Rows to be kept, and the tables that have ended and need theirs no more."""

    def __init__(self) -> None:
        self.seeds: dict[int, str] = {}
        self.tokens: list[tuple[int, int, bytes]] = []  # Game, seat and the token's hash.
        self.answers: list[AnswerRow] = []
        self.hosts: list[HostRow] = []
        self.uptimes: dict[int, UptimeRow] = {}
        self.ended: list[int] = []

    def store(self, transaction: Transaction) -> None:
        transaction.insert(house_seeds, list(self.seeds.items()))
        transaction.insert(seat_tokens, self.tokens)
        transaction.insert(answers, self.answers)
        transaction.insert(hosts, self.hosts)
        transaction.insert(uptimes, list(self.uptimes.values()))
        for table in (house_seeds, hosts) if self.ended else ():
            transaction.run(delete(table).where(table.c.game_id.in_(self.ended)))


def kept_seeds(transaction: Transaction, game_ids: Sequence[int]) -> dict[int, str]:
    return dict(transaction.run_each(_SEED, game=game_ids))


def all_seeds(transaction: Transaction) -> dict[int, str]:
    return dict(transaction.run(select(house_seeds)))


def tables_without_seed(transaction: Transaction) -> list[int]:
    """Open tables that cannot go on, as after an import."""
    return [game_id for (game_id,) in transaction.run(_SEEDLESS)]


def seat_of(transaction: Transaction, game_id: int, token_hash: bytes) -> int | None:
    seat: int | None = transaction.value(_SEAT, game=game_id, digest=token_hash)
    return seat


def find_answers(transaction: Transaction, key_hashes: Sequence[bytes]) -> list[AnswerRow]:
    return list(named(AnswerRow, transaction.run_each(_ANSWER, digest=key_hashes)))


def invitation_hashes(transaction: Transaction, game_ids: Sequence[int]) -> dict[int, bytes]:
    rows = named(HostRow, transaction.run_each(_HOST, game=game_ids))
    return {row.game_id: row.invitation_hash for row in rows}


def hosts_of_open_tables(transaction: Transaction) -> list[bytes | None]:
    """An address's hash, if it is known, for each open table."""
    return [address_hash for (address_hash,) in transaction.run(_HOSTS_OF_OPEN_TABLES)]


def all_uptimes(transaction: Transaction) -> list[UptimeRow]:
    return list(named(UptimeRow, transaction.run(_UPTIMES)))


def server_key(transaction: Transaction) -> str | None:
    key: str | None = transaction.value(_SERVER_KEY)
    return key


def note_server_key(transaction: Transaction, origin: str, key: str) -> None:
    transaction.insert(server_keys, [(origin, key)])


def forget_before(transaction: Transaction, time: int) -> None:
    transaction.run(delete(answers).where(answers.c.created_at < _TIME), time=time)
    transaction.run(delete(uptimes).where(uptimes.c.until < _TIME), time=time)
