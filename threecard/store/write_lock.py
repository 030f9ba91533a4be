"""The lock that a process holds while it writes to a SQLite store.

SQLite's own lock does not cover the checkpoint that follows a commit. Up to version 3.51.2, a
commit that races with another process's checkpoint can be lost: the "WAL-reset bug". This lock
covers both.
"""

import os
import sys
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path
from threading import Lock

from filelock import lock_descriptor, unlock_descriptor

from threecard.errors import Unavailable
from threecard.store.backend import LOCK_WAIT_SECONDS


class WriteLock:
    """Whoever is next holds a second file, so that a busy writer cannot go straight back in."""

    def __init__(self, store: Path, label: str) -> None:
        self._label = label
        self._threads = Lock()
        self._next, self._writing = _LockFile(store, "-next"), _LockFile(store, "-lock")

    def __enter__(self) -> None:
        self._threads.acquire()
        try:
            give_up = time.monotonic() + LOCK_WAIT_SECONDS
            self._next.take(give_up, pause=0.001)
            try:
                self._writing.take(give_up, pause=0.0002)
            finally:
                self._next.release()
        except BaseException as error:
            self.__exit__()
            if isinstance(error, OSError):
                raise Unavailable(
                    f"The store {self._label} cannot be used: {_why(error)}"
                ) from None
            raise

    def __exit__(self, *_: object) -> None:
        self._writing.release()
        self._threads.release()

    def close(self) -> None:
        with self._threads:
            self._next.remove()
            self._writing.remove()


def _why(error: OSError) -> str:
    if isinstance(error, TimeoutError):
        return "it is locked. Another process is writing to it; try again."
    return f"{error.strerror}. Check that its folder exists, may be written to and has space."


class _LockFile:
    """It stays open between commits. `FileLock` opens it each time, for a fifth of their cost."""

    def __init__(self, store: Path, suffix: str) -> None:
        self._store, self._path = store, f"{store}{suffix}"
        self._file: FileIO | None = None
        self._is_held = False

    def take(self, give_up: float, pause: float) -> None:
        while True:
            if self._file is None:
                self._file = FileIO(self._open())
            self._is_held = lock_descriptor(self._file.fileno(), blocking=False)
            if not os.fstat(self._file.fileno()).st_nlink:
                self._close()  # It was removed, and others now lock a new file of this name.
            elif self._is_held:
                return
            elif time.monotonic() >= give_up:
                raise TimeoutError
            else:
                time.sleep(pause)

    def release(self) -> None:
        if self._is_held and self._file is not None:
            self._is_held = False
            unlock_descriptor(self._file.fileno())

    def remove(self) -> None:
        """Only its holder may, or two processes could each hold a file of this name."""
        if self._file is not None:
            with suppress(OSError):
                self.take(give_up=0, pause=0)
                os.unlink(self._path)
            self._close()

    def _close(self) -> None:
        file, self._file, self._is_held = self._file, None, False
        if file is not None:
            file.close()

    def _open(self) -> int:
        if sys.platform == "win32":
            return os.open(self._path, os.O_RDONLY | os.O_CREAT)
        descriptor = os.open(self._path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        # As with SQLite's own side files: a command run by root must not lock the server out.
        with suppress(OSError):
            store = self._store.stat()
            os.fchmod(descriptor, store.st_mode & 0o666)
            os.fchown(descriptor, store.st_uid if os.geteuid() == 0 else -1, store.st_gid)
        return descriptor
