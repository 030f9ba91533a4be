"""Commands about players, across their games."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from threecard.cli import options, output
from threecard.text import listed, quoted

if TYPE_CHECKING:
    from threecard.results import Erasure, Score

_HEADINGS = ("player", "wins", "ties", "losses", "chips")
_MOST_LISTED = 50


@click.command()
@click.option("--since", metavar="WHEN", help="Only games begun from this date or time.")
@click.option("--until", metavar="WHEN", help="Up to and including this date or time.")
@click.option(
    "--play",
    metavar="PLAY",
    type=options.play_name,
    default="any",
    help="Only games of this play, or `none`.",
)
@click.option("--no-bots", is_flag=True, help="Leave out the seats that are marked as bots.")
@click.option("--no-chosen", is_flag=True, help="Leave out chosen seeds and stacked decks.")
@click.option("--limit", type=int, metavar="N", help="Only the first N players.")
@options.tz_option
@click.option("--undisclosed", is_flag=True, help="Only the claims of tables that hid their cards.")
@options.json_option
@options.csv_option
@options.db_option
def scoreboard(as_json: bool, as_csv: bool, no_bots: bool, no_chosen: bool, **wanted: Any) -> None:
    """Show rounds won, tied and lost, and chips gained.

    A seat that signs counts for its key, and one that new-game named for its name.
    An unsigned seat at a table, or a forgotten one, has a row of its own. Voided
    games are left out, and so are tables that ended without disclosing their cards.

    \b
    Example:
      threecard scoreboard --csv
      threecard scoreboard --play teen-patti --since "last friday" --no-bots
    """
    output.require_one_format(as_json, as_csv)
    wanted |= options.period_in_chosen_zone(wanted["since"], wanted["until"])
    board = partial(
        options.open_house().scoreboard, bots=not no_bots, chosen=not no_chosen, **wanted
    )
    scores = board()
    if as_json:
        output.say_json(scores)
    elif as_csv:
        rows = ((*_cells(each), each.key or "") for each in scores)
        output.say_csv([*_HEADINGS, "key"], rows)
    else:
        _say_scores(scores)
    if not wanted["undisclosed"] and (claims := board(undisclosed=True)):
        tables = _games(sorted({each.game or 0 for each in claims}))
        left_out = f"Not counted, because the house never disclosed the cards: {tables}."
        if as_json or as_csv:
            click.echo(f"{left_out} --undisclosed lists its claims.", err=True)
        else:
            output.say("", f"{left_out} It claimed:")
            _say_scores(claims)


def _cells(score: "Score") -> tuple[object, ...]:
    return score.player, score.wins, score.ties, score.losses, score.chips


def _say_scores(scores: list["Score"]) -> None:

    if not any(each.chips or each.key or each.game for each in scores):
        output.say_table(_HEADINGS[:4], [_cells(each)[:4] for each in scores])
        return
    keys = output.short_keys(each.key for each in scores)
    rows = [(*_cells(each), keys[each.key], str(each.game or "")) for each in scores]
    headings = [*_HEADINGS, "key", *["game"] * any(each.game for each in scores)]
    output.say_table(headings, [row[: len(headings)] for row in rows])


@click.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Say what would be erased, and change nothing.")
@options.json_option
@options.db_option
def forget(name: str, dry_run: bool, as_json: bool) -> None:
    """Erase a name from the store, for good.

    It goes from every seat, void and member, whatever its case and spacing, and
    so does each void's reason that mentions it. Every hash and checkpoint still
    holds. Games of format 1 hold their names in the log itself: if the name stays
    in any, they are listed and the exit code is 1.

    \b
    Example:
      threecard forget "Ann Lee" --dry-run
      threecard forget "Ann Lee"
    """
    output.require_open_output()
    erasure = options.open_house().forget(name, dry_run=dry_run)
    if as_json:
        output.say_json(erasure)
    else:
        output.say(*_erasure_lines(name, erasure, dry_run))
    if erasure.kept_for_good:
        raise click.exceptions.Exit(1)


def _erasure_lines(name: str, erasure: "Erasure", dry_run: bool) -> Iterator[str]:

    erased = "Would erase" if dry_run else "Erased"
    if erasure.spellings:
        place = _games(erasure.games) if erasure.games else "the club's members"
        yield f"{erased} {listed(map(quoted, erasure.spellings))} from {place}."
    if erasure.reasons:
        yield f"{erased} the reason that mentions it, in the void of {_games(erasure.reasons)}."
    if not (erasure.spellings or erasure.reasons):
        yield f"Nothing that can be erased holds {quoted(name)}."
    if erasure.kept_for_good:
        yield (
            f"It stays for good in {_games(erasure.kept_for_good)}: games of format 1, which "
            "earlier releases wrote, have their names in the log itself."
        )
    if erasure.similar:
        yield f"Similar, and left alone: {listed(map(quoted, erasure.similar))}."
    if dry_run:
        return
    if erasure.spellings or erasure.reasons:
        yield "The store's files were cleared of what is deleted. Earlier copies were not."
    else:
        yield "The store's files hold no trace of any name that was erased earlier."


def _games(numbers: Sequence[int]) -> str:

    more = [f"{len(numbers) - _MOST_LISTED:,} more (--json has all)"] * (
        len(numbers) > _MOST_LISTED
    )
    return f"game{'s' * (len(numbers) > 1)} {listed([*numbers[:_MOST_LISTED], *more])}"
