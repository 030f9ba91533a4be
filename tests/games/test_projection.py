"""Recorded games, projected and compared with hands and results written out here."""

import json
import subprocess
import sys

import pytest

from tests.support.needs import FIXTURES, VECTORS
from threecard import BadInput, CheckFailed, NotFound, project, verify

# For each round: the hands, their categories and the winners. The seeded hands are dealt from
# vectors/format-1.json, and those of seed 6 from CPython's own shuffle.
HIGH, TRIPLE = "high card", "three of a kind"
SEED_7 = ("6D 7H 3S / 2S QC KC", [HIGH, HIGH], [2])
EXPECTED = {
    "seed-7": [SEED_7],
    "3-seed-7": [SEED_7],
    "3-muflis-named": [("5C 3D 2H / AS AH AD", [HIGH, TRIPLE], [1])],
    "3-ak47": [("AS 4D 9C / QH QS JD", [TRIPLE, "pair"], [1])],
    "secret-seed": [("KC 8C 3H / 5H JH 9C", [HIGH, HIGH], [1])],
    "named-players": [("9C 9S 2H / QH 4D 4C", ["pair", "pair"], [1])],
    "draw": [("KS 8D 3C / KH 8C 3S", [HIGH, HIGH], [1, 2])],
    "flush": [("2H 5H 9H / AS AD KC", ["flush", "pair"], [1])],
    "three-card-poker": [("AS 2D 3C / KH KD 9S", ["straight", "pair"], [1])],
    "teen-patti": [("AS 2H 3D / AC KH QD", ["straight", "straight"], [2])],
    "brag": [("AS AH AD / 3C 3D 3H", [TRIPLE, TRIPLE], [2])],
    "split": [("9H 9S 2D / 9C 9D 2H / AS KD 4C", ["pair", "pair", HIGH], [1, 2])],
    "seven-cards": [("4H 8S AH 7C 3C 9H 6C / AC 4S 9C QH QS 2C JH", [HIGH, "pair"], [2])],
    "two-decks": [("7H 7H 7S / 7C 7C 2C", [TRIPLE, "flush"], [1])],
    "joker": [("JK 5C 6D / AS AD KC", ["straight", "pair"], [1])],
    "wild-twos": [("2C 9D KH / QS QH AD", ["pair", "pair"], [1])],
    "ace-low": [("AS AD KC / 2H 2D 3C", ["pair", "pair"], [2])],
    "rounds": [
        SEED_7,
        ("2C 3D 5D / 8D KS 10C", [HIGH, HIGH], [2]),
        ("AH 9H KD / 7S 8S 5H", [HIGH, HIGH], [1]),
    ],
    "reshuffle": [("3H 6C AH / 6S 2S 3S", [HIGH, HIGH], [1]), SEED_7],
    "table": [
        ("AD 10S AH / KS 7S 10D", ["pair", HIGH], [1]),
        ("7S 10H 8D / 9S 4S 4D", [HIGH, "pair"], [2]),
    ],
}
FINDINGS = {
    "better-card": (7, "wrong-card", '"7S"', '"3S"'),
    "other-seed": (3, "wrong-card", '"6D"', "expected CardDealt"),
    "other-winner": (9, "wrong-result", "won by player 1", "won by player 2"),
    "other-report": (9, "wrong-report", "player 1 wins", "P1 <- 6D"),
    "other-total": (10, "wrong-result", "[5,1]", "[0,1]"),
    "unknown-type": (4, "malformed-event", "CardBurned", "expected CardDealt"),
    "absurd-players": (1, "illegal-event", "1000000000000000", "2 to 100"),
    "second-shuffle": (5, "illegal-event", "DeckShuffled", "expected CardDealt"),
    "no-ending": (10, "game-incomplete", "stop here", "expected GameEnded"),
}


def recorded(folder):
    return pytest.mark.parametrize(
        "path", sorted((FIXTURES / folder).iterdir()), ids=lambda p: p.stem
    )


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def events_of(path):
    return [line for line in lines_of(path) if "type" in line]


def test_no_fixture_has_been_dropped():
    assert {path.stem for path in (FIXTURES / "games").iterdir()} == set(EXPECTED)
    assert {path.stem for path in (FIXTURES / "forged").iterdir()} == set(FINDINGS)


@recorded("games")
def test_a_recorded_game_projects_to_its_hands_and_results_and_verifies(path):
    game, expected = project(path), EXPECTED[path.stem]
    rounds = [(" / ".join(map(" ".join, r.hands)), r.categories, r.winners) for r in game.rounds]
    assert (game.status, rounds) == ("ended", expected)
    seats = range(1, game.players + 1)
    assert game.wins == [sum(seat in winners for *_, winners in expected) for seat in seats]
    assert verify(path).findings == []


@recorded("games")
def test_a_recorded_game_goes_through_a_store_unchanged(house, path, tmp_path):
    assert house.import_log(path).ok
    assert house.replay(1).game == project(path)
    assert house.audit().findings == []
    house.export("again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == path.read_bytes()


@recorded("forged")
def test_a_forgery_with_every_hash_mended_fails_at_its_first_bad_event(path):
    seq, problem, stored, expected = FINDINGS[path.stem]
    verdict = verify(path)
    (finding,) = verdict.findings
    assert (verdict.ok, finding.game, finding.seq, finding.problem) == (False, 1, seq, problem)
    assert finding.message.index(stored) < finding.message.rindex(expected)


def test_the_winner_comes_from_the_cards_and_not_from_the_stored_result():
    game = project(FIXTURES / "forged" / "other-winner.jsonl")
    assert (game.rounds[0].winners, game.wins, game.winners) == ([2], [0, 1], [2])


SEVEN = FIXTURES / "games" / "seed-7.jsonl"
TABLE = FIXTURES / "plays" / "teen-patti-table.jsonl"


def test_every_sort_of_source_gives_the_game_that_the_store_has(house, tmp_path):
    house.new_game(seed=7)
    house.new_game(play="brag", players=["Ann", "Bob"], rounds=3)
    house.export("all.jsonl")
    for number in (1, 2):
        receipt = house.receipt(number)
        sources = [
            receipt,
            receipt.decode().splitlines(),
            list(map(json.loads, receipt.splitlines())),
        ]
        assert [project(each) for each in sources] == [house.game(number)] * 3
        assert project("all.jsonl", number) == project(tmp_path / "all.jsonl", number)
        assert project("all.jsonl", number) == house.game(number)
    assert project(house.events(1)) == house.game(1)
    # Names are not in the events, which hold their hashes.
    assert project(house.events(2)).names == ["Player 1", "Player 2"]


def test_up_to_gives_the_game_as_it_stood():
    stood = [project(SEVEN, up_to=seq) for seq in (8, 9, 10)]
    assert [(game.status, game.wins, game.winners) for game in stood] == [
        ("open", [0, 0], []),
        ("open", [0, 1], []),
        ("ended", [0, 1], [2]),
    ]


@pytest.mark.parametrize(
    "path", [SEVEN, *sorted((FIXTURES / "plays").iterdir())], ids=lambda p: p.stem
)
def test_up_to_shows_nothing_of_later_events_even_within_an_append(path):
    lines = lines_of(path)
    events = [line for line in lines if "type" in line]
    for seq, event in enumerate(events, 1):
        game, so_far = project(events, up_to=seq), [each["type"] for each in events[:seq]]
        assert (game.seq, game.head) == (seq, event["hash"])
        assert len(game.rounds) - game.sealed == so_far.count("RoundScored")
        assert len(game.rounds) == max(map(so_far.count, ("RoundScored", "RoundSettled")))
        assert len(game.seats) == so_far.count("PlayerJoined")
        assert (game.status == "open") == {"GameEnded", "GameAbandoned"}.isdisjoint(so_far)
        assert game == project(events[:seq])


@pytest.mark.parametrize(
    ("source", "options", "error", "cause"),
    [
        (VECTORS / "three-games.jsonl", {}, BadInput, "several games. Choose one with game_id"),
        (VECTORS / "three-games.jsonl", {"game_id": 4}, NotFound, "no game 4"),
        (SEVEN, {"game_id": "1"}, BadInput, "game_id must be a whole number"),
        (SEVEN, {"up_to": 11}, BadInput, "up_to must be a whole number from 1 to 10"),
        (SEVEN, {"up_to": 0}, BadInput, "up_to must be"),
        ("nowhere.jsonl", {}, BadInput, "nowhere.jsonl cannot be read"),
        (b"hello", {}, BadInput, "not a threecard export or receipt"),
        (b"".join(SEVEN.read_bytes().splitlines(True)[:5]), {}, BadInput, "incomplete"),
        ([], {}, NotFound, "no events"),
        (7, {}, BadInput, "a path, bytes or a list of event lines"),
        ([{"type": "CardDealt", "data": {}}], {}, BadInput, "Line 1 cannot be read"),
        (events_of(SEVEN)[1:], {}, CheckFailed, "has event 2, where event 1 is due"),
        (events_of(SEVEN)[::-1], {}, CheckFailed, "has event 10, where event 1 is due"),
        (FIXTURES / "forged/unknown-type.jsonl", {}, CheckFailed, "after event 3. .CardBurned"),
        (FIXTURES / "forged/absurd-players.jsonl", {}, CheckFailed, "first event .* 2 to 100"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_projected_is_refused_with_its_cause(source, options, error, cause):
    with pytest.raises(error, match=cause):
        project(source, **options)


def test_a_tables_event_that_does_not_follow_is_named():
    events = events_of(TABLE)
    card = next(each for each in events if each["type"] == "CardDealt")
    card["data"]["card"] = "JK"
    with pytest.raises(CheckFailed, match=f"after event {card['seq'] - 1}\\."):
        project(events)


def test_the_projector_loads_no_database_or_web_library():
    program = f"import sys, threecard; threecard.project({str(TABLE)!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"sqlalchemy", "sqlite3", "alembic", "psycopg", "click", "starlette", "httpx"}
    assert "threecard.games.projector" in loaded and not heavy.intersection(loaded)
