"""The command that tests whether the deals look fair."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from threecard.cli import options
from threecard.errors import BadInput
from threecard.text import counted

if TYPE_CHECKING:
    from threecard.audit.fairness import Counts, FairnessTest, OnCounts, Stats
    from threecard.audit.lapses import Lapses, ThrownAway

_MOST_LAPSES = 20
_MEANINGS = {
    "looks fair": "Nothing is more uneven than chance allows. That is evidence, not proof.",
    "looks unfair": "Something was dealt so unevenly that fair deals would do it in only about one "
    "store in a thousand.",
    "too few games": "It takes about a hundred two-player games with secret seeds.",
    "incomplete": "What could be read raises no alarm, but that says nothing of the rest.",
}

_Who = Callable[[str, str | None], str]


class _Section(NamedTuple):
    title: str
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    notes: Sequence[str] = ()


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
    decks are left out. It exits 1 if the deals look unfair, or a game cannot be read.

    \b
    Example:
      threecard stats --html deals.html
      threecard stats backup.jsonl
    """
    from threecard.cli import output

    if file is not None and options.chosen_db() is not None:
        raise BadInput("Give an export or --db, not both.")
    result = _count(file) if html is None else _count_onto_page(file, html)
    if html != "-":
        output.say_json(result) if as_json else _say(result)
    sys.exit(result.exit_code)


def _count(file: str | None, on_counts: "OnCounts | None" = None) -> "Stats":
    from threecard.audit.stats import stats
    from threecard.cli import output

    with output.progress_bar("Counting") as progress:
        if file is None:
            return options.open_house().stats(progress=progress, on_counts=on_counts)
        source = sys.stdin.buffer if file == "-" else file
        return stats(source, progress=progress, on_counts=on_counts)


def _count_onto_page(file: str | None, path: str) -> "Stats":
    from threecard.cli import reports

    counts: list[Counts] = []
    with reports.page_at(path, [file]) as fill:
        result = _count(file, counts.append)
        # A plot of too few games shows only noise, which a reader would take for a bias.
        tested = {(test.test, test.subject) for test in result.tests if test.p_value is not None}
        fill(
            "stats.html",
            stats=result,
            meaning=_MEANINGS[result.verdict],
            coverage=_coverage(result),
            tests=_tests(result),
            sections=_sections(result),
            counts=[each for each in counts if (each.test, each.subject) in tested],
        )
    return result


def _say(stats: "Stats") -> None:
    from threecard.cli.output import say, say_table, styled

    say(*_coverage(stats))
    for section in (_tests(stats), *_sections(stats)):
        if section.rows:
            say("", f"{section.title}:")
            say_table(section.headings, section.rows)
        say(*section.notes)
    say("", f"Verdict: {styled(stats.verdict)}. {_MEANINGS[stats.verdict]}")


def _coverage(stats: "Stats") -> Iterator[str]:
    from threecard.audit.verdict import withheld_in_words

    yield (
        f"Tested {counted(stats.games, 'game')} with secret seeds, and left out "
        f"{stats.chosen_decks_left_out:,} with chosen decks."
    )
    if stats.later_format:
        games = counted(stats.later_format, "game")
        yield f"Could not read {games} of a later format. Upgrade threecard."
    if stats.damaged:
        games = counted(stats.damaged, "damaged or missing game")
        yield f"Could not read {games}. `threecard audit` or `verify` shows the damage."
    if stats.withheld_reveals:
        yield withheld_in_words(stats.withheld_reveals)
    if stats.undisclosed_tables:
        yield f"{counted(stats.undisclosed_tables, 'table')} ended without disclosing every deck."
    if stats.lost_seeds:
        yield f"The house says that it lost its seed at {counted(stats.lost_seeds, 'table')}."


def _namer(stats: "Stats") -> _Who:
    """Anyone can take any name, so once some players have keys, each is named with theirs."""
    from threecard.cli.output import short_keys

    everyone = [each.key for each in stats.tests] + [each.key for each in stats.lapses]
    short = short_keys(everyone + [each.key for each in stats.abandoned_after_commitments])
    return lambda name, key: name + f" ({'key ' * bool(key)}{short[key]})" * (len(short) > 1)


def _tests(stats: "Stats") -> _Section:
    who = _namer(stats)

    def row(test: "FairnessTest") -> tuple[object, ...]:
        subject = who(test.subject, test.key) if test.test == "table wins" else test.subject
        if test.p_value is None:
            return test.test, subject, test.samples, "", "", "", "too few games"
        figures = f"{test.chi_square:.1f}", test.degrees_of_freedom, f"{test.p_value:.3g}"
        word = "suspicious" if test.p_value < stats.threshold else "fine"
        return test.test, subject, test.samples, *figures, word

    return _Section(
        f"The tests, of which one is suspicious if its p-value is below {stats.threshold:.2g}",
        ["test", "of", "samples", "chi-square", "df", "p-value", "result"],
        list(map(row, stats.tests)),
    )


def _sections(stats: "Stats") -> Iterator[_Section]:
    who = _namer(stats)
    if stats.abandoned_after_commitments:
        yield _Section(
            "Tables abandoned after every seat had committed, when the house could know the deck",
            ["player", "times blamed", "times seated", "game numbers"],
            [
                (who(each.player, each.key), each.blamed, each.seated, _numbers(each.games))
                for each in stats.abandoned_after_commitments
            ],
        )
    if stats.lapses:
        yield _lapses(stats.lapses, who)


def _numbers(games: list[int]) -> str:
    return " ".join(map(str, games))


def _thrown(thrown: "ThrownAway") -> str:
    if thrown.strength is None:
        return f"{thrown.times:,}"
    return f"{thrown.times:,} (hands better than {thrown.strength:.0%})"


def _lapses(lapses: "list[Lapses]", who: _Who) -> _Section:
    flagged = sum(each.suspicious for each in lapses)
    shown = lapses[: max(flagged, _MOST_LAPSES)]
    notes = ["Hands lost by chance are on average better than about 50% of all hands."]
    if more := len(lapses) - len(shown):
        notes.insert(0, f"... and {more:,} more, which --json lists.")
    if flagged:
        notes.append(
            "Suspicious timeouts threw away better hands than chance would. A house that ignores "
            "moves leaves this trace, but so may a player who is slow only with good cards."
        )
    return _Section(
        "Rounds that a player did not see through",
        ["player", "timed out", "left", "withheld", "called off", "game numbers", "result"],
        [
            (
                who(each.player, each.key) + (f", seat {each.seat}" if each.seat else ""),
                *(_thrown(each.timeouts), _thrown(each.leavings), each.withheld, each.called_off),
                _numbers(each.games),
                "suspicious" if each.suspicious else "fine",
            )
            for each in shown
        ],
        notes,
    )
