import os
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.forger import Key, as_file, lines_of, places
from threecard import BadInput, CheckFailed, House, NotFound, verify
from threecard.known_houses import KnownHouse, players_folder, remember
from threecard.ledger.evidence import evidence_file
from threecard.ledger.notes import VerifierKey


def test_each_receipt_is_what_the_formats_give_and_verifies_offline(store, log):
    key = store.house.key()
    for game, status in enumerate(["voided", "abandoned", "ended", "ended", "ended"], 1):
        receipt = store.house.receipt(game)
        signature_begins = "— ".encode()
        assert receipt.split(signature_begins)[0] == log.receipt(game).split(signature_begins)[0]
        verdict = verify(BytesIO(receipt), key=key, checkpoint=store.house.checkpoint())
        assert verdict.ok and verdict.signature_checked
        assert (verdict.game.game, verdict.game.status) == (game, status)


def test_a_receipt_from_a_large_log_is_small(house):
    house.new_games(300)
    key = house.key()
    for game in (1, 16, 17, 256, 257, 300):
        receipt = house.receipt(game)
        assert len(receipt) < 4096
        assert verify(BytesIO(receipt), key=key).ok


def test_a_receipt_may_show_a_table_that_is_still_open(log):
    log.remove(1, 8, 31)
    verdict = verify(BytesIO(log.receipt(1)), key=log.key.verifier)
    assert (verdict.ok, verdict.game.status, verdict.game.waiting_for) == (True, "open", [1])


def test_a_receipt_does_not_show_a_later_void_and_says_so(house):
    house.new_game()
    receipt = house.receipt(1)
    house.void(1, by="Floor", reason="Misdeal")
    verdict = verify(BytesIO(receipt), key=house.key())
    assert verdict.game.status == "ended" and "no void followed" in verdict.caveats[-1]


def test_a_receipt_is_unverified_unless_a_given_or_known_key_signed_it(log):
    def met(key):
        players_folder().mkdir(exist_ok=True)
        remember(KnownHouse("http://club", VerifierKey.parse(key.verifier)), players_folder())

    Path("receipt").write_bytes(log.receipt(3))
    for _ in ("no house known", "only a house that copies the origin"):
        verdict = verify("receipt")
        assert verdict.unverified and not (verdict.ok or verdict.findings)
        said = run("verify", "receipt", expect=2).stdout
        assert "UNVERIFIED" in said and "anyone could have made" in said and "OK" not in said
        met(Key(log.origin, b"another house"))
    assert verify("receipt", checkpoint=log.checkpoint()).ok
    met(log.key)
    assert verify("receipt").signature_checked
    assert "signed by the house at http://club" in run("verify", "receipt").stdout


def test_a_house_knows_its_own_key(store):
    assert verify(store.house.receipt(3)).ok


def test_evidence_is_checked_by_what_was_signed_and_never_by_its_own_word(log):
    def evidence(shown, *held):
        return evidence_file("It cheated.", key=key, log=shown, checkpoints=held)

    key, earlier, receipt = log.key.verifier, log.checkpoint(), log.receipt(3).decode()
    assert verify(evidence(receipt, earlier)).unverified
    assert "It cheated." in verify(evidence(receipt, earlier), key=key).caveats[-1]
    log.change(4, 2, name="Eve")
    Path("kept").mkdir()
    Path("kept/forked.jsonl").write_bytes(log.receipt(3))
    Path("kept/a.evidence.json").write_bytes(evidence("forked.jsonl", receipt))
    proved = verify("kept/a.evidence.json", key=key)
    assert places(proved) == [("checkpoint-mismatch", None, None)]
    assert "This is proof against" in proved.caveats[-1]
    assert places(verify(log.export(), checkpoint="kept/a.evidence.json")) == places(proved)
    for content, words in [
        (evidence("../kept/forked.jsonl"), "not beside it"),
        (evidence(None, earlier), "only checkpoints"),
        (b'{\n "problem": "It cheated.", "seat": 1}', "only its writer's account"),
        (evidence(receipt)[:-9], "cannot be read"),
    ]:
        Path("kept/b.json").write_bytes(content)
        with pytest.raises(BadInput, match=words):
            verify("kept/b.json", key=key)


def test_a_proof_serves_only_its_own_game_and_its_own_last_event(log):
    def with_proof_of(receipt, other):
        return verify(BytesIO(as_file([*receipt, lines_of(log.receipt(other))[-1]])))

    assert places(with_proof_of(lines_of(log.receipt(3))[:-1], 5)) == [("bad-proof", 3, 10)]
    without_its_void = lines_of(log.receipt(1))[:-2]
    assert places(with_proof_of(without_its_void, 1)) == [("bad-proof", 1, 30)]


@pytest.mark.parametrize("other_game", [1, 5, 10**9])
def test_another_games_event_in_a_receipt_is_found_on_its_line(log, other_game):
    lines = lines_of(log.receipt(3))
    lines[4]["game"] = other_game
    [finding] = verify(BytesIO(as_file(lines))).findings
    assert (finding.problem, finding.line) == ("malformed-line", 5)


@pytest.mark.parametrize("kept", [slice(0), slice(1, -1)])
def test_a_receipt_needs_its_events_and_has_no_leaves(log, kept):
    header, *_, proof = lines_of(log.receipt(5))
    assert not verify(BytesIO(as_file([header, *lines_of(log.export())[kept], proof]))).ok


def test_a_receipt_is_compared_with_a_checkpoint_of_its_own_size(log):
    receipt, pinned = log.receipt(3), log.key.verifier
    log.change(4, 2, name="Eve")
    verdict = verify(BytesIO(receipt), checkpoint=log.checkpoint(), key=pinned)
    assert places(verdict) == [("checkpoint-mismatch", None, None)]
    log.change(4, 2, name="Zoë")
    log.key = Key(log.origin, b"another")
    verdict = verify(BytesIO(receipt), checkpoint=log.checkpoint(), key=pinned)
    assert places(verdict) == [("bad-signature", None, None)]


def test_the_command_shows_the_game_and_cannot_compare_a_checkpoint_of_another_size(log):
    Path("receipt").write_bytes(log.receipt(3))
    Path("older").write_text(log.checkpoint(17), encoding="utf-8")
    assert "Result: player 2 wins" in run("verify", "receipt", "--key", log.key.verifier).stdout
    refusal = run("verify", "receipt", "--checkpoint", "older", expect=2).stderr
    assert "cannot be compared offline" in refusal
    assert sorted(os.listdir()) == ["older", "receipt"]


def test_no_receipt_is_given_for_a_game_that_is_not_in_the_tree(store):
    with pytest.raises(NotFound):
        store.house.receipt(6)
    for forgery in (
        ["DELETE FROM leaves WHERE game_id = 3"],
        [("UPDATE events SET hash = ? WHERE game_id = 3", bytes(32))],
        [(f"UPDATE {t} SET hash = ? WHERE game_id = 3", bytes(32)) for t in ("events", "leaves")],
    ):
        with pytest.raises(CheckFailed, match="audit"):
            store.forge(*forgery).house.receipt(3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_checkpoint_and_a_key_survive_an_editor(log, encoding):
    for name, text in (("checkpoint", log.checkpoint()), ("key", log.key.verifier)):
        Path(name).write_bytes(f"\n{text}\n".replace("\n", " \r\n").encode(encoding))
    assert verify(BytesIO(log.receipt(3)), checkpoint="checkpoint", key="key").signature_checked


def test_a_key_may_come_through_a_pipe(log):
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write(log.key.verifier)
        pipe.close()
        assert verify(BytesIO(log.receipt(3)), key=f"/dev/fd/{reading}").ok


@pytest.mark.parametrize(
    ("anchors", "words"),
    [
        ({"key": "house.key"}, "neither a file nor a verifier key"),
        ({"key": ""}, "neither a file nor a verifier key"),
        ({"key": "notes"}, "does not hold a verifier key"),
        ({"key": "-----BEGIN PRIVATE KEY-----\nsecret"}, "^The value of --key is"),
        ({"checkpoint": "monday"}, "monday cannot be read"),
        ({"checkpoint": ""}, "cannot be read"),
        ({"checkpoint": "notes"}, "notes is not a signed checkpoint"),
    ],
)
def test_a_key_or_a_checkpoint_that_cannot_be_read_is_refused_and_not_ignored(log, anchors, words):
    Path("notes").write_text("milk\neggs\n")
    with pytest.raises(BadInput, match=words):
        verify(BytesIO(log.receipt(3)), **anchors)


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_the_longest_game_has_a_receipt_and_an_export_that_verify(house):
    house.new_game(rounds=10_000, reshuffle=True)
    house.export("export")
    for file in (BytesIO(house.receipt(1)), "export"):
        verdict = verify(file)
        assert (verdict.ok, verdict.events) == (True, 80_002)


def test_a_receipt_verifies_as_it_is_returned():
    with House("store.db") as house:
        house.new_game(seed=7)
        receipt = house.receipt(1)
    assert verify(receipt).game.winners == [2]
    assert not verify(receipt.replace(b"6D", b"6C"))
