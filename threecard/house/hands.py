"""The hands of the games that a filter finds, a page of games at a time."""

from collections.abc import Iterator

from threecard.errors import CheckFailed, Conflict
from threecard.games import projector
from threecard.games.narration.events import ROUND_ENDS
from threecard.games.narration.results import RoundAccount, SeatNames
from threecard.games.read_models import unnamed
from threecard.house.finding import find_games
from threecard.ledger.records import EventRow, format_time
from threecard.ledger.texts import SaltedText
from threecard.results import GameSummary, PlayedHand
from threecard.store.database import Database
from threecard.store.game_search import GameFilter

_GAMES_AT_ONCE = 500
_HANDS_AT_ONCE = 2000


def find_hands(database: Database, wanted: GameFilter) -> Iterator[PlayedHand]:
    """No transaction stays open while the caller is busy, or a slow reader would hold one."""
    filters = [wanted]
    if wanted.since is not None:  # A table may have opened long before the hand in question.
        filters.append(wanted._replace(since=None, running_at=wanted.since))
    for games in (batch for each in filters for batch in _batches(database, each)):
        from_the_start = dict.fromkeys(games, 0)
        with database.reading() as log:
            rows, texts = log.news_of(from_the_start), log.texts_after(from_the_start)
            missing = next((game_id for game_id in games if game_id not in rows), None)
            if missing is not None:
                raise log.no_such_game(missing)
        for game_id in games:
            try:
                yield from _hands(rows[game_id], texts.get(game_id, []), wanted)
            except (CheckFailed, Conflict) as error:
                error.add_note(f"For the games before it, add --before {game_id}.")
                raise


def _batches(database: Database, wanted: GameFilter) -> Iterator[list[int]]:
    page: list[GameSummary]
    while page := find_games(database, wanted, _GAMES_AT_ONCE):
        batch, hands = [], 0
        for game in page:
            if game.rounds_played:
                batch.append(game.game)
                hands += game.rounds_played * game.players
            if hands >= _HANDS_AT_ONCE:
                yield batch
                batch, hands = [], 0
        if batch:
            yield batch
        wanted = wanted._replace(before=page[-1].game)


def _hands(
    rows: list[EventRow], texts: list[SaltedText], wanted: GameFilter
) -> Iterator[PlayedHand]:
    game = projector.load(rows, texts=texts).view()
    # A table's sealed rounds are all settled before the first is disclosed and scored.
    times = (row.recorded_at for row in rows if row.type in ROUND_ENDS)
    for result, at in reversed(list(zip(game.rounds, times, strict=False))):
        if wanted.since is not None and at < wanted.since:
            continue
        if wanted.until is not None and at >= wanted.until:
            continue
        account = RoundAccount(game, result, SeatNames(game.names))
        for seat, cards in account.hands.items():
            name = game.names[seat - 1] if game.names else unnamed(seat)
            if _is_wanted(name, wanted):
                yield PlayedHand(
                    time=format_time(at),
                    game=game.game,
                    round=result.round,
                    player=name,
                    cards=cards,
                    category=result.categories[seat - 1],
                    outcome=account.fate(seat),
                    chips=result.gains[seat - 1] if result.gains else None,
                    seat=seat,
                    play=game.play,
                    status=game.status,
                    dealer=result.dealer,
                    words=account.words.phrase(cards) if cards else "sealed",
                )


def _is_wanted(name: str, wanted: GameFilter) -> bool:
    if wanted.player is None and wanted.names is None:
        return True
    return name == wanted.player or name in (wanted.names or ())
