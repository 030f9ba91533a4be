"""Reading games for the statistics. They are checked as they are read, and damage is counted."""

from collections.abc import Iterable, Sequence

from threecard.audit.anchors import Anchors
from threecard.audit.fairness import Observations, OnCounts, Stats
from threecard.audit.file_check import FileCheck
from threecard.audit.replay import Referee
from threecard.audit.verdict import Problem
from threecard.errors import BadInput
from threecard.ledger.files import LogSource, opened_log
from threecard.ledger.records import EventRow
from threecard.ledger.texts import SaltedText
from threecard.results import Progress, no_progress


def _observe(observations: Observations, referee: Referee) -> None:
    observations.later_format += referee.has_later_format
    if referee.game and referee.following_play and referee.chain_intact:
        observations.add(referee.game)


def stats_of_games(
    games: Iterable[tuple[Sequence[EventRow], Sequence[SaltedText]]],
    origin: str,
    last_game: int,
    progress: Progress,
    on_counts: OnCounts | None,
) -> Stats:
    observations = Observations()
    for count, (rows, texts) in enumerate(games, 1):
        referee = Referee(rows[0].game_id, origin)
        if type(referee.game_id) is int:
            referee.check(rows, None, texts)
        _observe(observations, referee)
        if count % 1000 == 0:
            progress(count, last_game)
    return observations.stats(last_game, on_counts)


def stats(
    file: LogSource, *, progress: Progress = no_progress, on_counts: OnCounts | None = None
) -> Stats:
    """Test whether the deals in an export look fair."""
    observations = Observations()
    check = FileCheck(Anchors(), on_game=lambda referee: _observe(observations, referee))
    with opened_log(file, progress) as log:
        verdict = check.run(log)
    if verdict.game_id:
        raise BadInput("This is a receipt, not an export, and one game gives no statistics.")
    if any(each.problem == Problem.FILE_INCOMPLETE for each in verdict.findings):
        raise BadInput("The export is incomplete. `threecard verify` shows where it stops.")
    return observations.stats(check.last_game, on_counts, is_damaged=verdict.exit_code == 1)
