"""Running the checks on a store: one game, or all of them on several cores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from threecard.audit.anchors import Anchors, Held, Tree, check_anchors
from threecard.audit.audited_games import check_range_again, say_what_was_trusted
from threecard.audit.stored_games import RangeTally, check_leaf_order, check_range
from threecard.audit.stored_totals import check_scores, check_tree
from threecard.audit.verdict import (
    GAME_CHECKS,
    GUARD_CHECK,
    LEAF_CHECK,
    MAX_FINDINGS,
    READ_MODEL_CHECK,
    TREE_CHECK,
    Finding,
    Problem,
    Verdict,
    finding,
    note_all,
)
from threecard.cards.limits import check_number
from threecard.errors import CheckFailed, NotFound, Unavailable
from threecard.games.projector import project
from threecard.games.read_models import Totals
from threecard.house.process_pool import shared_out, usable_cores
from threecard.ledger.notes import Checkpoint
from threecard.results import Progress, Replay
from threecard.store import listings, schema
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.text import excerpt

_GAMES_PER_RANGE = 1000
# Below this, starting workers costs more than they save.
_GAMES_WORTH_WORKERS = 20_000
_LISTING_CHECK = "6. read models: the list of games shows this one as its events do"
_ONE_GAME_ONLY = (
    "A replay checks one game against itself, so a game rewritten into another legal one would "
    "not show. `threecard audit --checkpoint` and `threecard receipt` guard against that."
)


def replay(database: Database, game_id: int) -> Replay:
    with database.reading() as log:
        if type(game_id) is not int or not 0 < game_id <= log.last_game_named():
            raise log.no_such_game(game_id)
        only = range(game_id, game_id + 1)
        tally = check_range(log, only, log.size(), _origin(log))
        game = project(list(log.events_in(only)), texts=log.texts_of(game_id))
    return Replay(
        game_id=game_id,
        game=game.view() if game else None,
        ok=not tally.findings,
        findings=tally.findings,
        checked=[*GAME_CHECKS, LEAF_CHECK, _LISTING_CHECK],
        caveats=[_ONE_GAME_ONLY, *tally.caveats_on_play().values()],
    )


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
    verdict.ok = not verdict.findings
    if verdict.ok and not verdict.games:
        raise NotFound(f"The store {database.label} has no games, so there is nothing to audit.")
    return verdict


def _check_rows(
    database: Database, anchors: Anchors, audited_size: int, jobs: int | None, progress: Progress
) -> Verdict:
    verdict, tree = Verdict(), Tree(anchors)
    scores: Totals = {}
    with database.reading() as log:
        verdict.report(_missing_tables(log))
        if verdict.findings:
            return verdict
        last_game = log.last_game_named()
        # With --jobs, even a small store is shared out.
        width = min(_GAMES_PER_RANGE, -(-last_game // (jobs or 1)))
        ranges = list(log.game_ranges(width))
        size, origin, erasures = log.size(), _origin(log), log.marks().erasures
        here = partial(check_range_again, log, size=size, origin=origin, audited_size=audited_size)
        elsewhere = partial(_check_in_worker, database.location, size, origin, audited_size)
        if jobs is None:
            jobs = usable_cores() if len(ranges) * _GAMES_PER_RANGE >= _GAMES_WORTH_WORKERS else 1
        # The workers start while the tree is checked here.
        with shared_out(ranges, here, elsewhere, jobs) as tallies:
            whole_log = Verdict()
            whole_log.report(_check_whole_log(log, tree, verdict))
            last = None
            for games, its_tallies in zip(ranges, tallies, strict=True):
                for tally in its_tallies:
                    if last and tally.first:
                        verdict.report(check_leaf_order(last, tally.first))
                    last = tally.last or last
                    verdict.absorb(tally)
                    tally.scores.add_to(scores)
                progress(games.stop - 1, last_game)
        # What a game that was not replayed, or cannot be, adds to the scoreboard is unknown.
        wrong_scores = []
        are_sound = all(each.problem == Problem.READ_MODEL for each in verdict.findings)
        if are_sound and not verdict.not_replayed:
            stored = listings.all_standings(log.transaction)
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
        say_what_was_trusted(verdict, audited_size)
    check_anchors(verdict, tree, anchors)
    note_all(verdict, verdict.caveats_on_play())
    return verdict


def _origin(log: LogReader) -> str:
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


def _check_in_worker(
    location: str, size: int, origin: str, audited_size: int, games: range
) -> list[RangeTally]:
    with _worker_database(location).reading() as log:
        return check_range_again(log, games, size, origin, audited_size)


_worker_database = cache(Database)
