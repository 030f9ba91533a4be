"""From commands to moves, and the house's own moves that complete an append."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import UNSET, UnsetType

from threecard.cards.limits import MAX_REASON, clean_text
from threecard.cards.shuffles import SECRET, commitment_to
from threecard.errors import BadInput, Conflict, SeedUnreadable
from threecard.games import commands
from threecard.games.commands import Command, Context, PlayerCommand
from threecard.games.events import HOUSE, Event
from threecard.games.game import Append, Hands
from threecard.games.table import events
from threecard.games.table.pot import loser_of
from threecard.games.table.state import TableState
from threecard.ledger.texts import SaltedText, text_hash
from threecard.text import name_key, quoted, shows_something

Value = TypeVar("Value")


def respond(game: TableState, move: Command, context: Context) -> Append:
    seq, texts, made = game.version + 1, [], []
    if isinstance(move, commands.Sit):
        name, salt = _free_name(game, move), _salt_of(move) or context.salts[0]
        texts.append(SaltedText(seq, "name", salt, name))
        made += game.make(event_for(game, move, salt))
    elif isinstance(move, PlayerCommand):
        made += game.make(event_for(game, move))
    elif isinstance(move, commands.VoidGame):
        texts.append(SaltedText(seq, "by", context.salts[0], clean_text(move.by, "by")))
        reason = clean_text(move.reason, "reason", MAX_REASON)
        texts.append(SaltedText(seq, "reason", context.salts[1], reason))
        made += game.make(events.GameVoided(*(text_hash(t.salt, t.text) for t in texts)))
    elif isinstance(move, commands.Close):
        made += game.make(events.CloseRequested())
    elif isinstance(move, commands.Expire) and (lapse := _lapse(game, move, context)):
        made += game.make(lapse)
    while not game.at_rest:
        made += game.make(_house_move(game, context))
    if texts:
        game.attach(texts)
    return Append(made, texts)


def _free_name(game: TableState, move: commands.Sit) -> str:
    if move.play not in (None, game.setup.play):
        raise Conflict(f"This table plays {game.setup.play}, not {quoted(move.play)}.")
    name = clean_text(move.name, "name")
    check_name(name, (text for (_, field), text in game.texts.items() if field == "name"))
    return name


def check_name(name: str, others: Iterable[str], field: str = "name") -> None:
    if not shows_something(name):
        raise BadInput(f"{field}: {quoted(name)} shows nothing.", field)
    key = name_key(name)
    for taken in others:
        if name_key(taken) == key:
            like = "" if taken == name else f": it looks like {quoted(taken)}"
            raise Conflict(f"The name {quoted(name)} is taken in this game{like}.")


def _salt_of(move: commands.Sit) -> bytes | None:
    if move.salt is None and move.key is not None:
        raise BadInput("salt: a seat with a key sends the salt of the name that it signs.", "salt")
    return None if move.salt is None else bytes.fromhex(move.salt)


def _given(value: Value | None) -> Value | UnsetType:
    return UNSET if value is None else value


def event_for(game: TableState, move: PlayerCommand, salt: bytes | None = None) -> events.Signed:
    """The event that a player asks for. Whether it is allowed is not judged here."""
    player, seen, signature = move.player, _given(move.seen), _given(move.signature)
    match move:
        case commands.Sit():
            name = text_hash(salt or _salt_of(move) or b"", clean_text(move.name, "name"))
            key = _given(move.key)
            return events.PlayerJoined(len(game.seats) + 1, name, move.bot, key, seen, signature)
        case commands.Commit():
            ante = _given(move.ante)
            pair_plus = 0 if move.pair_plus is None and move.ante else _given(move.pair_plus)
            return events.SeedCommitted(
                player, move.round, move.commitment, ante, pair_plus, seen, signature
            )
        case commands.Reveal():
            return events.SeedRevealed(player, move.round, move.seed, seen, signature)
        case commands.Act():
            cost = game.round.options(player).get(move.action, 0) if game.round else 0
            if move.turn is None and move.action != "look":
                raise BadInput("turn: every action but a look names its turn.", "turn")
            turn = 0 if move.action == "look" else move.turn or 0
            return events.PlayerActed(player, move.round, turn, move.action, cost, seen, signature)
        case _:
            assert isinstance(move, commands.Leave)
            return events.PlayerLeft(player, move.round or game.number, seen, signature)


def _lapse(game: TableState, move: commands.Expire, context: Context) -> Event | None:
    if (deadline := game.deadline(move.outages)) is None:
        return None
    is_overdue = deadline <= context.arrived
    if context.seed_is_gone or (is_overdue and context.seed is None):
        return events.GameAbandoned(game.waiting_for, None)
    return events.DeadlineMissed(game.number, game.waiting_for) if is_overdue else None


def needed(house_seed: str | None) -> str:
    if house_seed is None:
        raise SeedUnreadable(
            "This server cannot read the house's seed for the round, most likely because it was "
            "started with another signing key (THREECARD_KEY) than the one that sealed it. Unless "
            "one with that key takes over by the deadline, the stakes go back and the table ends."
        )
    return house_seed


def sideshow_outcome(game: TableState, hands: Hands) -> events.SideshowSettled:
    assert game.round and game.round.comparing
    strengths = {seat: game.judge.strength(hands[seat]) for seat in game.round.comparing}
    return events.SideshowSettled(loser_of(*game.round.comparing, strengths))


def _house_move(game: TableState, context: Context) -> Event:
    if game.due == "commitment":
        return events.SeedCommitted(HOUSE, game.number, commitment_to(context.next_seed))
    seed = needed(context.seed)
    if game.due == "call-off":
        return events.RoundCalledOff(game.number, seed)
    if game.due == "loser":
        return sideshow_outcome(game, game.hands_from(game.shuffled_with(seed)))
    return events.DeckShuffled(SECRET, seed)
