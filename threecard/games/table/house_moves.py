"""The moves that the house and its operator make: when each is allowed, and what it does."""

from threecard.cards import shuffles
from threecard.cards.card import check_supply
from threecard.errors import BadInput, Conflict
from threecard.games.events import HOUSE, check_hex
from threecard.games.game import STACKED, Miss
from threecard.games.table import progress
from threecard.games.table.events import (
    CloseRequested,
    DeadlineMissed,
    DeckShuffled,
    DeckStacked,
    GameAbandoned,
    GameVoided,
    PlayerRemoved,
    RoundCalledOff,
    SeedCommitted,
    SideshowSettled,
)
from threecard.games.table.settings import MAX_MISSES
from threecard.games.table.state import TableState
from threecard.games.views import Action
from threecard.text import listed


def commit(game: TableState, move: SeedCommitted) -> None:
    check_hex(move.commitment, "commitment")
    if move != SeedCommitted(HOUSE, game.number, move.commitment):
        raise Conflict(f"The house's plain commitment for round {game.number} is due.")
    _use_seed(game, move.commitment)
    game.emit(move)
    game.commitments[HOUSE], game.due = move.commitment, None
    game.round_began, game.phase_started, game.had_enough = game.version, None, False
    game.begin_turn()


def _use_seed(game: TableState, seed_or_commitment: str) -> None:
    if seed_or_commitment in game.used_seeds:
        raise BadInput("Each shuffle needs a new seed, and this one was used before.")
    game.used_seeds.add(seed_or_commitment)


def _check_disclosed(game: TableState, seed: str) -> None:
    check_hex(seed, "seed")
    if shuffles.commitment_to(seed) != (commitment := game.commitments[HOUSE]):
        raise BadInput(
            f"The seed does not match the commitment of the house, {commitment}.", "seed"
        )


def name_loser(game: TableState, move: SideshowSettled) -> None:
    played = game.round
    assert played and played.comparing
    if move.loser not in played.comparing:
        raise Conflict(f"The sideshow is between players {listed(played.comparing)}.")
    game.emit(move)
    ended = played.turn
    played.name_loser(move.loser, game.version)
    progress.follow_turn(game, ended)


def shuffle(game: TableState, move: DeckShuffled) -> None:
    algorithm = shuffles.SECRET if game.setup.table else game.algorithm or move.algorithm
    if move.algorithm != algorithm:
        raise BadInput(f"This game's decks are {algorithm}.")
    if algorithm == shuffles.CHOSEN:
        seed = shuffles.read_chosen_seed(move.seed)
        if game.last_seed and seed != (due := int(game.last_seed) + 1):
            raise BadInput(f"Chosen seeds are consecutive, so this one must be {due}.")
        cards = shuffles.chosen_shuffle(game.fresh, seed)
    elif algorithm == shuffles.SECRET:
        if game.setup.table:
            _check_disclosed(game, move.seed)
        else:
            check_hex(move.seed, "seed")
            _use_seed(game, move.seed)
        cards = game.shuffled_with(move.seed)
    else:
        raise BadInput(f"The algorithm must be {shuffles.CHOSEN} or {shuffles.SECRET}.")
    game.algorithm = algorithm
    game.first_seed, game.last_seed = game.first_seed or move.seed, move.seed
    game.emit(move)
    progress.score(game, cards)


def stack(game: TableState, move: DeckStacked) -> None:
    if game.setup.table or game.algorithm not in (None, STACKED):
        raise BadInput(f"This game's decks are {game.algorithm or shuffles.SECRET}.")
    check_supply(move.cards, game.setup.decks, game.setup.jokers)
    if len(move.cards) != game.cards_needed:
        raise BadInput(f"The round needs {game.cards_needed} cards, not {len(move.cards)}.", "deck")
    game.algorithm = STACKED
    game.emit(move)
    progress.score(game, move.cards)


def call_off(game: TableState, move: RoundCalledOff) -> None:
    if move.round != game.number:
        raise Conflict(f"The table is in round {game.number}.")
    _check_disclosed(game, move.seed)
    game.emit(move)
    progress.end_round(game)


def _check_awaited(game: TableState, named: tuple[int, ...]) -> None:
    if named != (seats := game.waiting_for):
        raise Conflict(f"The table is waiting for {listed(seats) if seats else 'no seat'}.")


def miss_deadline(game: TableState, move: DeadlineMissed) -> None:
    if move.round != game.number:
        raise Conflict(f"The table is in round {game.number}.")
    _check_awaited(game, move.waiting_for)
    game.emit(move)
    if game.phase == "commit" and len(game.committed) < game.enough:
        progress.end_game(game, "idle")
        return
    turn = game.round.turn if game.round else None
    miss = Miss(game.version, move.waiting_for, game.number, game.phase, turn, game.deadline())
    game.misses += (miss,)
    for player in move.waiting_for:
        misses = game.seats[player - 1].misses + 1
        game.change_seat(player, sitting_out=True, misses=misses, missed_round=game.number)
        if misses == MAX_MISSES:
            game.emit(PlayerRemoved(player))
            game.change_seat(player, gone="removed")
    if played := game.round:
        [player], ended = move.waiting_for, played.turn
        played.steps.append(Action(player, "timeout", against=played.asked_by(player)))
        if game.seats[player - 1].gone:
            played.leave(player)
        else:
            played.pass_turn()
        progress.follow_turn(game, ended)
    elif game.phase == "commit":
        progress.end_commit_phase_if_ready(game)
    else:
        game.called_off[game.number], game.due = move.waiting_for, "call-off"


def close(game: TableState, move: CloseRequested) -> None:
    if game.closing:
        raise Conflict("The table is already closing: it ends after the round in play.")
    game.emit(move)
    game.closing = True
    if game.phase == "commit":
        progress.end_game(game, "closed")


def abandon(game: TableState, move: GameAbandoned) -> None:
    _check_awaited(game, move.waiting_for)
    game.emit(move)
    game.status, game.was_abandoned, game.lost_seed = "abandoned", True, True
    game.abandoned_after_commitments = game.phase != "commit"


def void(game: TableState, move: GameVoided) -> None:
    if game.status == "open":
        raise Conflict("The game is still open; it can be voided once it has ended.")
    if game.status == "voided":
        raise Conflict("The game has already been voided.")
    check_hex(move.by, "text's hash")
    check_hex(move.reason, "text's hash")
    game.emit(move)
    game.status, game.voided_in = "voided", game.version
    hashes = {(game.version, "by"): move.by, (game.version, "reason"): move.reason}
    game.text_hashes = {**game.text_hashes, **hashes}
