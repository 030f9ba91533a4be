"""A game's story, laid out in a terminal."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING

from threecard.cli.output import say, styled
from threecard.cli.story import Chapter, Step, Story
from threecard.games.views import StoredGame
from threecard.text import printable

if TYPE_CHECKING:
    from threecard.audit.file_check import FileCheck

_WIDEST_ALIGNED = 58  # One long sentence should not push every proof off the screen.


def say_receipt(check: "FileCheck", zone: tzinfo | None, verbose: bool) -> None:
    """The game in a receipt that has proved sound."""
    if check.verdict.game:
        say_story(Story(check.verdict.game, check.rows, zone), with_reports=verbose)


def say_game(game: StoredGame) -> None:
    """A game that has just been played."""
    story = Story(game)
    say(*heading(story), *_seats_and_stakes(story))
    for chapter in story.chapters():
        say(*_round_lines(game, chapter, with_report=game.play is None))
    say(*story.ending(), *_outcome(story))


def say_story(
    story: Story, only: int | None = None, with_steps: bool = False, with_reports: bool = False
) -> None:
    """A game, or `only` one round of it, as it is looked back on."""
    game = story.game
    say(*heading(story), f"Played: {story.played()}", *_seats_and_stakes(story))
    if with_steps:
        say("", *_step_lines(list(story.steps(only))), *[""] * (game.planned_rounds == 1))
    with_reports |= game.play is None and game.planned_rounds == 1
    for chapter in story.chapters(only):
        say(
            *_round_lines(
                game,
                chapter._replace(steps=[], afterwards=[]) if with_steps else chapter,
                with_reports,
            )
        )
    ending = [*story.ending(), *_outcome(story)] if only is None else []
    if ending := ending or [story.headline()] * bool(game.void):
        say(*[""] * (game.planned_rounds > 1), *ending)
    say("")


def heading(story: Story) -> Iterator[str]:
    game = story.game
    yield f"{styled(f'Game {game.game}' + ' (voided)' * bool(game.void))}: {story.kind()}"
    if story.has_custom_rules:
        yield f"Rules: {story.ranking()}"


def _seats_and_stakes(story: Story) -> Iterator[str]:
    def described(seat: int, name: str) -> str:
        who = f"player {seat}" + f" is {printable(name)}" * (name != f"Player {seat}")
        return who + (f" ({', '.join(marks)})" if (marks := story.marks(seat)) else "")

    if names := story.game.names:
        yield "Seats: " + ", ".join(described(*each) for each in enumerate(names, 1))
    if stakes := story.stakes():
        yield f"Stakes: {stakes}"


def _outcome(story: Story) -> list[str]:
    """A single round with no names has given it already."""
    game = story.game
    is_told = game.status == "ended" and game.planned_rounds == 1 and not game.names
    return [] if is_told else [story.headline()]


def _round_lines(game: StoredGame, chapter: Chapter, with_report: bool) -> Iterator[str]:
    if game.planned_rounds > 1 or not chapter.hands:
        yield from ("", styled(chapter.title))
    if chapter.rules:
        yield f"Rules: {chapter.rules}"
    if with_report and chapter.report and game.play is None:
        yield chapter.report
        yield from (f"{hand.owner} has {hand.note}." for hand in chapter.hands if hand.note)
    else:
        if with_report and chapter.report:
            yield from (chapter.report, "")
        yield from _aligned([(h.owner, " ".join(h.cards), h.words) for h in chapter.hands])
        yield from _step_lines([*chapter.steps, *chapter.payouts, *chapter.afterwards])
    for place, reason in enumerate(chapter.reasons):
        yield f"{'    ' if place else 'Why:'} {reason}"
    if chapter.standing:
        yield chapter.standing


def _step_lines(steps: Sequence[Step]) -> Iterator[str]:
    return _aligned([(s.time, s.sentence, s.proof and f"[{s.proof}]") for s in steps])


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    from rich.cells import cell_len

    widths = [
        max((n for n in map(cell_len, column) if n <= _WIDEST_ALIGNED), default=0)
        for column in zip(*rows, strict=True)
    ]
    for row in rows:
        cells = (cell + " " * (n - cell_len(cell)) for cell, n in zip(row, widths, strict=True))
        yield "  " + "  ".join(filter(None, cells)).rstrip()
