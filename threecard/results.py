"""What the use cases return. `msgspec.to_builtins` gives each the shape that `--json` prints."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from threecard.ledger.files import HexHash

Progress = Callable[[int, int], None]  # Called with the work done and the work in all.


def no_progress(done: int, total: int) -> None:
    """For callers that show none."""


class Finding(Struct, frozen=True):
    """One thing that does not hold. `line` is its place in a file."""

    game: int | None
    seq: int | None
    problem: str
    message: str
    line: int | None = None
    plain: str | None = None  # The same, for a reader who is no programmer.


class Batch(Struct, frozen=True):
    """Games stored by one call. Other writers' games may lie between the first and the last."""

    games: int
    first: int
    last: int


class GameSummary(Struct, frozen=True):
    """A game as a list shows it."""

    game: int
    status: str
    started: str
    rules: str
    deck: str
    players: int
    names: list[str]
    rounds_played: int
    wins: list[int]
    winners: list[int]
    deadline: str | None
    play: str | None = None
    seated: int = 0  # The seats that are taken now; `players` is the most.
    invite_only: bool = False
    results: list[int] = []  # By seat, its chips less those that it bought. Empty without chips.
    undisclosed: bool = False  # Whether it ended without showing its cards.


class PlayedHand(Struct, frozen=True):
    """One seat's cards in one round. `chips` is what it gained; `status` is its game's."""

    time: str
    game: int
    round: int
    player: str
    cards: list[str] | None  # None while they are sealed.
    category: str | None
    outcome: str  # won, tied, lost, folded, timed out or left
    chips: int | None
    seat: int
    play: str | None
    status: str
    dealer: list[str] | None
    words: str = ""


class Score(Struct, frozen=True):
    """Rounds won alone, shared and lost, and chips gained, by a key or else by a name."""

    player: str
    wins: int
    ties: int
    losses: int
    chips: int = 0
    key: str | None = None
    game: int | None = None  # Set if this is one seat, which is counted apart.


class Erasure(Struct, frozen=True):
    """What forgetting a name erased, and what it left."""

    spellings: list[str]
    games: list[int]  # In which it was a seat's name, or that of whoever voided the game.
    reasons: list[int]  # The games whose reason for a void mentioned it.
    kept_for_good: list[int]  # The games that hold it in their events.
    similar: list[str]  # Up to a hundred names that were left.


class Seat(Struct, frozen=True):
    """A seat at a table. The token is shown once, and works for this seat alone."""

    player: int
    token: Annotated[str, Meta(pattern="^[!-~]+$")]


class Consistency(Struct, frozen=True, rename={"old_size": "from", "size": "to"}):
    """A consistency proof between two sizes of the tree, with its hashes in hex."""

    old_size: int
    size: int
    proof: list[HexHash]
