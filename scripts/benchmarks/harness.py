"""What the benchmarks share: stores, timed commands and rows of results."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.commands import THREECARD
from tests.support.needs import ROOT
from tests.support.postgres import Postgres

_numbers = count(1)
RELEASE = "0434a17"


Environment = dict[str, str]
THIS_CHECKOUT: Environment = {"PYTHONPATH": str(ROOT)}
SHARED = TemporaryDirectory()  # For what is made once and serves both databases.


@cache
def released() -> Environment:
    """An environment in which `threecard` is the last release."""
    folder = Path(SHARED.name, "released")
    folder.mkdir()
    files = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "threecard"], check=True)
    return {"PYTHONPATH": str(folder)}


class Usage(NamedTuple):
    seconds: float  # By the clock.
    cpu: float  # Seconds, with those of its workers. A Postgres server's are not counted.
    megabytes: float = 0  # The peak of the largest process.

    def per(self, count: int) -> "Usage":
        return Usage(self.seconds / count, self.cpu / count, self.megabytes)


Side = Callable[[], Usage]


@dataclass
class Bench:
    folder: Path
    postgres: Postgres | None
    runs: int
    games: int
    large: int
    tables: int
    is_quick: bool

    @property
    def database(self) -> str:
        return "Postgres" if self.postgres else "SQLite"

    def sized(self, full: int) -> int:
        return max(full // 10, 2) if self.is_quick else full

    def new_store(self) -> str:
        if self.postgres:
            return self.postgres.new_database()
        return str(self.folder / f"store-{next(_numbers)}.db")

    def medians(self, *measures: Callable[[], float]) -> list[float]:
        """The measures take turns, so that a slow minute slows them alike."""
        samples = [[measure() for measure in measures] for _ in range(self.runs)]
        return [statistics.median(column) for column in zip(*samples, strict=True)]

    def compare(self, measure: str, ours: Side, others: dict[str, Side]) -> None:
        """Costs, measured in turns. The ratio is the median of each turn's, theirs over ours."""
        samples = [[side() for side in (ours, *others.values())] for _ in range(self.runs)]
        own, *rest = zip(*samples, strict=True)
        for name, other in zip(others, rest, strict=True):
            turns = list(zip(own, other, strict=True))
            by_cpu = statistics.median(b.cpu / a.cpu for a, b in turns)
            by_clock = own[0].seconds and statistics.median(b.seconds / a.seconds for a, b in turns)
            figures = f"{_cpu(own)} | {_cpu(other)} | {by_cpu:.2f}×"
            note = f"{by_clock:.2f}× by the clock" if by_clock else ""
            self.row(f"{measure}, against {name}", figures, note)

    def against_release(self, measure: str, cost: Callable[[Environment], Usage]) -> None:
        self.compare(measure, lambda: cost(THIS_CHECKOUT), {RELEASE: lambda: cost(released())})

    def report(self, measure: str, ours: float, theirs: float, unit: str, note: str = "") -> None:
        self.row(measure, f"{ours:,.0f} {unit} | {theirs:,.0f} {unit} | {ours / theirs:.2f}×", note)

    def row(self, measure: str, figures: str, note: str) -> None:
        print(f"| {measure} | {self.database} | {figures} | {note} |", flush=True)


def _cpu(runs: Iterable[Usage]) -> str:
    cpu = statistics.median(each.cpu for each in runs)
    return f"{1e6 * cpu:,.1f} µs" if cpu < 0.001 else f"{1000 * cpu:,.2f} ms"


def stopwatch() -> Callable[[], Usage]:
    """For work in this process."""
    began, cpu = time.perf_counter(), time.process_time()
    return lambda: Usage(time.perf_counter() - began, time.process_time() - cpu)


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """So far, on Linux."""
    return time.clock_gettime(~process.pid << 3 | 2)  # What clock_getcpuclockid(3) gives.


# A process's peak memory starts at its parent's, so the parent is a small one of its own.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
began = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def timed(*command: object, env: Environment = THIS_CHECKOUT) -> Usage:
    """Run a program, which must succeed."""
    watch = [sys.executable, "-S", "-c", _STOPWATCH]
    done = subprocess.run(
        [*watch, *map(str, command)],
        capture_output=True,
        text=True,
        env=os.environ | env,
    )
    assert done.returncode == 0, (command, done.stderr)
    return Usage(*map(float, done.stdout.split()))


def threecard(*arguments: object, env: Environment = THIS_CHECKOUT) -> Usage:
    return timed(THREECARD, *arguments, env=env)
