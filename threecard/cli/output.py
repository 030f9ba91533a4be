"""Writing to stdout: text, JSON, tables, CSV and progress."""

import codecs
import csv
import errno
import io
import json
import os
import select
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import click
import msgspec

from threecard.cli import options
from threecard.errors import BadInput
from threecard.text import csv_cell, printable

_ROWS_AT_ONCE = 1000


def say(*lines: str) -> None:
    for line in lines:
        sys.stdout.write(f"{line}\n")


def styled(text: str, colour: str | None = None) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    return click.style(text, fg=colour, bold=True)


def say_json(value: object) -> None:
    say(json.dumps(msgspec.to_builtins(value), indent=2))


def say_json_list(items: Iterable[object]) -> None:
    """One JSON array, written an item to a line as they come."""
    before = "["
    for item in items:
        sys.stdout.write(f"{before}\n  {json.dumps(msgspec.to_builtins(item))}")
        before = ","
    say("[]" if before == "[" else "\n]")


def say_file(content: bytes, path: str | None) -> None:
    """A file format is UTF-8, whatever the terminal is."""
    if path in (None, "-"):
        sys.stdout.buffer.write(content)
        return
    from threecard.saving import saved

    with saved(str(path)) as file:
        file.write(content)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut or wrapped, so that `grep` sees whole rows."""
    from rich.cells import cell_len

    encoding = sys.stdout.encoding

    def shown(cell: object) -> str:
        text = f"{cell:,}" if isinstance(cell, int) else printable(str(cell))
        return text.encode(encoding, "backslashreplace").decode(encoding)

    lines = [headings, *([shown(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True))
        text = "  ".join(cells).rstrip()
        say(styled(text) if line is headings else text)


def short_keys(keys: Iterable[str | None]) -> dict[str | None, str]:
    """Enough of each player's key to tell it from the others, even from one made to look alike."""
    known = {key for key in keys if key}
    lengths = (n for n in range(8, 64, 4) if len({key[:n] for key in known}) == len(known))
    length = next(lengths, 64)
    return {None: "unsigned", **{key: key[:length] for key in known}}


def say_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As the rows come, so that there may be any number of them."""
    lines = chain([headings], (list(map(csv_cell, row)) for row in rows))
    mark = codecs.BOM_UTF8 * options.wants_bom()
    while batch := list(islice(lines, _ROWS_AT_ONCE)):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(batch)
        if sys.stdout.isatty():
            say(*map(printable, buffer.getvalue().split("\r\n")[:-1]))
        else:
            say_file(mark + buffer.getvalue().encode(), None)
        mark = b""


def require_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise BadInput("Give --json or --csv, not both.")
    if options.wants_bom() and not as_csv:
        raise BadInput("--bom goes with --csv.")


def is_output_closed() -> bool:
    if not hasattr(select, "poll"):
        return False
    poll = select.poll()
    poll.register(1, 0)
    return any(state & (select.POLLERR | select.POLLHUP) for _, state in poll.poll(0))


def discard_output() -> None:
    """Otherwise Python would try to flush the rest on leaving, and complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def require_open_output() -> None:
    """Stop before storing anything if no one would see the result."""
    if is_output_closed():
        error = BrokenPipeError(errno.EPIPE, "closed")
        error.add_note("Nothing was stored.")
        raise error


@contextmanager
def until_the_reader_leaves() -> Iterator[None]:
    """For output of which a reader, such as `head`, may take what it likes without a failure."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output()


@contextmanager
def already_stored(what: str) -> Iterator[None]:
    """If printing the result fails, say that it was stored all the same."""
    try:
        with until_the_reader_leaves():
            yield
    except OSError as error:
        error.add_note(f"{what} had already been stored.")
        raise


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr, which appears only on a terminal and only once the work proves long."""
    show_from = time.monotonic() + 0.4 if sys.stderr.isatty() else float("inf")
    bar = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() < show_from:
                return
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(label)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total or None)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()
