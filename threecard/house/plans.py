"""From a request for games to their settings and decks, checked before anything is stored."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Literal, NamedTuple, TypedDict

from threecard.cards.card import Cards, read_cards
from threecard.cards.deck import SEED_OR_CARDS
from threecard.cards.limits import check_number, clean_text, read_players
from threecard.cards.rules_file import AnyRules, load_rules
from threecard.cards.shuffles import CHOSEN, MAX_CHOSEN_SEED, SECRET, read_chosen_seed, secret_seed
from threecard.errors import BadInput
from threecard.games.game import STACKED
from threecard.games.plans import Plan, Randomness, Settings, StartedGame, plan_for
from threecard.ledger.texts import SALT_BYTES
from threecard.text import quoted

_SALTS = iter(partial(os.urandom, SALT_BYTES), None)


class GameSettings(TypedDict, total=False):
    """A game's settings, named as the flags of `new-game` are."""

    seed: int | str | None
    deck: Cards | None
    play: str | None
    rules: AnyRules | None
    players: int | Sequence[str]
    hand_size: int
    decks: int
    jokers: int
    rounds: int | Literal["deck"]
    reshuffle: bool
    chips: int | None
    boot: int | None
    pot_limit: int | None


class TableTerms(NamedTuple):
    timeout: int | None
    wait: int | None = None
    invite_only: bool = False
    deal_timeout: int | None = None
    disclose: str | None = None
    rebuys: bool | None = None


class Run(NamedTuple):
    """Games to be played one after another."""

    plan: Plan
    names: tuple[str, ...]
    source: tuple[str, ...] | int | None  # An exact deck, the first chosen seed, or secret seeds.

    def _randomness(self, games_before: int) -> Randomness:
        if isinstance(self.source, tuple):
            return Randomness(STACKED, iter(()), self.source, _SALTS)
        if self.source is None:
            return Randomness(SECRET, iter(secret_seed, None), (), _SALTS)
        first = self.source + games_before * self.plan.shuffles_per_game
        return Randomness(CHOSEN, map(str, count(first)), (), _SALTS)

    def play(self, games_before: int = 0) -> StartedGame:
        """One game, in memory."""
        return self.plan.play_out(self.names, self._randomness(games_before))


def plan_games(
    games: int = 1,
    table: TableTerms = TableTerms(None),  # noqa: B008 (it cannot change)
    /,
    *,
    seed: int | str | None = None,
    deck: Cards | None = None,
    play: str | None = None,
    rules: AnyRules | None = None,
    players: int | Sequence[str] = 2,
    hand_size: int = 3,
    decks: int = 1,
    jokers: int = 0,
    rounds: int | Literal["deck"] = 1,
    reshuffle: bool = False,
    chips: int | None = None,
    boot: int | None = None,
    pot_limit: int | None = None,
) -> Run:
    check_number(games, range(1, 10**9 + 1), "count")
    if seed is not None and deck is not None:
        raise BadInput(SEED_OR_CARDS, "seed")
    if type(reshuffle) is not bool:
        raise BadInput(f"reshuffle must be True or False, not {quoted(reshuffle)}.", "reshuffle")
    if rounds is None:
        check_number(rounds, range(1, 10_001), "rounds")
    seats, names = _read_seats(players, play)
    cards = None if deck is None else tuple(read_cards(deck))
    settings = Settings(
        play,
        None if rules is None else load_rules(rules),
        seats,
        hand_size,
        decks,
        jokers,
        None if rounds == "deck" else rounds,
        reshuffle,
        None if cards is None else len(cards),
        chips,
        boot,
        pot_limit,
        *table,
    )
    plan = plan_for(settings)
    if seed is None:
        return Run(plan, names, cards)
    first = read_chosen_seed(seed)
    if first + (shuffles := games * plan.shuffles_per_game) - 1 > MAX_CHOSEN_SEED:
        raise BadInput(
            f"{shuffles:,} consecutive seeds from this one would pass 2^256 - 1.", "seed"
        )
    return Run(plan, names, first)


def _read_seats(players: int | Sequence[str], play: str | None) -> tuple[int, tuple[str, ...]]:
    """A play has its own limits on their number, and may need only one."""
    if play is not None and type(players) is int:
        return players, ()
    if play is not None and isinstance(players, list | tuple) and len(players) == 1:
        return 1, (clean_text(players[0], "players"),)
    return read_players(players)
