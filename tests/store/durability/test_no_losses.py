"""Whatever happens, each acknowledged game is there, none is partial, and the audit passes."""

import errno
import random
import shutil
import signal
import subprocess
import time
from io import BytesIO
from itertools import count
from pathlib import Path

import pytest

from tests.support.forger import places
from tests.support.forking import FORKS
from tests.support.needs import lacking
from tests.support.outcomes import export_of
from tests.support.sql import sql
from threecard import House, Unavailable, verify
from threecard.house import auditing
from threecard.house.process_pool import shared_out


def assert_nothing_lost(db, acknowledged, in_doubt=0):
    """A game whose answer never came is in doubt: it may be there, but only whole."""
    assert acknowledged
    with House(db) as house:
        verdict = house.audit()
        assert places(verdict) == []
        assert {n: house.game(n).rounds[0].report for n in acknowledged} == acknowledged
        assert len(acknowledged) <= verdict.games <= len(acknowledged) + in_doubt
        assert sql(db, "SELECT count(*) FROM events WHERE type = 'GameEnded'") == [(verdict.games,)]
        assert house.new_game().game == verdict.games + 1


def heard_from(writers):
    games = {game: report for each in writers for game, report in each.acknowledged.items()}
    assert len(games) == sum(len(each.acknowledged) for each in writers)
    return games


def play_until_refused(house, acknowledged):
    with pytest.raises(Unavailable) as refusal:
        for _ in range(5000):
            game = house.new_game(rounds=8)
            acknowledged[game.game] = game.rounds[0].report
    return str(refusal.value)


def test_eight_writers_start_together_on_an_empty_store(db, start_writer):
    together = FORKS.Barrier(8)
    writers = [start_writer(db, 8, start=together) for _ in range(8)]
    assert [(each.finish(), each.refusal) for each in writers] == [(0, None)] * 8
    assert sorted(heard_from(writers)) == list(range(1, 65))
    assert_nothing_lost(db, heard_from(writers))


def test_writers_are_killed_at_random_moments(db, start_writer):
    moments, writers = random.Random(4), []
    for attempt in range(14):
        writers.append(start_writer(db))
        # The first few die while the store is being made, and the rest in mid-play.
        if attempt < 4:
            time.sleep(0.04 * attempt + moments.uniform(0, 0.04))
        else:
            writers[-1].wait_for(2)
            time.sleep(moments.uniform(0, 0.01))
        assert (writers[-1].kill(), writers[-1].refusal) == (-signal.SIGKILL, None)
    assert_nothing_lost(db, heard_from(writers), in_doubt=len(writers))


def test_sqlite_may_not_grow_its_files(start_writer, tmp_path):
    db = str(tmp_path / "store.db")
    writer = start_writer(db, 5000, largest_file=600_000)
    assert writer.finish() == 0
    assert isinstance(writer.refusal, Unavailable) and "space" in str(writer.refusal)
    assert_nothing_lost(db, writer.acknowledged)


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a small disk is not allowed here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_sqlite_fills_its_disk_and_goes_on_once_there_is_room(small_disk):
    db, ballast, acknowledged = str(small_disk / "store.db"), small_disk / "ballast", {}
    ballast.write_bytes(bytes(1_000_000))
    with House(db) as house:
        assert "Free some disk space" in play_until_refused(house, acknowledged)
        with pytest.raises(OSError) as full:
            (small_disk / "more").write_bytes(bytes(100_000))
        assert full.value.errno == errno.ENOSPC
        with pytest.raises(Unavailable, match="No space left"):
            house.export(small_disk / "backup")
        assert not [*small_disk.glob("*backup*"), *small_disk.glob("*.part")]
        ballast.unlink()
        game = house.new_game()
    assert_nothing_lost(db, acknowledged | {game.game: game.rounds[0].report})


def test_postgres_may_not_grow_its_files(own_postgres):
    if not shutil.which("prlimit"):
        lacking("prlimit was not found")
    db = own_postgres.url("postgres")
    with House(db) as house:
        acknowledged = {1: house.new_game().rounds[0].report}
        [(written,)] = sql(db, "SELECT (pg_walfile_name_offset(pg_current_wal_lsn())).file_offset")
        # Postgres takes this limit as it takes a full disk: the write of its log fails.
        for (pid,) in sql(
            db, "SELECT pid FROM pg_stat_activity WHERE application_name = 'threecard'"
        ):
            limit = ["prlimit", f"--pid={pid}", f"--fsize={written + 300_000}"]
            owner = Path(f"/proc/{pid}").stat()
            subprocess.run(limit, user=owner.st_uid, group=owner.st_gid, check=True)
        play_until_refused(house, acknowledged)
    assert "File too large" in (own_postgres.folder / "log").read_text()
    own_postgres.stop()
    own_postgres.start()
    assert_nothing_lost(db, acknowledged, in_doubt=1)


def test_postgres_crashes_in_mid_write(own_postgres, start_writer):
    db, writers = own_postgres.url("postgres"), []
    # A server set to answer before the disk has the commit must not make games less safe.
    sql(db, "ALTER DATABASE postgres SET synchronous_commit = off")
    with House(db) as house:
        for _ in range(2):
            writers += (start_writer(db) for _ in range(3))
            for each in writers[-3:]:
                each.wait_for(5)
            own_postgres.stop()
            for each in writers[-3:]:
                assert each.finish() == 0 and isinstance(each.refusal, Unavailable)
            own_postgres.start()
            assert house.audit().ok
    assert_nothing_lost(db, heard_from(writers), in_doubt=len(writers))


def test_the_clock_runs_backwards(db, house, monkeypatch):
    years = count(3 * 10**16, -(10**16))  # In nanoseconds, from 1970 into 1969.
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: next(years))
        games = [house.new_game() for _ in range(6)]
        house.void(1, by="Floor", reason="Before it began")
    assert games[0].started > "1970" > games[-1].started
    export = export_of(house)
    assert verify(BytesIO(export)).ok
    assert_nothing_lost(db, {game.game: game.rounds[0].report for game in games})


def test_audits_and_exports_run_beside_a_writer(db, house, start_writer):
    writer, sizes = start_writer(db, voiding=True), set()
    writer.wait_for(1)
    while len(sizes) < 5:
        verdict = house.audit(checkpoint=house.checkpoint())
        assert places(verdict) == []
        sizes.add(verdict.size)
        writer.wait_for(1)
    export = export_of(house)
    writer.kill()
    assert verify(BytesIO(export)).ok
    assert_nothing_lost(db, writer.acknowledged, in_doubt=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_game_voided_in_the_middle_of_an_audit_raises_no_alarm(house, monkeypatch, jobs):
    house.new_games(2100)

    def void_before_any_game_is_checked(*arguments):
        for game in (1, 2100):  # A worker, if there is one, gets the first.
            house.void(game, by="Floor", reason="Misdeal")
        return shared_out(*arguments)

    monkeypatch.setattr(auditing, "shared_out", void_before_any_game_is_checked)
    verdict = house.audit(jobs=jobs)
    assert house.game(2100).status == "voided"
    assert (places(verdict), verdict.size, verdict.voided_games) == ([], 2100, 0)


def test_a_house_rides_out_a_restart_between_two_games_without_a_word(own_postgres, caplog):
    with House(own_postgres.new_database()) as house:
        house.new_game()
        own_postgres.stop()
        own_postgres.start()
        assert (house.new_game().game, caplog.messages) == (2, [])
