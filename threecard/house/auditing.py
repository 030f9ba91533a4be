"""Running the checks on a store: one game, or all of them on several cores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from threecard.audit import audit as checks
from threecard.audit.anchors import Anchors, Held, Tree, check_anchors
from threecard.audit.audit import RangeCheck, check_scores, check_tree
from threecard.audit.replay import Replayed
from threecard.audit.verdict import (
    GAME_CHECKS,
    GUARD_CHECK,
    LEAF_CHECK,
    MAX_FINDINGS,
    PLAY_CHECK,
    READ_MODEL_CHECK,
    TREE_CHECK,
    Finding,
    Problem,
    Verdict,
    finding,
)
from threecard.cards.limits import check_number
from threecard.errors import CheckFailed, NotFound, Unavailable
from threecard.games.read_models import Totals
from threecard.house.process_pool import shared_out, usable_cores
from threecard.ledger.notes import Checkpoint
from threecard.results import Progress
from threecard.store import schema
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.text import counted, excerpt

_EVENTS_PER_RANGE = 10_000
_EVENTS_PER_MOVE = 10  # Checking a signed move costs as much as about ten other events.
_EVENTS_WORTH_WORKERS = 100_000  # Below this, starting them costs more than they save.


def replay(database: Database, game_id: int, anchors: Anchors) -> Replayed:
    """The caller reads `anchors` first, so that the log read here cannot be older than they are."""
    anchors.require_something_signed()
    with database.reading() as log:
        head, origin = anchors.remembered, origin_of(log)
        # A game that this machine remembers is missing, and not merely unknown.
        remembered = head.games if head and head.applies_to(origin, log.size()) else 0
        if type(game_id) is not int or not 0 < game_id <= max(log.last_game_named(), remembered):
            raise log.no_such_game(game_id)
        replayed = checks.replay(log, game_id, origin, anchors)
    replayed.verdict.conclude()
    return replayed


def audit(
    database: Database,
    anchors: Anchors,
    audited: Checkpoint | None,
    jobs: int | None,
    progress: Progress,
) -> Verdict:
    """The caller reads `anchors` first, so that the log read here cannot be older than they are."""
    if audited:
        held = Held(audited, "the checkpoint already audited")
        anchors = replace(anchors, given=[*anchors.given, held])
    if jobs is not None:
        check_number(jobs, range(1, 257), "jobs")
    anchors.require_something_signed()
    with database.checking_files() as file_faults:
        try:
            verdict = _check_rows(database, anchors, audited.size if audited else 0, jobs, progress)
        except Unavailable:
            if not file_faults():
                raise
            verdict = Verdict()  # The damage stopped the other checks.
        verdict.report(finding(Problem.FILE_DAMAGED, fault) for fault in file_faults())
    if verdict.conclude().ok and not verdict.games:
        raise NotFound(f"The store {database.label} has no games, so there is nothing to audit.")
    return verdict


def _check_rows(
    database: Database, anchors: Anchors, audited_size: int, jobs: int | None, progress: Progress
) -> Verdict:
    from threecard.store import boards  # A replay has no need of it.

    verdict, tree = Verdict(), Tree(anchors)
    scores: Totals = {}
    with database.reading() as log:
        verdict.report(_missing_tables(log))
        if verdict.findings:
            return verdict
        last_game = log.last_game_named()
        size, origin, erasures = log.size(), origin_of(log), log.marks().erasures
        ranges, jobs = _share_out(log, size, max(size - last_game, 0), jobs)
        here = partial(_check_range, log, size, origin, audited_size)
        elsewhere = partial(_check_in_worker, database.location, size, origin, audited_size)
        # The workers start while the tree is checked here.
        with shared_out(ranges, here, elsewhere, jobs) as parts:
            whole_log = Verdict()
            whole_log.report(_check_whole_log(log, tree, verdict))
            whole = RangeCheck(size, origin)
            for games, part in zip(ranges, parts, strict=True):
                if part.first:
                    whole.check_leaf_order(part.first)
                    whole.last = part.last
                verdict.absorb(part.verdict)
                part.scores.add_to(scores)
                progress(games.stop - 1, last_game)
        verdict.absorb(whole.verdict)
        # What a game that was not replayed, or cannot be, adds to the scoreboard is unknown.
        wrong_scores = []
        are_sound = all(each.problem == Problem.READ_MODEL for each in verdict.findings)
        if are_sound and log.has_scoreboard and not verdict.not_replayed:
            stored = boards.stored_totals(log.transaction)
            wrong_scores = list(islice(check_scores(stored, scores), 2 * MAX_FINDINGS))
    if wrong_scores:
        with database.reading() as log:
            was_erased_meanwhile = log.marks().erasures != erasures
        if was_erased_meanwhile:  # The workers then saw other names than this scoreboard has.
            return _check_rows(database, anchors, audited_size, jobs, progress)
    verdict.report(wrong_scores)
    verdict.absorb(whole_log)

    verdict.checked += (*GAME_CHECKS, LEAF_CHECK, TREE_CHECK, READ_MODEL_CHECK, GUARD_CHECK)
    if verdict.not_replayed:
        _say_what_was_trusted(verdict, audited_size)
    check_anchors(verdict, tree, anchors)
    return verdict


def _share_out(log: LogReader, size: int, moves: int, jobs: int | None) -> tuple[list[range], int]:
    """Ranges of games that are about equal work, and how many processes are to check them."""
    events = _EVENTS_PER_RANGE // (5 if 2 * moves > size else 1)
    if jobs is not None:  # Then even a small store is shared out.
        return list(log.game_ranges(min(events, size // jobs + 1))), jobs
    ranges = list(log.game_ranges(events))
    work = len(ranges) * events + moves * _EVENTS_PER_MOVE
    return ranges, usable_cores() if work >= _EVENTS_WORTH_WORKERS else 1


def _say_what_was_trusted(verdict: Verdict, audited_size: int) -> None:
    replayed = counted(verdict.games - verdict.not_replayed, "game")
    narrower = {
        PLAY_CHECK: f"{PLAY_CHECK}, in the {replayed} replayed",
        READ_MODEL_CHECK: f"6. read models: the rows of the {replayed} replayed say what the "
        "events say",
    }
    verdict.checked = [narrower.get(each, each) for each in verdict.checked]
    verdict.caveats.append(
        f"Taken on trust, and not replayed: {counted(verdict.not_replayed, 'game')} with no event "
        f"since the checkpoint already audited, of size {audited_size:,}. Their events were held "
        "to it by their hashes, and their names and voids' texts to their events. That their play "
        "is legal rests on your earlier audit. Their rows in the read models, and the scoreboard, "
        "were not checked, and the counts of tables and voids leave them out."
    )


def origin_of(log: LogReader) -> str:
    """A damaged one is reported with the log as a whole."""
    try:
        return log.origin()
    except CheckFailed:
        return ""


def _missing_tables(log: LogReader) -> Iterator[Finding]:
    present = log.transaction.tables()
    for table in (*schema.LOG_TABLES, schema.texts, schema.erasures, *schema.READ_MODELS):
        if table.name not in present and table not in log.transaction.absent:
            message = f"The table `{table.name}` is missing, so nothing else was checked."
            yield finding(Problem.TABLE_MISSING, message)


def _check_whole_log(log: LogReader, tree: Tree, verdict: Verdict) -> Iterator[Finding]:
    try:
        verdict.origin = log.origin()
    except CheckFailed as error:
        yield finding(Problem.WRONG_ORIGIN, str(error))
    for table, game_id in log.stray_rows():
        yield finding(Problem.STRAY_ROW, f"A row of `{table}` names game {excerpt(game_id)}.")
    yield from check_tree(log, tree)
    if guards := log.transaction.missing_guards():
        message = f"Guards on the log are missing, disabled or altered: {', '.join(guards)}."
        yield finding(Problem.GUARD_MISSING, message)


def _check_range(
    log: LogReader, size: int, origin: str, audited_size: int, games: range
) -> RangeCheck:
    return RangeCheck(size, origin).run(log, games, audited_size)


def _check_in_worker(
    location: str, size: int, origin: str, audited_size: int, games: range
) -> RangeCheck:
    with _worker_database(location).reading() as log:
        return _check_range(log, size, origin, audited_size, games)


_worker_database = cache(Database)
