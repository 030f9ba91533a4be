"""Checks 1 to 4 and 6 on a range of a store's games. Ranges can be checked side by side."""

from collections.abc import Sequence

from msgspec import field

from threecard.audit.referee import Referee, entry_of
from threecard.audit.snapshot import ByGame, Snapshot
from threecard.audit.verdict import Finding, Problem, Tally, finding, missing_games
from threecard.game.read_models import GameRow, Scores, SeatRow, game_row, seat_rows
from threecard.game.state import Game, project
from threecard.ledger.records import EventRow, LeafRow
from threecard.text import excerpt


class RangeTally(Tally, kw_only=True):
    scores: Scores = field(default_factory=Scores)
    # (game, its first leaf) for the range's first and last sound games.
    first: tuple[int, int] | None = None
    last: tuple[int, int] | None = None


def check_range(snapshot: Snapshot, games: range, size: int) -> RangeTally:
    """Check these games whole, and count them as they stood when the tree had `size` leaves.

    Writers go on during an audit, so each range sees a later log than the totals were read from.
    """
    tally = RangeTally()
    events = ByGame(snapshot.events_in(games))
    leaves = ByGame(snapshot.leaves_in(games), game_column=1)
    listed = ByGame(snapshot.game_rows_in(games))
    seats = ByGame(snapshot.seat_rows_in(games))
    due = games.start
    while (
        game_id := min(events.next_game, leaves.next_game, listed.next_game, seats.next_game)
    ) < games.stop:
        rows, its_leaves = events.take(game_id), leaves.take(game_id)
        its_listing, its_seats = listed.take(game_id), seats.take(game_id)
        if not isinstance(game_id, int):
            tally.report([finding(Problem.STRAY_ROW, f"A row names game {excerpt(game_id)}.")])
        elif rows:
            if game_id > due:
                tally.report([missing_games(due, game_id - 1)])
            due = game_id + 1
            referee = Referee(game_id)
            findings = referee.check(rows, its_leaves)
            tally.games += 1
            if findings or referee.game is None:
                tally.events += len(rows)
                tally.report(findings)
                continue
            tally.report(_check_listing(referee.game, rows, its_listing, its_seats))
            _count(tally, referee.game, rows, its_leaves, size)
    if due < games.stop:
        tally.report([missing_games(due, games.stop - 1)])
    return tally


def _check_listing(
    game: Game, rows: Sequence[EventRow], listing: list[GameRow], seats: list[SeatRow]
) -> list[Finding]:
    game_id = rows[0][0]
    for table, stored, expected in (
        ("games", listing, [game_row(game_id, game, rows[0][4], rows[-1][4])]),
        ("seats", seats, seat_rows(game_id, game)),
    ):
        if stored != expected:
            message = (
                f"the read model `{table}` holds {excerpt(stored, 300)}, expected "
                f"{excerpt(expected, 300)}. `threecard db rebuild` makes it again from the events."
            )
            return [finding(Problem.READ_MODEL, message, game_id)]
    return []


def _count(
    tally: RangeTally, game: Game, rows: Sequence[EventRow], leaves: list[LeafRow], size: int
) -> None:
    start = leaves[0][1], leaves[0][0]
    if tally.last is None:
        tally.first = start
    else:
        tally.report(check_leaf_order(tally.last, start))
    tally.last = start

    if leaves[-1][0] >= size:
        version = max((seq for index, _, seq, _ in leaves if index < size), default=0)
        earlier = project(map(entry_of, rows[:version]))
        if earlier is None:
            return
        game = earlier
    tally.events += game.version
    tally.scores.add_game(game)
    if game.status != "ended":
        tally.count_status(game)


def check_leaf_order(earlier: tuple[int, int], later: tuple[int, int]) -> list[Finding]:
    """Games take their first leaves in the order of their numbers."""
    if earlier[1] < later[1]:
        return []
    message = f"its first leaf is {later[1]}, expected one after game {earlier[0]}'s, {earlier[1]}."
    return [finding(Problem.LEAF_ORDER, message, later[0])]
