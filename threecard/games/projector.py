"""The projector: from a game's events to its state. Everything that reads a game comes here.

It chooses the kind of game from the first event, and that kind's `fold` applies the rest. It does
not check hashes or signatures; the audit does.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from os import PathLike
from typing import Any

import msgspec

from threecard.cards.limits import check_number
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound
from threecard.games.dealt.game import DealtGame
from threecard.games.events import FORMAT
from threecard.games.game import Game
from threecard.games.table.game import TableGame
from threecard.games.views import StoredGame
from threecard.ledger import files
from threecard.ledger.files import EventLine, LogSource
from threecard.ledger.records import MAX_NUMBER, EventRow, format_time
from threecard.ledger.texts import SaltedText


def project(
    source: LogSource | Iterable[EventLine | Mapping[str, Any] | str],
    game_id: int | None = None,
    *,
    up_to: int | None = None,
) -> StoredGame:
    """A game rebuilt from an export, a receipt or a list of event lines. It is not verified.

    `game_id` chooses among several games, and `up_to` stops after that event.
    """
    if game_id is not None:
        check_number(game_id, range(1, MAX_NUMBER + 1), "game_id")
    rows, texts = _rows_of_game(_lines_in(source), game_id)
    if up_to is not None:
        check_number(up_to, range(1, len(rows) + 1), "up_to")
    return load(rows[:up_to], texts=texts, may_stop_midway=True).view()


def load(
    rows: Sequence[EventRow],
    origin: str = "",
    texts: Iterable[SaltedText] = (),
    may_stop_midway: bool = False,
) -> Game:
    """The state after these events. CheckFailed if one of them cannot be followed."""
    if number := later_format(rows[0]):
        raise Conflict(
            f"Game {rows[0].game_id} has format {number}, which this release cannot read, so "
            "nothing was changed. Upgrade threecard."
        )
    try:
        game = _start(rows[0], origin)
    except (BadInput, Conflict) as error:
        raise _damaged(rows[0].game_id, f"Its first event cannot be followed. {error}") from None
    catch_up(game, rows[1:], texts, may_stop_midway)
    return game


def catch_up(
    game: Game,
    rows: Sequence[EventRow],
    texts: Iterable[SaltedText] = (),
    may_stop_midway: bool = False,
) -> None:
    """Advance a game by its next events, which end with an append unless they may stop midway."""
    version = game.version + len(rows)
    try:
        game.fold(rows)
    except (BadInput, Conflict) as error:
        cause = f"It cannot be followed after event {game.version}. {error}"
        raise _damaged(game.game_id, cause) from None
    game.attach(texts)
    if rows and rows[-1].seq != version:
        raise _damaged(game.game_id, "An event is missing or repeated.")
    if not (game.at_rest or may_stop_midway):
        raise _damaged(game.game_id, "Its last events are missing.")
    has_times = format_time(game.started_at) and format_time(game.last_event_at)
    if not (has_times and type(game.game_id) is int):
        raise _damaged(game.game_id, "Its number or a time cannot be read.")


def load_as_far_as_possible(
    rows: Sequence[EventRow], origin: str = "", texts: Iterable[SaltedText] = ()
) -> Game | None:
    """For showing a damaged game: the state after as many events as can be followed."""
    game = None
    with suppress(BadInput, Conflict, IndexError):
        game = _start(rows[0], origin)
        game.fold(rows[1:])
    if game:
        game.attach(texts)
    return game


def _start(first: EventRow, origin: str) -> Game:
    kind = kind_of(first)
    game = kind(kind.decode(first.type, first.data), origin)
    game.stamp([first])
    return game


def _damaged(game_id: int, cause: str) -> CheckFailed:
    return CheckFailed(
        f"Game {game_id} is damaged. {cause} `threecard audit` shows the damage in a store, and "
        "`threecard verify` in a file."
    )


class _Kind(msgspec.Struct):
    format: int = 0
    play: Any = msgspec.UNSET


@lru_cache(maxsize=64)
def _kind_named(data: str) -> _Kind:
    try:
        return msgspec.json.decode(data, type=_Kind)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return _Kind()


def kind_of(first: EventRow) -> type[Game]:
    """A first event that cannot be read is left to the dealt game to refuse."""
    has_play = type(first.data) is str and _kind_named(first.data).play is not msgspec.UNSET
    return TableGame if has_play else DealtGame


def later_format(first: EventRow) -> int | None:
    """The format that a game's first event names, if it is newer than this release's."""
    if first.type != "GameStarted" or type(first.data) is not str:
        return None
    return number if FORMAT < (number := _kind_named(first.data).format) < 2**31 else None


def _lines_in(source: Any) -> Iterator[tuple[int, files.Line]]:
    if isinstance(source, str | bytes | PathLike) or hasattr(source, "read"):
        with files.opened_log(source) as file:
            line = None
            for number, line in files.read_log(file)[1]:
                yield number, line
        if not isinstance(line, files.EndLine | files.ProofLine):
            raise BadInput("The file is incomplete: it stops without its end line or its proof.")
        return
    try:
        for number, each in enumerate(source, 1):
            is_text = isinstance(each, str | bytes)
            value = json.loads(each) if is_text else msgspec.to_builtins(each)
            yield number, files.read_line(json.dumps(value))
    except (TypeError, ValueError) as error:
        message = f"source must be a path, bytes or a list of event lines: {error}."
        raise BadInput(message, "source") from None


def _rows_of_game(
    lines: Iterable[tuple[int, files.Line]], game_id: int | None
) -> tuple[list[EventRow], list[SaltedText]]:
    """Other games' events are passed over, so an export of any size takes little memory."""
    rows: list[EventRow] = []
    texts = []
    for number, line in lines:
        if isinstance(line, files.Damage):
            if game_id is None or line.game in (None, game_id):
                raise BadInput(f"Line {number} cannot be read: {line.reason}.", "source")
        elif isinstance(line, EventLine) and game_id in (None, line.game):
            if rows and line.game != rows[0].game_id:
                raise BadInput("The source has several games. Choose one with game_id.", "game_id")
            if line.seq != len(rows) + 1:
                cause = f"Line {number} has event {line.seq}, where event {len(rows) + 1} is due."
                raise _damaged(line.game, cause)
            rows.append(files.event_row(line))
        elif isinstance(line, files.TextLine) and rows and line.game == rows[0].game_id:
            texts.append(files.salted_text(line))
    if not rows:
        raise NotFound(f"The source has no {f'game {game_id}' if game_id else 'events'}.")
    return rows, texts
