"""What each release stored opens whole: its stores, exports, receipts, checkpoints and keys."""

import json
import os
from pathlib import Path

import pytest

from tests.support import release
from tests.support.needs import FIXTURES
from tests.support.outcomes import export_of
from tests.support.sql import is_postgres, sql
from tests.support.tables import answer, eventually
from threecard import House, project, verify

DATABASES = ["sqlite", "postgres"]


def restored(request, dump):
    is_sqlite = "sqlite" in (dump.stem, dump.parent.name)
    db = "old.db" if is_sqlite else request.getfixturevalue("postgres").new_database()
    release.restore(db, dump.read_text())
    return db


class Recording:
    def __init__(self, request, folder):
        self.db = restored(request, folder / "store.sql")
        release.write_signing_key(Path(os.environ["THREECARD_KEY"]))
        pairs = map(json.loads, (folder / "commands.jsonl").read_text().splitlines())
        self.printed = {" ".join(command): text for command, text in pairs}
        self.anchors = {name: self.printed[name].lstrip() for name in ("checkpoint", "key")}
        self.games = json.loads(self.printed["games --json"])
        self.open = [game["game"] for game in self.games if game["status"] == "open"]

    def is_listed_by(self, house):
        """Its games, and its scoreboard with and without a date."""
        listed = [(g.game, g.status, g.names, g.wins) for g in house.games()]
        assert listed == [(g["game"], g["status"], g["names"], g["wins"]) for g in self.games]
        assert house.scoreboard() == house.scoreboard(since="2001-01-01")
        scores = [(s.player, s.wins, s.ties, s.losses, s.chips, s.key) for s in house.scoreboard()]
        then = json.loads(self.printed["scoreboard --json"])
        return scores == [
            tuple((s | {"chips": s.get("chips", 0), "key": s.get("key")}).values()) for s in then
        ]


@pytest.fixture(params=sorted(release.RECORDED.glob("*/*")), ids=lambda p: "-".join(p.parts[-2:]))
def old(request):
    return Recording(request, request.param)


def test_reading_gives_all_of_it_and_changes_nothing(request, old):
    postgres = is_postgres(old.db) and request.getfixturevalue("postgres")
    before = release.dump(old.db, postgres)
    with House(old.db) as house:
        verdict = house.audit(**old.anchors)
        assert (verdict.findings, verdict.open_tables) == ([], len(old.open))
        assert verdict.signature_checked and old.is_listed_by(house)
        assert export_of(house).decode() == old.printed["export"]
        assert all(house.replay(game["game"]).ok for game in old.games)
        assert house.key() == old.printed["key"].strip()
        assert house.receipt(5).decode() == old.printed["receipt 5"]
    assert release.dump(old.db, postgres) == before


def test_migrating_needs_no_other_step_and_its_files_still_vouch_for_it(old, tmp_path):
    export, receipt = (old.printed[name].encode() for name in ("export", "receipt 5"))
    with House(old.db) as house:
        assert house.upgrade() and old.is_listed_by(house)
        assert sql(old.db, "SELECT * FROM stale_read_models") == []
        assert house.new_game(play="brag", players=["Ann", "Bob"]).game == len(old.games) + 1
        assert house.audit(**old.anchors).findings == []
        assert verify(receipt, **old.anchors).game == house.game(5) == project(export, 5)
    with House(tmp_path / "imported.db") as house:
        assert house.import_log(export, **old.anchors).signature_checked
        assert house.audit(**old.anchors).findings == [] and old.is_listed_by(house)


def test_a_server_ends_its_open_tables_with_their_scored_rounds_standing(old, serve):
    http = serve(old.db).http
    eventually(lambda: answer(http.get("/api/games?status=open&play=any")) == [])
    with House(old.db) as house:
        for game in old.games:
            assert len(house.game(game["game"]).rounds) >= game["rounds_played"]
        verdict = house.audit(**old.anchors)
    assert (verdict.findings, verdict.open_tables) == ([], 0)


@pytest.mark.parametrize("folder", sorted((FIXTURES / "stores").iterdir()), ids=lambda p: p.name)
@pytest.mark.parametrize("kind", DATABASES)
def test_a_store_of_each_schema_with_every_kind_of_game_opens_whole(request, folder, kind):
    anchors = {"checkpoint": folder / "checkpoint.txt", "key": folder / "key.txt"}
    filters = [{}, {"bots": False}, {"chosen": False}, {"play": "none"}, {"play": "teen-patti"}]
    with House(restored(request, folder / f"{kind}.sql")) as house:
        last = house.games(limit=1)[0].game
        from_events = [house.scoreboard(**each) for each in filters]
        house.upgrade()
        assert [house.scoreboard(**each) for each in filters] == from_events
        assert house.new_game().game == last + 1
        verdict = house.audit(**anchors)
    assert (verdict.findings, verdict.games, verdict.signature_checked) == ([], last + 1, True)
    assert verify(folder / "receipt.jsonl", **anchors).ok
