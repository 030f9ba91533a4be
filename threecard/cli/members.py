"""The host's commands: a club's members, its links and its standings."""

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from threecard.cli import options

if TYPE_CHECKING:
    from threecard.house.club import Club

_KINDS = {"invitation": "join", "host": "host", "auditor": "auditor"}
_TITLES = {
    "join": "The invitation, for your guests:",
    "host": "The host's link, for you alone:",
    "auditor": "The auditor's link, which only reads:",
}


def say_link(title: str, link: str, with_code: bool = False) -> None:
    click.echo(f"\n{title}\n  {link}")
    if with_code:
        import segno

        drawing = io.StringIO()
        segno.make(link, micro=False).terminal(drawing, border=2, compact=True)
        for line in drawing.getvalue().splitlines():
            # In its own colours, since a camera may not read one that a theme has inverted.
            click.echo(f"  {click.style(line, fg='bright_white', bg='black')}")


def say_club_links(club: "Club", kinds: Iterable[str]) -> None:
    from threecard.house.club import link_to

    address = club.address()
    for kind in kinds:
        say_link(_TITLES[kind], link_to(address, kind, club.club_link(kind)), kind == "join")


@click.group(invoke_without_command=True)
@options.json_option
@options.db_option
def members(as_json: bool) -> None:
    """List and manage a private house's members.

    \b
    Example:
      threecard members
      threecard members reissue Ann
    """
    from threecard.cli import output

    if click.get_current_context().invoked_subcommand:
        return
    everyone = options.open_house().club.members()
    if as_json:
        output.say_json(everyone)
        return
    rows = [
        (
            each.name,
            "removed" if each.removed else "host" if each.host else "member",
            each.devices,
            " ".join(each.waiting),
        )
        for each in everyone
    ]
    output.say_table(["name", "role", "devices", "waiting"], rows)


@members.command()
@options.db_option
def links() -> None:
    """Print the invitation, the host's link and the auditor's.

    \b
    Example:
      threecard members links
    """
    say_club_links(options.open_house().club, _TITLES)


@members.command()
@click.argument("link", type=click.Choice(list(_KINDS)), default="invitation")
@options.db_option
def change(link: str) -> None:
    """Replace the invitation or another link. Members stay.

    Changing the host's changes all three, and signs every host out.

    \b
    Example:
      threecard members change invitation
    """
    club = options.open_house().club
    club.address()  # Nothing is changed in a store that has no club.
    club.club_link(_KINDS[link], change=True)
    say_club_links(club, _TITLES if link == "host" else [_KINDS[link]])


@members.command()
@click.argument("name")
@options.db_option
def reissue(name: str) -> None:
    """Sign a member out everywhere, and print a link for a new device.

    It also undoes a removal.

    \b
    Example:
      threecard members reissue Ann
    """
    from threecard.house.club import link_to
    from threecard.text import quoted

    club = options.open_house().club
    address, member = club.address(), club.named(name)
    link = link_to(address, "device", club.reissue(member.member_id))
    say_link(f"For {quoted(member.name)} to open once, within 15 minutes:", link, with_code=True)


@members.command()
@click.argument("name")
@options.db_option
def remove(name: str) -> None:
    """Shut a member out, and change the invitation that they have seen.

    Their results stay in the standings. `threecard forget` erases a member.

    \b
    Example:
      threecard members remove Ann
    """
    from threecard.text import quoted

    club = options.open_house().club
    member = club.named(name)
    club.remove(member.member_id)
    click.echo(f"Removed {quoted(member.name)}, and replaced the links that they had seen.")
    say_club_links(club, _TITLES if member.is_host else ["join"])


@members.command()
@click.option("--since", metavar="WHEN", help="Only tables opened from this date or time.")
@click.option("--until", metavar="WHEN", help="Up to and including this date or time.")
@options.tz_option
@options.json_option
@options.csv_option
@options.db_option
def standings(since: str | None, until: str | None, as_json: bool, as_csv: bool) -> None:
    """Show each member's chips bought and net result.

    A row that names an undisclosed table is only the house's claim, and does not count.

    \b
    Example:
      threecard members standings --since 2026-01 --csv
    """
    from msgspec.structs import astuple

    from threecard.cli import output
    from threecard.house.club import MemberStanding

    output.require_one_format(as_json, as_csv)
    found = options.open_house().club.standings(**options.period_in_chosen_zone(since, until))
    if as_json:
        output.say_json(found)
    else:
        rows = [(*astuple(each)[:-1], each.undisclosed or "") for each in found]
        (output.say_csv if as_csv else output.say_table)(MemberStanding.__struct_fields__, rows)
