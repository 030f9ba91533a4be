"""Recorded games, projected and compared with hands and results written out here."""

import pytest

from tests.support.needs import FIXTURES
from threecard import verify
from threecard.games.projector import project
from threecard.ledger.files import EventLine, event_row, read_line

# For each round: the hands, their categories and the winners. The seeded hands are dealt from
# vectors/format-1.json, and those of seed 6 from CPython's own shuffle.
HIGH, TRIPLE = "high card", "three of a kind"
SEED_7 = ("6D 7H 3S / 2S QC KC", [HIGH, HIGH], [2])
EXPECTED = {
    "seed-7": [SEED_7],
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


def projected(path):
    lines = map(read_line, path.read_text(encoding="utf-8").splitlines())
    rows = [event_row(line) for line in lines if isinstance(line, EventLine)]
    game = project(rows)
    assert game.version == len(rows)
    return game.view()


def test_no_fixture_has_been_dropped():
    assert {path.stem for path in (FIXTURES / "games").iterdir()} == set(EXPECTED)
    assert {path.stem for path in (FIXTURES / "forged").iterdir()} == set(FINDINGS)


@recorded("games")
def test_a_recorded_game_projects_to_its_hands_and_results_and_verifies(path):
    game, expected = projected(path), EXPECTED[path.stem]
    rounds = [(" / ".join(map(" ".join, r.hands)), r.categories, r.winners) for r in game.rounds]
    assert (game.status, rounds) == ("ended", expected)
    seats = range(1, game.players + 1)
    assert game.wins == [sum(seat in winners for *_, winners in expected) for seat in seats]
    assert verify(path).findings == []


@recorded("games")
def test_a_recorded_game_goes_through_a_store_unchanged(house, path, tmp_path):
    assert house.import_log(path).ok
    assert house.replay(1).game == projected(path)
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
    game = projected(FIXTURES / "forged" / "other-winner.jsonl")
    assert (game.rounds[0].winners, game.wins, game.winners) == ([2], [0, 1], [2])
