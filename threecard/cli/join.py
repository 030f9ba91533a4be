"""The command with which a player sits down at a table."""

import re
from typing import Any

import click

from threecard.cli import options
from threecard.errors import BadInput


@click.command()
@click.argument("url")
@click.argument("game_id", metavar="[ID]", type=int, required=False)
@click.option("--name", help="Your name at the table. A club member's own link gives it.")
@click.option("--bot", is_flag=True, help="Let the bot make your decisions.")
@click.option("--invitation", metavar="TEXT", help="For a table that is by invitation.")
@click.option(
    "--key",
    metavar="KEY",
    help="The server's verifier key, or a file that holds it. "
    "Default: the one that it showed when you first played there.",
)
@options.policy_option
@click.option(
    "--receipt",
    metavar="FILE",
    type=options.FILE,
    help="Where to save the receipt. Default: receipt-ID-SEAT.jsonl.",
)
@options.play_option
@click.option("--players", type=int, metavar="N", help="Only a table with this many seats.")
@click.option("--rounds", type=int, metavar="N", help="Only a table with this many rounds.")
@click.option(
    "--rules",
    metavar="NAME|FILE",
    type=options.FILE,
    help="Only a table with these rules: a preset, the server's own, or a file.",
)
@click.option("--chips", type=int, metavar="N", help="Only a table whose seats start with these.")
@click.option("--boot", type=int, metavar="N", help="Only a table with this boot.")
@click.option("--pot-limit", type=int, metavar="N", help="Only a table with this pot limit.")
@click.option("--timeout", type=int, metavar="SECONDS", help="Only a table with turns this long.")
@click.option(
    "--invite-only", is_flag=True, default=None, help="Open a table for those whom you invite."
)
@options.json_option
def join(
    url: str,
    game_id: int | None,
    name: str | None,
    bot: bool,
    key: str | None,
    policy: str | None,
    receipt: str | None,
    as_json: bool,
    **table: Any,
) -> None:
    """Play at a table, trusting the server in nothing.

    Without an ID it sits down at an open table, or opens one: of --play, or
    else a showdown. URL may be a table's link or a club's. It asks you for each
    decision. If it is stopped, or you leave, the same command takes the same
    seat again. It exits 1, and keeps the evidence, if the server breaks the
    protocol.

    \b
    Example:
      threecard join http://127.0.0.1:8000 --name Ann
      threecard join http://127.0.0.1:8000 --name Ann --play teen-patti --rounds 20
      threecard join http://127.0.0.1:8000 7 --name Bob --bot
    """
    from urllib.parse import parse_qsl

    from threecard.cli.joined_table import JoinedTable
    from threecard.client.api import Client

    # The link that the page gives to share.
    if link := re.search(r"#/table/(\d{1,18})(?:\?(.*))?$", url.strip()):
        if game_id not in (None, int(link[1])):
            raise BadInput(f"The link is to table {link[1]}, and the ID is {game_id}. Give one.")
        game_id = int(link[1])
        table["invitation"] = table["invitation"] or dict(parse_qsl(link[2])).get("invitation")
    with Client(url) as client:
        if (name := client.member_name() if name is None else name) is None:
            raise click.UsageError("Missing option '--name'.")
        joined = JoinedTable(client, name, key, policy, receipt, bot=bot, as_json=as_json)
        joined.play(game_id, table)
