"""The log in the order of its leaves: one query for some leaves, and one for their events."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import BigInteger, bindparam, func, select

from threecard.ledger.records import EventRow, LeafRow
from threecard.store.backend import Row
from threecard.store.schema import events, leaves
from threecard.store.transaction import Transaction, named

MOST_LEAVES, MOST_EVENTS = 256, 4096  # In one read.

StoredAppend = tuple[list[EventRow], LeafRow]

_START, _STOP, _GAME = (bindparam(name, 0, BigInteger) for name in ("start", "stop", "game"))
_EARLIER = leaves.alias("earlier")
_SEQ_BEFORE = func.coalesce(
    select(_EARLIER.c.seq)
    .where(_EARLIER.c.game_id == leaves.c.game_id, _EARLIER.c.seq < leaves.c.seq)
    .order_by(_EARLIER.c.seq.desc())
    .limit(1)
    .correlate(leaves)
    .scalar_subquery(),
    0,
)
_SPANS = select(leaves, _SEQ_BEFORE).order_by(leaves.c.leaf)
_SPANS_FROM = _SPANS.where(leaves.c.leaf >= _START).limit(MOST_LEAVES + 1)
_EVENTS_BETWEEN = select(events).where(
    events.c.game_id == _GAME, events.c.seq > _START, events.c.seq <= _STOP
)
_EVENTS_OF_LEAVES = (
    select(events)
    .select_from(leaves)
    .join(events, events.c.game_id == leaves.c.game_id)
    .where(leaves.c.leaf.between(_START, _STOP), leaves.c.seq < 2**31)
    .where(events.c.seq > _SEQ_BEFORE, events.c.seq <= leaves.c.seq)
)
_game_of, _seq_of = attrgetter("game_id"), attrgetter("seq")


class Span(NamedTuple):
    """A leaf, which covers its game's events from the one after `after`."""

    leaf: LeafRow
    after: int
    length: int  # 0 if the leaf is too damaged to say.


def _span(row: Row) -> Span:
    _, game_id, seq, _, after = row
    is_sound = type(game_id) is type(seq) is type(after) is int
    return Span(LeafRow(*row[:4]), after, max(seq - after, 0) if is_sound else 0)


def spans_from(transaction: Transaction, start: int) -> list[Span]:
    """At most one more than `MOST_LEAVES`."""
    return list(map(_span, transaction.run(_SPANS_FROM, start=start)))


def in_batches(spans: Iterable[Span], most_events: int = MOST_EVENTS) -> Iterator[list[Span]]:
    """An append with more events than that is a batch of its own."""
    batch: list[Span] = []
    count = 0
    for span in spans:
        if batch and (count + span.length > most_events or len(batch) == MOST_LEAVES):
            yield batch
            batch, count = [], 0
        batch.append(span)
        count += span.length
    if batch:
        yield batch


def read_appends(transaction: Transaction, spans: Sequence[Span]) -> list[StoredAppend]:
    """The events of some neighbouring leaves."""
    by_game: dict[int, list[EventRow]] = defaultdict(list)
    for game_id, group in groupby(named(EventRow, _rows_of(transaction, spans)), _game_of):
        by_game[game_id] += group
    for rows in by_game.values():
        rows.sort(key=_seq_of)

    def events_of(span: Span) -> list[EventRow]:
        rows = by_game[span.leaf.game_id]
        first = bisect_right(rows, span.after, key=_seq_of)
        return rows[first : bisect_right(rows, span.leaf.seq, key=_seq_of)]

    return [(events_of(span) if span.length else [], span.leaf) for span in spans]


def _rows_of(transaction: Transaction, spans: Sequence[Span]) -> list[Row]:
    if not transaction.runs_each_at_once:
        return transaction.run(
            _EVENTS_OF_LEAVES, start=spans[0].leaf.leaf, stop=spans[-1].leaf.leaf
        )
    # Postgres might do that join by scanning the events.
    return transaction.run_each(
        _EVENTS_BETWEEN,
        game=[span.leaf.game_id for span in spans if span.length],
        start=[span.after for span in spans if span.length],
        stop=[span.leaf.seq for span in spans if span.length],
    )


def all_appends(transaction: Transaction) -> Iterator[StoredAppend]:
    """Every leaf in order, with the events that it covers."""
    for batch in in_batches(map(_span, transaction.stream(_SPANS))):
        yield from read_appends(transaction, batch)
