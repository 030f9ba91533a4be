"""Deadlines. A player is charged only for time in which some server could have taken their move.

While a table is open, each worker sends a heartbeat through the same queue as the moves. So a
stored heartbeat shows that every move that reached that worker before it has been stored too.
"""

import secrets
from collections.abc import Iterable

from threecard.games.commands import Expire, Outages
from threecard.house.tables.requests import Heartbeat, MakeMove, Request
from threecard.store import private
from threecard.store.log_reader import LogReader
from threecard.store.private import UptimeRow

_LONGEST_PAUSE = 2000  # A worker that is held up for longer was not serving meanwhile.
_GIVEN_UP_AFTER = 5000  # Then a silent worker's queue is no longer waited for.


class Timekeeper:
    outages: Outages = ()

    def __init__(self) -> None:
        self._uptime: UptimeRow | None = None

    def tick(self, log: LogReader, now: int) -> list[Request]:
        """What the house should do now. Call `served` once that is stored."""
        last = self._uptime
        if last and 0 <= now - last.until <= _LONGEST_PAUSE:
            self._next = last._replace(until=now)
        else:
            self._next = UptimeRow(secrets.randbits(62), now, now)
        if private.first_deadline(log.transaction) is None:
            self.outages = ()
            return []
        others = [
            row
            for row in private.all_uptimes(log.transaction)
            if row.id != self._next.id and row.until <= now + _GIVEN_UP_AFTER
        ]
        self.outages = _gaps([*others, self._next])
        # At a worker's start, the latest heartbeat is most likely that of the one that it replaces.
        queues = (row.until for row in others if last and row.until > now - _GIVEN_UP_AFTER)
        heard_until = min([now, *queues])
        stalled = private.stalled_tables(log.transaction, heard_until)
        expire = Expire(outages=self.outages)
        return [Heartbeat(self._next), *(MakeMove(n, expire, heard_until) for n in stalled)]

    def served(self) -> None:
        self._uptime = self._next


def _gaps(uptimes: Iterable[UptimeRow]) -> Outages:
    gaps, covered = [], 0
    for _, since, until in sorted(uptimes, key=lambda row: row.since):
        if since > covered:
            gaps.append((covered, since))
        covered = max(covered, until)
    return tuple(gaps)
