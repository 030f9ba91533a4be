"""What each viewer may see of a game."""

from bisect import bisect_left
from operator import attrgetter

from threecard.cards.shuffles import CHOSEN
from threecard.games.events import HOUSE
from threecard.games.table.responses import needed
from threecard.games.table.state import SeatState, SettledRound, TableState
from threecard.games.views import RoundResult, Seated, SeatView, Step, StoredGame
from threecard.ledger.records import format_time


def rounds_from(game: TableState, number: int) -> list[SettledRound]:
    return game.history[bisect_left(game.history, number, key=attrgetter("number")) :]


def public_view(game: TableState, from_round: int, deadline: int | None) -> StoredGame:
    setup, is_open = game.setup, game.status == "open"
    played = game.round if is_open else None
    seats = [_seated(game, seat) for seat in game.seats]
    rounds = game.history[-1:] if from_round < 0 else rounds_from(game, from_round)
    shape = len(seats), game.rules_were_changed
    is_waiting = setup.table and (is_open or game.was_abandoned)
    chips = [seat.chips - shown.staked for seat, shown in zip(game.seats, seats, strict=True)]
    has_clock = not game.paused and game.phase != "disclose"
    return StoredGame(
        game=game.game_id,
        status=game.status,
        started=format_time(game.started_at),
        seq=game.version,
        players=setup.players,
        names=[seat.name for seat in seats],
        rules=game.rules,
        hand_size=setup.hand_size,
        decks=setup.decks,
        jokers=setup.jokers,
        reshuffle=setup.reshuffle,
        deck=game.deck,
        seed=game.first_seed if game.algorithm == CHOSEN else None,
        planned_rounds=setup.rounds,
        rounds=[each.views.get(shape) or _result(game, each, shape) for each in rounds],
        wins=[seat.wins for seat in game.seats],
        winners=list(game.ending.winners) if game.ending else [],
        round=game.number if is_waiting else None,
        step=_step(game) if is_waiting else None,
        waiting_for=list(game.waiting_for) if is_waiting else [],
        deadline=format_time(deadline) if deadline and has_clock else None,
        timeout=setup.timeout or None,
        void=game.void,
        head=game.head.hex() if type(game.head) is bytes else "",
        format=game.format,
        rounds_played=len(game.history),
        play=setup.play,
        phase=game.phase if is_open else None,
        turn=played.turn if played else None,
        seats=seats,
        chips=chips if game.has_chips else [],
        bought=[seat.bought for seat in game.seats] if game.has_chips else [],
        pots=played.pots if played else [],
        stake=played.stake if played else None,
        actions=list(last.steps) if (last := game.round or game.abandoned_round) else [],
        options=played.options(played.to_act) if played and played.to_act else {},
        called_off=list(game.called_off),
        withheld={number: list(seats) for number, seats in game.withheld.items()},
        sealed=game.sealed_rounds,
        disclose=setup.disclose or "round",
        rebuys=bool(setup.rebuys),
        deal_timeout=setup.deal_timeout or setup.timeout or None,
        next_rules=game.next_judge.rules if game.next_judge and is_open else None,
        starting_chips=setup.chips or None,
        boot=setup.boot or None,
        pot_limit=setup.pot_limit or None,
        wait=setup.wait or None,
        invite_only=bool(setup.invite_only),
        closing=game.closing and is_open,
        paused=game.paused and is_open,
        ending=_ending(game),
    )


def _ending(game: TableState) -> str | None:
    if game.was_abandoned:
        return "undisclosed" if game.sealed_rounds else "lost-seed"
    return game.ending.reason if game.ending else None


def _step(game: TableState) -> Step | None:
    if game.phase == "commit" and len(game.present) < game.enough:
        return "seat"
    return game.phase if game.phase in ("commit", "reveal") else None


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
        sitting_out=seat.sitting_out,
        removing=seat.barred,
        removed_for=seat.removed_for,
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


def _result(game: TableState, settled: SettledRound, shape: tuple[int, bool]) -> RoundResult:
    played, outcome, seats = settled.played, settled.outcome, range(1, len(game.seats) + 1)
    strengths = {seat: played.judge.strength(hand) for seat, hand in settled.hands.items()}
    sealed = dict.fromkeys(played.players)
    hands = sealed | {seat: list(hand) for seat, hand in settled.hands.items()}
    labels = sealed | {seat: strength.label for seat, strength in strengths.items()}
    later_seats = [game.setup.chips or 0] * (len(seats) - len(settled.seats))
    has_chips = game.has_chips
    view = RoundResult(
        hands=[hands.get(seat, []) for seat in seats],
        categories=[labels.get(seat, "") for seat in seats],
        winners=list(outcome.winners),
        report=settled.report,
        why=played.why(strengths),
        round=played.number,
        chips=[seat.chips for seat in settled.seats] + later_seats if has_chips else [],
        gains=[outcome.gains.get(seat, 0) for seat in seats] if has_chips else [],
        dealer=hands.get(HOUSE),
        dealer_category=labels.get(HOUSE),
        actions=list(played.steps),
        pots=list(outcome.pots),
        sealed=settled.seal is not None,
        bought=[seat.bought for seat in settled.seats] + later_seats if has_chips else [],
        rules=played.judge.rules if game.rules_were_changed else None,
    )
    settled.views = {shape: view}
    return view


def seat_view(game: TableState, player: int, house_seed: str | None) -> SeatView:
    """The one place where a card leaves the house without being in the log."""
    if game.status != "open":
        return SeatView(player=player)
    known = game.may_know(player)
    hands = game.hands_with(needed(house_seed)) if known else {}
    shown = {owner: list(hands[owner]) for owner in known}
    hand = shown.pop(player, None)
    options = game.round.options(player) if game.round else {}
    return SeatView(player=player, round=game.number, hand=hand, options=options, shown=shown)
