"""Commands that follow a log from outside: its feed, and a mirror."""

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from threecard.cli import options
from threecard.errors import BadInput, Unavailable
from threecard.text import counted, printable

if TYPE_CHECKING:
    from threecard.audit.verdict import Verdict

_SECONDS_BETWEEN_PASSES = 1


@click.command()
@click.argument("url", required=False)
@click.option(
    "--from",
    "start",
    type=click.IntRange(0),
    default=0,
    metavar="LEAF",
    help="The first leaf. Default: 0.",
)
@click.option(
    "--previous", metavar="HASH", help="The hash that the entry before it must still have."
)
@click.option("--follow", is_flag=True, help="Wait for new appends, for ever.")
@options.db_option
def feed(url: str | None, start: int, previous: str | None, follow: bool) -> None:
    """Print every append in log order, as JSON Lines.

    It reads the server at URL, which may be a club's link, or else the store. It checks no game.

    \b
    Example:
      threecard feed --from 1
    """
    import msgspec

    from threecard.cli import output

    if url is None:
        entries = options.open_house().feed(start, previous=previous, follow=follow)
    elif options.chosen_db():
        raise BadInput("Give a URL or --db, not both.")
    elif os.path.isfile(url):
        raise BadInput(f"{printable(url)} is a file, not a URL. Name a store with --db.")
    else:
        from threecard.client.api import Client

        client = click.get_current_context().with_resource(Client(url))
        entries = client.feed(start, previous=previous, follow=follow)
    with output.until_the_reader_leaves():
        for entry in entries:
            sys.stdout.buffer.write(msgspec.json.encode(entry) + b"\n")
            if follow:
                sys.stdout.buffer.flush()


@click.command()
@click.argument("url")
@options.key_option
@options.policy_option
@click.option("--follow", is_flag=True, help="Go on for ever, and wait out the server's outages.")
@click.option(
    "--evidence",
    metavar="FOLDER",
    type=options.FILE,
    default=".",
    help="Where to save evidence of a failed check. Default: here.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each pass's verdict on one line.")
@options.db_option
def mirror(url: str, follow: bool, as_json: bool, **settings: Any) -> None:
    """Keep a checked copy of a server's log.

    It replays what is new, holds it to the server's signed checkpoint, and only
    then stores it. On a fork, a rollback or an illegal game it stores nothing,
    saves evidence for `threecard verify`, and exits 1. For a private house, URL is
    an auditor's link.

    \b
    Example:
      threecard mirror https://cards.example.org --key house.key --db copy.db
    """
    from threecard.cli import output
    from threecard.client.api import Client

    house = options.open_house()
    with Client(url) as client:
        with output.progress_bar("Mirroring") as progress:
            verdict = house.mirror(client, progress=progress, **settings)
        _report(verdict, as_json)
        if follow:
            _keep_up(lambda: house.mirror(client, **settings), as_json)


def _keep_up(one_pass: Callable[[], "Verdict"], as_json: bool) -> None:
    complaint = ""
    while True:
        time.sleep(_SECONDS_BETWEEN_PASSES)
        try:
            verdict = one_pass()
        except Unavailable as error:
            if str(error) != complaint:
                complaint = str(error)
                print(f"Warning: {complaint} The mirror will try again.", file=sys.stderr)
            continue
        if verdict.events or complaint or not verdict.ok:
            _report(verdict, as_json)
        complaint = ""


def _report(verdict: "Verdict", as_json: bool) -> None:
    import msgspec

    from threecard.cli import output, verdicts

    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(verdict) + b"\n")
    elif verdict.ok:
        news = f"{counted(verdict.games, 'new game')}, {counted(verdict.events, 'new event')}"
        size = counted(verdict.size, "leaf", "leaves")
        output.say(f"{output.styled('OK', 'green')}: {news}. The copy has {size}, all signed.")
        output.say(*(f"Note: {caveat}" for caveat in verdict.caveats))
    else:
        verdicts.say_lead(verdict.findings)
        verdicts.say_outcome("the server's log", verdict, verbose=True)
    sys.stdout.flush()
    if not verdict.ok:
        print("Nothing was stored.", file=sys.stderr)
        sys.exit(verdict.exit_code)
