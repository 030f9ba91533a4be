"""Writing and checking, beside the peer. Our commands are timed whole, start-up included."""

import os
import sys
import time

from scripts.benchmarks import peer
from scripts.benchmarks.harness import Bench, threecard, timed
from threecard import House

_SINGLE_GAMES = 2000


def bulk(bench: Bench) -> None:
    ours, theirs, games = [], [], bench.games

    def we_write() -> float:
        ours.append(bench.new_store())
        return games / threecard("new-game", "--count", games, "--db", ours[-1]).seconds

    def they_write() -> float:
        theirs.append(bench.new_store())
        return peer.save(theirs[-1], games, peer.PAGE, bench.tuned_peer)

    bench.report(f"`new-game --count {games}`", *bench.medians(we_write, they_write), "games/s")
    rates = bench.medians(
        lambda: games / threecard("audit", "--db", ours[-1]).seconds,
        lambda: peer.rebuild(theirs[-1], bench.tuned_peer),
    )
    bench.report(f"`audit` of {games:,} games", *rates, "games/s")
    if not bench.postgres:
        sizes = (os.path.getsize(stores[-1]) / games for stores in (ours, theirs))
        bench.report("size of a game", *sizes, "bytes")


def peer_one_a_commit(bench: Bench) -> float:
    return peer.save(bench.new_store(), _SINGLE_GAMES, 1, bench.tuned_peer)


def single(bench: Bench) -> None:
    def we_write() -> float:
        with House(bench.new_store()) as house:
            house.upgrade()
            began = time.perf_counter()
            for _ in range(_SINGLE_GAMES):
                house.new_game()
            return _SINGLE_GAMES / (time.perf_counter() - began)

    rates = bench.medians(we_write, lambda: peer_one_a_commit(bench))
    bench.report("one game a commit", *rates, "games/s")


def start_up(bench: Bench) -> None:
    if not bench.postgres:
        times = bench.medians(
            *[
                lambda: 1000 * threecard("--help").seconds,
                lambda: 1000 * timed(sys.executable, "-c", "import click").seconds,
            ]
            * 10
        )
        ours, theirs = (sorted(times[start::2])[5] for start in (0, 1))
        bench.report("`--help`, against `import click`", ours, theirs, "ms")
