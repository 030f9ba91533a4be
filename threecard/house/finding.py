"""Finding games, and the names in them."""

import unicodedata
from difflib import get_close_matches
from itertools import starmap

from threecard.cards.limits import check_number, clean_text
from threecard.dates import When, read_span
from threecard.errors import BadInput, CheckFailed
from threecard.games.read_models import NO_PLAY, UNDISCLOSED, GameRow, PlayRow, ResultRow
from threecard.games.table.settings import PLAYS
from threecard.ledger.records import MAX_NUMBER, format_time
from threecard.results import GameSummary
from threecard.store import game_search
from threecard.store.database import Database
from threecard.store.game_search import GameFilter
from threecard.text import listed, quoted, without_invisibles

COUNTS = range(1, MAX_NUMBER + 1)
DAMAGED = "A read model is damaged. `threecard db rebuild` makes it again from the events."
STATUSES = ("open", "ended", "abandoned", "voided")
_PLAYS = (*PLAYS, game_search.ANY_PLAY, NO_PLAY)
_MOST_SUGGESTED = 5
# Greek capitals drop their accents, and Turkish pairs I with ı and İ with i. So in order to
# ignore case one must ignore those too. The vowel signs of other scripts are letters, and stay.
_PLAIN = {**dict.fromkeys(range(0x300, 0x370)), ord("ı"): "i", ord("’"): "'"}


def searchable(text: str) -> str:
    """Without case, accents, width or invisible characters. No database does that in any script."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", without_invisibles(text)).casefold()
        text = unicodedata.normalize("NFC", letters.translate(_PLAIN))
    return " ".join(text.lower().split())


def read_filter(
    database: Database,
    *,
    player: str | None = None,
    search: str | None = None,
    since: When | None = None,
    until: When | None = None,
    status: str | None = None,
    play: str = game_search.ANY_PLAY,
    before: int | None = None,
    invite_only: bool = True,
    undisclosed: bool = False,
) -> GameFilter:
    check_flags(invite_only=invite_only, undisclosed=undisclosed)
    if before is not None:
        check_number(before, COUNTS, "before")
    if status not in (None, *STATUSES):
        raise BadInput(f"status must be {listed(STATUSES, 'or')}, not {quoted(status)}.", "status")
    check_play(play)
    name = None if player is None else clean_text(player, "player")
    start, stop = read_period(since, until)
    names = None if search is None else _names_holding(database, search)
    return GameFilter(name, names, status, play, start, stop, before, invite_only, undisclosed)


def check_flags(**flags: bool) -> None:
    for field, value in flags.items():
        if type(value) is not bool:
            raise BadInput(f"{field} must be True or False, not {quoted(value)}.", field)


def check_play(play: str) -> None:
    if play not in _PLAYS:
        raise BadInput(f"play must be {listed(_PLAYS, 'or')}, not {quoted(play)}.", "play")


def read_period(since: When | None, until: When | None) -> tuple[int | None, int | None]:
    """Its first millisecond, and the first one after it."""
    start = None if since is None else read_span(since, "since").start
    stop = None if until is None else read_span(until, "until").stop
    if start is not None and stop is not None and start >= stop:
        raise BadInput("since is later than until, so no game can match.", "since")
    return start, stop


def _names_holding(database: Database, search: str) -> set[str]:
    part = searchable(clean_text(search, "search"))
    if not part:
        raise BadInput(f"search: {quoted(search)} has nothing to look for.", "search")
    return {name for name in _all_names(database) if part in searchable(name)}


def _all_names(database: Database) -> list[str]:
    with database.reading() as log:
        names = list(game_search.all_names(log.transaction))
    if set(map(type, names)) - {str}:
        raise CheckFailed(DAMAGED)
    return names


def near_names(database: Database, player: str) -> list[str]:
    """The names that may have been meant, likeliest first. None if this one has had a seat."""
    player, names = clean_text(player, "player"), _all_names(database)
    if player in names:
        return []
    typed, spellings = searchable(player), dict[str, list[str]]()
    for name in names:
        spellings.setdefault(searchable(name), []).append(name)
    holding = sorted((each for each in spellings if typed in each), key=len)[:_MOST_SUGGESTED]
    alike = get_close_matches(typed, spellings, _MOST_SUGGESTED, cutoff=0.65)
    return [n for each in dict.fromkeys(holding + alike) for n in spellings[each]][:_MOST_SUGGESTED]


def find_games(database: Database, wanted: GameFilter, limit: int) -> list[GameSummary]:
    check_number(limit, COUNTS, "limit")
    with database.reading() as log:
        found = game_search.find_games(log.transaction, wanted, limit)
    try:
        return list(starmap(_summary, found))
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise CheckFailed(DAMAGED) from None


def _summary(
    row: GameRow, names: list[str], play: PlayRow | None, results: list[ResultRow]
) -> GameSummary:
    chips = {each.player: int(each.chips) for each in results if each.bought}
    at_a_table = len(names) if row.deck == "table" else row.players
    return GameSummary(
        game=row.game_id,
        status=str(row.status),
        started=format_time(row.started_at),
        rules=str(row.rules),
        deck=str(row.deck),
        players=int(row.players),
        names=list(map(str, names)),
        rounds_played=int(row.rounds),
        wins=list(map(int, row.wins.split())),
        winners=list(map(int, row.winners.split())),
        deadline=format_time(row.deadline) if row.deadline else None,
        play=str(play.play) if play else None,
        seated=int(play.seated if play else at_a_table),
        invite_only=bool(play and play.invite_only),
        results=[chips.get(seat, 0) for seat in range(1, len(names) + 1)] if chips else [],
        undisclosed=any(each.counted == UNDISCLOSED for each in results),
    )
