"""Who did what, who won what, and why. It reads a game's view, so it cannot leak a sealed card."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from threecard.cards.dealer_pays import PAYS, gains_by_wager, qualifies
from threecard.cards.hand_words import HandWords
from threecard.cards.limits import ROUNDS
from threecard.games.events import HOUSE
from threecard.games.read_models import unnamed
from threecard.games.views import Action, Pot, RoundResult, StoredGame
from threecard.text import counted, excerpt, listed, printable

Fate = Literal["won", "tied", "lost", "folded", "timed out", "left", "withheld"]

_RESERVED_NAMES = ("the house", "the dealer", "the host", "the operator")
_AGAINST_THE_DEALER = "three-card-poker"
_DOES = {
    "boot": "pays the boot of {cost:,}",
    "ante": "antes {cost:,}",
    "pair-plus": "wagers {cost:,} on Pair Plus",
    "withhold": "did not reveal, and so folds",
    "look": "looks at the cards",
    "fold": "folds",
    "bet": "bets {cost:,}{blind}",
    "raise": "raises, paying {cost:,}{blind}",
    "show": "pays {cost:,} for a show",
    "sideshow": "pays {cost:,} to ask {other} for a sideshow",
    "accept": "accepts the sideshow",
    "refuse": "refuses the sideshow",
    "lose": "loses to {other} on comparing hands",
    "play": "plays, wagering {cost:,} more",
    "leave": "leaves the table, and so folds",
}
# The steps that put a seat out of a round: its fate, and how that is said afterwards.
_OUT: dict[str, tuple[Fate, str]] = {
    "fold": ("folded", "{name} folded"),
    "leave": ("left", "{name} left"),
    "lose": ("lost", "{name} lost a sideshow"),
    "timeout": ("timed out", "the house says that {name} ran out of time"),
    "withhold": ("withheld", "{name} did not reveal"),
}
_WAGERS = {"ante": "the ante", "play": "the play", "bonus": "the bonus", "pair_plus": "Pair Plus"}
_ENDINGS = {
    "rounds": "its last round was played",
    "closed": "the host closed the table",
    "too-few": "too few players were left",
    "idle": "the house says that it waited for players, and too few came",
    "length": "the table reached the greatest length that a game may have",
    "abandoned": "the house says that it could not go on",
}


class SeatNames:
    """What to call each seat: printable, and never to be taken for another."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._uses = names, Counter(names)

    def __call__(self, seat: int) -> str:
        if seat == HOUSE:
            return "the dealer"
        if not 0 < seat <= len(self._names):
            return unnamed(seat)
        name = self._names[seat - 1]
        is_clear = self._uses[name] == 1 and name.lower() not in _RESERVED_NAMES
        return printable(name) if is_clear else f"{printable(name)} (seat {seat})"

    def listed(self, seats: Iterable[int], otherwise: str = "no one") -> str:
        names = list(map(self, seats))
        return listed(names) if names else otherwise

    def were(self, seats: Sequence[int]) -> str:
        return f"{self.listed(seats)} {'was' if len(seats) == 1 else 'were'}"


def round_title(game: StoredGame, number: int) -> str:
    """A table that allows the most rounds has no set length."""
    return f"Round {number}" + f" of {game.planned_rounds:,}" * (game.planned_rounds < ROUNDS[-1])


def action_in_words(action: Action, name: SeatNames) -> str:
    who = name(action.player)
    if action.action == "timeout":
        so = "refused the sideshow" if action.against else "folded"
        return f"The house says that {who} ran out of time, and so {so}."
    other, blind = name(action.against or HOUSE), " blind" * action.blind
    does = _DOES.get(action.action, "acts").format(cost=action.cost, blind=blind, other=other)
    return f"{who} {does}{', and is all in' * action.all_in}."


def actions_in_words(actions: Sequence[Action], name: SeatNames) -> Iterator[str]:
    """The boots share one sentence."""
    if boots := [each for each in actions if each.action == "boot"]:
        all_in = name.listed((boot.player for boot in boots if boot.all_in), "")
        payers, so = name.listed(boot.player for boot in boots), f", which puts {all_in} all in"
        yield f"{payers} each pay the boot of {boots[0].cost:,}{so if all_in else ''}."
    yield from (action_in_words(each, name) for each in actions[len(boots) :])


class RoundAccount:
    """One settled round. `hands` has each of its seats, with None for a hand that is sealed."""

    def __init__(self, game: StoredGame, result: RoundResult, name: SeatNames) -> None:
        self._game, self._result, self._name = game, result, name
        self.words = HandWords(result.rules or game.rules, game.play)
        self.hands = {seat: hand for seat, hand in enumerate(result.hands, 1) if hand != []}
        self._known = {seat: hand for seat, hand in self.hands.items() if hand}
        self._pots = [pot for pot in result.pots if not pot.returned]
        self._out: dict[int, str] = {}
        for step in result.actions:
            # A timeout against another seat only refuses its sideshow.
            if step.action in _OUT and not (step.action == "timeout" and step.against):
                self._out.setdefault(step.player, step.action)
        self._still_in = [seat for seat in self.hands if seat not in self._out]

    def fate(self, seat: int) -> Fate:
        result = self._result
        if seat in self._out:
            return _OUT[self._out[seat]][0]
        if result.dealer:
            gained = result.gains[seat - 1]
            return "won" if gained > 0 else "lost" if gained else "tied"
        if seat not in result.winners:
            return "lost"
        shared_by = [len(pot.paid) for pot in self._pots if seat in pot.paid]
        return "won" if min(shared_by or [len(result.winners)]) == 1 else "tied"

    def _pot_name(self, place: int) -> str:
        if place:
            return f"side pot {place}"
        return "the main pot" if len(self._pots) > 1 else "the pot"

    def payouts(self) -> Iterator[str]:
        result, name = self._result, self._name
        for place, pot in enumerate(self._pots):
            takers = (name(s) + f" ({n:,})" * (len(pot.paid) > 1) for s, n in pot.paid.items())
            yield f"{self._pot_name(place).capitalize()} of {pot.chips:,} goes to {listed(takers)}."
        for pot in result.pots:
            if pot.returned:
                yield f"{name.listed(pot.paid)} takes back {pot.chips:,} that no one else won."
        if result.dealer:
            yield from (self._against_dealer(seat, result.dealer) for seat in self.hands)
        elif not result.pots:
            verb = "share" if len(result.winners) > 1 else "wins"
            yield f"{name.listed(result.winners, 'No one')} {verb} the round."

    def _against_dealer(self, seat: int, dealer: Sequence[str]) -> str:
        total = f"{self._name(seat)} {_wins_or_loses(self._result.gains[seat - 1], 'breaks even')}"
        if seat in self._out:
            return f"{total}: the hand was given up, and the wagers with it."
        paid = {each.action: each.cost for each in self._result.actions if each.player == seat}
        ours, theirs = self.words.strength(self._known[seat]), self.words.strength(dealer)
        gains = gains_by_wager(ours, theirs, paid["ante"], paid.get("pair-plus", 0), PAYS)
        fates = (
            f"{label} {_wins_or_loses(gains[wager], 'is returned')}"
            for wager, label in _WAGERS.items()
            if gains[wager] or wager in ("ante", "play")
        )
        return f"{total}: {listed(fates)}."

    def reasons(self) -> Iterator[str]:
        """Each can follow "Why:"."""
        result, name, limit = self._result, self._name, self._game.pot_limit
        if result.dealer:
            yield from self._reasons_against(result.dealer)
            return
        was_show = any(step.action == "show" for step in result.actions)
        for step in result.actions:
            if step.action == "lose":
                yield self._comparison(step, was_show and step is result.actions[-1])
        if limit and sum(pot.chips for pot in result.pots) >= limit and not was_show:
            yield f"the pot reached its limit of {limit:,}, which ends the betting"
        for place, pot in enumerate(self._pots if result.pots else [Pot(0, {}, self._still_in)]):
            which = f"for {self._pot_name(place)}, " * (len(self._pots) > 1)
            if len(pot.contenders) > 1:
                yield which + self._best_of(pot.contenders)
            elif not pot.contenders:
                yield "everyone gave up the round"
            elif not was_show:
                yield f"{which}no one but {name.listed(pot.contenders)} was still in"
        yield from self._all_ins()
        yield from self._better_hands_given_up()

    def _best_of(self, seats: Iterable[int]) -> str:
        return self.words.why([(self._name(seat), self._known[seat]) for seat in seats])

    def _comparison(self, step: Action, is_show: bool) -> str:
        name, loser, winner = self._name, step.player, step.against or HOUSE
        if not self._known.keys() >= {loser, winner}:
            return f"the house says that {name(loser)} lost a sideshow to {name(winner)}"
        when, hand = "at the show" if is_show else "in a sideshow", self._known[loser]
        if self.words.strength(hand) != self.words.strength(self._known[winner]):
            return f"{when}, {self._best_of([winner, loser])}"
        both = f"{name(winner)} and {name(loser)} both have {self.words.phrase(hand)}"
        return f"{when}, {both}, and a tie goes against {name(loser)}, who paid"

    def _all_ins(self) -> Iterator[str]:
        by_limit: dict[str, list[int]] = {}
        for seat in (step.player for step in self._result.actions if step.all_in):
            if seat in self._still_in:
                barred = [at for at, pot in enumerate(self._pots) if seat not in pot.contenders]
                so = f", and so could not win {self._pot_name(barred[0])}" if barred else ""
                by_limit.setdefault(so, []).append(seat)
        return (f"{self._name.were(seats)} all in{so}" for so, seats in by_limit.items())

    def _better_hands_given_up(self) -> Iterator[str]:
        strengths = {seat: self.words.strength(hand) for seat, hand in self._known.items()}
        winning = [strengths[seat] for seat in self._result.winners if seat in strengths]
        for seat, step in self._out.items():
            if winning and seat in strengths and strengths[seat] > max(winning):
                name = self._name(seat)
                but = _OUT[step][1].format(name=name)
                yield f"{self.words.owned(name, self._known[seat])} was better, but {but}"

    def _reasons_against(self, dealer: Sequence[str]) -> Iterator[str]:
        name, words = self._name, self.words
        if not qualifies(words.strength(dealer)):
            yield f"the dealer has {words.phrase(dealer)}, and needs queen high to qualify"
            return
        yield f"the dealer qualifies, with {words.phrase(dealer)}"
        for seat in self._still_in:
            yield words.why([(name(seat), self._known[seat]), (name(HOUSE), dealer)])


def _wins_or_loses(gained: int, neither: str) -> str:
    return f"{'wins' if gained > 0 else 'loses'} {abs(gained):,}" if gained else neither


def champions(play: str | None, winners: Sequence[int], results: Sequence[int]) -> list[int]:
    """A game's `winners` have the best result, but only a seat that gained chips has won."""
    if not results:
        return list(winners)
    seats = range(1, len(results) + 1) if winners and play == _AGAINST_THE_DEALER else winners
    return [seat for seat in seats if results[seat - 1] > 0]


def outcome(game: StoredGame) -> str:
    """The headline of a whole game."""
    if game.status != "ended":
        return "Still in play" if game.status == "open" else game.status.capitalize()
    if not game.rounds:
        return "No round was played"
    results = [chips - bought for chips, bought in zip(game.chips, game.bought, strict=True)]
    best = champions(game.play, game.winners, results)
    names = SeatNames(game.names).listed(best or [1])
    if game.play == _AGAINST_THE_DEALER and len(best) > 1:
        return f"{names} finish ahead"
    if game.play == _AGAINST_THE_DEALER and (best or len(results) == 1):
        return f"{names} {_finishes(results[best[0] - 1] if best else results[0])}"
    if not best:
        return "No one finishes ahead"
    lead = f", {counted(results[best[0] - 1], 'chip')} ahead" if results else ""
    return f"{names} {'wins' if len(best) == 1 else 'share'} the game{lead}"


def _finishes(result: int) -> str:
    if not result:
        return "breaks even"
    return f"finishes {counted(abs(result), 'chip')} {'ahead' if result > 0 else 'behind'}"


def ending(game: StoredGame) -> str:
    """Why a game stopped before its last round, or nothing."""
    name = SeatNames(game.names)
    if game.ending == "too-few":
        return _too_few(game, name)
    if game.ending == "undisclosed":
        rounds = counted(game.sealed, "sealed round")
        return f"the house did not disclose {rounds}, so the results are only its word"
    if game.ending == "lost-seed":
        return abandonment(game)
    if game.ending is None and game.status != "open" and game.waiting_for:
        awaited = "more players" if game.step == "seat" else name.listed(game.waiting_for)
        return f"the house says that it waited for {awaited}"
    return "" if game.ending in (None, "rounds") else reason_in_words(str(game.ending))


def reason_in_words(reason: str) -> str:
    return _ENDINGS.get(reason, "the log gives no known reason")


def abandonment(game: StoredGame) -> str:
    why = "the house says that it lost its seed" if game.format < 3 else _ENDINGS["abandoned"]
    return why + ", and any stakes of the unfinished round went back" * bool(game.starting_chips)


def _too_few(game: StoredGame, name: SeatNames) -> str:
    left, removed, broke = (
        [seat.player for seat in game.seats if seat.state == state]
        for state in ("left", "removed", "broke")
    )
    enough = 1 if game.play == _AGAINST_THE_DEALER else 2
    if len(game.seats) - len(left) - len(removed) >= enough:
        return f"{name.listed(broke)} could not pay for another round"
    gone = [f"{name.listed(left)} left"] if left else []
    if removed:
        gone.append(f"{name.were(removed)} removed")
    return f"{listed(gone)}, so too few players remained"


def voiding(by: str, reason: str) -> str:
    return f"Voided by {excerpt(by)}: {excerpt(reason, 500)}"
