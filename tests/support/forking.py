"""`threecard` in a process of its own, forked from one that has already done the imports.

Importing is most of a command's time. Exit codes, signals, locks and kills all stay real.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
from pkgutil import walk_packages

import threecard

_MODULES = [
    each.name
    for each in walk_packages(threecard.__path__, "threecard.")
    if not each.name.endswith("__main__")
]
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        "pytest",  # Each child runs the imports of `__main__`.
        *_MODULES,
        "alembic.command",
        "alembic.config",
        "sqlalchemy.dialects.sqlite",
        "sqlalchemy.dialects.postgresql",
        *("dateparser", "jinja2", "rich.progress", "rich.table", "segno"),
        "psycopg",
        "uvloop",
        __name__,
    ]
)


def new_clock():
    """The milliseconds by which a forked command's clock is ahead, and those it was serving."""
    return FORKS.RawArray("q", 2)


class Forked:
    """The part of `Popen` that tests use. `streams` are the paths of stdin, stdout and stderr."""

    def __init__(self, arguments, env, streams, cwd=None, clock=None):
        self.args = list(map(str, arguments))
        given = self.args, dict(env), streams, cwd or os.getcwd(), clock
        self._process = FORKS.Process(target=_main, args=given)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _main(arguments, env, streams, cwd, clock):
    from threecard.cli.main import main

    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, (path, mode) in enumerate(zip(streams, ("rb", "ab", "ab"), strict=True)):
        with open(path, mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    sys.argv = ["threecard", *arguments]
    if clock is not None:
        _run_ahead_by(clock)
    main()


def _run_ahead_by(skipped):
    from threecard.house import clock
    from threecard.house.tables import timekeeper

    true_now, longest_pause = clock.now, timekeeper._LONGEST_PAUSE

    def now():
        # Otherwise a jump would count as time in which the server was down.
        timekeeper._LONGEST_PAUSE = longest_pause + skipped[1]
        return true_now() + skipped[0]

    clock.now = now
