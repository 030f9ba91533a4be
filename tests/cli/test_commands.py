import csv
import io
import os
import pty
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import THREECARD, run
from tests.support.needs import VECTORS
from tests.support.sql import sql
from threecard import House, __version__

STACKED = "9C QH 9S 4D 2H 4C"


def test_a_game_is_played_replayed_audited_exported_and_verified(db):
    game = run("new-game", "--seed", 7, "--db", db, "--json").json
    assert (game["game"], game["status"], game["wins"], game["winners"]) == (
        1,
        "ended",
        [0, 1],
        [2],
    )
    assert game["rounds"][0]["hands"] == [["6D", "7H", "3S"], ["2S", "QC", "KC"]]
    assert game["rounds"][0]["categories"] == ["high card", "high card"]

    replay = run("--db", db, "replay", 1, "--json").json
    assert replay.items() >= (game | {"ok": True, "findings": []}).items()
    batch = run("new-game", "--count", 4, "--json", env={"THREECARD_DB": db}).json
    assert batch == {"games": 4, "first": 2, "last": 5}

    verdict = {"ok": True, "games": 5, "events": 50, "findings": [], "signature_checked": False}
    assert run("audit", "--db", db, "--json").json.items() >= verdict.items()
    exported = run("export", "--db", db).stdout
    assert run("verify", "-", "--json", input=exported).json.items() >= verdict.items()
    assert run("db", "rebuild", "--db", db, "--json").json == {"games": 5}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--seed", "0"], "chosen deck (seed 0)"),
        (["--deck", STACKED], "chosen deck (stacked)"),
        ([], "random deck (secret seed)"),
        (["--count", "2"], "random decks"),
        (["--count", "2", "--seed", "3"], "chosen decks"),
    ],
)
def test_the_output_says_whether_the_deck_was_chosen(flags, said):
    assert said in run("new-game", *flags).stdout
    assert Path("threecard.db").exists()


def test_a_replay_shows_each_step_the_reason_and_what_it_checked():
    run("new-game", "--deck", "5H 5C 5S 5D KD QH", "--db", "sqlite:///other.db")
    output = run("replay", 1, "--steps", "--verbose", "--db", "other.db").stdout
    steps = [
        line.partition("[event")[0].strip() for line in output.splitlines() if "[event" in line
    ]
    assert len(steps) == 10
    assert steps[1:5] == [
        "The deck is stacked: its cards were chosen.",
        "Player 1 is dealt the 5 of hearts, and holds 5H.",
        "Player 2 is dealt the 5 of clubs, and holds 5C.",
        "Player 1 is dealt the 5 of spades, and holds 5H 5S.",
    ]
    assert "both have a pair of 5s; Player 1's kicker, a king, beats Player 2's queen" in output
    assert "OK: game 1. Every check holds. Checked:\n  1. numbering" in output
    assert "\x1b" not in output


def test_a_changed_card_fails_the_replay_with_what_is_stored_and_expected():
    with House() as house:
        house.new_game(seed=7)
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    sql("threecard.db", "UPDATE events SET data = replace(data, 'QC', 'AC') WHERE seq = 6")
    output = run("replay", 1, "--steps", expect=1).stdout
    assert (
        '[wrong-card] Game 1, event 6: stored CardDealt {"card":"AC","player":2}, '
        'expected CardDealt {"card":"QC","player":2}.'
    ) in output
    assert "FAILED" in output


def test_rounds_show_every_report_and_a_running_score():
    output = run("new-game", "--seed", 7, "--players", "Ann, Bob", "--rounds", "deck").stdout
    assert output.count("Result:") == 8
    scores = [line for line in output.splitlines() if line.startswith("Score")]
    assert scores[:3] == ["Score: Ann 0, Bob 1", "Score: Ann 0, Bob 2", "Score: Ann 1, Bob 2"]


def test_editing_or_deleting_a_rules_file_changes_no_stored_game():
    rules = Path("mine.toml")
    rules.write_text(run("rules", "brag").stdout.replace("wild = []", 'wild = ["2"]'))
    Path("deck.txt").write_bytes("2c, a♠\r\n9d, a♦\r\n9h, k♣\r\n".encode("utf-16"))
    game = run("new-game", "--rules", rules, "--deck-file", "deck.txt", "--json").json
    assert game["rounds"][0]["categories"] == ["three of a kind", "pair"]
    rules.unlink()
    assert run("replay", 1, "--json").json["rounds"] == game["rounds"]


def test_altered_rules_cannot_pass_for_the_preset_whose_name_they_bear():
    sevens_high = run("rules", "basic").stdout.replace('"7", ', "").replace('"A"]', '"A", "7"]')
    Path("mine.toml").write_text(sevens_high)
    assert "Game 1: basic rules," in run("new-game", "--seed", 7).stdout
    played = run("new-game", "--seed", 7, "--rules", "mine.toml").stdout
    receipt = run("receipt", 2).stdout
    for output in (played, run("replay", 2).stdout, run("verify", "-", input=receipt).stdout):
        assert output.splitlines()[:2] == [
            'Game 2: custom rules named "basic", chosen deck (seed 7)',
            "Rules: three of a kind > pair > high card; "
            "ranks, lowest first: 2 3 4 5 6 8 9 10 J Q K A 7",
        ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new-game", "--deck", "9C 1H 9S 4D 2H 4C"], '"1H" (card 2)'),
        (["new-game", "--deck", "AC QH AC 4D 2H 4C"], "AC appears 2 times"),
        (["new-game", "--deck", "9C QH", "--count", "3"], "needs 6 cards and has 2"),
        (["new-game", "--deck", ""], "needs 6 cards and has 0"),
        (["new-game", "--deck", STACKED, "--reshuffle"], "reshuffle"),
        (["new-game", "--deck", STACKED, "--seed", "1"], "only one of"),
        (["new-game", "--deck-file", "absent.txt"], "absent.txt"),
        (["new-game", "--seed", "-1"], '"-1"'),
        (["new-game", "--seed", str(2**256 - 1), "--count", "2"], "consecutive"),
        (["new-game", "--players", "18"], "only 17 fit"),
        (["new-game", "--rounds", "10000", "--players", "3"], "60,000"),
        (["new-game", "--rounds", "many"], "rounds"),
        (["new-game", "--count", "0"], "count"),
        (["new-game", "--rules", "poker"], "three-card-poker"),
        (["new-game", "--db", "absent/x.db"], "folder"),
        (["new-game", "--db", "sqlite:///x.db?timeout=5"], "no options"),
        (["new-game", "--db", "postgresql:///games?port=abc"], "options"),
        (["replay", "1"], "There is no store"),
        (["void", "1", "--by", "Floor", "--reason", "Misdeal"], "There is no store"),
        (["rank", "AC AC 2D"], "AC appears 2 times"),
        (["rank", "AC", "KD", "2H"], "in quotes"),
        (["odds", "--hand", "AC KD"], "3 cards"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else "",
)
def test_bad_input_names_its_cause_and_stores_nothing(arguments, cause):
    result = run(*arguments, expect=2)
    assert cause in result.stderr
    assert (result.stdout, os.listdir()) == ("", [])


def test_an_unknown_game_is_an_error_that_names_the_last_one():
    with House() as house:
        house.new_game()
    for command, game in (("replay", 2), ("replay", 10**30), ("events", 0), ("receipt", 2)):
        assert "The last one is 1." in run(command, game, expect=2).stderr


def test_a_file_that_is_not_a_store_is_left_alone_and_a_store_is_not_overwritten():
    Path("notes.txt").write_text("Not a database.\n" * 50)
    assert "not a threecard store" in run("new-game", "--db", "notes.txt", expect=2).stderr
    assert (Path("notes.txt").read_text(), os.listdir()) == (
        "Not a database.\n" * 50,
        ["notes.txt"],
    )
    run("new-game")
    assert "not overwritten" in run("export", "-o", "threecard.db", expect=2).stderr
    assert run("audit", "--json").json["games"] == 1


def test_a_closed_pipe_gets_a_message_and_stores_nothing():
    with House() as house:
        house.new_game()
    reader, writer = os.pipe()
    os.close(reader)
    for command in ("new-game", "export", "games"):
        done = subprocess.run(
            [THREECARD, command], stdout=writer, stderr=subprocess.PIPE, text=True
        )
        assert done.returncode == 2
        assert done.stderr.startswith("Error: The output was closed")
        assert len(done.stderr.splitlines()) == 1
    os.close(writer)
    assert sql("threecard.db", "SELECT max(game_id) FROM events") == [(1,)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("new-game >&-", "The output was closed"),
        ("audit >&-", "The output was closed"),
        ("export >&- <&-", "The output was closed"),
        ("verify - <&-", "no valid header"),
        ("--help >/dev/full", "No space left"),
        ("db rebuild --help >/dev/full", "No space left"),
    ],
)
def test_a_stream_that_is_closed_or_full_gets_a_message(line, cause):
    with House() as house:
        house.new_game()
        done = subprocess.run(f"{THREECARD} {line}", shell=True, capture_output=True, text=True)
        assert (done.returncode, len(done.stderr.splitlines()), len(house.games())) == (2, 1, 1)
    assert cause in done.stderr


def test_names_stay_text_in_a_spreadsheet():
    names = ["=1+1", "@SUM(A1)", '-2,"x"', "a;=1+1", "Zoë"]
    with House() as house:
        house.new_game(players=names, seed=7)
    rows = list(csv.reader(io.StringIO(run("scoreboard", "--csv").stdout)))
    assert rows[0] == ["player", "wins", "ties", "losses", "chips", "key"]
    assert {row[0] for row in rows[1:]} == {"'=1+1", "'@SUM(A1)", '\'-2,"x"', "a;'=1+1", "Zoë"}
    (game,) = csv.DictReader(io.StringIO(run("games", "--csv").stdout))
    assert game["players"].startswith("'=1+1")


def test_output_survives_an_ascii_terminal_and_names_cannot_steer_one():
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    with House() as house:
        house.new_game(players=["Zoë", "李\u202e"])
    for command in (["replay", 1, "--steps"], ["games"], ["hands"], ["scoreboard"]):
        output = run(*command, env=ascii_only).stdout
        assert output.isascii()
        assert r"Zo\xeb" in output
    assert run("replay", 1, "--json", env=ascii_only).json["names"] == ["Zoë", "李\u202e"]
    assert "李\\u202e" in run("games").stdout


def test_rank_and_odds_need_no_store():
    judged = run("rank", "5h5sKd", "5H QD 2C", "--json").json
    assert (judged["categories"], judged["winners"]) == (["pair", "high card"], [1])
    assert "(flush)" in run("rank", "7H 7H 2H", "--decks", 2, "--rules", "flush").stdout
    assert "a straight (5-6-7)" in run("rank", "JK 5C 6D", "--rules", "Three_Card_Poker").stdout
    counts = {"three of a kind": 52, "pair": 3744, "high card": 18304}
    assert run("odds", "--json").json == {"hands": 22100, "counts": counts}
    chances = run("odds", "--hand", "2C 2D 2H", "--json").json
    assert (chances["win"], chances["tie"], chances["lose"]) == (18376, 0, 48)
    assert os.listdir() == []


@pytest.mark.parametrize(("name", "games", "events"), [("three-games", 3, 32), ("tables", 2, 35)])
def test_exports_from_another_implementation_verify(name, games, events):
    verdict = run("verify", VECTORS / f"{name}.jsonl", "--json").json
    assert (verdict["ok"], verdict["games"], verdict["events"]) == (True, games, events)


def test_the_version_is_printed_and_the_shell_completes_commands():
    assert run("--version").stdout == f"threecard {__version__}\n"
    script = (
        'eval "$(threecard completion bash)"; COMP_WORDS=(threecard re); COMP_CWORD=1;'
        '_threecard_completion threecard; echo "${COMPREPLY[@]}"'
    )
    path = f"{Path(THREECARD).parent}:{os.environ['PATH']}"
    output = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert output.split() == [b"receipt", b"replay"]


def test_long_work_shows_progress_on_a_terminal_and_an_interruption_says_what_was_stored():
    screen, terminal = pty.openpty()
    command = [THREECARD, "new-game", "--count", "100000000"]
    process = subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    try:
        while b"Playing" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(2)
        while b"Stored before that" not in shown or not shown.endswith(b"\n"):
            shown += os.read(screen, 4096)
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(screen)
    ((games,),) = sql("threecard.db", "SELECT count(*) FROM leaves")
    assert f"Stored before that: {games:,} games, from 1 to {games}.".encode() in shown


def test_a_lone_player_who_lost_to_the_dealer_is_not_called_the_winner():
    deck = "2C AS 3D AH 7S AD"
    told = run("new-game", "--play", "Three Card Poker", "--players", 1, "--deck", deck).stdout
    assert "15 chips" in told and "Winner" not in told
    assert run("games", "--csv").stdout.splitlines()[1].endswith(",1,,three-card-poker")
