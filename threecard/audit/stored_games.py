"""Checks 1 to 4 and 6 on a range of a store's games. Ranges can be checked side by side."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from msgspec import field

from threecard.audit.referee import Referee
from threecard.audit.snapshot import ByGame, Row, Snapshot
from threecard.audit.verdict import Finding, Problem, Tally, finding, missing_games
from threecard.games.game import Game
from threecard.games.projector import project
from threecard.games.read_models import Listing, Scores
from threecard.ledger.records import EventRow, LeafRow, format_time
from threecard.ledger.texts import SaltedText
from threecard.text import counted, excerpt, quoted

_game_of = itemgetter(0)
_READ_MODELS = ("games", "seats", "game_plays", "seat_results")


class RangeTally(Tally, kw_only=True):
    scores: Scores = field(default_factory=Scores)
    # (game, its first leaf) for the range's first and last sound games.
    first: tuple[int, int] | None = None
    last: tuple[int, int] | None = None


def check_range(snapshot: Snapshot, games: range, size: int, origin: str) -> RangeTally:
    """Check these games whole, and count them as they stood when the tree had `size` leaves.

    Writers go on during an audit, so each range sees a later log than the totals were read from.
    """
    tally, due = RangeTally(), games.start
    leaves = ByGame(snapshot.leaves_in(games), game_column=1)
    texts = snapshot.texts_in(games)
    sound: dict[int, Listing] = {}
    for game_id, group in groupby(snapshot.events_in(games), _game_of):
        if type(game_id) is not int:
            tally.report([_stray(game_id)])
            continue
        if game_id > due:
            tally.report([missing_games(due, game_id - 1)])
        due = game_id + 1
        rows, its_leaves, referee = list(group), leaves.take(game_id), Referee(game_id, origin)
        its_texts = texts.pop(game_id, ())
        findings = referee.check(rows, its_leaves, its_texts)
        tally.games += 1
        if findings or (game := referee.game) is None:
            tally.events += len(rows)
            tally.report(findings)
            continue
        sound[game_id] = game.listing()
        _check_order(tally, its_leaves[0])
        _count(tally, game, rows, its_leaves, its_texts, size)
    if due < games.stop:
        tally.report([missing_games(due, games.stop - 1)])
    tally.report(_stray(each) for each in (*leaves.passed_over(), *texts) if type(each) is not int)
    for place, stored in enumerate(snapshot.listing_in(games)):
        expected = list(chain.from_iterable(map(itemgetter(place), sound.values())))
        tally.report(_compare(_READ_MODELS[place], stored, expected, sound))
    tally.findings.sort(key=lambda each: each.game or 0)
    return tally


def _stray(game_id: object) -> Finding:
    return finding(Problem.STRAY_ROW, f"A row names game {excerpt(game_id)}.")


def _compare(
    table: str, rows: Iterable[Row], expected: list[Row], sound: Container[int]
) -> Iterator[Finding]:
    """Check 6. A game that is missing or damaged has been reported already."""
    if (stored := list(rows)) == expected:
        return
    stored_of, expected_of = (
        {game_id: list(group) for game_id, group in groupby(each, _game_of)}
        for each in (stored, expected)
    )
    for game_id in sorted({*stored_of, *expected_of}):
        found, due = stored_of.get(game_id, []), expected_of.get(game_id, [])
        if type(game_id) is not int:
            yield _stray(game_id)
        elif game_id in sound and found != due:
            message = (
                f"the read model `{table}` {_difference(found, due)}. "
                "`threecard db rebuild` makes it again from the events."
            )
            yield finding(Problem.READ_MODEL, message, game_id)


def _difference(found: list[Row], due: list[Any]) -> str:
    if len(found) != len(due):
        return f"holds {counted(len(found), 'row')} for it, expected {len(due)}"
    stored, expected = next(pair for pair in zip(found, due, strict=True) if pair[0] != pair[1])
    cells = zip(expected._fields, stored, expected, strict=True)
    seat = f"for seat {expected.player} " if "player" in expected._fields else ""
    return f"{seat}holds " + "; ".join(
        f"{column} {_shown(column, ours)}, expected {_shown(column, theirs)}"
        for column, ours, theirs in cells
        if ours != theirs
    )


def _shown(column: str, value: Any) -> str:
    if column in ("started_at", "deadline") and (time := format_time(value)):
        return time
    return "empty" if value is None else quoted(value) if type(value) is str else excerpt(value)


def _check_order(tally: RangeTally, first_leaf: LeafRow) -> None:
    start = first_leaf.game_id, first_leaf.leaf
    if tally.last is None:
        tally.first = start
    elif out_of_order := check_leaf_order(tally.last, start):
        tally.report(out_of_order)
    tally.last = start


def _count(
    tally: RangeTally,
    game: Game,
    rows: Sequence[EventRow],
    leaves: list[LeafRow],
    texts: Sequence[SaltedText],
    size: int,
) -> None:
    if leaves[-1].leaf >= size:
        version = max((leaf.seq for leaf in leaves if leaf.leaf < size), default=0)
        earlier = project(rows[:version], texts=texts)
        if earlier is None:
            return
        game = earlier
    tally.events += game.version
    tally.scores.add(game.standings())
    if game.status != "ended":
        tally.count_status(game)


def check_leaf_order(earlier: tuple[int, int], later: tuple[int, int]) -> list[Finding]:
    """Games take their first leaves in the order of their numbers."""
    if earlier[1] < later[1]:
        return []
    message = f"its first leaf is {later[1]}, expected one after game {earlier[0]}'s, {earlier[1]}."
    return [finding(Problem.LEAF_ORDER, message, later[0])]
