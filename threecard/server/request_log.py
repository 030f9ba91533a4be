"""One line on stderr for each request, written in batches: a write for each would slow them all."""

import asyncio
import sys
import time
from contextlib import suppress


class RequestLog:
    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, line: str) -> None:
        if not self._lines:
            asyncio.get_running_loop().call_soon(self._write)
        self._lines.append(line)

    def _write(self) -> None:
        lines, self._lines = self._lines, []
        # The form of time that the server's other messages have.
        seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
        now = f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(seconds))},{milliseconds:03}"
        with suppress(OSError):
            sys.stderr.write("".join(f"{now} {line}\n" for line in lines))
            sys.stderr.flush()
