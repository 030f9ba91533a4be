"""The moves that players make: when each is allowed, and what it does."""

from msgspec import UNSET

from threecard.cards.limits import check_number
from threecard.cards.shuffles import commitment_to
from threecard.errors import BadInput, Conflict
from threecard.games.events import check_hex
from threecard.games.table import progress
from threecard.games.table.events import (
    ChipsBought,
    PlayerActed,
    PlayerJoined,
    PlayerLeft,
    PlayerReturned,
    PlayerSatOut,
    SeedCommitted,
    SeedRevealed,
    Signed,
    WagerPlaced,
)
from threecard.games.table.settings import ACTIONS, MAX_CHIPS, MAX_SEATS
from threecard.games.table.showdown import Wager
from threecard.games.table.state import SeatState, TableState
from threecard.text import counted, listed, quoted


def join(game: TableState, move: PlayerJoined) -> None:
    if len(game.present) == game.setup.players:
        raise Conflict("Every seat is taken.")
    if len(game.seats) == MAX_SEATS:
        raise Conflict(f"This table has had {MAX_SEATS:,} seats, and can have no more.")
    if move.player != len(game.seats) + 1:
        raise Conflict(f"The next seat is {len(game.seats) + 1}.")
    key = None if move.key is UNSET else move.key
    if key is not None:
        if not game.setup.table:
            raise BadInput("Only a seat at a table has a key.", "key")
        check_hex(key, "key")
        if any(seat.key == key for seat in game.seats):
            raise Conflict("This key has already sat at this table. If it left, it can come back.")
    game.emit(move)
    game.hold_hashes(move)
    chips = game.setup.chips or 0
    game.seats.append(SeatState(move.player, game.version, key, move.bot, chips, bought=chips))
    if game.setup.table:
        game.due = None
    elif len(game.seats) == game.setup.players:
        progress.open_round(game)


def commit(game: TableState, move: SeedCommitted) -> None:
    seat = _seat_for(game, move)
    check_hex(move.commitment, "commitment")
    if game.phase != "commit" or move.player in game.commitments:
        raise not_now(game, move.player, "commit")
    if seat.chips < (price := game.play.price(game.setup)):
        raise Conflict(
            f"A round costs {price:,}, and this seat has {counted(seat.chips, 'chip')}. "
            f"{_allowed(game, move.player)}"
        )
    if game.play.HAS_DEALER:
        game.wagers[move.player] = checked_wager(seat.chips, move.ante, move.pair_plus)
    elif move.ante is not UNSET or move.pair_plus is not UNSET:
        raise BadInput(f"A table of {game.setup.play} takes no ante or pair_plus.", "ante")
    game.emit(move)
    game.commitments[move.player] = move.commitment
    game.change_seat(move.player, sitting_out=False)
    progress.end_commit_phase_if_ready(game)


def wager(game: TableState, move: WagerPlaced) -> None:
    seat = _seat_for(game, move)
    if seat != (due := game.able[len(game.wagers)]):
        raise Conflict(f"The wager of player {due.player} is due.")
    game.wagers[move.player] = checked_wager(seat.chips, move.ante, move.pair_plus)
    game.emit(move)
    progress.open_round(game)


def checked_wager(chips: int, ante: object, pair_plus: object) -> Wager:
    if not isinstance(ante, int) or not isinstance(pair_plus, int):
        raise BadInput(f"ante: wager from 1 to {chips // 2:,} with the commitment.", "ante")
    check_number(ante, range(1, min(chips // 2, MAX_CHIPS) + 1), "ante")
    check_number(pair_plus, range(min(chips - 2 * ante, MAX_CHIPS) + 1), "pair_plus")
    return Wager(ante, pair_plus)


def reveal(game: TableState, move: SeedRevealed) -> None:
    _seat_for(game, move)
    check_hex(move.seed, "seed")
    if game.phase != "reveal" or move.player not in game.waiting_for:
        raise not_now(game, move.player, "reveal")
    if commitment_to(move.seed) != (commitment := game.commitments[move.player]):
        raise BadInput(
            f"The seed does not match the commitment of player {move.player}, {commitment}.", "seed"
        )
    game.emit(move)
    game.reveals[move.player] = move.seed
    progress.end_reveal_phase_if_ready(game)


def act(game: TableState, move: PlayerActed) -> None:
    _seat_for(game, move)
    played = game.round
    if move.action not in ACTIONS:
        allowed = _allowed(game, move.player)
        raise BadInput(f"action: there is no {quoted(move.action)}. {allowed}", "action")
    if played is None or (cost := played.options(move.player).get(move.action)) is None:
        raise not_now(game, move.player, move.action)
    if move.turn != (turn := 0 if move.action == "look" else played.turn):
        raise Conflict(f"This is turn {turn}, not turn {move.turn}. {_allowed(game, move.player)}")
    if move.cost != cost:
        raise Conflict(f"To {move.action} costs {cost:,}.")
    game.emit(move)
    if turn:
        game.change_seat(move.player, misses=0)
    ended = played.turn
    played.act(move.player, move.action, cost)
    progress.follow_turn(game, ended)


def leave(game: TableState, move: PlayerLeft) -> None:
    _seat_for(game, move)
    game.emit(move)
    game.change_seat(move.player, gone="left")
    if game.round:
        ended = game.round.turn
        game.round.leave(move.player)
        progress.follow_turn(game, ended)
    elif game.phase == "commit":
        progress.withdraw(game, move.player)
        progress.end_commit_phase_if_ready(game)
    elif move.player in game.waiting_for:
        progress.withhold(game, (move.player,))
    elif move.player in game.players:
        game.out.setdefault(move.player, "leave")


def come_back(game: TableState, move: PlayerReturned) -> None:
    seat = _seat_for(game, move)
    if not seat.gone:
        raise not_now(game, move.player, "come back")
    if len(game.present) == game.setup.players:
        raise Conflict("Every seat is taken. This seat may come back once another has left.")
    game.emit(move)
    game.change_seat(move.player, gone=None, removed_for=None, sitting_out=False, misses=0)
    game.returns[move.player] = game.returns.get(move.player, 0) + 1


def sit_out(game: TableState, move: PlayerSatOut) -> None:
    if _seat_for(game, move).sitting_out:
        raise Conflict(f"Seat {move.player} is already sitting out. {_allowed(game, move.player)}")
    game.emit(move)
    game.change_seat(move.player, sitting_out=True)
    progress.end_commit_phase_if_ready(game)


def buy(game: TableState, move: ChipsBought) -> None:
    seat = _seat_for(game, move)
    if hindrance := _why_not_buy(game, seat):
        raise Conflict(
            f"Seat {move.player} cannot buy chips: {hindrance}. {_allowed(game, seat.player)}"
        )
    if move.amount != (amount := top_up(game, seat)):
        raise Conflict(f"This seat can buy {counted(amount, 'chip')}, and no other amount.")
    game.emit(move)
    game.change_seat(move.player, chips=seat.chips + amount, bought=seat.bought + amount)


def top_up(game: TableState, seat: SeatState) -> int:
    return (game.setup.chips or 0) - seat.chips


def _why_not_buy(game: TableState, seat: SeatState) -> str | None:
    if not game.setup.rebuys:
        return "this table has no rebuys"
    if seat.player in game.players:
        return "it is in a round, and can buy once that is settled"
    return None if top_up(game, seat) > 0 else "it has the starting chips or more"


def _seat_for(game: TableState, move: Signed | WagerPlaced) -> SeatState:
    assert not isinstance(move, PlayerJoined)
    if not 1 <= move.player <= len(game.seats):
        raise Conflict(f"No one sits in seat {move.player}.")
    seat = game.seats[move.player - 1]
    if seat.gone and seat.barred:
        how = "moved to another device" if seat.removed_for == "moved" else "is removed for good"
        raise Conflict(f"Seat {move.player} {how}, and can make no more moves at this table.")
    if seat.gone and type(move) is not PlayerReturned:
        has_gone = "has left" if seat.gone == "left" else "was removed from"
        raise Conflict(f"Seat {move.player} {has_gone} this table. It may come back.")
    if move.round != game.number:
        raise Conflict(
            f"The table is in round {game.number}, not round {move.round}. "
            f"{_allowed(game, move.player)}"
        )
    return seat


def not_now(game: TableState, player: int, wish: str) -> Conflict:
    return Conflict(f"Seat {player} cannot {wish} now. {_allowed(game, player)}")


def _allowed(game: TableState, player: int) -> str:
    """What this seat may do, and whom the table waits for."""
    seat, seats = game.seats[player - 1], game.waiting_for
    if seat.gone:
        return "It may come back."
    options = game.round.options(player) if game.round else {}
    allowed = [f"{action} ({cost:,})" if cost else action for action, cost in options.items()]
    if not game.round and game.awaits(player):
        allowed.append(game.phase)
    if not _why_not_buy(game, seat):
        allowed.append("buy in")
    may = f"It may {listed([*allowed, 'leave'], 'or')}."
    if player in seats:
        return may
    who = f"seat{'s' * (len(seats) > 1)} {listed(seats)}" if seats else "more players"
    return f"{may} The table is waiting for {who} to {game.phase}."
