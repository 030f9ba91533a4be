"""How a new game begins: from the settings that were asked for to its first append."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from threecard.cards import limits
from threecard.cards.card import check_supply, fresh_deck
from threecard.cards.dealer_pays import PAYS
from threecard.cards.rules import PRESETS, Rules
from threecard.cards.showdown import Layout
from threecard.cards.shuffles import CHOSEN, chosen_shuffle, commitment_to
from threecard.errors import BadInput
from threecard.games.dealt import events as dealt
from threecard.games.dealt.game import DealtGame
from threecard.games.events import HOUSE, Event, encode
from threecard.games.game import STACKED, Game, Hands
from threecard.games.table import events as table
from threecard.games.table.bots import sensible_action, sensible_wager
from threecard.games.table.game import TableGame
from threecard.games.table.responses import check_name, sideshow_outcome
from threecard.games.table.settings import (
    MAX_CHIPS,
    cards_per_round,
    check_settings,
    optional_settings,
    play_named,
)
from threecard.ledger.records import Entry
from threecard.ledger.texts import SaltedText, text_hash

_CHIPS, _BOOT, _BOOTS_IN_A_POT = 1000, 10, 64
_DEAL_TIMEOUT = 30


class Settings(NamedTuple):
    """A game's settings as they were asked for. None leaves one to the kind of game."""

    play: str | None = None
    rules: Rules | None = None
    players: int = 2
    hand_size: int = 3
    decks: int = 1
    jokers: int = 0
    rounds: int | None = 1  # None: as many as `cards`, or else a fresh deck, can fill.
    reshuffle: bool = False
    cards: int | None = None  # The length of an exact deck.
    chips: int | None = None
    boot: int | None = None
    pot_limit: int | None = None
    timeout: int | None = None  # Only a table has one.
    wait: int | None = None
    invite_only: bool = False
    deal_timeout: int | None = None
    disclose: str | None = None
    rebuys: bool | None = None


class Randomness(NamedTuple):
    """All that is left to chance in games away from a table."""

    algorithm: str  # A shuffle's name, which goes with `seeds`; or STACKED, with `cards`.
    seeds: Iterator[str]
    cards: tuple[str, ...]
    salts: Iterator[bytes]


class StartedGame(NamedTuple):
    """A game that has no number yet, with its first append."""

    game: Game
    entries: list[Entry]
    texts: Sequence[SaltedText] = ()


class DealtPlan:
    """Settings that have been checked, from which any number of dealt games can be played."""

    def __init__(self, settings: Settings) -> None:
        for field in ("chips", "boot", "pot_limit", "invite_only"):
            if getattr(settings, field) != Settings._field_defaults[field]:
                raise BadInput(f"{field}: only a game that names its play has this.", field)
        pack = settings.hand_size, settings.decks, settings.jokers
        layout, rounds = Layout(settings.players, *pack, settings.reshuffle), settings.rounds
        if rounds is None:
            cards = len(layout.fresh) if settings.cards is None else settings.cards
            rounds = max(cards // layout.cards_per_round, 1)
        limits.check_rounds(rounds, layout.cards_per_round)
        self.setup = dealt.GameStarted(
            players=settings.players,
            hand_size=settings.hand_size,
            decks=settings.decks,
            jokers=settings.jokers,
            rounds=rounds,
            reshuffle=settings.reshuffle,
            table=False,
            rules=settings.rules or PRESETS["basic"],
        )
        self.cards_per_round = layout.cards_per_round
        self.shuffles_per_game = -(-rounds // layout.rounds_per_shuffle)

    def play_out(self, names: Sequence[str], randomness: Randomness) -> StartedGame:
        game = DealtGame(self.setup)
        events: list[Event] = [self.setup]
        texts = _salted(names, randomness)
        for seat, each in enumerate(texts, 1):
            events += game.make(dealt.PlayerJoined(seat, text_hash(each.salt, each.text)))
        game.attach(texts)
        while game.status == "open":
            if randomness.algorithm == STACKED:
                events += game.make(dealt.DeckStacked(randomness.cards))
            else:
                events += game.make(
                    dealt.DeckShuffled(randomness.algorithm, next(randomness.seeds))
                )
        return StartedGame(game, encode(events), texts)


class TablePlan:
    """The same for a game with a play. Away from a table, the house's bots make its decisions."""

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
        is_table = settings.timeout is not None
        usual = {
            "chips": _CHIPS,
            "boot": boot,
            "pot_limit": _BOOTS_IN_A_POT * boot,
            "pays": PAYS,
            "disclose": "end" if is_table and "boot" in play.SETTINGS else "round",
            "deal_timeout": min(_DEAL_TIMEOUT, settings.timeout or 0),
            "rebuys": True,
            "invite_only": False,
        }
        extra: dict[str, Any] = {key: usual.get(key) for key in optional_settings(play, is_table)}
        for key in ("timeout", "wait", *usual):
            # False is ignored for a setting that does not apply to this game.
            given = getattr(settings, key, None)
            if given is not None and (key in extra or given is not False):
                extra[key] = given
        self.setup = table.GameStarted(
            play=name,
            players=settings.players,
            hand_size=settings.hand_size,
            decks=settings.decks,
            jokers=settings.jokers,
            rounds=rounds,
            reshuffle=True,
            table=is_table,
            rules=settings.rules or PRESETS[play.RULES],
            **extra,
        )
        check_settings(self.setup)
        self.shuffles_per_game = rounds

    def open_table(self, origin: str, house_seed: str) -> StartedGame:
        game = TableGame(self.setup, origin)
        committed = game.make(table.SeedCommitted(HOUSE, 1, commitment_to(house_seed)))
        return StartedGame(game, encode([self.setup, *committed]))

    def play_out(self, names: Sequence[str], randomness: Randomness) -> StartedGame:
        game, texts = TableGame(self.setup), _salted(names, randomness)
        made: list[Event] = [self.setup]
        for index, name in enumerate(names):
            check_name(name, names[:index], "players")
        hashes = (text_hash(each.salt, each.text) for each in texts)
        for player in range(1, self.setup.players + 1):
            made += game.make(table.PlayerJoined(player, next(hashes, None), bot=True))
        game.attach(texts)
        check_supply(randomness.cards, self.setup.decks, self.setup.jokers)
        stacked = iter(randomness.cards)
        while game.status == "open":
            while game.due == "wager":
                seat = game.able[len(game.wagers)]
                wager = sensible_wager(seat.chips)
                made += game.make(table.WagerPlaced(seat.player, game.number, *wager))
            deck, hands = _next_deck(game, randomness, stacked)
            while game.due != "deck":
                made += game.make(_next_move(game, hands))
            made += game.make(deck)
        return StartedGame(game, encode(made), texts)


def _salted(names: Sequence[str], randomness: Randomness) -> list[SaltedText]:
    """Away from a table, the seats join straight after the first event."""
    return [SaltedText(n, "name", next(randomness.salts), name) for n, name in enumerate(names, 2)]


def _next_deck(
    game: TableGame, randomness: Randomness, stacked: Iterator[str]
) -> tuple[Event, Hands]:
    played = game.round
    assert played
    if randomness.algorithm == STACKED:
        cards = tuple(islice(stacked, played.cards_needed))
        if len(cards) < played.cards_needed:
            raise BadInput(
                f"The deck is too short: round {game.number} needs {played.cards_needed} cards, "
                f"and has {len(cards)}.",
                "deck",
            )
        return table.DeckStacked(cards), played.hands_from(cards)
    deck = table.DeckShuffled(randomness.algorithm, next(randomness.seeds))
    if randomness.algorithm == CHOSEN:
        return deck, played.hands_from(chosen_shuffle(game.fresh, int(deck.seed)))
    return deck, game.hands_with(deck.seed)


def _next_move(game: TableGame, hands: Hands) -> Event:
    if game.due == "loser":
        return sideshow_outcome(game, hands)
    played = game.round
    assert played and played.to_act
    player = played.to_act
    hand = list(hands[player]) if player in played.seen else None
    seen = played.situation(player, hand, {})
    action = sensible_action(seen)
    turn = 0 if action == "look" else played.turn
    return table.PlayerActed(player, game.number, turn, action, seen.options[action])


Plan = DealtPlan | TablePlan


def plan_for(settings: Settings) -> Plan:
    return _plan(*settings)


# The key includes each argument's type, so that True or 3.0 is refused even after 1 or 3.
@lru_cache(maxsize=32, typed=True)
def _plan(*given: Any) -> Plan:
    settings = Settings(*given)
    is_dealt = settings.play is None and settings.timeout is None
    return DealtPlan(settings) if is_dealt else TablePlan(settings)
