"""Recorded games of each play. Their chips were worked out here from their cards and actions."""

import pytest

from tests.support.needs import FIXTURES
from tests.support.outcomes import export_of
from tests.support.sql import sql
from threecard import House, project, verify

# For each scored round its hands, its pots and each seat's gain; then the game's winners.
EXPECTED = {
    "showdown": ([("9H 9S 2D / 9C 9D 2H / AS KD 4C", [], [])], [1, 2]),
    "muflis": ([("5C 3D 2H / AS AH AD", [], [])], [1]),
    # Boots and blind bets of 10, then seen raises of 40 and 80, which pass the limit of 100.
    "teen-patti": ([("AS 2H 3D / AC KH QD", [160], [-60, 60])], [2]),
    # The aces go all in for 45 against 40, and threes are the best triple.
    "brag": ([("AS AH AD / 3C 3D 3H", [85], [-45, 45])], [2]),
    # 10 on the ante, 10 on the play, a bonus of 50 and 200 on a Pair Plus of 5.
    "three-card-poker": ([("AH KH QH / 9C 5D 2S / QS 3D 2C", [], [270, -15])], [1]),
    "showdown-table": ([("5H 9S QC / QS 10S 6D", [], [])], [2]),
    # A sideshow and a show; a round called off; a leaving and a timeout that leave the worst hand.
    "teen-patti-table": (
        [
            ("JH 4D 9S / 2D AS QC / 9C 3C 4S / ", [170], [-70, 120, -50, 0]),
            ("AS 6C JS / 2D 6D KS / 10S 6S QH / ", [50], [-10, -10, 20, 0]),
        ],
        [2],
    ),
    # Seat 1's last chip closes the pot at 80, and seat 2 pays 20 for a show.
    "brag-table": ([("QH 6C 9D / 4H 7D 10C / 8H 8D 7H", [80, 20], [-40, -40, 80])], [3]),
    # The dealer does not qualify, so the ante wins 10; the Pair Plus of 5 loses.
    "three-card-poker-table": ([("AH 10D 9S / 4S 7D QH / 4H 8C 10C", [], [5, -15])], [1]),
    # Format 3. A bluff; then, under Muflis, jack high is lower than ace high and a pair.
    "3-sealed": (
        [
            ("AC QS JD / 10C JS 4H / 5C JH KD", [50], [20, -10, -10]),
            ("8S 7C 8H / 7D AC 2C / 10H 4D JS", [90], [-30, -30, 60]),
        ],
        [3],
    ),
    # Seat 2 must pay 20 to see the all-in. Seat 1 then buys 30 chips, and loses a boot.
    "3-all-in": (
        [("4S 7H 10D / 9C 9D 9H", [60], [-30, 30]), ("6C 2S 10D / 4C AH KS", [40], [-10, 10])],
        [2],
    ),
    # The best hand withholds its reveal, and pays its boot to the worst.
    "3-seats": (
        [
            ("9D KC 6C / 4D JH QC / 2H 5S 10H /  / ", [30], [-10, -10, 20, 0, 0]),
            (" /  /  / 8C 6S 8D / AH JD 5H", [20], [0, 0, 0, -10, 10]),
        ],
        [3],
    ),
    # The second round's stakes go back.
    "3-abandoned": ([("4S 7H 10D / 9C 9D 9H", [20], [-10, 10])], []),
    # Both hands of the show are known, though the deck never is.
    "3-undisclosed": ([("4S 7H 10D / 9C 9D 9H", [40], [-30, 30])], []),
    # A fold and a withheld reveal lose every wager, and no one finishes ahead.
    "3-dealer": ([("AH JS QH / 6S 3D 3C / 5H 8C KS", [], [-15, -25])], []),
}
READ_MODELS = ("games", "seats", "game_plays", "seat_results", "scores")
PLAYS = sorted((FIXTURES / "plays").iterdir())
recorded = pytest.mark.parametrize("path", PLAYS, ids=lambda path: path.stem)


def outcome(game):
    rounds = [
        (
            " / ".join(map(" ".join, each.hands + [each.dealer] * bool(each.dealer))),
            [pot.chips for pot in each.pots],
            each.gains,
        )
        for each in game.rounds
    ]
    return rounds, game.winners


def test_no_fixture_has_been_dropped():
    assert {path.stem for path in PLAYS} == set(EXPECTED)


@recorded
def test_a_recorded_play_projects_to_its_outcome(path):
    assert outcome(project(path)) == EXPECTED[path.stem]


@recorded
def test_a_recorded_play_goes_through_a_store_unchanged(house, path):
    assert house.import_log(path).ok
    replay = house.replay(1)
    assert (replay.findings, replay.game) == ([], project(path))
    assert verify(house.receipt(1), key=house.key()).game == replay.game
    assert export_of(house) == path.read_bytes()
    assert house.audit(jobs=1).findings == []


def test_a_table_s_seats_and_scores_are_kept_by_key_and_a_void_takes_them_away(house, db):
    def read_models():
        return [sorted(sql(db, f"SELECT * FROM {table}")) for table in READ_MODELS]

    house.import_log(FIXTURES / "plays/teen-patti-table.jsonl")
    game = house.game(1)
    assert [(seat.name, bool(seat.key), seat.state) for seat in game.seats] == [
        ("Ann", True, "left"),
        ("Bob", True, "sitting-out"),
        ("Cy", True, "waiting"),
        ("dee", False, "sitting-out"),
    ]
    assert (game.called_off, game.chips) == ([2], [920, 1110, 970, 1000])
    scores = [(it.player, it.wins, it.losses, it.chips) for it in house.scoreboard()]
    assert scores == [("Bob", 1, 1, 110), ("Cy", 1, 1, -30), ("Ann", 0, 2, -80)]

    house.new_game(play="three-card-poker", players=["Zoë"], seed=7, rounds=3)
    assert house.void(1, by="Floor", reason="A dispute").status == "voided"
    assert [score.player for score in house.scoreboard()] == ["Zoë"]
    as_written = read_models()
    for table in READ_MODELS:
        sql(db, f"DELETE FROM {table}")
    assert house.rebuild() == 2
    assert read_models() == as_written

    with House("copy.db") as copy:
        verdict = copy.import_log(export_of(house), checkpoint=house.checkpoint(), key=house.key())
        assert (verdict.findings, verdict.voided_games) == ([], 1)
        assert (copy.game(1).void.reason, export_of(copy)) == ("A dispute", export_of(house))
        assert (copy.games(), copy.scoreboard()) == (house.games(), house.scoreboard())
