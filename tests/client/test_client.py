"""`Client` and `Player`, as a bot uses them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import OPERATOR_TOKEN
from tests.support.tables import Seat, Table, commitment
from threecard import BadInput, Client, Conflict, NotFound, Player, load_rules


def test_bots_who_arrive_together_fill_whole_tables_and_agree_on_each_game(client):
    def bot(number):
        player = Player(client, f"Bot {number}")
        player.sit(players=3, hand_size=5, rounds="deck")
        return list(player.play())[-1]

    with ThreadPoolExecutor(6) as threads:
        games = list(threads.map(bot, range(6)))
    assert all(game == client.game(game.game) and len(game.rounds) == 3 for game in games)
    assert len({game.game for game in games}) == 2


def test_a_table_whose_rules_only_borrow_a_preset_s_name_is_passed_over(server, client):
    false = Table(server.http, rules={"name": "flush", "categories": ["high card"]}, decks=3)
    true = Table(server.http, rules="flush", decks=3)
    player = Player(client, "Ann")
    player.sit(rules="flush", decks=3)
    assert (player.game_id, false.game()["names"]) == (true.id, [])


def test_the_operator_s_own_rules_are_asked_for_by_name(serve, tmp_path):
    (tmp_path / "club.toml").write_text(
        'name = "Club night"\ncategories = ["flush", "high card"]\n'
    )
    server = serve(str(tmp_path / "store.db"), "--rules", tmp_path / "club.toml")
    table = Table(server.http, rules="Club night")
    with Client(server.url) as client:
        with pytest.raises(BadInput, match="no rules named"):
            Player(client, "Ann").sit(rules="club day")
        Player(client, "Ann").sit(rules="club night")
    assert table.game()["names"] == ["Ann"]


def test_settings_that_the_server_only_tidies_are_no_cause_for_complaint(client):
    rules = {"name": " Mine ", "categories": ["High_Card"], "wild": ["k", 2]}
    player = Player(client, " Zoe\u0308 ")
    player.sit(rules=rules, timeout=None, rounds="deck", jokers=2)
    game = next(player.play())
    assert (game.names, game.rules.wild, game.planned_rounds) == (["Zoë"], ("2", "K"), 9)


def test_a_player_sits_once_so_that_no_seed_serves_twice(client):
    player = Player(client, "Ann")
    with pytest.raises(Conflict, match="Take a seat first"):
        next(player.play())
    player.sit(client.open_table().game)
    with pytest.raises(Conflict, match="already has a seat"):
        player.sit(client.open_table().game)


def test_a_dealer_s_table_is_played_and_closed_by_typed_calls(client):
    table = client.open_table(play="three-card-poker", players=1, rounds=5).game
    token = client.sit(table, "Typed", play="three-card-poker").token
    client.commit(table, token, 1, commitment("a" * 64), ante=7)
    turn = client.reveal(table, token, 1, "a" * 64).turn
    told = client.seat(table, token)
    assert told.options == {"fold": 0, "play": 7}
    scored = client.act(table, token, 1, turn, "fold").rounds[0]
    assert (scored.hands, scored.chips) == ([told.hand], [993])
    assert client.buy(table, token, 2).chips == [1000]
    assert client.leave(table, token).seats[0].state == "left"
    closed = client.close_table(table, OPERATOR_TOKEN)
    assert [line.type for line in client.events(table, after=closed.seq - 3)] == [
        "PlayerLeft",
        "CloseRequested",
        "GameEnded",
    ]
    assert [score.chips for score in client.scoreboard() if score.player == "Typed"] == [-7]


def test_the_operator_s_calls_and_the_server_s_own_settings(client):
    game = client.new_game(OPERATOR_TOKEN, seed=7)
    assert game.rounds[0].hands == [["6D", "7H", "3S"], ["2S", "QC", "KC"]]
    voided = client.void(game.game, OPERATOR_TOKEN, by="Ann", reason="A test")
    replay = client.replay(game.game)
    assert (replay.ok, replay.game, voided.void.reason) == (True, voided, "A test")
    with pytest.raises(BadInput, match="token"):
        client.new_game("not-the-token")
    assert load_rules("muflis") in client.rules()
    assert client.limits()["table_wait"] == 1800


def test_refusals_are_the_library_s_own_errors(client):
    with pytest.raises(NotFound, match="no game 999999"):
        client.game(999_999)
    with pytest.raises(NotFound):
        next(client.stream(999_999))
    with pytest.raises(BadInput) as refused:
        client.open_table(players=1)
    assert refused.value.field == "players"


@pytest.mark.parametrize(
    "url", ["", "ftp://127.0.0.1", "http://", "127.0.0.1:99999", "127.0.0.1:port", "http://a..b"]
)
def test_what_is_no_address_is_refused(url):
    with pytest.raises(BadInput, match="address must look like"):
        Client(url)


def test_a_host_and_a_seat_have_a_call_for_each_route(client):
    opened = client.open_table(play="brag", players=3, rounds=5)
    table, host = opened.game, opened.host_token
    ann, bob = (client.sit(table, name).token for name in ("Ann", "Bob"))
    assert client.pause(table, host).paused and not client.resume(table, host).paused
    assert client.change_rules(table, host, "muflis").rules.name == "muflis"
    assert client.sit_out(table, ann, 1).seats[0].state == "sitting-out"
    client.leave(table, bob)
    assert client.come_back(table, bob, 1).seats[1].state == "waiting"
    with pytest.raises(Conflict):
        client.buy(table, bob, 1)
    assert client.remove(table, host, 2).seats[1].state == "removed"
    assert [seat.bot for seat in client.add_bots(table, host, 2).seats[2:]] == [True, True]
    assert client.close_table(table, host).ending == "closed"
    assert client.rematch(table, ann).game > table


def test_a_stream_goes_on_from_an_event_and_ends_on_time(server, client):
    table = Table(server.http, "Ann", "Bob")
    lines = list(client.stream(table.id, after=2, seconds=0.5))
    assert [(line.seq, line.type) for line in lines] == [(3, "PlayerJoined"), (4, "PlayerJoined")]


def test_names_arrive_whole_whatever_separators_they_hold(server, client):
    table, player = Table(server.http), Player(client, "Ann")
    player.sit(table.id)
    games = player.play()
    next(games)
    Seat(table, "Bob\u2028Lee")
    assert next(game for game in games if len(game.names) == 2).names[1] == "Bob\u2028Lee"
