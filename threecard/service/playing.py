"""Playing games away from a table and storing them, and voiding them."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from threecard.cards.limits import MAX_REASON, clean_text
from threecard.game import commands
from threecard.game.events import Entry
from threecard.game.state import Game
from threecard.game.views import StoredGame
from threecard.service import clock
from threecard.service.plans import Plan
from threecard.service.results import Batch, Progress, show
from threecard.store.database import Database
from threecard.store.writer import Writer
from threecard.text import counted

_EVENTS_PER_COMMIT = 10_000
_GAP_SECONDS = 0.002  # Between commits, so that other writers get their turn on SQLite.

Played = tuple[Game, list[Entry]]


def store_game(writer: Writer, played: Played) -> StoredGame:
    game, entries = played
    at = clock.now()
    return show(writer.add_game(game, entries, at), game, at, at)


def void_game(writer: Writer, game_id: int, by: str, reason: str) -> StoredGame:
    by, reason = clean_text(by, "by"), clean_text(reason, "reason", MAX_REASON)
    loaded = writer.load_game(game_id)
    return show(*writer.change_game(loaded, lambda g: commands.void(g, by, reason), clock.now()))


def play_many(database: Database, plan: Plan, count: int, progress: Progress) -> Batch:
    """Each batch is stored on a second thread while the next one is dealt."""
    stored = Batch(0, 0, 0)

    def store(batch: list[Played]) -> None:
        nonlocal stored
        with database.writing() as writer:
            at = clock.now()
            ids = [writer.add_game(game, entries, at) for game, entries in batch]
        stored = Batch(stored.games + len(ids), stored.first or ids[0], ids[-1])
        time.sleep(_GAP_SECONDS)

    try:
        with ThreadPoolExecutor(1) as thread:
            storing: Future[None] | None = None
            for batch in _batches(plan, count):
                if storing:
                    storing.result()
                    progress(stored.games, count)
                storing = thread.submit(store, batch)
        if storing:
            storing.result()
    except BaseException as error:
        if stored.games:
            games = counted(stored.games, "game")
            error.add_note(f"Stored before that: {games}, from {stored.first} to {stored.last}.")
        raise
    return stored


def _batches(plan: Plan, count: int) -> Iterator[list[Played]]:
    batch, events = [], 0
    for number in range(1, count + 1):
        played = plan.play()
        batch.append(played)
        events += len(played[1])
        if events >= _EVENTS_PER_COMMIT or number == count:
            yield batch
            batch, events = [], 0
