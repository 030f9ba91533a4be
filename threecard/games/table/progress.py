"""What follows by itself: a phase's end, a round's score and the game's end."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle

from msgspec import UNSET
from msgspec.structs import replace

from threecard.games.events import HOUSE
from threecard.games.game import FalseClaim, Hands
from threecard.games.table import events
from threecard.games.table.events import CardDealt
from threecard.games.table.settings import MAX_EVENTS
from threecard.games.table.showdown import Outcome, ShowdownRound, Strengths
from threecard.games.table.state import Seal, SeatState, SettledRound, TableState

ABANDONED = "abandoned"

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
        _begin_acting(game)


def end_commit_phase_if_ready(game: TableState) -> None:
    if game.phase != "commit" or len(game.committed) < game.enough:
        return
    if not game.waiting_for:
        _start_round(game, game.committed)
    elif not game.had_enough:
        # Only the first time, or joining and leaving could put the deadline off for ever.
        game.had_enough, game.clock_started = True, None


def _start_round(game: TableState, players: tuple[int, ...]) -> None:
    game.emit(events.RoundStarted(game.number, players))
    game.phase, game.players = "reveal", players
    game.begin_turn()


def withhold(game: TableState, players: tuple[int, ...]) -> None:
    game.out |= dict.fromkeys(players, "withhold")
    game.withheld[game.number] = tuple(sorted((*game.withheld.get(game.number, ()), *players)))
    if game.format < 3:
        game.due = "call-off"
    else:
        end_reveal_phase_if_ready(game)


def end_reveal_phase_if_ready(game: TableState) -> None:
    if game.waiting_for:
        return
    if game.reveals:
        _begin_acting(game)
    else:
        game.due = "call-off"


def _begin_acting(game: TableState) -> None:
    players = game.players
    if game.format < 3:
        first = players[(game.number - 1) % len(players)]
    else:
        first = next((player for player in players if player > game.first_seat), players[0])
    chips = {player: game.seats[player - 1].chips for player in players}
    game.round = game.play(game.setup, game.number, game.judge, chips, first, game.wagers, game.out)
    game.phase, game.first_seat = "act", first
    follow_turn(game, ended=-1)


def follow_turn(game: TableState, ended: int) -> None:
    """Go on from whatever the latest event did to the round, in which it was turn `ended`."""
    assert game.round
    if game.round.turn != ended:
        game.begin_turn()
    if game.round.comparing:
        game.due = "loser"
    elif game.round.to_act:
        game.due = None
    elif game.setup.disclose == "end":
        seal_once_shown(game)
    else:
        game.due = "deck"


def seal_once_shown(game: TableState) -> None:
    """Ask for the next hand that must be shown, or settle the round on those that were."""
    played = game.round
    assert played
    if len(game.shown) < len(played.to_show):
        game.due = "hand"
        return
    hands = {seat: cards for seat, (_, cards) in game.shown.items()}
    outcome = played.settle(_strengths(played, hands))
    game.emit(events.RoundSettled(game.number, outcome.winners, tuple(outcome.gains.values())))
    shown_in = {seat: seq for seat, (seq, _) in game.shown.items()}
    game.sealed_rounds += 1
    game.sealed_cards += played.cards_needed
    seal = Seal(game.commitments[HOUSE], game.reveals, shown_in)
    _pay_out(game, played, hands, outcome, "", seal)


def score(game: TableState, cards: Sequence[str]) -> None:
    """Settle the round in play with every card public."""
    played = game.round
    assert played
    strengths = _strengths(played, hands := played.hands_from(cards))
    played.check_claims(strengths)
    outcome = played.settle(strengths)
    _pay_out(game, played, hands, outcome, _publish(game, played, cards, outcome))


def disclose(game: TableState, cards: Sequence[str]) -> None:
    """Hold the first sealed round to its cards. If they agree, so does its result."""
    sealed = game.history[-game.sealed_rounds]
    played, hands = sealed.played, sealed.played.hands_from(cards)
    assert sealed.seal
    played.check_claims(_strengths(played, hands))
    for seat, seq in sealed.seal.shown_in.items():
        if list(sealed.hands[seat]) != list(hands[seat]):
            raise FalseClaim(
                f"the house showed {' '.join(sealed.hands[seat])} as the hand of player {seat} in "
                f"round {played.number}, but by the deck that it disclosed, that hand was "
                f"{' '.join(hands[seat])}.",
                seq,
            )
    report = _publish(game, played, cards, sealed.outcome)
    game.history[-game.sealed_rounds] = replace(
        sealed, hands=hands, report=report, seal=None, views={}
    )
    game.sealed_rounds -= 1
    if not game.sealed_rounds:
        stop_play(game, game.stopped_for)


def _strengths(played: ShowdownRound, hands: Hands) -> Strengths:
    return {seat: played.judge.strength(hand) for seat, hand in hands.items()}


def _publish(
    game: TableState, played: ShowdownRound, cards: Sequence[str], outcome: Outcome
) -> str:
    """Emit a round's cards and its score, and give its report."""
    dealt = list(map(_card_dealt, cycle(played.order), cards[: played.cards_needed]))
    for event in dealt:
        game.emit(event)
    report = _report(played, dealt, outcome)
    gains = tuple(outcome.gains.values()) if game.has_chips else UNSET
    game.emit(events.RoundScored(played.number, outcome.winners, report, gains))
    return report


def _pay_out(
    game: TableState,
    played: ShowdownRound,
    hands: Hands,
    outcome: Outcome,
    report: str,
    seal: Seal | None = None,
) -> None:
    is_shared = len(outcome.winners) > 1 and not played.HAS_DEALER
    for player in game.players:
        seat, won = game.seats[player - 1], player in outcome.winners
        game.change_seat(
            player,
            chips=seat.chips + outcome.gains.get(player, 0),
            misses=seat.misses if seat.missed_round == game.number else 0,
            rounds=seat.rounds + 1,
            wins=seat.wins + won,
            ties=seat.ties + (won and is_shared),
        )
    game.history.append(SettledRound(played, hands, outcome, report, tuple(game.seats), seal))
    end_round(game)


def end_round(game: TableState) -> None:
    players = game.players
    _clear_round(game)
    for player in players:
        if game.seats[player - 1].barred:
            remove(game, player, "host")
    # With rebuys, a seat that cannot pay may yet buy in.
    could_play = game.present if game.setup.rebuys else game.able
    reasons = {
        "rounds": game.number == game.setup.rounds,
        "closed": game.closing,
        "too-few": len(could_play) < game.enough,
        "length": game.version + game.sealed_cards >= MAX_EVENTS,
    }
    if reason := next((reason for reason, holds in reasons.items() if holds), None):
        stop_play(game, reason)
    else:
        game.number += 1
        game.judge, game.next_judge = game.next_judge or game.judge, None
        open_round(game)


def _clear_round(game: TableState) -> None:
    game.phase, game.players, game.round = "commit", (), None
    game.commitments, game.wagers, game.reveals = {}, {}, {}
    game.out, game.shown, game.returns = {}, {}, {}


def remove(game: TableState, player: int, reason: str) -> None:
    game.emit(events.PlayerRemoved(player, reason if game.format >= 3 else UNSET))
    game.change_seat(player, gone="removed", removed_for=reason)
    withdraw(game, player)


def withdraw(game: TableState, player: int) -> None:
    """Take back a seat's commitment, unless the round has started."""
    if game.phase == "commit":
        game.commitments.pop(player, None)
        game.wagers.pop(player, None)


def stop_play(game: TableState, reason: str) -> None:
    """End the game, or begin the disclosure that must come first."""
    game.due = None
    if game.sealed_rounds:
        game.emit(events.PlayStopped(reason))
        _clear_round(game)
        game.phase, game.stopped_for, game.paused = "disclose", reason, False
    elif reason == ABANDONED:
        abandon(game)
    else:
        seats, has_chips = game.seats, game.has_chips
        ending = events.GameEnded(
            reason,
            wins=tuple(seat.wins for seat in seats),
            winners=_winners(game),
            chips=tuple(seat.chips for seat in seats) if has_chips else UNSET,
            bought=tuple(s.bought for s in seats) if has_chips and game.format >= 3 else UNSET,
        )
        game.emit(ending)
        game.status, game.ending = "ended", ending


def abandon(game: TableState) -> None:
    game.emit(events.GameAbandoned(game.waiting_for, None))
    game.status, game.was_abandoned, game.lost_seed = "abandoned", True, True


def _winners(game: TableState) -> tuple[int, ...]:
    def result(seat: SeatState) -> int:
        return seat.result if game.has_chips else seat.wins

    if not game.history:
        return ()
    seats = [seat for seat in game.seats if seat.rounds or game.format < 3]
    least = 1 if game.play.HAS_DEALER and game.format >= 3 else max(map(result, seats))
    return tuple(seat.player for seat in seats if result(seat) >= least)


def _report(played: ShowdownRound, dealt: Sequence[CardDealt], outcome: Outcome) -> str:
    """Its every character is fixed by the log's format."""
    hands = played.hands_from([each.card for each in dealt])
    lines = [
        f"{'D' if each.player == HOUSE else f'P{each.player}'} <- {each.card}" for each in dealt
    ]
    for seat in (*played.players, *[HOUSE] * played.HAS_DEALER):
        owner = "Dealer" if seat == HOUSE else f"Player {seat}"
        label = played.judge.strength(hands[seat]).label
        lines.append(f"{owner}: {' '.join(hands[seat])} ({label})")
    for step in played.steps:
        lines.append(f"P{step.player} {step.action}" + (f" {step.cost}" if step.cost else ""))
    for number, pot in enumerate(outcome.pots, 1):
        shares = ", ".join(f"P{seat} takes {chips}" for seat, chips in pot.paid.items())
        lines.append(f"Pot {number}: {pot.chips} ({shares})")
    if outcome.gains:
        lines.append("Chips: " + ", ".join(f"P{seat} {n:+}" for seat, n in outcome.gains.items()))
    lines.append(f"Result: {played.result_words(outcome.winners)}")
    return "\n".join(lines)
