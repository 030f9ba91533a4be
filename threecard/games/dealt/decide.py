"""The rules of play: which moves a game allows, and which events follow from each."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from threecard.cards import shuffles
from threecard.cards.card import check_supply
from threecard.cards.deck import STACKED_IS_NEVER_SHUFFLED
from threecard.cards.showdown import best_seats, show_down
from threecard.errors import BadInput, Conflict
from threecard.games.commands import Close, Command, Context, Expire, VoidGame
from threecard.games.dealt.events import (
    CardDealt,
    DeckShuffled,
    DeckStacked,
    GameAbandoned,
    GameEnded,
    GameVoided,
    PlayerJoined,
    RoundScored,
    SeedCommitted,
    SeedRevealed,
)
from threecard.games.events import HOUSE, Event, check_hex
from threecard.games.game import Append, void_texts
from threecard.ledger.texts import text_hash
from threecard.text import listed, quoted

if TYPE_CHECKING:
    from threecard.games.dealt.game import DealtGame

_card_dealt = cache(CardDealt)


def decide(game: "DealtGame", move: Event) -> list[Event]:
    """The move and the events that follow from it. Raises Conflict or BadInput if it is illegal."""
    if game.status != "open" and type(move) is not GameVoided:
        raise Conflict(f"The game is over ({game.status}).")
    if type(move) not in _MOVES:
        raise _out_of_turn(game)
    return _MOVES[type(move)](game, move)


def respond(game: "DealtGame", command: Command, context: Context) -> Append:
    """A stored game can be voided, and a table that format 1 left open can only be ended."""
    if isinstance(command, VoidGame):
        texts = void_texts(game.version + 1, command, context)
        if game.format == 1:
            return Append(game.make(GameVoided(*(each.text for each in texts))))
        events = game.make(GameVoided(*(text_hash(each.salt, each.text) for each in texts)))
        game.attach(texts)
        return Append(events, texts)
    if isinstance(command, Expire) and game.status != "open":
        return Append([])
    if isinstance(command, Close | Expire):
        return Append(game.make(GameAbandoned(game.waiting_for, context.seed)))
    raise Conflict("This game takes no moves. If it is a table of format 1, open another.")


def _out_of_turn(game: "DealtGame") -> Conflict:
    if game.at_rest:
        seats = game.waiting_for
        who = f"seat{'s' * (len(seats) > 1)} {listed(seats)}"
        action = "be taken" if game.step == "seat" else game.step
        return Conflict(f"The table is waiting for {who} to {action}.")
    if game.setup.table and HOUSE not in game.commitments:
        return Conflict("The house's commitment is due.")
    if 0 < len(game.joined) < game.setup.players:
        return Conflict(f"The name of player {len(game.joined) + 1} is due.")
    return Conflict("A deck is due.")


def _join(game: "DealtGame", move: PlayerJoined) -> list[Event]:
    seat = len(game.joined) + 1
    if seat > game.setup.players:
        raise Conflict("Every seat is taken.")
    if not (game.at_rest if game.setup.table else game.algorithm is None):
        raise _out_of_turn(game)
    if move.player != seat:
        raise Conflict(f"The next seat is {seat}.")
    if game.format == 1 and move.name in game.names:
        raise Conflict(f"The name {quoted(move.name)} is taken in this game.")
    return [move]


def _commit(game: "DealtGame", move: SeedCommitted) -> list[Event]:
    check_hex(move.commitment, "commitment")
    if move.player in game.commitments:
        raise Conflict(f"Player {move.player} has already committed in this round.")
    if not game.setup.table or (move.player != HOUSE and not game.at_rest):
        raise _out_of_turn(game)
    if not HOUSE <= move.player <= len(game.joined):
        raise Conflict(f"No one sits in seat {move.player}.")
    return [move]


def _reveal(game: "DealtGame", move: SeedRevealed) -> list[Event]:
    check_hex(move.seed, "seed")
    if move.player in game.reveals:
        raise Conflict(f"Player {move.player} has already revealed in this round.")
    if not game.at_rest or game.step != "reveal" or move.player not in game.waiting_for:
        raise _out_of_turn(game)
    _check_commitment(game, move.player, move.seed)
    return [move]


def _shuffle(game: "DealtGame", move: DeckShuffled) -> list[Event]:
    setup, layout = game.setup, game.layout
    seeds = [move.seed]
    if setup.table:
        if len(game.reveals) < setup.players:
            raise _out_of_turn(game)
        _check_commitment(game, HOUSE, move.seed)
        seeds += (seed for _, seed in sorted(game.reveals.items()))
    elif 0 < len(game.joined) < setup.players:
        raise _out_of_turn(game)

    rounds = min(layout.rounds_per_shuffle, setup.rounds - len(game.rounds))
    algorithm = shuffles.SECRET if setup.table else game.algorithm or move.algorithm
    if move.algorithm != algorithm:
        raise BadInput(f"This game shuffles with {algorithm}.")
    if algorithm == shuffles.SECRET:
        check_hex(move.seed, "seed")
        if move.seed in game.seeds:
            raise BadInput("Each shuffle needs a new seed, and this one was used before.")
        deck = shuffles.secret_shuffle(layout.fresh, seeds, rounds * layout.cards_per_round)
    elif algorithm == shuffles.CHOSEN:
        seed = shuffles.read_chosen_seed(move.seed)
        if game.seeds and seed != (due := int(next(reversed(game.seeds))) + 1):
            raise BadInput(f"Chosen seeds are consecutive, so this one must be {due}.")
        deck = shuffles.chosen_shuffle(layout.fresh, seed)
    else:
        raise BadInput(f"The algorithm must be {shuffles.CHOSEN} or {shuffles.SECRET}.")
    return _deal(game, move, deck, rounds)


def _stack(game: "DealtGame", move: DeckStacked) -> list[Event]:
    setup = game.setup
    if setup.reshuffle:
        raise BadInput(STACKED_IS_NEVER_SHUFFLED, "reshuffle")
    if game.algorithm is not None:
        raise BadInput(f"This game shuffles with {game.algorithm}.")
    if 0 < len(game.joined) < setup.players:
        raise _out_of_turn(game)
    check_supply(move.cards, setup.decks, setup.jokers)
    if len(move.cards) < (needed := setup.rounds * game.layout.cards_per_round):
        raise BadInput(
            f"The deck is too short: the game needs {needed} cards and has {len(move.cards)}.",
            "deck",
        )
    return _deal(game, move, move.cards, setup.rounds)


def _deal(game: "DealtGame", move: Event, deck: Sequence[str], rounds: int) -> list[Event]:
    """Play this many rounds from the top of the deck, and end the game after its last."""
    layout = game.layout
    events, wins, number = [move], game.wins.copy(), len(game.rounds)
    for top in range(0, rounds * layout.cards_per_round, layout.cards_per_round):
        cards = deck[top : top + layout.cards_per_round]
        number += 1
        result = game.showdowns[number] = show_down(cards, layout, game.judge)
        events += map(_card_dealt, layout.seats, cards)
        events.append(RoundScored(number, result.winners, result.report))
        for seat in result.winners:
            wins[seat - 1] += 1
    if number == game.setup.rounds:
        events.append(_game_ended(tuple(wins)))
    return events


@lru_cache(maxsize=256)
def _game_ended(wins: tuple[int, ...]) -> GameEnded:
    return GameEnded(wins, best_seats(wins))


def _abandon(game: "DealtGame", move: GameAbandoned) -> list[Event]:
    if not game.at_rest or move.waiting_for != game.waiting_for:
        raise _out_of_turn(game)
    if move.seed is not None:
        check_hex(move.seed, "seed")
        _check_commitment(game, HOUSE, move.seed)
    return [move]


def _void(game: "DealtGame", move: GameVoided) -> list[Event]:
    if game.status == "open":
        raise Conflict("The game is still open; it can be voided once it has ended.")
    if game.status == "voided":
        raise Conflict("The game has already been voided.")
    return [move]


def _check_commitment(game: "DealtGame", player: int, seed: str) -> None:
    if shuffles.commitment_to(seed) != game.commitments[player]:
        owner = "the house" if player == HOUSE else f"player {player}"
        raise BadInput(
            f"The seed does not match the commitment of {owner}, {game.commitments[player]}.",
            "seed",
        )


_MOVES: dict[type[Event], Callable[["DealtGame", Any], list[Event]]] = {
    PlayerJoined: _join,
    SeedCommitted: _commit,
    SeedRevealed: _reveal,
    DeckShuffled: _shuffle,
    DeckStacked: _stack,
    GameAbandoned: _abandon,
    GameVoided: _void,
}
