"""The command that plays bots against each other."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from threecard.cli import options
from threecard.cli.output import progress_bar, say_json, say_table
from threecard.errors import BadInput, ThreecardError

if TYPE_CHECKING:
    from threecard.games.table.bots import Decide

_SHIPPED = "threecard:sensible_bot"


@click.command()
@click.argument("bots", metavar="MODULE:FUNCTION...", nargs=-1, required=True)
@click.option(
    "--play",
    metavar="PLAY",
    type=options.play_name,
    default="teen-patti",
    help="teen-patti, brag or three-card-poker. Default: teen-patti.",
)
@click.option("--rounds", default=10_000, show_default=True, help="Rounds that each bot plays.")
@click.option("--seed", default="0", metavar="N", help="The same seed gives the same result.")
@options.play_rules_option
@click.option("--hand-size", default=3, show_default=True, help="Cards in a hand.")
@options.decks_option
@options.jokers_option
@options.chips_option
@options.boot_option
@options.pot_limit_option
@options.json_option
def simulate(bots: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Play bots against each other, with no server.

    Each is a function in a module, which may be in this folder. One that is
    alone in a pot game meets the shipped bot, threecard:sensible_bot. It
    prints the chips that each gains in a round, and their standard error.

    \b
    Example:
      threecard simulate mybot:decide
      threecard simulate mybot:bold mybot:shy --play brag --rounds 100000
    """
    from threecard import simulation

    if len(bots) == 1 and settings["play"] != "three-card-poker":
        bots += (_SHIPPED,)
    sys.path.insert(0, os.getcwd())
    named = {}
    for place, bot in enumerate(bots):
        copies = bots[: place + 1].count(bot)
        named[f"{bot} ({copies})" if copies > 1 else bot] = _load(bot)
    with progress_bar("Playing") as progress:
        try:
            results = simulation.simulate(named, progress=progress, **settings)
        except Exception as error:
            if isinstance(error, ThreecardError) or not hasattr(error, "__notes__"):
                raise
            raise BadInput(f"{_described(error)} {error.__notes__[-1]}") from None
    if as_json:
        say_json(results)
        return
    rows = (
        (n, f"{each.mean:+.3f}", f"{each.error:.3f}", each.rounds) for n, each in results.items()
    )
    say_table(("bot", "mean", "error", "rounds"), rows)


def _load(bot: str) -> "Decide":
    from pkgutil import resolve_name

    from threecard.text import quoted

    module, _, function = bot.rpartition(":")
    if not (module and function) or any(mark in module for mark in "/\\"):
        raise BadInput(f"{quoted(bot)} must look like mybot:decide, for decide() in ./mybot.py.")
    try:
        decide: Decide = resolve_name(f"{module.removesuffix('.py')}:{function}")
    except Exception as error:
        raise BadInput(f"The bot {quoted(bot)} cannot be loaded. {_described(error)}") from None
    if not callable(decide):
        raise BadInput(f"The bot {quoted(bot)} is not a function.")
    return decide


def _described(error: Exception) -> str:
    """With its place, if that is in the user's own folder."""
    from traceback import extract_tb

    from threecard.text import excerpt

    own = [
        each for each in extract_tb(error.__traceback__) if each.filename.startswith(os.getcwd())
    ]
    place = f", at line {own[-1].lineno} of {os.path.relpath(own[-1].filename)}" if own else ""
    return excerpt(f"{type(error).__name__}: {error}{place}.", 400)
