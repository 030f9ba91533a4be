"""The house remembers its own log: what then fails, and what must raise no alarm."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.forger import Log, places
from tests.support.plays import PlayTable
from tests.support.release import dump, restore
from tests.support.sql import is_postgres, sql
from tests.support.tampering import Tampered
from threecard import CheckFailed, House, NotFound, Unavailable
from threecard.house.signing.memory import Memory
from threecard.store.log_reader import LogReader

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
MISMATCH = [("checkpoint-mismatch", None, None)]
BEHIND = [("behind-checkpoint", None, None)]
WRONG_ORIGIN = [("wrong-origin", None, None)]


def play(db, *seeds, **house):
    with House(db, **house) as opened:
        for seed in seeds:
            opened.new_game(seed=seed)
        opened.export(file := BytesIO())
    return file.getvalue()


def wipe(db):
    if is_postgres(db):
        [(schema,)] = sql(db, "SELECT current_schema()")
        sql(db, f"DROP SCHEMA {schema} CASCADE; CREATE SCHEMA {schema}")
    else:
        for file in Path(db).parent.glob(f"{Path(db).name}*"):
            file.unlink()


def put(db, export, key_file="someone-else/key.pem"):
    """Replace the store, by default without this machine's knowledge."""
    wipe(db)
    with House(db, key_file=key_file) as house:
        verdict = house.import_log(export)
    assert verdict.ok
    return verdict


def elsewhere(export, *seeds, name="elsewhere.db"):
    put(name, export)
    return play(name, *seeds, key_file="someone-else/key.pem")


@pytest.fixture
def backup(db):
    """An export of three games. The store has a fourth."""
    export = play(db, 1, 2, 3)
    play(db, 7)
    return export


def assert_refused(db, due):
    with House(db) as house:
        assert places(house.audit()) == places(house.replay(1)) == due
        size = house.audit().size
        writes = house.new_game, lambda: house.new_games(3), house.checkpoint
        for write in (*writes, lambda: house.void(1, by="Floor", reason="No")):
            with pytest.raises(CheckFailed, match="checkpoint --start-over"):
                write()
        assert house.audit().size == size


def assert_accepted(db, **options):
    with House(db, **options) as house:
        game = house.new_game().game
        for verdict in (house.audit(), house.replay(1), house.replay(game)):
            assert (verdict.ok, verdict.anchored, verdict.caveats) == (True, True, [])


@pytest.mark.parametrize("by_import", [False, True])
@pytest.mark.parametrize("change", ["rewritten", "rewritten and grown", "rolled back", "another"])
def test_a_changed_store_fails_and_takes_no_write_until_it_is_accepted(
    db, backup, change, by_import
):
    export, due = {
        "rewritten": lambda: (elsewhere(backup, 8), MISMATCH),
        "rewritten and grown": lambda: (elsewhere(backup, *range(8, 30)), MISMATCH),
        "rolled back": lambda: (backup, BEHIND),
        "another": lambda: (play("another.db", *range(5)), WRONG_ORIGIN),
    }[change]()
    if by_import:
        assert "--start-over" in put(db, export, key_file=None).caveats[-1]
    else:
        put(db, export)
    assert_refused(db, due)
    with House(db) as house:
        house.checkpoint(start_over=True)
    assert_accepted(db)


def test_a_store_emptied_in_its_place_fails_and_so_does_a_game_that_it_lost(db, backup):
    log = Log(backup)
    log.events = []
    put(db, log.export())
    with House(db) as house:
        assert places(house.audit()) == BEHIND
        assert places(house.replay(4)) == [("game-missing", 4, None), *BEHIND]
        with pytest.raises(NotFound):
            house.replay(5)
        with pytest.raises(CheckFailed):
            house.new_game()


def test_an_empty_store_in_between_does_not_wipe_the_memory(db, backup):
    wipe(db)
    with House(db) as house:
        house.upgrade()
        house.checkpoint()
        house.import_log(backup)
    assert_refused(db, BEHIND)


def test_a_house_that_is_open_meets_a_rewrite_of_the_same_size(db, key_file, monkeypatch):
    monkeypatch.setattr("threecard.house.signing.memory._BURST_SECONDS", 0)
    backup = play(db, 1, 2, 3)
    with closing(Tampered(db, key_file)) as store:
        store.house.new_game(seed=7)
        store.rewrite(Log(elsewhere(backup, 8)))
        with pytest.raises(CheckFailed, match="does not extend"):
            store.house.new_game()


@pytest.mark.parametrize("hidden", ["under old nodes", "beyond the head"])
def test_a_replay_proves_its_own_game_even_where_the_root_is_unchanged(db, key_file, hidden):
    log = Log(play(db, *range(40)))
    log.replace_game(3, log.of(4))
    rows = log.tables()
    _, *forged = rows["leaves"][2]
    statements = [
        "DELETE FROM events WHERE game_id = 3",
        *(("INSERT INTO events VALUES (?,?,?,?,?,?)", *row) for row in rows["events"][20:30]),
        "DELETE FROM leaves WHERE game_id = 3",
        ("INSERT INTO leaves VALUES (?,?,?,?)", 2 if "under" in hidden else 40, *forged),
    ]
    with closing(Tampered(db, key_file)) as store:
        store.forge(*statements).house.rebuild()
        assert places(store.house.replay(3)) == MISMATCH
        assert store.house.replay(20).ok


@on_sqlite
def test_a_replay_reads_few_hashes_of_a_long_log(house, monkeypatch):
    house.new_games(5000)
    read, read_tier = [], LogReader.read_tier

    def counted(*arguments):
        read.extend(hashes := read_tier(*arguments))
        return hashes

    monkeypatch.setattr(LogReader, "read_tier", counted)
    assert house.replay(1234).anchored
    assert len(read) <= 3 * 16 * 4


def test_a_replay_takes_a_checkpoint_and_a_key_on_a_machine_that_never_saw_the_log(db, backup):
    with House(db) as house:
        held = {"checkpoint": house.checkpoint(), "key": house.key()}
    with House(db, key_file="auditor/key.pem") as house:
        verdict = house.replay(4, **held)
        assert verdict.ok and verdict.anchored and verdict.signature_checked
        stranger = held | {"key": Log(backup).key.verifier}
        assert places(house.replay(4, **stranger)) == [("bad-signature", None, None)]
    put(db, elsewhere(backup, 8))
    with House(db, key_file="auditor/key.pem") as house:
        assert house.replay(4).ok
        assert places(house.replay(4, **held)) == MISMATCH


def test_a_store_begun_again_from_nothing_is_no_alarm(db, backup):
    wipe(db)
    assert_accepted(db)


def test_the_same_log_imported_into_its_place_is_no_alarm(db, backup):
    put(db, play(db), key_file=None)
    assert_accepted(db)


def test_a_copy_elsewhere_goes_its_own_way_but_the_key_signs_one_history(db, backup):
    with House(db) as house:
        house.checkpoint()
    put("copy.db", backup, key_file=None)
    assert_accepted("copy.db")
    with House("copy.db") as copy, pytest.raises(CheckFailed, match="only one history"):
        copy.checkpoint()
    assert_accepted(db)
    with House(db) as house:
        assert house.checkpoint().split("\n")[1] == "5"


@pytest.mark.parametrize("begun_again", [False, True])
def test_a_crash_between_a_commit_and_remembering_it_is_no_alarm(
    db, backup, begun_again, monkeypatch
):
    if begun_again:
        wipe(db)
    with monkeypatch.context() as crash:
        crash.setattr(Memory, "after_commit", lambda *_: None)
        play(db, 9)
    with House(db) as house:
        verdict = house.replay(1 if begun_again else 5)
        assert verdict.ok and not verdict.anchored and house.audit().ok
    assert_accepted(db)


@on_sqlite
@pytest.mark.parametrize("left", [b"", bytes(512)])
def test_what_a_power_cut_leaves_of_a_new_head_is_no_alarm(db, backup, key_file, left):
    for file in Path(f"{key_file}.heads").iterdir():
        file.write_bytes(left)
    assert_accepted(db)


@on_sqlite
def test_a_damaged_head_is_not_taken_for_none(db, backup, key_file):
    for file in Path(f"{key_file}.heads").iterdir():
        file.write_bytes(b"\xff" * 900)
    with House(db) as house:
        for use in (house.new_game, house.audit):
            with pytest.raises(Unavailable, match="it is damaged"):
                use()
        house.checkpoint(start_over=True)
    assert_accepted(db)


@on_sqlite
def test_the_last_of_many_quick_commits_is_remembered_by_a_program_that_just_ends(db, backup):
    program = f"import threecard; h = threecard.House({db!r}); [h.new_game() for _ in range(30)]"
    subprocess.run([sys.executable, "-c", program], check=True)
    with House(db) as house:
        assert house.replay(34).anchored


def test_other_processes_know_of_a_commit_as_soon_as_it_returns(db, house, monkeypatch):
    monkeypatch.setattr("threecard.house.signing.memory._BURST_SECONDS", 60)
    for _ in range(3):
        house.new_game()
    verdict = run("replay", 3, "--db", db, "--json").json
    assert (verdict["ok"], verdict["anchored"], verdict["caveats"]) == (True, True, [])


@on_sqlite
def test_a_head_that_is_moved_away_under_an_open_house_is_kept_anew(
    db, house, key_file, monkeypatch
):
    monkeypatch.setattr("threecard.house.signing.memory._BURST_SECONDS", 0)
    house.new_game()
    shutil.rmtree(f"{key_file}.heads")
    house.new_game()
    assert house.replay(2).anchored


def test_writers_at_once_raise_no_alarm_and_the_last_commit_is_remembered(db, backup):
    wipe(db)

    def work(_):
        with House(db) as house:
            for _ in range(10):
                assert house.replay(house.new_game().game).ok

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    log = Log(play(db))
    log.drop_game(40)
    put(db, log.export())
    assert_refused(db, BEHIND)


@pytest.mark.parametrize("folder", ["never-seen", "a-file/nowhere-to-write"])
def test_with_nothing_to_hold_it_to_only_the_play_is_checked(db, backup, folder):
    Path("a-file").touch()
    env = {"THREECARD_KEY": f"{folder}/key.pem"}
    if "nowhere" in folder:
        assert run("new-game", "--db", db, env=env).stderr == ""
    for command in (["audit"], ["replay", 4]):
        [line] = [it for it in run(*command, "--db", db, env=env).stdout.split("\n") if "OK" in it]
        assert "only the play was checked" in line.lower()
        assert "only the play" not in run(*command, "--db", db).stdout.lower().split("note")[0]


@on_sqlite
def test_the_commands_fail_a_copy_that_is_put_in_the_stores_place_under_any_name(db):
    run("new-game", "--count", 3, "--db", db)
    shutil.copy(db, "copy.db")
    run("new-game", "--seed", 7, "--db", os.path.relpath(db))
    run("new-game", "--seed", 8, "--db", "copy.db")
    os.replace("copy.db", db)
    os.symlink(db, "link.db")
    for command in (["replay", 4], ["audit"], ["new-game"], ["checkpoint"]):
        for name in ("link.db", f"sqlite:///{db}"):
            run(*command, "--db", name, expect=1)
    assert "Started over" in run("checkpoint", "--start-over", "--db", db).stderr
    run("replay", 4, "--db", db)


def test_a_postgres_database_is_one_place_whichever_host_serves_it(postgres):
    db = postgres.new_schema()
    backup = play(db, 1, 2, 3)
    play(db, 7)
    put(db, backup)
    assert_refused(db.replace("127.0.0.1", "localhost"), BEHIND)


@on_sqlite
def test_what_the_last_release_signed_still_binds_until_its_log_has_a_place(db, backup, key_file):
    with House(db) as house:
        signed = house.checkpoint()
    shutil.rmtree(f"{key_file}.heads")
    [memory] = Path(f"{key_file}.checkpoints").iterdir()
    memory.write_text(signed, encoding="utf-8")
    put(db, backup)
    assert_refused(db, BEHIND)


def test_a_server_remembers_what_it_commits_even_if_it_is_killed(db, backup, serve):
    before = play(db)
    server = serve(db)
    PlayTable(server.http, "showdown", "Ann", "Bob").deal()
    server.kill()
    put(db, before)
    assert_refused(db, BEHIND)
    assert "--start-over" in run("serve", "--db", db, "--port", 0, expect=1).stderr


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_round_that_was_open_in_a_backup_is_never_played_again(
    request, serve, database, in_place
):
    postgres = request.getfixturevalue("postgres") if database == "postgres" else None
    db, other = (postgres.new_database() if postgres else name for name in ("a.db", "b.db"))
    server = serve(db)
    table = PlayTable(server.http, "brag", "Ann", "Bob")
    table.deal()
    table.run("1 fold")
    table.deal()
    backup = dump(db, postgres)
    table.run("2 fold")
    server.close()
    wipe(db)
    restore(db := db if in_place else other, backup)
    if in_place:
        run("serve", "--db", db, "--port", 0, expect=1)
    run("checkpoint", "--start-over", "--db", db)
    table.http = serve(db).http
    assert table.seats[1].act("bet").status_code == 409
    give_up = time.monotonic() + 30
    while (game := table.game())["status"] == "open":
        assert time.monotonic() < give_up
        time.sleep(0.05)
    assert (game["status"], game["sealed"]) == ("abandoned", 0)
    assert [[len(hand) for hand in each["hands"]] for each in game["rounds"]] == [[3, 3]]
