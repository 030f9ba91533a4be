"""Reading the log, and everything that the audit compares with it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    CompoundSelect,
    Select,
    TableClause,
    bindparam,
    func,
    literal_column,
    select,
    union,
    union_all,
)

from threecard.errors import BadInput, CheckFailed, NotFound
from threecard.ledger.files import is_origin
from threecard.ledger.merkle import Node, leaf_hash
from threecard.ledger.records import MAX_NUMBER, EventRow, LeafRow
from threecard.ledger.texts import SaltedText
from threecard.store.backend import Row
from threecard.store.schema import (
    LISTINGS,
    erasures,
    events,
    leaves,
    log,
    nodes,
    results,
    scores,
    stale,
    texts,
)
from threecard.store.transaction import Transaction, named
from threecard.text import counted, excerpt, quoted

_Query = Select[*tuple[Any, ...]]

PAGE = 500
RUN_AUDIT = "`threecard audit` shows the damage."

_START, _STOP, _GAME = (bindparam(name, 0, BigInteger) for name in ("start", "stop", "game"))


def _by_game(table: TableClause, *then: str) -> _Query:
    game_id = table.c.game_id
    order = (game_id, *(table.c[name] for name in then))
    return select(table).where(game_id >= _START, game_id < _STOP).order_by(*order)


def _outside(game_id: ColumnElement[Any]) -> CompoundSelect[Any]:
    """A query for each way, since one with OR would read the whole table."""
    ways = game_id < 1, game_id > MAX_NUMBER, game_id.is_(None)
    return union_all(*(select(select(game_id).where(way).limit(10).subquery()) for way in ways))


_BY_GAME = (events, leaves, texts, *LISTINGS)
_STRAY_ROWS = {table.name: _outside(table.c.game_id) for table in _BY_GAME}
_EVENTS_IN, _LEAVES_IN = _by_game(events, "seq"), _by_game(leaves, "seq")
_TEXTS_IN = _by_game(texts, "seq", "field")
_TEXTS_WANTED = texts.c.game_id >= _START, texts.c.game_id < _STOP
_PLACES = union(
    select(texts.c.game_id, texts.c.seq).where(*_TEXTS_WANTED),
    select(texts.c.game_id, literal_column("1")).where(*_TEXTS_WANTED),
).subquery()
_EVENTS_FOR_TEXTS = select(events).join(
    _PLACES, (events.c.game_id == _PLACES.c.game_id) & (events.c.seq == _PLACES.c.seq)
)
_LISTINGS_IN = [_by_game(table, *["player"] * ("player" in table.c)) for table in LISTINGS]
_EVENTS_AFTER = (
    select(events).where(events.c.game_id == _GAME, events.c.seq > _START).order_by(events.c.seq)
)
_PAGE_AFTER = _EVENTS_AFTER.limit(PAGE)
_EVENTS_OF = select(events).where(events.c.game_id == _GAME).order_by(events.c.seq)
_TEXTS_AFTER = (
    select(texts)
    .where(texts.c.game_id == _GAME, texts.c.seq > _START)
    .order_by(texts.c.seq, texts.c.field)
)
_LEAF_OF_TEXT = (
    select(leaves.c.leaf)
    .where(leaves.c.game_id == texts.c.game_id, leaves.c.seq >= texts.c.seq)
    .order_by(leaves.c.seq)
    .limit(1)
    .scalar_subquery()
)
_PLACED_TEXTS = select(_LEAF_OF_TEXT.label("leaf"), texts).subquery()
_TEXTS_BY_LEAF = (
    select(_PLACED_TEXTS)
    .where(_PLACED_TEXTS.c.leaf.is_not(None))
    .order_by(_PLACED_TEXTS.c.leaf, _PLACED_TEXTS.c.seq, _PLACED_TEXTS.c.field)
)
_LAST_LEAF_OF = (
    select(leaves)
    .where(leaves.c.game_id == _GAME, leaves.c.seq < _STOP)
    .order_by(leaves.c.seq.desc())
    .limit(1)
)
_ALL_LEAVES = select(leaves).order_by(leaves.c.leaf)
_LEAVES_FROM = _ALL_LEAVES.where(leaves.c.leaf >= _START, leaves.c.leaf < _STOP)
_NODES_IN = (
    select(nodes)
    .where(
        nodes.c.tier == bindparam("tier", 0), nodes.c.position >= _START, nodes.c.position < _STOP
    )
    .order_by(nodes.c.position)
)
_ORIGIN = select(log)
_STALE = select(stale).where(~select(results).exists(), ~select(scores).exists())
_LAST_LEAF = select(func.max(leaves.c.leaf)).where(leaves.c.leaf < MAX_NUMBER)
_LAST_GAME = select(func.max(events.c.game_id)).where(events.c.game_id <= MAX_NUMBER)
_LAST_GAME_NAMED = union_all(
    *(select(func.max(t.c.game_id)).where(t.c.game_id <= MAX_NUMBER) for t in _BY_GAME)
)
_LAST_ERASURE = select(func.coalesce(func.max(erasures.c.number), 0))
_MARKS = select(*(each.scalar_subquery() for each in (_LAST_LEAF, _LAST_GAME, _LAST_ERASURE)))
_GAME_AHEAD = (
    select(events.c.game_id)
    .where(events.c.game_id >= _START)
    .order_by(events.c.game_id)
    .limit(literal_column("1"))
    .offset(_STOP)
)


class Marks(NamedTuple):
    """How far a store has come. While these stay the same, so does every game."""

    size: int
    last_game: int
    erasures: int


def texts_by_game(rows: Iterable[Row]) -> dict[int, list[SaltedText]]:
    found = defaultdict(list)
    for game_id, *text in rows:
        found[game_id].append(SaltedText(*text))
    return found


def _grouped(rows: Iterable[Row]) -> Iterator[list[EventRow]]:
    return (list(group) for _, group in groupby(named(EventRow, rows), attrgetter("game_id")))


class LogReader:
    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction

    @cached_property
    def has_scoreboard(self) -> bool:
        """Not until the store has been migrated, and its read models rebuilt."""
        return stale not in self.transaction.absent and not self.transaction.run(_STALE)

    def origin(self) -> str:
        rows = self.transaction.run(_ORIGIN)
        if len(rows) != 1 or not isinstance(rows[0][0], str) or not is_origin(rows[0][0]):
            held = quoted(rows[0][0] or "") if len(rows) == 1 else counted(len(rows), "row")
            raise CheckFailed(f"The table `log` holds {held}, expected the log's origin.")
        return rows[0][0]

    def size(self) -> int:
        """The number of leaves, going by the last one's number."""
        last = self.transaction.value(_LAST_LEAF)
        return 0 if last is None else ceil(max(last + 1, 0))

    def last_game(self) -> int:
        return ceil(max(self.transaction.value(_LAST_GAME) or 0, 0))

    def marks(self) -> Marks:
        [(last_leaf, last_game, last_erasure)] = self.transaction.run(_MARKS)
        return Marks(0 if last_leaf is None else last_leaf + 1, last_game or 0, last_erasure)

    def events_of(self, game_id: int) -> list[EventRow]:
        """A game's events. Raises NotFound if there is no such game."""
        known = type(game_id) is int and 0 < game_id <= MAX_NUMBER
        if rows := known and self.transaction.run(_EVENTS_OF, game=game_id):
            return list(named(EventRow, rows))
        raise self.no_such_game(game_id)

    def no_such_game(self, game_id: int) -> NotFound | BadInput:
        if type(game_id) is not int:
            return BadInput(f"A game's id is an int, not {excerpt(repr(game_id), 30)}.", "game_id")
        last = self.last_game()
        games_here = f"The last one is {last}." if last else "The store has no games yet."
        return NotFound(f"There is no game {excerpt(game_id, 30)}. {games_here}")

    def news_of(self, seqs: Mapping[int, int], paged: bool = False) -> dict[int, list[EventRow]]:
        """For several games at once, the events after these; if `paged`, at most a page of each."""
        statement = _PAGE_AFTER if paged else _EVENTS_AFTER
        rows = self.transaction.run_each(statement, game=[*seqs], start=[*seqs.values()])
        return {group[0].game_id: group for group in _grouped(rows)}

    def events_after(self, game_id: int, seq: int, paged: bool = True) -> list[EventRow]:
        return self.news_of({game_id: seq}, paged).get(game_id, [])

    def texts_after(self, seqs: Mapping[int, int]) -> dict[int, list[SaltedText]]:
        rows = self.transaction.run_each(_TEXTS_AFTER, game=[*seqs], start=[*seqs.values()])
        return texts_by_game(rows)

    def texts_of(self, game_id: int, after: int = 0) -> list[SaltedText]:
        return self.texts_after({game_id: after}).get(game_id, [])

    def texts_by_leaf(self) -> Iterator[tuple[int, list[SaltedText]]]:
        """For each append that has texts, its leaf's number and those texts."""
        for leaf, rows in groupby(self.transaction.stream(_TEXTS_BY_LEAF), lambda row: row[0]):
            yield leaf, [SaltedText(*text) for _, _, *text in rows]

    def last_leaf_of(self, game_id: int, before_seq: int = 2**31 - 1) -> LeafRow | None:
        rows = self.transaction.run(_LAST_LEAF_OF, game=game_id, stop=before_seq)
        return LeafRow(*rows[0]) if rows else None

    def leaves_from(self, start: int, stop: int) -> list[LeafRow]:
        return list(named(LeafRow, self.transaction.run(_LEAVES_FROM, start=start, stop=stop)))

    def read_tier(self, tier: int, start: int, stop: int) -> list[bytes]:
        """The tree's stored hashes, as `merkle` asks for them."""
        rows = self.nodes_in(tier, start, stop) if tier else self.leaves_from(start, stop)
        if len(rows) != stop - start or any(type(row[-1]) is not bytes for row in rows):
            raise CheckFailed(f"The stored Merkle tree is damaged. {RUN_AUDIT}")
        return [row[-1] if tier else leaf_hash(*row[1:]) for row in rows]

    def all_games(self) -> Iterator[list[EventRow]]:
        return _grouped(self._in(_EVENTS_IN, range(1, MAX_NUMBER + 1)))

    def games_with_texts(self) -> Iterator[tuple[list[EventRow], list[SaltedText]]]:
        found: dict[int, list[SaltedText]] = {}
        covered = range(0)
        for rows in self.all_games():
            if type(game_id := rows[0].game_id) is int and game_id not in covered:
                found = self.texts_in(covered := range(game_id, game_id + 1000))
            yield rows, found.get(game_id, [])

    def event_count(self) -> int:
        return int(self.transaction.value(select(func.count()).select_from(events)))

    # The rest is the audit's view.

    def _in(self, statement: _Query, game_ids: range) -> Iterator[Row]:
        return self.transaction.stream(statement, start=game_ids.start, stop=game_ids.stop)

    def _all_in(self, statement: _Query, game_ids: range) -> list[Row]:
        """For rows that are held anyway. On Postgres a stream takes three round trips."""
        return self.transaction.run(statement, start=game_ids.start, stop=game_ids.stop)

    def events_in(self, games: range) -> Iterator[EventRow]:
        return named(EventRow, self._in(_EVENTS_IN, games))

    def plain_events_in(self, games: range) -> Iterator[Row]:
        """For a reader that only unpacks them, which saves a tenth of the reading."""
        return self._in(_EVENTS_IN, games)

    def events_for_texts_in(self, games: range) -> Iterator[EventRow]:
        """Those that have a text beside them, and the first event of their games."""
        return named(EventRow, self._all_in(_EVENTS_FOR_TEXTS, games))

    def leaves_in(self, games: range) -> Iterator[LeafRow]:
        return named(LeafRow, self._in(_LEAVES_IN, games))

    def texts_in(self, games: range) -> dict[int, list[SaltedText]]:
        return texts_by_game(self._all_in(_TEXTS_IN, games))

    def listing_in(self, games: range) -> list[list[Row]]:
        """The rows of each table of a `Listing` that the store has."""
        statements = _LISTINGS_IN if self.has_scoreboard else _LISTINGS_IN[:-1]
        return [self._all_in(statement, games) for statement in statements]

    def all_leaves(self) -> Iterator[LeafRow]:
        return named(LeafRow, self.transaction.stream(_ALL_LEAVES))

    def nodes_in(self, tier: int, start: int, stop: int) -> list[Node]:
        return self.transaction.run(_NODES_IN, tier=tier, start=start, stop=stop)

    def node_count(self) -> int:
        return int(self.transaction.value(select(func.count()).select_from(nodes)))

    def last_game_named(self) -> int:
        """The highest game number that any table mentions."""
        return ceil(max(0, *(last or 0 for (last,) in self.transaction.run(_LAST_GAME_NAMED))))

    def game_ranges(self, most_events: int) -> Iterator[range]:
        """Ranges that cover every game number, each of one game or of at most so many events."""
        start, stop = 1, self.last_game_named() + 1
        while start < stop:
            # A damaged number may be anything.
            ahead = self.transaction.value(_GAME_AHEAD, start=start, stop=most_events)
            is_inside = isinstance(ahead, int | float) and ahead < stop
            end = max(int(ahead), start + 1) if is_inside else stop
            yield range(start, end)
            start = end

    def stray_rows(self) -> Iterator[tuple[str, object]]:
        """(table, game number) for rows that lie outside every range of games."""
        for table, statement in _STRAY_ROWS.items():
            yield from ((table, value) for (value,) in self.transaction.run(statement))
