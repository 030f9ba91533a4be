"""A game as it is shown: the same shape in Python, in `--json` and over HTTP."""

from typing import Literal

from msgspec import Struct

from threecard.cards.rules import Rules

Status = Literal["open", "ended", "abandoned", "voided"]
DeckKind = Literal["random", "chosen seed", "stacked", "table"]
Step = Literal["seat", "commit", "reveal"]
Phase = Literal["commit", "reveal", "act"]


class Action(Struct, frozen=True, gc=False):
    """One step of a round, in the report's word for it."""

    player: int
    action: str
    cost: int = 0
    blind: bool = False  # Whether it was paid for without a look at the cards.
    all_in: bool = False  # Whether it took the seat's last chip.
    against: int | None = None  # The other seat of a show or a sideshow.


class Pot(Struct, frozen=True):
    """A pot's size, what each seat took from it, and the seats still in that could win it."""

    chips: int
    paid: dict[int, int]
    contenders: list[int] = []


class RoundResult(Struct, frozen=True):
    """One scored round. Lists are by seat, with nothing for a seat that took no part."""

    hands: list[list[str]]
    categories: list[str]
    winners: list[int]
    report: str
    why: str
    round: int = 0
    chips: list[int] = []  # After the round.
    gains: list[int] = []
    dealer: list[str] | None = None
    dealer_category: str | None = None
    actions: list[Action] = []
    pots: list[Pot] = []


class Seated(Struct, frozen=True, gc=False):
    """Who has or had a seat. One with no `key` plays unsigned."""

    player: int
    name: str
    key: str | None
    bot: bool
    # waiting, committed, playing, folded, all-in, sitting-out, broke, left or removed
    state: str
    seen: bool
    staked: int  # In the present round.


class Void(Struct, frozen=True):
    """Who voided a game, and why."""

    by: str
    reason: str


class StoredGame(Struct, frozen=True, kw_only=True):
    """A game, rebuilt from its events."""

    game: int
    status: Status
    started: str
    seq: int
    players: int
    names: list[str]
    rules: Rules
    hand_size: int
    decks: int
    jokers: int
    reshuffle: bool
    deck: DeckKind
    seed: str | None
    planned_rounds: int
    rounds: list[RoundResult]
    wins: list[int]
    winners: list[int]
    round: int | None
    step: Step | None
    waiting_for: list[int]
    deadline: str | None
    timeout: int | None
    void: Void | None
    head: str = ""  # The hash of event `seq`.
    # The rest is null or empty in a game that names no play.
    play: str | None = None
    phase: Phase | None = None
    turn: int | None = None
    seats: list[Seated] = []
    chips: list[int] = []
    pots: list[int] = []
    stake: int | None = None
    actions: list[Action] = []
    options: dict[str, int] = {}  # Of the seat in turn.
    called_off: list[int] = []
    starting_chips: int | None = None
    boot: int | None = None
    pot_limit: int | None = None
    wait: int | None = None
    invite_only: bool = False
    invitation: str | None = None  # Only in the answer that opens the table.
    closing: bool = False
    ending: str | None = None


class SeatView(Struct, frozen=True, kw_only=True):
    """What one seat may see beyond the game. `signatures` are the house's, over each hand told."""

    player: int
    round: int | None = None
    hand: list[str] | None = None
    options: dict[str, int] = {}
    shown: dict[int, list[str]] = {}
    signatures: dict[int, str] = {}


class Situation(Struct, frozen=True, kw_only=True):
    """What a player or a bot decides from. `hand` is None while the seat is blind."""

    play: str
    rules: Rules
    hand_size: int
    decks: int
    jokers: int
    round: int
    player: int
    hand: list[str] | None
    options: dict[str, int]  # Each legal action, and its cost.
    shown: dict[int, list[str]]
    chips: int
    pot: int
    rivals: list[int]  # The other seats that have not folded.
    actions: list[Action]
