import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

from tests.support.commands import run
from tests.support.forger import Key, places
from tests.support.plays import PlayTable
from threecard import BadInput, CheckFailed, Conflict, House, NotFound, Unavailable

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


def install(key, key_file):
    key_file.parent.mkdir(exist_ok=True)
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    key_file.write_bytes(key.private.private_bytes(*pem, serialization.NoEncryption()))


def test_a_checkpoint_and_a_key_are_just_what_the_formats_give(store, log, key_file):
    install(log.key, key_file)
    assert store.house.checkpoint() == log.checkpoint()
    assert store.house.key() == log.key.verifier


def test_playing_and_auditing_need_no_key(house, key_file):
    house.new_game()
    assert house.replay(1).ok and house.audit().ok
    assert not key_file.exists()


def test_no_key_is_made_for_a_store_that_is_not_there(house, key_file):
    for use in (house.key, house.checkpoint):
        with pytest.raises(NotFound):
            use()
    assert not key_file.parent.exists()


@on_sqlite
def test_the_key_is_made_on_first_use_for_its_owner_alone(store, key_file):
    first = run("key", "--db", store.db, umask=0)
    assert "Made a new signing key" in first.stderr
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(key_file.parent.stat().st_mode) == 0o700
    assert store.house.key() == first.stdout.strip()


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="The data folder differs elsewhere")
@on_sqlite
def test_the_key_goes_in_the_data_folder_unless_another_place_is_named(
    store, monkeypatch, tmp_path
):
    monkeypatch.delenv("THREECARD_KEY")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    with House(store.db) as house:
        house.key()
    assert (tmp_path / "data" / "threecard" / "signing-key.pem").is_file()


@on_sqlite
@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (Path.unlink, "is missing"),
        (lambda path: path.write_text(""), "not an unencrypted Ed25519 key"),
        (lambda path: path.write_text(path.read_text()[:60]), "not an unencrypted Ed25519 key"),
        (lambda path: (path.unlink(), path.mkdir()), "Is a directory"),
        (lambda path: (path.unlink(), path.symlink_to("gone")), "No such file"),
        (lambda path: install(Key("another"), path), "is not the one that signed"),
    ],
    ids=["missing", "emptied", "cut short", "a folder", "a broken link", "swapped"],
)
def test_a_key_that_is_lost_or_damaged_is_never_replaced(store, key_file, mishap, words):
    store.house.checkpoint()
    mishap(key_file)
    left = key_file.is_file() and key_file.read_bytes()
    with House(store.db) as house:
        for use in (house.key, house.checkpoint, lambda: house.checkpoint(start_over=True)):
            with pytest.raises((Unavailable, BadInput), match=words) as refusal:
                use()
            assert str(key_file) in str(refusal.value)
        assert house.audit().ok
    assert left == (key_file.is_file() and key_file.read_bytes())


@on_sqlite
def test_a_damaged_memory_of_the_last_checkpoint_is_not_taken_for_none(store, log, key_file):
    store.house.checkpoint()
    [memory] = Path(f"{key_file}.checkpoints").iterdir()
    memory.write_bytes(b"\xff")
    for use in (store.house.checkpoint, store.audit):
        with pytest.raises(Unavailable, match="it is damaged"):
            use()


def test_a_growing_log_extends_every_checkpoint_signed_on_the_way(house):
    house.upgrade()
    checkpoints = [house.checkpoint()]
    for games in (1, 14, 1, 1, 240):
        house.new_games(games)
        checkpoints.append(house.checkpoint())
    assert [each.split("\n")[1] for each in checkpoints] == ["0", "1", "15", "16", "17", "257"]
    for each in checkpoints:
        verdict = house.audit(checkpoint=each, key=house.key())
        assert verdict.ok and verdict.signature_checked and verdict.caveats == []


@pytest.mark.parametrize("games_after", [0, 20])
def test_a_rewritten_log_is_not_signed_and_fails_the_audit_beside_the_key(store, log, games_after):
    store.house.checkpoint()
    log.change(4, 2, name="Eve")
    for _ in range(games_after):
        log.add_game(log.of(3))
    store.rewrite(log).house.rebuild()
    for sign in (store.house.checkpoint, lambda: store.house.receipt(4)):
        with pytest.raises(CheckFailed, match="does not extend"):
            sign()
    assert places(store.audit(allow_behind=True)) == [("checkpoint-mismatch", None, None)]


def test_an_older_copy_is_only_behind_and_is_signed_again_only_on_purpose(store, log, key_file):
    store.house.new_game()
    latest, key = store.house.checkpoint(), store.house.key()
    store.forge()  # The backup is restored.

    [behind] = store.audit().findings
    assert behind.problem == "behind-checkpoint" and "--allow-behind" in behind.message
    allowed = store.audit(allow_behind=True)
    assert allowed.ok and "behind" in allowed.caveats[0]
    assert not store.audit(checkpoint=latest, allow_behind=True).ok
    with pytest.raises(CheckFailed, match=r"is behind .*--start-over"):
        store.house.checkpoint()

    store.house.checkpoint(start_over=True)
    store.house.new_game()
    anew = store.house.checkpoint()
    assert store.audit(checkpoint=anew, key=key).ok
    assert places(store.audit(checkpoint=latest)) == [("checkpoint-mismatch", None, None)]
    [kept] = Path(f"{key_file}.checkpoints").glob("*.superseded-19-*")
    assert kept.read_text(encoding="utf-8") == latest


@on_sqlite
def test_the_commands_say_behind_and_not_forged_and_what_that_rested_on(store):
    store.house.new_game()
    store.house.checkpoint()
    db = "--db", store.forge().db
    said = run("audit", *db, expect=1).stdout
    assert "BEHIND" in said and "FAILED" not in said
    assert "wholesale rewrite" in run("audit", *db, "--allow-behind").stdout
    assert run("checkpoint", *db, expect=1).stdout == ""
    assert "Started over" in run("checkpoint", *db, "--start-over", "-o", "new").stderr
    assert run("audit", *db, "--checkpoint", "new", "--key", store.house.key(), "--json").json["ok"]


@on_sqlite
def test_a_verdict_says_what_it_rested_on(store, log):
    def said(**anchors):
        verdict = store.audit(**anchors)
        assert verdict.ok and verdict.signature_checked == ("key" in anchors)
        return " ".join(verdict.checked + verdict.caveats)

    alone = said()
    assert "wholesale rewrite" in alone and "--checkpoint" in alone
    given = said(checkpoint=log.checkpoint())
    assert "extends the given checkpoint" in given and "wholesale rewrite" not in given
    assert "signature was not checked" in given
    assert "not checked" not in said(checkpoint=log.checkpoint(), key=log.key.verifier)
    with pytest.raises(BadInput, match="needs --checkpoint"):
        store.audit(key=log.key.verifier)

    store.house.checkpoint()
    remembered = said(key=store.house.key())
    assert "last checkpoint signed here" in remembered
    assert places(store.audit(key=log.key.verifier)) == [("bad-signature", None, None)]


@pytest.mark.parametrize("has_other_key", [False, True])
def test_a_signed_log_gets_another_key_only_on_purpose(store, has_other_key):
    first, other = store.house.key(), Path("another-machine/key.pem")
    if has_other_key:
        install(Key("another"), other)
    db, env = ("--db", store.db), {"THREECARD_KEY": str(other)}
    for command in (
        ["key"],
        ["checkpoint", "--start-over"],
        ["receipt", 1],
        ["serve", "--port=0"],
    ):
        said = run(*command, *db, env=env, expect=2).stderr
        assert "threecard key --change" in said and "+".join(first.split("+")[:2]) in said
    assert other.exists() == has_other_key
    second = run("key", "--change", *db, env=env).stdout.strip()
    assert second != first
    assert store.audit(checkpoint=run("checkpoint", *db, env=env).stdout, key=second).ok
    assert "--change" in run("checkpoint", *db, expect=2).stderr


@on_sqlite
def test_a_lost_key_is_replaced_in_its_place_on_purpose(store, key_file):
    store.house.checkpoint()
    key_file.unlink()
    with House(store.db) as house:
        key = house.change_key()
        assert house.audit(checkpoint=house.checkpoint(), key=key).ok


@on_sqlite
def test_a_key_is_not_changed_while_it_seals_a_table(db, serve):
    server = serve(db)
    table = PlayTable(server.http, "brag", "Ann", "Bob")
    table.deal()
    table.run("1 fold")
    server.close()
    with House(db, key_file="new/key.pem") as new, House(db) as old:
        with pytest.raises(Conflict, match="1 open table: 1"):
            new.change_key()
        assert not Path("new/key.pem").exists()
        assert old.close_table(1).sealed == 0
        assert new.change_key() == new.key()


@on_sqlite
def test_an_import_that_was_checked_with_a_key_gets_no_other(house, log):
    assert house.import_log(log.export(), checkpoint=log.checkpoint(), key=log.key.verifier).ok
    with pytest.raises(Unavailable, match="is missing, and this log is signed by"):
        house.checkpoint()


@on_sqlite
def test_an_endless_key_or_memory_is_not_read_to_its_end(store, key_file):
    store.house.checkpoint()
    [memory] = Path(f"{key_file}.checkpoints").iterdir()
    for path, words in ((memory, "it is damaged"), (key_file, "is not an unencrypted Ed25519")):
        kept = path.rename("kept")
        path.symlink_to("/dev/zero")
        with House(store.db) as house, pytest.raises((BadInput, Unavailable), match=words):
            house.checkpoint()
        kept.replace(path)


def test_one_key_remembers_each_log_apart(house):
    with House("other.db") as other:
        house.new_games(3)
        other.new_game()
        for each in (house, other, house):
            assert each.audit(checkpoint=each.checkpoint(), key=each.key()).ok
        assert places(house.audit(checkpoint=other.checkpoint())) == [("wrong-origin", None, None)]


def test_signers_writers_and_audits_together_raise_no_false_alarm(db, house):
    house.new_game()

    def work(_):
        with House(db) as own:
            signed = []
            for _ in range(6):
                own.new_game()
                signed.append(own.checkpoint())
                assert places(own.audit(checkpoint=signed[-1])) == []
            return own.key(), signed

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(work, range(4)))
    assert {key for key, _ in results} == {house.key()}
    for key, signed in results:
        assert all(house.audit(checkpoint=each, key=key).ok for each in signed)
