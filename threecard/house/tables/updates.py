"""Updates: all that a table's reader needs to follow it and to check it, in one message."""

from typing import NamedTuple

from msgspec import Struct

from threecard.games.views import SeatView
from threecard.ledger.files import EventLine, TextLine
from threecard.results import Consistency


class Update(Struct, frozen=True, kw_only=True):
    """A game's next events. `proof` places the last of them under a signed checkpoint.

    `consistency` leads to that checkpoint from the reader's last. `deadline` and `now` are by the
    server's clock, in milliseconds, and `stopped` says that its clocks have stopped.
    """

    events: list[EventLine]
    texts: list[TextLine]
    proof: str
    consistency: Consistency
    seat: SeatView | None = None
    deadline: int | None = None
    rematch: int | None = None
    now: int = 0
    stopped: bool = False


class Reader(NamedTuple):
    """Who reads a game's updates, and how far they have come."""

    game_id: int
    after: int  # The last event that they hold.
    size: int  # That of the last checkpoint that they hold.
    player: int = 0  # 0 for a spectator.
    sees_names: bool = True

    def past(self, update: Update) -> "Reader":
        after = update.events[-1].seq if update.events else self.after
        return self._replace(after=after, size=update.consistency.size)
