"""Commands that look after the store and the shell."""

import click

from threecard.cli import options, output
from threecard.text import counted


@click.group()
@options.db_option
def db() -> None:
    """Upgrade the store, or rebuild its read models.

    \b
    Example:
      threecard db upgrade
    """


@db.command()
@options.json_option
@options.db_option
def upgrade(as_json: bool) -> None:
    """Create the store, or migrate it to this release.

    \b
    Example:
      threecard db upgrade --db restored.db
    """
    with output.progress_bar("Upgrading") as progress:
        upgraded = options.open_house().upgrade(progress=progress)
    done = f"The store is {'now' if upgraded else 'already'} up to date."
    output.say_json({"upgraded": upgraded}) if as_json else output.say(done)


@db.command()
@options.json_option
@options.db_option
def rebuild(as_json: bool) -> None:
    """Make the read models again from the events.

    Writers wait until it is done. The log itself is not touched.

    \b
    Example:
      threecard db rebuild
    """
    with output.progress_bar("Rebuilding") as progress:
        games = options.open_house().rebuild(progress=progress)
    done = f"Rebuilt the read models from {counted(games, 'game')}."
    output.say_json({"games": games}) if as_json else output.say(done)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    Example:
      eval "$(threecard completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(
        ctx.find_root().command, {}, "threecard", "_THREECARD_COMPLETE", f"{shell}_source"
    )
