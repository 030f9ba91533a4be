"""Finding personal text, and taking it out of every table that may hold it.

No game is replayed for this, so a name goes even from one that is damaged or of a later format.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any

from sqlalchemy import BigInteger, Text, bindparam, delete, select, union

from threecard.games.read_models import (
    APART,
    TOGETHER,
    GameRow,
    Listing,
    PlayRow,
    ResultRow,
    SeatRow,
    is_unnamed,
    unnamed,
)
from threecard.store import members
from threecard.store.changes import Changes
from threecard.store.game_search import IS_NOT_ENDED
from threecard.store.schema import (
    LISTINGS,
    club_members,
    erasures,
    games,
    plays,
    results,
    scores,
    seats,
    texts,
)
from threecard.store.transaction import Transaction
from threecard.store.writer import Writer

TABLES = (texts.name, seats.name, results.name, scores.name, club_members.name)

_GAMES_AT_ONCE = 2000
_WORDS, _GAME = bindparam("words", "", Text), bindparam("game", 0, BigInteger)
_IS_REASON = texts.c.field == "reason"
_NAMES = union(select(texts.c.text).where(~_IS_REASON), select(seats.c.name), members.NAMES)
_REASONS = select(texts.c.game_id, texts.c.text).where(_IS_REASON)
_IS_THE_NAME = (texts.c.text == _WORDS) & ~_IS_REASON
_HOLDERS = select(texts.c.game_id).where(_IS_THE_NAME)
_DELETE_NAME = delete(texts).where(_IS_THE_NAME)
_DELETE_REASON = delete(texts).where(texts.c.game_id == _GAME, _IS_REASON)

# Format 1 has its names in its events. It has no play, and nothing beside the log.
_IS_ERASABLE = (
    select(plays.c.play).where(plays.c.game_id == seats.c.game_id).exists()
    | select(texts.c.seq).where(texts.c.game_id == seats.c.game_id).exists()
)
_SEATED_IN = select(seats.c.game_id).where(seats.c.name == _WORDS).distinct()
_ERASABLE_SEATS, _FIXED_SEATS = _SEATED_IN.where(_IS_ERASABLE), _SEATED_IN.where(~_IS_ERASABLE)
_DEALT_VOIDS = select(games.c.game_id).where(
    games.c.status == "voided",
    IS_NOT_ENDED,
    ~select(plays).where(plays.c.game_id == games.c.game_id).exists(),
)
_LISTING_OF = [select(table).where(table.c.game_id == _GAME) for table in LISTINGS]
_ROW_TYPES = GameRow, SeatRow, PlayRow, ResultRow
_DELETE_SCORES = delete(scores).where(scores.c.name == _WORDS)


def may_hold_texts(transaction: Transaction) -> bool:
    """A store of the first revision does not, and writing to it would migrate it for nothing."""
    return texts not in transaction.absent


def all_names(transaction: Transaction) -> Iterator[str]:
    """Each spelling that a seat or a member has, or whoever voided a game."""
    return (name for (name,) in transaction.stream(_NAMES) if type(name) is str)


def all_reasons(transaction: Transaction) -> Iterator[tuple[int, str]]:
    """Each with its game's number."""
    return ((game, text) for game, text in transaction.stream(_REASONS) if type(text) is str)


def holders_of(transaction: Transaction, names: Iterable[str]) -> dict[str, list[int]]:
    """For each of these that is kept beside the log, a game's number for each copy.

    A member who never sat has no games.
    """
    found = {name: [game for (game,) in transaction.stream(_HOLDERS, words=name)] for name in names}
    in_club = {name for (name,) in transaction.run(members.NAMES)}
    return {name: game_ids for name, game_ids in found.items() if game_ids or name in in_club}


def games_seating_for_good(transaction: Transaction, name: str) -> list[int]:
    return [game_id for (game_id,) in transaction.run(_FIXED_SEATS, words=name)]


def voided_dealt_games(transaction: Transaction) -> list[int]:
    """Those of format 1 hold the void's texts in their events."""
    return [game_id for (game_id,) in transaction.run(_DEALT_VOIDS)]


def erase(writer: Writer, names: Sequence[str], reasons: Sequence[int], at: int) -> None:
    """Erase these names everywhere, and the reasons for voiding these games."""
    transaction = writer.transaction
    count = sum(map(len, holders_of(transaction, names).values())) + len(reasons)
    for name in names:
        _take_out_of_read_models(writer, name)
    for name in names:
        transaction.run(_DELETE_NAME, words=name)
        members.erase(transaction, name)
    for game_id in reasons:
        transaction.run(_DELETE_REASON, game=game_id)
    if count:
        # Running servers see this row, and read their tables' names again.
        transaction.insert(erasures, [(writer.reader().marks().erasures + 1, at, count)])


def _take_out_of_read_models(writer: Writer, name: str) -> None:
    transaction = writer.transaction
    # A seat without a name is shown as "Player 2" too, and it stays as it is.
    holding = _HOLDERS.distinct() if is_unnamed(name) else _ERASABLE_SEATS
    game_ids = [game_id for (game_id,) in transaction.run(holding, words=name)]
    for start in range(0, len(game_ids), _GAMES_AT_ONCE):
        changes = Changes()
        for stored in _listings(transaction, game_ids[start : start + _GAMES_AT_ONCE]):
            changes.relist(_without(name, stored), stored)
        writer.store(changes)
    if not (is_unnamed(name) or games_seating_for_good(transaction, name)):
        # Only totals that were wrong are left, and the name must go all the same.
        transaction.run(_DELETE_SCORES, words=name)


def _listings(transaction: Transaction, game_ids: Sequence[int]) -> Iterable[Listing]:
    found: dict[int, list[list[Any]]] = {game_id: [[] for _ in LISTINGS] for game_id in game_ids}
    for place, kind in enumerate(_ROW_TYPES):
        for row in transaction.run_each(_LISTING_OF[place], game=game_ids):
            found[row[0]][place].append(kind(*row))
    return starmap(Listing, found.values())


def _without(name: str, listing: Listing) -> Listing:
    """The rows that the game gives once this name is erased."""
    players = {seat.player for seat in listing.seats if seat.name == name}

    def erased(result: ResultRow) -> ResultRow:
        counted = APART if result.counted == TOGETHER and not result.key else result.counted
        return result._replace(name=unnamed(result.player), counted=counted)

    return listing._replace(
        seats=[
            SeatRow(*seat[:2], unnamed(seat.player)) for seat in listing.seats if seat.name == name
        ],
        results=[erased(each) if each.player in players else each for each in listing.results],
    )
