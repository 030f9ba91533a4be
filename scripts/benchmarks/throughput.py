"""Writing and checking, beside the last release and the peer. Commands are timed with start-up."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import uvloop

from scripts.benchmarks import peer
from scripts.benchmarks.harness import (
    RELEASE,
    SHARED,
    THIS_CHECKOUT,
    Bench,
    Environment,
    Usage,
    released,
    threecard,
    timed,
)
from scripts.benchmarks.playing import serving
from scripts.benchmarks.signing_bots import play_tables

_PEER = "tuned `eventsourcing`"
_ONE_BY_ONE = """
import sys, threecard
with threecard.House(sys.argv[1]) as house:
    for _ in range(int(sys.argv[2])):
        house.new_game()
"""


def _stores(bench: Bench, *command: object) -> dict[str, str]:
    """One for each release, by its PYTHONPATH, on which it has run this command."""
    stores = {}
    for env in (THIS_CHECKOUT, released()):
        db = stores[env["PYTHONPATH"]] = bench.new_store()
        threecard(*command, "--db", db, env=env)
    return stores


def bulk(bench: Bench) -> None:
    games, stores, peers = bench.games, {}, bench.new_store()

    def write(env: Environment) -> Usage:
        db = stores[env["PYTHONPATH"]] = bench.new_store()
        threecard("db", "upgrade", "--db", db, env=env)
        return threecard("new-game", "--count", games, "--db", db, env=env).per(games)

    def audit(env: Environment) -> Usage:
        return threecard("audit", "--db", stores[env["PYTHONPATH"]], env=env).per(games)

    bench.against_release(f"A game in `new-game --count {games}`", write)
    peer.save(peers, games, peer.PAGE)
    others = {RELEASE: partial(audit, released()), _PEER: partial(peer.rebuild, peers)}
    bench.compare(f"A game in an audit of {games:,}", partial(audit, THIS_CHECKOUT), others)


def single(bench: Bench) -> None:
    games = 1000 if bench.is_quick else 1500

    def write(env: Environment) -> Usage:
        """Start-up is taken off, as the cost of one game."""
        threecard("db", "upgrade", "--db", db := bench.new_store(), env=env)
        program = sys.executable, "-P", "-c", _ONE_BY_ONE, db
        one, many = (timed(*program, count, env=env) for count in (1, games + 1))
        return Usage(many.seconds - one.seconds, many.cpu - one.cpu).per(games)

    replace(bench, runs=2 * bench.runs + 1).against_release("One game a commit", write)


def signed_tables(bench: Bench) -> None:
    """Both audit the same events, which the release's server wrote."""
    export = Path(SHARED.name, "signed.jsonl")
    if not export.exists():
        with serving(bench, released(), db := str(bench.folder / "signed.db")) as server:
            origin = server.http.get("/api/key").text.partition("+")[0]
            uvloop.run(play_tables(server.port, origin, bench.sized(136), rounds=20))
        threecard("export", "-o", export, "--db", db, env=released())
    events, stores = export.read_bytes().count(b'"data":'), _stores(bench, "import", export)

    def audit(env: Environment) -> Usage:
        return threecard("audit", "--db", stores[env["PYTHONPATH"]], env=env).per(events)

    bench.against_release(f"An event in an audit of {events:,} of signed tables", audit)


def replay(bench: Bench) -> None:
    stores = _stores(bench, "new-game", "--seed", 7)
    replace(bench, runs=5 * bench.runs).against_release(
        "`replay 1`", lambda env: threecard("replay", 1, "--db", stores[env["PYTHONPATH"]], env=env)
    )
