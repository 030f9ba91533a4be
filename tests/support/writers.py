"""Writers in processes of their own, which report each game once it is acknowledged."""

import resource
from itertools import count

from tests.support.forking import FORKS
from threecard import House, ThreecardError


def _write(pipe, db, games, start=None, voiding=False, largest_file=None):
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    with House(db) as house:
        if start:
            start.wait(60)
        try:
            for _ in range(games) if games else count():
                game = house.new_game(players=["Ann", "Bob"])
                pipe.send((game.game, game.rounds[0].report))
                if voiding:
                    house.void(game.game, by="Floor", reason="Misdeal")
        except ThreecardError as error:
            pipe.send(error)


class Writer:
    """Plays so many games, or plays until it is stopped."""

    def __init__(self, db, games=None, **options):
        self._pipe, sending = FORKS.Pipe(duplex=False)
        self._process = FORKS.Process(target=_write, args=(sending, db, games), kwargs=options)
        self._process.start()
        sending.close()
        self.acknowledged, self.refusal = {}, None

    def _hear(self):
        assert self._pipe.poll(90), "The writer hangs."
        try:
            word = self._pipe.recv()
        except EOFError:
            return False
        if isinstance(word, ThreecardError):
            self.refusal = word
        else:
            self.acknowledged.update([word])
        return True

    def wait_for(self, more_games):
        wanted = len(self.acknowledged) + more_games
        while len(self.acknowledged) < wanted:
            assert self._hear(), self.refusal

    def finish(self):
        """Hear it out, and return its exit code."""
        while self._hear():
            pass
        self._process.join()
        return self._process.exitcode

    def kill(self):
        self._process.kill()
        return self.finish()
