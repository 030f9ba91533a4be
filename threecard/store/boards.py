"""The scoreboard's rows. Without dates they cost by the players, and not by the games."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
    Table,
    case,
    cast,
    func,
    literal_column,
    select,
)

from threecard.games.read_models import (
    APART,
    NO_PLAY,
    SECRET_DECKS,
    TOGETHER,
    UNDISCLOSED,
    Group,
    implied_results,
)
from threecard.store.game_search import ANY_PLAY, IS_SINGLE_SEAT
from threecard.store.schema import RANK, games, plays, results, scores
from threecard.store.transaction import Transaction, named

_Query = Select[*tuple[Any, ...]]

_COUNTS = ("wins", "ties", "losses", "chips")
_ZERO = literal_column("0", BigInteger)
_GAMES = games.outerjoin(plays, plays.c.game_id == games.c.game_id)
_RESULTS = results.join(games, games.c.game_id == results.c.game_id).outerjoin(
    plays, plays.c.game_id == results.c.game_id
)


class Filter(NamedTuple):
    """Which games and seats a scoreboard counts."""

    since: int | None = None
    until: int | None = None
    play: str = ANY_PLAY
    bots: bool = True
    chosen: bool = True
    invite_only: bool = True
    undisclosed: bool = False  # In place of all the others.
    keys: tuple[str, ...] = ()  # If there are any, only their seats.


class Standing(NamedTuple):
    """`game_id` and `player` are 0, unless it is one seat that is counted apart."""

    name: str
    key: str
    game_id: int
    player: int
    wins: int
    ties: int
    losses: int
    chips: int


def standings(transaction: Transaction, wanted: Filter, best: int | None) -> Iterator[Standing]:
    """Rows that hold the `best` players, in no order. A player's may still have to be added up."""
    if wanted.undisclosed or not wanted.keys:  # No seat with a key is counted apart.
        for bot in (0, 1) if wanted.bots else (0,):  # Each is in order in the index.
            seats = _single_seats(wanted).where(results.c.bot == bot)
            yield from named(Standing, transaction.stream(seats.limit(best)))
    if wanted.undisclosed:
        return
    if wanted.since is None and wanted.until is None:
        yield from named(Standing, transaction.stream(_by_player(_totals(wanted)).limit(best)))
        return
    together = _results(wanted).where(results.c.counted == TOGETHER)
    yield from named(Standing, transaction.stream(_by_player(together)))
    unnamed_games = () if wanted.keys else transaction.stream(_games_without_results(wanted))
    for rounds, wins, times in unnamed_games:
        for seat in implied_results(rounds, wins):
            yield Standing(seat.name, "", 0, 0, times * seat.wins, 0, times * seat.losses, 0)


def _totals(wanted: Filter) -> _Query:
    query = select(scores).where(*_wanted_seats(scores, wanted))
    if wanted.play != ANY_PLAY:
        query = query.where(scores.c.play == wanted.play)
    if not wanted.chosen:
        query = query.where(scores.c.chosen == 0)
    return query if wanted.invite_only else query.where(scores.c.invite_only == 0)


def _wanted_seats(table: Table, wanted: Filter) -> Iterator[ColumnElement[bool]]:
    if not wanted.bots:
        yield table.c.bot == 0
    if wanted.keys:
        yield table.c["key"].in_(wanted.keys)


def _wanted_games(wanted: Filter) -> Iterator[ColumnElement[bool]]:
    yield games.c.status != "voided"
    if wanted.since is not None:
        yield games.c.started_at >= wanted.since
    if wanted.until is not None:
        yield games.c.started_at < wanted.until
    if wanted.play != ANY_PLAY:
        yield func.coalesce(plays.c.play, NO_PLAY) == wanted.play
    if not wanted.chosen:
        yield games.c.deck.in_(SECRET_DECKS)
    if not wanted.invite_only:
        yield func.coalesce(plays.c.invite_only, 0) == 0


def _results(wanted: Filter) -> _Query:
    columns = results.c["name", "key", "game_id", "player", *_COUNTS]
    query = select(*columns).select_from(_RESULTS).where(*_wanted_games(wanted))
    return query.where(*_wanted_seats(results, wanted))


def _single_seats(wanted: Filter) -> _Query:
    counted = UNDISCLOSED if wanted.undisclosed else APART
    query = _results(wanted).where(results.c.counted == counted, IS_SINGLE_SEAT)
    return query.order_by(*RANK)


def _by_player(query: _Query) -> _Query:
    """A seat with a key counts for that key, whatever its name; any other, for its name."""
    rows = query.subquery().c
    sums = (cast(func.sum(rows[count]), BigInteger) for count in _COUNTS)
    return (
        select(func.min(rows.name), rows["key"], _ZERO.label("game"), _ZERO.label("seat"), *sums)
        .group_by(rows["key"], case((rows["key"] == "", rows.name)))
        .order_by(*map(literal_column, ("5 DESC", "6 DESC", "1", "2")))
    )


def _games_without_results(wanted: Filter) -> _Query:
    has_results = select(results.c.player).where(results.c.game_id == games.c.game_id).exists()
    return (
        select(games.c.rounds, games.c.wins, func.count())
        .select_from(_GAMES)
        .where(games.c.rounds > 0, plays.c.play.is_(None), ~has_results, *_wanted_games(wanted))
        .group_by(games.c.rounds, games.c.wins)
    )


def stored_totals(transaction: Transaction) -> Iterator[tuple[Group, list[int]]]:
    """For the audit to compare with the games."""
    width = len(Group._fields)
    return ((Group(*row[:width]), list(row[width:])) for row in transaction.stream(select(scores)))
