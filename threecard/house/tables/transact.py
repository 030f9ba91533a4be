"""Deciding a group of requests against one view of the store, and storing them in one commit.

Deciding only reads, and each request works on its own copy of its game. So one that is refused, or
that breaks, can leave nothing behind.
"""

import hmac
import os
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from io import BytesIO

from threecard.cards.shuffles import commitment_to, secret_seed
from threecard.errors import BadInput, Conflict, ThreecardError, Unavailable
from threecard.games.commands import Context, Expire, PlayerCommand, Sit
from threecard.games.events import encode
from threecard.games.game import Game
from threecard.games.plans import StartedGame
from threecard.games.views import SeatView
from threecard.house import clock
from threecard.house.tables import retries
from threecard.house.tables.open_tables import OpenTables, Table
from threecard.house.tables.requests import (
    Answer,
    AtGame,
    Heartbeat,
    MakeMove,
    NotInvited,
    OpenTable,
    Request,
    SeeSeat,
    StoreGame,
    TooManyTables,
)
from threecard.ledger.texts import SALT_BYTES
from threecard.store import listings, private
from threecard.store.changes import Changes
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.store.private import HostRow, PrivateRows
from threecard.store.writer import Writer

_MOST_LEAVES_TO_LOOK_AT = 10_000
_SEED_BYTES = 32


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


def hash_token(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()


class Draft:
    """`outcomes` has an answer or an error for each request, which holds once it is stored."""

    def __init__(
        self,
        log: LogReader,
        requests: Sequence[Request],
        open_tables: OpenTables,
        kept: Mapping[int, Table],
    ) -> None:
        self._open_tables, self._now = open_tables, clock.now()
        self._marks = log.marks()
        self._changes = Changes(self._marks.last_game)
        self._private = PrivateRows()
        # One draw for the whole group, since each one would give up the GIL.
        each = _SEED_BYTES + 2 * SALT_BYTES + retries.NONCE_BYTES
        self._draw = BytesIO(os.urandom(each * len(requests))).read
        self._read(log, requests, kept)
        self.outcomes = [self._outcome(request) for request in requests]

    def _read(self, log: LogReader, requests: Sequence[Request], kept: Mapping[int, Table]) -> None:
        """All that the requests need, in a number of queries that does not grow with theirs."""
        store = log.transaction
        keys = [retries.key_hash(request.retry) for request in requests if request.retry]
        self._answers = {
            row.key_hash: row
            for row in private.find_answers(store, keys)
            if row.created_at >= self._now - retries.KEPT_FOR
        }
        asked = {request.game_id for request in requests if isinstance(request, AtGame)}
        moves = [request for request in requests if isinstance(request, MakeMove)]
        # A player needs none of a finished game's events, which may be many.
        unknown = asked - kept.keys()
        unknown -= {each.game_id for each in moves if not isinstance(each.move, PlayerCommand)}
        self._over: dict[int, Table | ThreecardError] = {
            game_id: Conflict(f"The game is over ({status}).")
            for game_id, status in listings.statuses(store, list(unknown)).items()
            if status in ("ended", "abandoned", "voided")
        }
        wanted = asked - self._over.keys()
        self._tables = self._over | self._open_tables.read(log, wanted, kept, self._marks.erasures)

        tables = {each: table for each, table in self._tables.items() if isinstance(table, Table)}
        expiring = {each.game_id for each in moves if isinstance(each.move, Expire)}
        lacking = {
            game_id: table._replace(seed=None)
            for game_id, table in tables.items()
            if table.game.house_commitment and (table.seed is None or game_id in expiring)
        }
        seeded = self._open_tables.with_seeds(log, lacking.values())
        self._tables |= lacking | seeded
        self._seedless = lacking.keys() - seeded.keys()

        sitting = {each.game_id for each in moves if isinstance(each.move, Sit)} & tables.keys()
        guarded = [game_id for game_id in sitting if tables[game_id].game.invite_only]
        self._invitations = private.invitation_hashes(store, guarded)
        if any(isinstance(request, OpenTable) for request in requests):
            self._origin = self._open_tables.origin(log, self._changes.last_game)
            self._hosts = Counter(private.hosts_of_open_tables(store))

    def _outcome(self, request: Request) -> Answer | Exception:
        try:
            if request.retry and (row := self._answers.get(retries.key_hash(request.retry))):
                return retries.recall(request.retry, row)
            answer = self._decide(request)
        except Exception as error:
            return error
        if request.retry:
            row = retries.record(request.retry, answer, self._now, self._draw(retries.NONCE_BYTES))
            self._answers[row.key_hash] = row
            self._private.answers.append(row)
        return answer

    def _decide(self, request: Request) -> Answer:
        match request:
            case MakeMove():
                return self._move(request)
            case SeeSeat():
                return self._see(request)
            case OpenTable():
                return self._open(request)
            case StoreGame():
                game = self._begin(request.started, None)
                return Answer(game.game_id, game.version, game=game)
        assert isinstance(request, Heartbeat)
        self._private.uptimes[request.uptime.id] = request.uptime
        return Answer()

    def _open(self, request: OpenTable) -> Answer:
        address = hash_token(f"{self._origin} {request.address}")
        if self._hosts.total() >= request.most_tables:
            limit = f"{request.most_tables:,} open tables"
            raise TooManyTables(f"This server allows {limit}. Try again later.")
        if self._hosts[address] >= request.most_for_address:
            limit = f"{request.most_for_address:,} open tables"
            raise TooManyTables(f"This server allows one address {limit}. Try again later.")
        seed = secret_seed()
        game = self._begin(request.plan.open_table(self._origin, seed), seed)
        invitation = secrets.token_urlsafe(16) if game.invite_only else None
        host = HostRow(game.game_id, address, hash_token(invitation) if invitation else b"")
        self._private.hosts.append(host)
        self._hosts[address] += 1
        return Answer(game.game_id, game.version, secret=invitation, game=game)

    def _begin(self, started: StartedGame, seed: str | None) -> Game:
        game = started.game
        sealed = seed and self._open_tables.seal.seal(game, seed)
        self._changes.append(game, started.entries, started.texts, self._now)
        self._tables[game.game_id] = Table(game, self._marks.erasures, seed)
        if sealed:
            self._private.seeds[game.game_id] = sealed
        return game

    def _table(self, game_id: int) -> Table:
        if isinstance(table := self._tables[game_id], Exception):
            raise table
        return table

    def _see(self, request: SeeSeat) -> Answer:
        if request.game_id in self._over:
            return Answer(seat=SeatView(player=request.player))
        game, _, seed = self._table(request.game_id)
        return Answer(game=game, seat=game.seat_view(request.player, seed))

    def _move(self, request: MakeMove) -> Answer:
        game_id, move, table = request.game_id, request.move, self._table(request.game_id)
        if isinstance(move, Sit) and table.game.invite_only:
            given = hash_token(request.invitation or "")
            if not hmac.compare_digest(given, self._invitations.get(game_id, b"")):
                raise NotInvited("This table is by invitation. Ask whoever opened it for one.")
        context = Context(
            arrived=request.arrived,
            seed=table.seed,
            seed_is_gone=game_id in self._seedless,
            next_seed=self._draw(_SEED_BYTES).hex(),
            salts=(self._draw(SALT_BYTES), self._draw(SALT_BYTES)),
        )
        game, seed, sealed = table.game.copy(), table.seed, None
        events, texts = game.respond(move, context)
        if not events:
            return Answer(game_id, game.version, game=table.game)
        if game.house_commitment == commitment_to(context.next_seed):
            seed = context.next_seed
            sealed = self._open_tables.seal.seal(game, seed)

        # Nothing can be refused from here on.
        self._changes.append(game, encode(events), texts, self._now, table.game)
        self._tables[game_id] = Table(game, table.erasures, seed)
        if sealed:
            self._private.seeds[game_id] = sealed
        if table.game.status == "open" != game.status:
            self._private.ended.append(game_id)
        if not isinstance(move, Sit):
            return Answer(game_id, game.version, game=game)
        player, token = game.seats_taken, secrets.token_urlsafe(24)
        self._private.tokens.append((game_id, player, hash_token(token)))
        return Answer(game_id, game.version, player, token, game)

    @property
    def has_changes(self) -> bool:
        return bool(self._changes.appends or self._private.uptimes)

    @property
    def tables(self) -> list[Table]:
        return [table for table in self._tables.values() if isinstance(table, Table)]

    def is_overtaken(self, log: LogReader) -> bool:
        """Whether others have since changed anything that these decisions rest on."""
        was, now = self._marks, log.marks()
        if now == was:
            return False
        if now.erasures != was.erasures or not 0 < now.size - was.size <= _MOST_LEAVES_TO_LOOK_AT:
            return True
        if now.last_game != was.last_game != self._changes.last_game:
            return True
        return any(leaf.game_id in self._tables for leaf in log.leaves_from(was.size, now.size))

    def store(self, writer: Writer) -> None:
        writer.store(self._changes)
        self._private.store(writer.transaction)
