"""How a game of format 1 begins."""

from collections.abc import Sequence

from msgspec import UNSET

from threecard.cards.rules import PRESETS
from threecard.cards.showdown import Layout
from threecard.cards.shuffles import commitment_to
from threecard.errors import BadInput
from threecard.games.dealt.events import (
    DeckShuffled,
    DeckStacked,
    GameStarted,
    PlayerJoined,
    SeedCommitted,
)
from threecard.games.dealt.game import DealtGame
from threecard.games.dealt.state import prepare
from threecard.games.events import HOUSE, Event, encode
from threecard.games.game import STACKED
from threecard.games.plans import Plan, Randomness, Settings, StartedGame


class DealtPlan(Plan):
    setup: GameStarted

    def __init__(self, settings: Settings) -> None:
        for field in ("chips", "boot", "pot_limit", "invite_only"):
            if getattr(settings, field) != Settings._field_defaults[field]:
                raise BadInput(f"{field}: only a game that names its play has this.", field)
        rounds, is_table = settings.rounds, settings.timeout is not None
        if rounds is None:
            layout = Layout(
                settings.players, settings.hand_size, settings.decks, settings.jokers, False
            )
            cards = len(layout.fresh) if settings.cards is None else settings.cards
            rounds = max(cards // layout.cards_per_round, 1)
        self.setup = GameStarted(
            players=settings.players,
            hand_size=settings.hand_size,
            decks=settings.decks,
            jokers=settings.jokers,
            rounds=rounds,
            reshuffle=settings.reshuffle or is_table,
            table=is_table,
            rules=settings.rules or PRESETS["basic"],
            timeout=UNSET if settings.timeout is None else settings.timeout,
        )
        # Past its cache, which would take True or 3.0 for a number that it has seen.
        layout, _ = prepare.__wrapped__(self.setup)
        self.cards_per_round = layout.cards_per_round
        self.shuffles_per_game = -(-rounds // layout.rounds_per_shuffle)

    def play_out(self, names: Sequence[str], randomness: Randomness) -> StartedGame:
        game = DealtGame(self.setup)
        events: list[Event] = [self.setup]
        for seat, name in enumerate(names, 1):
            events += game.make(PlayerJoined(seat, name))
        while game.status == "open":
            if randomness.algorithm == STACKED:
                events += game.make(DeckStacked(randomness.cards))
            else:
                events += game.make(DeckShuffled(randomness.algorithm, next(randomness.seeds)))
        return StartedGame(game, encode(events))

    def open_table(self, origin: str, house_seed: str) -> StartedGame:
        game = DealtGame(self.setup)
        committed = game.make(SeedCommitted(HOUSE, commitment_to(house_seed)))
        return StartedGame(game, encode([self.setup, *committed]))
