"""Results in words, against sentences that were worked out from the rules."""

import re

import pytest

from tests.support.plays import MemoryTable
from tests.support.random_play import PLAYS, random_table
from threecard.cli.commentary import Commentary
from threecard.games.narration import results
from threecard.games.narration.events import fault_in_words, moments_of


def latest_round(table):
    game = table.state.view()
    account = results.RoundAccount(game, game.rounds[-1], results.SeatNames(game.names))
    return list(account.payouts()), list(account.reasons())


def test_a_side_pot_says_who_won_what_and_who_was_all_in():
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy", chips=60, luck=6)
    table.deal()
    table.run("1 raise, 2 bet, 3 fold, 1 fold")
    table.deal()
    # Ann's last 10 make 30, and she can win 40 from each of the others, who stake 50.
    game = table.run("2 bet, 3 bet, 1 bet, 2 bet, 3 bet, 1 bet, 2 bet, 3 bet, 2 bet, 3 show")
    assert game["rounds"][0]["hands"] == [
        ["AH", "10D", "AS"],
        ["KC", "JD", "3S"],
        ["8S", "9D", "2C"],
    ]
    payouts, reasons = latest_round(table)
    assert payouts == ["The main pot of 110 goes to Ann.", "Side pot 1 of 20 goes to Bob."]
    assert reasons == [
        "at the show, Bob's king high beats Cy's 9 high",
        "for the main pot, Ann's pair of aces beats Bob's king high",
        "Ann was all in, and so could not win side pot 1",
    ]


def test_those_who_were_all_in_for_the_same_pots_are_named_together():
    table = MemoryTable("brag", "Ann", "Bob", "Cy", chips=10)
    table.deal()
    assert latest_round(table)[1][1:] == ["Ann, Bob and Cy were all in"]


def test_a_sideshow_is_the_houses_word_until_its_cards_are_disclosed():
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy")
    table.deal()
    table.run("1 look, 2 look, 3 look, 1 sideshow, 3 accept, 2 fold")
    last = "no one but Cy was still in"
    assert latest_round(table)[1] == ["the house says that Ann lost a sideshow to Cy", last]
    assert table.end()["rounds"][0]["hands"][::2] == [["JC", "8D", "5H"], ["8C", "QD", "AD"]]
    assert latest_round(table)[1] == ["in a sideshow, Cy's ace high beats Ann's jack high", last]


@pytest.mark.parametrize("format", [2, 3])
def test_one_who_loses_chips_alone_has_not_won(format):
    table = MemoryTable("three-card-poker", "Solo", rounds=1, format=format)
    table.seats[0].commit(ante=10, pair_plus=15)
    table.run("1 reveal, 1 fold")
    assert results.outcome(table.state.view()) == "Solo finishes 25 chips behind"


def test_a_seat_that_was_never_dealt_in_has_not_won_an_old_game():
    assert results.champions("brag", [1, 2, 3], [0, 0, 0]) == []
    assert results.champions("three-card-poker", [2], [5, 20, -3]) == [1, 2]
    assert results.champions("showdown", [1, 3], []) == [1, 3]


@pytest.mark.parametrize(
    ("chips", "script", "why"),
    [
        (100, "2 leave", "Bob left, so too few players remained"),
        (20, "1 fold", "Ann could not pay for another round"),
    ],
)
def test_a_table_with_too_few_gives_the_true_reason(chips, script, why):
    table = MemoryTable("brag", "Ann", "Bob", chips=chips, boot=15, rebuys=False)
    table.deal()
    table.run(script)
    table.disclose()
    assert results.ending(table.state.view()) == why


def test_a_name_cannot_pass_for_another_seats_or_the_houses():
    name = results.SeatNames(["Ann", "The House", "Ann", "Bob\x1b"])
    assert name.listed(range(5)) == (
        "the dealer, Ann (seat 1), The House (seat 2), Ann (seat 3) and Bob\\x1b"
    )


@pytest.mark.parametrize(
    ("kind", "old", "new", "words"),
    [
        (
            "RoundScored",
            "[-10,10]",
            "[-30,10]",
            "takes 30 chips from Ann, but the cards and bets take 10 from Ann",
        ),
        (
            "RoundScored",
            '"winners":[2]',
            '"winners":[1]',
            "gives the win to Ann, but the cards give it to Bob",
        ),
        ("CardDealt", "4S", "JK", "deals Ann a joker, but the deck gives the 4 of spades"),
        (
            "GameEnded",
            "[990,1010]",
            "[990,5000]",
            "leaves Bob with 5,000 chips, but the rounds leave 1,010",
        ),
    ],
)
def test_a_stored_event_that_differs_is_told_with_names_and_chips(kind, old, new, words):
    table = MemoryTable("brag", "Ann", "Bob", rounds=1, disclose="round")
    table.deal()
    table.run("1 fold")
    due = [(row.type, row.data) for row in table.rows[10:]]
    stored = [(each, data.replace(old, new) if each == kind else data) for each, data in due]
    lead = "The" if kind == "GameEnded" else "Round 1: the"
    assert fault_in_words(table.state.view(), stored, due) == f"{lead} record {words}."


@pytest.mark.parametrize("play", PLAYS)
def test_a_player_is_told_each_move_as_it_comes_in_the_words_of_the_replay(play):
    for number in range(1, 5):
        commentary, told = Commentary(1), []

        def listen(table, commentary=commentary, told=told):
            if table.seats:
                told += commentary.news(table.state.view(), table.rows)

        table = random_table(play, number, check=listen)
        game = table.state.view()
        moments = moments_of(game, table.rows)
        assert {moment.seq for moment in moments} == {row.seq for row in table.rows}
        # A later namesake changes what an earlier seat is called.
        heard = (re.sub(r" \(seat \d+\)", "", line) for line in told)
        for _, _, _, line, kind in moments:
            assert not re.search(r"[{\[]|None| acts\.|cannot be read", line.sentence)
            if kind in ("PlayerActed", "ChipsBought", "DeadlineMissed") and line.matters:
                assert re.sub(r" \(seat \d+\)", "", line.sentence) in heard
