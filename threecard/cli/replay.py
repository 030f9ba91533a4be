"""The command that tells one game and checks it."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from threecard.cli import options

if TYPE_CHECKING:
    from threecard.audit.replay import Replayed
    from threecard.audit.verdict import Verdict
    from threecard.cli.story import Story
    from threecard.games.views import StoredGame
    from threecard.house.house import House
    from threecard.ledger.files import EventLine


@click.command()
@options.game_argument
@click.option("--round", "only", type=int, metavar="N", help="Show only this round.")
@click.option("--steps", is_flag=True, help="Tell every event, in a sentence.")
@click.option("--verbose", is_flag=True, help="Also list the checks, and print stored reports.")
@options.checkpoint_option
@options.key_option
@options.policy_option
@options.html_option
@options.tz_option
@options.json_option
@options.db_option
def replay(
    game_id: int,
    only: int | None,
    steps: bool,
    verbose: bool,
    html: str | None,
    as_json: bool,
    **anchors: Any,
) -> None:
    """Tell what happened in a game, and check it.

    Each move is shown with its event's number and whose word it rests on. The
    page that --html writes carries the game's receipt, if the signing key is here.

    \b
    Example:
      threecard replay 1 --round 1 --html game-1.html
    """
    from threecard.cli import output, verdicts
    from threecard.cli.story_layout import say_story

    house = options.open_house()
    replayed = house.replayed(game_id, **anchors)
    story, verdict = _story(replayed, only), replayed.verdict
    if html is not None:
        _write_page(house, game_id, verdict, story, html, only, steps)
    if html == "-":
        pass
    elif as_json:
        output.say_json(_as_json(house, game_id, replayed, story, only, steps))
    else:
        verdicts.say_lead(verdict.findings)
        if story and html is None:
            say_story(story, only, steps, with_reports=verbose)
        verdicts.say_outcome(f"game {game_id}", verdict, verbose)
    sys.exit(verdict.exit_code)


def _story(replayed: "Replayed", only: int | None) -> "Story | None":
    from threecard.cli.story import Story, story_of_damaged

    zone, verdict = options.chosen_zone(), replayed.verdict
    if verdict.findings or not verdict.game:
        return story_of_damaged(replayed.rows, replayed.texts, zone, verdict.findings)
    story = Story(verdict.game, replayed.rows, zone)
    if only is not None:
        story.require_round(only)
    return story


def _write_page(
    house: "House",
    game_id: int,
    verdict: "Verdict",
    story: "Story | None",
    path: str,
    only: int | None,
    steps: bool,
) -> None:
    """A sound game is told from the receipt that the page carries, so the two cannot differ."""
    from threecard.audit.verify import read_anchors, verified
    from threecard.cli import reports
    from threecard.cli.story import Story
    from threecard.errors import ThreecardError
    from threecard.ledger.evidence import link_to

    key = link = None
    with reports.page_at(path) as fill:
        if verdict.ok:
            try:
                receipt, key = house.receipt(game_id), house.key()
            except ThreecardError as error:  # As on a copy of the store, or without its key.
                click.echo(f"The page has no receipt. {error}", err=True)
            else:
                own = verified(receipt, read_anchors(key=key))
                if own.verdict.game:
                    story = Story(own.verdict.game, own.rows, options.chosen_zone())
                    link = link_to(receipt)
        shown = {"story": story, "only": only, "with_steps": steps, "verdict": verdict}
        fill("game.html", game_id=game_id, key=key, receipt=link, **shown)


def _as_json(
    house: "House",
    game_id: int,
    replayed: "Replayed",
    story: "Story | None",
    only: int | None,
    steps: bool,
) -> dict[str, Any]:
    from msgspec.structs import replace

    # A damaged game is given only as far as its story goes, so that no corrected value is shown.
    shown = replace(replayed.verdict, game=story.game if story else None).as_json()
    if steps:
        lines = house.events(game_id) if replayed.game else []
        tables = zip(lines, _hands_after_each(story.game if story else None, lines), strict=True)
        shown["steps"] = [{"seq": e.seq, "type": e.type, "hands": hands} for e, hands in tables]
    if only is not None and story:
        shown["rounds"] = [each for each in shown["rounds"] if each["round"] == only]
        if steps:
            its_events = story.events_of(only)
            shown["steps"] = [each for each in shown["steps"] if each["seq"] in its_events]
    return shown


def _hands_after_each(
    game: "StoredGame | None", lines: "Sequence[EventLine]"
) -> Iterator[list[list[str]] | None]:
    """The hands on the table after each event; None from the first that cannot be applied."""
    hands: dict[int, list[str]] = {}
    is_scored = False
    for line in lines:
        if game is None or line.seq > game.seq:
            yield None
            continue
        if line.type == "CardDealt":
            # A round's cards lie there until the next one's first is dealt.
            hands, is_scored = {} if is_scored else hands, False
            hands.setdefault(line.data["player"], []).append(line.data["card"])
        is_scored |= line.type == "RoundScored"
        seats = range(1, max(game.players, len(game.seats)) + 1)
        yield [list(hands.get(seat, ())) for seat in seats]
