"""How a game of format 2 begins, and how the house's bots play one out."""

from collections.abc import Iterator, Sequence
from typing import Any

from threecard.cards import limits
from threecard.cards.card import check_supply, fresh_deck
from threecard.cards.dealer_pays import PAYS
from threecard.cards.rules import PRESETS
from threecard.cards.shuffles import CHOSEN, chosen_shuffle, commitment_to
from threecard.errors import BadInput
from threecard.games.events import HOUSE, Event, encode
from threecard.games.game import STACKED, Hands
from threecard.games.plans import Plan, Randomness, Settings, StartedGame
from threecard.games.table import events
from threecard.games.table.bots import sensible_action, sensible_wager
from threecard.games.table.game import TableGame
from threecard.games.table.responses import check_name, sideshow_outcome
from threecard.games.table.settings import (
    MAX_CHIPS,
    TABLE_SETTINGS,
    cards_per_round,
    check_settings,
    play_named,
)
from threecard.games.views import SeatView
from threecard.ledger.texts import SaltedText, text_hash

_CHIPS, _BOOT, _BOOTS_IN_A_POT = 1000, 10, 64


class TablePlan(Plan):
    setup: events.GameStarted

    def __init__(self, settings: Settings) -> None:
        name = "showdown" if settings.play is None else settings.play
        play = play_named(name)
        self.cards_per_round = cards_per_round(play, settings.players, settings.hand_size)
        limits.check_pack(settings.decks, settings.jokers)
        supply = settings.cards or len(fresh_deck(settings.decks, settings.jokers))
        rounds = (
            max(supply // self.cards_per_round, 1) if settings.rounds is None else settings.rounds
        )
        boot = _BOOT if settings.boot is None else settings.boot
        limits.check_number(boot, range(1, MAX_CHIPS + 1), "boot")
        usual = {"chips": _CHIPS, "boot": boot, "pot_limit": _BOOTS_IN_A_POT * boot, "pays": PAYS}
        extra: dict[str, Any] = {field: usual[field] for field in play.SETTINGS}
        for field in ("chips", "boot", "pot_limit"):
            if (value := getattr(settings, field)) is not None:
                extra[field] = value
        if settings.timeout is not None:
            extra |= {field: getattr(settings, field) for field in TABLE_SETTINGS}
        self.setup = events.GameStarted(
            play=name,
            players=settings.players,
            hand_size=settings.hand_size,
            decks=settings.decks,
            jokers=settings.jokers,
            rounds=rounds,
            reshuffle=True,
            table=settings.timeout is not None,
            rules=settings.rules or PRESETS[play.RULES],
            **extra,
        )
        check_settings(self.setup)
        self.shuffles_per_game = rounds

    def open_table(self, origin: str, house_seed: str) -> StartedGame:
        game = TableGame(self.setup, origin)
        committed = game.make(events.SeedCommitted(HOUSE, 1, commitment_to(house_seed)))
        return StartedGame(game, encode([self.setup, *committed]))

    def play_out(self, names: Sequence[str], randomness: Randomness) -> StartedGame:
        game, texts = TableGame(self.setup), []
        made: list[Event] = [self.setup]
        for player in range(1, self.setup.players + 1):
            digest = None
            if names:
                check_name(names[player - 1], names[: player - 1], "players")
                text = SaltedText(
                    game.version + 1, "name", next(randomness.salts), names[player - 1]
                )
                texts.append(text)
                digest = text_hash(text.salt, text.text)
            made += game.make(events.PlayerJoined(player, digest, bot=True))
        game.attach(texts)
        check_supply(randomness.cards, self.setup.decks, self.setup.jokers)
        stacked = iter(randomness.cards)
        while game.status == "open":
            while game.due == "wager":
                seat = game.able[len(game.wagers)]
                wager = sensible_wager(seat.chips)
                made += game.make(events.WagerPlaced(seat.player, game.number, *wager))
            deck, cards = _next_deck(game, randomness, stacked)
            hands = game.hands_from(cards)
            while game.due != "deck":
                made += game.make(_next_move(game, hands))
            made += game.make(deck)
        return StartedGame(game, encode(made), texts)


def _next_deck(
    game: TableGame, randomness: Randomness, stacked: Iterator[str]
) -> tuple[Event, list[str]]:
    if randomness.algorithm == STACKED:
        cards = [card for _, card in zip(range(game.cards_needed), stacked, strict=False)]
        if len(cards) < game.cards_needed:
            raise BadInput(
                f"The deck is too short: round {game.number} needs {game.cards_needed} cards, "
                f"and has {len(cards)}.",
                "deck",
            )
        return events.DeckStacked(tuple(cards)), cards
    deck = events.DeckShuffled(randomness.algorithm, next(randomness.seeds))
    if randomness.algorithm == CHOSEN:
        return deck, chosen_shuffle(game.fresh, int(deck.seed))
    return deck, game.shuffled_with(deck.seed)


def _next_move(game: TableGame, hands: Hands) -> Event:
    if game.due == "loser":
        return sideshow_outcome(game, hands)
    played = game.round
    assert played and played.to_act
    player = played.to_act
    hand = list(hands[player]) if player in played.seen else None
    seen = game.situation(SeatView(player=player, hand=hand))
    action = sensible_action(seen)
    turn = 0 if action == "look" else played.turn
    return events.PlayerActed(player, game.number, turn, action, seen.options[action])
