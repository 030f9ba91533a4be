"""The scoreboard, whole or narrowed."""

import time
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from threading import Lock
from typing import NamedTuple

from threecard.cards.limits import check_number
from threecard.dates import When
from threecard.errors import BadInput, CheckFailed
from threecard.games import projector
from threecard.games.read_models import Standing, shared_rounds, unnamed
from threecard.house.finding import COUNTS, DAMAGED, check_play, read_period
from threecard.ledger.records import MAX_NUMBER
from threecard.results import Score
from threecard.store import boards
from threecard.store.boards import Narrowing
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.text import quoted

_MOST_EVENTS_FOR_A_VISITOR = 200_000  # About a second's work.
_COSTLY_SECONDS = 0.25
_KEPT_FOR_COSTS = 10
_MOST_KEPT = 100


class Board(NamedTuple):
    """A page of a scoreboard, as it is asked for."""

    wanted: Narrowing
    limit: int | None
    offset: int


def read_board(
    since: When | None,
    until: When | None,
    play: str,
    bots: bool,
    chosen: bool,
    limit: int | None,
    offset: int,
) -> Board:
    if limit is not None:
        check_number(limit, COUNTS, "limit")
    check_number(offset, range(MAX_NUMBER + 1), "offset")
    check_play(play)
    for field, value in (("bots", bots), ("chosen", chosen)):
        if type(value) is not bool:
            raise BadInput(f"{field} must be True or False, not {quoted(value)}.", field)
    return Board(Narrowing(*read_period(since, until), play, bots, chosen), limit, offset)


def scores_on(log: LogReader, board: Board, most_events: int = MAX_NUMBER) -> list[Score]:
    """`most_events` limits how many are replayed."""
    wanted, limit, offset = board
    if wanted.needs_tallies:
        by_name = _totals_by_name(_tallied(log, wanted, most_events))
        everyone = _merged(_sound(boards.ranked(log.transaction, wanted)), by_name)
        best = nsmallest(offset + (limit or MAX_NUMBER), everyone, key=_rank)[offset:]
    else:
        best = list(_sound(boards.ranked(log.transaction, wanted, limit, offset)))
    return [Score(r.name, r.wins, r.ties, r.losses, r.chips, r.key or None) for r in best]


def _rank(row: Standing) -> tuple[int, int, str, str]:
    return -row.wins, -row.ties, row.name, row.key or ""


def _sound(rows: Iterable[Standing]) -> Iterator[Standing]:
    for row in rows:
        if tuple(map(type, row)) != (str, str, int, int, int, int):
            raise CheckFailed(DAMAGED)
        yield row


def _tallied(log: LogReader, wanted: Narrowing, most_events: int) -> Iterator[Standing]:
    """What the wanted games that name no play add. Their rows count a shared round as a win."""
    for rounds, spaced, player, name, game_id, times in boards.tallies(log.transaction, wanted):
        try:
            wins = list(map(int, spaced.split()))
            ties = shared_rounds(rounds, wins)
            seats = range(len(wins)) if player is None else [range(len(wins))[player - 1]]
        except (ValueError, TypeError, AttributeError, IndexError):
            raise CheckFailed(DAMAGED) from None
        if ties is not None:
            for seat in seats:
                counts = wins[seat] - ties[seat], ties[seat], rounds - wins[seat]
                won, tied, lost = (times * count for count in counts)
                yield Standing(name or unnamed(seat + 1), "", won, tied, lost, 0)
        elif game_id is None:
            raise CheckFailed(DAMAGED)
        elif player in (None, 1):  # One replay serves all of its seats.
            rows = log.events_of(game_id)
            if (most_events := most_events - len(rows)) < 0:
                raise BadInput(
                    "This server will not replay so many games for one scoreboard. Narrow the "
                    "dates, or name a play.",
                    "since",
                )
            yield from (each._replace(key="") for each in projector.load(rows).standings())


def _plus(one: Standing, other: Standing | None) -> Standing:
    if other is None:
        return one
    wins, ties, losses = one.wins + other.wins, one.ties + other.ties, one.losses + other.losses
    return Standing(one.name, one.key, wins, ties, losses, one.chips + other.chips)


def _totals_by_name(rows: Iterable[Standing]) -> dict[str, Standing]:
    totals: dict[str, Standing] = {}
    for row in _sound(rows):
        totals[row.name] = _plus(row, totals.get(row.name))
    return totals


def _merged(rows: Iterable[Standing], by_name: dict[str, Standing]) -> Iterator[Standing]:
    for row in rows:
        yield row if row.key else _plus(row, by_name.pop(row.name, None))
    yield from by_name.values()


class _Kept(NamedTuple):
    scores: list[Score]
    until: float


class PublicBoards:
    """Scoreboards for anyone who asks, which every open lobby does every few seconds.

    A narrowed one costs by the store's size. If it proves slow it is kept for ten times as long as
    it took, though never past an erasure.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        self._kept: dict[tuple[Board, int], _Kept] = {}

    def scores_on(self, board: Board) -> list[Score]:
        with self._database.reading() as log:
            if board.wanted == Narrowing():
                return scores_on(log, board)
            asked, began = (board, log.marks().erasures), time.monotonic()
            if (kept := self._kept.get(asked)) and began < kept.until:
                return kept.scores
            scores = scores_on(log, board, _MOST_EVENTS_FOR_A_VISITOR)
        now = time.monotonic()
        if now - began >= _COSTLY_SECONDS:
            with self._lock:
                fresh = [each for each in self._kept.items() if now < each[1].until]
                latest = _Kept(scores, now + _KEPT_FOR_COSTS * (now - began))
                self._kept = dict([*fresh, (asked, latest)][-_MOST_KEPT:])
        return scores
