"""The one path from a request to an append."""

from collections.abc import Sequence

from threecard.errors import BadInput, Conflict, Unavailable
from threecard.house.tables.draft import Draft
from threecard.house.tables.open_tables import OpenTables
from threecard.house.tables.requests import Answer, AtGame, MakeMove, Request
from threecard.store.database import Database


def transact(
    database: Database, open_tables: OpenTables, requests: Sequence[Request]
) -> list[Answer | Exception]:
    """Decide the requests in order, and store what they change in one commit."""
    try:
        return _decide_and_store(database, open_tables, requests)
    except Unavailable as error:
        # The commit may even have happened, so nothing is tried again.
        return [error] * len(requests)
    except Exception as error:
        if len(requests) == 1:
            return [error]
        # The database refused something, and all was rolled back. One by one, only that fails.
        return [transact(database, open_tables, [request])[0] for request in requests]


def refusal_of(database: Database, open_tables: OpenTables, move: MakeMove) -> Exception | None:
    """Why the rules would refuse this move as the store stands, if they would. It only reads."""
    kept = open_tables.kept([move.game_id])
    with database.reading() as log:
        [outcome] = Draft(log, [move], open_tables, kept).outcomes
    return outcome if isinstance(outcome, BadInput | Conflict) else None


def _decide_and_store(
    database: Database, open_tables: OpenTables, requests: Sequence[Request]
) -> list[Answer | Exception]:
    game_ids = {request.game_id for request in requests if isinstance(request, AtGame)}
    draft = None
    if game_ids:
        # Without the write lock, which a group of refusals then never takes.
        kept = open_tables.kept(game_ids)
        with database.reading() as log:
            draft = Draft(log, requests, open_tables, kept)
        if not draft.has_changes:
            return draft.outcomes
    with database.writing() as writer:
        log = writer.reader()
        if draft is None or draft.is_overtaken(log):
            draft = Draft(log, requests, open_tables, open_tables.kept(game_ids))
        draft.store(writer)
    open_tables.keep(draft.tables)
    return draft.outcomes
