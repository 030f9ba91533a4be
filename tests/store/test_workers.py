import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from tests.support.commands import THREECARD, run
from tests.support.sql import sql
from threecard import House, Unavailable
from threecard.house import auditing, process_pool
from threecard.house.process_pool import shared_out, usable_cores


@pytest.fixture
def workers(monkeypatch):
    """The real workers that get started."""
    started, real = [], process_pool.Subprocess.__init__
    monkeypatch.setattr(
        process_pool.Subprocess,
        "__init__",
        lambda self, work: started.append(self) or real(self, work),
    )
    return started


def test_an_audit_uses_every_core_for_a_large_store_and_no_worker_for_a_small_one(
    workers, monkeypatch
):
    monkeypatch.setattr(auditing, "usable_cores", lambda: 3)
    with House("store.db") as house:
        house.new_games(3000)
        alone = house.audit()
        assert (alone.ok, workers) == (True, [])
        monkeypatch.setattr(auditing, "_EVENTS_WORTH_WORKERS", 20_000)
        monkeypatch.chdir("..")
        assert house.audit() == alone
        assert len(workers) == 2  # This process is the third.


@pytest.mark.parametrize(
    ("quota", "cores"), [("max 100000", 64), ("150000 100000", 2), ("20000 100000", 1), (None, 64)]
)
def test_a_containers_quota_bounds_the_cores(monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(process_pool, "_CPU_QUOTA", file := Path("cpu.max"))
    if quota:
        file.write_text(f"{quota}\n")
    assert usable_cores() == cores


def test_an_audit_with_workers_leaves_no_file_behind():
    with House("store.db") as house:
        house.new_games(10)
    with House("store.db") as house:
        assert house.audit(jobs=2).ok
    assert sorted(os.listdir()) == ["keys", "store.db"]


def test_workers_run_no_code_from_the_working_folder():
    with House() as house:
        house.new_games(10)
    for module in ("random", "pickle", "threecard", "sitecustomize"):
        Path(f"{module}.py").write_text("open('ran', 'w')")
    assert run("audit", "--jobs", 2, "--json").json["games"] == 10
    assert not Path("ran").exists()


def test_workers_run_the_same_copy_of_threecard_as_their_parent():
    shutil.copytree(Path(process_pool.__file__).parents[1], "threecard")
    Path("threecard/only_here.py").write_text("def double(number): return 2 * number")
    script = (
        "from threecard.only_here import double\n"
        "from threecard.house.process_pool import shared_out\n"
        "with shared_out([1, 2], double, double, 2) as results: print(*results)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 4\n"


@pytest.mark.parametrize("jobs", [2, 3])
def test_shared_work_comes_back_whole_and_in_order(jobs):
    with shared_out(range(-300, 0), abs, abs, jobs) as results:
        assert list(results) == list(range(300, 0, -1))


def test_a_workers_error_or_its_death_reaches_the_caller():
    with shared_out(["x", "1"], int, int, 2) as results, pytest.raises(ValueError, match="'x'"):
        list(results)
    with shared_out([9, 9], int, os._exit, 2) as results, pytest.raises(Unavailable):
        list(results)


def test_audits_that_hold_every_connection_of_a_house_need_no_more(house, monkeypatch):
    house.new_game()
    all_at_work = Barrier(16, timeout=20)

    def share_out_together(*arguments):
        all_at_work.wait()
        return shared_out(*arguments)

    monkeypatch.setattr(auditing, "shared_out", share_out_together)
    with ThreadPoolExecutor(16) as pool:
        audits = [pool.submit(house.audit) for _ in range(16)]
    assert all(each.result().ok for each in audits)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_no_worker_outlives_a_command_that_is_killed(number):
    with House() as house:
        house.new_game()
        command = [THREECARD, "new-game", "--count", "100000000"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        while house.games(limit=1)[0].game == 1 and process.poll() is None:
            time.sleep(0.01)
    process.send_signal(number)
    # Workers share stderr, so it ends only when the last of them has gone.
    _, said = process.communicate(timeout=20)
    ((last,),) = sql("threecard.db", "SELECT max(game_id) FROM events")
    told = f"Error: Interrupted. Stored before that: {last - 1:,} games, from 2 to {last}.\n"
    assert said == (told if number == signal.SIGTERM else "")
