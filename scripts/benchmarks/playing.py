"""What play costs: the server with real `Player`s, `join`, and `simulate`."""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from scripts.benchmarks.harness import (
    THIS_CHECKOUT,
    Bench,
    Environment,
    Usage,
    cpu_seconds,
    stopwatch,
    threecard,
)
from tests.support.commands import THREECARD, Server
from threecard import Situation, simulate

_PLAYERS = Path(__file__).with_name("players.py")
_THINKING_SECONDS = 3


class Run(NamedTuple):
    moves: int
    delays: list[float]  # From the sending of a move until another seat has checked it.
    seconds: float
    server_cpu: float

    @property
    def arrival(self) -> str:
        percentiles = statistics.quantiles(self.delays, n=100)
        return f"p50 {1000 * percentiles[49]:,.0f} ms, p99 {1000 * percentiles[98]:,.0f} ms"


@contextmanager
def serving(bench: Bench, env: Environment, db: str) -> Iterator[Server]:
    flags = "--rate-limit", 0, "--max-tables", 1000, "--max-streams", 10_000
    with closing(Server(db, Path(mkdtemp(dir=bench.folder), "log"), *flags, env=env)) as server:
        yield server


def _play(bench: Bench, env: Environment, **settings: float) -> Run:
    """It counts only with no error, no doubt and a clean audit."""
    with serving(bench, env, db := bench.new_store()) as server:
        given = {"url": server.url, "thinking": 0, "seconds": 600} | settings
        command = [sys.executable, "-P", _PLAYERS, json.dumps(given)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(command, env=os.environ | env, **pipes) as players:
            readings = []
            for _ in ("start", "end"):
                assert players.stdout.readline()
                readings.append((time.perf_counter(), cpu_seconds(server.process)))
                players.stdin.write(b"\n")
            measured = json.loads(players.stdout.read())
    threecard("audit", "--db", db, env=env)
    (began, before), (ended, after) = readings
    return Run(**measured, seconds=ended - began, server_cpu=after - before)


def moves(bench: Bench) -> None:
    def cost(env: Environment, **settings: int) -> Usage:
        run = _play(bench, env, **settings)
        return Usage(run.seconds, run.server_cpu).per(run.moves)

    # One long run each, since each is already an average over hundreds of moves.
    for tables, seats, rounds in ((20, 2, 6), (2, 10, 4)):
        sizes = {"tables": tables, "seats": seats, "rounds": 1 if bench.is_quick else rounds}
        measure = f"The server's CPU for a move by `Player`s, {tables} tables of {seats}"
        replace(bench, runs=1).against_release(measure, partial(cost, **sizes))


def human_pace(bench: Bench) -> None:
    """Five seats a table, each thinking for about three seconds before each action."""
    sizes = {
        "tables": bench.tables,
        "seats": 5,
        "rounds": 100,
        "seconds": 8 if bench.is_quick else 25,
    }
    run = _play(bench, THIS_CHECKOUT, thinking=_THINKING_SECONDS, **sizes)
    share = run.server_cpu / run.seconds
    note = (
        f"{run.moves / run.seconds:,.0f} moves/s, {run.arrival} to the other seats; "
        f"at that cost a core holds {bench.tables / share:,.0f} tables"
    )
    bench.row(f"{bench.tables} tables of 5 at a human pace", f"{share:.0%} of a core | |", note)


def joining(bench: Bench) -> None:
    def cpu_of_two(env: Environment, server: Server, rounds: int) -> float:
        settings = {"play": "teen-patti", "chips": 10**6, "rounds": rounds}
        table = server.http.post("/api/tables", json=settings).raise_for_status().json()["game"]
        folder, before = mkdtemp(dir=bench.folder), _cpu_of_children()
        command = [THREECARD, "join", server.url, str(table), "--bot", "--name"]
        how = {"cwd": folder, "env": os.environ | env | {"THREECARD_PLAYERS": folder}}
        players = [subprocess.Popen([*command, n], stdout=subprocess.DEVNULL, **how) for n in "AB"]
        assert [player.wait() for player in players] == [0, 0]
        spent = _cpu_of_children() - before
        assert len(server.http.get(f"/api/games/{table}").json()["rounds"]) == rounds
        return spent

    def cost(env: Environment) -> Usage:
        """Start-up is taken off, as the cost of a table of one round."""
        rounds = 30 if bench.is_quick else 100
        with serving(bench, env, bench.new_store()) as server:
            spent = cpu_of_two(env, server, rounds + 1) - cpu_of_two(env, server, 1)
        return Usage(0, spent).per(2 * rounds)

    bench.against_release("The CPU of `join --bot` for a round", cost)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def simulating(bench: Bench) -> None:
    """RLCard is run as its manual shows, and also without its own agents, which are slow."""
    import rlcard
    from rlcard.agents.random_agent import RandomAgent

    rounds = bench.sized(10_000)

    def ours() -> Usage:
        decisions = 0

        def at_random(seen: Situation) -> str:
            nonlocal decisions
            decisions += 1
            return random.choice(list(seen.options))

        spent = stopwatch()
        simulate({"one": at_random, "other": at_random}, play="teen-patti", rounds=rounds, seed=1)
        return spent().per(decisions)

    def with_agents() -> Usage:
        poker, decisions = rlcard.make("leduc-holdem", {"seed": 1}), 0
        poker.set_agents([RandomAgent(poker.num_actions) for _ in range(2)])
        spent = stopwatch()
        for _ in range(rounds):
            poker.run(is_training=True)
            decisions += len(poker.action_recorder)
        return spent().per(decisions)

    def stepped() -> Usage:
        poker, decisions, spent = rlcard.make("leduc-holdem", {"seed": 1}), 0, stopwatch()
        for _ in range(rounds):
            state, _ = poker.reset()
            while not poker.is_over():
                state, _ = poker.step(random.choice(list(state["legal_actions"])))
                decisions += 1
            poker.get_payoffs()
        return spent().per(decisions)

    others = {"RLCard's Leduc poker": with_agents, "the same with `random.choice`": stepped}
    bench.compare("A decision in `simulate`", ours, others)
