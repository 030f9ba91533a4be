import os

import loky
import pytest

from threecard import House
from threecard.service import auditing
from threecard.service.workers import shared_out


@pytest.fixture
def pools(monkeypatch):
    """The sizes of the real pools of workers that get started."""
    sizes, real = [], loky.ProcessPoolExecutor
    monkeypatch.setattr(
        loky, "ProcessPoolExecutor", lambda size, **more: sizes.append(size) or real(size, **more)
    )
    return sizes


def test_an_audit_uses_every_core_for_a_large_store_and_no_worker_for_a_small_one(
    pools, monkeypatch
):
    monkeypatch.setattr(loky, "cpu_count", lambda: 3)
    with House("store.db") as house:
        house.new_games(3000)
        alone = house.audit()
        assert (alone.ok, pools) == (True, [])
        monkeypatch.setattr(auditing, "_GAMES_WORTH_WORKERS", 3000)
        monkeypatch.chdir("..")
        assert house.audit() == alone
        assert pools == [2]  # This process is the third.


def test_an_audit_with_workers_leaves_no_file_behind():
    with House("store.db") as house:
        house.new_games(10)
    with House("store.db") as house:
        assert house.audit(jobs=2).ok
    assert os.listdir() == ["store.db"]


def test_shared_work_comes_back_whole_and_in_order():
    with shared_out(range(-300, 0), abs, abs, jobs=2) as results:
        assert list(results) == list(range(300, 0, -1))
