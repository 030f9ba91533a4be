"""Which move may come next, who must have signed it, and where its rules are."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import UNSET

from threecard.errors import BadInput, Conflict
from threecard.games.events import Event, check_hex
from threecard.games.game import BadSignature
from threecard.games.table import events, house_moves, player_moves
from threecard.games.table.events import (
    PlayerActed,
    PlayerJoined,
    SeedRevealed,
    Signed,
    move_message,
)
from threecard.games.table.state import Due, TableState
from threecard.ledger.signatures import is_signed

Moves = Mapping[type[Event], Callable[[TableState, Any], None]]

_AWAY: Moves = {PlayerActed: player_moves.act}
_IN_FORMAT_2: Moves = {
    PlayerJoined: player_moves.join,
    events.SeedCommitted: player_moves.commit,
    SeedRevealed: player_moves.reveal,
    PlayerActed: player_moves.act,
    events.PlayerLeft: player_moves.leave,
    events.DeadlineMissed: house_moves.miss_deadline,
    events.CloseRequested: house_moves.close,
    events.GameAbandoned: house_moves.abandon,
}
_AT_A_TABLE: Moves = {
    **_IN_FORMAT_2,
    events.ChipsBought: player_moves.buy,
    events.PlayerSatOut: player_moves.sit_out,
    events.PlayerReturned: player_moves.come_back,
    events.PlayerRemoved: house_moves.give_way,
    events.RemovalRequested: house_moves.request_removal,
    events.TablePaused: house_moves.pause,
    events.TableResumed: house_moves.resume,
    events.RulesChanged: house_moves.change_rules,
    events.PlayStopped: house_moves.stop,
}
_DISCLOSING: Moves = {
    events.DeckShuffled: house_moves.disclose,
    events.GameAbandoned: house_moves.abandon,
}
_WHEN_DUE: Mapping[Due, tuple[str, Moves]] = {
    "commitment": ("The house's commitment", {events.SeedCommitted: house_moves.commit}),
    "player": ("A player", {PlayerJoined: player_moves.join}),
    "wager": ("A wager", {events.WagerPlaced: player_moves.wager}),
    "loser": ("The sideshow's loser", {events.SideshowSettled: house_moves.name_loser}),
    "hand": ("A shown hand", {events.HandShown: house_moves.show_hand}),
    "call-off": ("RoundCalledOff", {events.RoundCalledOff: house_moves.call_off}),
    "deck": (
        "A deck",
        {events.DeckShuffled: house_moves.shuffle, events.DeckStacked: house_moves.stack},
    ),
}


def decide(game: TableState, move: Event, trusted: bool = False) -> list[Event]:
    """Advance the game, and return the move with the events that follow from it."""
    game.emitted = []
    if type(move) is events.GameVoided:
        house_moves.void(game, move)
        return game.emitted
    if game.status != "open":
        raise Conflict(f"The game is over ({game.status}).")
    due, moves = _next_moves(game)
    if type(move) not in moves:
        raise Conflict(f"{due} is due.")
    # The signature is judged after the rules, so that a stale move is called stale, and cheaply.
    fresh_from, seq = _fresh_from(game, move), game.version + 1
    moves[type(move)](game, move)
    if isinstance(move, Signed):
        _check_signature(game, move, fresh_from, trusted)
        game.mover = move.player
        if move.signature is not UNSET:
            game.change_seat(move.player, signed=seq)
    return game.emitted


def _next_moves(game: TableState) -> tuple[str, Moves]:
    if game.due:
        return _WHEN_DUE[game.due]
    if game.phase == "disclose":
        return "Play is over, and the disclosure of its sealed rounds", _DISCLOSING
    if not game.setup.table:
        return "A player's move", _AWAY
    return "A player's move", _AT_A_TABLE if game.format >= 3 else _IN_FORMAT_2


def _fresh_from(game: TableState, move: Event) -> range:
    """The events of which a signed move must have seen one."""
    if type(move) is PlayerJoined:
        return range(1, 2)
    is_of_a_turn = type(move) is SeedRevealed or (type(move) is PlayerActed and move.turn)
    return range(game.turn_began if is_of_a_turn else game.round_began, game.version + 1)


def _check_signature(game: TableState, move: Signed, fresh: range, trusted: bool) -> None:
    key = game.seats[move.player - 1].key if move.player else None
    if key is None:
        if move.seen is not UNSET or move.signature is not UNSET:
            raise BadInput("signature: this seat has no key, so its moves have none.", "signature")
        return
    if move.seen is UNSET or move.signature is UNSET:
        raise BadSignature(
            "signature: this seat has a key, so each move needs `seen` and `signature`.",
            "signature",
        )
    check_hex(move.seen, "seen")
    if not (
        trusted or is_signed(move_message(game.origin, game.game_id, move), move.signature, key)
    ):
        raise BadSignature(
            f"signature: it is not that of player {move.player}'s key over this move.", "signature"
        )
    # Otherwise the house could hold back a leaving, and log it once the seat had staked more.
    fresh = range(max(fresh.start, game.seats[move.player - 1].signed), fresh.stop)
    if game.seq_of.get(bytes.fromhex(move.seen), -1) not in fresh:
        events_meant = f"event {fresh[0]}" + (f" to {fresh[-1]}" if len(fresh) > 1 else "")
        raise Conflict(f"The move is stale: `seen` must be the hash of {events_meant}.")
