"""The result of every check: what it found, what it checked, and what it could not show."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import msgspec

from threecard.games.game import Game
from threecard.games.table.game import TableGame
from threecard.games.views import StoredGame
from threecard.results import Finding as Finding
from threecard.text import counted, listed

MAX_FINDINGS = 1000
_TABLES_NAMED = 10
_COUNTS = (
    *("games", "events", "findings_omitted", "open_tables", "abandoned_tables", "voided_games"),
    *("abandoned_after_commitments", "lost_seeds", "unchecked_claims", "not_replayed"),
    *("sealed_rounds", "undisclosed_tables"),
)


class Problem(StrEnum):
    """The stable codes of findings."""

    GAME_MISSING = "game-missing"
    EVENT_NUMBERING = "event-numbering"
    STRAY_ROW = "stray-row"
    BAD_TIME = "bad-time"
    HASH_MISMATCH = "hash-mismatch"
    MALFORMED_EVENT = "malformed-event"
    ILLEGAL_EVENT = "illegal-event"
    WRONG_CARD = "wrong-card"
    WRONG_RESULT = "wrong-result"
    WRONG_REPORT = "wrong-report"
    FORGED_MOVE = "forged-move"
    WRONG_TEXT = "wrong-text"
    WRONG_HAND = "wrong-hand"
    GAME_INCOMPLETE = "game-incomplete"
    UNSUPPORTED_FORMAT = "unsupported-format"
    LEAF_MISSING = "leaf-missing"
    LEAF_MISMATCH = "leaf-mismatch"
    LEAF_NUMBERING = "leaf-numbering"
    LEAF_ORDER = "leaf-order"
    TREE_MISMATCH = "tree-mismatch"
    BAD_PROOF = "bad-proof"
    READ_MODEL = "read-model"
    GUARD_MISSING = "guard-missing"
    TABLE_MISSING = "table-missing"
    FILE_DAMAGED = "file-damaged"
    WRONG_ORIGIN = "wrong-origin"
    BEHIND_CHECKPOINT = "behind-checkpoint"
    CHECKPOINT_MISMATCH = "checkpoint-mismatch"
    BAD_SIGNATURE = "bad-signature"
    NO_QUORUM = "no-quorum"
    MALFORMED_LINE = "malformed-line"
    FILE_INCOMPLETE = "file-incomplete"


def finding(
    problem: Problem, message: str, game: int | None = None, seq: int | None = None
) -> Finding:
    """A finding whose message begins with its place."""
    if game is not None:
        message = f"Game {game}{'' if seq is None else f', event {seq}'}: {message}"
    return Finding(game, seq, problem.value, message)


def missing_games(first: int, last: int) -> Finding:
    others = "" if first == last else f" So are the games after it, up to {last}."
    message = f"it is missing, though games are numbered without gaps.{others}"
    return finding(Problem.GAME_MISSING, message, first)


class Verdict(msgspec.Struct, kw_only=True):
    """The result of a replay, an audit or a verification, or of a part of one."""

    ok: bool = False
    games: int = 0
    events: int = 0
    findings: list[Finding] = []
    findings_omitted: int = 0
    open_tables: int = 0
    abandoned_tables: int = 0
    abandoned_after_commitments: int = 0
    voided_games: int = 0
    lost_seeds: int = 0
    unchecked_claims: int = 0  # Tables with a sideshow in a round that has not been scored.
    sealed_rounds: int = 0  # At open tables.
    undisclosed_tables: int = 0  # Those that ended with rounds still sealed.
    withheld_reveals: dict[int, int] = {}  # By game.
    not_replayed: int = 0  # Games that were taken as already audited.
    anchored: bool = False  # Whether it was held to something kept outside the log.
    unverified: bool = False  # A sound receipt that no given or known key signed. It is not `ok`.
    signature_checked: bool = False
    quorum: str | None = None  # Which witnesses cosigned which checkpoint, in words.
    origin: str | None = None
    size: int = 0
    root: str | None = None
    checked: list[str] = []
    caveats: list[str] = []
    # Of a replay or a receipt. `game` is None if there is nothing of it to show.
    game_id: int | None = None
    game: StoredGame | None = None

    def __bool__(self) -> bool:
        return self.ok

    @property
    def exit_code(self) -> int:
        """What could not be checked, such as a game from a newer release, has not failed."""
        has_failed = any(each.problem != Problem.UNSUPPORTED_FORMAT for each in self.findings)
        return 0 if self.ok else 1 if has_failed else 2

    def report(self, findings: Iterable[Finding]) -> None:
        for each in findings:
            if len(self.findings) < MAX_FINDINGS:
                self.findings.append(each)
            elif each.problem == Problem.UNSUPPORTED_FORMAT or self._has_damage():
                self.findings_omitted += 1
            else:
                # A crowd of games from a newer release must not hide a forgery.
                self.findings.append(each)

    def _has_damage(self) -> bool:
        return any(each.problem != Problem.UNSUPPORTED_FORMAT for each in reversed(self.findings))

    def count_status(self, game: Game) -> None:
        self.open_tables += game.status == "open" and game.setup.table
        self.voided_games += game.status == "voided"
        self.abandoned_tables += game.was_abandoned
        self.abandoned_after_commitments += game.abandoned_after_commitments
        self.lost_seeds += game.lost_seed
        if isinstance(game, TableGame):
            self.unchecked_claims += game.has_unchecked_claim
            self.sealed_rounds += game.sealed_rounds if game.status == "open" else 0
            self.undisclosed_tables += game.is_undisclosed
            if game.withheld:
                self.withheld_reveals[game.game_id] = sum(map(len, game.withheld.values()))

    def absorb(self, part: "Verdict") -> None:
        self.report(part.findings)
        self.withheld_reveals |= part.withheld_reveals
        for count in _COUNTS:
            setattr(self, count, getattr(self, count) + getattr(part, count))

    def conclude(self) -> "Verdict":
        """Once every check has been made."""
        self.ok = not self.findings
        if self.sealed_rounds:
            self.caveats.append(
                f"Sealed until play ends: {counted(self.sealed_rounds, 'round')}. The bets and "
                "payouts were checked, but the cards that were shown are still the house's word."
            )
        if self.undisclosed_tables:
            self.caveats.append(
                f"{counted(self.undisclosed_tables, 'table')} ended without disclosing every "
                "round's cards. Those results are only the house's word, and are in no standings."
            )
        if self.withheld_reveals:
            self.caveats.append(withheld_in_words(self.withheld_reveals))
        if self.lost_seeds:
            self.caveats.append(
                f"The house says that it lost its seed at {counted(self.lost_seeds, 'table')}. "
                "Nothing can show that it did, or what cards that round held."
            )
        if self.unchecked_claims:
            self.caveats.append(
                f"At {counted(self.unchecked_claims, 'table')} the house named a sideshow's loser "
                "in a round that has not been scored. That claim is unchecked."
            )
        return self

    def as_json(self) -> dict[str, Any]:
        """A replay's JSON: the game's keys and the verdict's, side by side."""
        game: object = self.game
        if game is None:
            game = {"game": self.game_id, "status": None, "rounds": [], "wins": [], "winners": []}
        keys = "ok", "anchored", "withheld_reveals", "findings", "checked", "caveats"
        said = {key: getattr(self, key) for key in keys}
        return dict(msgspec.to_builtins(game) | msgspec.to_builtins(said))


def withheld_in_words(by_game: dict[int, int]) -> str:
    most = sorted(by_game, key=lambda game: (-by_game[game], game))
    named = [f"{by_game[game]:,} in game {game}" for game in most[:_TABLES_NAMED]]
    if others := most[_TABLES_NAMED:]:
        named.append(f"{sum(by_game[game] for game in others):,} in other games")
    return (
        f"Withheld reveals: {listed(named)}. A sleeping phone does that, but so can a house that "
        "dislikes a deck."
    )


Replay = Verdict  # The manual's name for the verdict on one game.

PLAY_CHECK = (
    "3. play: every move is legal, and signed if its seat has a key, every card is the one "
    "that its seed or deck gives, and every result, payout and report follows from the cards"
)
GAME_CHECKS = (
    "1. numbering: no game or event is missing or repeated",
    "2. hashes: every event's hash follows from its record and the one before",
    PLAY_CHECK,
)
LEAF_CHECK = "4. leaves: each append has its leaf, and there is no other"
TREE_CHECK = "5. tree: the Merkle tree follows from the leaves"
READ_MODEL_CHECK = "6. read models: they say what the events say"
GUARD_CHECK = "7. guards: the database refuses changes to the log"
