"""Replaying one game, to check its numbering (1), hashes (2), play (3) and leaves (4)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from operator import attrgetter
from struct import Struct
from typing import IO, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from threecard.audit.verdict import Finding, Problem, Verdict, finding
from threecard.cards.limits import MAX_NAME, MAX_REASON, check_text
from threecard.errors import BadInput, Conflict
from threecard.games.events import encode
from threecard.games.game import BadSignature, FalseClaim, Game
from threecard.games.projector import kind_of, later_format
from threecard.ledger.records import (
    GENESIS,
    Entry,
    EventRow,
    LeafRow,
    chain,
    chain_end,
    entry_of,
    format_time,
)
from threecard.ledger.texts import SaltedText
from threecard.text import excerpt, listed, quoted

_time_of = attrgetter("recorded_at")
_SLOT = Struct("<???BI32s")  # chain intact, following play, voided, format, version, head


class Replayed(NamedTuple):
    """A verdict, with the state and the events from which its game can be told."""

    verdict: Verdict
    game: Game | None
    rows: Sequence[EventRow]
    texts: Sequence[SaltedText] = ()


class _Fault(NamedTuple):
    """Where play cannot be followed: the events stored, and those due or why none is."""

    problem: Problem
    seq: int
    message: str
    stored: list[Entry] | None = None
    due: list[Entry] | Literal["unsigned", "illegal", "untrue"] = "illegal"


class Referee:
    """Follows one game. It reports the first break in the chain and the first illegal event."""

    game: Game | None = None
    version = 0
    head = GENESIS
    chain_intact = True
    following_play = True
    has_later_format = False

    def __init__(self, game_id: int, origin: str) -> None:
        self.game_id, self._origin = game_id, origin

    @property
    def is_over(self) -> bool:
        """Whether its game has finished, or cannot be followed."""
        return not self.following_play or (self.game is not None and self.game.status != "open")

    def check(
        self,
        rows: Sequence[EventRow],
        leaves: Sequence[LeafRow] | None,
        texts: Sequence[SaltedText] = (),
    ) -> list[Finding]:
        """Check the game's next events, which are whole appends, with their texts and leaves."""
        version, was_over = self.version, self.is_over
        findings = self._check_chain(rows) if self.chain_intact else []
        append_ends: list[int] = []
        fault = self._check_play(rows, append_ends) if self.following_play else None
        self.version += len(rows)
        if fault:
            self.following_play = False
            findings.append(self._explained(fault, None if was_over else self.game, texts))
            findings.sort(key=lambda each: each.seq or 0)
        elif texts and self.following_play and self.game:
            findings += self._check_texts(self.game, version, texts)
        if leaves is not None and self.chain_intact:
            findings += self._check_leaves(rows, version, leaves, append_ends)
        if findings and self._has_lost_its_end(leaves or (), texts, len(append_ends)):
            message = "the events stop here, but the store or file has traces of later ones."
            return [self._finding(Problem.GAME_INCOMPLETE, self.version + 1, message)]
        return findings

    def _has_lost_its_end(
        self, leaves: Sequence[LeafRow], texts: Sequence[SaltedText], appends: int
    ) -> bool:
        """Whether sound events are followed by the leaf or the text of one that is not there."""
        seqs = [each.seq for each in leaves[appends:]]
        seqs += (each.seq for each in texts if each.field == "reason")
        is_sound = self.chain_intact and self.following_play
        return is_sound and any(_seq_or_zero(seq) > self.version for seq in seqs)

    def _explained(self, fault: _Fault, game: Game | None, texts: Sequence[SaltedText]) -> Finding:
        """The finding, with its cause in the players' names, rounds and chips."""
        plain = None
        if game and fault.stored is not None:
            from threecard.games.narration.events import fault_in_words  # Sound games need none.

            game.attach(texts)
            with suppress(LookupError, ValueError):  # A forged event may name anything.
                plain = fault_in_words(game.view(), fault.stored, fault.due)
        return replace(self._finding(*fault[:3]), plain=plain)

    def _finding(self, problem: Problem, seq: int | None, message: str) -> Finding:
        return finding(problem, message, self.game_id, seq)

    def _check_chain(self, rows: Sequence[EventRow]) -> list[Finding]:
        """Checks 1 and 2."""
        if end := chain_end(self.game_id, self.version, self.head, rows):
            _, self.head = end
            return []
        self.chain_intact = False
        entries, times = map(entry_of, rows), map(_time_of, rows)
        expected = chain(self.game_id, self.version, self.head, entries, times)
        stored, due = next(
            pair
            for pair in zip(rows, expected, strict=True)
            if pair[0] != pair[1] or not format_time(pair[0].recorded_at)
        )
        seq = due.seq
        if stored.seq != seq:
            message = f"expected event {seq}, but the next one is numbered {excerpt(stored.seq)}."
            return [self._finding(Problem.EVENT_NUMBERING, seq, message)]
        if not format_time(stored.recorded_at):
            message = f"stored time {quoted(stored.recorded_at)}, expected milliseconds since 1970."
            return [self._finding(Problem.BAD_TIME, seq, message)]
        message = f"stored hash {excerpt(stored.hash)}, expected {due.hash.hex()}."
        return [self._finding(Problem.HASH_MISMATCH, seq, message)]

    def _check_play(self, rows: Sequence[EventRow], append_ends: list[int]) -> _Fault | None:
        """Check 3: make each stored move again, and compare all that follows from it."""
        game, done, stamped, entries = self.game, 0, 0, list(map(entry_of, rows))
        kind = type(game) if game else kind_of(rows[0])
        while done < len(entries):
            seq, entry = self.version + done + 1, entries[done]
            try:
                move = kind.decode(*entry)
            except BadInput as error:
                return self._unreadable(seq, rows[done], error)
            try:
                if game is None:
                    game = self.game = kind(move, self._origin)
                    done += 1
                    continue
                events = game.make(move)
            except FalseClaim as error:
                # In an export, the claim may have come with an earlier append.
                claim = [entries[at]] if (at := error.seq - self.version - 1) >= 0 else None
                return _Fault(Problem.WRONG_RESULT, error.seq, str(error), claim, "untrue")
            except BadSignature as error:
                message = f"stored {_show(entry)}, which its player did not sign. {error}"
                return _Fault(Problem.FORGED_MOVE, seq, message, [entry], "unsigned")
            except (BadInput, Conflict) as error:
                if game is None and later_format(rows[done]):
                    return self._unreadable(seq, rows[done], error)
                message = f"stored {_show(entry)}, which is not legal here. {error}"
                return _Fault(Problem.ILLEGAL_EVENT, seq, message, [entry], "illegal")
            # The move itself was read from the log, so only what follows can differ.
            stored, due = entries[done + 1 : done + len(events)], encode(events[1:])
            if stored != due:
                return _first_difference(kind, seq + 1, stored, due)
            done += len(events)
            if game.at_rest:
                game.stamp(rows[stamped:done])
                stamped = done
                append_ends.append(game.version)
        if game is None or not game.at_rest:
            message = "the events stop here, in the middle of an append."
            return _Fault(Problem.GAME_INCOMPLETE, self.version + done + 1, message)
        return None

    def _unreadable(self, seq: int, row: EventRow, error: Exception) -> _Fault:
        if seq == 1 and (number := later_format(row)):
            self.has_later_format = True
            message = (
                f"it has format {number}, which this release cannot replay, so only its hashes "
                "were checked. Upgrade threecard."
            )
            return _Fault(Problem.UNSUPPORTED_FORMAT, seq, message)
        return _Fault(Problem.MALFORMED_EVENT, seq, f"stored {_show(entry_of(row))}. {error}")

    def _check_texts(
        self, game: Game, version: int, texts: Sequence[SaltedText]
    ) -> Iterator[Finding]:
        """Any text may be missing, but one that is there must be the one that was hashed."""
        sound: dict[tuple[int, str], SaltedText] = {}
        for each in texts:
            place = each.seq, each.field
            digest = game.text_hashes.get(place)
            if digest is None or each.seq <= version or place in sound:
                fault = "belongs to no hash here"
            elif not is_hashed_as(each, digest):
                fault = "is not the one whose hash is in the log"
            else:
                sound[place] = each
                continue
            message = f"the {excerpt(each.field, 20)} kept beside it, {quoted(each.text)}, {fault}."
            yield self._finding(Problem.WRONG_TEXT, _seq_or_zero(each.seq) or None, message)
        game.attach(sound.values())

    def _check_leaves(
        self, rows: Sequence[EventRow], version: int, leaves: Sequence[LeafRow], ends: list[int]
    ) -> list[Finding]:
        """Check 4. Where the play cannot be followed, any event may end an append."""
        if len(leaves) == 1 == len(ends) and self.following_play:
            # Most games are one append, and for those one comparison does all that follows.
            index, _, seq, digest = leaves[0]
            are_whole = type(index) is type(seq) is int and index >= 0
            if are_whole and (seq, digest) == (self.version, self.head):
                return []
        last_index, last_seq = -1, version
        for number, (index, _, seq, digest) in enumerate(leaves):
            if (
                self.following_play
                and number < len(ends)
                and ends[number] < _seq_or_zero(seq) <= self.version
            ):
                return [self._leaf_missing(ends[number])]
            known = type(seq) is int and last_seq < seq <= self.version
            if not known or (self.following_play and seq not in ends[number : number + 1]):
                message = f"leaf {excerpt(index)} names event {excerpt(seq)}, which ends no append."
                return [self._finding(Problem.LEAF_MISMATCH, _seq_or_zero(seq) or None, message)]
            if digest != (due := rows[seq - version - 1].hash):
                message = f"leaf {excerpt(index)} holds {excerpt(digest)}, expected {due.hex()}."
                return [self._finding(Problem.LEAF_MISMATCH, seq, message)]
            if type(index) is not int or index <= last_index:
                message = f"its leaf is numbered {excerpt(index)}, expected one after {last_index}."
                return [self._finding(Problem.LEAF_ORDER, seq, message)]
            last_index, last_seq = index, seq
        if last_seq != self.version:
            return [self._leaf_missing(next((end for end in ends if end > last_seq), self.version))]
        return []

    def _leaf_missing(self, seq: int) -> Finding:
        return self._finding(Problem.LEAF_MISSING, seq, "an append ends here, but it has no leaf.")


class Referees:
    """One for each game. Those of finished games are kept on disk, since a void may follow."""

    def __init__(self, file: IO[bytes], origin: str) -> None:
        self._file, self._origin = file, origin
        self.open: dict[int, Referee] = {}
        # Only a void may follow a game's end, so one finished game of a format stands for all.
        self._finished: dict[int, Game] = {}

    def take(self, game_id: int) -> Referee:
        if game_id in self.open:
            return self.open.pop(game_id)
        referee = Referee(game_id, self._origin)
        self._file.seek(game_id * _SLOT.size)
        slot = self._file.read(_SLOT.size).ljust(_SLOT.size, b"\0")
        intact, following, voided, its_format, version, head = _SLOT.unpack(slot)
        if version:
            referee.chain_intact, referee.following_play = intact, following
            referee.version, referee.head = version, head
        if following and (alike := self._finished.get(its_format)):
            game = referee.game = alike.copy()
            game.status, game.version = "voided" if voided else "ended", version
            game.text_hashes = game.texts = {}
        return referee

    def put(self, referee: Referee) -> None:
        game = referee.game if referee.following_play else None
        if game and game.status == "open":
            self.open[referee.game_id] = referee
            return
        if game:
            self._finished.setdefault(game.format, game)
        state = referee.chain_intact, referee.following_play, bool(game and game.status == "voided")
        self._file.seek(referee.game_id * _SLOT.size)
        self._file.write(
            _SLOT.pack(*state, game.format if game else 0, referee.version, referee.head)
        )


def _seq_or_zero(value: object) -> int:
    return value if type(value) is int and 0 < value < 2**31 else 0


def _show(entry: Entry) -> str:
    return f"{excerpt(entry[0], 40)} {excerpt(entry[1], 400)}"


def is_hashed_as(kept: SaltedText, digest: str) -> bool:
    if not kept.hashes_to(digest):
        return False
    try:
        check_text(kept.text, kept.field, MAX_REASON if kept.field == "reason" else MAX_NAME)
    except BadInput:
        return False
    return True


def _seats(seats: list[int]) -> str:
    return excerpt(f"player{'s' * (len(seats) > 1)} {listed(seats)}") if seats else "no player"


def _gains(score: dict[str, Any]) -> str:
    return excerpt(listed([f"{gain:+}" for gain in score.get("gains", ())] or ["nothing"]))


def _first_difference(
    kind: type[Game], first_seq: int, stored: list[Entry], due: list[Entry]
) -> _Fault:
    seq, entry, expected = next(
        (seq, entry, expected)
        for seq, (entry, expected) in enumerate(zip_longest(stored, due), first_seq)
        if entry != expected
    )
    if entry is None:
        message = f"the events stop here, expected {_show(expected)}."
        return _Fault(Problem.GAME_INCOMPLETE, seq, message, stored, due)
    message = f"stored {_show(entry)}, expected {_show(expected)}."
    try:
        kind.decode(*entry)
    except BadInput as error:
        return _Fault(Problem.MALFORMED_EVENT, seq, f"{message} {error}")
    (found_type, found), (due_type, due_data) = entry, expected
    if found_type != due_type:
        problem = Problem.ILLEGAL_EVENT
    elif due_type in ("RoundScored", "RoundSettled"):
        problem, message = _compare_scores(*map(msgspec.json.decode, (found, due_data)))
    else:
        problem = Problem.WRONG_CARD if due_type == "CardDealt" else Problem.WRONG_RESULT
    return _Fault(problem, seq, message, stored, due)


def _compare_scores(found: dict[str, Any], due: dict[str, Any]) -> tuple[Problem, str]:
    if (found["round"], found["winners"]) != (due["round"], due["winners"]):
        return Problem.WRONG_RESULT, (
            f"stored round {excerpt(found['round'])} won by {_seats(found['winners'])}, "
            f"expected round {due['round']} won by {_seats(due['winners'])}."
        )
    if found.get("gains") != due.get("gains"):
        return Problem.WRONG_RESULT, f"stored gains of {_gains(found)}, expected {_gains(due)}."
    reports = (each.get("report", "").split("\n") for each in (found, due))
    lines = zip_longest(*reports, fillvalue="(no line)")
    stored, expected = next((pair for pair in lines if pair[0] != pair[1]), ("(no line)", ""))
    message = f"the stored report says {quoted(stored)}, expected {quoted(expected)}."
    return Problem.WRONG_REPORT, message
