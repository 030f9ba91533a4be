"""Whether the stored secret-seed deals look fair. docs/trust.md gives the method."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import Literal, NamedTuple
from zlib import crc32

from msgspec import Struct

from threecard.audit.chi_square import likelihood_ratio, p_value, statistic
from threecard.audit.lapses import GAMES_LISTED, LapseCount, Lapses
from threecard.audit.verdict import Verdict
from threecard.cards.card import fresh_deck
from threecard.cards.odds import category_counts
from threecard.cards.ranking import Judge, judge_for
from threecard.cards.rules import Rules
from threecard.cards.showdown import best_seats
from threecard.cards.shuffles import SECRET
from threecard.games.game import Game, Hands
from threecard.games.table.game import TableGame
from threecard.text import counted

Impression = Literal["looks fair", "looks unfair", "too few games", "incomplete"]
_Player = tuple[str, str]  # A key and no name, or a name and no key.

FALSE_ALARM_RATE = 0.001  # For all tests together.
_FEWEST_EXPECTED = 10  # In any cell; with fewer, the chi-square tail is too rough to accuse by.


class FairnessTest(Struct, frozen=True):
    """One chi-square test. The figures are None where there were too few games."""

    test: Literal["cards", "categories", "seats", "table wins"]
    subject: str
    samples: int
    chi_square: float | None = None
    degrees_of_freedom: int | None = None
    p_value: float | None = None
    key: str | None = None  # The player's, if the subject is one who signs.


class Abandonments(Struct, frozen=True):
    """Tables abandoned after every seat had committed, for one key or name that sat at them."""

    player: str
    blamed: int
    seated: int
    games: list[int]  # The first twenty.
    key: str | None = None


class Stats(Struct, frozen=True):
    """`ok` is false if some test's p-value is below `threshold`, or a game could not be read."""

    ok: bool
    verdict: Impression
    games: int
    chosen_decks_left_out: int
    threshold: float
    tests: list[FairnessTest]
    abandoned_after_commitments: list[Abandonments]
    lapses: list[Lapses] = []
    lost_seeds: int = 0
    undisclosed_tables: int = 0
    withheld_reveals: dict[int, int] = {}  # By game.
    # The games that could not be read.
    later_format: int = 0
    damaged: int = 0

    def __bool__(self) -> bool:
        return self.ok

    @property
    def exit_code(self) -> int:
        """Games of a later format could not be tested, which is not the same as failing."""
        return 0 if self.ok else 1 if self.damaged or self.verdict == "looks unfair" else 2


class Cell(NamedTuple):
    label: str
    dealt: int
    expected: float
    deviation: float  # The standard one, under fair deals.


class Counts(NamedTuple):
    """What was dealt beside what was expected, for a plot."""

    test: str
    subject: str
    cells: list[Cell]


OnCounts = Callable[[Counts], None]


@dataclass
class _Sample:
    """Counts, with their expected total and variance where those vary from draw to draw."""

    counts: Counter[str] = field(default_factory=Counter)
    draws: int = 0
    expected: float = 0.0
    variance: float = 0.0


class Observations:
    """The order in which games are added changes nothing but rounding."""

    def __init__(self) -> None:
        self.later_format = 0
        self._read = self._games = self._left_out = 0
        self._tables = Verdict()  # It counts how tables ended.
        self._cards: dict[tuple[int, int], _Sample] = defaultdict(_Sample)
        self._categories: dict[tuple[Rules, int, int], Counter[str]] = defaultdict(Counter)
        self._first_games: dict[tuple[Rules, int, int], int] = {}
        self._seats: dict[int, Counter[int]] = defaultdict(Counter)
        self._names: dict[_Player, str] = {}
        self._wins: dict[_Player, _Sample] = defaultdict(_Sample)
        self._abandoned: dict[_Player, list[tuple[int, bool]]] = defaultdict(list)
        self._lapses = LapseCount()

    def add(self, game: Game) -> None:
        self._read += 1
        players = self._add_table(game) if game.setup.table else []
        if game.algorithm != SECRET:
            self._left_out += game.algorithm is not None
            return
        self._games += 1
        # Scrambled, so that no regular order of games or seats can keep a seat out of the sample.
        first_seat = crc32(str(game.game_id).encode())
        for number, rounds in enumerate(game.shuffles(), first_seat):
            self._add_shuffle(game, rounds, number)
        for judge, hands in _rounds_of(game):
            self._add_round(judge, hands, players)

    def _add_table(self, game: Game) -> list[_Player]:
        """Returns who had each seat."""
        shown, players = game.view(from_round=2**31), []
        for seat, name in enumerate(shown.names, 1):
            key = shown.seats[seat - 1].key if shown.seats else None
            players.append(player := (key, "") if key else ("", name))
            self._names[player] = min(name, self._names.get(player, name))
            if game.abandoned_after_commitments:
                # A table that goes on without late seats is abandoned through no player's fault.
                is_blamed = seat in shown.waiting_for and not shown.seats
                self._abandoned[player].append((game.game_id, is_blamed))
        self._tables.count_status(game)
        if isinstance(game, TableGame):
            self._lapses.add(game, shown.seats)
        return players

    def _add_shuffle(self, game: Game, rounds: Sequence[Hands], number: int) -> None:
        setup = game.setup
        size, sample = 52 * setup.decks + setup.jokers, self._cards[setup.decks, setup.jokers]
        cards = [card for hands in rounds for hand in hands.values() for card in hand]
        sample.counts.update(cards)
        sample.draws += len(cards)
        # Cards are drawn without replacement, so their counts vary less than independent draws'.
        sample.variance += len(cards) * (size - len(cards)) / (size - 1)
        if setup.hand_size == 3:
            # Hands from one shuffle are not independent, so one is taken, from each seat in turn.
            pack, first_hands = (setup.rules, setup.decks, setup.jokers), list(rounds[0].values())
            hand = first_hands[number % len(first_hands)]
            self._categories[pack][judge_for(setup.rules).strength(hand).label] += 1
            self._first_games[pack] = min(game.game_id, self._first_games.get(pack, game.game_id))

    def _add_round(self, judge: Judge, hands: Hands, players: list[_Player]) -> None:
        """Who was dealt the best hand, whatever they then did with it."""
        best = best_seats([judge.strength(hand) for hand in hands.values()])
        if len(best) == 1:
            self._seats[len(hands)][best[0]] += 1
        chance = len(best) / len(hands)
        for place, seat in enumerate(hands, 1):
            if 0 < seat <= len(players):
                sample = self._wins[players[seat - 1]]
                sample.counts["won"] += place in best
                sample.draws += 1
                sample.expected += chance
                sample.variance += chance * (1 - chance)

    def stats(self, last_game: int, on_counts: OnCounts | None, is_damaged: bool = False) -> Stats:
        """`is_damaged` says that something is, even if every game could be read."""
        plot = on_counts or (lambda _: None)
        tests = [
            *self._card_tests(plot),
            *self._category_tests(plot),
            *self._seat_tests(plot),
            *self._win_tests(),
        ]
        p_values = [test.p_value for test in tests if test.p_value is not None]
        threshold = FALSE_ALARM_RATE / max(len(p_values), 1)
        ok = all(p >= threshold for p in p_values)
        # A few games can show a gross bias, but cannot speak for fairness.
        enough = any(test.test == "cards" and test.p_value is not None for test in tests)
        damaged = max(last_game - self._read - self.later_format, int(is_damaged))
        unread = damaged + self.later_format
        fine: Impression = "incomplete" if unread else "looks fair" if enough else "too few games"
        return Stats(
            ok=ok and not unread,
            verdict=fine if ok else "looks unfair",
            games=self._games,
            chosen_decks_left_out=self._left_out,
            threshold=threshold,
            tests=tests,
            abandoned_after_commitments=sorted(
                self._abandonments(), key=lambda a: (-a.blamed, -a.seated, a.player, a.key or "")
            ),
            lapses=self._lapses.summary(FALSE_ALARM_RATE),
            lost_seeds=self._tables.lost_seeds,
            undisclosed_tables=self._tables.undisclosed_tables,
            withheld_reveals=dict(sorted(self._tables.withheld_reveals.items())),
            later_format=self.later_format,
            damaged=damaged,
        )

    def _abandonments(self) -> Iterator[Abandonments]:
        for player, tables in self._abandoned.items():
            blamed, games = sum(blamed for _, blamed in tables), sorted(game for game, _ in tables)
            name, key = self._names[player], player[0] or None
            yield Abandonments(name, blamed, len(tables), games[:GAMES_LISTED], key)

    def _card_tests(self, plot: OnCounts) -> Iterator[FairnessTest]:
        for (decks, jokers), sample in sorted(self._cards.items()):
            supply, subject, result = Counter(fresh_deck(decks, jokers)), _pack(decks, jokers), None
            cells = _cells_of(sample.counts, supply, sample.variance)
            plot(Counts("cards", subject, cells))
            if sample.variance * min(supply.values()) / supply.total() >= _FEWEST_EXPECTED:
                result = statistic(_pairs(cells)) * sample.draws / sample.variance, len(cells) - 1
            yield FairnessTest("cards", subject, sample.draws, *_figures(result))

    def _category_tests(self, plot: OnCounts) -> Iterator[FairnessTest]:
        for rules, decks, jokers in sorted(self._categories, key=self._first_games.__getitem__):
            counts, result = self._categories[rules, decks, jokers], None
            subject = f"{rules.name}, {_pack(decks, jokers)}"
            if counts.total() >= 2 * _FEWEST_EXPECTED:
                cells = _cells_of(counts, category_counts(rules, decks=decks, jokers=jokers))
                plot(Counts("categories", subject, cells))
                if len(pooled := _pooled(_pairs(cells))) > 1:
                    result = statistic(pooled), len(pooled) - 1
            yield FairnessTest("categories", subject, counts.total(), *_figures(result))

    def _seat_tests(self, plot: OnCounts) -> Iterator[FairnessTest]:
        for players, wins in sorted(self._seats.items()):
            by_place = {str(place): wins[place] for place in range(1, players + 1)}
            cells, subject = _cells_of(by_place, dict.fromkeys(by_place, 1)), f"{players} players"
            plot(Counts("seats", subject, cells))
            is_enough = wins.total() / players >= _FEWEST_EXPECTED
            result = (statistic(_pairs(cells)), players - 1) if is_enough else None
            yield FairnessTest("seats", subject, wins.total(), *_figures(result))

    def _win_tests(self) -> Iterator[FairnessTest]:
        for name, player in sorted((self._names[player], player) for player in self._wins):
            sample, key, result = self._wins[player], player[0] or None, None
            if sample.variance >= _FEWEST_EXPECTED:
                result = likelihood_ratio(sample.counts["won"], sample.expected, sample.draws), 1
            yield FairnessTest("table wins", name, sample.draws, *_figures(result), key)


def _rounds_of(game: Game) -> Iterator[tuple[Judge, Hands]]:
    """Each disclosed round, with the ranking that it was played by."""
    if isinstance(game, TableGame):
        return ((each.played.judge, each.hands) for each in game.history if not each.seal)
    return ((game.judge, hands) for rounds in game.shuffles() for hands in rounds)


def _cells_of(
    dealt: Mapping[str, int], weights: Mapping[str, int], independent_draws: float | None = None
) -> list[Cell]:
    """`independent_draws` is how many of those would vary as much as these draws do."""
    draws, total = sum(dealt.values()), sum(weights.values())
    varying = draws if independent_draws is None else independent_draws
    shares = {label: weight / total for label, weight in weights.items()}
    return [
        Cell(label, dealt.get(label, 0), draws * share, sqrt(varying * share * (1 - share)))
        for label, share in shares.items()
    ]


def _pairs(cells: list[Cell]) -> list[tuple[float, float]]:
    return [(cell.dealt, cell.expected) for cell in cells]


def _figures(result: tuple[float, int] | None) -> tuple[float | None, int | None, float | None]:
    return (None, None, None) if result is None else (*result, p_value(*result))


def _pack(decks: int, jokers: int) -> str:
    return counted(decks, "deck") + (f" and {counted(jokers, 'joker')}" if jokers else "")


def _pooled(cells: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Join the rarest cells until each expects enough."""
    while len(cells) > 1:
        rarest, next_rarest, *others = sorted(cells, key=lambda cell: cell[1])
        if rarest[1] >= _FEWEST_EXPECTED:
            break
        cells = [(rarest[0] + next_rarest[0], rarest[1] + next_rarest[1]), *others]
    return cells
