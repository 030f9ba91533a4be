"""Who makes a seat's choices. The player checks the server, and asks its chooser the rest."""

from collections.abc import Callable
from threading import Event
from typing import Literal, NamedTuple, Protocol

from threecard.errors import BadInput
from threecard.games.table.bots import Decide, Wager
from threecard.games.views import Situation, StoredGame
from threecard.text import listed, quoted

LEAVE, SIT_OUT, COME_BACK, BUY = "leave", "out", "back", "buy"


class Prompt(NamedTuple):
    """What a seat chooses from: a verified game, and cards that the house has signed."""

    table: StoredGame
    seat: int
    due: Literal["commit", "act", "buy"] | None  # "buy" when it cannot pay for a round.
    situation: Situation | None  # While the seat is in a round that is being played.
    check_wager: Callable[[int, int], None] | None  # Where a commitment comes with a wager.
    can_buy: bool
    is_out: bool  # Whether the player has chosen to sit out.
    seconds_left: float | None


class Stake(NamedTuple):
    """The choice to commit to a round."""

    ante: int | None = None
    pair_plus: int | None = None


Choice = Stake | str | None  # A text is an action, or LEAVE, SIT_OUT, COME_BACK or BUY.


class Chooser(Protocol):
    is_bot: bool

    def choose(self, prompt: Prompt) -> Choice:
        """A move that is legal now, or None. It must not wait."""

    def wait(self, wake: Event, seconds: float) -> None:
        """Wait for `wake`, which news sets, or until there may be something to choose."""


class Bot:
    is_bot = True

    def __init__(self, decide: Decide, wager: Wager) -> None:
        self._decide, self._wager = decide, wager

    def choose(self, prompt: Prompt) -> Choice:
        if prompt.due == "buy":
            return BUY if prompt.can_buy else LEAVE
        if prompt.due == "commit":
            if prompt.check_wager is None:
                return Stake()
            wager = self._wager(prompt.table.chips[prompt.seat - 1])
            prompt.check_wager(*wager)
            return Stake(*wager)
        if prompt.due is None or prompt.situation is None:
            return None
        allowed = [*prompt.situation.options, LEAVE]
        if (action := self._decide(prompt.situation)) not in allowed:
            chose = f"The bot chose {quoted(action)}, not {listed(allowed, 'or')}."
            raise BadInput(chose, "action")
        return action

    def wait(self, wake: Event, seconds: float) -> None:
        wake.wait(seconds)
