"""Verdicts in words: what is wrong and what that means, and only then the detail for an expert."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from threecard.audit.verdict import Finding, Problem, Verdict
from threecard.cli.output import say, say_json, styled
from threecard.text import counted

_OF_EACH_KIND = 5  # The findings that are listed without --verbose.

_CHANGED = "The record was changed after it was written"
_HISTORY = "Games may have been changed or lost, even if each one that is here keeps to the rules."
# By the number that begins its entry in `checked`: what a check shows, and what its failure means.
_CHECKS = {
    0: ("The file or database is whole", "It is damaged, so get another copy."),
    1: ("No game or event is missing", "Part of the record was lost or taken out."),
    2: ("No event was edited after it was written", f"{_CHANGED}."),
    3: (
        "Every card, move and payout keeps to the rules",
        "The house recorded something false, or someone rewrote the record and covered the traces.",
    ),
    4: ("Each game matches the fingerprints that were taken as it was played", f"{_CHANGED}."),
    5: ("Those fingerprints add up to the one for the whole log", _HISTORY),
    6: (
        "The lists of games and scores agree with the games",
        "The games are what counts, and `threecard db rebuild` mends the lists from them.",
    ),
    7: ("The database refuses edits to past games", "Someone may have meant to edit the log."),
    8: ("The log still holds all that it held at an earlier time", _HISTORY),
    9: ("The right keys signed for the log", "Nothing shows that this is the house's own record."),
}
# Each problem's check, and its words. The most telling come first: what was done to a game, then
# to the log, then what may be an accident.
_PROBLEMS = {
    Problem.FORGED_MOVE: (3, "a move is put down to a player who did not sign it"),
    Problem.WRONG_HAND: (3, "the house told a player other cards than it then dealt"),
    Problem.WRONG_CARD: (3, "a card is not the one that the deck gives"),
    Problem.WRONG_RESULT: (3, "a result does not follow from the cards"),
    Problem.WRONG_REPORT: (3, "a round's report does not follow from the cards"),
    Problem.ILLEGAL_EVENT: (3, "the log records something that the rules do not allow"),
    Problem.WRONG_TEXT: (2, "a name or a reason is not the one that was recorded"),
    Problem.WRONG_ORIGIN: (8, "the log's own name is damaged, or is not the one that was expected"),
    Problem.GAME_MISSING: (1, "a game is missing from the log"),
    Problem.CHECKPOINT_MISMATCH: (8, "the log's history is not what it was earlier"),
    Problem.MALFORMED_LINE: (0, "a line of the file is damaged or out of place"),
    Problem.FILE_INCOMPLETE: (0, "the file stops before its end"),
    Problem.EVENT_NUMBERING: (1, "an event is missing or repeated"),
    Problem.GAME_INCOMPLETE: (1, "the game's last events are missing"),
    Problem.MALFORMED_EVENT: (3, "an event cannot be read"),
    Problem.BAD_TIME: (2, "an event's time cannot be read"),
    Problem.HASH_MISMATCH: (2, "an event is not as it was when it was recorded"),
    Problem.BAD_SIGNATURE: (9, "the key that was expected did not sign for this log"),
    Problem.BAD_PROOF: (5, "the receipt does not prove that its game is in the log"),
    Problem.NO_QUORUM: (9, "too few witnesses have signed"),
    Problem.TABLE_MISSING: (0, "part of the database is missing"),
    Problem.FILE_DAMAGED: (0, "the database's file is damaged"),
    Problem.LEAF_MISMATCH: (4, "the game's events are not those that were first recorded"),
    Problem.LEAF_MISSING: (4, "some events have no fingerprint in the log"),
    Problem.LEAF_NUMBERING: (4, "one of the log's fingerprints is missing or repeated"),
    Problem.LEAF_ORDER: (4, "the log's fingerprints are out of order"),
    Problem.TREE_MISMATCH: (5, "the whole log's fingerprint does not follow from its games"),
    Problem.STRAY_ROW: (1, "the database holds something that belongs to no game"),
    Problem.GUARD_MISSING: (7, "the database no longer refuses changes to the log"),
    Problem.READ_MODEL: (6, "a list of games or scores says other than the events do"),
    Problem.BEHIND_CHECKPOINT: (8, "the log is shorter than it was earlier"),
    Problem.UNSUPPORTED_FORMAT: (
        3,
        "the game is from a newer release, and cannot be replayed here",
    ),
}
_RANKS: dict[str, int] = {problem: rank for rank, problem in enumerate(_PROBLEMS)}
_GAP = Problem.EVENT_NUMBERING


class Check(NamedTuple):
    title: str
    state: str  # holds, fails or not finished
    findings: list[Finding]


def _check_of(found: Finding) -> int:
    return _PROBLEMS[Problem(found.problem)][0]


def checks(verdict: Verdict) -> Iterator[Check]:
    made: dict[int, list[Finding]] = {int(each.partition(".")[0]): [] for each in verdict.checked}
    for found in most_telling_first(verdict.findings):
        made.setdefault(_check_of(found), []).append(found)
    # Checks 4 to 6 and 8 pass over a game that has failed an earlier one, so they earn no tick.
    cut_short = (4, 5, 6, 8) if any(made.get(number) for number in range(4)) else ()
    for number, findings in sorted(made.items()):
        state = "not finished" if findings or number in cut_short else "holds"
        fails = any(each.problem != Problem.UNSUPPORTED_FORMAT for each in findings)
        yield Check(_CHECKS[number][0], "fails" if fails else state, findings)


def most_telling_first(findings: Sequence[Finding]) -> list[Finding]:
    """After a missing event any play looks wrong, so there the gap is what tells."""
    gaps = {each.game: each.seq or 0 for each in findings if each.problem == _GAP}

    def rank(found: Finding) -> tuple[bool, int]:
        follows_a_gap = found.problem != _GAP and (found.seq or 0) >= gaps.get(found.game, inf)
        return follows_a_gap, _RANKS[found.problem]

    return sorted(findings, key=rank)


def in_plain_words(found: Finding) -> str:
    words = _PROBLEMS[Problem(found.problem)][1]
    if found.game is None:
        return f"{words[0].upper()}{words[1:]}."
    return f"Game {found.game}{f', event {found.seq}' if found.seq else ''}: {words}."


def lead(findings: Sequence[Finding]) -> Iterator[str]:
    """The most telling finding, with its names and chips, and what it means."""
    for found in most_telling_first(findings)[:1]:
        yield from filter(None, (in_plain_words(found), found.plain))
        check = _check_of(found)
        if found.problem == Problem.UNSUPPORTED_FORMAT:
            yield "That is neither a pass nor a forgery. Upgrade threecard."
        elif found.problem == Problem.WRONG_HAND:
            yield "The house signed both, so this is proof that it lied."
        elif check == 3:
            edits = (each for each in findings if _check_of(each) in (2, 4, 5))
            was_edited = any(each.game == found.game for each in edits)
            why = f"{_CHANGED}." if was_edited else _CHECKS[check][1]
            yield f"{why} From that event on, this game cannot be relied on."
        else:
            yield _CHECKS[check][1]


def subject_of(verdict: Verdict) -> str:
    if verdict.game_id is not None:
        return f"game {verdict.game_id}"
    return f"{counted(verdict.games, 'game')}, {counted(verdict.events, 'event')}"


def outcome(subject: str, verdict: Verdict) -> tuple[str, str]:
    """A verdict's first word, and the rest of its line."""
    problems = {each.problem for each in verdict.findings}
    if verdict.unverified:
        return "UNVERIFIED", f"{subject} keeps to the rules, but no known key signed its receipt."
    if not problems:
        signed = ", and so does the signature" if verdict.signature_checked else ""
        said = [f"{subject}.", f"Every check holds{signed}."]
        if not verdict.anchored:
            said[1] = "Only the play was checked: there was nothing to hold the log to."
        if quorum := verdict.quorum:
            said.append(f"{quorum[0].upper()}{quorum[1:]}.")
        if verdict.game and verdict.game.void:
            said.append("The game was voided, so its result does not count.")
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
        say(*(styled(line, "red") for line in lead(findings)), "")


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
        sys.exit(verdict.exit_code)
