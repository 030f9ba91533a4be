"""What each viewer may see of a game."""

from bisect import bisect_left
from operator import attrgetter

from threecard.cards.shuffles import CHOSEN
from threecard.errors import Conflict
from threecard.games.events import HOUSE
from threecard.games.table.responses import needed
from threecard.games.table.state import ScoredRound, SeatState, TableState
from threecard.games.views import RoundResult, Seated, SeatView, Situation, Step, StoredGame, Void
from threecard.ledger.records import format_time

_ERASED = "(erased)"


def rounds_from(game: TableState, number: int) -> list[ScoredRound]:
    return game.history[bisect_left(game.history, number, key=attrgetter("number")) :]


def public_view(game: TableState, from_round: int, deadline: int | None) -> StoredGame:
    setup, is_open = game.setup, game.status == "open"
    played = game.round if is_open else None
    seats = [_seated(game, seat) for seat in game.seats]
    rounds = game.history[-1:] if from_round < 0 else rounds_from(game, from_round)
    is_waiting = setup.table and (is_open or game.was_abandoned)
    chips = [seat.chips - shown.staked for seat, shown in zip(game.seats, seats, strict=True)]
    void = (game.texts.get((game.voided_in, field), _ERASED) for field in ("by", "reason"))
    return StoredGame(
        game=game.game_id,
        status=game.status,
        started=format_time(game.started_at),
        seq=game.version,
        players=setup.players,
        names=[seat.name for seat in seats],
        rules=setup.rules,
        hand_size=setup.hand_size,
        decks=setup.decks,
        jokers=setup.jokers,
        reshuffle=setup.reshuffle,
        deck=game.deck,
        seed=game.first_seed if game.algorithm == CHOSEN else None,
        planned_rounds=setup.rounds,
        rounds=[_result(game, scored) for scored in rounds],
        wins=[seat.wins for seat in game.seats],
        winners=list(game.ending.winners) if game.ending else [],
        round=game.number if is_waiting else None,
        step=_step(game) if is_waiting else None,
        waiting_for=list(game.waiting_for) if is_waiting else [],
        deadline=format_time(deadline) if deadline else None,
        timeout=setup.timeout or None,
        void=Void(*void) if game.voided_in else None,
        head=game.head.hex() if type(game.head) is bytes else "",
        play=setup.play,
        phase=game.phase if is_open else None,
        turn=played.turn if played else None,
        seats=seats,
        chips=chips if game.has_chips else [],
        pots=played.pots if played else [],
        stake=played.stake if played else None,
        actions=list(game.round.steps) if game.round else [],
        options=played.options(played.to_act) if played and played.to_act else {},
        called_off=list(game.called_off),
        starting_chips=setup.chips or None,
        boot=setup.boot or None,
        pot_limit=setup.pot_limit or None,
        wait=setup.wait or None,
        invite_only=game.invite_only,
        closing=game.closing and is_open,
        ending=game.ending.reason if game.ending else "lost-seed" if game.was_abandoned else None,
    )


def _step(game: TableState) -> Step | None:
    if game.phase == "commit" and len(game.present) < game.enough:
        return "seat"
    return None if game.phase == "act" else game.phase


def _seated(game: TableState, seat: SeatState) -> Seated:
    played = game.round if game.status == "open" else None
    return Seated(
        seat.player,
        game.name_of(seat),
        seat.key,
        seat.bot,
        state=seat.gone or _state_of(game, seat),
        seen=played is not None and seat.player in played.seen,
        staked=played.staked.get(seat.player, 0) if played else 0,
    )


def _state_of(game: TableState, seat: SeatState) -> str:
    if game.status == "open" and game.round and seat.player in game.players:
        if seat.player in game.round.folded:
            return "folded"
        return "all-in" if game.round.is_all_in(seat.player) else "playing"
    if game.status == "open" and seat.player in game.commitments:
        return "committed"
    if seat.chips < game.play.price(game.setup):
        return "broke"
    return "sitting-out" if seat.sitting_out else "waiting"


def _result(game: TableState, scored: ScoredRound) -> RoundResult:
    if scored.shown and len(scored.shown.hands) == len(game.seats):
        return scored.shown
    hands, outcome, seats = scored.hands, scored.outcome, range(1, len(game.seats) + 1)
    strengths = {seat: game.judge.strength(hand) for seat, hand in hands.items()}
    later_seats = [game.setup.chips or 0] * (len(seats) - len(scored.chips))
    scored.shown = shown = RoundResult(
        hands=[list(hands.get(seat, ())) for seat in seats],
        categories=[strengths[seat].label if seat in hands else "" for seat in seats],
        winners=list(outcome.winners),
        report=scored.report,
        why=scored.played.why(strengths, game.judge),
        round=scored.number,
        chips=[*scored.chips, *later_seats] if game.has_chips else [],
        gains=[outcome.gains.get(seat, 0) for seat in seats] if game.has_chips else [],
        dealer=list(hands[HOUSE]) if HOUSE in hands else None,
        dealer_category=strengths[HOUSE].label if HOUSE in hands else None,
        actions=list(scored.played.steps),
        pots=list(outcome.pots),
    )
    return shown


def seat_view(game: TableState, player: int, house_seed: str | None) -> SeatView:
    """The one place where a card leaves the house before its round is scored."""
    if game.status != "open":
        return SeatView(player=player)
    known = game.may_know(player)
    hands = game.hands_from(game.shuffled_with(needed(house_seed))) if known else {}
    shown = {owner: list(hands[owner]) for owner in known}
    hand = shown.pop(player, None)
    options = game.round.options(player) if game.round else {}
    return SeatView(player=player, round=game.number, hand=hand, options=options, shown=shown)


def situation(game: TableState, seat: SeatView) -> Situation:
    """Only the cards are taken from `seat`; the rest is as this game has it."""
    setup, played = game.setup, game.round
    if played is None or seat.player not in game.players:
        raise Conflict(f"Seat {seat.player} has nothing to decide now.")
    return Situation(
        play=setup.play,
        rules=setup.rules,
        hand_size=setup.hand_size,
        decks=setup.decks,
        jokers=setup.jokers,
        round=game.number,
        player=seat.player,
        hand=seat.hand,
        options=played.options(seat.player),
        shown=seat.shown,
        chips=played.chips[seat.player],
        pot=sum(played.pots),
        rivals=[other for other in played.contenders if other != seat.player],
        actions=list(played.steps),
    )
