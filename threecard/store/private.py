"""A server's own rows, outside the log: seeds, tokens, answers, hosts and uptimes.

`house_seeds` has each open table's seed for the present round, and `sealed_seeds` those of its
rounds that are settled but not yet disclosed.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, LargeBinary, bindparam, delete, func, select, update

from threecard.store.schema import (
    answers,
    events,
    games,
    hosts,
    house_seeds,
    sealed_seeds,
    seat_tokens,
    uptimes,
)
from threecard.store.transaction import Transaction, named

NO_TOKEN = b""  # In place of a token's hash, for a seat that the house plays.

_GAME, _HASH = bindparam("game", 0, BigInteger), bindparam("digest", b"", LargeBinary)
_TIME = bindparam("time", 0, BigInteger)
_IS_OPEN = games.c.deadline.is_not(None)

_FIRST_DEADLINE = select(func.min(games.c.deadline)).where(_IS_OPEN)
_STATUS = select(games.c.game_id, games.c.status).where(games.c.game_id == _GAME)
_SETTINGS = select(events.c.data).where(events.c.game_id == _GAME, events.c.seq == 1)
# Only tables of earlier formats have no host's token.
_CAN_GO_ON = (
    select(house_seeds.c.game_id)
    .join(hosts, hosts.c.game_id == house_seeds.c.game_id)
    .where(house_seeds.c.game_id == games.c.game_id, hosts.c.host_token_hash.is_not(None))
)
_STALLED = select(games.c.game_id).where(
    _IS_OPEN, (games.c.deadline <= _TIME) | ~_CAN_GO_ON.exists()
)
_SEED = select(house_seeds).where(house_seeds.c.game_id == _GAME)
_SEALED_SEEDS = select(sealed_seeds).where(sealed_seeds.c.game_id == _GAME)
_OPENED_ELSEWHERE = select(hosts.c.game_id).where(hosts.c.place_hash != _HASH)
_SEATS_OF_TOKEN = select(seat_tokens.c.game_id, seat_tokens.c.player).where(
    seat_tokens.c.game_id == _GAME, seat_tokens.c.token_hash == _HASH
)
_SEATS_OF_ADDRESS = select(seat_tokens.c.game_id, seat_tokens.c.address_hash).where(
    seat_tokens.c.game_id == _GAME, seat_tokens.c.address_hash == _HASH
)
_ANSWER = select(answers).where(answers.c.key_hash == _HASH)
_HOST = select(hosts).where(hosts.c.game_id == _GAME)
_REMATCH = select(hosts.c.game_id).where(hosts.c.rematch_of == _GAME)
_HOSTS_OF_OPEN_TABLES = (
    select(hosts.c.address_hash)
    .select_from(games.outerjoin(hosts, hosts.c.game_id == games.c.game_id))
    .where(_IS_OPEN)
)
_UPTIMES = select(uptimes).order_by(uptimes.c.since)


class AnswerRow(NamedTuple):
    key_hash: bytes
    request_hash: bytes
    answer: bytes
    created_at: int


class HostRow(NamedTuple):
    """Who opened a table, and in which place. `invitation_hash` is empty if anyone may sit."""

    game_id: int
    address_hash: bytes
    invitation_hash: bytes
    host_token_hash: bytes | None
    rematch_of: int | None
    place_hash: bytes | None


class TokenRow(NamedTuple):
    game_id: int
    player: int
    token_hash: bytes
    address_hash: bytes


class UptimeRow(NamedTuple):
    """A time in which one worker was serving. It has stored every move that came before `until`."""

    id: int
    since: int
    until: int


class PrivateRows:
    """What one commit adds, and the tables that it ends."""

    def __init__(self) -> None:
        self.seeds: dict[int, str] = {}
        self.sealed_seeds: dict[tuple[int, str], str] = {}  # By game and commitment.
        self.tokens: list[TokenRow] = []
        self.answers: list[AnswerRow] = []
        self.hosts: list[HostRow] = []
        self.uptimes: dict[int, UptimeRow] = {}
        self.ended: list[int] = []

    def store(self, transaction: Transaction) -> None:
        transaction.insert(house_seeds, list(self.seeds.items()))
        transaction.insert(sealed_seeds, [(*key, s) for key, s in self.sealed_seeds.items()])
        transaction.insert(seat_tokens, self.tokens)
        transaction.insert(answers, self.answers)
        transaction.insert(hosts, self.hosts)
        transaction.insert(uptimes, list(self.uptimes.values()))
        # A table that is over needs no seeds, and no record of where its people came from.
        for table in (house_seeds, sealed_seeds) if self.ended else ():
            transaction.run(delete(table).where(table.c.game_id.in_(self.ended)))
        for table in (hosts, seat_tokens) if self.ended else ():
            ended = update(table).where(table.c.game_id.in_(self.ended))
            transaction.run(ended.values(address_hash=b""))


def statuses(transaction: Transaction, game_ids: Sequence[int]) -> dict[int, str]:
    return dict(transaction.run_each(_STATUS, game=game_ids))


def is_invite_only(transaction: Transaction, game_id: int) -> bool:
    """By the game's first event alone, so that it answers for a damaged game too."""
    return '"invite_only":true' in str(transaction.value(_SETTINGS, game=game_id))


def first_deadline(transaction: Transaction) -> int | None:
    """None if no table is open."""
    deadline: int | None = transaction.value(_FIRST_DEADLINE)
    return deadline


def stalled_tables(transaction: Transaction, now: int) -> list[int]:
    """Those past their deadline, and those that cannot go on, as after an import or an upgrade."""
    return sorted(game_id for (game_id,) in transaction.run(_STALLED, time=now))


def present_seeds(transaction: Transaction, game_ids: Sequence[int]) -> dict[int, str]:
    return dict(transaction.run_each(_SEED, game=game_ids))


def seeds_of_sealed_rounds(transaction: Transaction, game_id: int) -> dict[tuple[int, str], str]:
    rows = transaction.run(_SEALED_SEEDS, game=game_id)
    return {(game_id, commitment): seed for _, commitment, seed in rows}


def all_seeds(transaction: Transaction) -> set[int]:
    """The tables for which any seed is kept."""
    both = select(house_seeds.c.game_id).union(select(sealed_seeds.c.game_id))
    return {game_id for (game_id,) in transaction.run(both)}


def expose_seeds(transaction: Transaction) -> None:
    """After a restore, every open round's deck may be known. Without its seed it is not played."""
    transaction.run(delete(house_seeds))


def expose_copied_seeds(transaction: Transaction, place_hash: bytes) -> None:
    """Likewise for tables that were opened in another place, where they may have gone on."""
    statement = delete(house_seeds).where(house_seeds.c.game_id.in_(_OPENED_ELSEWHERE))
    transaction.run(statement, digest=place_hash)


def seats_of_token(
    transaction: Transaction, game_ids: Sequence[int], token_hash: bytes
) -> list[tuple[int, int]]:
    """Each as a game and a seat."""
    hashes = [token_hash] * len(game_ids)
    return transaction.run_each(_SEATS_OF_TOKEN, game=game_ids, digest=hashes)


def seats_of_addresses(
    transaction: Transaction, visitors: Collection[tuple[int, bytes]]
) -> list[tuple[int, bytes]]:
    """Each game and address's hash, once for every seat that the address has taken there."""
    game_ids, hashes = [each[0] for each in visitors], [each[1] for each in visitors]
    return transaction.run_each(_SEATS_OF_ADDRESS, game=game_ids, digest=hashes)


def find_answers(transaction: Transaction, key_hashes: Sequence[bytes]) -> list[AnswerRow]:
    return list(named(AnswerRow, transaction.run_each(_ANSWER, digest=key_hashes)))


def hosts_of(transaction: Transaction, game_ids: Sequence[int]) -> dict[int, HostRow]:
    return {row.game_id: row for row in named(HostRow, transaction.run_each(_HOST, game=game_ids))}


def rematch_of(transaction: Transaction, game_id: int) -> int | None:
    rematch: int | None = transaction.value(_REMATCH, game=game_id)
    return rematch


def hosts_of_open_tables(transaction: Transaction) -> list[bytes | None]:
    """An address's hash, if it is known, for each open table."""
    return [address_hash for (address_hash,) in transaction.run(_HOSTS_OF_OPEN_TABLES)]


def all_uptimes(transaction: Transaction) -> list[UptimeRow]:
    return list(named(UptimeRow, transaction.run(_UPTIMES)))


def forget_before(transaction: Transaction, time: int) -> None:
    transaction.run(delete(answers).where(answers.c.created_at < _TIME), time=time)
    transaction.run(delete(uptimes).where(uptimes.c.until < _TIME), time=time)
