"""Players for the other seats of a test's table."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threecard import Client, Player


def curious(seen):
    """A bot that never folds, and compares hands whenever it can."""
    wishes = "look", "accept", "sideshow", "show", "play", "bet"
    return next(action for action in wishes if action in seen.options)


@contextmanager
def opponents(server, table, *names, decide=curious):
    """Curious bots, who sit down at once and leave when the block ends."""
    with Client(server.url) as client, ThreadPoolExecutor() as threads:
        bots = [Player(client, name, decide=decide) for name in names]
        for bot in bots:
            bot.sit(table)
        games = [threads.submit(list, bot.play()) for bot in bots]
        try:
            yield bots
        finally:
            for bot in bots:
                bot.leave()
        for game in games:
            game.result()
