"""Options that several commands share."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from threecard.house.house import House


_Command = TypeVar("_Command", bound=Callable[..., Any])


def _remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None:
        ctx.meta[str(option.name)] = value


def chosen_db() -> str | None:
    """The store named before or after the command."""
    return click.get_current_context().meta.get("db")


def chosen_zone() -> tzinfo | None:
    """The time zone named before or after the command, or in the environment. None is local."""
    from threecard.dates import read_zone

    name = click.get_current_context().meta.get("tz", os.environ.get("THREECARD_TZ") or None)
    return None if name is None else read_zone(name)


def period_in_chosen_zone(since: str | None, until: str | None) -> dict[str, Any]:
    """`since` and `until` as `House` takes them, which reads text as UTC."""
    if since is None and until is None:
        return {}
    from dateutil.tz import tzlocal

    from threecard.dates import moment, read_span

    zone = chosen_zone() or tzlocal()
    return {
        field: moment(read_span(text, field, zone)[end]) if text is not None else None
        for field, text, end in (("since", since, 0), ("until", until, -1))
    }


def wants_bom() -> bool:
    return bool(click.get_current_context().meta.get("bom"))


def csv_option(command: _Command) -> _Command:
    with_bom = click.option(
        "--bom",
        is_flag=True,
        expose_value=False,
        callback=_remember,
        help="Begin the CSV with a byte order mark, which Excel needs.",
    )
    return click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")(with_bom(command))


def open_house() -> "House":
    from threecard.house.house import House

    return click.get_current_context().with_resource(House(chosen_db()))


FILE = click.Path(readable=False)  # Completes as a path; the reader says what is wrong with it.

db_option = click.option(
    "--db",
    metavar="PATH|URL",
    type=FILE,
    expose_value=False,
    callback=_remember,
    help="The store: a SQLite file, or a Postgres URL or connection string. "
    "Default: THREECARD_DB, else threecard.db.",
)
game_argument = click.argument("game_id", metavar="ID", type=int)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
html_option = click.option(
    "--html", metavar="FILE", type=FILE, help="Write a report to hand over or print."
)
verbose_option = click.option("--verbose", is_flag=True, help="List every check and caveat.")
tz_option = click.option(
    "--tz",
    metavar="ZONE",
    expose_value=False,
    callback=_remember,
    help="Read and show times in this zone, such as Asia/Kolkata. "
    "Default: THREECARD_TZ, else this machine's.",
)
output_option = click.option(
    "-o", "--output", metavar="FILE", type=FILE, help="Write to this file instead of stdout."
)
play_rules_option = click.option(
    "--rules",
    metavar="PRESET|FILE",
    type=FILE,
    help="A preset (see `threecard rules`) or a TOML file. Default: the play's, else basic.",
)


def play_name(text: str) -> str:
    """So that `Teen Patti` will do."""
    return "-".join(text.lower().replace("_", " ").split())


play_option = click.option(
    "--play", metavar="PLAY", type=play_name, help="showdown, teen-patti, brag or three-card-poker."
)
chips_option = click.option(
    "--chips", type=int, metavar="N", help="What each seat starts with. Default: 1000."
)
boot_option = click.option(
    "--boot", type=int, metavar="N", help="What each seat puts in the pot. Default: 10."
)
pot_limit_option = click.option(
    "--pot-limit", type=int, metavar="N", help="The pot that ends a round. Default: 64 boots."
)
rules_option = click.option(
    "--rules",
    metavar="PRESET|FILE",
    type=FILE,
    default="basic",
    show_default=True,
    help="A preset (see `threecard rules`) or a TOML file.",
)
decks_option = click.option("--decks", default=1, show_default=True, help="Decks in the pack, 1-8.")
jokers_option = click.option("--jokers", default=0, show_default=True, help="Jokers, 0-8.")
checkpoint_option = click.option(
    "--checkpoint",
    metavar="FILE",
    type=FILE,
    multiple=True,
    help="A checkpoint or a receipt that the log must extend; may be repeated.",
)
policy_option = click.option(
    "--policy",
    metavar="FILE",
    type=FILE,
    help="A policy whose quorum of witnesses must have cosigned.",
)
key_option = click.option(
    "--key", metavar="KEY", help="The verifier key that must have signed, or a file that holds it."
)


def refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Refuse two values for an option that takes one, of which click would keep the last."""
    first_values: dict[str | None, object] = {}
    for option, value in _options_given(ctx, ctx.command, args):
        if not option.multiple and first_values.setdefault(option.name, value) != value:
            # The values are left out, since a --db or a --key may hold a secret.
            names = " / ".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{names} is given more than once. Give it only once.", ctx)


def _options_given(
    ctx: click.Context, command: click.Command, args: list[str]
) -> Iterator[tuple[click.Option, object]]:
    """Each use of an option on the line, that of subcommands too."""
    options = [each for each in command.get_params(ctx) if isinstance(each, click.Option)]
    collecting = [copy(option) for option in options]
    for option in collecting:
        option.multiple = True
    is_group = isinstance(command, click.Group)
    # Other mistakes are left to the real parser.
    lenient = click.Context(command, resilient_parsing=True, allow_interspersed_args=not is_group)
    parser = click.Command(None, params=[*collecting], add_help_option=False).make_parser(lenient)
    values, rest, _ = parser.parse_args(list(args))
    for option in options:
        if isinstance(given := values.get(option.name), list):
            yield from ((option, value) for value in given)
    if isinstance(command, click.Group) and rest and rest[0] in command.commands:
        yield from _options_given(ctx, command.commands[rest[0]], rest[1:])
