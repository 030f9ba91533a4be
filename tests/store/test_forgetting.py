"""`forget` erases a name from the rows and the files, and everything else still holds."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.needs import FIXTURES
from tests.support.outcomes import export_of
from tests.support.plays import PlayTable
from tests.support.release import RECORDED
from tests.support.sql import is_postgres, sql
from tests.support.tables import answer
from threecard import BadInput, Erasure, House, NotFound, Unavailable, verify
from threecard.cli.main import threecard
from threecard.store import backend

NAME = "Wilhelmina Quist"
# The first player of each game is dealt three aces, and the second nothing.
ACES = "AS 2C AH 3D AD 7H"


def traces(db, word=b"helmina"):
    if is_postgres(db):
        sql(db, "CHECKPOINT")
        files = """
            SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
            WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')
        """
        content = b"".join(file for (file,) in sql(db, files))
    else:
        # Reading them in this process would drop its locks.
        content = subprocess.run(["cat", *Path().glob("store.db*")], capture_output=True).stdout
    return content.lower().count(word)


def first_releases_export():
    """Five games of format 1. Ann sits in the second and the fifth, and Floor voided the third."""
    lines = (RECORDED / "9364c80" / "sqlite" / "commands.jsonl").read_text().splitlines()
    return next(text for command, text in map(json.loads, lines) if command == ["export"]).encode()


def showdown(house, *players):
    return house.new_game(play="showdown", players=players, deck=ACES).game


def board(house, **narrowing):
    """By name, and for a seat that is counted apart, by name and game."""
    return {
        (each.player, each.game) if each.game else each.player: (each.wins, each.losses)
        for each in house.scoreboard(**narrowing)
    }


@pytest.fixture
def on_sqlite():
    with House("store.db") as house:
        yield house


def test_no_byte_of_the_name_is_left_and_every_proof_holds(db, house):
    showdown(house, NAME, "Bob")
    showdown(house, "Bob", "WILHELMINA  QUIST")
    house.void(showdown(house, NAME, "Bob"), by="wilhelminaquist", reason="Misdeal")
    house.void(showdown(house, "Cy", "Bob"), by="Floor", reason=f"{NAME}'s complaint")
    house.new_game(play="showdown", deck=ACES)
    house.new_games(300, play="brag", players=["Di", NAME])
    checkpoint, receipt, before = house.checkpoint(), house.receipt(1), board(house, play="brag")
    assert traces(db) > 600

    assert house.forget(NAME) == Erasure(
        spellings=["WILHELMINA  QUIST", NAME, "wilhelminaquist"],
        games=[1, 2, 3, *range(6, 306)],
        reasons=[4],
        kept_for_good=[],
        similar=[],
    )
    assert traces(db) == 0 < traces(db, b"misdeal")
    assert [house.game(n).names for n in (1, 2)] == [["Player 1", "Bob"], ["Bob", "Player 2"]]
    voids = [house.game(n).void for n in (3, 4)]
    assert [(v.by, v.reason) for v in voids] == [("(erased)", "Misdeal"), ("Floor", "(erased)")]
    assert house.games(player=NAME) == []
    after = board(house)
    assert {who: after[who] for who in after if type(who) is str or who[1] < 6} == {
        ("Player 1", 1): (1, 0),
        ("Player 2", 2): (0, 1),
        "Player 1": (1, 0),
        "Player 2": (0, 1),
        "Bob": (1, 1),
        "Di": before["Di"],
    }
    apart = [after["Player 2", game] for game in range(6, 306)]
    assert tuple(map(sum, zip(*apart, strict=True))) == before[NAME]
    assert house.audit(checkpoint=[checkpoint, receipt]).findings == []
    export = export_of(house)
    assert b"helmina" not in export.lower()
    assert verify(export, checkpoint=checkpoint).ok
    assert sql(db, "SELECT number, texts FROM text_erasures") == [(1, 305)]

    assert house.forget(NAME) == Erasure([], [], [], [], [])
    house.forget("Bob")
    assert sql(db, "SELECT number, texts FROM text_erasures ORDER BY 1") == [(1, 305), (2, 4)]


def test_a_dealt_game_gives_up_its_names_and_its_voids_texts(db, house):
    house.new_game(players=[NAME, "Bob"], deck=ACES)
    house.new_games(3, players=["Bob", NAME], deck=ACES)
    house.void(2, by=NAME, reason=f"{NAME} asked")
    assert b"helmina" not in repr(sql(db, "SELECT * FROM events")).encode()
    assert house.forget(NAME) == Erasure([NAME], [1, 2, 3, 4], [2], [], [])
    assert traces(db) == 0
    assert [game.names for game in house.games(before=3)] == [
        ["Bob", "Player 2"],
        ["Player 1", "Bob"],
    ]
    assert (
        board(house)
        == board(house, since="2001-01-01")
        == {
            "Bob": (2, 1),
            ("Player 1", 1): (1, 0),
            ("Player 2", 3): (0, 1),
            ("Player 2", 4): (0, 1),
        }
    )
    assert house.audit().findings == []


def test_games_of_format_1_keep_it_and_are_listed(house):
    house.import_log(first_releases_export())
    house.new_game(players=["Ann", "Bob"], deck=ACES)
    house.void(1, by="Floor", reason="Ann asked")
    before = board(house)["Ann"]
    assert house.forget("Ann") == Erasure(["Ann"], [6], [], [1, 2, 5], [])
    assert house.forget("floor").kept_for_good == [1, 3]
    assert board(house)["Ann"] == (before[0] - 1, before[1])
    assert house.audit().findings == []


def test_other_peoples_names_are_left_and_those_like_it_are_named(on_sqlite):
    like = ["Ann Lee", "Ánn", "Аnn"]  # The last begins with a Cyrillic letter.
    for name in ["Ann", "a\u200bnn", "Ａｎｎ", *like, "Joanna"]:
        showdown(on_sqlite, name, "Bob")
    erasure = on_sqlite.forget(" ann ")
    assert (erasure.games, erasure.similar) == ([1, 2, 3], like)
    assert set(board(on_sqlite)) == {*(("Player 1", n) for n in (1, 2, 3)), "Bob", "Joanna", *like}


@pytest.mark.parametrize(
    ("name", "mentions", "others"),
    [
        ("Ann", ["ANN's deal", "(ann)", "Ann"], ["It cannot stand", "Anne left", "Ann2 left"]),
        ("Ina", ["Ask Ina."], ["Dealt in a hurry"]),
        ("Jo Ann", ["jo   ann left", "JoAnn left"], ["Jo left", "Ann and Jo"]),
        ("李明", ["李明作弊了"], ["李华作弊了"]),
        ("राम", ["राम ने कहा"], ["रामू ने कहा"]),
        ("a.*", ["Ask a.*"], ["a bad deal"]),
    ],
)
def test_a_reason_goes_if_it_mentions_the_name_as_whole_words(on_sqlite, name, mentions, others):
    for reason in mentions + others:
        on_sqlite.void(showdown(on_sqlite, "Bob", "Cy"), by="Floor", reason=reason)
    assert on_sqlite.forget(name).reasons == list(range(1, len(mentions) + 1))
    left = [on_sqlite.game(n + 1).void.reason for n in range(len(mentions + others))]
    assert left == ["(erased)"] * len(mentions) + others


def test_someone_who_was_called_player_2_is_forgotten_like_anyone(house):
    showdown(house, "Player 2", "Bob")
    showdown(house, "Bob", "Player 2")
    house.new_game(play="showdown", deck=ACES)
    assert house.forget("player 2").games == [1, 2]
    assert board(house) == {
        ("Player 1", 1): (1, 0),
        ("Player 2", 2): (0, 1),
        "Player 1": (1, 0),
        "Player 2": (0, 1),
        "Bob": (1, 1),
    }
    assert house.audit().findings == []


def test_it_goes_from_a_damaged_game_and_a_wrong_scoreboard_too(on_sqlite):
    showdown(on_sqlite, NAME, "Bob")
    sql("store.db", "DROP TRIGGER events_guard_update")
    sql("store.db", "UPDATE events SET data = 'x'")
    sql("store.db", "UPDATE scores SET wins = 9")
    assert on_sqlite.forget(NAME).games == [1]
    assert traces("store.db") == 0


def test_a_second_run_clears_the_files_that_a_reader_held(on_sqlite, monkeypatch):
    showdown(on_sqlite, NAME, "Bob")
    monkeypatch.setattr(backend, "SCRUB_WAIT_SECONDS", 0.1)
    with House("store.db") as other, other._database.reading() as log:
        log.size()
        with pytest.raises(Unavailable, match=r"(?s)a reader.*already been deleted"):
            on_sqlite.forget(NAME)
    assert on_sqlite.game(1).names == ["Player 1", "Bob"] and traces("store.db")
    assert on_sqlite.forget(NAME).games == []
    assert traces("store.db") == 0


def test_an_open_table_of_a_running_server_forgets_and_plays_on(db, house, serve):
    http = serve(db).http
    table = PlayTable(http, "teen-patti", "Bob", NAME, rounds=2)
    table.deal()
    table.run("1 fold")
    table.deal()
    assert NAME in http.get("/api/scoreboard?bots=false").text

    assert house.forget(NAME).games == [table.id]
    assert table.game()["names"] == ["Bob", "Player 2"]
    ended = table.run("2 fold")
    assert (ended["status"], ended["names"]) == ("ended", ["Bob", "Player 2"])
    scores = answer(http.get("/api/scoreboard"))
    assert [(s["player"], s["wins"]) for s in scores] == [("Bob", 1), ("Player 2", 1)]
    paths = [table.path + each for each in ("", "/events", "/replay", "/receipt")]
    for path in [*paths, "/api/games", "/api/scoreboard?bots=false"]:
        assert NAME not in http.get(path).raise_for_status().text
    assert traces(db) == 0
    assert house.audit().findings == []


def test_a_role_that_does_not_own_the_tables_is_refused_and_nothing_changes(postgres):
    with House(db := postgres.new_database()) as owner:
        showdown(owner, NAME, "Bob")
        sql(db, "CREATE ROLE clerk LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk")
        with House(db.replace("postgres@", "clerk@")) as clerk:
            for _ in ("with every right", "as the server's role"):
                for name in (NAME, "Nobody"):
                    with pytest.raises(Unavailable, match=r"^Nothing was erased.*as the owner"):
                        clerk.forget(name)
                assert clerk.forget(NAME, dry_run=True).games == [1]
                sql(db, "REVOKE DELETE ON event_texts FROM clerk")
        assert owner.game(1).names == [NAME, "Bob"]


def test_the_command_says_what_goes_and_what_stays(on_sqlite):
    on_sqlite.import_log(first_releases_export())
    on_sqlite.void(showdown(on_sqlite, "Ann", "Ann Lee"), by="ANN", reason="Ann asked")

    def forget(*flags, name="Ann", code=1):
        result = CliRunner().invoke(threecard, ["forget", name, "--db", "store.db", *flags])
        assert result.exit_code == code, result.output
        return result.output

    assert forget("--dry-run").startswith('Would erase "ANN" and "Ann" from game 6.\n')
    assert forget().splitlines()[:4] == [
        'Erased "ANN" and "Ann" from game 6.',
        "Erased the reason that mentions it, in the void of game 6.",
        "It stays for good in games 2 and 5: games of format 1, which earlier releases wrote, "
        "have their names in the log itself.",
        'Similar, and left alone: "Ann Lee".',
    ]
    assert forget().startswith('Nothing that can be erased holds "Ann".\nIt stays for good')
    assert json.loads(forget("--json"))["kept_for_good"] == [2, 5]
    assert forget(name="Ann Lee", code=0).startswith('Erased "Ann Lee" from game 6.')


def test_a_store_of_the_first_release_is_searched_and_not_migrated():
    with closing(sqlite3.connect("store.db")) as connection:
        connection.executescript((FIXTURES / "stores/threecard_0001/sqlite.sql").read_text())
    [(name,)] = sql("store.db", "SELECT min(name) FROM seats")
    seated = sql("store.db", "SELECT game_id FROM seats WHERE name = ? ORDER BY 1", name)
    with House("store.db") as house:
        assert house.forget(name).kept_for_good == [game for (game,) in seated]
        assert house.scoreboard(since="2001-01-01") == house.scoreboard() != []
    assert sql("store.db", "SELECT * FROM alembic_version") == [("threecard_0001",)]


def test_no_store_is_made_and_a_name_must_be_one(on_sqlite):
    with pytest.raises(NotFound):
        on_sqlite.forget("Ann")
    assert not Path("store.db").exists()
    on_sqlite.void(showdown(on_sqlite, "Ann", "Bob"), by="Floor", reason="Misdeal, again")
    for bad in ("", " ", "x" * 41, None):
        with pytest.raises(BadInput):
            on_sqlite.forget(bad)
    assert on_sqlite.forget("\u200b") == Erasure([], [], [], [], [])
