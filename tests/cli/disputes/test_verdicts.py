"""Verdicts are short when all is well, and plain when it is not."""

import re
from pathlib import Path

import pytest

from tests.support.sql import sql
from threecard.audit.verdict import Problem, finding
from threecard.cli.verdicts import in_plain_words


def test_a_verdicts_own_line_says_how_much_was_checked(command, monkeypatch):
    command("new-game")
    command("receipt", 1, "-o", "receipt")
    key = command("key").stdout.strip()
    assert command("audit").stdout == "OK: 1 game, 10 events. Every check holds.\n"
    assert command("replay", 1).stdout.endswith("\nOK: game 1. Every check holds.\n")
    assert "  7. guards" in command("audit", "--verbose").stdout

    monkeypatch.setenv("THREECARD_KEY", "another-machine/key.pem")
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("another-machine").resolve()))
    for asked in (["audit"], ["replay", 1], ["replay", 1, "--html", "-"]):
        said = command(*asked).stdout
        assert re.search("OK.*Only the play was checked", said) and "Every check holds" not in said
    assert "cannot sign for the log" in said
    assert "\nUNVERIFIED: game 1 " in command("verify", "receipt", expect=2).stdout
    assert "so does the signature" in command("verify", "receipt", "--key", key).stdout


def test_a_deleted_void_is_a_missing_event(command):
    command("new-game")
    command("void", 1, "--by", "Floor", "--reason", "Misdeal")
    sql("threecard.db", "DROP TRIGGER events_guard_delete")
    sql("threecard.db", "DELETE FROM events WHERE seq = 11")
    for asked in (["audit"], ["replay", 1]):
        assert re.match("Game 1, event 11: .* missing", command(*asked, expect=1).stdout)


def test_a_failure_leads_with_what_was_done_to_the_game(command):
    command("new-game", "--count", 8, "--seed", 7)
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    sql("threecard.db", "UPDATE games SET rounds = 2")
    sql("threecard.db", "UPDATE events SET data = replace(data, '[2]', '[1]') WHERE game_id = 1")
    lines = command("audit", expect=1).stdout.splitlines()
    assert lines[0] == "Game 1, event 9: a result does not follow from the cards."
    assert lines[1:3] == [
        "Round 1: the record gives the win to Player 1, but the cards give it to Player 2.",
        "The record was changed after it was written. "
        "From that event on, this game cannot be relied on.",
    ]
    assert lines[-2:] == [
        "... and 2 more. --verbose lists more of them.",
        "FAILED: 10 findings in 8 games, 80 events.",
    ]
    assert command("audit", "--verbose", expect=1).stdout.count("[read-model]") == 7


@pytest.mark.parametrize(
    ("gone", "swapped", "lead"),
    [
        (2, 0, "event 2: an event is missing or repeated"),
        (6, 0, "event 6: an event is missing or repeated"),
        (9, 5, "event 5: a card is not the one that the deck gives"),
    ],
)
def test_a_deleted_event_is_not_taken_for_foul_play_after_it(command, gone, swapped, lead):
    command("new-game", "--seed", 7, "--players", "Ann,Bob")
    for guard in ("update", "delete"):
        sql("threecard.db", f"DROP TRIGGER events_guard_{guard}")
    sql("threecard.db", f"DELETE FROM events WHERE seq = {gone}")
    sql("threecard.db", f"UPDATE events SET data = replace(data, '6D', 'AS') WHERE seq = {swapped}")
    assert command("replay", 1, expect=1).stdout.startswith(f"Game 1, {lead}.")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("UPDATE games SET winners = '1'", '`games` holds winners "1", expected "2".'),
        ("UPDATE games SET deadline = 0", "deadline 1970-01-01T00:00:00.000Z, expected empty."),
        (
            "UPDATE seats SET name = 'Eve' WHERE player = 2",
            'seat 2 holds name "Eve", expected "Bob"',
        ),
        ("DELETE FROM seats WHERE player = 1", "`seats` holds 1 row for it, expected 2."),
        ("DELETE FROM log", "The table `log` holds 0 rows, expected"),
    ],
)
def test_a_wrong_row_is_described_in_words(command, edit, said):
    command("new-game", "--seed", 7, "--players", "Ann,Bob")
    sql("threecard.db", "DROP TRIGGER log_guard_delete")
    sql("threecard.db", edit)
    assert said in command("audit", expect=1).stdout


def test_every_kind_of_finding_has_words_of_its_own():
    assert len(
        {in_plain_words(finding(problem, "")) for problem in Problem} - {"A check does not hold."}
    ) == len(Problem)
