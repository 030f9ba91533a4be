"""verify.html as one file with no server, and the way to it from the page."""

import json
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import signed_forgeries
from tests.support.browsing import Visitor
from tests.support.commands import run
from tests.support.forger import Key, as_file, honest_log, lines_of
from tests.support.plays import MemoryTable, log_of
from tests.support.tables import OPERATOR, answer
from tests.support.witness import Cosigner
from threecard.games import commands

LOG = honest_log()


@pytest.fixture(scope="module")
def one_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("verifier") / "verify.html"
    run("verifier", "-o", file)
    return file


@pytest.fixture(scope="module")
def stranger(browser, one_file):
    visitor = Visitor(browser, one_file.as_uri(), offline=True)
    visitor.page.goto(visitor.url)
    yield visitor
    visitor.context.close()
    assert visitor.mishaps == []


def file_of(content, name="receipt.jsonl"):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def said_of(page, *files):
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_role("status").locator(".lead")).to_be_visible()
    return page.get_by_role("status").inner_text()


def verdict(page, receipt, key=""):
    page.locator("input[type=file]").set_input_files([])
    page.get_by_role("textbox", name="key", exact=True).fill(key)
    return said_of(page, file_of(receipt))


def test_a_receipt_gets_a_verdict_and_a_replay_offline(stranger):
    said = verdict(stranger.page, LOG.receipt(3), f"\ufeff {LOG.key.verifier}\r\n")
    assert said.startswith("OK: game 3") and "signed by the key that you gave" in said
    expect(stranger.region("The outcome")).to_contain_text("Player 2 wins the game")
    assert stranger.hands()[0] == ["6 of diamonds", "7 of hearts", "3 of spades"]
    stranger.is_accessible()
    stranger.press("First")
    assert stranger.hands() == [[], []]


def test_without_a_key_a_receipt_is_unverified_until_one_is_given(stranger):
    said = verdict(stranger.page, LOG.receipt(1))
    assert said.startswith("UNVERIFIED: game 1") and "anyone could have made" in said
    signature = stranger.page.locator(".checks li", has_text="The house's signature")
    expect(signature.locator("em")).to_have_text("not run")
    stranger.type("key", LOG.key.verifier)
    expect(signature.locator("em")).to_have_text("passed")


@pytest.mark.parametrize(
    ("receipt", "key", "words"),
    [
        (LOG.receipt(3).replace(b'"6D"', b'"AS"'), "", 'In detail: Event 3: its "card" has "AS"'),
        (LOG.receipt(4).replace("Zoë".encode(), b"<b>"), "", "Event 2: it has been changed"),
        (LOG.receipt(3), Key(LOG.origin, b"another").verifier, "not signed by this key"),
        (LOG.receipt(3), Key("threecard/" + "f" * 32).verifier, "another log"),
        (LOG.receipt(3), LOG.key.verifier[:-2], "the key cannot be read"),
        (LOG.receipt(3).rpartition(b'{"proof"')[0], "", "cut short"),
        (LOG.export(), "", "an export of a whole log"),
        (b"", "", "The file is empty"),
        (b"<!doctype html><p>Hello", "", "a web page that carries no receipt"),
        (b'<a href="data:application/jsonl;base64,e30">', "", "receipt in this page is damaged"),
        (b'{"format": "threecard-evidence", "log": "a.jsonl"}', "", "evidence holds no receipt"),
        (b"\x89PNG\r\n", "", "not a receipt"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_pass_fails_and_says_why(stranger, receipt, key, words):
    said = verdict(stranger.page, receipt, key)
    assert said.startswith("FAILED") and words in said


def test_an_edited_payout_is_told_with_its_name_round_and_chips_first(stranger):
    table = MemoryTable("brag", "Ann", "Tara", rounds=1)
    table.deal()
    table.run("1 bet, 2 raise, 1 fold")
    log = log_of(table)
    edited = log.receipt(1).replace(b'"gains":[-20,20]', b'"gains":[-20,120]')
    first, second, third = verdict(stranger.page, edited, log.key.verifier).split("\n\n")[:3]
    assert first == (
        "FAILED: Round 1: this file gives Tara 120 chips, but the cards and bets give Tara 20."
    )
    assert "This file was changed" in second and third.startswith("In detail: Event")
    stranger.is_accessible()

    said = verdict(stranger.page, log.receipt(1), log.key.verifier)
    assert said.startswith("OK") and "Sealed until the table ends: 1 round." in said
    table.ask(commands.Expire(), lose_seed=True)
    said = verdict(stranger.page, log_of(table).receipt(1), log.key.verifier)
    assert "The table ended without disclosing the cards of 1 round." in said


def test_a_file_that_is_edited_and_chosen_again_is_checked_again(stranger, tmp_path):
    file, page = tmp_path / "receipt.jsonl", stranger.page
    stranger.type("key", LOG.key.verifier)
    for receipt, word in [(LOG.receipt(3), "OK"), (LOG.receipt(3).replace(b"6D", b"AS"), "FAILED")]:
        file.write_bytes(receipt)
        with page.expect_file_chooser() as chooser:
            page.get_by_label("Choose files").click()
        chooser.value.set_files(file)
        expect(page.locator(".lead strong")).to_have_text(word)
        # Chromium reports a change only if the input does not hold that file already.
        expect(page.locator("input[type=file]")).to_have_value("")


def test_a_key_file_a_report_and_evidence_are_taken_however_they_were_saved(stranger, tmp_path):
    run("new-game", "--seed", 7)
    run("replay", 1, "--html", tmp_path / "game.html")
    report, key, page = (tmp_path / "game.html").read_text(), run("key").stdout, stranger.page
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert verdict(page, report.encode(encoding)).startswith("UNVERIFIED: game 1")
        key_file = file_of(key.replace("\n", "\r\n").encode(encoding), "house.key")
        page.locator("input[type=file]").set_input_files(key_file)
        expect(page.get_by_role("status")).to_contain_text("OK: game 1")
    expect(page.get_by_role("status")).to_contain_text("not the words on its page")

    evidence = json.dumps(
        {"format": "threecard-evidence", "log": LOG.receipt(3).decode()}, indent=1
    )
    said = said_of(page, file_of(LOG.key.verifier.encode(), "k"), file_of(evidence.encode()))
    assert said.startswith("OK: game 3") and "Only the receipt inside this evidence" in said
    assert "one receipt at a time" in said_of(page, file_of(b"{}"), file_of(b"{}", "other"))


def test_a_browser_that_has_been_at_a_house_knows_its_key_and_no_other(site, visit):
    game = answer(site.http.post("/api/games", json={}, headers=OPERATOR), 201)["game"]
    receipt = site.http.get(f"/api/games/{game}/receipt").content
    reader = visit()
    reader.waits_for(lambda: "house/key" in reader.page.evaluate("`${Object.keys(localStorage)}`"))
    reader.page.goto(f"{site.url}/static/verify.html")
    assert "this browser has seen" in verdict(reader.page, receipt)
    forged = honest_log()
    forged.origin = lines_of(receipt)[0]["origin"]
    forged.key = Key(forged.origin, b"the forger's")
    assert verdict(reader.page, forged.receipt(3)).startswith("UNVERIFIED")


def test_only_what_the_house_signed_is_called_proof_against_it(stranger):
    honest, forged = signed_forgeries.honest(), signed_forgeries.honest()
    forged.change(1, signed_forgeries.seq_of(forged, "PlayerActed", action="bet"), cost=11)
    key, (*lines, proof) = honest.key.verifier, lines_of(honest.receipt(1))

    def binds(receipt, key=key):
        said = verdict(stranger.page, receipt, key)
        assert said.startswith("FAILED:") and said.count("proof against") == 1
        return "This is proof against" in said

    assert binds(forged.receipt(1))
    assert not binds(forged.receipt(1), key="")
    assert not binds(as_file([*lines_of(forged.receipt(1))[:-1], proof]))
    assert not binds(honest.receipt(1).replace(b'"cost":10', b'"cost":11', 1))
    assert not binds(honest.receipt(1).replace(b'"Ann"', b'"Eve"'))
    assert not binds(as_file([*lines[:4], proof]))
    forged.key = Key(forged.origin, b"another")
    assert not binds(forged.receipt(1))
    # Another spelling of a number has the same hash, so it must not make an honest game fail.
    respelt = honest.receipt(1).replace(b":0,", b":-0,")
    assert b":-0," in respelt and verdict(stranger.page, respelt, key).startswith("OK:")


def test_a_later_format_is_neither_passed_nor_failed(stranger):
    log = honest_log()
    log.change(3, 1, format=4)
    assert verdict(stranger.page, log.receipt(3), log.key.verifier).startswith("UNSUPPORTED")


def test_cosignatures_are_said_to_be_unchecked(stranger):
    *lines, last = lines_of(LOG.receipt(3))
    false = Cosigner("eve").cosign(LOG.checkpoint(1))
    cosigned = as_file([*lines, {"proof": last["proof"] + false}])
    said = verdict(stranger.page, cosigned, LOG.key.verifier)
    assert said.startswith("OK: game 3") and "does not check witnesses" in said
    check = stranger.page.locator(".checks li", has_text="Witnesses' cosignatures")
    expect(check.locator("em")).to_have_text("not run")
    assert "witness" not in verdict(stranger.page, LOG.receipt(3), LOG.key.verifier)


def test_a_slow_check_shows_its_progress_and_lets_the_tab_work(stranger):
    with stranger.checking_slowly() as shares:
        assert verdict(stranger.page, LOG.receipt(1), LOG.key.verifier).startswith("OK: game 1")
    assert len(shares) > 10 and shares == sorted(shares) and shares[-1] > 0.9


def download(reader, control):
    with reader.page.expect_download() as started:
        control.click()
    started.value.save_as(started.value.suggested_filename)
    return Path(started.value.suggested_filename)


def test_the_pages_instructions_lead_to_a_verdict(site, visit, one_file):
    game = answer(site.http.post("/api/games", json={}, headers=OPERATOR), 201)["game"]
    reader = visit(f"replay/{game}")
    reader.press("Check the receipt now")
    reader.sees(f"OK: game {game}")

    receipt = download(reader, reader.button("Download the receipt"))
    key = download(reader, reader.button("Download the key"))
    with reader.context.expect_page() as opened:
        reader.page.get_by_role("link", name="open the verifier").click()
    opened.value.wait_for_load_state()
    assert verdict(opened.value, receipt.read_bytes(), key.read_text()).startswith("OK: ")

    command = reader.page.locator("code", has_text="threecard verify").text_content()
    assert "and so does the signature" in run(*shlex.split(command)[1:]).stdout
    link = reader.page.get_by_role("link", name="download the verifier")
    assert download(reader, link).read_bytes() == one_file.read_bytes()
