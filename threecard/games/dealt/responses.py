"""From requests to format 1's moves."""

from threecard.cards.limits import MAX_REASON, clean_text
from threecard.cards.shuffles import SECRET, commitment_to
from threecard.errors import BadInput, Conflict
from threecard.games.commands import (
    Close,
    Command,
    Commit,
    Context,
    Expire,
    PlayerCommand,
    Reveal,
    Sit,
    VoidGame,
)
from threecard.games.dealt.events import (
    DeckShuffled,
    GameAbandoned,
    GameVoided,
    PlayerJoined,
    SeedCommitted,
    SeedRevealed,
)
from threecard.games.dealt.state import DealtState
from threecard.games.events import HOUSE, Event

_NEED_A_PLAY = ("key", "salt", "seen", "signature", "ante", "pair_plus")


def respond(game: DealtState, move: Command, context: Context) -> list[Event]:
    deadline = game.deadline()
    is_overdue = deadline is not None and deadline <= context.arrived
    if isinstance(move, PlayerCommand):
        if is_overdue:
            raise Conflict("The table's deadline has passed, so it is being abandoned.")
        return _for_player(game, move, context)
    if isinstance(move, VoidGame):
        by, reason = clean_text(move.by, "by"), clean_text(move.reason, "reason", MAX_REASON)
        return game.make(GameVoided(by, reason))
    is_stalled = game.status == "open" and (is_overdue or context.seed is None)
    if isinstance(move, Close) or (isinstance(move, Expire) and is_stalled):
        return game.make(GameAbandoned(game.waiting_for, context.seed))
    return []


def _for_player(game: DealtState, move: PlayerCommand, context: Context) -> list[Event]:
    if isinstance(move, Sit) and move.play is not None:
        raise Conflict("This table names no play, so sit at it without one.")
    for field in _NEED_A_PLAY:
        if getattr(move, field, None) is not None:
            raise BadInput(f"{field}: only a table that names its play takes this.", field)
    if isinstance(move, Sit):
        return game.make(PlayerJoined(len(game.names) + 1, clean_text(move.name, "name")))
    if not isinstance(move, Commit | Reveal):
        raise Conflict("This table names no play, so its seats only commit and reveal.")
    if game.status == "open" and move.round != len(game.rounds) + 1:
        raise Conflict(f"The table is in round {len(game.rounds) + 1}, not round {move.round}.")
    if isinstance(move, Commit):
        return game.make(SeedCommitted(move.player, move.commitment))

    if context.seed is None and game.status == "open":
        raise Conflict("The house has lost its seed, so this table is being abandoned.")
    events = game.make(SeedRevealed(move.player, move.seed))
    if not game.at_rest:
        events += game.make(DeckShuffled(SECRET, context.seed or ""))
    if not game.at_rest:
        events += game.make(SeedCommitted(HOUSE, commitment_to(context.next_seed)))
    return events
