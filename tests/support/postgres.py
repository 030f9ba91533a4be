"""A throw-away Postgres on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg


def find_programs():
    """The folder with `initdb`, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("[0-9]*/bin/initdb"))
    initdb = shutil.which("initdb") or (found[-1] if found else None)
    return Path(initdb).resolve().parent if initdb else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def refusing_port():
    """A port that is ours for as long as this lasts, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class Postgres:
    def __init__(self, programs, parent=None, standby_of=None, syncs=True):
        """Only a power cut could tell that it does not sync, and syncing slows new schemas."""
        self.programs, self._syncs = programs, syncs
        self.folder = Path(tempfile.mkdtemp(prefix="threecard-pg-", dir=parent))
        self.port = free_port()
        self._numbers = count(1)
        # initdb refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        if standby_of:
            self._run("pg_basebackup", "-d", standby_of.url("postgres"), "-RN", "-c", "fast")
        else:
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self._syncs}"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self.folder / "log")

    def stop(self):
        """As a crash would: with no checkpoint, and no word to the clients."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def promote(self):
        self._run("pg_ctl", "promote", "-w")

    def destroy(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def _administer(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"store_{next(self._numbers)}"
        self._administer(f"CREATE DATABASE {name}")
        return self.url(name)

    def new_schema(self):
        """An empty place for a store, far quicker to make than a database."""
        name = f"store_{next(self._numbers)}"
        self._administer(f"CREATE SCHEMA {name}")
        return f"{self.url('postgres')}?options=-csearch_path%3D{name}"
