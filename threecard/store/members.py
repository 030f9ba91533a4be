"""A club's rows: its members, what lets them in, and the seats that were theirs.

None of this is in the log, so it is the house's word.
"""

from typing import NamedTuple

from sqlalchemy import BigInteger, Text, bindparam, case, cast, delete, func, select, tuple_, update

from threecard.games.read_models import UNDISCLOSED
from threecard.store.schema import (
    club_address,
    club_keys,
    club_members,
    club_passes,
    club_seats,
    games,
    results,
    seat_tokens,
)
from threecard.store.transaction import Transaction, named

NAMES = select(club_members.c.name)
# Built once, since a private house runs these two for every request.
_PASS = select(club_passes).where(club_passes.c.pass_id == bindparam("wanted", "", Text))
_MEMBER = select(club_members).where(club_members.c.member_id == bindparam("wanted", 0, BigInteger))


class MemberRow(NamedTuple):
    member_id: int
    name: str
    is_host: int
    is_removed: int


class PassRow(NamedTuple):
    """A link or a device's cookie. `member_id` is 0 in the club's own links."""

    pass_id: str
    secret_hash: bytes
    kind: str
    member_id: int
    salt: bytes
    created_at: int


class TotalRow(NamedTuple):
    """A member's results: at the one table `undisclosed`, or if that is None, at all the others."""

    name: str
    undisclosed: int | None
    tables: int
    rounds: int
    bought: int
    net: int


def all_members(transaction: Transaction) -> list[MemberRow]:
    return list(named(MemberRow, transaction.run(select(club_members))))


def find_member(transaction: Transaction, member_id: int) -> MemberRow | None:
    return next(named(MemberRow, transaction.run(_MEMBER, wanted=member_id)), None)


def add_member(transaction: Transaction, member: MemberRow) -> None:
    transaction.insert(club_members, [member])


def change_member(transaction: Transaction, member_id: int, **values: int) -> None:
    its_row = club_members.c.member_id == member_id
    transaction.run(update(club_members).where(its_row).values(values))


def sign_out(transaction: Transaction, member_id: int) -> None:
    """Their seats' tokens go too, or a lost phone could play on by the invitation."""
    theirs = select(*club_seats.c["game_id", "player"]).where(club_seats.c.member_id == member_id)
    seat = tuple_(*seat_tokens.c["game_id", "player"])
    transaction.run(delete(seat_tokens).where(seat.in_(theirs)))
    for table in (club_passes, club_keys):
        transaction.run(delete(table).where(table.c.member_id == member_id))


def erase(transaction: Transaction, name: str) -> None:
    """Their seats stay, as no one's, or a table that they shared would turn into practice."""
    for member in all_members(transaction):
        if member.name == name:
            sign_out(transaction, member_id := member.member_id)
            transaction.run(delete(club_members).where(club_members.c.member_id == member_id))
            theirs = update(club_seats).where(club_seats.c.member_id == member_id)
            transaction.run(theirs.values(member_id=0))


def find_pass(transaction: Transaction, pass_id: str) -> PassRow | None:
    return next(named(PassRow, transaction.run(_PASS, wanted=pass_id)), None)


def passes(transaction: Transaction, kind: str, member_id: int | None = None) -> list[PassRow]:
    """Newest first."""
    query = select(club_passes).where(club_passes.c.kind == kind)
    if member_id is not None:
        query = query.where(club_passes.c.member_id == member_id)
    return list(named(PassRow, transaction.run(query.order_by(club_passes.c.created_at.desc()))))


def add_pass(transaction: Transaction, row: PassRow) -> None:
    transaction.insert(club_passes, [row])


def delete_pass(transaction: Transaction, pass_id: str) -> None:
    transaction.run(delete(club_passes).where(club_passes.c.pass_id == pass_id))


def owner_of_key(transaction: Transaction, key: str) -> MemberRow | None:
    its_owner = select(club_keys.c.member_id).where(club_keys.c["key"] == key)
    return find_member(transaction, transaction.value(its_owner) or 0)


def add_seat(
    transaction: Transaction, game_id: int, player: int, member_id: int, key: str | None
) -> None:
    """It may be there already, since a request for a seat may be repeated."""
    its_row = (club_seats.c.game_id == game_id) & (club_seats.c.player == player)
    if not transaction.run(select(club_seats).where(its_row)):
        transaction.insert(club_seats, [(game_id, player, member_id)])
    if key and owner_of_key(transaction, key) is None:
        transaction.insert(club_keys, [(key, member_id)])


def address(transaction: Transaction) -> str | None:
    url: str | None = transaction.value(select(club_address))
    return url


def set_address(transaction: Transaction, url: str) -> None:
    transaction.run(delete(club_address))
    transaction.insert(club_address, [(url,)])


def totals(transaction: Transaction, since: int | None, until: int | None) -> list[TotalRow]:
    """Of the tables begun in this period at which two or more members were dealt in."""
    its_seat = (results.c.game_id == club_seats.c.game_id) & (
        results.c.player == club_seats.c.player
    )
    rounds = results.c.wins + results.c.ties + results.c.losses
    dealt_in = (
        select(
            *club_seats.c["game_id", "member_id"],
            case((results.c.counted == UNDISCLOSED, games.c.game_id)).label("undisclosed"),
            rounds.label("rounds"),
            results.c.bought,
            results.c.chips,
        )
        .select_from(club_seats.join(results, its_seat))
        .join(games, games.c.game_id == club_seats.c.game_id)
        .where(results.c.bot == 0, rounds > 0, games.c.status != "voided")
    )
    if since is not None:
        dealt_in = dealt_in.where(games.c.started_at >= since)
    if until is not None:
        dealt_in = dealt_in.where(games.c.started_at < until)
    seat, other = dealt_in.subquery().c, dealt_in.subquery().c
    shared = (
        select(other.game_id)
        .group_by(other.game_id)
        .having(func.count(other.member_id.distinct()) > 1)
    )
    sums = (cast(func.sum(each), BigInteger) for each in seat["rounds", "bought", "chips"])
    query = (
        select(club_members.c.name, seat.undisclosed, func.count(seat.game_id.distinct()), *sums)
        .where(club_members.c.member_id == seat.member_id, seat.game_id.in_(shared))
        .group_by(club_members.c.name, seat.undisclosed)
    )
    return list(named(TotalRow, transaction.run(query)))
