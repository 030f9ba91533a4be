"""The rows that a game has in the read models. The writer, the rebuild and the audit share them."""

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
    """What a list needs of a game that has a play."""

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
    """What games add to the scoreboard's totals. Like outcomes are counted, then added up once."""

    def __init__(self) -> None:
        self._outcomes: dict[tuple[Any, ...], int] = {}

    def add(self, listing: Listing, times: int = 1) -> None:
        """Count a game, or with -1 take it out again."""
        games, _, plays, results = listing
        if not games or (game := games[0]).status == "voided" or not game.rounds:
            return
        kind = (plays[0].play, plays[0].invite_only) if plays else (NO_PLAY, 0)
        seats = tuple([each[2:] for each in results]) if results or plays else None
        outcome = game.deck, game.rounds, game.wins, kind, seats
        self._outcomes[outcome] = self._outcomes.get(outcome, 0) + times

    def add_to(self, totals: Totals) -> Totals:
        for outcome, times in self._outcomes.items():
            for group, wins, ties, losses, chips in _shares(*outcome) if times else ():
                total = totals.setdefault(group, [0, 0, 0, 0])
                total[0] += times * wins
                total[1] += times * ties
                total[2] += times * losses
                total[3] += times * chips
        return totals


@lru_cache(maxsize=256)
def _shares(
    deck: str, rounds: int, wins: str, kind: tuple[str, int], seats: Sequence[Any] | None
) -> list[tuple[Group, int, int, int, int]]:
    """`seats` are the `ResultRow`s from `key` on, or None if they are implied."""
    if seats is None:
        seats = [each[2:] for each in implied_results(rounds, wins)]
    (play, invite_only), chosen = kind, int(deck not in SECRET_DECKS)
    return [
        (Group(name, key, play, bot, chosen, invite_only), won, tied, lost, chips)
        for key, bot, won, tied, lost, chips, name, _, counted in seats
        if counted == TOGETHER
    ]
