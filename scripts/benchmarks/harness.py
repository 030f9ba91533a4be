"""What the benchmarks share: stores, timed commands and rows of results."""

import os
import statistics
import subprocess
import time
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


def timed(*command: object) -> Usage:
    """Run a program, which must succeed."""
    began = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    complaints = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, (command, complaints)
    return Usage(time.perf_counter() - began, usage.ru_maxrss / 1024)


def threecard(*arguments: object) -> Usage:
    return timed(THREECARD, *arguments)
