"""The kinds of game, and the choice among them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from threecard.cards.rules import Rules
from threecard.errors import BadInput, CheckFailed, Conflict
from threecard.games.dealt.game import DealtGame
from threecard.games.dealt.plan import DealtPlan
from threecard.games.game import Game
from threecard.games.plans import Plan, Settings
from threecard.games.table import bots, settings
from threecard.games.table.game import TableGame
from threecard.games.table.plan import TablePlan
from threecard.ledger.records import EventRow, format_time
from threecard.ledger.texts import SaltedText

PLAYS = tuple(settings.PLAYS)
ACTIONS = settings.ACTIONS
# The players that ship.
sensible_action, sensible_wager = bots.sensible_action, bots.sensible_wager

_FORMATS: dict[int, type[Game]] = {kind.format: kind for kind in (DealtGame, TableGame)}


class _Versioned(msgspec.Struct):
    format: int


@lru_cache(maxsize=64)
def _format_named(data: str) -> int | None:
    try:
        return msgspec.json.decode(data, type=_Versioned).format
    except (ValueError, TypeError, msgspec.DecodeError, RecursionError):
        return None


def kind_of(first: EventRow) -> type[Game]:
    """A first event that names no known format is left to format 1, to say what is wrong."""
    number = _format_named(first.data) if type(first.data) is str else None
    return _FORMATS.get(number or 1, DealtGame)


def later_format(first: EventRow) -> int | None:
    """The format that a game's first event names, if it is newer than this release's."""
    number = (
        _format_named(first.data)
        if (first.type, type(first.data)) == ("GameStarted", str)
        else None
    )
    return number if number and max(_FORMATS) < number < 2**31 else None


def start(first: EventRow, origin: str) -> Game:
    """The game after its first event."""
    kind = kind_of(first)
    game = kind(kind.decode(first.type, first.data), origin)
    game.stamp([first])
    return game


def project(
    rows: Sequence[EventRow], origin: str = "", texts: Iterable[SaltedText] = ()
) -> Game | None:
    """The state after as many of a game's stored events as can be followed."""
    game = None
    with suppress(BadInput, Conflict, IndexError):
        game = start(rows[0], origin)
        game.fold(rows[1:])
    if game:
        _attach_genuine(game, texts)
    return game


def _attach_genuine(game: Game, texts: Iterable[SaltedText]) -> None:
    """A text that is not the one in the log is the audit's to report, and is never shown."""
    hashes = game.text_hashes
    game.attach(each for each in texts if each.hashes_to(hashes.get((each.seq, each.field))))


def load(rows: Sequence[EventRow], origin: str = "", texts: Iterable[SaltedText] = ()) -> Game:
    """The state after all of a game's stored events, which are not otherwise checked."""
    if number := later_format(rows[0]):
        raise Conflict(
            f"Game {rows[0].game_id} has format {number}, which this release cannot read, so "
            "nothing was changed. Upgrade threecard."
        )
    try:
        game = start(rows[0], origin)
    except (BadInput, Conflict):
        raise _damaged(rows[0].game_id) from None
    catch_up(game, rows[1:], texts)
    return game


def catch_up(game: Game, rows: Sequence[EventRow], texts: Iterable[SaltedText] = ()) -> None:
    """Advance a game by its next stored appends."""
    version = game.version + len(rows)
    try:
        game.fold(rows)
    except (BadInput, Conflict):
        raise _damaged(game.game_id) from None
    _attach_genuine(game, texts)
    is_whole = game.version == version and (not rows or rows[-1].seq == version)
    has_times = format_time(game.started_at) and format_time(game.last_event_at)
    if not (is_whole and has_times and type(game.game_id) is int):
        raise _damaged(game.game_id)


def _damaged(game_id: int) -> CheckFailed:
    return CheckFailed(f"Game {game_id} is damaged. `threecard audit` shows the damage.")


def play_implied_by(rules: Rules | None) -> str | None:
    """The play of a game that names none, if format 1 cannot store its rules."""
    return "showdown" if rules and rules.lowest_wins else None


# Typed, or it would take True or 3.0 for a number that it has seen.
@lru_cache(maxsize=32, typed=True)
def _plan(*given: Any) -> Plan:
    asked = Settings(*given)
    if asked.play is None and asked.timeout is None and not play_implied_by(asked.rules):
        return DealtPlan(asked)
    return TablePlan(asked)


def plan_for(settings: Settings) -> Plan:
    """A game that names its play has format 2, as has one whose rules format 1 cannot store."""
    return _plan(*settings)
