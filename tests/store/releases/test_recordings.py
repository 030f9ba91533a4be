"""What the first release stored still opens, and what it was asked gets the same answers."""

import json
import os
import time
from pathlib import Path

import msgspec
import pytest

from tests.support import release
from tests.support.commands import run
from tests.support.plays import PlayTable
from tests.support.sql import is_postgres, sql
from threecard import House, verify

PROSE = {"checked", "caveats", "detail"}  # For people, and free to be put better.
NEW_EACH_TIME = {"started", "deadline", "token"}


class Recording:
    def __init__(self, db):
        self.db = db
        self._folder = release.RECORDED / ("postgres" if is_postgres(db) else "sqlite")
        release.restore(db, (self._folder / "store.sql").read_text())
        release.write_signing_key(Path(os.environ["THREECARD_KEY"]))
        self.printed = {" ".join(command): text for command, text in self.pairs("commands")}

    def pairs(self, name):
        return map(json.loads, (self._folder / f"{name}.jsonl").read_text().splitlines())

    def revision(self):
        return sql(self.db, "SELECT version_num FROM alembic_version")[0][0]


@pytest.fixture(params=["sqlite", "postgres"])
def old(request):
    """The released store, restored on the database on which it was recorded."""
    if request.param == "sqlite":
        return Recording("old.db")
    return Recording(request.getfixturevalue("postgres").new_database())


def as_released(now, then, free):
    """`now` without the keys that have been added since. A `free` key keeps only its type."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {
            key: value
            if key in free and type(now[key]) is type(value)
            else as_released(now[key], value, free)
            for key, value in then.items()
            if key in now
        }
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_released(*pair, free) for pair in zip(now, then, strict=True)]
    return now


def test_only_added_keys_are_forgiven():
    then = {"a": [{"b": 1}], "detail": "Then."}
    assert as_released({"a": [{"b": 1, "c": 2}], "detail": "Now."}, then, PROSE) == then
    for change in ({"a": [{}]}, {"a": [{"b": 2}]}, {"a": [{"b": 1}] * 2}, {"detail": None}):
        assert as_released(then | change, then, PROSE) != then


def test_the_reading_commands_print_the_same_and_leave_the_store_as_it_is(request, old):
    postgres = is_postgres(old.db) and request.getfixturevalue("postgres")

    def content():
        return release.dump(old.db, postgres) if postgres else Path(old.db).read_bytes()

    before = content()
    for command in ["audit --json"] if postgres else ["audit --json", "replay 5 --json"]:
        now, then = run(*command.split(), "--db", old.db).json, json.loads(old.printed[command])
        assert as_released(now, then, PROSE) == then, command
    with House(old.db) as house:
        house.export("export.jsonl")
        assert Path("export.jsonl").read_text() == old.printed["export"]
        assert house.checkpoint() == old.printed["checkpoint"]
        assert house.key() == old.printed["key"].strip()
        assert house.receipt(5).decode() == old.printed["receipt 5"]
        for game in range(1, 6):
            then = json.loads(old.printed[f"replay {game} --json"])
            now = json.loads(json.dumps(house.replay(game).as_json()))
            assert as_released(now, then, PROSE) == then
        listed = {"games --json": house.games(), "scoreboard --json": house.scoreboard()}
        for command, now in listed.items():
            then = json.loads(old.printed[command])
            assert as_released(json.loads(msgspec.json.encode(now)), then, PROSE) == then
        house.stats()
    assert (content(), old.revision()) == (before, "threecard_0001")


def test_writing_migrates_the_store_and_its_files_still_vouch_for_it(old, tmp_path):
    anchors = {"checkpoint": old.printed["checkpoint"], "key": old.printed["key"].strip()}
    with House(old.db) as house:
        assert house.new_game(play="brag", players=["Ann", "Bob"]).game == 6
        verdict = house.audit(jobs=1, **anchors)
    assert (verdict.findings, verdict.games, verdict.open_tables) == ([], 6, 2)
    assert old.revision() != "threecard_0001"

    export, receipt = (old.printed[name].encode() for name in ("export", "receipt 5"))
    assert verify(receipt, **anchors).game.waiting_for == [2]
    with House(tmp_path / "imported.db") as house:
        assert house.import_log(export, **anchors).signature_checked
        assert house.audit(jobs=1, **anchors).findings == []


def test_recorded_requests_get_the_same_answers_and_the_open_table_is_played_out(old, serve):
    # An answer is kept for a day, so make it as if the server were upgraded today.
    sql(old.db, "UPDATE answers SET created_at = ?", time.time_ns() // 1_000_000)
    http = serve(old.db, *release.FLAGS).http
    for phase, free in (("before", PROSE), ("after", PROSE | NEW_EACH_TIME)):
        for request, then in old.pairs(phase):
            now = release.exchange(http, request)
            if request["url"] == "/api/rules":
                del now["body"][len(then["body"]) :]  # Presets may be added.
            assert as_released(now, then, free) == then, request

    assert PlayTable(http, "brag", "Ann", "Bob").deal()["phase"] == "act"
    with House(old.db) as house:
        assert len(house.game(5).rounds) == 2
        assert house.audit(jobs=1, checkpoint=old.printed["checkpoint"]).findings == []
