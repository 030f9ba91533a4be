"""The `threecard` command, and how errors become messages and exit codes."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from threecard import __version__
from threecard.cli import (
    checks,
    db,
    files,
    finding,
    follow,
    games,
    join,
    members,
    players,
    replay,
    rules,
    serve,
    simulate,
    stats,
)
from threecard.cli.options import db_option, refuse_repeats, tz_option
from threecard.cli.output import discard_output, is_output_closed
from threecard.errors import CheckFailed, ThreecardError
from threecard.interpreter import tune_interpreter

_SECTIONS: dict[str, list[click.Command]] = {
    "Games": [games.new_game, finding.games, finding.hands, finding.events, games.void],
    "Players": [players.scoreboard, members.members, players.forget],
    "Checks": [replay.replay, checks.audit, checks.verify, files.verifier, stats.stats],
    "Proofs and backups": [files.checkpoint, files.key, files.receipt, files.export, files.import_],
    "Following a log": [follow.feed, follow.mirror],
    "Rules": [rules.rank, rules.odds, rules.rules, rules.shuffles, simulate.simulate],
    "Live tables": [serve.serve, join.join, games.close],
    "Set-up": [db.db, db.completion],
}


class _Threecard(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                for command in commands:
                    formatter.write(f"  {command.name:<12}{command.get_short_help_str(66)}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_in_words():  # --help and --version print from here.
            if not ctx.resilient_parsing:
                refuse_repeats(ctx, args)
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_in_words():
            return super().invoke(ctx)


@contextmanager
def _errors_in_words() -> Iterator[None]:
    had_a_reader = not is_output_closed()

    def stop_if_the_reader_left(error: BaseException | None) -> None:
        """`head` leaves when it has seen enough, and that needs no message."""
        is_broken = isinstance(error, BrokenPipeError) and not hasattr(error, "__notes__")
        if is_broken and had_a_reader and (is_output_closed() or os.name == "nt"):
            discard_output()
            raise click.exceptions.Exit(2)

    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit, click.Abort):
        raise
    except ThreecardError as error:
        stop_if_the_reader_left(error.__context__)
        _fail(error, str(error), 1 if isinstance(error, CheckFailed) else 2)
    except KeyboardInterrupt as error:
        _fail(error, "Interrupted.", 130)
    except OSError as error:
        stop_if_the_reader_left(error)
        discard_output()
        if isinstance(error, BrokenPipeError):
            _fail(error, "The output was closed before everything was written.", 2)
        _fail(error, f"A file or the output could not be used: {error}.", 2)
    except Exception as error:
        if os.environ.get("THREECARD_DEBUG"):
            raise
        # Exit 1 would read as a failed check.
        _fail(error, f"threecard has a bug: {error!a}. THREECARD_DEBUG=1 shows where.", 2)


def _fail(error: BaseException, message: str, code: int) -> NoReturn:
    print("Error:", message, *getattr(error, "__notes__", ()), file=sys.stderr)
    raise click.exceptions.Exit(code)


@click.group(
    "threecard",
    cls=_Threecard,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@db_option
@tz_option
@click.version_option(__version__, message="threecard %(version)s")
def threecard() -> None:
    """Three-card showdown games whose every deal a stranger can verify.

    \b
    Example:
      threecard new-game --seed 7
      threecard replay 1
      threecard audit

    Exit codes: 0 done, or all checks hold; 1 a check failed; 2 bad input, or
    the command could not run.
    """


def _write_output_whole() -> None:
    """Under PYTHONUNBUFFERED, Python drops without a word whatever a short write leaves over."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        encoding = sys.stdout.encoding
        sys.stdout = open(1, "w", buffering=1, encoding=encoding, closefd=False)  # noqa: SIM115


def _stand_in_for_closed_streams() -> None:
    """Python leaves None for one, and the next file opened would take its number."""
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.stdout is None:
        _, writer = os.pipe()
        os.dup2(writer, 1)  # That closes the pipe's other end, which had the number.
        os.close(writer)
        sys.stdout = open(1, "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def main() -> None:
    _stand_in_for_closed_streams()
    _write_output_whole()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # So that `kill` too ends a command tidily, and says what had been stored.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tune_interpreter()
    try:
        threecard(prog_name="threecard")
    finally:
        gc.freeze()  # Otherwise Python spends 50 ms collecting on its way out.
