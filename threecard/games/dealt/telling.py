"""The events of format 1, in words."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from threecard.cards.shuffles import CHOSEN
from threecard.games import moments
from threecard.games.dealt import events
from threecard.games.events import HOUSE, Event
from threecard.games.moments import Line, SeatNames

if TYPE_CHECKING:
    from threecard.games.dealt.game import DealtGame


def tell(game: "DealtGame", told: Iterable[Event]) -> Iterator[tuple[int, list[Line]]]:
    name, number, hands = SeatNames(game.names), 1, dict[int, list[str]]()
    for event in told:
        match event:
            case events.CardDealt(player, card):
                hands.setdefault(player, []).append(card)
                yield number, [moments.dealt(name(player), hands[player])]
            case events.RoundScored(_, winners):
                yield number, [Line(f"Round {number} goes to {name.listed(winners)}.")]
                number, hands = number + 1, {}
            case events.GameStarted() | events.PlayerJoined() | events.GameEnded():
                yield 0, [_line(game, event, name)]
            case events.GameVoided(by, reason):
                yield 0, [moments.voided(by, reason)]
            case _:
                yield number, [_line(game, event, name)]


def _line(game: "DealtGame", event: Event, name: SeatNames) -> Line:
    match event:
        case events.GameStarted(table=table):
            return Line("The table opens." if table else "The game starts.")
        case events.PlayerJoined(player) if game.setup.table:
            return Line(f"{name(player)} takes seat {player}.", False, "unsigned", player)
        case events.PlayerJoined(player):
            return Line(f"{name(player)} takes seat {player}.")
        case events.SeedCommitted(player) if player == HOUSE:
            return moments.HOUSE_COMMITS
        case events.SeedCommitted(player):
            return Line(f"{name(player)} commits to a secret seed.", False, "unsigned", player)
        case events.SeedRevealed(player):
            return Line(f"{name(player)} reveals that seed.", False, "unsigned", player)
        case events.DeckShuffled(algorithm, seed):
            return moments.shuffled(algorithm == CHOSEN, seed)
        case events.DeckStacked():
            return moments.STACKED_DECK
        case events.GameEnded(_, winners):
            return Line(f"The game ends, and goes to {name.listed(winners)}.")
    assert isinstance(event, events.GameAbandoned)
    awaited = "more players" if game.step == "seat" else name.listed(event.waiting_for)
    lost = "" if event.seed else ", and that it has lost its seed"
    claim = f"The house abandons the table. It says that it was waiting for {awaited}{lost}."
    return Line(claim, True, "claim")
