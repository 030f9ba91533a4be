"""The same games on the `eventsourcing` package, with the fastest settings that we found for it.

Its games are dealt before the clock starts, and its start-up is not timed.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import msgspec
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate
from eventsourcing.persistence import Transcoder

from scripts.benchmarks.harness import Usage, stopwatch
from threecard.house.plans import plan_games

PAGE = 1000


class Game(Aggregate):
    class Started(Aggregate.Created):
        settings: dict[str, Any]

    class Shuffled(Aggregate.Event):
        algorithm: str
        seed: str

        def apply(self, game: Any) -> None:
            game.seed = self.seed

    class Dealt(Aggregate.Event):
        player: int
        card: str

        def apply(self, game: Any) -> None:
            game.hands[self.player - 1].append(self.card)

    class Scored(Aggregate.Event):
        round: int
        winners: list[int]
        report: str

        def apply(self, game: Any) -> None:
            game.report = self.report

    class Ended(Aggregate.Event):
        wins: list[int]
        winners: list[int]

        def apply(self, game: Any) -> None:
            game.winners = self.winners

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.hands: list[list[str]] = [[], []]
        self.winners: list[int] = []


_LATER_EVENTS = [Game.Shuffled, *[Game.Dealt] * 6, Game.Scored, Game.Ended]


class MessagePack(Transcoder):
    """Faster and smaller than the package's own JSON transcoder."""

    def __init__(self) -> None:
        self.encode = msgspec.msgpack.Encoder().encode
        self.decode = msgspec.msgpack.Decoder().decode

    encode = decode = None


class Games(Application):
    log_section_size = PAGE


@contextmanager
def opened(db: str) -> Iterator[Games]:
    """Both databases commit durably by default."""
    if db.startswith("postgres"):
        url = urlsplit(db)
        env = {
            "PERSISTENCE_MODULE": "eventsourcing.postgres",
            "POSTGRES_DBNAME": url.path[1:],
            "POSTGRES_HOST": url.hostname,
            "POSTGRES_PORT": str(url.port),
            "POSTGRES_USER": url.username,
            "POSTGRES_PASSWORD": "unused",
            "POSTGRES_ENABLE_DB_FUNCTIONS": "y",
        }
    else:
        env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": db}
    env["TRANSCODER_TOPIC"] = f"{__name__}:MessagePack"
    application = Games(env)
    gc.collect()
    gc.freeze()
    try:
        yield application
    finally:
        gc.unfreeze()
        application.close()


def save(db: str, games: int, per_commit: int) -> Usage:
    """The cost of a game."""
    plan = plan_games(games)
    dealt = [[msgspec.json.decode(data) for _, data in plan.play().entries] for _ in range(games)]
    with opened(db) as application:
        spent = stopwatch()
        for start in range(0, games, per_commit):
            application.save(*map(_aggregate, dealt[start : start + per_commit]))
        return spent().per(games)


def _aggregate(events: list[dict[str, Any]]) -> Game:
    game = Game(events[0])
    for kind, data in zip(_LATER_EVENTS, events[1:], strict=True):
        game.trigger_event(kind, **data)
    return game


def rebuild(db: str) -> Usage:
    """The cost of a game, folded from the notification log."""
    with opened(db) as application:
        spent, start, games, game = stopwatch(), 1, 0, None
        to_event = application.mapper.to_domain_event
        while page := application.notification_log.select(start, PAGE):
            for notification in page:
                game = to_event(notification).mutate(game)
                if game.winners:
                    games, game = games + 1, None
            start = page[-1].id + 1
        return spent().per(games)
