"""Finding a seat at a table of the kind that a player wants."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from threecard.cards.rules import Rules
from threecard.cards.rules_file import AnyRules, load_rules
from threecard.client.api import Client
from threecard.errors import BadInput, Conflict, ThreecardError
from threecard.games import plans
from threecard.games.table.settings import PLAYS
from threecard.games.views import StoredGame
from threecard.results import GameSummary
from threecard.text import listed, quoted

Settings = Mapping[str, Any]
# From a table, its invitation, and whether this player opened it. Conflict if it will not do.
TakeSeat = Callable[[int, str | None, bool], None]

ANY_PLAY = "any"

_TABLES_TO_OPEN = 5
_MOST_TABLES_TO_LOOK_AT = 5000
_SHOWN_AS = {"rounds": "planned_rounds", "chips": "starting_chips"}


def read_settings(settings: Settings, client: Client) -> dict[str, Any]:
    """The settings as the server will store them, so that its table can be held to them."""
    wanted = {key: value for key, value in settings.items() if value is not None}
    if wanted.get("play", ANY_PLAY) not in (*PLAYS, ANY_PLAY):
        raise BadInput(f"play must be {listed(PLAYS, 'or')}, not {quoted(wanted['play'])}.", "play")
    if "rules" in wanted:
        # Rules are compared in full, since anyone can give theirs a preset's name.
        wanted["rules"] = load_rules(msgspec.to_builtins(_rules_meant(wanted["rules"], client)))
    return wanted


def _rules_meant(given: AnyRules, client: Client) -> Rules:
    """A name that is no preset's or file's may be one of the operator's own."""
    try:
        return load_rules(given)
    except BadInput:
        if isinstance(given, str) and not os.path.exists(given):
            with suppress(ThreecardError):
                for rules in client.rules():
                    if rules.name.casefold() == given.casefold():
                        return rules
        raise


def unmet(wanted: Settings, table: StoredGame) -> list[str]:
    """The settings in which a table differs from those wanted."""
    wanted = {key: value for key, value in wanted.items() if (key, value) != ("play", ANY_PLAY)}
    if wanted.get("rounds") == "deck":
        shape = table.play, table.rules, table.players, table.hand_size, table.decks, table.jokers
        wanted["rounds"] = plans.plan_for(plans.Settings(*shape, rounds=None)).setup.rounds
    if "rules" in wanted:  # A server does not keep a visitor's name for them.
        wanted["rules"] = msgspec.structs.replace(wanted["rules"], name=table.rules.name)
    return [
        key
        for key, value in wanted.items()
        if getattr(table, _SHOWN_AS.get(key, key), None) != value
    ]


def find_seat(client: Client, name: str, wanted: Settings, take_seat: TakeSeat) -> None:
    """Sit at the oldest open table that fits, else at a new one."""
    if _sit_at_open_table(client, name, wanted, take_seat):
        return
    for _ in range(_TABLES_TO_OPEN):
        opened = client.open_table(**wanted)
        # Two who arrive together each open a table, and then both choose the older.
        if _sit_at_open_table(client, name, wanted, take_seat):
            return
        with suppress(Conflict):
            take_seat(opened.game, opened.invitation, True)
            return
    raise Conflict("Others took the seats at each table that was opened. Try again.")


def _sit_at_open_table(client: Client, name: str, wanted: Settings, take_seat: TakeSeat) -> bool:
    if wanted.get("invite_only"):
        return False
    tables = islice(client.all_games(status="open", play=wanted["play"]), _MOST_TABLES_TO_LOOK_AT)
    for game_id in sorted(table.game for table in tables if _may_fit(table, name, wanted)):
        with suppress(Conflict):
            take_seat(game_id, None, False)
            return True
    return False


def _may_fit(table: GameSummary, name: str, wanted: Settings) -> bool:
    """As far as a list can tell, which saves a request for each table that cannot."""
    return (
        (table.seated or 0) < table.players
        and not table.invite_only
        and name not in table.names
        and wanted.get("players", table.players) == table.players
        and ("rules" not in wanted or table.rules in (wanted["rules"].name, "custom"))
    )
