"""What a kind of game must do. The audit, the store, the server and the client know only this.

A *move* is an event that brings something new into a game, such as a name, a seed or an action. All
other events follow from the moves. So playing and auditing are one function: a writer hands `make`
a fresh move, and the audit hands it a stored one and compares what comes back with the log.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, Self, TypeVar

from threecard.cards.limits import MAX_REASON, clean_text
from threecard.cards.ranking import Judge
from threecard.cards.rules import Rules
from threecard.cards.shuffles import CHOSEN
from threecard.errors import BadInput, Conflict
from threecard.games.commands import Command, Context, Outages, VoidGame
from threecard.games.events import Event, check_hex
from threecard.games.read_models import Listing
from threecard.games.views import DeckKind, Phase, Status, StoredGame, Void
from threecard.ledger.records import GENESIS, EventRow
from threecard.ledger.texts import SaltedText

STACKED = "stacked"

Hands = Mapping[int, Sequence[str]]  # By seat, in the order dealt. The dealer is seat 0.
Copied = TypeVar("Copied")
_CONTAINERS = frozenset((list, dict, set))


class BadSignature(BadInput):
    """A move that its seat's key did not sign."""


class FalseClaim(Conflict):
    """An earlier event, which the house could not then be held to, has proved untrue."""

    def __init__(self, message: str, seq: int) -> None:
        super().__init__(message)
        self.seq = seq


class Setup(Protocol):
    """The settings that every game's first event has."""

    @property
    def players(self) -> int: ...
    @property
    def hand_size(self) -> int: ...
    @property
    def decks(self) -> int: ...
    @property
    def jokers(self) -> int: ...
    @property
    def rounds(self) -> int: ...
    @property
    def table(self) -> bool: ...
    @property
    def rules(self) -> Rules: ...


class Append(NamedTuple):
    """The events of one append, and the texts that they hold the hashes of."""

    events: list[Event]
    texts: Sequence[SaltedText] = ()


class Lapse(NamedTuple):
    """A seat that did not see a round through, and the cards that it thereby threw away."""

    kind: Literal["timeout", "leave", "called off", "withheld"]
    player: int
    hand: Sequence[str] | None = None
    rules: Rules | None = None  # Those by which that hand ranked.


class Miss(NamedTuple):
    """The house's claim, in event `seq`, that these seats let a deadline pass."""

    seq: int
    players: tuple[int, ...]
    round: int
    phase: Phase
    turn: int | None
    deadline: int | None  # By the log's own times, had a server been up throughout.


class Game(ABC):
    """A game's state. After any method has raised, it is fit only to be shown."""

    format: int
    decode: ClassVar["staticmethod[[str, str], Event]"]  # From an event's stored type and data.
    setup: Setup
    judge: Judge  # By the rules in force.
    status: Status = "open"
    version = 1  # The number of its events.
    algorithm: str | None = None  # A shuffle's name, or STACKED.
    was_abandoned = False
    abandoned_after_commitments = False  # If so, the house may have known the deck.
    voided_in = 0  # The number of its GameVoided.
    lost_seed = False  # Whether it was abandoned without the house's seed being disclosed.
    # By event and field: the hashes that its events hold, and those texts that are at hand.
    text_hashes: Mapping[tuple[int, str], str] = {}
    texts: Mapping[tuple[int, str], str] = {}
    # What `stamp` has told it.
    game_id = started_at = last_event_at = 0
    head = GENESIS

    @abstractmethod
    def __init__(self, setup: Event, origin: str) -> None:
        """The game after its first event, in the log of this origin."""

    @abstractmethod
    def make(self, move: Event) -> list[Event]:
        """Advance by a move and all that follows from it. Conflict or BadInput if it is illegal."""

    @property
    @abstractmethod
    def at_rest(self) -> bool:
        """Whether an append may end here: the game is over, or it waits for a player."""

    def stamp(self, rows: Sequence[EventRow]) -> None:
        """Learn how the latest append was stored: its game's number, its hashes and its time."""
        self.game_id, _, _, _, self.last_event_at, self.head = rows[-1]
        _, first_seq, _, _, first_time, _ = rows[0]
        if first_seq == 1:
            self.started_at = first_time

    @abstractmethod
    def fold(self, rows: Sequence[EventRow]) -> None:
        """Advance by stored events, taken on trust. What cannot be followed raises."""

    @staticmethod
    def hashes_in(event: Event) -> Mapping[str, str]:
        """By field, the hashes of erasable texts that an event holds."""
        hashes = {field: getattr(event, field) for field in event.text_fields}
        return {field: digest for field, digest in hashes.items() if digest is not None}

    def hold_hashes(self, latest: Event) -> None:
        for field, digest in self.hashes_in(latest).items():
            check_hex(digest, "text's hash")
            self.text_hashes = {**self.text_hashes, (self.version, field): digest}

    def attach(self, texts: Iterable[SaltedText]) -> None:
        """A text that does not match its hash is left out, for the audit to report."""
        for each in texts:
            if each.hashes_to(self.text_hashes.get(place := (each.seq, each.field))):
                self.texts = {**self.texts, place: each.text}

    def is_erased(self, seq: int, field: str) -> bool:
        return (seq, field) in self.text_hashes and (seq, field) not in self.texts

    @property
    def void(self) -> Void | None:
        texts = (self.texts.get((self.voided_in, field), "(erased)") for field in ("by", "reason"))
        return Void(*texts) if self.voided_in else None

    def copy(self) -> Self:
        """A game that can advance without changing this one."""
        return copy_of(self)

    @abstractmethod
    def respond(self, command: Command, context: Context) -> Append:
        """Advance by a command, and by the house's own moves until the game is at rest."""

    @property
    @abstractmethod
    def house_commitment(self) -> str | None:
        """To the seed that the house must keep, while there is one."""

    @abstractmethod
    def deadline(self, outages: Outages = ()) -> int | None:
        """When an open table stops waiting."""

    @abstractmethod
    def view(self, from_round: int = 1, outages: Outages = ()) -> StoredGame:
        """What anyone may see. A `from_round` of -1 gives only the latest scored round."""

    @abstractmethod
    def listing(self) -> Listing:
        """Its rows in the read models."""

    @abstractmethod
    def shuffles(self) -> Iterator[Sequence[Hands]]:
        """For each deck, the hands of each round that was dealt from it."""

    @property
    def deck(self) -> DeckKind:
        if self.setup.table:
            return "table"
        if self.algorithm == STACKED:
            return "stacked"
        return "chosen seed" if self.algorithm == CHOSEN else "random"


def void_texts(seq: int, command: VoidGame, context: Context) -> list[SaltedText]:
    by, reason = clean_text(command.by, "by"), clean_text(command.reason, "reason", MAX_REASON)
    by_salt, reason_salt = context.salts
    return [SaltedText(seq, "by", by_salt, by), SaltedText(seq, "reason", reason_salt, reason)]


def copy_of(original: Copied) -> Copied:
    """With lists, dicts and sets of its own. What they hold is shared, so it must never change."""
    twin = object.__new__(type(original))
    twin.__dict__ = state = vars(original).copy()
    for name, value in state.items():
        if type(value) in _CONTAINERS:
            state[name] = value.copy()
    return twin
