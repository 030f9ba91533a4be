"""Real `Player`s, a thread each. It uses only the public interface, so any release can run it.

Before and after the time to be measured, it prints a line and waits for one.
"""

import json
import os
import random
import sys
import threading
import time
from bisect import bisect_left

from threecard import Client, Player, Situation

sent_at: dict[str, float] = {}  # By signature.
failures: list[BaseException] = []


class TimedClient(Client):
    def send_move(self, game_id, token, route, body):
        sent_at.setdefault(body["signature"], time.perf_counter())
        return super().send_move(game_id, token, route, body)


class TimedPlayer(Player):
    def __init__(self, url: str, name: str, thinking: float) -> None:
        super().__init__(TimedClient(url), name, decide=self.decide)
        self.thinking, self.thought = thinking, []
        self.seqs, self.times = [], []

    def decide(self, seen: Situation) -> str:
        if self.thinking:
            began = time.perf_counter()
            time.sleep(self.thinking * random.uniform(0.3, 1.7))
            self.thought.append((began, time.perf_counter()))
        if seen.hand is None:
            return "look"
        is_strong = any(card[0] in "KA" for card in seen.hand)
        wishes = ("show", "sideshow", "accept", "bet") if is_strong else ("fold", "refuse")
        return next(action for action in wishes if action in seen.options)

    def run(self, delay: float) -> None:
        time.sleep(delay)
        for game in self.play():
            self.seqs.append(game.seq)
            self.times.append(time.perf_counter())


def delays(
    client: Client, table: list[TimedPlayer], began: float, ended: float
) -> tuple[int, list[float]]:
    """The table's moves in that time, and how long each took to pass each other seat's checks."""
    moves, seconds = 0, []
    for event in client.events(table[0].game_id):
        if not began <= (sent := sent_at.get(event.data.get("signature"), 0)) <= ended:
            continue
        moves += 1
        for other in table:
            place = bisect_left(other.seqs, event.seq)
            # A seat that is thinking reads no news, so only those that wait are timed.
            is_waiting = not any(start < sent < stop for start, stop in other.thought)
            if other.seat != event.data["player"] and place < len(other.times) and is_waiting:
                seconds.append(other.times[place] - sent)
    return moves, seconds


def main(url: str, tables: int, seats: int, rounds: int, thinking: float, seconds: float) -> None:
    client, seated = Client(url), []
    for _ in range(tables):
        game = client.open_table(play="teen-patti", players=seats, rounds=rounds, chips=10**6).game
        seated.append([TimedPlayer(url, f"Seat {n}", thinking) for n in range(seats)])
        for player in seated[-1]:
            player.sit(game, play="teen-patti")
    threading.excepthook = lambda failure: failures.append(failure.exc_value)
    warm_up, threads = 3 * thinking, []
    for table in seated:
        delay = random.uniform(0, warm_up)
        threads += (threading.Thread(target=each.run, args=[delay], daemon=True) for each in table)
    if warm_up:
        for thread in threads:
            thread.start()
        time.sleep(warm_up + 1)
    print(flush=True)
    input()
    began = time.perf_counter()
    for thread in threads:
        if not warm_up:
            thread.start()
    for thread in threads:
        thread.join(max(began + seconds - time.perf_counter(), 0))
    ended = time.perf_counter()
    print(flush=True)
    input()
    assert not failures, failures
    assert not any(player.doubts for table in seated for player in table)
    measured = [delays(client, table, began, ended) for table in seated]
    moves, times = sum(n for n, _ in measured), [t for _, each in measured for t in each]
    print(json.dumps({"moves": moves, "delays": times}), flush=True)
    os._exit(0)  # Tables at a human pace are still being played.


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
