"""Reading games for the statistics, from a store's rows or from an export."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from threecard.audit.fairness import Observations, OnCounts, Stats
from threecard.errors import BadInput, CheckFailed
from threecard.games import projector
from threecard.games.game import Game
from threecard.ledger.files import (
    EndLine,
    EventLine,
    LeafLine,
    Line,
    LogSource,
    ProofLine,
    TextLine,
    event_row,
    opened_log,
    read_log,
    salted_text,
)
from threecard.ledger.records import EventRow
from threecard.ledger.texts import SaltedText
from threecard.results import Progress, no_progress

Rows = tuple[Sequence[EventRow], Sequence[SaltedText]]

_LONGEST_APPEND = 250_000  # In lines. It is more than the formats' limits allow.


def _begun(observations: Observations, rows: Rows) -> Game | None:
    events, texts = rows
    if projector.later_format(events[0]):
        observations.later_format += 1
        return None
    with suppress(CheckFailed):
        return projector.load(events, texts=texts)
    return None


def stats_of_games(
    games: Iterable[Rows], last_game: int, progress: Progress, on_counts: OnCounts | None = None
) -> Stats:
    observations = Observations()
    for count, rows in enumerate(games, 1):
        if game := _begun(observations, rows):
            observations.add(game)
        if count % 1000 == 0:
            progress(count, last_game)
    return observations.stats(last_game, on_counts)


def stats(
    file: LogSource, *, progress: Progress = no_progress, on_counts: OnCounts | None = None
) -> Stats:
    """Test whether the deals in an export look fair. It takes them as they are, unverified."""
    observations, last_game = Observations(), 0
    open_tables: dict[int, Game] = {}
    with opened_log(file, progress) as log:
        for events, texts in _appends(line for _, line in read_log(log)[1]):
            game_id = events[0].game_id
            if game := open_tables.pop(game_id, None):
                try:
                    projector.catch_up(game, events, texts)
                except CheckFailed:
                    continue
            elif game_id > last_game:
                game, last_game = _begun(observations, (events, texts)), game_id
            # Anything else is a void, which changes no deal, or follows damage.
            if game and game.status == "open":
                open_tables[game_id] = game
            elif game:
                observations.add(game)
    for game in open_tables.values():
        observations.add(game)
    return observations.stats(last_game, on_counts)


def _appends(lines: Iterable[Line]) -> Iterator[Rows]:
    """A line that cannot be read is passed over, so its game lacks an event and is damaged."""
    events: list[EventRow] = []
    texts: list[SaltedText] = []
    for line in lines:
        is_another_game = isinstance(line, EventLine) and events and line.game != events[0].game_id
        if is_another_game or isinstance(line, LeafLine | EndLine):
            if events:
                yield events, texts
            events, texts = [], []
        if isinstance(line, EventLine):
            events.append(event_row(line))
        elif isinstance(line, TextLine):
            texts.append(salted_text(line))
        elif isinstance(line, EndLine):
            return
        elif isinstance(line, ProofLine):
            raise BadInput("This is a receipt, not an export, and one game gives no statistics.")
        if len(events) + len(texts) > _LONGEST_APPEND:
            break
    raise BadInput("The export is incomplete. `threecard verify` shows where it stops.")
