"""The checks on an export or a receipt, in one pass. Only open tables are held in memory."""

import dataclasses
from collections.abc import Callable, Iterator
from io import BufferedReader
from tempfile import SpooledTemporaryFile

from msgspec.structs import replace

from threecard.audit.anchors import Anchors, Tree, check_anchors, check_receipt_anchors
from threecard.audit.replay import Referee, Referees
from threecard.audit.told_hands import check_hand, check_sideshows, is_told_by
from threecard.audit.verdict import (
    GAME_CHECKS,
    LEAF_CHECK,
    TREE_CHECK,
    Finding,
    Problem,
    Verdict,
    finding,
    missing_games,
)
from threecard.errors import BadInput
from threecard.games.game import Game
from threecard.games.table.game import TableGame
from threecard.ledger.files import (
    Damage,
    EndLine,
    EventLine,
    HandLine,
    LeafLine,
    Line,
    ProofLine,
    TextLine,
    event_row,
    read_log,
    salted_text,
)
from threecard.ledger.merkle import check_inclusion, leaf_hash, root_up_to
from threecard.ledger.notes import Checkpoint, Proof
from threecard.ledger.records import EventRow, LeafRow
from threecard.ledger.texts import SaltedText
from threecard.text import counted, misread_as, quoted

OnAppend = Callable[[list[EventRow], list[SaltedText], LeafRow], None]

# More than the formats' limits allow a game: in lines, and in the characters of their data.
_LONGEST_GAME, _LARGEST_GAME = 250_000, 80_000_000
_LONGEST_GAP = 10_000  # A game numbered further ahead is taken for a damaged number.
_MAYBE_GARBLED = (
    "{} looks like UTF-8 that was read in another encoding, as PowerShell's > may do. If the file "
    "was saved so, save it again with -o FILE."
)

# What only the signer can bring about, so long as every hash, proof and signature holds.
_SIGNERS_DOING = {
    Problem.GAME_MISSING,
    Problem.MALFORMED_EVENT,
    Problem.ILLEGAL_EVENT,
    Problem.WRONG_CARD,
    Problem.WRONG_RESULT,
    Problem.WRONG_REPORT,
    Problem.FORGED_MOVE,
    Problem.WRONG_HAND,
    Problem.GAME_INCOMPLETE,
    Problem.LEAF_MISSING,
    Problem.CHECKPOINT_MISMATCH,
}
_NOBODYS_DOING = {Problem.UNSUPPORTED_FORMAT, Problem.BEHIND_CHECKPOINT, Problem.NO_QUORUM}

_BINDS = "This is proof against the holder of the key, who signed all that the findings rest on."
_BINDS_NO_ONE = (
    "This is no proof against the holder of the key: the file is not just what was signed, and "
    "anyone could have made it so."
)


class FileCheck:
    """Checks one file. After `run`, a receipt's `rows`, `proof` and `game` can be read."""

    def __init__(
        self,
        anchors: Anchors,
        on_append: OnAppend | None = None,
        on_game: Callable[[Referee], None] | None = None,
    ) -> None:
        """`on_game` is given each game of an export once: when it is over, or else at the end."""
        self.verdict = Verdict()
        self.rows: list[EventRow] = []  # The events since the last leaf.
        self._texts: list[SaltedText] = []
        self._hands: list[HandLine] = []
        self._held = 0  # The characters in all of those.
        self.proof: Proof | None = None
        self.game: Game | None = None
        self._anchors, self._on_append, self._on_game = anchors, on_append, on_game
        self._tree = Tree(anchors)
        self._row_lines: list[int] = []
        self._odd_text = ""  # A name that looks as if a shell had garbled it.
        self._line = self._next_leaf = self.last_game = 0
        self._first_break = 0  # The first line that did not go on with the events before it.
        self._is_covered = True  # Whether every event leads up to a checkpoint's root.

    def run(self, file: BufferedReader) -> Verdict:
        garbled: list[BadInput] = []
        self._origin, lines = read_log(file, garbled.append)
        self.verdict.origin = self._origin
        with SpooledTemporaryFile(max_size=1024 * 1024) as finished_games:
            self._referees = Referees(finished_games, self._origin)
            last = self._read_body(lines)
            if isinstance(last, ProofLine) and self._next_leaf == 0:
                self._end_receipt(last)
            else:
                self._end_export(last)
        if last is not None and (extra := next(lines, None)):
            self._line = extra[0]
            self._report(finding(Problem.MALFORMED_LINE, "Nothing may follow the last line."))
        if garbled and self.verdict.findings:
            raise garbled[0]
        # Anyone may choose a name that looks garbled, so this only advises: the findings stand.
        if self._odd_text and self.verdict.findings:
            self.verdict.caveats.append(_MAYBE_GARBLED.format(quoted(self._odd_text)))
        self._say_who_is_bound()
        return self.verdict.conclude()

    def _say_who_is_bound(self) -> None:
        """Anyone can make a file that fails, so say whether these findings bind the signer."""
        verdict = self.verdict
        problems = {Problem(each.problem) for each in verdict.findings} - _NOBODYS_DOING
        if problems and verdict.signature_checked:
            binds = self._is_covered and problems <= _SIGNERS_DOING and not verdict.findings_omitted
            verdict.caveats.append(_BINDS if binds else _BINDS_NO_ONE)

    def _read_body(self, lines: Iterator[tuple[int, Line]]) -> EndLine | ProofLine | None:
        for self._line, line in lines:
            lines_held = len(self.rows) + len(self._texts) + len(self._hands)
            if self._held > _LARGEST_GAME or lines_held > _LONGEST_GAME:
                message = "No game is so long, so the rest of the file was not read."
                self._report(finding(Problem.MALFORMED_LINE, message))
                return None
            if isinstance(line, EventLine):
                if self.rows and self.rows[0].game_id != line.game:
                    self._first_break = self._first_break or self._line
                    self._end_append(None)
                if self._hands:
                    self._refuse_hands()
                self.rows.append(row := event_row(line))
                self._row_lines.append(self._line)
                self._held += len(row.data) + len(row.type)
                if not row.data.isascii():
                    self._look_for_garbling(row.data)
            elif isinstance(line, TextLine | HandLine):
                self._add_beside_events(line)
            elif isinstance(line, LeafLine):
                self._add_leaf(LeafRow(line.leaf, line.game, line.seq, bytes.fromhex(line.hash)))
            elif isinstance(line, EndLine | ProofLine):
                return line
            else:
                reason, game, seq = line if isinstance(line, Damage) else Damage("a second header")
                message = f"This line cannot be read: {reason}."
                self._report(finding(Problem.MALFORMED_LINE, message, game, seq))
        return None

    def _add_beside_events(self, line: TextLine | HandLine) -> None:
        last = self.rows[-1] if self.rows else None
        if last is None or last.game_id != line.game or getattr(line, "seq", 0) > last.seq:
            message = "This line does not follow the events that it is about."
            self._report(finding(Problem.MALFORMED_LINE, message, line.game))
        elif isinstance(line, TextLine):
            self._texts.append(salted_text(line))
            self._held += len(line.text)
            self._look_for_garbling(line.text)
        else:
            self._hands.append(line)
            self._held += sum(50 + len(card) for card in line.cards)

    def _look_for_garbling(self, text: str) -> None:
        if not self._odd_text and misread_as(text):
            self._odd_text = next((word for word in text.split('"') if misread_as(word)), text)

    def _refuse_hands(self) -> None:
        message = "A hand line belongs only after the last event of a receipt."
        self._report(finding(Problem.MALFORMED_LINE, message, self._hands[0].game))
        self._hands = []

    def _report(self, *findings: Finding) -> None:
        for each in findings:
            places = zip(self.rows, self._row_lines, strict=True)
            found = (
                line for row, line in places if (row.game_id, row.seq) == (each.game, each.seq)
            )
            is_about_event = not each.problem.startswith(("leaf", "malformed-line"))
            line = next(found, self._line) if is_about_event else self._line
            self.verdict.report([replace(each, line=line, message=f"Line {line}: {each.message}")])

    def _add_leaf(self, leaf: LeafRow) -> None:
        index, game_id, seq, digest = leaf
        if index != self._next_leaf:
            message = f"its leaf is numbered {index}, expected {self._next_leaf}."
            self._report(finding(Problem.LEAF_NUMBERING, message, game_id, seq))
        self._next_leaf = index + 1
        self._tree.extend([leaf_hash(game_id, seq, digest)])
        if self.rows and self.rows[0].game_id == game_id:
            self._end_append(leaf)
        else:
            self._end_append(None)
            message = f"leaf {index} does not follow this game's events."
            self._report(finding(Problem.LEAF_MISMATCH, message, game_id, seq))

    def _end_append(self, leaf: LeafRow | None) -> None:
        if not self.rows:
            return
        game_id = self.rows[0].game_id
        self.verdict.events += len(self.rows)
        if leaf is None or (leaf.seq, leaf.hash) != (self.rows[-1].seq, self.rows[-1].hash):
            self._is_covered = False
        if self._hands:
            self._refuse_hands()
        if game_id > self.last_game + 1:
            self._report(missing_games(self.last_game + 1, game_id - 1))
        if game_id <= self.last_game + _LONGEST_GAP:
            self._check_append(game_id, leaf)
        if leaf and self._on_append and not self.verdict.findings:
            self._on_append(self.rows, self._texts, leaf)
        self.rows, self._row_lines, self._texts, self._held = [], [], [], 0

    def _check_append(self, game_id: int, leaf: LeafRow | None) -> None:
        is_new = game_id > self.last_game
        referee = Referee(game_id, self._origin) if is_new else self._referees.take(game_id)
        self.verdict.games += referee.version == 0
        self.last_game = max(game_id, self.last_game)
        was_over = referee.is_over
        self._report(*referee.check(self.rows, [leaf] if leaf else [], self._texts))
        if was_over:
            self.verdict.voided_games += referee.following_play
        elif referee.is_over:
            self._count(referee)
        self._referees.put(referee)

    def _count(self, referee: Referee) -> None:
        if referee.game and referee.following_play:
            self.verdict.count_status(referee.game)
        if self._on_game:
            self._on_game(referee)

    def _end_export(self, last: EndLine | ProofLine | None) -> None:
        if isinstance(last, EndLine):
            self._anchors.require_something_signed()
            self._end_append(None)
        size, root = self._tree.edge.size, self._tree.edge.root().hex()
        if not isinstance(last, EndLine):
            message = "The file is incomplete: it stops without its end line or its proof."
            self._report(finding(Problem.FILE_INCOMPLETE, message))
        elif (last.size, last.root) != (size, root):
            message = (
                f"The end line has size {last.size} and root {last.root}, "
                f"expected size {size} and root {root}."
            )
            self._report(finding(Problem.TREE_MISMATCH, message))
        signed = (*self._anchors.given, *self._anchors.alleged)
        self._is_covered &= (size, root) in [(each.size, each.root.hex()) for each, _ in signed]
        for referee in self._referees.open.values():
            self._count(referee)
        self.verdict.checked += (*GAME_CHECKS, LEAF_CHECK, TREE_CHECK)
        check_anchors(self.verdict, self._tree, self._anchors)

    def _check_hands(self, game: Game) -> None:
        unproved, keys = len(self._hands), self._anchors.keys_of(self._origin)
        if isinstance(game, TableGame):
            signed = [h for h in self._hands if any(is_told_by(key, game, h) for key in keys)]
            findings = [found for hand in signed for found in check_hand(game, hand)]
            self._report(*(findings or check_sideshows(game, signed)))
            unproved -= sum(game.hand_of(hand.round, hand.player) is not None for hand in signed)
        if unproved and not self.verdict.findings:
            self.verdict.caveats.append(
                f"{counted(unproved, 'hand line')} proved nothing: each needs a signature by the "
                "given key, and its cards to have been disclosed."
            )

    def _use_known_key(self, signed: Checkpoint) -> None:
        for key, holder in self._anchors.known_keys(signed.origin).items():
            if signed.is_signed_by(key):
                self._anchors = dataclasses.replace(self._anchors, key=key)
                self.verdict.caveats.append(f"It is signed by {holder}.")
                return

    def _end_receipt(self, line: ProofLine) -> None:
        verdict = self.verdict
        if self._first_break:
            # Until its proof, the file was taken for an export, and what that found would mislead.
            self.verdict, self._line = Verdict(origin=verdict.origin), self._first_break
            message = "A receipt holds one game, and this event does not belong with those before."
            self._report(finding(Problem.MALFORMED_LINE, message))
            return
        if not self.rows:
            self._report(finding(Problem.GAME_INCOMPLETE, "The receipt holds no events."))
            return
        game_id, seq, *_, digest = self.rows[-1]
        referee = Referee(game_id, self._origin)
        self._report(*referee.check(self.rows, None, self._texts))
        verdict.game_id, verdict.games, verdict.events = game_id, 1, len(self.rows)
        self.game = referee.game
        if self.game:
            verdict.count_status(self.game)
        try:
            proof = self.proof = Proof.parse(line.proof)
        except BadInput as error:
            self._report(finding(Problem.BAD_PROOF, f"The proof cannot be read: {error}."))
            return
        if not self._anchors.signers:
            self._use_known_key(proof.checkpoint)
        if self.game and self._hands and not verdict.findings:
            self._check_hands(self.game)

        signed = proof.checkpoint
        verdict.size, verdict.root = signed.size, signed.root.hex()
        leaf = leaf_hash(game_id, seq, digest)
        roots = {signed.size: signed.root}
        if check_inclusion(leaf, proof.index, signed.size, proof.hashes, signed.root):
            roots[proof.index + 1] = root_up_to(leaf, proof.index, signed.size, proof.hashes)
        else:
            message = f"the proof does not lead from leaf {proof.index} to the checkpoint's root."
            self._report(finding(Problem.BAD_PROOF, message, game_id, seq))
        if signed.origin != verdict.origin:
            message = "The header and the checkpoint name different logs."
            self._report(finding(Problem.WRONG_ORIGIN, message))
        verdict.checked += GAME_CHECKS
        verdict.checked.append(
            f"5. tree: game {game_id} is leaf {proof.index:,} under the receipt's own checkpoint, "
            f"of size {signed.size:,}"
        )
        check_receipt_anchors(verdict, signed, roots, self._anchors)
        if not verdict.findings:
            verdict.caveats.append(
                "A receipt shows the game as it stood then, not that no void followed."
            )
