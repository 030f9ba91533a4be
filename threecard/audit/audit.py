"""Auditing a store: its games, in ranges that can be checked side by side, and then its totals."""

from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter
from typing import Any, Protocol, Self, TypeVar

from threecard.audit.anchors import Anchors, Tree, check_game_anchors
from threecard.audit.replay import Referee, Replayed, is_hashed_as
from threecard.audit.verdict import (
    GAME_CHECKS,
    LEAF_CHECK,
    Finding,
    Problem,
    Verdict,
    finding,
    missing_games,
)
from threecard.errors import BadInput
from threecard.games.game import Game
from threecard.games.projector import kind_of, load_as_far_as_possible
from threecard.games.read_models import Group, Listing, Scores, Totals
from threecard.ledger.merkle import FANOUT, Node, leaf_hash
from threecard.ledger.records import GENESIS, EventRow, LeafRow, chain_end, entry_of, format_time
from threecard.ledger.texts import SaltedText
from threecard.text import counted, excerpt, quoted

Row = TypeVar("Row", bound=tuple[Any, ...])

_game_of = itemgetter(0)
_READ_MODELS = ("games", "seats", "game_plays", "seat_results")
_LEAVES_AT_ONCE = 4096
_LISTING_CHECK = "6. read models: the list of games shows this one as its events do"


class Snapshot(Protocol):
    """One unchanging view of a store. Rows come in the order of their keys."""

    def events_in(self, games: range) -> Iterable[EventRow]: ...
    def plain_events_in(self, games: range) -> Iterable[tuple[Any, ...]]: ...
    def events_for_texts_in(self, games: range) -> Iterable[EventRow]: ...
    def leaves_in(self, games: range) -> Iterable[LeafRow]: ...
    def texts_in(self, games: range) -> dict[int, list[SaltedText]]: ...
    def listing_in(self, games: range) -> list[list[Any]]: ...
    def all_leaves(self) -> Iterable[LeafRow]: ...
    def nodes_in(self, tier: int, start: int, stop: int) -> Iterable[Node]: ...
    def node_count(self) -> int: ...
    def size(self) -> int: ...
    def read_tier(self, tier: int, start: int, stop: int) -> list[bytes]: ...


def replay(snapshot: Snapshot, game_id: int, origin: str, anchors: Anchors) -> Replayed:
    """Audit one game. It is rebuilt once: the state that the checks build is the one shown."""
    games, size = range(game_id, game_id + 1), snapshot.size()
    check = RangeCheck(size, origin)
    verdict = check.verdict
    replayed = Replayed(verdict, None, [])
    for referee, rows, texts in check.replay(snapshot, games):
        game = referee.game if referee.following_play else load_as_far_as_possible(rows, "", texts)
        replayed, verdict.game = Replayed(verdict, game, rows, texts), game.view() if game else None
    verdict.game_id, verdict.origin, verdict.size = game_id, origin, size
    verdict.checked += (*GAME_CHECKS, LEAF_CHECK, _LISTING_CHECK)
    if not replayed.rows or all(each.problem == Problem.READ_MODEL for each in verdict.findings):
        check_game_anchors(verdict, list(snapshot.leaves_in(games)), snapshot.read_tier, anchors)
    return replayed


class RangeCheck:
    """Checks games whole, and counts them as they stood when the tree had `size` leaves.

    Writers go on during an audit, so each range sees a later log than the totals were read from.
    """

    def __init__(self, size: int, origin: str) -> None:
        self._size, self._origin = size, origin
        self.verdict, self.scores = Verdict(), Scores()
        # The first leaves of the first and the last sound game.
        self.first: LeafRow | None = None
        self.last: LeafRow | None = None

    def run(self, snapshot: Snapshot, games: range, audited_size: int) -> Self:
        """Replay all but the games that are as they were at `audited_size` leaves."""
        unchanged = _unchanged_games(snapshot, games, audited_size) if audited_size else {}
        self.verdict.games = self.verdict.not_replayed = len(unchanged)
        self.verdict.events = sum(unchanged.values())
        for before, after in pairwise([games.start - 1, *unchanged, games.stop]):
            if after > before + 1:
                deque(self.replay(snapshot, range(before + 1, after)), maxlen=0)
        return self

    def replay(
        self, snapshot: Snapshot, games: range
    ) -> Iterator[tuple[Referee, list[EventRow], Sequence[SaltedText]]]:
        """Check each game's numbering, hashes, play and leaves, and then all their read models."""
        verdict, due = self.verdict, games.start
        leaves: dict[int, list[LeafRow]] = {}
        for leaf in snapshot.leaves_in(games):
            leaves.setdefault(leaf[1], []).append(leaf)
        texts = snapshot.texts_in(games)
        sound: dict[int, Listing] = {}
        for game_id, group in groupby(snapshot.events_in(games), _game_of):
            if type(game_id) is not int:
                verdict.report([_stray(game_id)])
                continue
            if game_id > due:
                verdict.report([missing_games(due, game_id - 1)])
            due = game_id + 1
            rows, its_leaves, its_texts = (
                list(group),
                leaves.pop(game_id, []),
                texts.pop(game_id, ()),
            )
            referee = Referee(game_id, self._origin)
            findings = referee.check(rows, its_leaves, its_texts)
            verdict.games += 1
            if findings or (game := referee.game) is None:
                verdict.events += len(rows)
                verdict.report(findings)
            else:
                listing = sound[game_id] = game.listing()
                self.check_leaf_order(its_leaves[0])
                self._count(game, listing, rows, its_leaves, its_texts)
            yield referee, rows, its_texts
        if due < games.stop:
            verdict.report([missing_games(due, games.stop - 1)])
        verdict.report(_stray(each) for each in (*leaves, *texts) if type(each) is not int)
        for place, stored in enumerate(snapshot.listing_in(games)):
            expected = list(chain.from_iterable(map(itemgetter(place), sound.values())))
            verdict.report(_compare(_READ_MODELS[place], stored, expected, sound))
        verdict.findings.sort(key=lambda each: each.game or 0)

    def check_leaf_order(self, first: LeafRow) -> None:
        """Games take their first leaves in the order of their numbers."""
        if (last := self.last) is None:
            self.first = first
        elif first.leaf <= last.leaf:
            message = (
                f"its first leaf is {first.leaf}, expected one after game {last.game_id}'s, "
                f"{last.leaf}."
            )
            self.verdict.report([finding(Problem.LEAF_ORDER, message, first.game_id)])
        self.last = first

    def _count(
        self,
        game: Game,
        listing: Listing,
        rows: list[EventRow],
        leaves: list[LeafRow],
        texts: Sequence[SaltedText],
    ) -> None:
        if leaves[-1].leaf >= self._size:
            version = max((leaf.seq for leaf in leaves if leaf.leaf < self._size), default=0)
            if (earlier := load_as_far_as_possible(rows[:version], texts=texts)) is None:
                return
            game, listing = earlier, earlier.listing()
        self.verdict.events += game.version
        self.scores.add(listing)
        if game.status != "ended" or game.setup.table:
            self.verdict.count_status(game)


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


def _unchanged_games(snapshot: Snapshot, games: range, audited_size: int) -> dict[int, int]:
    """The games that a repeat audit need not replay, in order, each with its number of events.

    Once the tree has an audited checkpoint's root, each of its leaves is as it was then. So a game
    whose events chain up to its last leaf, with no leaf since, is as it was then too.
    """
    ends, touched = {}, set()
    for leaf, game_id, seq, digest in snapshot.leaves_in(games):
        ends[game_id] = seq, digest
        if type(leaf) is not int or leaf >= audited_size:
            touched.add(game_id)
    if len(touched) == len(ends):
        return {}
    chains = {
        game_id: chain_end(game_id, 0, GENESIS, rows)
        for game_id, rows in groupby(snapshot.plain_events_in(games), itemgetter(0))
    }
    texts = snapshot.texts_in(games)
    if {*map(type, ends), *map(type, chains), *map(type, texts)} != {int}:
        return {}  # A row between two games' numbers would lie in no gap.
    touched.update(_with_wrong_texts(snapshot, games, texts))
    return {
        game_id: end[0]
        for game_id, end in chains.items()
        if end and end == ends.get(game_id) and game_id not in touched
    }


def _with_wrong_texts(
    snapshot: Snapshot, games: range, texts: dict[int, list[SaltedText]]
) -> Iterator[int]:
    events = {row[:2]: row for row in snapshot.events_for_texts_in(games)} if texts else {}
    for game_id, its_texts in texts.items():
        if len({each[:2] for each in its_texts}) < len(its_texts):
            yield game_id
        try:
            kind = kind_of(events[game_id, 1])
            for each in its_texts:
                hashes = kind.hashes_in(kind.decode(*entry_of(events[game_id, each.seq])))
                if not is_hashed_as(each, hashes[each.field]):
                    yield game_id
        except (KeyError, BadInput):
            yield game_id


def check_tree(snapshot: Snapshot, tree: Tree) -> Iterator[Finding]:
    """Grow `tree` from the stored leaves, and compare it with the stored nodes."""
    leaves = iter(snapshot.all_leaves())
    due = node_count = 0
    numbered = True
    while batch := list(islice(leaves, _LEAVES_AT_ONCE)):
        hashes = []
        for index, game, seq, digest in batch:
            if index != due:
                numbered = False
                message = f"Expected leaf {due}, but the next one is numbered {excerpt(index)}."
                yield finding(Problem.LEAF_NUMBERING, message)
            due = index + 1 if type(index) is int else due
            # A leaf that holds no hash is reported with its game.
            hashes.append(leaf_hash(game, seq, digest if type(digest) is bytes else b""))
        nodes = tree.extend(hashes)
        node_count += len(nodes)
        # After a gap every later node would differ, which says nothing new.
        if numbered:
            yield from _compare_nodes(snapshot, nodes)
    if numbered and (stored := snapshot.node_count()) != node_count:
        message = f"The tree has {stored:,} stored nodes, expected {node_count:,}."
        yield finding(Problem.TREE_MISMATCH, message)


def _compare_nodes(snapshot: Snapshot, nodes: list[Node]) -> Iterator[Finding]:
    for tier, group in groupby(sorted(nodes), itemgetter(0)):
        expected = list(group)
        found = snapshot.nodes_in(tier, expected[0][1], expected[-1][1] + 1)
        stored = {position: digest for _, position, digest in found}
        for _, position, digest in expected:
            if stored.get(position) != digest:
                first, width = position * FANOUT**tier, FANOUT**tier
                message = (
                    f"The tree's node over leaves {first} to {first + width - 1} holds "
                    f"{excerpt(stored.get(position, 'nothing'))}, expected {digest.hex()}."
                )
                yield finding(Problem.TREE_MISMATCH, message)


def check_scores(stored: Iterable[tuple[Group, list[int]]], due: Totals) -> Iterator[Finding]:
    """Compare the stored scoreboard with the one that the events give, which is used up."""
    for group, score in stored:
        if score != (expected := due.pop(group, None)):
            yield _wrong_score(group, score, expected)
    for group, expected in due.items():
        if any(expected):
            yield _wrong_score(group, None, expected)


def _wrong_score(group: Group, stored: list[Any] | None, expected: list[int] | None) -> Finding:
    def words(score: list[Any] | None) -> str:
        if score is None:
            return "nothing"
        won, tied, lost, chips = map(excerpt, score)
        return f"{won} won, {tied} tied and {lost} lost" + f", with {chips} chips" * (chips != "0")

    message = (
        f"The read model `scores` holds {words(stored)} for {quoted(group.name)}, expected "
        f"{words(expected)}. `threecard db rebuild` makes it again from the events."
    )
    return finding(Problem.READ_MODEL, message)
