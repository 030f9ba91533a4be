"""Who timed out, left or withheld a reveal, and how good the hands were that this cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import log

from msgspec import Struct

from threecard.audit.chi_square import p_value
from threecard.cards.card import fresh_deck
from threecard.cards.odds import every_hand, sampled_hands
from threecard.cards.ranking import Strength, judge_for
from threecard.cards.rules import Rules
from threecard.games.game import Lapse
from threecard.games.table.game import TableGame
from threecard.games.views import Seated

GAMES_LISTED = 20
_SAMPLED_HANDS = 5000


class ThrownAway(Struct, frozen=True):
    """How often something happened, and the hands that it cost.

    `strength` is the share of all hands that those beat, on average. `p_value` is the chance
    that hands dealt at random are as good.
    """

    times: int
    hands: int
    strength: float | None
    p_value: float | None


class Lapses(Struct, frozen=True):
    """Those of one key, or else of one `seat`. It is `suspicious` if timeouts cost good hands."""

    player: str
    key: str | None
    seat: int | None
    games: list[int]  # The first twenty.
    timeouts: ThrownAway
    leavings: ThrownAway
    called_off: int
    suspicious: bool
    withheld: int = 0  # Reveals, in rounds that went on without them.


@lru_cache(maxsize=16)
def _strengths(rules: Rules, decks: int, jokers: int, size: int) -> Counter[Strength]:
    """How many hands have each strength. Those of over three cards are too many to count."""
    judge, deck, counts = judge_for(rules), fresh_deck(decks, jokers), Counter[Strength]()
    if size == 3:
        for strength, ways in every_hand(Counter(deck), judge):
            counts[strength] += ways
    else:
        counts.update(sampled_hands(deck, judge, size, _SAMPLED_HANDS))
    return counts


@dataclass
class _Thrown:
    times: int = 0
    hands: int = 0
    beaten: float = 0.0
    surprise: float = 0.0  # Fisher's statistic.

    def add(self, game: TableGame, lapse: Lapse) -> None:
        self.times += 1
        if lapse.hand is None:
            return
        setup, rules = game.setup, lapse.rules or game.setup.rules
        ours = judge_for(rules).strength(lapse.hand)
        counts = _strengths(rules, setup.decks, setup.jokers, setup.hand_size)
        total, weaker = counts.total(), sum(n for other, n in counts.items() if other < ours)
        self.hands += 1
        self.beaten += (weaker + counts[ours] / 2) / total
        # It counts itself too, since a sample may hold nothing as good.
        self.surprise -= 2 * log((total - weaker + 1) / (total + 1))

    def summary(self) -> ThrownAway:
        if not self.hands:
            return ThrownAway(self.times, 0, None, None)
        chance = p_value(self.surprise, 2 * self.hands)
        return ThrownAway(self.times, self.hands, self.beaten / self.hands, chance)


@dataclass
class _Record:
    name: str
    key: str | None
    seat: int | None
    games: list[int] = field(default_factory=list)
    timeouts: _Thrown = field(default_factory=_Thrown)
    leavings: _Thrown = field(default_factory=_Thrown)
    called_off: int = 0
    withheld: int = 0


class LapseCount:
    """Anyone can take a name, so an unsigned seat's lapses are its own and not its name's."""

    def __init__(self) -> None:
        self._records: dict[str | tuple[int, int], _Record] = {}

    def add(self, game: TableGame, seats: Sequence[Seated]) -> None:
        for lapse in game.lapses():
            kind, player = lapse.kind, lapse.player
            name, key = seats[player - 1].name, seats[player - 1].key
            fresh = _Record(name, key, None if key else player)
            record = self._records.setdefault(key or (game.game_id, player), fresh)
            record.name = min(record.name, name)
            record.games = sorted({*record.games, game.game_id})[:GAMES_LISTED]
            if kind == "called off":
                record.called_off += 1
            elif kind == "withheld":
                record.withheld += 1
            else:
                (record.timeouts if kind == "timeout" else record.leavings).add(game, lapse)

    def summary(self, false_alarm_rate: float) -> list[Lapses]:
        """The suspicious first, and then those with most."""
        tested = sum(record.timeouts.hands > 0 for record in self._records.values())
        found = []
        for record in self._records.values():
            who = record.name, record.key, record.seat, record.games
            timeouts, leavings = record.timeouts.summary(), record.leavings.summary()
            odd = timeouts.p_value is not None and timeouts.p_value < false_alarm_rate / tested
            found.append(Lapses(*who, timeouts, leavings, record.called_off, odd, record.withheld))
        return sorted(found, key=_precedence)


def _precedence(each: Lapses) -> tuple[bool, int, str, list[int], int, str]:
    times = each.timeouts.times + each.leavings.times + each.called_off + each.withheld
    return not each.suspicious, -times, each.player, each.games, each.seat or 0, each.key or ""
