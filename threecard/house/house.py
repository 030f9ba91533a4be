"""Everything that the commands do with stored games, from Python.

A use case is imported when it is called, so that a command loads only its own.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO, Self, TypedDict, Unpack

from threecard.audit.replay import Replayed
from threecard.audit.verdict import Verdict
from threecard.audit.verify import (
    Checkpoints,
    FilePath,
    read_anchors,
    read_checkpoint,
    read_policy,
)
from threecard.dates import When
from threecard.errors import CheckFailed
from threecard.games import projector
from threecard.games.commands import Close, Command, VoidGame
from threecard.games.narration.events import Moment, moments_of
from threecard.games.views import StoredGame
from threecard.house import auditing, clock
from threecard.house.plans import GameSettings, plan_games
from threecard.house.signing.signer import Signer
from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.files import EventLine, LogSource, event_line, opened_log
from threecard.ledger.records import MAX_NUMBER
from threecard.results import (
    Batch,
    Erasure,
    GameSummary,
    PlayedHand,
    Progress,
    Score,
    no_progress,
)
from threecard.store.changes import Changes
from threecard.store.database import Database, default_location
from threecard.text import excerpt

if TYPE_CHECKING:
    from threecard.audit.fairness import OnCounts, Stats
    from threecard.house.club import Club
    from threecard.house.mirror.copying import MirrorSource
    from threecard.house.tables.open_tables import OpenTables


class GameFilters(TypedDict, total=False):
    """Named as the flags of `games` are."""

    player: str | None  # A whole name, exactly.
    search: str | None  # Part of a name, whatever its case and accents.
    since: When | None
    until: When | None
    status: str | None
    play: str  # A play's name, "any", or "none" for dealt games.
    before: int | None
    invite_only: bool  # Whether such tables are included.
    undisclosed: bool  # Only the tables that ended without disclosing their cards.


class House:
    """A store of games, in SQLite or Postgres. One House may be shared between threads.

    `db` is a path or a URL, else `THREECARD_DB`, else `threecard.db`. `key_file` is the signing
    key's path, else `THREECARD_KEY`, else a file in the user's data folder.
    """

    def __init__(self, db: FilePath | None = None, *, key_file: FilePath | None = None) -> None:
        self._database = Database(default_location() if db is None else os.fspath(db))
        self._signer = Signer(self._database, key_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"House({self._database.label!r})"

    def close(self) -> None:
        self._database.close()

    @cached_property
    def _open_tables(self) -> "OpenTables":
        from threecard.house.tables.open_tables import OpenTables
        from threecard.house.tables.seeds import SeedSeal

        return OpenTables(SeedSeal(self._signer.derive_key))

    @cached_property
    def club(self) -> "Club":
        """A private house's members, and their links."""
        from threecard.house.club import Club

        return Club(self._database, lambda: self._signer.derive_key(b"club links", True))

    def new_game(self, **settings: Unpack[GameSettings]) -> StoredGame:
        """Play a game and store it. It is durable when this returns."""
        started = plan_games(**settings).play()
        with self._database.writing() as writer:
            changes = Changes(writer.last_game)
            changes.append(*started, clock.now())
            writer.store(changes)
        return started.game.view()

    def new_games(
        self, count: int, *, progress: Progress = no_progress, **settings: Unpack[GameSettings]
    ) -> Batch:
        """Play many games, storing up to two thousand in each commit."""
        from threecard.house import bulk

        return bulk.play_many(self._database, plan_games(count, **settings), count, progress)

    def void(self, game_id: int, *, by: str, reason: str) -> StoredGame:
        """Append a correction. The game stays in the log and leaves the scoreboard."""
        return self._move(game_id, VoidGame(by=by, reason=reason))

    def close_table(self, game_id: int) -> StoredGame:
        """End a table after the round in play."""
        return self._move(game_id, Close())

    def _move(self, game_id: int, move: Command) -> StoredGame:
        from threecard.house.tables.transact import make_move

        self._require_store()
        if type(game_id) is not int or not 0 < game_id <= MAX_NUMBER:
            with self._database.reading() as log:
                raise log.no_such_game(game_id)
        self._database.prepare_to_write()
        return make_move(self._database, self._open_tables, game_id, move).view()

    def game(self, game_id: int) -> StoredGame:
        """A game rebuilt from its events, without the checks that `replay` makes."""
        with self._database.reading() as log:
            rows, texts = log.events_of(game_id), log.texts_of(game_id)
        return projector.load(rows, texts=texts).view()

    def events(self, game_id: int) -> list[EventLine]:
        """A game's events, as the lines of an export."""
        with self._database.reading() as log:
            return list(map(event_line, log.events_of(game_id)))

    def moments(self, game_id: int, up_to: int | None = None) -> list[Moment]:
        """A game's events in words, as far as event `up_to`. They are not checked."""
        with self._database.reading() as log:
            rows, texts = log.events_of(game_id)[:up_to], log.texts_of(game_id)
        game = projector.load_as_far_as_possible(rows, texts=texts)
        return moments_of(game.view(), rows) if game else []

    def games(self, *, limit: int = 20, **filters: Unpack[GameFilters]) -> list[GameSummary]:
        """Games, newest first. For the next page, pass the last one's number as `before`.

        Among open tables, those with players come first.
        """
        from threecard.house import finding

        wanted = finding.read_filter(self._database, **filters)
        return finding.find_games(self._database, wanted, limit)

    def hands(self, **filters: Unpack[GameFilters]) -> Iterator[PlayedHand]:
        """Every hand, newest game first, read as they are wanted.

        Given a name, only that player's hands; given times, only the rounds scored between them.
        """
        from threecard.house import finding, hands

        return hands.find_hands(self._database, finding.read_filter(self._database, **filters))

    def near_names(self, player: str) -> list[str]:
        """A few names like this one, if it has had no seat itself."""
        from threecard.house import finding

        return finding.near_names(self._database, player)

    def scoreboard(
        self,
        *,
        since: When | None = None,
        until: When | None = None,
        play: str = "any",
        bots: bool = True,
        chosen: bool = True,
        invite_only: bool = True,
        undisclosed: bool = False,
        keys: Sequence[str] = (),
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Score]:
        """Rounds and chips by key, else by name, most wins first. Voided games do not count.

        `bots`, `chosen` and `invite_only` say whether bots, chosen decks and such tables do.
        `undisclosed` gives instead the claims of the tables that ended without showing their cards.
        Given `keys`, in hex, only their rows.
        """
        from threecard.house import finding, scoreboard

        period = finding.read_period(since, until)
        wanted = scoreboard.Filter(
            *period, play, bots, chosen, invite_only, undisclosed, tuple(keys)
        )
        return scoreboard.scores(self._database, wanted, limit, offset)

    def forget(self, name: str, *, dry_run: bool = False) -> Erasure:
        """Erase a name from the store and its files. Every hash and checkpoint still holds."""
        from threecard.house import forgetting

        return forgetting.forget(self._database, name, dry_run)

    def replay(
        self,
        game_id: int,
        *,
        checkpoint: Checkpoints | None = None,
        key: FilePath | None = None,
        policy: FilePath | None = None,
    ) -> Verdict:
        """Rebuild one game, check it, and prove that it is in the log that is remembered here."""
        return self.replayed(game_id, checkpoint=checkpoint, key=key, policy=policy).verdict

    def replayed(
        self,
        game_id: int,
        *,
        checkpoint: Checkpoints | None = None,
        key: FilePath | None = None,
        policy: FilePath | None = None,
    ) -> Replayed:
        """A replay, with the state and the events from which to tell the game."""
        anchors = self._signer.memory.anchors(read_anchors(checkpoint, key, policy))
        return auditing.replay(self._database, game_id, anchors)

    def audit(
        self,
        *,
        checkpoint: Checkpoints | None = None,
        key: FilePath | None = None,
        policy: FilePath | None = None,
        already_audited: FilePath | bytes | None = None,
        allow_behind: bool = False,
        jobs: int | None = None,
        progress: Progress = no_progress,
    ) -> Verdict:
        """Check every game and the log. `checkpoint` is one or more checkpoints or receipts.

        Games untouched since the checkpoint `already_audited` are held to it, and not replayed.
        """
        anchors = replace(read_anchors(checkpoint, key, policy), allow_behind=allow_behind)
        audited = None if already_audited is None else read_checkpoint(already_audited)
        anchors = self._signer.memory.anchors(anchors)
        return auditing.audit(self._database, anchors, audited, jobs, progress)

    def stats(
        self, *, progress: Progress = no_progress, on_counts: "OnCounts | None" = None
    ) -> "Stats":
        """Test whether the deals from secret seeds look fair. `on_counts` gets what to plot."""
        from threecard.audit.stats import stats_of_games

        with self._database.reading() as log:
            origin, last = auditing.origin_of(log), log.last_game_named()
            return stats_of_games(log.games_with_texts(), origin, last, progress, on_counts)

    def key(self) -> str:
        """The verifier key for this log. The signing key is made on first use."""
        return str(self._signer.key())

    def change_key(self, *, lost: bool = False) -> str:
        """Sign from now on with this House's key, which is made if need be. It is returned.

        That is refused while the old key seals the cards of open tables, unless it is `lost`.
        """
        return str(self._signer.change_key(lost))

    def checkpoint(self, *, start_over: bool = False, policy: FilePath | None = None) -> str:
        """Sign the log as it stands. `start_over` first accepts a restored or replaced store.

        With a policy, its witnesses are asked to cosign, and a quorum of them must.
        A mirror's copy is never signed: it gives its server's checkpoint, key and receipts.
        """
        return self._signer.checkpoint(start_over, read_policy(policy)).note

    def receipt(self, game_id: int, *, policy: FilePath | None = None) -> bytes:
        """A file's content with which `verify` checks this game offline."""
        trusted = read_policy(policy)
        return self._signer.receipt(game_id, lambda: self._signer.checkpoint(policy=trusted))

    def export(self, file: FilePath | BinaryIO, *, progress: Progress = no_progress) -> int:
        """Write the whole log, and return the number of its events."""
        from threecard.house import transfer
        from threecard.saving import saved

        self._require_store()
        if not isinstance(file, str | os.PathLike):
            return transfer.export(self._database, file, progress)
        with saved(file) as target:
            return transfer.export(self._database, target, progress)

    def import_log(
        self,
        file: LogSource,
        *,
        checkpoint: Checkpoints | None = None,
        key: FilePath | None = None,
        policy: FilePath | None = None,
        progress: Progress = no_progress,
    ) -> Verdict:
        """Verify an export and, if the verdict is `ok`, store it. The store must be empty."""
        from threecard.house import transfer

        anchors = read_anchors(checkpoint, key, policy)
        with opened_log(file, progress) as log:
            return transfer.import_log(self._database, log, anchors, progress)

    def feed(
        self, start: int = 0, *, previous: str | None = None, follow: bool = False
    ) -> Iterator[FeedEntry]:
        """Every append from leaf `start` on; with `follow`, for ever.

        `previous` is the `hash` of the entry before. If the log has lost that, it raises Conflict.
        """
        from threecard.house import feed

        return feed.follow(self._database, FeedPlace.checked(start, previous), follow)

    def mirror(
        self,
        client: "MirrorSource",
        *,
        key: FilePath | None = None,
        policy: FilePath | None = None,
        evidence: FilePath = ".",
        progress: Progress = no_progress,
    ) -> Verdict:
        """Check what is new in a server's log and, if the verdict is `ok`, store it here."""
        from threecard.house.mirror.copying import mirror

        anchors = read_anchors(None, key, policy)
        return mirror(self._database, self._open_tables, client, anchors, evidence, progress)

    def upgrade(self, *, progress: Progress = no_progress) -> bool:
        """Create the store or migrate it, and say whether anything had to be done."""
        return self._database.upgrade(progress)

    def rebuild(self, *, progress: Progress = no_progress) -> int:
        """Make the read models again from the events, and return the number of games."""
        self._require_store()
        with self._database.writing() as writer:
            games, damaged = writer.rebuild_read_models(progress)
        if damaged:
            raise CheckFailed(
                f"The read models were rebuilt without the games that are too damaged to read: "
                f"{excerpt(', '.join(map(str, damaged)))}. `threecard audit` shows the damage."
            )
        return games

    def _require_store(self) -> None:
        if self._database.revision() is None:
            raise self._database.not_found()
