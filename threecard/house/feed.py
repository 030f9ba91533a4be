"""The feed: every append in the order of its leaf, without the texts that can be erased.

Leaves are numbered under the write lock, so every snapshot has all of them up to some number, and
a reader that asks for the next number can neither skip nor repeat one.
"""

import time
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from threecard.errors import CheckFailed, Conflict
from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.files import event_line, leaf_line
from threecard.store import leaf_order
from threecard.store.database import Database
from threecard.store.leaf_order import MOST_EVENTS, MOST_LEAVES, Span, StoredAppend
from threecard.store.log_reader import PAGE, RUN_AUDIT, LogReader

_PAGE_BYTES, _PIECE_BYTES = 2**20, 2**17
_AROUND_DATA = 200  # More than the bytes that an event, or an entry, has besides any data.
_POLL_SECONDS = 0.1
_RESTORED = "It may have been restored or replaced; if so, read it again from leaf 0."


class FeedPage(NamedTuple):
    entries: list[FeedEntry]
    is_finished: bool  # Whether it will be the same however the log grows.


def follow(database: Database, place: FeedPlace, for_ever: bool) -> Iterator[FeedEntry]:
    """No snapshot is held while the reader works."""
    while True:
        entries, is_finished = read_page(database, place)
        yield from entries
        if entries:
            place = FeedPlace.after(entries[-1])
        if not (is_finished or for_ever):
            return
        if not entries:
            time.sleep(_POLL_SECONDS)


def check_place(database: Database, place: FeedPlace) -> None:
    with database.reading() as log:
        _spans_at(log, place)


def read_page(database: Database, place: FeedPlace) -> FeedPage:
    """It stops at a round number, so that readers who began apart come to ask for the same."""
    room = MOST_LEAVES - place.leaf % MOST_LEAVES
    with database.reading() as log:
        spans = _spans_at(log, place)[:room]
        entries = _entries(log, spans, MOST_EVENTS, _PAGE_BYTES)
    return FeedPage(entries, len(entries) == room or len(entries) < len(spans))


def read_piece(database: Database, place: FeedPlace, sent: int) -> FeedPage:
    """For a stream: a small page, or some events of a long append, after event number `sent`."""
    with database.reading() as log:
        spans = _spans_at(log, place)
        if spans and spans[0].length > PAGE:
            leaf, after, _ = spans[0]
            rows = log.events_after(leaf.game_id, sent or after)
            return FeedPage([_entry(([row for row in rows if row.seq <= leaf.seq], leaf))], True)
        entries = _entries(log, spans, PAGE, _PIECE_BYTES)
    return FeedPage(entries, len(entries) < len(spans) or len(entries) == MOST_LEAVES)


def _spans_at(log: LogReader, place: FeedPlace) -> list[Span]:
    start, previous = place
    first = max(start - 1, 0)
    spans = leaf_order.spans_from(log.transaction, first)
    if any(span.leaf.leaf != number for number, span in enumerate(spans, first)):
        raise CheckFailed(f"The log's numbering is damaged. {RUN_AUDIT}")
    if not start:
        return spans
    if not spans:
        raise Conflict(f"The log has size {log.size():,}, so it has no leaf {first:,}. {_RESTORED}")
    if previous and leaf_line(spans[0].leaf).hash != previous:
        raise Conflict(f"Leaf {first:,} of the log is not the one that was read. {_RESTORED}")
    return spans[1:]


def _entries(
    log: LogReader, spans: list[Span], most_events: int, most_bytes: int
) -> list[FeedEntry]:
    """As many as fit, and always the first."""
    if not spans:
        return []
    stored = leaf_order.read_appends(
        log.transaction, next(leaf_order.in_batches(spans, most_events))
    )
    fitting = sum(total <= most_bytes for total in accumulate(map(_bytes_in, stored)))
    return list(map(_entry, stored[: fitting or 1]))


def _bytes_in(append: StoredAppend) -> int:
    rows, _ = append
    data = "".join([str(row.data) for row in rows])
    return len(data.encode()) + _AROUND_DATA * (len(rows) + 1)


def _entry(append: StoredAppend) -> FeedEntry:
    rows, leaf = append
    line = leaf_line(leaf)
    return FeedEntry(line.leaf, line.game, line.seq, line.hash, list(map(event_line, rows)))
