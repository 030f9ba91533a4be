import io
import json
import os
import stat
import subprocess
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.commands import THREECARD, run
from tests.support.forger import lines_of, places
from tests.support.needs import VECTORS
from tests.support.outcomes import export_of
from threecard import BadInput, CheckFailed, Conflict, House, NotFound, Unavailable, verify


@pytest.mark.parametrize("name", ["three-games.jsonl", "tables.jsonl"])
def test_another_implementations_export_is_imported_and_comes_out_the_same(house, name):
    assert verify(VECTORS / name).ok
    assert house.import_log(VECTORS / name).ok
    assert house.audit().ok
    assert export_of(house) == (VECTORS / name).read_bytes()


def test_a_log_moves_from_sqlite_to_postgres_and_back_unchanged(postgres, log):
    log.remove(2, 4)  # This table stays open.
    with House("a.db") as first, House(postgres.new_schema()) as second, House("c.db") as third:
        first.import_log(BytesIO(log.export()))
        # More than one batch of leaves and of events.
        first.new_games(1100)
        first.new_game(players=["O'Neil \"\\", "\u2028😀\u2029x"], rounds=9, jokers=2, rules="brag")
        first.void(3, by="Floor", reason="Misdeal; DROP TABLE events")
        backup, checkpoint, key = export_of(first), first.checkpoint(), first.key()
        for source, target in ((first, second), (second, third)):
            assert target.import_log(BytesIO(export_of(source)), checkpoint=checkpoint, key=key).ok
            assert target.checkpoint() == checkpoint
            assert target.scoreboard() == first.scoreboard()
        assert export_of(third) == backup
        assert second.new_game().game == 1107
        for verdict in (second.audit(checkpoint=checkpoint, key=key), verify(BytesIO(backup))):
            assert verdict.ok
            assert (verdict.open_tables, verdict.voided_games) == (1, 2)


def test_a_store_and_its_export_count_abandoned_tables_alike(store, log):
    log.remove(1, 21, 30)
    log.insert_after(1, 20, "GameAbandoned", waiting_for=[1], seed=None)
    store.rewrite(log).house.rebuild()
    for verdict in (store.audit(), verify(BytesIO(log.export()))):
        assert verdict.ok
        assert (verdict.abandoned_tables, verdict.abandoned_after_commitments) == (2, 1)


def in_other_words(content):
    """Keys in reverse order, spaces, and escapes for all but ASCII."""
    lines = (
        json.loads(line, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
        for line in content.splitlines()
    )
    return "\n".join(map(json.dumps, lines)).encode()


RESAVED = {
    "BOM": lambda content: b"\xef\xbb\xbf" + content,
    "CRLF": lambda content: content.replace(b"\n", b"\r\n"),
    "blank lines": lambda content: b"\n" + content.replace(b"\n", b"\n \n"),
    "UTF-16": lambda content: content.decode().encode("utf-16"),
    "other key order": in_other_words,
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_file_saved_again_by_another_program_still_verifies(log, how):
    assert verify(BytesIO(RESAVED[how](log.receipt(4))), key=log.key.verifier).ok
    with House("new.db") as house:
        assert house.import_log(BytesIO(RESAVED[how](log.export()))).ok
        assert export_of(house) == log.export()


def test_a_cut_or_forged_export_is_rejected_with_its_line_and_nothing_is_stored(house, log):
    honest = log.export()
    lines = honest.splitlines(keepends=True)
    card = next(n for n, line in enumerate(lines_of(honest), 1) if line.get("game") == 5) + 2
    log.change(5, 3, card="AS")
    house.upgrade()
    empty = export_of(house)
    for content, problem, line in [
        (b"".join(lines[:-1]), "file-incomplete", 86),
        (b"".join(lines[:40]) + lines[40][:30], "malformed-line", 41),
        (honest.replace(b'{"card":"8D"', b'{"card":"AS"'), "hash-mismatch", card),
        (log.export(), "wrong-card", card),
        (honest.replace(b'"leaf":17', b'"leaf":18'), "leaf-numbering", 86),
        (honest.replace(b'"size":18', b'"size":17'), "tree-mismatch", 87),
        (honest + honest, "malformed-line", 88),
    ]:
        first = house.import_log(BytesIO(content)).findings[0]
        assert (first.problem, first.line) == (problem, line)
        assert first.message.startswith(f"Line {line}: ")
        assert export_of(house) == empty
    assert house.import_log(BytesIO(honest)).ok


def test_an_export_behind_the_given_checkpoint_is_not_imported(house, log):
    checkpoint = log.checkpoint()
    log.drop_game(5)
    verdict = house.import_log(BytesIO(log.export()), checkpoint=checkpoint)
    assert places(verdict) == [("behind-checkpoint", None, None)]
    with pytest.raises(NotFound):
        house.games()


def test_an_import_that_is_interrupted_while_storing_leaves_the_store_empty(house, log):
    def interrupt_once_storing(done, total):
        if (done, total) == (18, 18):
            raise KeyboardInterrupt

    house.upgrade()
    empty = export_of(house)
    with pytest.raises(KeyboardInterrupt):
        house.import_log(BytesIO(log.export()), progress=interrupt_once_storing)
    assert export_of(house) == empty


def test_only_an_export_is_imported_and_only_into_an_empty_store(house, log):
    with pytest.raises(BadInput, match="This is a receipt"):
        house.import_log(BytesIO(log.receipt(3)))
    house.new_game()
    before = export_of(house)
    with pytest.raises(Conflict, match="already has games"):
        house.import_log(BytesIO(log.export()))
    assert export_of(house) == before


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda content: b"", "no valid header"),
        (lambda content: content.partition(b"\n")[2], "no valid header"),
        (lambda content: b"SQLite format 3\0" + bytes(range(256)), "no valid header"),
        (lambda content: content.replace(b'"version":1', b'"version":3'), "Upgrade threecard"),
        (lambda content: content.replace(b"threecard/1", b"threecard/../"), "origin"),
    ],
)
def test_a_file_without_a_valid_header_is_bad_input_and_not_a_forgery(log, edit, words):
    with pytest.raises(BadInput, match=words):
        verify(BytesIO(edit(log.export())))


def test_an_export_with_no_games_is_not_called_verified(log):
    log.events = []
    with pytest.raises(NotFound, match="no games"):
        verify(BytesIO(log.export()))


def test_an_export_carries_damage_over_and_does_not_mend_it(store):
    store.forge("UPDATE events SET data = replace(data, ':', ': ') WHERE game_id = 3 AND seq = 3")
    assert ("hash-mismatch", 3, 3) in places(verify(BytesIO(export_of(store.house))))


def test_an_export_that_would_leave_events_out_fails_and_keeps_the_earlier_backup(store, log):
    store.house.export("backup")
    with pytest.raises(CheckFailed, match="incomplete"):
        store.forge("DELETE FROM leaves WHERE leaf = 17").house.export("backup")
    assert Path("backup").read_bytes() == log.export()
    assert not list(Path().glob("*.part"))


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_saving_spares_the_store_the_key_and_a_files_privacy(store, key_file, log):
    store.house.key()
    for precious in (store.db, f"{store.db}-wal", key_file):
        with pytest.raises(BadInput, match="not overwritten"):
            store.house.export(precious)
    with pytest.raises(Unavailable, match="No such file or directory"):
        store.house.export("nowhere/backup")
    Path("private").touch(mode=0o600)
    store.house.export("private")
    assert stat.S_IMODE(os.stat("private").st_mode) == 0o600


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_saving_to_a_redirected_stream_adds_to_its_file(store, log):
    Path("all").write_bytes(b"earlier\n")
    with open("all", "ab") as file:
        command = [THREECARD, "export", "--db", store.db, "-o", "/dev/stdout"]
        subprocess.run(command, stdout=file, check=True)
    assert Path("all").read_bytes() == b"earlier\n" + log.export()


def test_the_commands_pipe_a_log_and_exit_1_for_damage(log):
    text = log.export().decode()
    cut = run("import", "-", input=text[:-20], expect=1)
    assert "Nothing was imported" in cut.stderr and "Line 87" in cut.stdout
    assert not Path("threecard.db").exists()
    assert log.root().hex() in run("import", "-", input=text).stdout
    assert run("export").stdout == text


def test_an_export_into_a_file_that_takes_part_of_each_write_is_whole():
    class Sipping(io.RawIOBase):
        content = b""

        def writable(self):
            return True

        def write(self, data):
            self.content += bytes(data[:100])
            return min(len(data), 100)

    with House() as house:
        house.new_games(3)
        house.export(file := Sipping())
    assert (verify(file.content).games, file.closed) == (3, False)
