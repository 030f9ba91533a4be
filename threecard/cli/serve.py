"""The command that runs the server."""

import re
import sys
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from typing import Any

import click

from threecard.cli import members, options

Command = Callable[..., Any]


def _setting(name: str, default: int, text: str, least: int = 1) -> Callable[[Command], Command]:
    return click.option(
        f"--{name}",
        type=click.IntRange(least, 2**31 - 1),
        metavar="N",
        default=default,
        envvar=f"THREECARD_{name.upper().replace('-', '_')}",
        help=f"{text} Default: {default}.",
    )


@click.command()
@click.option(
    "--lan", is_flag=True, help="Listen on the home network, and print an invitation to scan."
)
@click.option(
    "--public/--private",
    default=None,
    envvar="THREECARD_PUBLIC",
    help="Let anyone in, or only members. Default: private, unless it is on loopback alone and "
    "has no --allow-host.",
)
@click.option("--host", help="The address to listen on. Default: 127.0.0.1, or all with --lan.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8000,
    help="0 picks a free one. Default: 8000.",
)
@_setting("workers", 1, "Server processes.")
@_setting("table-timeout", 120, "The most seconds that a table gives for a turn or phase.")
@_setting(
    "table-wait",
    1800,
    "Seconds that a table waits for enough players; twelve times that if it is invite-only "
    "or the house is private.",
)
@_setting("max-body", 65536, "Bytes in a request's body.")
@_setting(
    "rate-limit",
    300,
    "Tables opened and seats taken a minute from one address. Its share of the log's growth "
    "follows from this; 0 lifts every limit by address.",
    0,
)
@_setting(
    "max-cards",
    2000,
    "Cards dealt in a game that is asked for over HTTP, except at a table that is invite-only "
    "or at a private house.",
)
@_setting("max-page", 200, "Items in one page of a list.")
@_setting("max-tables", 1000, "Open tables.")
@_setting("max-streams", 2000, "Open event streams for each worker.")
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    envvar="THREECARD_ALLOW_HOST",
    help="A host name by which clients reach the server; may be repeated.",
)
@click.option(
    "--allow-origin",
    "allowed_origins",
    metavar="URL",
    multiple=True,
    envvar="THREECARD_ALLOW_ORIGIN",
    help="Another website whose pages may call the API; may be repeated.",
)
@click.option(
    "--path-prefix",
    metavar="PATH",
    default="",
    envvar="THREECARD_PATH_PREFIX",
    help="The path, such as /cards, under which a proxy serves it.",
)
@click.option(
    "--rules",
    "house_rules",
    metavar="FILE",
    type=options.FILE,
    multiple=True,
    help="A rules file to offer beside the presets; may be repeated.",
)
@click.option(
    "--policy",
    metavar="FILE",
    type=options.FILE,
    envvar="THREECARD_POLICY",
    help="A policy whose witnesses are asked to cosign checkpoints.",
)
@_setting("witness-interval", 10, "Seconds between requests to the witnesses.")
@click.option("--request-log/--no-request-log", default=True, help="Log each request. Default: on.")
@options.db_option
def serve(
    lan: bool, public: bool | None, host: str | None, port: int, workers: int, **settings: Any
) -> None:
    """Run the game server, with its web page and HTTP API.

    The operator's token is THREECARD_OPERATOR_TOKEN; without it, one is made and
    printed. Each numeric setting can also come from the environment, as in
    THREECARD_MAX_TABLES.

    \b
    Example:
      threecard serve
      threecard serve --lan
    """
    from threecard.server.run import run

    if host is None:
        host = "0.0.0.0" if lan else "127.0.0.1"
    if public is None:
        public = _is_loopback(host) and not (lan or settings["allowed_hosts"])

    def announce(port: int) -> None:
        address = _address(host, port, settings["allowed_hosts"], settings["path_prefix"])
        if not public:
            _announce_club(address, lan)
        elif lan:
            members.say_link("Anyone on this network can play at", address, with_code=True)

    run(options.chosen_db(), host, port, workers, announce, private=not public, **settings)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _address(host: str, port: int, names: Sequence[str], prefix: str) -> str:
    """Where others will find the server. A name that is written as a URL is a proxy's."""
    host = host if host not in ("", "0.0.0.0", "::") else _own_address()
    name = names[0].strip().rstrip("/") if names else f"[{host}]" if ":" in host else host
    if "://" not in name:
        name = f"http://{name}" if re.search(r":\d+$", name) else f"http://{name}:{port}"
    return f"{name}/{prefix.strip().strip('/')}".rstrip("/")


def _own_address() -> str:
    """The likeliest to be on the home network: containers and VPNs keep off 192.168.x.x."""
    import ifaddr

    found = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips]
    usual = ("192.168.", "10.", "172.", "", "169.254.", "127.")

    def rank(address: str) -> int:
        return usual.index(max(filter(address.startswith, usual), key=len))

    return min((each for each in found if isinstance(each, str)), key=rank, default="127.0.0.1")


def _announce_club(address: str, lan: bool) -> None:
    from threecard.house.house import House

    with House(options.chosen_db()) as house:
        house.club.set_address(address)
        # The output of a service goes to its log, which is no place for the links.
        if lan or sys.stdout.isatty():
            members.say_club_links(house.club, ("join", "host"))
        else:
            click.echo("This house is for members only. `threecard members links` lets them in.")
