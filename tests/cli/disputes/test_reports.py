"""The pages that are handed over."""

import json
import re
from pathlib import Path

import pytest

from tests.support.sql import sql
from threecard import __version__

HOSTILE = '<script>alert(1)</script>"&{{7*7}}'


def test_a_games_report_carries_a_receipt_that_verify_takes(command, quarrel):
    assert command("replay", 1, "--html", "game.html").stdout.startswith("OK: game 1")
    page, key = Path("game.html").read_text(), quarrel.key()
    assert key in page and f"threecard {__version__}" in page and "does not prove" in page
    said = command("verify", "game.html", "--key", key).stdout
    assert "signed by Ann" in said and "own words are not signed" in said.splitlines()[-1]
    assert "extends the checkpoint in game 1's receipt" in (
        command("audit", "--checkpoint", "game.html", "--verbose").stdout
    )
    Path("mailed.html").write_text(page.replace("\n", "\r\n"), "utf-16")
    assert json.loads(command("verify", "mailed.html", "--json").stdout)["ok"]


@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        (lambda link: "", 2, "carries no receipt"),
        (lambda link: link + link, 2, "several receipts"),
        (lambda link: link[:-9] + '*"', 2, "damaged"),
        (lambda link: link[:400] + link[404:], 1, "FAILED"),
    ],
)
def test_a_report_whose_receipt_was_spoiled_does_not_verify(command, change, code, said):
    command("new-game", "--seed", 7)
    page = command("replay", 1, "--html", "-").stdout
    Path("game.html").write_text(re.sub('href="data:[^"]*"', lambda link: change(link[0]), page))
    assert said in command("verify", "game.html", expect=code).output


def test_the_reports_of_a_damaged_store_say_so_and_carry_no_receipt(command):
    command("new-game", "--seed", 7, "--count", 2, "--players", f"{HOSTILE},Bob")
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    sql("threecard.db", "UPDATE events SET data = replace(data, 'QC', 'AC') WHERE game_id = 1")
    sql("threecard.db", "UPDATE events SET data = '<script>' WHERE game_id = 2 AND seq = 1")
    for asked in (["replay", 1], ["replay", 2], ["audit"]):
        page = command(*asked, "--html", "-", expect=1).stdout
        assert "<strong>FAILED</strong>" in page
        assert "data:" not in page and "<script" not in page


def for_everyone(page):
    return re.sub("<[^>]*>", "", page[page.index("<main>") : page.index("For an expert")])


def test_an_audits_report_has_a_cross_for_what_fails_and_no_jargon(command):
    command("new-game", "--count", 2, "--players", "Ann,Bob")
    sql("threecard.db", "UPDATE games SET rounds = 2 WHERE game_id = 2")
    said = for_everyone(command("audit", "--html", "-", expect=1).stdout)
    assert re.findall("✗\n(.*?): this fails", said) == [
        "The lists of games and scores agree with the games"
    ]
    assert "✓\nEvery card, move and payout keeps to the rules" in said
    assert not re.search("(?i)leaf|leaves|read.model|merkle|hash", said)


def test_a_voided_games_report_says_so_first_and_has_no_winner(command):
    command("new-game", "--seed", 7, "--players", "Ann,Bob")
    command("void", 1, "--by", "Floor", "--reason", "Misdeal")
    page = command("replay", 1, "--html", "-").stdout
    assert "<h1>Game 1: voided</h1>" in page
    assert page.index("Voided by Floor: Misdeal") < page.index("<strong>OK")
    assert not re.search('class="(verdict ok|hand ahead)|wins the game', page)


def test_a_kind_of_hand_has_one_name_in_a_report(command):
    command("new-game", "--play", "teen-patti", "--deck", "2S KH AS 10D 5S 4H")
    said = for_everyone(command("replay", 1, "--html", "-").stdout)
    assert "an ace-high colour" in said and "sequence &gt; colour" in said
    assert not re.search("flush|straight", said)


def test_statistics_of_a_few_games_have_no_plot_and_no_jargon(command, quarrel):
    page = command("stats", "--html", "-").stdout
    said = for_everyone(page)
    assert "<figure>" not in page and "too few games to say" in said
    assert "Withheld reveals: 1 in game 1" in said and not re.search("p-value|chi-square", said)


def test_an_audits_report_names_its_key_and_checkpoint(command):
    command("new-game")
    key, note = command("key").stdout.strip(), command("checkpoint").stdout
    Path("monday").write_text(note)
    command("audit", "--checkpoint", "monday", "--key", key, "--html", "audit.html")
    page = Path("audit.html").read_text()
    assert key in page and note.strip() in page and "<strong>OK</strong>" in page


@pytest.mark.parametrize("path", ["threecard.db", "monday", "missing/audit.html"])
def test_a_report_takes_the_place_of_nothing_that_matters(command, path):
    command("new-game")
    command("checkpoint", "-o", "monday")
    command("audit", "--checkpoint", "monday", "--html", path, expect=2)
    command("audit", "--checkpoint", "monday")


def test_a_report_that_cannot_be_finished_leaves_the_old_file(command):
    command("new-game")
    Path("audit.html").write_text("old")
    command("audit", "--checkpoint", "absent", "--html", "audit.html", expect=2)
    assert Path("audit.html").read_text() == "old" and not list(Path().glob(".*.part"))


def test_the_statistics_are_plotted_against_what_was_expected(command):
    command("new-game", "--count", 260)
    command("export", "-o", "log")
    page = command("stats", "--html", "-").stdout
    dealt = sum(hand["cards"].count("QH") for hand in json.loads(command("hands", "--json").stdout))
    assert f"<title>QH: {dealt} against 30.0</title>" in page  # 260 games of 6 cards, over 52.
    assert re.search(r"<title>pair: \d+ against 44.0</title>", page)  # 3,744 of 22,100 hands.
    assert page.count("<figure>") == 3
    from_export = command("stats", "log", "--html", "-").stdout
    assert from_export.partition("<h2>")[2] == page.partition("<h2>")[2]
