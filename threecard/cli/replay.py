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
    from threecard.games.game import Game
    from threecard.house.house import House
    from threecard.ledger.files import EventLine

_OWN_KEY = (
    "The key and the checkpoint are the store's own, so a rewrite of the whole log would not "
    "show. A receipt or a checkpoint that someone else kept from the time would show it."
)


@click.command()
@options.game_argument
@click.option("--round", "only", type=int, metavar="N", help="Show only this round.")
@click.option("--steps", is_flag=True, help="Tell every event, in a sentence.")
@click.option("--verbose", is_flag=True, help="Also list the checks, and print stored reports.")
@options.html_option
@options.tz_option
@options.json_option
@options.db_option
def replay(
    game_id: int, only: int | None, steps: bool, verbose: bool, html: str | None, as_json: bool
) -> None:
    """Tell what happened in a game, and check it.

    Each move is shown with its event's number and whose word it rests on. The
    page that --html writes carries the game's receipt, so it needs the signing key.

    \b
    Example:
      threecard replay 1 --round 1 --html game-1.html
    """
    from threecard.cli import output, render, verdicts

    house = options.open_house()
    replayed = house.replayed(game_id)
    story, verdict = _story(replayed, only), replayed.verdict
    if html is not None:
        verdict = _write_page(house, game_id, verdict, story, html, only, steps)
    if html == "-":
        pass
    elif as_json:
        output.say_json(_as_json(house, game_id, replayed, story, only, steps))
    else:
        verdicts.say_lead(verdict.findings)
        if story and html is None:
            render.say_story(story, only, steps, with_reports=verbose)
        verdicts.say_outcome(f"game {game_id}", verdict, verbose)
    sys.exit(verdicts.exit_code(verdict.findings))


def _story(replayed: "Replayed", only: int | None) -> "Story | None":
    from threecard.cli.story import Story
    from threecard.games.story import moments_of

    zone, (verdict, game, rows) = options.chosen_zone(), replayed
    if not (game and verdict.game):
        return None
    story = Story(verdict.game, moments_of(game, rows), zone, verdict.findings)
    if only is not None and verdict.ok:  # Damage may be why a round is missing.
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
) -> "Verdict":
    """A sound game is told from the receipt that the page carries, so the two cannot differ."""
    from threecard.audit.anchors import Held
    from threecard.audit.verify import read_anchors, verified
    from threecard.cli import pages
    from threecard.cli.story import rules_in_words, story_in
    from threecard.ledger.carried import link_to

    key, held, link = None, [], None
    with pages.page_at(path) as fill:
        if verdict.ok:
            receipt, anchors = house.receipt(game_id), read_anchors(key=house.key())
            own = verified(receipt, anchors)
            own.verdict.caveats.append(_OWN_KEY)
            held = [Held(own.proof.checkpoint, "the one in the receipt")] if own.proof else []
            verdict, key = own.verdict, anchors.key
            story = story_in(own, options.chosen_zone())
            link = link_to(receipt) if story else None
        rules = list(rules_in_words(story.game.rules)) if story else []
        fill(
            "game.html",
            game_id=game_id,
            story=story,
            rules=rules,
            only=only,
            with_steps=steps,
            verdict=verdict,
            key=key,
            checkpoints=held,
            receipt=link,
        )
    return verdict


def _as_json(
    house: "House",
    game_id: int,
    replayed: "Replayed",
    story: "Story | None",
    only: int | None,
    steps: bool,
) -> dict[str, Any]:
    shown = replayed.verdict.as_json()
    if steps:
        lines = house.events(game_id) if replayed.game else []
        tables = zip(lines, _hands_after_each(replayed.game, lines), strict=True)
        shown["steps"] = [{"seq": e.seq, "type": e.type, "hands": hands} for e, hands in tables]
    if only is not None and story:
        shown["rounds"] = [each for each in shown["rounds"] if each["round"] == only]
        if steps:
            its_events = story.events_of(only)
            shown["steps"] = [each for each in shown["steps"] if each["seq"] in its_events]
    return shown


def _hands_after_each(
    game: "Game | None", lines: "Sequence[EventLine]"
) -> Iterator[list[list[str]] | None]:
    """The hands on the table after each event; None from the first that cannot be applied."""
    hands: dict[int, list[str]] = {}
    is_scored = False
    for line in lines:
        if game is None or line.seq > game.version:
            yield None
            continue
        if line.type == "CardDealt":
            # A round's cards lie there until the next one's first is dealt.
            hands, is_scored = {} if is_scored else hands, False
            hands.setdefault(line.data["player"], []).append(line.data["card"])
        is_scored |= line.type == "RoundScored"
        seats = range(1, max(game.setup.players, game.seats_taken) + 1)
        yield [list(hands.get(seat, ())) for seat in seats]
