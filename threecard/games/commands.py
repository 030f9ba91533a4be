"""What can be asked of a stored game, as data. Each kind of game turns these into its events."""

from msgspec import Struct

from threecard.cards.rules import Rules

Outages = tuple[tuple[int, int], ...]  # When no server was up: (from, until), in order of time.


class Command(Struct, frozen=True, kw_only=True):
    pass


class PlayerCommand(Command, frozen=True, kw_only=True):
    """From a seat with a key, it is signed over `seen`, the hash of the last event that it saw."""

    player: int = 0  # 0 until it has a seat.
    seen: str | None = None
    signature: str | None = None


class Sit(PlayerCommand, frozen=True, kw_only=True):
    name: str
    play: str | None = None
    bot: bool = False
    key: str | None = None
    salt: str | None = None
    owns_name: bool = False  # Whether the house knows that an earlier seat of this name is theirs.


class Commit(PlayerCommand, frozen=True, kw_only=True):
    round: int
    commitment: str
    ante: int | None = None
    pair_plus: int | None = None


class Reveal(PlayerCommand, frozen=True, kw_only=True):
    round: int
    seed: str


class Act(PlayerCommand, frozen=True, kw_only=True):
    round: int
    turn: int | None
    action: str


class Leave(PlayerCommand, frozen=True, kw_only=True):
    round: int | None = None


class Return(PlayerCommand, frozen=True, kw_only=True):
    round: int


class SitOut(PlayerCommand, frozen=True, kw_only=True):
    round: int


class Buy(PlayerCommand, frozen=True, kw_only=True):
    round: int


class Close(Command, frozen=True):
    """The host ends a table, after the round in play."""


class Pause(Command, frozen=True):
    pass


class Resume(Command, frozen=True):
    pass


class Remove(Command, frozen=True, kw_only=True):
    player: int


class ChangeRules(Command, frozen=True, kw_only=True):
    rules: Rules


class VoidGame(Command, frozen=True, kw_only=True):
    """The operator voids a game."""

    by: str
    reason: str


class Expire(Command, frozen=True, kw_only=True):
    """The house does what is due, if anything: for a deadline, a lost seed or a sealed round."""

    outages: Outages = ()


class Context(Struct, frozen=True, kw_only=True):
    """What the house brings to a move."""

    arrived: int  # A move is judged by when it came, however long it then waited.
    seed: str | None  # That of the game's `house_commitment`, or None if it cannot be read.
    seed_is_gone: bool  # Whether no other server can read that either.
    next_seed: str
    salts: tuple[bytes, bytes]
