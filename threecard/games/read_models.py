"""The rows that a game has in the read models. The writer, the rebuild and the audit share them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

# How the scoreboard counts a seat.
TOGETHER = "together"  # With the other seats of its key, or if it has none, of its name.
APART = "apart"  # In a row of its own, because its name is erased or anyone could have typed it.
UNDISCLOSED = "undisclosed"  # Not at all: its table ended without showing the cards.

NO_PLAY = "none"
SECRET_DECKS = ("random", "table")
UNNAMED = "Player "  # And the seat's number.


class GameRow(NamedTuple):
    game_id: int
    status: str
    started_at: int
    rules: str
    deck: str
    players: int
    rounds: int
    wins: str  # For each seat, the rounds that it won or shared.
    winners: str
    deadline: int | None


class SeatRow(NamedTuple):
    game_id: int
    player: int
    name: str


class PlayRow(NamedTuple):
    """What a list needs of a game that names its play."""

    game_id: int
    play: str
    seated: int
    invite_only: int


class ResultRow(NamedTuple):
    """A seat's rounds won alone, shared and lost, and its chips less those that it bought.

    A dealt game with no names and no ties needs none, since its `wins` say it all.
    """

    game_id: int
    player: int
    key: str  # Empty if it plays unsigned.
    bot: int
    wins: int
    ties: int
    losses: int
    chips: int
    name: str
    bought: int
    counted: str


class Listing(NamedTuple):
    """A game's rows, table by table."""

    games: Sequence[GameRow] = ()
    seats: Sequence[SeatRow] = ()
    plays: Sequence[PlayRow] = ()
    results: Sequence[ResultRow] = ()


class Group(NamedTuple):
    """Results that are stored as one total: a player's, in games that no filter tells apart."""

    name: str
    key: str
    play: str
    bot: int
    chosen: int
    invite_only: int


Totals = dict[Group, list[int]]  # Wins, ties, losses and chips.


class Standing(NamedTuple):
    name: str
    key: str | None
    wins: int
    ties: int
    losses: int
    chips: int


def unnamed(player: int) -> str:
    return f"{UNNAMED}{player}"


def is_unnamed(name: str) -> bool:
    return name.startswith(UNNAMED) and name.removeprefix(UNNAMED).isdecimal()


@lru_cache(maxsize=256)
def spaced(numbers: tuple[int, ...]) -> str:
    return " ".join(map(str, numbers))


def implied_results(rounds: int, wins: str) -> Iterator[ResultRow]:
    """Those of a game that needs no `ResultRow`."""
    for player, won in enumerate(map(int, wins.split()), 1):
        yield ResultRow(0, player, "", 0, won, 0, rounds - won, 0, unnamed(player), 0, TOGETHER)


class Scores:
    """What games add to the scoreboard's totals. Like results are counted, then added up once."""

    def __init__(self) -> None:
        self._implied: Counter[tuple[str, int, str]] = Counter()
        self._results: Counter[tuple[Any, ...]] = Counter()

    def add(self, listing: Listing, times: int = 1) -> None:
        """Count a game, or with -1 take it out again."""
        games, _, plays, results = listing
        if not games or (game := games[0]).status == "voided" or not game.rounds:
            return
        if not (results or plays):
            self._implied[game.deck, game.rounds, game.wins] += times
        kind = (plays[0].play, plays[0].invite_only) if plays else (NO_PLAY, 0)
        for result in results:
            self._results[game.deck, *kind, result[2:]] += times

    def add_to(self, totals: Totals) -> Totals:
        results = self._results.copy()
        for (deck, rounds, wins), times in self._implied.items():
            for result in implied_results(rounds, wins):
                results[deck, NO_PLAY, 0, result[2:]] += times
        for (deck, play, invite_only, result), times in results.items():
            key, bot, *numbers, name, _, counted = result
            if times and counted == TOGETHER:
                group = Group(name, key, play, bot, int(deck not in SECRET_DECKS), invite_only)
                sums = zip(totals.get(group, (0, 0, 0, 0)), numbers, strict=True)
                totals[group] = [total + times * number for total, number in sums]
        return totals
