"""Commands that play, close and void games."""

from typing import Any

import click

from threecard.cli import options, output
from threecard.errors import BadInput
from threecard.text import counted, read_text, split_names


def _number_or(text: str, otherwise: object) -> Any:
    try:
        return int(text)
    except ValueError:
        return otherwise


@click.command("new-game")
@click.option("--seed", metavar="N", help="Shuffle by this chosen seed, which is not secret.")
@click.option("--deck", metavar="CARDS", help='An exact deck, top first: "9C QH 9S 4D 2H 4C".')
@click.option("--deck-file", metavar="FILE", type=options.FILE, help="An exact deck in a file.")
@options.play_option
@options.play_rules_option
@click.option("--players", metavar="N|NAMES", default="2", help="4, or Ann,Bob. Default: 2.")
@click.option("--hand-size", default=3, show_default=True, help="Cards in a hand, 3-7.")
@options.decks_option
@options.jokers_option
@click.option(
    "--rounds", metavar="N|deck", default="1", help="`deck` is as many as one deck holds."
)
@click.option("--reshuffle", is_flag=True, help="Shuffle before every round.")
@options.chips_option
@options.boot_option
@options.pot_limit_option
@click.option("--count", type=int, metavar="N", help="Play N games and print a summary.")
@options.json_option
@options.db_option
def new_game(deck_file: str | None, count: int | None, as_json: bool, **settings: Any) -> None:
    """Play a game and store it.

    Without --seed, --deck or --deck-file, the deck is shuffled by a secret seed.
    With --play, bots make the decisions.

    \b
    Example:
      threecard new-game --rules brag --players Ann,Bob,Cy --rounds 5
    """
    from threecard.cli import story_layout

    seed, players, rounds = settings["seed"], settings["players"], settings["rounds"]
    if [seed, settings["deck"], deck_file].count(None) < 2:
        raise BadInput("Give only one of --seed, --deck and --deck-file.")
    if deck_file is not None:
        settings["deck"] = read_text(deck_file, "deck file")
    settings["seed"] = None if seed is None else _number_or(seed, seed)
    settings["players"] = _number_or(players, split_names(players))
    settings["rounds"] = _number_or(rounds, rounds.strip().lower())
    house = options.open_house()
    output.require_open_output()

    if count is None:
        game = house.new_game(**settings)
        with output.already_stored(f"Game {game.game}"):
            output.say_json(game) if as_json else story_layout.say_game(game)
        return
    with output.progress_bar("Playing") as progress:
        batch = house.new_games(count, progress=progress, **settings)
    decks = "random decks (secret seeds)"
    if settings["deck"] is not None:
        decks = "a chosen deck (stacked)"
    elif seed is not None:
        decks = f"chosen decks (consecutive seeds from {settings['seed']})"
    with output.already_stored(f"Games {batch.first} to {batch.last}"):
        summary = (
            f"Stored {counted(batch.games, 'game')}, {batch.first} to {batch.last}, with {decks}."
        )
        output.say_json(batch) if as_json else output.say(summary)


@click.command()
@options.game_argument
@click.option("--by", metavar="NAME", required=True, help="Who voids the game.")
@click.option("--reason", metavar="TEXT", required=True, help="Why.")
@options.json_option
@options.db_option
def void(game_id: int, by: str, reason: str, as_json: bool) -> None:
    """Append a correction that takes a game off the scoreboard.

    Nothing is erased, and a void cannot be undone.

    \b
    Example:
      threecard void 1 --by Floor --reason "Dealt to the wrong table"
    """
    output.require_open_output()
    game = options.open_house().void(game_id, by=by, reason=reason)
    with output.already_stored("The void"):
        done = f"Game {game_id} is voided. It stays in the log and leaves the scoreboard."
        output.say_json(game) if as_json else output.say(done)


@click.command()
@options.game_argument
@options.json_option
@options.db_option
def close(game_id: int, as_json: bool) -> None:
    """End a table, after the round in play.

    \b
    Example:
      threecard close 1
    """
    output.require_open_output()
    game = options.open_house().close_table(game_id)
    with output.already_stored("The closing"):
        state = f"will end after round {game.round}" if game.closing else "is closed"
        output.say_json(game) if as_json else output.say(f"Table {game_id} {state}.")
