"""Commands that write and read the log's files: checkpoints, keys, receipts and exports."""

import sys
from typing import Any

import click

from threecard.cli import options

_gather_option = click.option(
    "--policy",
    metavar="FILE",
    type=options.FILE,
    help="A policy whose witnesses are asked to cosign. A quorum of them must.",
)


@click.command()
@click.option(
    "--start-over",
    is_flag=True,
    help="Accept a restored or replaced store. Tables that were open in it are ended.",
)
@_gather_option
@options.output_option
@options.db_option
def checkpoint(start_over: bool, policy: str | None, output: str | None) -> None:
    """Print a signed checkpoint of the log.

    Keep it where the log's owner cannot change it. The signing key's file is
    THREECARD_KEY, else in your data folder, and is made when a log is first signed.

    \b
    Example:
      threecard checkpoint -o monday.checkpoint
    """
    from threecard.cli.output import say_file

    say_file(options.open_house().checkpoint(start_over=start_over, policy=policy).encode(), output)


@click.command()
@click.option(
    "--change",
    is_flag=True,
    help="Sign this log from now on with the key in THREECARD_KEY, which is made if need be.",
)
@click.option(
    "--lost",
    is_flag=True,
    help="With --change: the old key is gone, so give up the cards that it sealed at open tables.",
)
@options.output_option
@options.db_option
def key(change: bool, lost: bool, output: str | None) -> None:
    """Print the verifier key, for others to check signatures with.

    \b
    Example:
      threecard key -o house.key
    """
    from threecard.cli.output import say_file

    if lost and not change:
        raise click.UsageError("--lost goes with --change.")
    house = options.open_house()
    say_file(f"{house.change_key(lost=lost) if change else house.key()}\n".encode(), output)


@click.command()
@options.game_argument
@_gather_option
@options.output_option
@options.db_option
def receipt(game_id: int, policy: str | None, output: str | None) -> None:
    """Print a file with which one game can be checked offline.

    \b
    Example:
      threecard receipt 1 -o receipt.jsonl
    """
    from threecard.cli.output import say_file

    say_file(options.open_house().receipt(game_id, policy=policy), output)


@click.command()
@options.output_option
def verifier(output: str | None) -> None:
    """Print a web page that checks receipts offline.

    It is one file, which needs only a browser. Anyone may host it.

    \b
    Example:
      threecard verifier -o verify.html
    """
    from threecard.cli.output import say_file
    from threecard.server.packing import verifier_page

    say_file(verifier_page(), output)


@click.command()
@options.output_option
@options.db_option
def export(output: str | None) -> None:
    """Write the whole log as JSON Lines.

    \b
    Example:
      threecard export -o backup.jsonl
    """
    from threecard.cli.output import progress_bar
    from threecard.text import counted, printable

    target = sys.stdout.buffer if output is None or output == "-" else output
    with progress_bar("Exporting") as progress:
        events = options.open_house().export(target, progress=progress)
    if isinstance(target, str):
        print(f"Exported {counted(events, 'event')} to {printable(target)}.", file=sys.stderr)


@click.command("import")
@click.argument("file", type=options.FILE)
@options.checkpoint_option
@options.key_option
@options.policy_option
@options.json_option
@options.db_option
def import_(file: str, as_json: bool, **anchors: Any) -> None:
    """Verify an export and load it into an empty store.

    It stores all of it or nothing. A FILE of - is standard input.

    \b
    Example:
      threecard import backup.jsonl --db restored.db
    """
    from threecard.cli import output, verdicts

    source = sys.stdin.buffer if file == "-" else file
    output.require_open_output()
    with output.progress_bar("Importing") as progress:
        house = options.open_house()
        verdict = house.import_log(source, progress=progress, **anchors)
    if not verdict.ok:
        print("Nothing was imported.", file=sys.stderr)
        verdicts.finish_with(verdict, as_json, verbose=True)
    with output.already_stored("The log"):
        verdicts.finish_with(verdict, as_json, verbose=False)
        if not as_json:
            output.say(f"Imported {verdict.origin}, with root {verdict.root}.")
            if verdict.open_tables:
                output.say(
                    "The open tables have lost their seeds; `threecard serve` abandons them."
                )
