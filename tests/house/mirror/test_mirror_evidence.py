"""A mirror of forged, forked, restored and endless servers, and the evidence that it keeps."""

import json
import re
import shlex
import shutil
import tempfile
from contextlib import closing
from itertools import repeat
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.commands import run
from tests.support.forger import honest_log
from tests.support.outcomes import export_of, problems
from tests.support.scripted_server import head
from tests.support.shown_log import entries_of, json_answer
from tests.support.tampering import Tampered
from threecard import BadInput, Client, House, Unavailable, verify
from threecard.cli.main import threecard


def confirmed(verdict, binds=True):
    """What the command in a mirror's advice finds. A server's word, unlike a file, binds no one."""
    command = shlex.split(verdict.caveats[-1].partition("confirm it with: threecard ")[2])
    result = CliRunner().invoke(threecard, command)
    assert result.exit_code == 1, result.output
    assert ("This is proof against" in result.output) == binds
    return re.findall(r"^\[([a-z-]+)\]", result.output, re.M)


def named_by(verdict):
    [file] = re.findall(r"\S+\.evidence\.json", verdict.caveats[-1])
    return json.loads(Path(file).read_text())["log"]


def _second_void(log):
    log.events.append(next(each for each in log.of(1) if each.type == "GameVoided"))


def _gap(log):
    for event in log.of(5):
        event.game = 6


@pytest.mark.parametrize(
    ("forge", "problem", "file"),
    [
        (lambda log: log.change(3, 3, card="AS"), "wrong-card", "receipt.jsonl"),
        (lambda log: log.change(1, 10, card="JK"), "wrong-card", "receipt.jsonl"),
        (lambda log: log.remove(5, 10), "game-incomplete", "receipt.jsonl"),
        (_second_void, "illegal-event", "receipt.jsonl"),
        (_gap, "game-missing", "log.jsonl"),
        (lambda log: log.end_append(1, 6, False), "leaf-missing", "log.jsonl"),
    ],
)
def test_a_signed_illegal_game_is_not_stored_and_is_proved(shown, copy, forge, problem, file):
    shown.size = 3
    shown.mirror(copy)
    before, shown.size = (export_of(copy), copy.checkpoint()), None
    forge(shown.log)
    verdict = shown.mirror(copy, evidence="proofs")
    assert problems(verdict) == confirmed(verdict) == [problem]
    assert len(list(Path("proofs").glob(f"evidence-*/{file}"))) == 1
    assert (export_of(copy), copy.checkpoint()) == before


def test_a_server_that_was_caught_cannot_spoil_the_evidence_on_a_later_pass(shown, copy):
    def files():
        return {each.name: each.read_bytes() for each in Path().glob("evidence-*/*")}

    shown.log.change(3, 3, card="AS")
    first, before = shown.mirror(copy), files()
    assert shown.mirror(copy).caveats == first.caveats and files() == before
    entries = entries_of(shown.log.body())
    entries[15]["events"][3]["at"] = "2026-02-01T00:00:00.000Z"
    shown.routes["feed"] = lambda _: json_answer(entries)
    assert named_by(shown.mirror(copy)) == "receipt-2.jsonl"
    shown.routes["consistency"] = lambda _: json_answer({"from": 16, "to": 18, "proof": []})
    assert named_by(shown.mirror(copy)) == "log.jsonl"
    assert files().items() > before.items() and confirmed(first) == ["wrong-card"]


def test_evidence_is_not_lost_for_want_of_its_folder(shown, copy, monkeypatch, tmp_path):
    Path("file").touch()
    with pytest.raises(BadInput, match="file is not a folder"):
        shown.mirror(copy, evidence="file")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shown.log.change(3, 3, card="AS")
    assert confirmed(shown.mirror(copy, evidence="file/below")) == ["wrong-card"]


def test_a_first_pass_that_fails_makes_no_store_and_exits_1(shown):
    shown.log.change(3, 3, card="AS")
    done = run("mirror", shown.url, "--key", shown.log.key.verifier, "--db", "copy.db", expect=1)
    assert "[wrong-card] Game 3, event 3" in done.stdout and "threecard verify" in done.stdout
    assert not Path("copy.db").exists()


@pytest.mark.parametrize(("ours", "theirs"), [(2, 18), (8, 9), (11, 17), (9, 9), (18, 7), (16, 8)])
def test_a_fork_is_proved_offline(shown, copy, ours, theirs):
    shown.size = ours
    shown.mirror(copy)
    before, shown.size = export_of(copy), theirs
    shown.log.event(1, 3).at = "2026-02-01T00:00:00.000Z"
    verdict = shown.mirror(copy)
    shown.routes.clear()
    assert problems(verdict) == confirmed(verdict) == ["checkpoint-mismatch"]
    assert export_of(copy) == before


def test_a_receipt_is_compared_with_a_checkpoint_that_ends_at_its_leaf():
    log = honest_log()
    assert verify(log.receipt(3), checkpoint=log.checkpoint(16), key=log.key.verifier).ok


def test_a_signed_rollback_is_seen(shown, copy):
    shown.mirror(copy)
    shown.size = 17
    verdict = shown.mirror(copy)
    assert problems(verdict) == confirmed(verdict, binds=False) == ["behind-checkpoint"]
    assert copy.checkpoint() == shown.log.checkpoint()


def test_a_server_that_goes_on_from_a_backup_is_a_rollback(copy, serve):
    with House("store.db") as house:
        house.new_game()
    shutil.copy("store.db", "backup.db")
    with House("store.db") as house:
        house.new_game()
        key = house.key()
    server = serve("store.db")
    with Client(server.url) as client:
        assert copy.mirror(client, key=key).games == 2
        server.kill()
        for each in Path().glob("store.db*"):
            each.unlink()
        shutil.copy("backup.db", "store.db")
        run("checkpoint", "--start-over", "--db", "store.db")
        server.start()
        verdict = copy.mirror(client, key=key)
    assert problems(verdict) == confirmed(verdict, binds=False) == ["behind-checkpoint"]


def test_a_server_that_is_rolled_back_as_it_runs_will_not_sign_and_is_a_rollback(copy, serve):
    with closing(Tampered("store.db", None, honest_log())) as store:
        store.house.new_game()
        with Client(serve("store.db").url) as client:
            key = store.house.key()
            assert copy.mirror(client, key=key).games == 6
            store.forge()
            verdict = copy.mirror(client, key=key)
    assert problems(verdict) == confirmed(verdict, binds=False) == ["behind-checkpoint"]


def test_a_feed_that_is_not_the_signed_log_fails_but_a_stale_cache_accuses_no_one(shown, copy):
    old, honest = honest_log(), shown.routes["feed"]
    old.event(5, 1).at = "2026-02-01T00:00:00.000Z"
    shown.routes["feed"] = stale = lambda _: json_answer(entries_of(old.body()))
    verdict = shown.mirror(copy)
    assert problems(verdict) == ["tree-mismatch"]
    assert confirmed(verdict, binds=False) == ["checkpoint-mismatch"]
    shown.routes["feed"] = lambda query: (honest if "fresh" in query else stale)(query)
    assert shown.mirror(copy).ok and export_of(copy) == shown.log.export()


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda entry: entry["events"][2]["data"].update(card="AS"), "hash-mismatch"),
        (lambda entry: entry["events"][2].update(at="today"), "bad-time"),
        (lambda entry: entry["events"][2].update(game=4), "hash-mismatch"),
        (lambda entry: entry["events"].clear(), "leaf-mismatch"),
    ],
)
def test_events_that_are_not_those_under_a_signed_leaf_fail(shown, copy, edit, problem):
    entries = entries_of(shown.log.body())
    edit(entries[-1])
    shown.routes["feed"] = lambda _: json_answer(entries)
    verdict = shown.mirror(copy)
    assert problems(verdict)[0] == problem and confirmed(verdict, binds=False)
    assert not Path("copy.db").exists()


@pytest.mark.parametrize(
    ("feed", "complaint"),
    [
        (lambda _: json_answer([], Link='<?on>; rel="next"'), "an empty page"),
        (lambda entries: json_answer(entries[:2], Link='<?on>; rel="next"'), "out of order"),
        (lambda entries: json_answer(entries[:9]), "stops at size 9"),
        (lambda _: (each for part in ([head()], repeat(b" " * 2**20)) for each in part), "128 MiB"),
    ],
)
def test_an_endless_or_withholding_server_is_not_accused(shown, copy, feed, complaint):
    shown.routes["feed"] = lambda _: feed(entries_of(shown.log.body()))
    with pytest.raises(Unavailable, match=complaint):
        shown.mirror(copy)
    assert not Path("copy.db").exists()


def test_a_server_must_keep_proving_that_it_leads_to_its_checkpoint(shown, copy, monkeypatch):
    monkeypatch.setattr("threecard.house.mirror.copying._LEAVES_ON_TRUST", 4)
    with House("honest.db") as honest:
        assert shown.mirror(honest).size == 18
    note = shown.log.key.sign(f"{shown.log.origin}\n{2**50}\n{'A' * 43}=\n")
    shown.routes["checkpoint"] = lambda _: [head(), note.encode()]
    shown.heard.clear()
    assert problems(shown.mirror(copy)) == ["tree-mismatch"]
    assert set(re.findall(r"feed\?from=(\d+)", str(shown.heard))) <= {"0", "5"}  # And one ahead.
