"""The plays, and the limits on a game's settings."""

from msgspec import UNSET
from msgspec.structs import fields

from threecard.cards import dealer_pays, limits
from threecard.cards.card import fresh_deck
from threecard.errors import BadInput
from threecard.games.events import FORMAT
from threecard.games.table.dealer import DealerRound
from threecard.games.table.events import GameStarted
from threecard.games.table.pot import BragRound, TeenPattiRound
from threecard.games.table.showdown import ShowdownRound
from threecard.text import counted, listed, quoted

PLAYS: dict[str, type[ShowdownRound]] = {
    "showdown": ShowdownRound,
    "teen-patti": TeenPattiRound,
    "brag": BragRound,
    "three-card-poker": DealerRound,
}
ACTIONS = tuple({action: None for play in PLAYS.values() for action in play.ACTIONS})

MAX_CHIPS = 10**9
MAX_BOOTS_IN_A_POT = 1024
MAX_SEATS = 1000  # Counting those that have gone.
MAX_EVENTS = 200_000  # No round begins after this.
MAX_MISSES = 3

_OPTIONAL = [field.name for field in fields(GameStarted) if field.default is UNSET]


def play_named(name: str) -> type[ShowdownRound]:
    if name not in PLAYS:
        raise BadInput(f"play must be {listed(PLAYS, 'or')}, not {quoted(name)}.", "play")
    return PLAYS[name]


def cards_per_round(play: type[ShowdownRound], players: int, hand_size: int) -> int:
    limits.check_number(players, play.PLAYERS, "players")
    limits.check_number(hand_size, limits.HAND_SIZES, "hand_size")
    return (players + play.HAS_DEALER) * hand_size


def optional_settings(play: type[ShowdownRound], table: bool, format: int = FORMAT) -> list[str]:
    """The keys that such a game's GameStarted has, of those that only some games have."""
    keys = [*play.SETTINGS, *(("timeout", "wait", "invite_only") if table else ())]
    if format >= 3:
        keys.append("disclose")
        if table:
            keys += ("deal_timeout", "rebuys") if "chips" in keys else ("deal_timeout",)
    return keys


def check_settings(setup: GameStarted) -> None:
    play = play_named(setup.play)
    if setup.format not in (2, FORMAT):
        raise BadInput(f"A game with a play has format 2 or {FORMAT}.", "format")
    _check_cards(setup, cards_per_round(play, setup.players, setup.hand_size))
    due = optional_settings(play, setup.table, setup.format)
    for field in _OPTIONAL:
        if (getattr(setup, field) is UNSET) == (field in due):
            where = "a table" if setup.table else "a game"
            has = "needs" if field in due else "has no"
            raise BadInput(f"{field}: {where} of {setup.play} {has} {field}.", field)
    for field in ("timeout", "deal_timeout", "wait"):
        if field in due:
            limits.check_number(getattr(setup, field), limits.TIMEOUTS, field)
    if setup.disclose not in (UNSET, "round", "end"):
        message = f'disclose must be "round" or "end", not {quoted(setup.disclose)}.'
        raise BadInput(message, "disclose")
    if setup.disclose == "end" and not (setup.table and setup.boot is not UNSET):
        message = 'disclose: only a table of teen-patti or brag has hands to seal. Use "round".'
        raise BadInput(message, "disclose")
    if setup.boot is not UNSET:
        limits.check_number(setup.boot, range(1, MAX_CHIPS + 1), "boot")
        most = MAX_BOOTS_IN_A_POT * setup.boot
        limits.check_number(setup.pot_limit, range(1, most + 1), "pot_limit")
    if setup.chips is not UNSET:
        limits.check_number(setup.chips, range(play.price(setup), MAX_CHIPS + 1), "chips")
    if play.HAS_DEALER:
        fixed = {"rules": dealer_pays.RULES, "pays": dealer_pays.PAYS, "hand_size": 3, "jokers": 0}
        for field, value in fixed.items():
            if getattr(setup, field) != value:
                raise BadInput(f"{field}: {setup.play} is played only with its own.", field)


def _check_cards(setup: GameStarted, cards: int) -> None:
    limits.check_pack(setup.decks, setup.jokers)
    if cards > (supply := len(fresh_deck(setup.decks, setup.jokers))):
        raise BadInput(
            f"{setup.players} players need {cards} cards, and there are {supply} in "
            f"{counted(setup.decks, 'deck')}. Seat fewer players or add decks.",
            "players",
        )
    if setup.table and setup.format >= 3:  # MAX_EVENTS bounds what a table really deals.
        limits.check_number(setup.rounds, limits.ROUNDS, "rounds")
    else:
        limits.check_rounds(setup.rounds, cards)
    if not setup.reshuffle:
        raise BadInput("Each round has its own deck.", "reshuffle")
