"""From commands to moves, and the house's own moves that complete an append."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import UNSET, UnsetType

from threecard.cards.limits import clean_text
from threecard.cards.shuffles import SECRET, commitment_to
from threecard.errors import BadInput, Conflict, SeedUnreadable
from threecard.games import commands
from threecard.games.commands import Command, Context, PlayerCommand
from threecard.games.events import FORMAT, HOUSE, Event
from threecard.games.game import Append, Hands, void_texts
from threecard.games.table import events
from threecard.games.table.player_moves import top_up
from threecard.games.table.pot import loser_of
from threecard.games.table.progress import ABANDONED
from threecard.games.table.state import TableState
from threecard.ledger.texts import SaltedText, text_hash
from threecard.text import name_key, quoted, shows_something

Value = TypeVar("Value")

# The house's own policy. The log's format does not fix these.
PAUSES_IN_ALL = 24 * 3_600_000
_WAIT_FOR_THE_KEY = 24 * 3_600_000  # Before a sealed round that cannot be read is given up.
_IDLE_TIMEOUTS = 5
_MOST_RETURNS_IN_A_ROUND = 5


def respond(game: TableState, command: Command, context: Context) -> Append:
    texts: list[SaltedText] = []
    made: list[Event] = []
    move: Event | None
    if isinstance(command, commands.VoidGame):
        texts = void_texts(game.version + 1, command, context)
        move = events.GameVoided(*(text_hash(each.salt, each.text) for each in texts))
    elif game.format < FORMAT and game.status == "open":
        move = _end_older_table(game, command)
    elif isinstance(command, commands.Sit):
        name, salt = _free_name(game, command), _salt_of(command) or context.salts[0]
        if command.owns_name and (earlier := _seat_to_give_up(game, name)):
            made += game.make(events.PlayerRemoved(earlier, "moved"))
        elif absent := _absent_seat(game, context.arrived):
            made += game.make(events.PlayerRemoved(absent, "absence"))
        texts = [SaltedText(game.version + 1, "name", salt, name)]
        move = event_for(game, command, salt)
    else:
        move = _move_for(game, command, context)
    if move:
        made += game.make(move)
    while not game.at_rest:
        made += game.make(_house_move(game, context))
    game.attach(texts)
    return Append(made, texts)


def _end_older_table(game: TableState, command: Command) -> Event:
    if not isinstance(command, commands.Expire | commands.Close):
        raise Conflict("This table was opened by an earlier release, and is ending. Open another.")
    return events.CloseRequested() if game.phase == "commit" else _abandonment(game)


def _move_for(game: TableState, command: Command, context: Context) -> Event | None:
    match command:
        case commands.Return() if game.returns.get(command.player, 0) >= _MOST_RETURNS_IN_A_ROUND:
            raise Conflict("This seat has come back too often in this round. It may in the next.")
        case PlayerCommand():
            return event_for(game, command)
        case commands.Close():
            return events.CloseRequested()
        case commands.Pause() if game.paused_for >= PAUSES_IN_ALL:
            raise Conflict("This table has had its 24 hours of pauses. It can play on, or close.")
        case commands.Pause():
            return events.TablePaused()
        case commands.Resume():
            return events.TableResumed()
        case commands.Remove():
            return events.RemovalRequested(command.player)
        case commands.ChangeRules():
            return events.RulesChanged(command.rules)
    assert isinstance(command, commands.Expire)
    if game.status != "open":
        return None
    if game.phase == "disclose":
        return _disclosure(game, context)
    return _when_due(game, command, context)


def _abandonment(game: TableState) -> Event:
    if game.sealed_rounds:
        return events.PlayStopped(ABANDONED)
    return events.GameAbandoned(game.waiting_for, None)


def _disclosure(game: TableState, context: Context) -> Event | None:
    if context.seed is not None:
        return events.DeckShuffled(SECRET, context.seed)
    if context.seed_is_gone or context.arrived > game.last_event_at + _WAIT_FOR_THE_KEY:
        return events.GameAbandoned((), None)
    return None


def _when_due(game: TableState, command: commands.Expire, context: Context) -> Event | None:
    if context.seed_is_gone:
        return _abandonment(game)
    if (deadline := game.deadline(command.outages)) is None or context.arrived < deadline:
        return None
    if game.paused:
        return events.TableResumed()
    if context.seed is None:
        return _abandonment(game)
    return events.DeadlineMissed(game.number, game.waiting_for)


def _seat_to_give_up(game: TableState, name: str) -> int | None:
    """A person's earlier seat. What holds for it holds for them, on whatever device."""
    theirs = [seat for seat in game.seats if game.texts.get((seat.joined, "name")) == name]
    if not theirs:
        return None
    if (seat := theirs[-1]).barred:
        raise Conflict("The host has removed you from this table.")
    if seat.result < 0 and not game.setup.rebuys:
        raise Conflict("You have had a seat here, and this table allows no buying in again.")
    if seat.player in game.players:
        raise Conflict("Your other seat is in this round. Sit again when the round is over.")
    return seat.player


def _absent_seat(game: TableState, now: int) -> int | None:
    """The seat that gives way to a newcomer, if the table is full and one has long been idle."""
    if game.paused or game.phase == "disclose" or len(game.present) < game.setup.players:
        return None
    idle = [seat for seat in game.present if seat.player not in game.players]
    moved_at, player = min(((seat.moved_at, seat.player) for seat in idle), default=(now, 0))
    patience = _IDLE_TIMEOUTS * 1000 * (game.setup.timeout or 0)
    return player if now - max(moved_at, game.resumed_at) >= patience else None


def _free_name(game: TableState, move: commands.Sit) -> str:
    if move.play not in (None, game.setup.play):
        raise Conflict(f"This table plays {game.setup.play}, not {quoted(move.play)}.")
    name = clean_text(move.name, "name")
    check_name(name, () if move.owns_name else game.texts.values())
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
        case commands.Buy():
            seats = [seat for seat in game.seats if seat.player == player]
            amount = top_up(game, seats[0]) if seats else 0
            return events.ChipsBought(player, move.round, amount, seen, signature)
        case commands.SitOut():
            return events.PlayerSatOut(player, move.round, seen, signature)
        case commands.Return():
            return events.PlayerReturned(player, move.round, seen, signature)
        case _:
            assert isinstance(move, commands.Leave)
            return events.PlayerLeft(player, move.round or game.number, seen, signature)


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
        return sideshow_outcome(game, game.hands_with(seed))
    if game.due == "hand":
        assert game.round
        player = game.round.to_show[len(game.shown)]
        return events.HandShown(player, tuple(game.hands_with(seed)[player]))
    return events.DeckShuffled(SECRET, seed)
