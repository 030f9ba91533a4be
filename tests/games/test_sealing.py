"""Hands that stay sealed until the table ends."""

import json

import pytest

from tests.support.plays import MemoryTable, dealt, log_of
from tests.support.tables import commitment, shuffled
from threecard import BadInput, Conflict, verify
from threecard.games import commands

DAY = 86_400_000


def hands_of(table, number, order):
    seeds = [seat.seed(number) for seat in table.seats]
    return dealt(shuffled(table.house_seed(number), *seeds), order)


def after_a_bluff_and_a_show():
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy")
    table.deal()
    table.run("1 raise, 2 fold, 3 fold")
    table.deal()
    table.run("2 fold, 3 show")
    return table


def types_after(table, kind):
    types = [event.type for event in table.events if event.type != "CardDealt"]
    return types[types.index(kind) + 1 :]


def test_only_hands_that_must_be_compared_are_in_the_log_or_the_view():
    table = after_a_bluff_and_a_show()
    game, hands = table.state.view(), hands_of(table, 2, [2, 3, 1])
    assert [each.hands for each in game.rounds] == [[None] * 3, [hands[1], None, hands[3]]]
    assert (game.sealed, game.rounds[0].gains, game.rounds[0].report) == (2, [20, -10, -10], "")
    everything = json.dumps([table.views, [event.data for event in table.events]])
    assert not any(table.house_seed(number) in everything for number in (1, 2, 3))
    assert table.data_of("CardDealt") == []


def test_the_disclosure_gives_each_rounds_seed_and_cards_in_order_and_then_the_end():
    table = after_a_bluff_and_a_show()
    assert table.ask(commands.Close())["phase"] == "disclose"
    assert table.state.house_commitment == commitment(table.house_seed(1))
    for move in (commands.Pause(), commands.Close(), commands.Sit(name="Dee")):
        with pytest.raises(Conflict, match="Play is over"):
            table.ask(move)
    table.disclose()
    assert types_after(table, "PlayStopped") == [*["DeckShuffled", "RoundScored"] * 2, "GameEnded"]
    game = table.state.view()
    for each, order in zip(game.rounds, ([1, 2, 3], [2, 3, 1]), strict=True):
        assert dict(enumerate(each.hands, 1)) == hands_of(table, each.round, order)
    assert (game.sealed, game.ending) == (0, "closed")
    assert verify(log_of(table).export()).findings == []


def test_a_table_that_is_abandoned_in_a_round_discloses_the_others_and_returns_its_stakes():
    table = after_a_bluff_and_a_show()
    chips = table.game()["chips"]
    table.deal()
    table.run("3 raise")
    table.ask(commands.Expire(), lose_seed=True)
    game = table.disclose()
    assert types_after(table, "PlayStopped")[-2:] == ["RoundScored", "GameAbandoned"]
    assert (game["status"], game["sealed"], game["chips"]) == ("abandoned", 0, chips)
    assert table.house_seed(3) not in json.dumps([event.data for event in table.events])
    assert {row.counted for row in table.state.listing().results} == {"together"}


def test_a_sealed_round_whose_seed_is_gone_leaves_the_table_undisclosed():
    table = after_a_bluff_and_a_show()
    table.ask(commands.Close())
    table.ask(commands.Expire())
    game = table.ask(commands.Expire(), lose_seed=True)
    assert (game["status"], game["ending"], game["sealed"]) == ("abandoned", "undisclosed", 1)
    assert {row.counted for row in table.state.listing().results} == {"undisclosed"}


def test_a_server_with_another_key_waits_a_day_before_giving_a_sealed_round_up():
    table = after_a_bluff_and_a_show()
    table.ask(commands.Close())

    def events_after(wait):
        context = commands.Context(
            arrived=table.now + wait, seed=None, seed_is_gone=False, next_seed="", salts=(b"", b"")
        )
        made = table.state.copy().respond(commands.Expire(), context).events
        return [type(event).__name__ for event in made]

    assert (events_after(DAY), events_after(DAY + 1)) == ([], ["GameAbandoned"])


@pytest.mark.parametrize(
    ("play", "terms", "cause"),
    [
        ("showdown", {"disclose": "end"}, "only a table of teen-patti or brag"),
        ("brag", {"disclose": "never"}, 'disclose must be "round" or "end"'),
        ("showdown", {"rebuys": True}, "has no rebuys"),
        ("brag", {"deal_timeout": 0}, "deal_timeout must be a whole number"),
    ],
)
def test_a_setting_that_the_table_cannot_have_is_refused(play, terms, cause):
    with pytest.raises(BadInput, match=cause):
        MemoryTable(play, **terms)


def test_the_defaults():
    def settings(play, **terms):
        game = MemoryTable(play, **terms).game()
        return game["disclose"], game["rebuys"], game["deal_timeout"]

    assert settings("teen-patti") == ("end", True, 30)
    assert settings("three-card-poker", timeout=20) == ("round", True, 20)
    assert settings("showdown", rebuys=False) == ("round", False, 30)
