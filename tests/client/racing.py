"""Real players at an honest house, whose moves race with all that can happen at a table.

Just before a move is sent, another seat may leave or join, the host may step in, or the deadline
may pass. The request, or its answer, may be lost. The seed fixes each player's choices.
"""

import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.shared_servers import shared_server
from threecard import Client, Conflict, Player, Unavailable, verify

_TIMEOUT = 5  # No longer than a player's leeway, so that moving the house's clock on is no fraud.
_RATES = {"leave": 5, "join": 3, "deadline": 3, "rules": 1, "pause": 1, "out": 2, "lose": 2, "": 83}


class _RacingClient(Client):
    def __init__(self, table, seed):
        super().__init__(table.server.url)
        self.table, self.luck = table, random.Random(seed)

    def send_move(self, game_id, token, route, body):
        (race,) = self.luck.choices(list(_RATES), _RATES.values())
        if body.get("action") in ("sideshow", "show") and self.luck.random() < 0.5:
            race = "leave"  # These are the moves that a leaving makes illegal.
        with suppress(Conflict):
            self.table.disturb(race, self)
        if race == "lose" and self.luck.random() < 0.5:
            raise Unavailable("The request was lost.")
        try:
            seq = super().send_move(game_id, token, route, body)
        except Exception:
            self.table.counts[f"refused after {race or 'nothing'}"] += 1
            raise
        if race == "lose":
            raise Unavailable("The answer was lost.")
        self.table.counts["moves"] += 1
        return seq

    def decide(self, seen):
        weights = {"look": 9, "sideshow": 9, "fold": 0.5}
        return self.luck.choices(list(seen.options), [weights.get(x, 2) for x in seen.options])[0]


class _Table:
    def __init__(self, server, host, seed, rounds):
        luck = random.Random(seed)
        play = luck.choice(["teen-patti"] * 3 + ["brag", "three-card-poker"])
        settings = {"play": play, "players": 5, "rounds": rounds, "chips": 120, "timeout": _TIMEOUT}
        if play != "three-card-poker":
            settings["disclose"] = luck.choice(["end", "round"])
        self.server, self.host, self.counts = server, host, Counter()
        self.opened = host.open_table(**settings)
        self.id = self.opened.game
        self.clients = [_RacingClient(self, f"{seed} {seat}") for seat in range(4)]
        self.players = [Player(c, f"Seat {n}", decide=c.decide) for n, c in enumerate(self.clients)]
        for player in self.players:
            player.sit(self.id)

    def disturb(self, race, client):
        host, token = self.host, self.opened.host_token
        pairs = zip(self.players, self.clients, strict=True)
        other = client.luck.choice([player for player, its in pairs if its is not client])
        if race == "leave":
            other.leave()
            give_up = time.monotonic() + 0.2  # It may itself be about to move.
            while time.monotonic() < give_up and self._state_of(other) != "left":
                time.sleep(0.01)
        elif race == "join":
            seat = host.sit(self.id, f"Visitor {client.luck.random()}")
            host.leave(self.id, seat.token)
        elif race == "deadline":
            self.server.skip(_TIMEOUT)
            time.sleep(client.luck.uniform(0, 0.4))  # The house may or may not have noticed.
        elif race == "rules" and self.opened.boot:
            host.change_rules(self.id, token, client.luck.choice(["muflis", "teen-patti"]))
        elif race == "pause":
            host.pause(self.id, token)
            host.resume(self.id, token)
        elif race == "out":
            other.sit_out()

    def _state_of(self, player):
        return self.host.game(self.id).seats[player.seat - 1].state

    def play(self, player):
        """One who has gone, or sits out, comes back at once."""
        game = None
        while game is None or game.status == "open":
            player.come_back()
            with suppress(Conflict):
                for game in player.play():
                    if game.seats[player.seat - 1].state == "sitting-out":
                        player.come_back()
        return game


def race(server, seed, rounds):
    """Play one table, and count what happened. Any accusation is raised."""
    with Client(server.url) as host, ThreadPoolExecutor(4) as threads:
        table = _Table(server, host, seed, rounds)
        games, stored = list(threads.map(table.play, table.players)), host.game(table.id)
    assert games == [stored] * 4 and stored.status == "ended"
    for player, client in zip(table.players, table.clients, strict=True):
        assert verify(player.receipt, key=player.key).ok and not player.evidence()["hands"]
        table.counts["doubts"] += len(player.doubts)
        client.close()
    return table.counts + Counter(tables=1, rounds=len(stored.rounds))


def main(first_seed=1, tables=100):
    counts = Counter()
    with TemporaryDirectory() as folder, shared_server(Path(folder), "--rate-limit", 0) as server:
        os.environ.update(server.key_env)
        for seed in range(first_seed, first_seed + tables):
            print(f"Seed {seed}", end="\r", flush=True)
            counts += race(server, seed, rounds=12)
    print("No one was accused:", ", ".join(f"{n:,} {what}" for what, n in sorted(counts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
