"""Lines that a player types while a table goes on, and the prompt at which they type them."""

import os
import stat
import sys
import threading
from contextlib import suppress
from queue import Empty, Queue
from typing import TextIO

_LONGEST_LINE = 200
_MOST_LINES_AHEAD = 100


class Screen:
    """News may come at any time, so a prompt gives way to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._is_prompting = stream, False

    def tell(self, *lines: str) -> None:
        if lines:
            self.end_prompt()
            print(*lines, sep="\n", file=self._stream, flush=True)

    def prompt(self) -> None:
        if self._stream.isatty() and not self._is_prompting:
            print("> ", end="", file=self._stream, flush=True)
            self._is_prompting = True

    def end_prompt(self) -> None:
        if self._is_prompting:
            print(file=self._stream, flush=True)
        self.note_answered()

    def note_answered(self) -> None:
        """The player's own Enter has ended the line."""
        self._is_prompting = False


class Keyboard:
    """Standard input, which is left unread until a line is first wanted."""

    def __init__(self) -> None:
        self.is_terminal = os.isatty(0) and _can_read_terminal()
        self.is_absent = not (self.is_terminal or _is_pipe_or_file())
        self._lines: Queue[str | None] = Queue(_MOST_LINES_AHEAD)
        self._wake = threading.Event()
        self._is_reading = self._is_wanted = False

    def line(self) -> str | None:
        """The next line, if there is one yet. Raises EOFError at the end."""
        if not self._is_reading:
            self._is_reading = True
            threading.Thread(target=self._read, daemon=True).start()
        try:
            line = self._lines.get_nowait()
        except Empty:
            self._is_wanted = True
            return None
        self._is_wanted = False
        if line is None:
            raise EOFError
        return line

    def wait(self, wake: threading.Event, seconds: float) -> None:
        """Until a line is typed, `wake` is set, or the time is up."""
        self._wake = wake
        if self._lines.empty() or not (self._is_wanted or self.is_terminal):
            wake.wait(seconds)

    def _read(self) -> None:
        # Not sys.stdin, whose lock a waiting thread would hold while Python shuts down.
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as source:
            is_whole = True
            while line := source.readline(_LONGEST_LINE):
                # Every answer is ASCII, so this also reads a file that was saved as UTF-16.
                if is_whole and (text := line.replace(b"\0", b"").lstrip(b"\xff\xfe")):
                    self._put(text.decode("utf-8-sig", errors="replace"))
                is_whole = line.endswith(b"\n")
        self._put(None)

    def _put(self, line: str | None) -> None:
        self._lines.put(line)
        self._wake.set()


def _can_read_terminal() -> bool:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # There NUL passes for a terminal, but only a console has a mode.
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(0)), ctypes.c_ulong()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))
    try:
        # A job in the background would be stopped if it read its terminal.
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True


def _is_pipe_or_file() -> bool:
    try:
        return sys.stdin is not None and not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False
