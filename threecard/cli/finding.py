"""Commands that find games and list what is in them."""

import sys
from collections.abc import Callable
from datetime import UTC, tzinfo
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from threecard.cli import options, output
from threecard.text import listed, quoted

if TYPE_CHECKING:
    from threecard.house.house import House
    from threecard.results import GameSummary, PlayedHand

_HANDS_IN_A_TABLE = 40
_FILTERS = (
    click.option("--search", metavar="TEXT", help="Part of a player's name, in any case."),
    click.option("--player", metavar="NAME", help="A player's whole name, exactly."),
    click.option("--since", metavar="WHEN", help="From this date or time, such as 24h or friday."),
    click.option("--until", metavar="WHEN", help="Up to and including this date or time."),
    click.option(
        "--status", type=click.Choice(["open", "ended", "abandoned", "voided"]), help="Only these."
    ),
    click.option(
        "--play",
        metavar="PLAY",
        type=options.play_name,
        default="any",
        help="Only games of this play, or `none`.",
    ),
    click.option(
        "--before", metavar="ID", type=int, help="Go on after this game, for the next page."
    ),
)


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


def _zone_for(as_csv: bool) -> tzinfo | None:
    """CSV is for programs, so it is in UTC unless a zone is asked for."""
    return options.chosen_zone() or (UTC if as_csv else None)


def _suggest(house: "House", player: str | None) -> None:

    if player is not None and (names := house.near_names(player)):
        meant = listed(map(quoted, names), "or")
        click.echo(f"No player is named {quoted(player)}. Did you mean {meant}?", err=True)


@click.command()
@_filter_options
@click.option("--limit", default=20, show_default=True, help="At most this many games.")
@options.tz_option
@options.json_option
@options.csv_option
@options.db_option
def games(as_json: bool, as_csv: bool, limit: int, **filters: Any) -> None:
    """Find games, newest first.

    --since and --until go by when a game started.

    \b
    Example:
      threecard games --search ann --since 2026-01-31 --until "2026-02-01 09:30"
    """
    from threecard.dates import shown_in
    from threecard.games.narration.results import champions

    output.require_one_format(as_json, as_csv)
    house, zone = options.open_house(), _zone_for(as_csv)
    filters |= options.period_in_chosen_zone(filters["since"], filters["until"])
    found = house.games(limit=limit, **filters)
    headings = [
        "game",
        "started",
        "status",
        "rules",
        "deck",
        "players",
        "rounds",
        "winners",
        "play",
    ]
    rows = [
        (
            str(game.game),
            shown_in(zone, game.started),
            game.status,
            game.rules,
            game.deck,
            (", ".join(game.names) or game.seated) if as_csv else _players(game),
            game.rounds_played,
            ", ".join(
                _name_in(game, seat) for seat in champions(game.play, game.winners, game.results)
            ),
            game.play or "",
        )
        for game in found
    ]
    if as_json:
        output.say_json(found)
    elif as_csv:
        output.say_csv(headings, rows)
    elif found:
        output.say_table(headings, rows)
    else:
        output.say("No game matches.")
    if not found:
        _suggest(house, filters["player"])
        return
    filters["before"] = found[-1].game
    if len(found) == limit and house.games(limit=1, **filters):
        click.echo(f"There are more: add --before {found[-1].game}, or raise --limit.", err=True)


def _name_in(game: "GameSummary", seat: int) -> str:
    from threecard.games.read_models import unnamed

    return game.names[seat - 1] if seat <= len(game.names) else unnamed(seat)


def _players(game: "GameSummary") -> str:
    if game.deck != "table":
        return ", ".join(game.names) or str(game.players)
    taken = f" ({game.seated} of {game.players} seats)" * (game.status == "open")
    return (", ".join(game.names) or "no one") + taken


@click.command()
@_filter_options
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help=f"At most this many hands. Default: {_HANDS_IN_A_TABLE}, or all with --csv or --json.",
)
@options.tz_option
@options.json_option
@options.csv_option
@options.db_option
def hands(as_json: bool, as_csv: bool, limit: int | None, **filters: Any) -> None:
    """List hands, one to a row, newest game first.

    Given a name, it lists only that player's. --since and --until go by when a
    round was scored. `chips` is what the hand gained or lost.

    \b
    Example:
      threecard hands --search ann --since "last friday" --csv
    """
    from msgspec.structs import fields, replace

    from threecard.dates import shown_in
    from threecard.results import PlayedHand

    output.require_one_format(as_json, as_csv)
    house, zone = options.open_house(), _zone_for(as_csv)
    every = house.hands(
        **filters | options.period_in_chosen_zone(filters["since"], filters["until"])
    )
    if limit is None and not (as_json or as_csv):
        limit = _HANDS_IN_A_TABLE
    first = list(islice(every, 1))
    found = islice(chain(first, every), limit and min(limit, sys.maxsize))
    headings = [field.name for field in fields(PlayedHand)]
    rows = (_cells(replace(hand, time=shown_in(zone, hand.time))) for hand in found)
    if as_json:
        output.say_json_list(found)
    elif as_csv:
        output.say_csv(headings, rows)
    elif table := list(rows):
        for row in table:  # For people, the hand in words takes its category's place.
            row[headings.index("category")], row[-1] = row[-1], ""
        used = [at for at in range(len(headings)) if any(row[at] != "" for row in table)]
        output.say_table([headings[at] for at in used], ([r[at] for at in used] for r in table))
    else:
        output.say("No hand matches.")
    if not first:
        _suggest(house, filters["player"])
    elif next(every, None):
        click.echo("There are more: raise --limit, or use --csv without it for all.", err=True)


def _cells(hand: "PlayedHand") -> list[object]:
    return [
        *(hand.time, str(hand.game), str(hand.round), hand.player, " ".join(hand.cards or ())),
        *(hand.category or "", hand.outcome, "" if hand.chips is None else hand.chips, hand.seat),
        *(hand.play or "", hand.status, " ".join(hand.dealer or ()), hand.words),
    ]


@click.command()
@options.game_argument
@options.tz_option
@options.json_option
@options.db_option
def events(game_id: int, as_json: bool) -> None:
    """List a game's events.

    \b
    Example:
      threecard events 1
    """
    from threecard.dates import shown_in
    from threecard.ledger.files import data_text

    zone = options.chosen_zone()
    lines = options.open_house().events(game_id)
    if as_json:
        output.say_json(lines)
    else:
        rows = (
            (str(e.seq), shown_in(zone, e.at), e.hash[:12], e.type, data_text(e)) for e in lines
        )
        output.say_table(["seq", "at", "hash", "type", "data"], rows)
