"""What follows by itself: a phase's end, a round's score and the game's end."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle

from msgspec import UNSET

from threecard.cards.showdown import best_seats
from threecard.games.events import HOUSE
from threecard.games.game import Hands
from threecard.games.table.events import CardDealt, GameEnded, RoundScored, RoundStarted
from threecard.games.table.settings import MAX_EVENTS
from threecard.games.table.showdown import Outcome, ShowdownRound, Strengths
from threecard.games.table.state import ScoredRound, TableState

_card_dealt = cache(CardDealt)


def open_round(game: TableState) -> None:
    """Ask for what a round begins with."""
    if game.setup.table:
        game.due = "commitment"
    elif game.play.HAS_DEALER and len(game.wagers) < len(game.able):
        game.due = "wager"
    else:
        game.due = None
        _start_round(game, tuple(seat.player for seat in game.able))
        begin_acting(game)


def end_commit_phase_if_ready(game: TableState) -> None:
    if len(game.committed) < game.enough:
        return
    if not game.waiting_for:
        _start_round(game, game.committed)
    elif not game.had_enough:
        # Only the first time, or joining and leaving could put the deadline off for ever.
        game.had_enough, game.clock_started = True, None


def _start_round(game: TableState, players: tuple[int, ...]) -> None:
    game.emit(RoundStarted(game.number, players))
    game.phase, game.players = "reveal", players
    game.begin_turn()


def begin_acting(game: TableState) -> None:
    seats = [game.seats[player - 1] for player in game.players]
    chips = {seat.player: seat.chips for seat in seats}
    left = [seat.player for seat in seats if seat.gone]
    game.phase, game.round = "act", game.play(game.setup, game.number, chips, game.wagers, left)
    follow_turn(game, ended=-1)


def follow_turn(game: TableState, ended: int) -> None:
    """Go on from whatever the latest event did to the round, in which it was turn `ended`."""
    assert game.round
    if game.round.turn != ended:
        game.begin_turn()
    if game.round.comparing:
        game.due = "loser"
    else:
        game.due = None if game.round.to_act else "deck"


def score(game: TableState, cards: Sequence[str]) -> None:
    played, hands = game.round, game.hands_from(cards)
    assert played
    strengths = {seat: game.judge.strength(hand) for seat, hand in hands.items()}
    outcome = played.settle(strengths)
    dealt = list(map(_card_dealt, cycle(played.order), cards[: game.cards_needed]))
    for event in dealt:
        game.emit(event)
    text = _report(played, dealt, hands, strengths, outcome)
    gains = tuple(outcome.gains.values()) if game.has_chips else UNSET
    game.emit(RoundScored(game.number, outcome.winners, text, gains))

    for player in game.players:
        seat, won = game.seats[player - 1], player in outcome.winners
        game.change_seat(
            player,
            chips=seat.chips + outcome.gains.get(player, 0),
            misses=seat.misses if seat.missed_round == game.number else 0,
            rounds=seat.rounds + 1,
            wins=seat.wins + won,
            # Against the dealer no one shares a win.
            ties=seat.ties + (won and len(outcome.winners) > 1 and HOUSE not in hands),
        )
    chips = tuple(seat.chips for seat in game.seats)
    game.history.append(ScoredRound(game.number, played, hands, outcome, text, chips))
    end_round(game)


def end_round(game: TableState) -> None:
    reasons = {
        "rounds": game.number == game.setup.rounds,
        "closed": game.closing,
        "too-few": len(game.able) < game.enough,
        "length": game.version >= MAX_EVENTS,
    }
    game.phase, game.players, game.round = "commit", (), None
    game.commitments, game.wagers, game.reveals = {}, {}, {}
    if reason := next((reason for reason, holds in reasons.items() if holds), None):
        end_game(game, reason)
    else:
        game.number += 1
        open_round(game)


def end_game(game: TableState, reason: str) -> None:
    scores = [seat.chips if game.has_chips else seat.wins for seat in game.seats]
    ending = GameEnded(
        reason,
        wins=tuple(seat.wins for seat in game.seats),
        winners=best_seats(scores) if game.history else (),
        chips=tuple(seat.chips for seat in game.seats) if game.has_chips else UNSET,
    )
    game.emit(ending)
    game.status, game.ending, game.due = "ended", ending, None


def _report(
    played: ShowdownRound,
    dealt: Sequence[CardDealt],
    hands: Hands,
    strengths: Strengths,
    outcome: Outcome,
) -> str:
    """Its every character is fixed by the log's format."""
    lines = [
        f"{'D' if each.player == HOUSE else f'P{each.player}'} <- {each.card}" for each in dealt
    ]
    for seat in (*played.players, *[HOUSE] * played.HAS_DEALER):
        owner = "Dealer" if seat == HOUSE else f"Player {seat}"
        lines.append(f"{owner}: {' '.join(hands[seat])} ({strengths[seat].label})")
    for step in played.steps:
        lines.append(f"P{step.player} {step.action}" + (f" {step.cost}" if step.cost else ""))
    for number, pot in enumerate(outcome.pots, 1):
        shares = ", ".join(f"P{seat} takes {chips}" for seat, chips in pot.paid.items())
        lines.append(f"Pot {number}: {pot.chips} ({shares})")
    if outcome.gains:
        lines.append("Chips: " + ", ".join(f"P{seat} {n:+}" for seat, n in outcome.gains.items()))
    lines.append(f"Result: {played.result_words(outcome.winners)}")
    return "\n".join(lines)
