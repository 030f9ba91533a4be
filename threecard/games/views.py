"""A game as it is shown: the same shape in Python, in `--json` and over HTTP."""

from typing import Literal

from msgspec import Struct

from threecard.cards.rules import Rules
from threecard.games.events import FORMAT

Status = Literal["open", "ended", "abandoned", "voided"]
DeckKind = Literal["random", "chosen seed", "stacked", "table"]
Step = Literal["seat", "commit", "reveal"]
Phase = Literal["commit", "reveal", "act", "disclose"]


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
    returned: bool = False  # Whether it holds only the chips of the one seat that took it.


class RoundResult(Struct, frozen=True):
    """One round's result. Lists are by seat, and empty for a seat that took no part.

    While it is `sealed`, it has no report, and a hand that was not shown is None.
    """

    hands: list[list[str] | None]
    categories: list[str | None]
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
    sealed: bool = False
    bought: list[int] = []
    rules: Rules | None = None  # Only at a table whose rules have been changed.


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
    sitting_out: bool = False
    removing: bool = False  # Whether it is removed for good, or will be after this round.
    removed_for: str | None = None  # misses, absence, moved or host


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
    format: int = FORMAT
    rounds_played: int = 0  # However many of them `rounds` has.
    # The rest is null or empty in a dealt game.
    play: str | None = None
    phase: Phase | None = None
    turn: int | None = None
    seats: list[Seated] = []
    chips: list[int] = []
    bought: list[int] = []  # The first chips included.
    pots: list[int] = []
    stake: int | None = None
    actions: list[Action] = []
    options: dict[str, int] = {}  # Of the seat in turn.
    called_off: list[int] = []
    withheld: dict[int, list[int]] = {}  # By round, the seats that did not reveal.
    sealed: int = 0  # How many rounds have not been disclosed.
    disclose: str | None = None
    rebuys: bool = False
    deal_timeout: int | None = None
    next_rules: Rules | None = None  # The host's choice for the rounds after this one.
    starting_chips: int | None = None
    boot: int | None = None
    pot_limit: int | None = None
    wait: int | None = None
    invite_only: bool = False
    # These two are only in the answer that opens the table.
    invitation: str | None = None
    host_token: str | None = None
    paused: bool = False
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
