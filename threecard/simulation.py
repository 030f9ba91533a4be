"""Bots against each other, on the rounds that tables use, with no server and no store."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from threecard.cards.card import fresh_deck
from threecard.cards.limits import check_number
from threecard.cards.ranking import judge_for
from threecard.cards.rules_file import load_rules
from threecard.cards.shuffles import read_chosen_seed, secret_shuffle
from threecard.errors import BadInput
from threecard.games.game import Hands
from threecard.games.plans import Settings, TablePlan
from threecard.games.table.bots import Decide, Wager, sensible_wager
from threecard.games.table.events import GameStarted
from threecard.games.table.player_moves import checked_wager
from threecard.games.table.pot import loser_of
from threecard.games.table.settings import play_named
from threecard.games.table.showdown import ShowdownRound, Strengths
from threecard.games.views import Situation
from threecard.text import counted, listed, quoted

_SETTINGS = ("rules", "hand_size", "decks", "jokers", "chips", "boot", "pot_limit")
_DEALS_BETWEEN_REPORTS = 100


class BotResult(Struct, frozen=True):
    """The chips that a bot gained in a round: their `mean`, and its standard `error`."""

    mean: float
    error: float
    rounds: int


def simulate(
    bots: Mapping[str, Decide],
    *,
    play: str = "teen-patti",
    rounds: int = 10_000,
    seed: int | str = 0,
    wager: Wager = sensible_wager,
    progress: Callable[[int, int], None] = lambda *_: None,
    **settings: Any,
) -> dict[str, BotResult]:
    """Play at least `rounds` rounds, each with fresh chips, and each deal from every seat.

    The settings are named as the flags of `new-game` are. `seed` fixes the deals, and also the
    `random` module while the bots play.
    """
    setup = _checked_setup(bots, play, settings)
    check_number(rounds, range(1, 10**9 + 1), "rounds")
    seed = read_chosen_seed(seed)
    kind, judge, seats = play_named(play), judge_for(setup.rules), range(1, len(bots) + 1)
    chips = dict.fromkeys(seats, setup.chips or 0)
    fresh, cards = fresh_deck(setup.decks, setup.jokers), (len(seats) + 1) * setup.hand_size
    deals = max(math.ceil(rounds / len(seats)), 2)  # One deal would have no standard error.
    sums, squares = dict.fromkeys(bots, 0), dict.fromkeys(bots, 0)

    seating, names, callers_state = random.Random(seed), list(bots), random.getstate()
    random.seed(f"bots {seed}")
    try:
        for deal in range(deals):
            if deal % _DEALS_BETWEEN_REPORTS == 0:
                progress(deal, deals)
            deck = secret_shuffle(fresh, (str(seed), str(deal)), min(cards, len(fresh)))
            if len(names) > 2:
                seating.shuffle(names)  # Or each would always follow the same rival.
            gained = dict.fromkeys(names, 0)
            hands: Hands = {}
            for number in range(deal * len(seats) + 1, (deal + 1) * len(seats) + 1):
                wagering = seats if kind.HAS_DEALER else ()
                wagers = {
                    seat: checked_wager(chips[seat], *wager(chips[seat])) for seat in wagering
                }
                played = kind(setup, number, judge, chips, 1, wagers)
                if not hands:
                    hands = played.hands_from(deck)
                    strengths = {seat: judge.strength(hand) for seat, hand in hands.items()}
                _play_out(played, hands, strengths, names, bots)
                for seat, gain in played.settle(strengths).gains.items():
                    gained[names[seat - 1]] += gain
                names.append(names.pop(0))
            for name, gain in gained.items():
                sums[name] += gain
                squares[name] += gain * gain
    finally:
        random.setstate(callers_state)
    progress(deals, deals)
    return {name: _result(sums[name], squares[name], deals, len(seats)) for name in bots}


def _checked_setup(bots: object, play: str, settings: dict[str, Any]) -> GameStarted:
    if not (isinstance(bots, Mapping) and all(map(callable, bots.values()))):
        raise BadInput("bots must be a mapping from each bot's name to its function.", "bots")
    kind = play_named(play)
    if not kind.ACTIONS:
        raise BadInput(f"A {play} has no decisions and no chips, so bots cannot differ.", "play")
    if len(bots) not in kind.PLAYERS:
        allowed = f"{kind.PLAYERS[0]} to {kind.PLAYERS[-1]} bots"
        raise BadInput(f"{play} is for {allowed}, not {counted(len(bots), 'bot')}.", "bots")
    given = {key: value for key, value in settings.items() if value is not None}
    if unknown := sorted(given.keys() - _SETTINGS):
        fault = f"There is no setting {quoted(unknown[0])}. There are {listed(_SETTINGS)}."
        raise BadInput(fault, unknown[0])
    if "rules" in given:
        given["rules"] = load_rules(given["rules"])
    return TablePlan(Settings(play=play, players=len(bots), **given)).setup


def _play_out(
    played: ShowdownRound,
    hands: Hands,
    strengths: Strengths,
    names: Sequence[str],
    bots: Mapping[str, Decide],
) -> None:
    """`names` are those of the bots, by seat."""
    while seat := played.to_act:
        # A bot is given copies, so it cannot change the game.
        hand = list(hands[seat]) if seat in played.seen else None
        shown = {other: list(hands[other]) for other in played.shown_to(seat)}
        seen, name = played.situation(seat, hand, shown), names[seat - 1]
        options = seen.options.copy()
        try:
            action = bots[name](seen)
        except Exception as error:
            error.add_note(f"It was raised by the bot {quoted(name)}, {_seeing(seen)}")
            raise
        if isinstance(action, str) and action in options:
            played.act(seat, action, options[action])
        elif action == "leave":
            played.leave(seat)
        else:
            chose = f"chose {quoted(action)}, not {listed([*options, 'leave'], 'or')}"
            raise BadInput(f"The bot {quoted(name)} {chose}, {_seeing(seen)}", "action")
        if played.comparing:
            played.name_loser(loser_of(*played.comparing, strengths), 0)


def _seeing(seen: Situation) -> str:
    steps = ", ".join(f"P{step.player} {step.action}" for step in seen.actions)
    return (
        f"in round {seen.round}, where it saw: player={seen.player}, hand={seen.hand}, "
        f"options={seen.options}, chips={seen.chips}, pot={seen.pot}, rivals={seen.rivals}, "
        f"shown={seen.shown}, actions=[{steps}]."
    )


def _result(total: int, squares: int, deals: int, seats: int) -> BotResult:
    """A deal's rounds share their cards, so it is the deals that are independent samples."""
    variance = (deals * squares - total * total) / (deals * (deals - 1))
    return BotResult(total / (deals * seats), math.sqrt(variance / deals) / seats, deals * seats)
