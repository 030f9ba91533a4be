import json
from hashlib import sha256
from io import BytesIO
from itertools import count
from math import comb

import pytest
from msgspec.structs import replace

from tests.support.commands import run
from tests.support.forger import Event, vector
from threecard import House
from threecard.audit.chi_square import likelihood_ratio, p_value
from threecard.games.dealt import events
from threecard.games.dealt.game import DealtGame
from threecard.games.events import encode
from threecard.house.plans import plan_games


def seeds(label):
    return (sha256(f"{label} {n}".encode()).hexdigest() for n in count())


@pytest.fixture(autouse=True)
def repeatable_secrets(monkeypatch):
    """Fair deals fail one time in a thousand, which a test may not."""
    monkeypatch.setattr("threecard.house.plans.secret_seed", seeds("house").__next__)


def import_games(house, games):
    log = vector("three-games.jsonl")
    log.events = []
    for number, appends in enumerate(games, 1):
        for entries in appends:
            log.events += (Event(number, kind, json.loads(data)) for kind, data in entries)
            log.events[-1].ends_append = True
    assert house.import_log(BytesIO(log.export())).ok


def kept_games(how_many, keep):
    """An operator who deals again and again, and stores only what suits."""
    plan, games = plan_games(), []
    while len(games) < how_many:
        game, entries, _ = plan.play()
        if keep(game):
            games.append([entries])
    return games


def table(names, fresh, drop_last_reveal_unless=lambda winners: True):
    """One round at a table of format 1, which a crooked house abandons once it knows the deck."""
    house_seed, *own = seeds = [next(fresh) for _ in range(3)]
    commitments = [sha256(seed.encode()).hexdigest() for seed in seeds]
    setup = replace(plan_games().plan.setup, format=1, table=True, reshuffle=True, timeout=60)
    game = DealtGame(setup)
    appends = [[setup, *game.make(events.SeedCommitted(player=0, commitment=commitments[0]))]]
    moves = [events.PlayerJoined(player=seat, name=names[seat - 1]) for seat in (1, 2)]
    moves += (events.SeedCommitted(player=seat, commitment=commitments[seat]) for seat in (1, 2))
    appends += map(game.make, [*moves, events.SeedRevealed(player=1, seed=own[0])])

    finished = game.copy()
    last = finished.make(events.SeedRevealed(player=2, seed=own[1]))
    last += finished.make(events.DeckShuffled(algorithm="sha256-v1", seed=house_seed))
    if not drop_last_reveal_unless([names[seat - 1] for seat in finished.ending.winners]):
        last = game.make(events.GameAbandoned(waiting_for=(2,), seed=house_seed))
    return list(map(encode, [*appends, last]))


def suspicious(stats):
    tested = (test for test in stats.tests if test.p_value is not None)
    return [(test.test, test.subject) for test in tested if test.p_value < stats.threshold]


@pytest.mark.parametrize(
    ("chi_square", "degrees", "p"),
    [
        (3.841, 1, 0.05),
        (10.828, 1, 0.001),
        (5.991, 2, 0.05),
        (11.345, 3, 0.01),
        (20.515, 5, 0.001),
        (67.505, 50, 0.05),
        (87.968, 51, 0.001),
        (0, 4, 1),
        (1e6, 51, 0),
    ],
)
def test_p_values_agree_with_the_printed_tables(chi_square, degrees, p):
    assert p_value(chi_square, degrees) == pytest.approx(p, rel=1e-3)


@pytest.mark.parametrize(("seats", "rounds"), [(2, 40), (6, 72), (17, 181), (100, 1011)])
@pytest.mark.parametrize("threshold", [1e-3, 1e-6])
def test_a_lucky_player_is_flagged_no_more_often_than_the_threshold_says(seats, rounds, threshold):
    def is_flagged(wins):
        return p_value(likelihood_ratio(wins, rounds / seats, rounds), 1) < threshold

    flagged = filter(is_flagged, range(rounds + 1))
    ways = sum(comb(rounds, wins) * (seats - 1) ** (rounds - wins) for wins in flagged)
    assert threshold / 10 < ways / seats**rounds < threshold


def test_fair_deals_of_every_shape_look_fair(house):
    house.new_games(300)
    house.new_games(200, rounds="deck", decks=2, players=5, rules="brag")
    house.new_games(100, players=4, hand_size=4, jokers=2)
    stats = house.stats()
    assert (stats.ok, stats.verdict, stats.games) == (True, "looks fair", 600)
    assert [(test.test, test.degrees_of_freedom) for test in stats.tests] == [
        *(("cards", 51), ("cards", 52), ("cards", 51)),
        *(("categories", 1), ("categories", 2)),
        *(("seats", 1), ("seats", 3), ("seats", 4)),
    ]


def test_a_few_games_are_too_few_and_chosen_decks_do_not_count(house):
    house.new_games(5)
    house.new_games(150, deck="AS 2C AH 3D AD 5H")
    house.new_games(50, seed=1)
    stats = house.stats()
    assert (stats.ok, stats.verdict) == (True, "too few games")
    assert (stats.games, stats.chosen_decks_left_out) == (5, 200)
    assert {test.p_value for test in stats.tests} == {None}


def test_an_operator_who_keeps_only_the_deals_that_seat_1_wins_is_flagged(db, house):
    import_games(house, kept_games(100, lambda game: game.wins == [1, 0]))
    assert house.audit().ok
    stats = house.stats()
    assert (stats.verdict, suspicious(stats)) == ("looks unfair", [("seats", "2 players")])
    # Fifty wins too many and fifty too few, each against fifty expected.
    assert stats.tests[-1].chi_square == 100
    assert "looks unfair" in run("stats", "--db", db, expect=1).stdout


@pytest.mark.parametrize(
    ("keep", "flagged"),
    [
        (lambda game: "AS" in game.rounds[0], ("cards", "1 deck")),
        (
            lambda game: len({card[:-1] for card in game.rounds[0]}) == 6,
            ("categories", "basic, 1 deck"),
        ),
    ],
    ids=["a favourite card", "no pairs"],
)
def test_an_operator_who_picks_deals_by_their_cards_is_flagged(keep, flagged):
    with House("store.db") as house:
        import_games(house, kept_games(200, keep))
        assert suspicious(house.stats()) == [flagged]


def test_voiding_the_deals_that_give_it_away_hides_nothing():
    with House("store.db") as house:
        import_games(house, kept_games(25, lambda game: game.wins == [1, 0]))
        for game in range(1, 26):
            house.void(game, by="Floor", reason="Too lucky")
        assert house.stats().verdict == "looks unfair"


SEATINGS = [("Ann", "Bob"), ("Bob", "Ann")] * 60


def test_fair_tables_look_fair():
    fresh = seeds("table")
    with House("store.db") as house:
        import_games(house, [table(names, fresh) for names in SEATINGS])
        stats = house.stats()
    assert (stats.verdict, stats.abandoned_after_commitments) == ("looks fair", [])
    assert [(t.subject, t.samples) for t in stats.tests[-2:]] == [("Ann", 120), ("Bob", 120)]


def test_a_house_that_cancels_the_rounds_its_friend_loses_is_flagged_by_name():
    fresh = seeds("table")
    games = [table(names, fresh, lambda winners: "Ann" in winners) for names in SEATINGS]
    cancelled = [n for n, appends in enumerate(games, 1) if appends[-1][0][0] == "GameAbandoned"]
    with House("store.db") as house:
        import_games(house, games)
        stats = house.stats()
    assert suspicious(stats) == [("table wins", "Ann"), ("table wins", "Bob")]
    listed = {each.player: each for each in stats.abandoned_after_commitments}
    # The house blames seat 2, where Bob sits in the odd games.
    assert listed["Bob"].blamed == sum(game % 2 for game in cancelled)
    assert (listed["Ann"].seated, listed["Ann"].games) == (len(cancelled), cancelled[:20])
