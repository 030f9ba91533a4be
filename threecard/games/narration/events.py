"""A game's events as sentences, each as it is stored and with what vouches for it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, zip_longest
from typing import Any, Literal, NamedTuple

import msgspec

from threecard.cards.card import CARDS
from threecard.cards.hand_words import card_name
from threecard.cards.shuffles import CHOSEN
from threecard.errors import BadInput
from threecard.games import projector
from threecard.games.events import HOUSE
from threecard.games.narration import results
from threecard.games.narration.results import SeatNames, action_in_words, actions_in_words
from threecard.games.views import Action, StoredGame
from threecard.ledger.records import Entry, EventRow, format_time
from threecard.text import counted, excerpt

# The seat's own key; the house, for a seat that has no key; the house, for what it alone can know;
# or nothing, where the checks settle it.
Voucher = Literal["signature", "unsigned", "claim", ""]
Refusal = Literal["unsigned", "illegal", "untrue"]
_Data = dict[str, Any]

ROUND_ENDS = ("RoundSettled", "RoundScored")  # A sealed round has the first, and later the second.

_SAYS = {
    "PlayerJoined": "{name} takes seat {player}.",
    "SeedRevealed": "{name} reveals that seed.",
    "PlayerLeft": "{name} leaves the table.",
    "PlayerReturned": "{name} comes back to the table.",
    "PlayerSatOut": "{name} sits out.",
    "RoundCalledOff": "Round {round} is called off, with nothing staked.",
    "DeckStacked": "The deck is stacked: its cards were chosen.",
    "CloseRequested": "The host asks for the table to close.",
    "TablePaused": "The host pauses the clocks.",
    "TableResumed": "The host starts the clocks again.",
    "RemovalRequested": "The host asks for {name} to be removed.",
}
_REMOVALS = {
    "misses": "{name} is removed, after three missed deadlines in a row.",
    "absence": "The house says that {name} has long been idle, and gives the seat to a newcomer.",
    "moved": "The house says that {name} has moved to another device, and to a new seat.",
    "host": "{name} is removed by the host.",
}
_REFUSALS = {
    "unsigned": "that player did not sign it",
    "illegal": "the rules do not allow that here",
    "untrue": "the cards that were disclosed say otherwise",
}
_SEATS_MOVES = {
    *("PlayerJoined", "SeedCommitted", "SeedRevealed", "PlayerActed", "ChipsBought"),
    *("PlayerLeft", "PlayerReturned", "PlayerSatOut"),
}
_HOUSES_CLAIMS = {
    *("DeadlineMissed", "GameAbandoned", "CloseRequested", "TablePaused", "TableResumed"),
    *("RemovalRequested", "RulesChanged"),
}
_CLAIMS_ABOUT_CARDS = {"SideshowSettled", "HandShown", "RoundSettled"}  # Until those are disclosed.
_OF_THE_WHOLE_GAME = {"GameStarted", "PlayStopped", "GameEnded", "GameAbandoned", "GameVoided"}
# What a round's cards and result say already, or every round has.
_ROUTINE = {
    *("SeedCommitted", "SeedRevealed", "RoundStarted", "DeckShuffled", "DeckStacked"),
    *("CardDealt", "HandShown", *ROUND_ENDS, *_OF_THE_WHOLE_GAME),
}


class Line(NamedTuple):
    """What one event means. Those that `matter` add to what a round's cards and result say."""

    sentence: str
    matters: bool = False
    voucher: Voucher = ""
    player: int = HOUSE  # Whose move it is.


class Moment(NamedTuple):
    """A line in its place. `round` is 0 for what belongs to the game as a whole."""

    seq: int
    at: str
    round: int
    line: Line
    type: str


def moments_of(game: StoredGame, rows: Sequence[EventRow]) -> list[Moment]:
    """`game` is the view after as many of these events as can be followed."""
    return list(Teller().tell(game, rows))


class Teller:
    """Goes through a game's events once, so a live table can be told as it grows."""

    def __init__(self) -> None:
        self._told = 0  # Events.
        self._number = 1  # The round that they have come to.
        self._seats: dict[int, Sequence[int]] = {}  # By round.
        self._is_dealing = False  # From RoundStarted until the round is over.
        self._to_reveal: set[int] | None = None  # None outside the reveal phase.
        self._steps_told: set[int] = set()
        self._hands: dict[int, list[str]] = {}
        self._sealed: deque[int] = deque()
        self._is_disclosing = False

    def tell(self, game: StoredGame, rows: Sequence[EventRow]) -> Iterator[Moment]:
        """The moments of those among all the game's `rows` that have not been told yet."""
        self._game, self._name = game, SeatNames(game.names)
        self._results = {result.round: result for result in game.rounds}
        decode = projector.kind_of(rows[0]).decode
        for row in rows[self._told :]:
            self._told += 1
            kind = excerpt(row.type, 40)
            try:
                data = msgspec.to_builtins(decode(row.type, row.data))
            except BadInput:
                lines = [Line(f"This event, {kind}, cannot be read.")]
            else:
                lines = list(self._lines(kind, data))
            number = 0 if kind in _OF_THE_WHOLE_GAME else self._number
            at = format_time(row.recorded_at)
            yield from (Moment(self._told, at, number, line, kind) for line in lines)
            if kind == "RoundScored" and self._game.play is None:
                self._number += 1  # A dealt game's events do not name their round.

    def _lines(self, kind: str, data: _Data) -> Iterator[Line]:
        player, at_table = data.get("player", HOUSE), self._game.deck == "table"
        self._follow(kind, data)
        result = self._results.get(self._number)
        voucher: Voucher = ""
        if at_table and kind in _SEATS_MOVES and player != HOUSE:
            voucher = "signature" if "signature" in data else "unsigned"
        elif (
            kind in _HOUSES_CLAIMS
            or data.get("reason") in ("absence", "moved")
            or (kind in _CLAIMS_ABOUT_CARDS and (result is None or result.sealed))
        ):
            voucher = "claim"
        matters = kind not in _ROUTINE or "ante" in data
        if kind == "PlayerJoined":
            matters = self._is_dealing or self._number > 1
        yield Line(self._sentence(kind, data), matters, voucher, player)
        if self._to_reveal == set():
            self._to_reveal = None
            opening = [step for step in self._steps() if step.action in ("boot", "withhold")]
            yield from (Line(each, True) for each in actions_in_words(opening, self._name))

    def _follow(self, kind: str, data: _Data) -> None:
        self._number = data.get("round", self._number)
        match kind:
            case "RoundStarted":
                self._seats[self._number], self._is_dealing = data["players"], True
                self._to_reveal = set(data["players"] if self._game.deck == "table" else ())
                self._steps_told = set()
            case "SeedRevealed" | "PlayerLeft" if self._to_reveal:
                self._to_reveal.discard(data["player"])
            case "DeadlineMissed" if self._to_reveal:
                self._to_reveal.clear()
            case "PlayStopped":
                self._is_disclosing = True
            case "DeckShuffled" if self._is_disclosing and self._sealed:
                self._number = self._sealed.popleft()
            case "CardDealt":
                self._hands.setdefault(data["player"], []).append(data["card"])
            case "RoundSettled" | "RoundScored" | "RoundCalledOff":
                self._is_dealing, self._to_reveal, self._hands = False, None, {}
                if kind == "RoundSettled":
                    self._sealed.append(self._number)

    def _steps(self) -> Sequence[Action]:
        if result := self._results.get(self._number):
            return result.actions
        return self._game.actions if self._game.round in (None, self._number) else ()

    def _step(self, word: str, player: int) -> str | None:
        """The sentence for the round's next such step, which knows more than its event does."""
        for place, step in enumerate(self._steps() if self._is_dealing else ()):
            if (step.action, step.player) == (word, player) and place not in self._steps_told:
                self._steps_told.add(place)
                return action_in_words(step, self._name)
        return None

    def _sentence(self, kind: str, data: _Data) -> str:
        name, player, step = self._name, data.get("player", HOUSE), None
        match kind:
            case "PlayerActed":
                step = self._step(data["action"], player)
            case "PlayerLeft":
                step = self._step("leave", player)
            case "PlayerRemoved":
                self._step("leave", player)  # Its missed deadline has told of the fold.
            case "SideshowSettled":
                step = self._step("lose", data["loser"])
            case "DeadlineMissed" if seats := data["waiting_for"]:
                move = "reveal" if self._is_dealing else "commit"
                late = f"The house says that {name.listed(seats)} did not {move} in time."
                step = self._step("timeout", seats[0]) or late
            case "CardDealt":
                holding = excerpt(" ".join(self._hands[player]))
                return f"{_in_words(self._game, name, kind, data)[:-1]}, and holds {holding}."
        return step or _in_words(self._game, name, kind, data, self._seats.get(self._number, ()))


def _in_words(
    game: StoredGame, name: SeatNames, kind: str, data: _Data, seats: Sequence[int] = ()
) -> str:
    """One event by itself. `seats` are those of its round."""
    player = data.get("player", HOUSE)
    who = "The dealer" if player == HOUSE else name(player)
    match kind:
        case "GameStarted":
            return "The table opens." if data["table"] else "The game starts."
        case "SeedCommitted" if player == HOUSE:
            return "The house commits to a secret seed."
        case "SeedCommitted":
            wager = f", and {_wager(data)}" if "ante" in data else ""
            return f"{who} commits to a secret seed{wager}."
        case "WagerPlaced":
            return f"{who} {_wager(data)}."
        case "RoundStarted":
            return f"Round {data['round']} starts, with {name.listed(data['players'])}."
        case "PlayerActed" if data["action"] == "sideshow":
            return f"{who} pays {data['cost']:,} for a sideshow."
        case "PlayerActed":
            return action_in_words(Action(player, data["action"], data["cost"]), name)
        case "SideshowSettled":
            return f"{name(data['loser'])} loses the sideshow."
        case "ChipsBought":
            return f"{who} buys {counted(data['amount'], 'chip')}."
        case "DeadlineMissed":
            awaited = name.listed(data["waiting_for"], "more players")
            return f"The house says that it waited in vain for {awaited}."
        case "PlayerRemoved":
            return _REMOVALS.get(data.get("reason", "misses"), "{name} is removed.").format(
                name=who
            )
        case "RulesChanged":
            return f"The host changes the rules to {excerpt(data['rules']['name'], 40)}."
        case "HandShown":
            return f"The house shows that {who} holds {excerpt(' '.join(data['cards']))}."
        case "DeckShuffled" if data["algorithm"] == CHOSEN:
            return f"The deck is shuffled by the chosen seed {excerpt(data['seed'])}."
        case "DeckShuffled":
            return "The house discloses its seed, and the deck is shuffled."
        case "CardDealt":
            return f"{who} is dealt {_card(data)}."
        case "RoundSettled" | "RoundScored" if "gains" in data and seats:
            gains = (f"{name(s)} {n:+,}" for s, n in zip(seats, data["gains"], strict=False))
            verb = "scored" if kind == "RoundScored" else "settled, and its deck is sealed"
            return f"Round {data['round']} is {verb}: {', '.join(gains)}."
        case "RoundSettled" | "RoundScored":
            return f"Round {data['round']} goes to {name.listed(data['winners'])}."
        case "PlayStopped":
            why = results.reason_in_words(data["reason"])
            return f"Play stops: {why}. The house now discloses the sealed rounds."
        case "GameEnded" if "reason" in data:
            return f"The game ends: {results.reason_in_words(data['reason'])}."
        case "GameEnded":
            return f"The game ends, and goes to {name.listed(data['winners'])}."
        case "GameAbandoned":
            why = results.ending(game) or results.abandonment(game)
            lost = ", and that it lost its seed" * (game.format == 1 and data["seed"] is None)
            return f"The table is abandoned: {why}{lost}."
        case "GameVoided":
            return results.voiding(game.void.by, game.void.reason) if game.void else "Voided."
    return _SAYS[kind].format(name=who, player=player, round=data.get("round"))


def _wager(data: _Data) -> str:
    side = data.get("pair_plus")
    return f"antes {data['ante']:,}" + (f", with {side:,} on Pair Plus" if side else "")


def _card(data: _Data) -> str:
    return card_name(data["card"]) if data["card"] in CARDS else "an unreadable card"


def fault_in_words(
    game: StoredGame, stored: Sequence[Entry], due: Sequence[Entry] | Refusal
) -> str:
    """What is wrong with well-formed events, for a player. `due` is what should have been stored,
    or why the one stored move is refused."""
    name = SeatNames(game.names)
    if isinstance(due, str):
        kind, data = _read(stored[0])
        number, said = data.get("round"), _in_words(game, name, kind, data)
        fault = f'the record says "{said[:-1]}", but {_REFUSALS[due]}'
    else:
        place = next(at for at, pair in enumerate(zip_longest(stored, due)) if pair[0] != pair[1])
        later = (data for _, data in map(_read, due[place:]))
        number = next((data["round"] for data in later if "round" in data), None)
        hands = next((result.hands for result in game.rounds if result.round == number), [])
        seats = [seat for seat, hand in enumerate(hands, 1) if hand != []]
        found = _read(stored[place]) if place < len(stored) else None
        fault = _difference(game, name, seats, found, *_read(due[place]))
    return f"Round {number}: {fault}." if number else f"{fault[0].upper()}{fault[1:]}."


def _read(entry: Entry) -> tuple[str, _Data]:
    return entry[0], msgspec.json.decode(entry[1])


def _difference(
    game: StoredGame,
    name: SeatNames,
    seats: Sequence[int],
    found: tuple[str, _Data] | None,
    kind: str,
    due: _Data,
) -> str:
    should = _in_words(game, name, kind, due, seats)[:-1]
    if found is None:
        return f'the record stops before "{should}"'
    found_kind, data = found
    if found_kind == kind == "CardDealt" and data["player"] == due["player"]:
        owner = name(due["player"])
        return f"the record deals {owner} {_card(data)}, but the deck gives {_card(due)}"
    if found_kind == kind:
        if wrong := _most_inflated(seats, data.get("gains", ()), due.get("gains", ())):
            who, gain, owed = name(wrong[0]), *wrong[1:]
            chips = counted(abs(gain), "chip")
            has = f"gives {who} {chips}" if gain >= 0 else f"takes {chips} from {who}"
            give = f"give {who} {owed:,}" if owed >= 0 else f"take {-owed:,} from {who}"
            return f"the record {has}, but the cards and bets {give}"
        if wrong := _most_inflated(count(1), data.get("chips", ()), due.get("chips", ())):
            leaves = f"leaves {name(wrong[0])} with {counted(wrong[1], 'chip')}"
            return f"the record {leaves}, but the rounds leave {wrong[2]:,}"
        if data.get("winners") != due.get("winners"):
            ours, theirs = name.listed(data["winners"]), name.listed(due["winners"])
            return f"the record gives the win to {ours}, but the cards give it to {theirs}"
    said = _in_words(game, name, found_kind, data, seats)[:-1]
    if said == should:
        return f'the record says "{said}", but its details do not follow from the play'
    return f'the record says "{said}", where "{should}" is due'


def _most_inflated(
    seats: Iterable[int], stored: Sequence[int], due: Sequence[int]
) -> tuple[int, int, int] | None:
    """Of the seats whose numbers differ, the one that profits most, with both its numbers."""
    wrong = [each for each in zip(seats, stored, due, strict=False) if each[1] != each[2]]
    return max(wrong, key=lambda each: each[1] - each[2], default=None)
