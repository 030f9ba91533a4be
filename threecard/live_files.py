"""The files of the SQLite stores that this process has open, which nothing else in it may open.

POSIX drops all of a process's locks on a file when any one of its descriptors for that file is
closed. SQLite is not told, and so two processes come to write at once. Every path that a user names
is therefore looked at with `stat`, which opens nothing, before it is opened.
"""

import errno
import os
from io import BufferedReader
from threading import Lock
from weakref import WeakKeyDictionary

FilePath = str | os.PathLike[str]

_SIDE_FILES = ("-wal", "-shm", "-journal", "-lock", "-next")
_stores: WeakKeyDictionary[object, str] = WeakKeyDictionary()
_lock = Lock()


def hold(owner: object, store: FilePath) -> None:
    with _lock:
        _stores[owner] = os.fspath(store)


def release(owner: object) -> None:
    with _lock:
        _stores.pop(owner, None)


def is_live(path: FilePath) -> bool:
    """Whether this is one of those files, by any name or link."""
    with _lock:
        stores = set(_stores.values())
    return any(_is_same(path, store + end) for store in stores for end in ("", *_SIDE_FILES))


def is_side_file(path: FilePath) -> bool:
    """Whether SQLite would take this for part of a store, which another process may have open."""
    real = os.path.realpath(path)
    return any(real.endswith(end) and os.path.isfile(real.removesuffix(end)) for end in _SIDE_FILES)


def open_to_read(path: FilePath) -> BufferedReader:
    """As `open(path, "rb")`, but a live file is an OSError too."""
    if is_live(path):
        raise OSError(errno.EBUSY, "it is part of a SQLite store that is open", os.fspath(path))
    return open(path, "rb")


def _is_same(path: FilePath, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:
        return False
