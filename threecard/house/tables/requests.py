"""What can be asked of the house, and what it answers, as data."""

from msgspec import Struct

from threecard.errors import ThreecardError
from threecard.games.commands import Command
from threecard.games.game import Game
from threecard.games.plans import StartedGame, TablePlan
from threecard.games.views import SeatView
from threecard.store.private import UptimeRow


class TooManyTables(ThreecardError):
    pass


class NotInvited(ThreecardError):
    pass


class Retry(Struct, frozen=True):
    """Makes a request safe to send again."""

    scope: bytes  # Its route, credential and idempotency key.
    body: bytes


class Request(Struct, frozen=True, kw_only=True):
    retry: Retry | None = None


class StoreGame(Request, frozen=True):
    started: StartedGame


class OpenTable(Request, frozen=True):
    plan: TablePlan
    address: str
    most_tables: int
    most_for_address: int


class AtGame(Request, frozen=True):
    game_id: int


class MakeMove(AtGame, frozen=True):
    move: Command
    arrived: int
    invitation: str | None = None


class SeeSeat(AtGame, frozen=True):
    """It changes nothing, but needs just what a move does, and play waits for it."""

    player: int


class Heartbeat(Request, frozen=True):
    uptime: UptimeRow


class Answer(Struct, frozen=True):
    """A request's result. A retry's has no `game`; that is as it stood at `version`."""

    game_id: int = 0
    version: int = 0
    player: int = 0  # The seat that it took.
    secret: str | None = None  # That seat's token, or a new table's invitation.
    game: Game | None = None
    seat: SeatView | None = None
