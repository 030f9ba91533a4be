"""Finding games in the read models."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from heapq import nlargest
from itertools import groupby, islice
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    bindparam,
    case,
    func,
    literal_column,
    or_,
    select,
    tuple_,
)

from threecard.games.read_models import (
    NO_PLAY,
    TOGETHER,
    UNDISCLOSED,
    GameRow,
    PlayRow,
    ResultRow,
    SeatRow,
)
from threecard.ledger.records import MAX_NUMBER
from threecard.store.backend import Row
from threecard.store.schema import games, leaves, plays, results, seats
from threecard.store.transaction import Transaction, named

ANY_PLAY = "any"
# Spelled as in the partial indexes, which the planners use only then.
IS_NOT_ENDED = games.c.status != literal_column("'ended'")
IS_SINGLE_SEAT = results.c.counted != literal_column(f"'{TOGETHER}'")

_MOST_HOPS = 20_000  # Among so many names, reading the index through costs less than hopping.
_MOST_LOOKUPS = 1000  # So many names are in enough games that the newest soon fill a page.
_SEATS_WORTH_A_LOOK = 10_000
_IDS_AT_ONCE = 500

_HOP = select(func.min(seats.c.name).label("name")).cte("hop", recursive=True)
_NEXT_NAME = select(func.min(seats.c.name)).where(seats.c.name > _HOP.c.name).scalar_subquery()
_HOPS = _HOP.union_all(select(_NEXT_NAME).where(_HOP.c.name.is_not(None)))
_FIRST_NAMES = select(_HOPS).where(_HOPS.c.name.is_not(None)).limit(_MOST_HOPS)
_SEAT, _PLAY = seats.alias("seat"), plays.alias("play")
_ITS_PLAY = select(_PLAY.c.play).where(_PLAY.c.game_id == games.c.game_id).correlate(games)
_HAS_PLAYERS = case((_ITS_PLAY.where(_PLAY.c.seated > 0).exists(), 1), else_=0)
_UNDISCLOSED = select(results.c.game_id).where(results.c.counted == UNDISCLOSED, IS_SINGLE_SEAT)
_NAME = bindparam("name", "", Text)
_LATER_NAMES = select(seats.c.name).where(seats.c.name > _NAME).distinct()

Order = list[ColumnElement[Any]]


class GameFilter(NamedTuple):
    """`player` must be in a game, and so must one of `names`. None allows any."""

    player: str | None
    names: Set[str] | None
    status: str | None
    play: str
    since: int | None
    until: int | None
    before: int | None
    invite_only: bool = True
    undisclosed: bool = False
    running_at: int | None = None  # Only games that began before this time, and may have gone on.


class Listed(NamedTuple):
    game: GameRow
    names: list[str]
    play: PlayRow | None
    results: list[ResultRow]


def all_names(transaction: Transaction) -> Iterator[str]:
    """Each name that has had a seat, once.

    It hops from name to name in their index, so it costs by the names and not by the games, and
    there is no second copy of them to keep in step or to erase.
    """
    first = transaction.run(_FIRST_NAMES)
    yield from (name for (name,) in first)
    if len(first) == _MOST_HOPS:
        yield from (name for (name,) in transaction.stream(_LATER_NAMES, name=first[-1][0]))


def find_games(transaction: Transaction, wanted: GameFilter, limit: int) -> list[Listed]:
    """Games and their names, newest first: by time if the filter bounds it, else by number.

    Among open tables, those with players come first.
    """
    if wanted.names is None:
        query, order = _matching(transaction, wanted)
        return _listed(transaction, _newest_first(query, order).limit(limit))
    ids = _games_with(transaction, wanted, wanted.names, limit)
    found = {
        each.game.game_id: each
        for at in range(0, len(ids), _IDS_AT_ONCE)
        for each in _listed(
            transaction, select(games).where(games.c.game_id.in_(ids[at : at + _IDS_AT_ONCE]))
        )
    }
    return [found[game_id] for game_id in ids]


def _games_with(
    transaction: Transaction, wanted: GameFilter, names: Set[str], limit: int
) -> list[int]:
    """By going through the newest games' seats, or by looking each name up, whichever is less."""
    if not names:
        return []
    query, order = _matching(transaction, wanted)
    newest = _with_seats(query, order).with_only_columns(games.c.game_id, _SEAT.c.name)
    if len(names) > _MOST_LOOKUPS:
        return _first_games(transaction.stream(newest), names, limit)
    if len(order) > 1:
        # The index of names is not in order of time, so a lookup reads all of that name's games.
        rows = transaction.run(newest.limit(_SEATS_WORTH_A_LOOK))
        ids = _first_games(rows, names, limit)
        if len(ids) == limit or len(rows) < _SEATS_WORTH_A_LOOK:
            return ids
    query, order = _matching(transaction, wanted, _SEAT.c.game_id)
    of_one = _with_seats(query, order).with_only_columns(*order).where(_SEAT.c.name == _NAME)
    of_one = of_one.distinct().limit(limit)  # A player who came back has two seats in one game.
    places = {place for name in names for place in transaction.run(of_one, name=name)}
    return [place[-1] for place in nlargest(limit, places)]


def _with_seats(query: Select[Any], order: Order) -> Select[Any]:
    return _newest_first(query.join(_SEAT, _SEAT.c.game_id == games.c.game_id), order)


def _first_games(seated: Iterable[Row], names: Set[str], limit: int) -> list[int]:
    ids = (game_id for game_id, name in seated if name in names)
    return [game_id for game_id, _ in islice(groupby(ids), limit)]


def _matching(
    transaction: Transaction, wanted: GameFilter, game_id: ColumnElement[Any] = games.c.game_id
) -> tuple[Select[Any], Order]:
    """A query for all but `names`, and the columns by which its games are in order."""
    query = select(games)
    if (player := wanted.player) is not None:
        if unnamed := re.fullmatch("Player ([1-9][0-9]{0,2})", player):
            its_seats = select(seats.c.player).where(seats.c.game_id == games.c.game_id)
            is_unnamed = ~its_seats.exists() & (games.c.deck != "table")
            query = query.where(
                or_(
                    its_seats.where(seats.c.name == player).exists(),
                    is_unnamed & (games.c.players >= int(unnamed[1])),
                )
            )
        else:
            earlier = seats.alias("earlier")
            sat_before = select(earlier.c.player).where(
                earlier.c.game_id == seats.c.game_id,
                earlier.c.player < seats.c.player,
                earlier.c.name == player,
            )
            query = query.join(seats, seats.c.game_id == games.c.game_id)
            query = query.where(seats.c.name == player, ~sat_before.exists())
            game_id = seats.c.game_id  # In this column's order the index of names serves.
    if wanted.status is not None:
        query = query.where(games.c.status == wanted.status)
        if wanted.status != "ended":
            query = query.where(IS_NOT_ENDED)
    its_play = plays.c.game_id == games.c.game_id
    if wanted.play == NO_PLAY:
        query = query.where(~select(plays.c.play).where(its_play).exists())
    elif wanted.play != ANY_PLAY:
        query = query.join(plays, its_play).where(plays.c.play == wanted.play)
        if game_id is games.c.game_id and wanted.status in (None, "ended"):
            game_id = plays.c.game_id  # So that dealt games are not read.
    if wanted.undisclosed:
        query = query.where(games.c.game_id.in_(_UNDISCLOSED))
    if not wanted.invite_only:
        query = query.where(~_ITS_PLAY.where(_PLAY.c.invite_only != 0).exists())

    if wanted.since is not None:
        query = query.where(games.c.started_at >= wanted.since)
    if wanted.until is not None:
        query = query.where(games.c.started_at < wanted.until)
    if wanted.running_at is not None:
        query = query.where(games.c.started_at < wanted.running_at)
        query = query.where(games.c.game_id.in_(_gone_on_after(transaction, wanted.running_at)))
    order: Order = [game_id]
    if (wanted.since, wanted.until) != (None, None):
        order.insert(0, games.c.started_at)
    elif wanted.status == "open":
        order.insert(0, _HAS_PLAYERS)
    if wanted.before is not None:
        last_seen = [wanted.before]
        if len(order) > 1:
            # With no game of that number, the nearest earlier one marks the place.
            nearest = select(order[0]).where(games.c.game_id <= wanted.before)
            place = transaction.value(nearest.order_by(games.c.game_id.desc()).limit(1))
            last_seen.insert(0, place or 0)
        query = query.where(tuple_(*order) < tuple_(*last_seen))
    return query, order


def _gone_on_after(transaction: Transaction, time: int) -> Select[Any]:
    """The games that have been added to since the last one before this time began."""
    earlier = select(games.c.game_id).where(games.c.started_at < time)
    last = transaction.value(_newest_first(earlier, [games.c.started_at, games.c.game_id]).limit(1))
    its_leaves = select(leaves.c.leaf).where(leaves.c.game_id == (last or 0))
    first_leaf = transaction.value(its_leaves.order_by(leaves.c.seq).limit(1))
    return select(leaves.c.game_id).where(
        leaves.c.leaf > (MAX_NUMBER if first_leaf is None else first_leaf),
        leaves.c.game_id + 0 <= (last or 0),  # The sum keeps planners from the index of games.
    )


def _newest_first(query: Select[Any], order: Order) -> Select[Any]:
    return query.order_by(*(column.desc() for column in order))


def _listed(transaction: Transaction, query: Select[Any]) -> list[Listed]:
    page = query.with_only_columns(games.c.game_id)
    names = defaultdict(list)
    its_names = (
        select(seats).where(seats.c.game_id.in_(page)).order_by(seats.c.game_id, seats.c.player)
    )
    for seat in named(SeatRow, transaction.run(its_names)):
        names[seat.game_id].append(seat.name)
    its_plays = transaction.run(select(plays).where(plays.c.game_id.in_(page)))
    play_of = {row.game_id: row for row in named(PlayRow, its_plays)}
    results_of = defaultdict(list)
    its_results = transaction.run(select(results).where(results.c.game_id.in_(page)))
    for result in named(ResultRow, its_results):
        results_of[result.game_id].append(result)
    return [
        Listed(row, names[row.game_id], play_of.get(row.game_id), results_of[row.game_id])
        for row in named(GameRow, transaction.run(query))
    ]
