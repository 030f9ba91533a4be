"""Records games of today's format, and a whole store, for the tests.

A fixture is kept for good: it is the proof that what a release wrote still opens. Earlier formats
can no longer be played, so theirs have no recipe here.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.needs import FIXTURES
from tests.support.plays import MemoryTable, PlayTable, log_of
from tests.support.postgres import Postgres, find_programs
from tests.support.release import dump
from tests.support.shared_servers import shared_server
from threecard import House, load_rules
from threecard.games import commands
from threecard.store.schema import REVISION

DEALT: dict[str, dict[str, Any]] = {
    "3-seed-7": {"seed": 7},
    "3-muflis-named": {"rules": "muflis", "deck": "5C AS 3D AH 2H AD", "players": ["Zoë", "李"]},
    "3-ak47": {"rules": "ak47", "deck": "AS QH 4D QS 9C JD"},
}


def _sealed() -> MemoryTable:
    """A bluff, a sideshow and a show, with a change of rules and a pause between them."""
    table = MemoryTable("teen-patti", "Ann", "Bob", "cy", rounds=2)
    table.deal()
    table.ask(commands.ChangeRules(rules=load_rules("muflis")))
    table.run("1 raise, 2 fold, 3 fold")
    table.ask(commands.Pause())
    table.deal()
    table.ask(commands.Resume())
    table.run("1 look, 2 look, 3 look, 2 bet, 3 sideshow, 2 accept, 1 show")
    return table


def _all_in() -> MemoryTable:
    """An all-in that is answered, and a purchase that does not count as winnings."""
    table = MemoryTable("brag", "Ann", "Bob", chips=30, rounds=2)
    table.deal()
    table.run("1 raise, 2 bet")
    table.run(f"{table.game()['chips'].index(0) + 1} buy")
    table.deal()
    table.run("2 look, 2 bet, 1 look, 1 fold")
    return table


def _seats() -> MemoryTable:
    """A withheld reveal, a return, sitting out, and each sort of removal but for misses."""
    table = MemoryTable("brag", "Ann", "Bob", "cy", rounds=2, disclose="round")
    table.run("1 commit, 2 commit, 3 commit, 2 reveal, 3 reveal, 1 leave, 2 fold, 1 return")
    table.sit("cy", owns_name=True)
    table.now += 300_000
    table.run("1 sit-out, 4 commit")
    table.sit("Dee")
    table.run("5 commit, 4 reveal, 5 reveal")
    table.ask(commands.Remove(player=4))
    table.run("4 fold")
    return table


def _abandoned() -> MemoryTable:
    table = MemoryTable("brag", "Ann", "Bob")
    table.deal()
    table.run("1 fold")
    table.deal()
    table.run("2 raise")
    table.ask(commands.Expire(), lose_seed=True)
    return table


def _undisclosed() -> MemoryTable:
    table = MemoryTable("brag", "Ann", "Bob", rounds=1)
    table.deal()
    table.run("1 show")
    table.ask(commands.Expire(), lose_seed=True)
    return table


def _dealer() -> MemoryTable:
    """The seat that loses is not a winner for having more chips than one that withheld."""
    table = MemoryTable("three-card-poker", "Ann", "Bob", rounds=1)
    for seat, ante in zip(table.seats, (10, 20), strict=True):
        seat.commit(ante=ante, pair_plus=5)
    table.run("1 reveal")
    table.wait_out()
    table.run("1 fold")
    return table


TABLES: dict[str, Callable[[], MemoryTable]] = {
    f"3-{play.__name__.strip('_').replace('_', '-')}": play
    for play in (_sealed, _all_in, _seats, _abandoned, _undisclosed, _dealer)
}


def record_games(scratch: Path) -> None:
    for name, settings in DEALT.items():
        if not (path := FIXTURES / "games" / f"{name}.jsonl").exists():
            with House(str(scratch / f"{name}.db"), key_file=scratch / "key.pem") as house:
                house.new_game(**settings)
                house.export(path)
    for name, play in TABLES.items():
        if not (path := FIXTURES / "plays" / f"{name}.jsonl").exists():
            (table := play()).disclose()
            path.write_bytes(log_of(table).export())


def record_stores(folder: Path, postgres: Postgres, scratch: Path) -> None:
    """Dumps of one log in this schema on both databases, with its checkpoint, key and a receipt."""
    folder.mkdir()
    with House(db := str(scratch / "store.db"), key_file=scratch / "key.pem") as house:
        house.new_games(5, seed=7)
        for settings in (*DEALT.values(), {"play": "teen-patti", "seed": 7, "rounds": 3}):
            house.new_game(**settings)
        with shared_server(scratch, db=db) as server:
            table = PlayTable(server.http, "teen-patti", "Ann", "Bob", rounds=1)
            table.deal()
            table.run("1 look, 1 bet, 2 show")
        house.void(2, by="Floor", reason="Wrong table")
        (folder / "checkpoint.txt").write_text(house.checkpoint())
        (folder / "key.txt").write_text(f"{house.key()}\n")
        (folder / "receipt.jsonl").write_bytes(house.receipt(1))
        house.export(scratch / "store.jsonl")
    (folder / "sqlite.sql").write_text(dump(db))
    with House(url := postgres.new_database(), key_file=scratch / "key.pem") as house:
        assert house.import_log(scratch / "store.jsonl").ok
    (folder / "postgres.sql").write_text(dump(url, postgres))


def main(scratch: Path) -> None:
    record_games(scratch)
    if not (stores := FIXTURES / "stores" / REVISION).exists():
        programs = find_programs()
        assert programs, "Postgres is not installed."
        postgres = Postgres(programs)
        try:
            record_stores(stores, postgres, scratch)
        finally:
            postgres.destroy()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
