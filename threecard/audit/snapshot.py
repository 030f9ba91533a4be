"""What the audit needs from a store: one unchanging view of it."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, Generic, Protocol, TypeVar

from threecard.game.read_models import GameRow, SeatRow
from threecard.ledger.merkle import Node
from threecard.ledger.records import EventRow, LeafRow

Row = TypeVar("Row", bound=tuple[Any, ...])


class Snapshot(Protocol):
    """Rows come in the order of their keys, and ranges are of game numbers."""

    def events_in(self, games: range) -> Iterable[EventRow]: ...
    def leaves_in(self, games: range) -> Iterable[LeafRow]: ...
    def game_rows_in(self, games: range) -> Iterable[GameRow]: ...
    def seat_rows_in(self, games: range) -> Iterable[SeatRow]: ...
    def all_leaves(self) -> Iterable[LeafRow]: ...
    def nodes_in(self, tier: int, start: int, stop: int) -> Iterable[Node]: ...
    def node_count(self) -> int: ...


class ByGame(Generic[Row]):
    """Rows in the order of their games, taken one game at a time."""

    def __init__(self, rows: Iterable[Row], game_column: int = 0) -> None:
        self._groups: Iterator[tuple[float, Iterator[Row]]] = groupby(rows, itemgetter(game_column))
        self._advance()

    def _advance(self) -> None:
        self.next_game, self._rows = next(self._groups, (float("inf"), iter(())))

    def take(self, game: float) -> list[Row]:
        if self.next_game != game:
            return []
        rows = list(self._rows)
        self._advance()
        return rows
