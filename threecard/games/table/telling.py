"""The events of format 2, in words."""

from collections import deque
from collections.abc import Iterable, Iterator

from threecard.cards.hand_words import HandWords
from threecard.cards.shuffles import CHOSEN
from threecard.games import moments
from threecard.games.accounts import Betting, ToldAction, ending_in_words
from threecard.games.events import HOUSE, Event
from threecard.games.moments import Line, SeatNames
from threecard.games.table import events
from threecard.games.table.settings import MAX_MISSES
from threecard.games.table.state import TableState

_WAGERS = ("ante", "pair-plus")


class Teller:
    """Goes through the events that made a game, which knows already how each round came out."""

    def __init__(self, game: TableState) -> None:
        self._game, self._words = game, HandWords(game.setup.rules, game.setup.play)
        self._name = SeatNames([game.name_of(seat) for seat in game.seats])
        self._scored = {scored.number: scored for scored in game.history}
        self._number = 0  # The round that the events have come to.
        self._is_dealing = False  # From RoundStarted until the round's end.
        self._untold: deque[ToldAction] = deque()
        self._hands: dict[int, list[str]] = {}

    def tell(self, told: Iterable[Event]) -> Iterator[tuple[int, list[Line]]]:
        for event in told:
            if isinstance(event, events.SeedCommitted | events.WagerPlaced | events.RoundStarted):
                self._number = event.round
            lines = list(self._lines(event))
            is_of_no_round = isinstance(event, events.GameEnded | events.GameVoided)
            yield 0 if is_of_no_round else self._number, lines

    def _start_round(self) -> None:
        game, scored = self._game, self._scored.get(self._number)
        self._is_dealing, self._hands, self._untold = True, {}, deque()
        if (
            played := scored.played
            if scored
            else game.round
            if game.number == self._number
            else None
        ):
            held = {seat: played.chips[seat] + played.staked[seat] for seat in played.players}
            hands = scored.hands if scored else {}
            told = Betting(played.steps, held, self._name, self._words, hands).told
            # Wagers are told with the commitments that bring them.
            self._untold.extend(each for each in told if each.action.action not in _WAGERS)

    def _take(self, word: str, player: int | None = None) -> str | None:
        """The sentence for the round's next such action, if it has one."""
        for each in self._untold:
            if each.action.action == word and player in (None, each.action.player):
                self._untold.remove(each)
                return each.sentence
        return None

    def _move(self, move: events.Signed, sentence: str, matters: bool = False) -> Line:
        if not self._game.setup.table:
            return Line(sentence, matters)
        return Line(sentence, matters, "signature" if move.signature else "unsigned", move.player)

    def _lines(self, event: Event) -> Iterator[Line]:
        name = self._name
        match event:
            case events.GameStarted(table=table):
                yield Line("The table opens." if table else "The game starts.")
            case events.PlayerJoined(player):
                is_late = self._is_dealing or self._number > 1
                yield self._move(event, f"{name(player)} takes seat {player}.", is_late)
            case events.SeedCommitted(player) if player == HOUSE:
                yield moments.HOUSE_COMMITS
            case events.SeedCommitted(player, _, _, ante, pair_plus) if ante:
                wager = _wager(ante, pair_plus or 0)
                yield self._move(event, f"{name(player)} commits to a seed, and {wager}.", True)
            case events.SeedCommitted(player):
                yield self._move(event, f"{name(player)} commits to a secret seed.")
            case events.WagerPlaced(player, _, ante, pair_plus):
                yield Line(f"{name(player)} {_wager(ante, pair_plus)}.", True)
            case events.RoundStarted(number, players):
                self._start_round()
                yield Line(f"Round {number} starts, with {name.listed(players)}.")
                if boots := self._take("boot"):
                    yield Line(boots, True)
            case events.SeedRevealed(player):
                yield self._move(event, f"{name(player)} reveals that seed.")
            case events.PlayerActed(player, _, _, action):
                yield self._move(event, self._take(action, player) or f"{name(player)} acts.", True)
            case events.PlayerLeft(player):
                leaves = self._take("leave", player) or f"{name(player)} leaves the table."
                yield self._move(event, leaves, True)
            case _:
                yield from self._lines_of_the_house(event)

    def _lines_of_the_house(self, event: Event) -> Iterator[Line]:
        name = self._name
        match event:
            case events.SideshowSettled(loser):
                loses = self._take("lose", loser) or f"{name(loser)} loses the sideshow."
                yield Line(loses, True, "" if self._number in self._scored else "claim")
            case events.DeadlineMissed(_, seats):
                in_turn = self._take("timeout", seats[0]) if seats else None
                step = "reveal" if self._is_dealing else "commit"
                late = f"{name.listed(seats)} did not {step} in time" if seats else "no one came"
                yield Line(in_turn or f"The house says that {late}.", True, "claim")
            case events.PlayerRemoved(player):
                out = ", and is out of the round" if self._take("leave", player) else ""
                misses = f"{MAX_MISSES} missed deadlines in a row"
                yield Line(f"{name(player)} is removed after {misses}{out}.", True)
            case events.RoundCalledOff(number):
                self._is_dealing = False
                yield Line(f"Round {number} is called off, with nothing staked.", True)
            case events.DeckShuffled(algorithm, seed):
                yield moments.shuffled(algorithm == CHOSEN, seed)
            case events.DeckStacked():
                yield moments.STACKED_DECK
            case events.CardDealt(player, card):
                self._hands.setdefault(player, []).append(card)
                yield moments.dealt(name(player), self._hands[player])
            case events.RoundScored(number, winners):
                if loses_the_show := self._take("lose"):
                    yield Line(loses_the_show, True)
                self._is_dealing, self._untold = False, deque()
                yield Line(f"Round {number} goes to {name.listed(winners, 'no player')}.")
            case events.CloseRequested():
                yield Line("The operator asks for the table to close.", self._is_dealing)
            case events.GameEnded(reason, _, winners):
                goes = f" It goes to {name.listed(winners)}." if winners else ""
                yield Line(f"The game ends: {ending_in_words(reason)}.{goes}")
            case events.GameAbandoned():
                lost = f"The table is abandoned: {ending_in_words('lost-seed')}."
                yield Line(lost, True, "claim")
            case events.GameVoided():
                texts, seq = self._game.texts, self._game.voided_in
                by = texts.get((seq, "by"), "The operator")
                yield moments.voided(by, texts.get((seq, "reason"), "(erased)"))


def _wager(ante: int, pair_plus: int) -> str:
    return f"antes {ante:,}" + (f", with {pair_plus:,} on Pair Plus" if pair_plus else "")
