"""The moves that the house and the host make: when each is allowed, and what it does."""

from threecard.cards import shuffles
from threecard.cards.card import check_supply
from threecard.cards.ranking import judge_for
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
    HandShown,
    PlayerRemoved,
    PlayStopped,
    RemovalRequested,
    RoundCalledOff,
    RulesChanged,
    SeedCommitted,
    SideshowSettled,
    TablePaused,
    TableResumed,
)
from threecard.games.table.settings import MAX_MISSES
from threecard.games.table.state import SeatState, TableState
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


def _check_disclosed(seed: str, commitment: str) -> None:
    check_hex(seed, "seed")
    if shuffles.commitment_to(seed) != commitment:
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


def show_hand(game: TableState, move: HandShown) -> None:
    assert game.round
    if move.player != (due := game.round.to_show[len(game.shown)]):
        raise Conflict(f"The hand of player {due} is due.")
    if len(move.cards) != game.setup.hand_size:
        raise BadInput(f"A hand has {game.setup.hand_size} cards, not {len(move.cards)}.", "cards")
    earlier = [card for _, cards in game.shown.values() for card in cards]
    check_supply([*earlier, *move.cards], game.setup.decks, game.setup.jokers)
    game.emit(move)
    game.shown[move.player] = game.version, move.cards
    progress.seal_once_shown(game)


def disclose(game: TableState, move: DeckShuffled) -> None:
    sealed = game.history[-game.sealed_rounds]
    assert sealed.seal
    if move.algorithm != shuffles.SECRET:
        raise BadInput(f"This game's decks are {shuffles.SECRET}.")
    _check_disclosed(move.seed, sealed.seal.commitment)
    game.algorithm = move.algorithm
    game.emit(move)
    progress.disclose(game, game.shuffled_with(move.seed, sealed))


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
            _check_disclosed(move.seed, game.commitments[HOUSE])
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
    assert game.round
    if len(move.cards) != (needed := game.round.cards_needed):
        raise BadInput(f"The round needs {needed} cards, not {len(move.cards)}.", "deck")
    game.algorithm = STACKED
    game.emit(move)
    progress.score(game, move.cards)


def call_off(game: TableState, move: RoundCalledOff) -> None:
    if move.round != game.number:
        raise Conflict(f"The table is in round {game.number}.")
    _check_disclosed(move.seed, game.commitments[HOUSE])
    game.emit(move)
    game.called_off.append(game.number)
    progress.end_round(game)


def _check_awaited(game: TableState, named: tuple[int, ...]) -> None:
    if named != (seats := game.waiting_for):
        raise Conflict(f"The table is waiting for {listed(seats) if seats else 'no seat'}.")


def miss_deadline(game: TableState, move: DeadlineMissed) -> None:
    if move.round != game.number:
        raise Conflict(f"The table is in round {game.number}.")
    if game.paused:
        raise Conflict("The table is paused, so it has no deadline.")
    _check_awaited(game, move.waiting_for)
    game.emit(move)
    if game.phase == "commit" and len(game.committed) < game.enough:
        progress.stop_play(game, "idle")
        return
    turn = game.round.turn if game.round else None
    miss = Miss(game.version, move.waiting_for, game.number, game.phase, turn, game.deadline())
    game.misses += (miss,)
    for player in move.waiting_for:
        misses = game.seats[player - 1].misses + 1
        game.change_seat(player, sitting_out=True, misses=misses, missed_round=game.number)
        if misses == MAX_MISSES:
            progress.remove(game, player, "misses")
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
        progress.withhold(game, move.waiting_for)


def give_way(game: TableState, move: PlayerRemoved) -> None:
    """That a seat has long been idle, or that the newcomer is its player, is the house's claim."""
    seat = _seat_named(game, move.player)
    if move.reason not in ("absence", "moved"):
        raise Conflict("The house itself removes a seat only for absence, or because it moved.")
    if seat.barred or move.player in game.players:
        raise Conflict("A seat that is in a round, or is removed for good, cannot give way.")
    is_full = len(game.present) == game.setup.players
    if move.reason == "absence" and (seat.gone or game.paused or not is_full):
        raise Conflict("An absent seat gives way only at a full table that is not paused.")
    game.change_seat(move.player, barred=move.reason == "moved")
    progress.remove(game, move.player, move.reason)
    game.due = "player"


def _seat_named(game: TableState, player: int) -> SeatState:
    if not 1 <= player <= len(game.seats):
        seats = f"The seats are 1 to {len(game.seats)}" if game.seats else "No one has sat down"
        raise BadInput(f"player: there is no seat {player}. {seats}.", "player")
    return game.seats[player - 1]


def request_removal(game: TableState, move: RemovalRequested) -> None:
    if _seat_named(game, move.player).barred:
        raise Conflict(f"Seat {move.player} has already been removed for good.")
    game.emit(move)
    game.change_seat(move.player, barred=True)
    if move.player not in game.players:
        progress.remove(game, move.player, "host")
        progress.end_commit_phase_if_ready(game)


def pause(game: TableState, move: TablePaused) -> None:
    if game.paused:
        raise Conflict("The table is already paused. It can be resumed.")
    game.emit(move)
    game.paused = True


def resume(game: TableState, move: TableResumed) -> None:
    if not game.paused:
        raise Conflict("The table is not paused. It can be paused.")
    game.emit(move)
    game.paused, game.clock_started, game.phase_started = False, None, None


def change_rules(game: TableState, move: RulesChanged) -> None:
    if not game.setup.boot:
        raise Conflict(f"Only a table of teen-patti or brag changes rules, not {game.setup.play}.")
    game.emit(move)
    game.rules_were_changed = True
    if game.phase != "commit":
        game.next_judge = judge_for(move.rules)
        return
    # The seats commit again, having seen this event, so their signatures cover the rules.
    game.judge, game.commitments = judge_for(move.rules), {HOUSE: game.commitments[HOUSE]}
    game.round_began, game.had_enough = game.version, False


def close(game: TableState, move: CloseRequested) -> None:
    if game.closing:
        raise Conflict("The table is already closing: it ends after the round in play.")
    game.emit(move)
    game.closing = True
    if game.phase == "commit":
        progress.stop_play(game, "closed")


def stop(game: TableState, move: PlayStopped) -> None:
    if move.reason != progress.ABANDONED or not game.sealed_rounds:
        raise Conflict("The house stops play itself only to abandon a table with sealed rounds.")
    _drop_round(game)
    progress.stop_play(game, move.reason)


def abandon(game: TableState, move: GameAbandoned) -> None:
    _check_awaited(game, move.waiting_for)
    if game.phase != "disclose":
        _drop_round(game)
    progress.abandon(game)


def _drop_round(game: TableState) -> None:
    game.abandoned_round, game.abandoned_after_commitments = game.round, game.phase != "commit"


def void(game: TableState, move: GameVoided) -> None:
    if game.status == "open":
        raise Conflict("The game is still open; it can be voided once it has ended.")
    if game.status == "voided":
        raise Conflict("The game has already been voided.")
    game.emit(move)
    game.hold_hashes(move)
    game.status, game.voided_in = "voided", game.version
