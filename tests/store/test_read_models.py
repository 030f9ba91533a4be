import pytest

from tests.support.sql import sql
from threecard import BadInput, CheckFailed, Conflict, House, NotFound
from threecard.house import clock
from threecard.store.schema import READ_MODELS

FIRST_WINS, SECOND_WINS = "9C QH 9S 4D 2H 4C", "QH 9C 4D 9S 4C 2H"
SPLIT = "9H 9C AS 9S 9D KD 2D 2H 4C"
DAY, JANUARY_31 = 86_400_000, 1_769_817_600_000
HOSTILE = "x'); DROP TABLE games;--%s"


@pytest.fixture
def played(house, monkeypatch):
    """Five games, a day apart from 31 January 2026."""
    games = [
        (FIRST_WINS, ["Ann", "Bob"]),
        (SPLIT, ["Ann", "Bob", "Cy"]),
        (SECOND_WINS, 2),
        (FIRST_WINS, ["Cy", "Ann"]),
        (FIRST_WINS, [HOSTILE, "Zoë"]),
    ]
    for day, (deck, players) in enumerate(games):
        monkeypatch.setattr(clock, "now", lambda day=day: JANUARY_31 + day * DAY + 1000)
        house.new_game(deck=deck, players=players)
    return house


def scores(house):
    return {each.player: (each.wins, each.ties, each.losses) for each in house.scoreboard()}


def test_the_scoreboard_counts_rounds_won_tied_and_lost_by_name(played):
    assert scores(played) == {
        "Ann": (1, 1, 1),
        "Bob": (0, 1, 1),
        "Cy": (1, 0, 1),
        "Player 1": (0, 0, 1),
        "Player 2": (1, 0, 0),
        HOSTILE: (1, 0, 0),
        "Zoë": (0, 0, 1),
    }
    assert [each.player for each in played.scoreboard(limit=2)] == ["Ann", "Cy"]


def test_a_void_is_appended_and_takes_the_game_off_the_scoreboard(played, db):
    before = sql(db, "SELECT * FROM events ORDER BY game_id, seq")
    played.void(2, by="Floor", reason="Misdeal")
    game = played.void(5, by=" Floor ", reason="Wrong table")
    assert (game.status, game.void.by, game.void.reason) == ("voided", "Floor", "Wrong table")
    assert sql(db, "SELECT * FROM events WHERE type <> 'GameVoided' ORDER BY 1, 2") == before
    assert scores(played) == {
        "Ann": (1, 0, 1),
        "Bob": (0, 0, 1),
        "Cy": (1, 0, 0),
        "Player 1": (0, 0, 1),
        "Player 2": (1, 0, 0),
    }
    assert [each.game for each in played.games(status="voided")] == [5, 2]
    assert played.audit().ok


def test_a_void_needs_a_game_a_reason_and_to_be_the_first(played):
    played.void(1, by="Floor", reason="Misdeal")
    for error, game, reason in (
        (Conflict, 1, "Again"),
        (NotFound, 6, "No such game"),
        (NotFound, 10**30, "No such game"),
        (BadInput, "2", "The id is text"),
        (BadInput, 2, " "),
        (BadInput, 2, "x" * 501),
        (BadInput, 2, "two\nlines"),
    ):
        with pytest.raises(error):
            played.void(game, by="Floor", reason=reason)
    assert played.audit().voided_games == 1


def test_a_rebuild_reproduces_the_read_models_exactly(played, db):
    played.new_games(20, players=["Ann", "Dee", "Eve"], rounds=9)
    played.void(5, by="Floor", reason="Misdeal")

    def read_models():
        return [sorted(sql(db, f"SELECT * FROM {table.name}")) for table in READ_MODELS]

    before = read_models()
    sql(db, "UPDATE scores SET wins = 99")
    sql(db, "DELETE FROM seats")
    sql(db, "UPDATE games SET winners = '3'")
    assert {each.problem for each in played.audit().findings} == {"read-model"}
    assert played.rebuild() == 25
    assert read_models() == before


def test_a_dropped_read_model_is_got_back_in_the_way_that_the_error_gives(played, db):
    before = scores(played)
    sql(db, "DROP TABLE scores")
    with pytest.raises(CheckFailed, match=r"lost a table .*scores.*export.*import"):
        played.rebuild()
    played.export("log.jsonl")
    with House("new.db") as new:
        assert new.import_log("log.jsonl").ok
        assert scores(new) == before


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({}, [5, 4, 3, 2, 1]),
        ({"limit": 2, "before": 4}, [3, 2]),
        ({"player": "Ann"}, [4, 2, 1]),
        ({"player": "Ann", "before": 4, "limit": 1}, [2]),
        ({"player": " Zoe\u0308"}, [5]),
        ({"player": HOSTILE}, [5]),
        ({"player": "Player 2"}, [3]),
        ({"player": "A%"}, []),
        ({"since": "2026-02-02"}, [5, 4, 3]),
        ({"until": "2026-02-01"}, [2, 1]),
        ({"since": "2026-02-01", "until": "3 Feb 2026", "player": "Cy"}, [4, 2]),
        ({"since": "2026-02-01 00:00:02", "before": 5}, [4, 3]),
        ({"since": "2026-02-02", "before": 999}, [5, 4, 3]),
    ],
    ids=str,
)
def test_a_disputed_game_can_be_found(played, filters, found):
    assert [each.game for each in played.games(**filters)] == found


def test_marking_the_read_models_as_stale_hides_no_edit(played, db):
    sql(db, "UPDATE seat_results SET wins = 9")
    sql(db, "INSERT INTO stale_read_models VALUES ('threecard_0003')")
    assert {each.problem for each in played.audit().findings} == {"read-model"}
