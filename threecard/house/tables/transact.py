"""Deciding a group of requests against one view of the store, and storing them in one commit.

Deciding only reads, and each command works on its own copy of its game. So one that is refused can
leave nothing behind.
"""

import hmac
import os
import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from io import BytesIO

from threecard.cards.shuffles import commitment_to, secret_seed
from threecard.errors import BadInput, Conflict, ThreecardError, Unavailable
from threecard.games.commands import Command, Context, Expire, PlayerCommand, Sit
from threecard.games.events import encode
from threecard.games.game import Game
from threecard.games.table.game import TableGame
from threecard.games.table.responses import needed
from threecard.house import clock
from threecard.house.tables import house_bots
from threecard.house.tables.open_tables import OpenTables, Table, is_disclosing
from threecard.house.tables.requests import (
    ANSWERS_KEPT_FOR,
    NONCE_BYTES,
    Answer,
    Heartbeat,
    MakeMove,
    NotInvited,
    OpenTable,
    Request,
    SeatBots,
    ShareUsedUp,
    StoreGame,
    hash_secret,
)
from threecard.ledger.texts import SALT_BYTES
from threecard.store import private
from threecard.store.changes import Changes
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.store.private import NO_TOKEN, HostRow, PrivateRows, TokenRow
from threecard.store.writer import Writer

_MOST_LEAVES_TO_LOOK_AT = 10_000
_SEED_BYTES = 32
# About a twentieth of a second's work. The rest of a longer disclosure goes in later commits.
_EVENTS_DISCLOSED_AT_ONCE = 2000
# Seats that one address may take at a table, beyond filling it: a room, and its changes of phone.
_SPARE_SEATS = 60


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
        # Something broke or was refused by the database, and all was rolled back.
        # One by one, only that fails.
        return [transact(database, open_tables, [request])[0] for request in requests]


def make_move(database: Database, open_tables: OpenTables, game_id: int, move: Command) -> Game:
    """One command, for a caller who is no server, and so must see any disclosure through."""
    version = 0
    while True:
        [answer] = transact(database, open_tables, [MakeMove(game_id, move, clock.now())])
        if isinstance(answer, Exception):
            raise answer
        assert answer.game
        if not is_disclosing(answer.game) or answer.version == version:
            return answer.game
        move, version = Expire(), answer.version


def refusal_of(database: Database, open_tables: OpenTables, move: MakeMove) -> Exception | None:
    """Why the rules would refuse this move as the store stands, if they would. It only reads."""
    kept = open_tables.kept([move.game_id])
    with database.reading() as log:
        [outcome] = Draft(log, [move], open_tables, kept).outcomes
    return outcome if isinstance(outcome, BadInput | Conflict) else None


def _decide_and_store(
    database: Database, open_tables: OpenTables, requests: Sequence[Request]
) -> list[Answer | Exception]:
    game_ids = {request.game_id for request in requests if isinstance(request, MakeMove)}
    draft, place = None, ""
    if any(isinstance(request, OpenTable) for request in requests):
        # Each of these may use the store itself, so it comes before the transaction.
        place = database.place
        open_tables.seal.prepare()
    if game_ids:
        # Without the write lock, which a group of refusals then never takes.
        kept = open_tables.kept(game_ids)
        with database.reading() as log:
            draft = Draft(log, requests, open_tables, kept, place)
        if not draft.has_changes:
            return draft.outcomes
    with database.writing() as writer:
        log = writer.reader()
        if draft is None or draft.is_overtaken(log):
            draft = Draft(log, requests, open_tables, open_tables.kept(game_ids), place)
        draft.store(writer)
    open_tables.keep(draft.tables)
    return draft.outcomes


class Draft:
    """`outcomes` has an answer or an error for each request, which holds once it is stored."""

    def __init__(
        self,
        log: LogReader,
        requests: Sequence[Request],
        open_tables: OpenTables,
        kept: Mapping[int, Table],
        place: str = "",
    ) -> None:
        self._log, self._open_tables, self._place = log, open_tables, place
        self._now, self._marks = clock.now(), log.marks()
        self._changes, self._private = Changes(self._marks.last_game), PrivateRows()
        self._stored_seeds: dict[tuple[int, str], str] = {}
        self._disclosed = 0  # Events, by the house's own chores.
        self._read(requests, kept)
        self.outcomes = [self._outcome(request) for request in requests]

    def _read(self, requests: Sequence[Request], kept: Mapping[int, Table]) -> None:
        """All that moves need, in a number of queries that does not grow with theirs."""
        log, store = self._log, self._log.transaction
        keys = [request.retry.key_hash for request in requests if request.retry]
        self._answers = {
            row.key_hash: row
            for row in private.find_answers(store, keys)
            if row.created_at >= self._now - ANSWERS_KEPT_FOR
        }
        moves = [request for request in requests if isinstance(request, MakeMove)]
        asked = {each.game_id for each in moves}
        # A player needs none of a finished game's events, which may be many.
        unknown = asked - kept.keys()
        unknown -= {each.game_id for each in moves if not isinstance(each.move, PlayerCommand)}
        self._tables: dict[int, Table | ThreecardError] = {
            game_id: Conflict(f"The game is over ({status}).")
            for game_id, status in private.statuses(store, list(unknown)).items()
            if status != "open"
        }
        wanted = asked - self._tables.keys()
        # The house's own moves read the seed again, in case it has been deleted.
        expiring = {each.game_id for each in moves if isinstance(each.move, Expire)}
        found = self._open_tables.read(log, wanted, kept, self._marks.erasures)
        self._tables |= self._open_tables.with_seeds(log, found, expiring)

        self._bots: dict[int, list[int]] = defaultdict(list)
        with_bots = [each.game.game_id for each in self.tables if _may_have_bots(each.game)]
        for game_id, player in private.seats_of_token(store, with_bots, NO_TOKEN):
            self._bots[game_id].append(player)
        sitting = [each for each in moves if isinstance(each.move, Sit)]
        self._hosts = private.hosts_of(store, list({each.game_id for each in sitting}))
        visitors = {(each.game_id, self._hash(each.address)) for each in sitting if each.address}
        self._seats_taken = Counter(private.seats_of_addresses(store, visitors))

    @cached_property
    def _origin(self) -> str:
        return self._open_tables.origin(self._log, self._marks.last_game)

    @cached_property
    def _tables_by_address(self) -> Counter[bytes | None]:
        return Counter(private.hosts_of_open_tables(self._log.transaction))

    def _hash(self, address: str) -> bytes:
        return hash_secret(f"{self._origin} {address}")

    def _outcome(self, request: Request) -> Answer | Exception:
        retry = request.retry
        try:
            if retry and (row := self._answers.get(retry.key_hash)):
                return retry.recall(row)
            answer = self._decide(request)
        except ThreecardError as error:
            return error
        if retry:
            row = self._answers[retry.key_hash] = retry.record(
                answer, self._now, os.urandom(NONCE_BYTES)
            )
            self._private.answers.append(row)
        return answer

    def _decide(self, request: Request) -> Answer:
        match request:
            case MakeMove():
                return self._move(request)
            case OpenTable():
                return self._open(request)
            case StoreGame():
                self._changes.append(*request.started, self._now)
                game = request.started.game
                return Answer(game.game_id, game.version, game=game)
        assert isinstance(request, Heartbeat)
        self._private.uptimes[request.uptime.id] = request.uptime
        return Answer()

    def _open(self, request: OpenTable) -> Answer:
        store, address = self._log.transaction, self._hash(request.address)
        old = request.rematch_of.game_id if request.rematch_of else None
        drafted = (row.game_id for row in self._private.hosts if row.rematch_of == old)
        if old and (rematch := next(drafted, None) or private.rematch_of(store, old)):
            return Answer(rematch)
        if self._tables_by_address.total() >= request.most_tables:
            limit = f"{request.most_tables:,} open tables"
            raise ShareUsedUp(f"This server allows {limit}. Try again later.")
        if self._tables_by_address[address] >= request.most_for_address:
            limit = f"{request.most_for_address:,} open tables"
            raise ShareUsedUp(f"This server allows one address {limit}. Try again later.")
        seed = secret_seed()
        started, sealed = request.plan.open_table(self._origin, seed), self._seal(seed)
        game, invitation, host_token = started.game, None, None
        if old:
            earlier = private.hosts_of(store, [old]).get(old)
            if not (earlier and earlier.host_token_hash):
                raise Conflict(f"Game {old} has no host here, so it can have no rematch.")
            hashes = earlier.invitation_hash, earlier.host_token_hash
        else:
            host_token = secrets.token_urlsafe(24)
            invitation = secrets.token_urlsafe(16) if request.plan.setup.invite_only else None
            hashes = hash_secret(invitation) if invitation else b"", hash_secret(host_token)

        self._changes.append(*started, self._now)
        game_id = game.game_id
        self._tables[game_id] = Table(game, self._marks.erasures, seed)
        self._private.seeds[game_id] = sealed
        self._private.hosts.append(
            HostRow(game_id, address, *hashes, old, hash_secret(self._place))
        )
        self._tables_by_address[address] += 1
        if request.rematch_of:
            bots = {player for _, player in private.seats_of_token(store, [old or 0], NO_TOKEN)}
            self._seat_bots(game_id, sum(s.player in bots for s in request.rematch_of.present))
        game = self._table(game_id).game
        return Answer(game_id, game.version, 0, invitation, host_token, game, game.version)

    def _seal(self, seed: str) -> str:
        return self._open_tables.seal.seal(seed)

    def _table(self, game_id: int) -> Table:
        if isinstance(table := self._tables[game_id], Exception):
            raise table
        return table

    def _move(self, request: MakeMove) -> Answer:
        game_id, move, table = request.game_id, request.move, self._table(request.game_id)
        before, player, token = table.game, 0, None
        if isinstance(move, PlayerCommand) and _is_in_play(before):
            if table.is_seed_gone:
                raise Conflict("This table cannot go on. The round's stakes go back, and it ends.")
            needed(table.seed)  # Even a fold could seal a round that it could not then disclose.
        if isinstance(move, SeatBots):
            self._seat_bots(game_id, move.count)
        elif isinstance(move, Sit):
            token = secrets.token_urlsafe(24)
            player = self._sit(request, move, token)
        elif not (isinstance(move, Expire) and is_disclosing(before)):
            self._apply(game_id, move, request.arrived)
        self._play_bots(game_id)
        events = self._table(game_id).game.version - before.version
        game = self._disclose(game_id, is_a_chore=isinstance(move, Expire))
        return Answer(game_id, game.version, player, token, None, game, events)

    def _sit(self, request: MakeMove, move: Sit, token: str) -> int:
        game_id, game = request.game_id, self._table(request.game_id).game
        if (host := self._hosts.get(game_id)) and host.invitation_hash:
            given = hash_secret(request.invitation or "")
            if not hmac.compare_digest(given, host.invitation_hash):
                raise NotInvited("This table is by invitation. Ask whoever opened it for one.")
        address = self._hash(request.address) if request.address else b""
        if address and self._seats_taken[game_id, address] >= game.setup.players + _SPARE_SEATS:
            limit = f"{game.setup.players + _SPARE_SEATS} seats at this table"
            raise ShareUsedUp(f"One address may take {limit}. Come back to a seat that you had.")
        player = self._join(game_id, move, request.arrived, hash_secret(token), address)
        self._seats_taken[game_id, address] += 1
        return player

    def _join(self, game_id: int, move: Sit, at: int, token_hash: bytes, address: bytes) -> int:
        game = self._apply(game_id, move, at)
        assert isinstance(game, TableGame)
        self._private.tokens.append(TokenRow(game_id, len(game.seats), token_hash, address))
        return len(game.seats)

    def _seat_bots(self, game_id: int, count: int) -> None:
        if not isinstance(game := self._table(game_id).game, TableGame):
            raise Conflict("This game has no seats for bots.")
        for joining in house_bots.joinings(game, count):
            self._bots[game_id].append(self._join(game_id, joining, self._now, NO_TOKEN, b""))

    def _play_bots(self, game_id: int) -> None:
        while bots := self._bots.get(game_id):
            game, _, seed, _ = self._table(game_id)
            assert isinstance(game, TableGame)
            if not (
                seed and _is_in_play(game) and (move := house_bots.next_move(game, bots, seed))
            ):
                return
            self._apply(game_id, move, self._now)

    def _disclose(self, game_id: int, is_a_chore: bool) -> Game:
        """Sealed rounds, one an append. The house's own chores share one allowance of events."""
        first = (game := self._table(game_id).game).version
        last = first + _EVENTS_DISCLOSED_AT_ONCE - self._disclosed * is_a_chore
        while is_disclosing(game) and game.version < last:
            kept = self._sealed_seed(game)
            seed = self._open_tables.seal.open(game, kept)
            self._tables[game_id] = Table(game, self._marks.erasures, seed, kept is None)
            before, game = game, self._apply(game_id, Expire(), self._now)
            if game is before:  # It waits for a server that has the right key.
                break
        self._disclosed += (game.version - first) * is_a_chore
        return game

    def _sealed_seed(self, game: Game) -> str | None:
        """That of the first round to disclose, as it is kept. This commit may have sealed it."""
        key = game.game_id, game.house_commitment or ""
        if key not in self._private.sealed_seeds and key not in self._stored_seeds:
            self._stored_seeds |= private.seeds_of_sealed_rounds(self._log.transaction, key[0])
        return self._private.sealed_seeds.get(key) or self._stored_seeds.get(key)

    def _apply(self, game_id: int, command: Command, arrived: int) -> Game:
        """One command, as one append. If nothing came of it, the game is the same object."""
        before, erasures, seed, is_seed_gone = self._table(game_id)
        draw = BytesIO(os.urandom(_SEED_BYTES + 2 * SALT_BYTES)).read
        context = Context(
            arrived=arrived,
            seed=seed,
            seed_is_gone=is_seed_gone,
            next_seed=draw(_SEED_BYTES).hex(),
            salts=(draw(SALT_BYTES), draw(SALT_BYTES)),
        )
        game = before.copy()
        events, texts = game.respond(command, context)
        if not events:
            return before
        if seed and _sealed_rounds(game) > _sealed_rounds(before):
            self._private.sealed_seeds[game_id, commitment_to(seed)] = self._seal(seed)
        if game.house_commitment == commitment_to(context.next_seed):
            seed = context.next_seed
            self._private.seeds[game_id] = self._seal(seed)
        self._changes.append(game, encode(events), texts, self._now, before)
        self._tables[game_id] = Table(game, erasures, seed, is_seed_gone)
        if before.status == "open" != game.status:
            self._private.ended.append(game_id)
        return game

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


def _is_in_play(game: Game) -> bool:
    return game.status == "open" and not is_disclosing(game)


def _sealed_rounds(game: Game) -> int:
    return game.sealed_rounds if isinstance(game, TableGame) else 0


def _may_have_bots(game: Game) -> bool:
    return isinstance(game, TableGame) and any(seat.bot and not seat.key for seat in game.seats)
