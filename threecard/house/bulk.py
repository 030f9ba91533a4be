"""Playing many games: one process deals and hashes while this one stores."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from threecard.house import clock
from threecard.house.plans import Run
from threecard.house.process_pool import shared_out, usable_cores
from threecard.results import Batch, Progress
from threecard.store.changes import Changes, new_games
from threecard.store.database import Database
from threecard.text import counted

_CARDS_PER_COMMIT = 12_000
_COMMITS_WORTH_A_WORKER = 4
_GAP_SECONDS = 0.002  # Between commits, so that other writers get their turn on SQLite.


def play_many(database: Database, run: Run, count: int, progress: Progress) -> Batch:
    run.play()  # A deck that will not do is refused before a store is made or a worker started.
    plan, stored = run.plan, Batch(0, 0, 0)
    per_commit = max(_CARDS_PER_COMMIT // (plan.setup.rounds * plan.cards_per_round), 1)
    commits = [
        range(start, min(start + per_commit, count)) for start in range(0, count, per_commit)
    ]
    deal = partial(new_games, run.play, clock.now, _last_game(database))

    def store(games: Changes) -> None:
        nonlocal stored
        with database.writing() as writer:
            writer.store(games)
        added, last = len(games.appends), games.last_game
        stored = Batch(stored.games + added, stored.first or last - added + 1, last)
        time.sleep(_GAP_SECONDS)

    jobs = min(2, usable_cores()) if len(commits) >= _COMMITS_WORTH_A_WORKER else 1
    try:
        # Ctrl-C lands in this thread, so a commit on another is always counted.
        with (
            shared_out(commits, deal, deal, jobs, results_held=4) as batches,
            ThreadPoolExecutor(1) as thread,
        ):
            database.prepare_to_write()
            for games in batches:
                thread.submit(store, games).result()
                progress(stored.games, count)
    except BaseException as error:
        if stored.games:
            some = counted(stored.games, "game")
            error.add_note(f"Stored before that: {some}, from {stored.first} to {stored.last}.")
        raise
    return stored


def _last_game(database: Database) -> int:
    if database.revision() is None:
        return 0
    with database.writing() as writer:
        return writer.last_game
