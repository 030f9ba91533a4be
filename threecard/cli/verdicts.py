"""Verdicts in words: short when all is well, and with the most telling finding first when not."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf

from threecard.audit.verdict import Finding, Problem, Verdict
from threecard.cli.output import say, say_json, styled
from threecard.text import counted

_OF_EACH_KIND = 5  # The findings that are listed without --verbose.

# The most telling first: what was done to a game, then to the log, then what may be an accident.
_MEANINGS = {
    Problem.FORGED_MOVE: "a move is put down to a player who did not sign it",
    Problem.WRONG_HAND: "the house told a player other cards than it then dealt",
    Problem.WRONG_CARD: "a card is not the one that the deck gives",
    Problem.WRONG_RESULT: "a result does not follow from the cards",
    Problem.WRONG_REPORT: "a round's report does not follow from the cards",
    Problem.ILLEGAL_EVENT: "the log records something that the rules do not allow",
    Problem.WRONG_TEXT: "a name or a reason is not the one that was recorded",
    Problem.WRONG_ORIGIN: "the log's own name is damaged, or is not the one that was expected",
    Problem.GAME_MISSING: "a game is missing from the log",
    Problem.CHECKPOINT_MISMATCH: "the log's history is not the one that a checkpoint records",
    Problem.MALFORMED_LINE: "a line of the file is damaged or out of place",
    Problem.FILE_INCOMPLETE: "the file stops before its end",
    Problem.EVENT_NUMBERING: "an event is missing or repeated",
    Problem.GAME_INCOMPLETE: "the game's last events are missing",
    Problem.MALFORMED_EVENT: "an event cannot be read",
    Problem.BAD_TIME: "an event's time cannot be read",
    Problem.HASH_MISMATCH: "an event is not as it was when it was recorded",
    Problem.BAD_SIGNATURE: "a checkpoint lacks a valid signature by the key that was expected",
    Problem.BAD_PROOF: "the receipt does not prove that its game is in the log",
    Problem.NO_QUORUM: "too few witnesses have signed",
    Problem.TABLE_MISSING: "one of the store's tables is missing",
    Problem.FILE_DAMAGED: "the database's file is damaged",
    Problem.LEAF_MISMATCH: "the game's events are not those that the log sealed",
    Problem.LEAF_MISSING: "some events were never sealed into the log",
    Problem.LEAF_NUMBERING: "one of the log's seals is missing or repeated",
    Problem.LEAF_ORDER: "the log's seals are out of order",
    Problem.TREE_MISMATCH: "the hashes that seal the log do not follow from its games",
    Problem.STRAY_ROW: "the store has a row that belongs to no game",
    Problem.GUARD_MISSING: "the database no longer refuses changes to the log",
    Problem.READ_MODEL: "a list of games or scores says other than the events do",
    Problem.BEHIND_CHECKPOINT: "the log is shorter than a checkpoint says that it was",
    Problem.UNSUPPORTED_FORMAT: "the game is from a newer release, and cannot be replayed here",
}
_RANKS: dict[str, int] = {problem: rank for rank, problem in enumerate(_MEANINGS)}
_GAP = Problem.EVENT_NUMBERING


def exit_code(findings: Sequence[Finding]) -> int:
    """A game from a newer release could not be checked, which is not the same as failing."""
    if not findings:
        return 0
    return 2 if all(each.problem == Problem.UNSUPPORTED_FORMAT for each in findings) else 1


def most_telling_first(findings: Sequence[Finding]) -> list[Finding]:
    """After a missing event any play looks wrong, so there the gap is what tells."""
    gaps = {each.game: each.seq or 0 for each in findings if each.problem == _GAP}

    def rank(found: Finding) -> tuple[bool, int]:
        follows_a_gap = found.problem != _GAP and (found.seq or 0) >= gaps.get(found.game, inf)
        return follows_a_gap, _RANKS.get(found.problem, len(_RANKS))

    return sorted(findings, key=rank)


def in_plain_words(found: Finding) -> str:
    meaning = _MEANINGS.get(Problem(found.problem), "a check does not hold")
    if found.game is None:
        return f"{meaning[0].upper()}{meaning[1:]}."
    return f"Game {found.game}{f', event {found.seq}' if found.seq else ''}: {meaning}."


def subject_of(verdict: Verdict) -> str:
    if verdict.game_id is not None:
        return f"game {verdict.game_id}"
    return f"{counted(verdict.games, 'game')}, {counted(verdict.events, 'event')}"


def outcome(subject: str, verdict: Verdict) -> tuple[str, str]:
    """A verdict's first word, and the rest of its line."""
    problems = {each.problem for each in verdict.findings}
    if not problems:
        signed = ", and so does the signature" if verdict.signature_checked else ""
        said = [f"{subject}.", f"Every check holds{signed}."]
        if quorum := verdict.quorum:
            said.append(f"{quorum[0].upper()}{quorum[1:]}.")
        return "OK", " ".join(said)
    if problems == {Problem.UNSUPPORTED_FORMAT}:
        return "UNSUPPORTED", f"{subject} could not be checked in full."
    if problems == {Problem.BEHIND_CHECKPOINT}:
        return "BEHIND", f"{subject}, and no other finding."
    count = len(verdict.findings) + verdict.findings_omitted
    return "FAILED", f"{counted(count, 'finding')} in {subject}."


def _tallies(verdict: Verdict) -> Iterator[str]:
    if verdict.open_tables or verdict.abandoned_tables:
        yield (
            f"Tables: {verdict.open_tables:,} open, {verdict.abandoned_tables:,} abandoned, "
            f"{verdict.abandoned_after_commitments:,} of them after every seat had committed."
        )
    if verdict.voided_games:
        yield f"Voided: {counted(verdict.voided_games, 'game')}."


def say_lead(findings: Sequence[Finding]) -> None:
    if findings:
        say(styled(in_plain_words(most_telling_first(findings)[0]), "red"), "")


def say_outcome(subject: str, verdict: Verdict, verbose: bool) -> None:
    word, rest = outcome(subject, verdict)
    colour = {"OK": "green", "FAILED": "red"}.get(word, "yellow")
    line = f"{styled(word, colour)}: {rest}"
    if verdict.findings:
        say(*_listed_findings(verdict, verbose), line)
    elif verbose:
        say(f"{line} Checked:", *(f"  {each}" for each in verdict.checked))
    else:
        say(line)
    if verdict.game_id is None and (counts := " ".join(_tallies(verdict))):
        say(counts)
    say(*(f"Note: {caveat}" for caveat in verdict.caveats))


def _listed_findings(verdict: Verdict, verbose: bool) -> Iterator[str]:
    seen, more = Counter[str](), verdict.findings_omitted
    for each in most_telling_first(verdict.findings):
        seen[each.problem] += 1
        if verbose or seen[each.problem] <= _OF_EACH_KIND:
            yield f"[{each.problem}] {each.message}"
        else:
            more += 1
    if more:
        yield f"... and {more:,} more." + " --verbose lists more of them." * (not verbose)


def finish_with(verdict: Verdict, as_json: bool, verbose: bool, subject: str = "") -> None:
    """Print a verdict, and exit unless it is good."""
    if as_json:
        say_json(verdict)
    else:
        say_lead(verdict.findings)
        say_outcome(subject or subject_of(verdict), verdict, verbose)
    if not verdict.ok:
        sys.exit(exit_code(verdict.findings))
