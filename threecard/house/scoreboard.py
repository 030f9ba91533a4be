"""The scoreboard, whole or filtered."""

import re
from collections.abc import Iterable, Iterator
from operator import add

from threecard.cards.limits import check_number
from threecard.errors import BadInput, CheckFailed
from threecard.games import projector
from threecard.games.read_models import NO_PLAY, SECRET_DECKS, TOGETHER, implied_results
from threecard.house.finding import COUNTS, DAMAGED, check_flags, check_play
from threecard.ledger.records import MAX_NUMBER
from threecard.results import Score
from threecard.store import boards
from threecard.store.boards import Filter as Filter
from threecard.store.boards import Standing
from threecard.store.database import Database
from threecard.store.game_search import ANY_PLAY
from threecard.store.log_reader import LogReader

_KEY, _MOST_KEYS = re.compile("[0-9a-f]{64}"), 100


def scores(database: Database, wanted: Filter, limit: int | None, offset: int) -> list[Score]:
    check_play(wanted.play)
    flags = "bots", "chosen", "invite_only", "undisclosed"
    check_flags(**{flag: getattr(wanted, flag) for flag in flags})
    if len(wanted.keys) > _MOST_KEYS or not all(_KEY.fullmatch(str(key)) for key in wanted.keys):
        raise BadInput(f"Give at most {_MOST_KEYS} keys, each as 64 digits of hex.", "key")
    check_number(offset, range(MAX_NUMBER + 1), "offset")
    if limit is not None:
        check_number(limit, COUNTS, "limit")
    stop = limit and offset + limit
    with database.reading() as log:
        rows = (
            boards.standings(log.transaction, wanted, stop)
            if log.has_scoreboard
            else _from_events(log, wanted)
        )
        try:
            players = sorted(_added_up(rows), key=_rank)
        except (ValueError, TypeError, AttributeError):
            raise CheckFailed(DAMAGED) from None
    return [
        Score(
            row.name,
            row.wins,
            row.ties,
            row.losses,
            row.chips,
            row.key or None,
            row.game_id or None,
        )
        for row in players[offset:stop]
    ]


def _rank(row: Standing) -> tuple[object, ...]:
    return -row.wins, -row.ties, *row[:4]


def _added_up(rows: Iterable[Standing]) -> Iterable[Standing]:
    totals: dict[object, Standing] = {}
    for row in rows:
        if tuple(map(type, row)) != (str, str, *[int] * 6):
            raise CheckFailed(DAMAGED)
        who = row.key or row.name, bool(row.key), row.game_id, row.player
        if old := totals.get(who):
            row = Standing._make((min(old.name, row.name), *row[1:4], *map(add, old[4:], row[4:])))
        totals[who] = row
    return totals.values()


def _from_events(log: LogReader, wanted: Filter) -> Iterator[Standing]:
    """For a store that is not migrated yet, since reading never changes one."""
    for rows, texts in () if wanted.undisclosed else log.games_with_texts():
        [game], _, plays, results = projector.load(rows, texts=texts).listing()
        is_wanted = (
            game.status != "voided"
            and (wanted.since is None or game.started_at >= wanted.since)
            and (wanted.until is None or game.started_at < wanted.until)
            and wanted.play in (ANY_PLAY, plays[0].play if plays else NO_PLAY)
            and (wanted.chosen or game.deck in SECRET_DECKS)
            and (wanted.invite_only or not (plays and plays[0].invite_only))
        )
        for seat in results or implied_results(game.rounds, game.wins):
            is_counted = (wanted.bots or not seat.bot) and seat.key in (wanted.keys or [seat.key])
            if is_wanted and is_counted and game.rounds:
                place = (0, 0) if seat.counted == TOGETHER else (seat.game_id, seat.player)
                numbers = seat.wins, seat.ties, seat.losses, seat.chips
                yield Standing(seat.name, seat.key, *place, *numbers)
