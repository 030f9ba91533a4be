"""The command that tests whether the deals look fair."""

import sys
from typing import TYPE_CHECKING

import click

from threecard.cli import options
from threecard.errors import BadInput

if TYPE_CHECKING:
    from threecard.audit.fairness import Counts, OnCounts, Stats


@click.command()
@click.argument("file", metavar="[EXPORT]", type=options.FILE, required=False)
@options.html_option
@options.tz_option
@options.json_option
@options.db_option
def stats(file: str | None, html: str | None, as_json: bool) -> None:
    """Test whether the stored random deals look fair.

    It reads the store, or else an export; one of - is standard input. It also
    counts who timed out or left, and with what hands. Chosen seeds and stacked
    decks are left out. It exits 1 if the deals look unfair.

    \b
    Example:
      threecard stats --html deals.html
      threecard stats backup.jsonl
    """
    from threecard.cli import output, render_stats

    if file is not None and options.chosen_db() is not None:
        raise BadInput("Give an export or --db, not both.")
    result = _count(file) if html is None else _count_onto_page(file, html)
    if html != "-":
        output.say_json(result) if as_json else render_stats.say_stats(result)
    sys.exit(0 if result.ok else 1)


def _count(file: str | None, on_counts: "OnCounts | None" = None) -> "Stats":
    from threecard.audit.stats import stats
    from threecard.cli import output

    with output.progress_bar("Counting") as progress:
        if file is None:
            return options.open_house().stats(progress=progress, on_counts=on_counts)
        source = sys.stdin.buffer if file == "-" else file
        return stats(source, progress=progress, on_counts=on_counts)


def _count_onto_page(file: str | None, path: str) -> "Stats":
    from threecard.cli import pages, plots, render_stats

    counts: list[Counts] = []
    with pages.page_at(path, [file]) as fill:
        result = _count(file, counts.append)
        fill(
            "stats.html",
            stats=result,
            meaning=render_stats.meaning(result),
            coverage=render_stats.coverage(result),
            sections=render_stats.sections(result),
            plots=list(map(plots.plot, counts)),
            frame=plots,
        )
    return result
