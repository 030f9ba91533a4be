import os
import platform
import resource
import sqlite3
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from scripts.benchmarks import abuse, mirroring, playing, repeat_audit, scale, throughput
from scripts.benchmarks.harness import Bench
from tests.support.postgres import Postgres, find_programs

USUAL = {
    "moves": playing.moves,
    "pace": playing.human_pace,
    "join": playing.joining,
    "simulate": playing.simulating,
    "signed": throughput.signed_tables,
    "bulk": throughput.bulk,
    "single": throughput.single,
    "replay": throughput.replay,
}
MEASURES = USUAL | {
    "repeat-audit": repeat_audit.repeat_audit,
    "abuse": abuse.abuse,
    "mirror-first": mirroring.first_pass,
    "mirror-later": mirroring.later_pass,
    "scale": scale.scale,
}
WITHOUT_A_DATABASE = ("join", "simulate")


@click.command(context_settings={"show_default": True})
@click.argument("measures", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--only", type=click.Choice(["sqlite", "postgres"]), help="Use one database.")
@click.option("--quick", is_flag=True, help="One run of a tenth the size, on SQLite.")
@click.option("--runs", default=3, help="Runs behind each median.")
@click.option("--games", default=50_000, help="Games in `bulk`, and a quarter of `repeat-audit`.")
@click.option("--large", default=1_000_000, help="Games in the largest store of `scale`.")
@click.option("--tables", default=20, help="Tables in `pace`.")
def main(measures: tuple[str, ...], only: str | None, quick: bool, **settings: int) -> None:
    """Run the named measures, or the first eight. Stores go in TMPDIR, so make that a disk."""
    if quick:
        only = only or "sqlite"
        settings = {name: max(size // 10, 1) for name, size in settings.items()}
    programs = find_programs()
    if only != "sqlite" and not programs:
        raise click.UsageError("Postgres is not installed. Install it, or pass --only sqlite.")
    # A seat takes two connections, and the usual limit of 1,024 is too low for them all.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(
        f"{os.cpu_count()} cores, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, eventsourcing {version('eventsourcing')}\n\n"
        "| measure | database | threecard | against | ratio | |\n|---|---|---|---|---|---|"
    )
    databases = [only] if only else ["sqlite", "postgres"]
    for name in measures or USUAL:
        for database in databases[:1] if name in WITHOUT_A_DATABASE else databases:
            postgres = Postgres(programs) if database == "postgres" else None
            try:
                with TemporaryDirectory() as folder:
                    os.environ["THREECARD_KEY"] = f"{folder}/key.pem"
                    os.environ["XDG_DATA_HOME"] = os.environ["THREECARD_PLAYERS"] = folder
                    MEASURES[name](Bench(Path(folder), postgres, is_quick=quick, **settings))
            finally:
                if postgres:
                    postgres.destroy()


main(prog_name="scripts/bench")
