"""What the benchmarks share: stores, timed commands and rows of results."""

import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.support.commands import THREECARD
from tests.support.postgres import Postgres

_numbers = count(1)


@dataclass
class Bench:
    folder: Path
    postgres: Postgres | None
    runs: int
    games: int
    large: int
    tables: int

    @property
    def database(self) -> str:
        return "Postgres" if self.postgres else "SQLite"

    def new_store(self) -> str:
        if self.postgres:
            return self.postgres.new_database()
        return str(self.folder / f"store-{next(_numbers)}.db")

    def medians(self, *measures: Callable[[], float]) -> list[float]:
        """The measures take turns, so that a slow minute slows them alike."""
        samples = [[measure() for measure in measures] for _ in range(self.runs)]
        return [statistics.median(column) for column in zip(*samples, strict=True)]

    def report(self, measure: str, ours: float, theirs: float, unit: str, note: str = "") -> None:
        figures = f"{ours:,.0f} {unit} | {theirs:,.0f} {unit} | {ours / theirs:.2f}×"
        print(f"| {measure} | {self.database} | {figures} | {note} |", flush=True)

    def report_beside_peer(
        self, measure: str, figures: list[float], unit: str = "games/s", note: str = ""
    ) -> None:
        """The figures are ours, the tuned peer's and the untuned peer's."""
        ours, tuned, untuned = figures
        as_it_comes = f"{ours / untuned:.2f}× the untuned peer's {untuned:,.0f}"
        self.report(measure, ours, tuned, unit, f"{as_it_comes}{note}")


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process, the command's workers included.


# A process's peak memory starts at its parent's, so the parent is a small one of its own.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
began = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def timed(*command: object) -> Usage:
    """Run a program, which must succeed."""
    stopwatch = [sys.executable, "-S", "-c", _STOPWATCH]
    done = subprocess.run([*stopwatch, *map(str, command)], capture_output=True, text=True)
    assert done.returncode == 0, (command, done.stderr)
    return Usage(*map(float, done.stdout.split()))


def threecard(*arguments: object) -> Usage:
    return timed(THREECARD, *arguments)
