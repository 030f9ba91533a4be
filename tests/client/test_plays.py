"""`Player` at tables with a play, on an honest server."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.client.players import curious, opponents
from tests.support.commands import OPERATOR_TOKEN, run
from tests.support.crooked_house import CrookedHouse
from tests.support.tables import eventually
from tests.support.witness import Cosigner, Witness, policy_of
from threecard import BadInput, CheckFailed, Client, Conflict, House, Player, verify


@pytest.mark.parametrize(
    ("settings", "play"),
    [
        ({"play": "teen-patti", "chips": 100, "boot": 5, "pot_limit": 150}, "teen-patti"),
        ({"play": "brag", "jokers": 1}, "brag"),
        ({"play": "three-card-poker", "chips": 40}, "three-card-poker"),
        ({"rules": "muflis"}, "showdown"),
    ],
)
def test_bots_find_each_other_and_play_signed_to_the_end(client, settings, play):
    players = [Player(client, "Ann"), Player(client, "Bob"), Player(client, "Cy", decide=curious)]
    for player in players:
        player.sit(players=3, rounds=3, **settings)
    with ThreadPoolExecutor(3) as threads:
        games = [seen[-1] for seen in threads.map(list, (each.play() for each in players))]
    game = client.game(players[0].game_id)
    assert games == [game] * 3 and (game.status, game.play) == ("ended", play)
    assert all(seat.key and seat.bot for seat in game.seats)
    for player in players:
        assert verify(player.receipt, key=player.key).game == game and not player.doubts


def test_a_player_who_names_no_play_finds_a_showdown_and_sits_at_any_named_table(client):
    brag = client.open_table(play="brag", decks=7).game
    with pytest.raises(Conflict, match="plays brag"):
        Player(client, "Ann").sit(brag, play="showdown")
    with pytest.raises(Conflict, match="not a table"):
        Player(client, "Ann").sit(client.new_game(OPERATOR_TOKEN).game)
    player = Player(client, "Ann")
    player.sit(decks=7)
    Player(client, "Bob").sit(brag)
    assert (next(player.play()).play, client.game(brag).names) == ("showdown", ["Bob"])


@pytest.mark.parametrize("rebuys", [True, False])
def test_a_bot_that_is_broke_buys_in_again_or_else_leaves(client, rebuys):
    table = client.open_table(play="three-card-poker", rounds=3, chips=2, rebuys=rebuys).game
    client.sit_out(table, client.sit(table, "Bob").token, 1)
    player = Player(client, "Ann", decide=lambda seen: "fold")
    player.sit(table)
    game = list(player.play())[-1]
    expected = ("ended", 3, 4, "broke") if rebuys else ("open", 1, 2, "left")
    assert (game.status, len(game.rounds), game.bought[1], game.seats[1].state) == expected


def test_a_player_sits_out_buys_in_leaves_and_comes_back(server, client):
    table = client.open_table(play="three-card-poker", rounds=3).game
    bob = client.sit(table, "Bob").token
    client.sit_out(table, bob, 1)
    player = Player(client, "Ann", decide=lambda seen: player.sit_out() or "fold")
    player.sit(table)
    games = player.play()
    game = next(game for game in games if game.seats[1].state == "sitting-out")
    assert (game.round, game.chips[1]) == (2, 985)
    player.buy_in()
    assert next(game for game in games if game.chips[1] == 1000).bought[1] == 1015
    player.leave()
    assert list(games)[-1].seats[1].state == "left"

    cy = client.sit(table, "Cy").token
    player.come_back()
    with pytest.raises(Conflict, match="cannot come back"):
        list(player.play())
    client.leave(table, cy)
    player.come_back()
    game = next(game for game in player.play() if len(game.rounds) == 2)
    assert game.chips[1] == 985 and not player.doubts


def test_a_spoiler_only_gives_chips_away_and_stops_no_one(server, client):
    table = client.open_table(play="teen-patti", players=3, rounds=12).game

    def once_the_spoiler_is_back(seen):
        eventually(lambda: client.game(table).seats[2].state != "left")
        return "fold"

    players = [Player(client, name, decide=once_the_spoiler_is_back) for name in ("Ann", "Bob")]
    for player in players:
        player.sit(table)
    token = client.sit(table, "Spoiler").token
    with ThreadPoolExecutor(2) as threads:
        games = [threads.submit(list, player.play()) for player in players]
        for number in range(1, 13):
            eventually(lambda number=number: client.game(table).round == number)
            client.commit(table, token, number, "0" * 64)
            eventually(lambda: client.game(table).waiting_for == [3])
            client.leave(table, token)
            client.come_back(table, token, number)
    game = games[0].result()[-1]
    assert (len(game.rounds), game.chips[2], players[0].doubts) == (12, 880, [])


def test_a_table_by_invitation_is_found_by_no_one_and_takes_the_invited(client):
    host, stranger, guest = (Player(client, name) for name in ("Ann", "Bob", "Cy"))
    host.sit(play="brag", decks=6, invite_only=True)
    stranger.sit(play="brag", decks=6)
    with pytest.raises(BadInput, match="invitation"):
        guest.sit(host.game_id, play="any")
    guest.sit(host.game_id, play="any", invitation=host.invitation)
    assert next(guest.play()).names == ["Ann", "Cy"]


@pytest.mark.parametrize(
    ("bot", "said"),
    [
        ({"decide": lambda seen: "raise"}, 'chose "raise", not fold, play or leave'),
        ({"wager": lambda chips: (chips, 0)}, "ante must be a whole number from 1 to 500"),
    ],
)
def test_a_bot_s_own_mistake_is_not_laid_at_the_server_s_door(client, bot, said):
    player = Player(client, "Ann", **bot)
    player.sit(client.open_table(play="three-card-poker").game, play="any")
    with pytest.raises(BadInput, match=said):
        list(player.play())


def test_a_move_is_one_request_and_the_saved_receipt_is_always_whole(server, client):
    table = client.open_table(play="three-card-poker", players=1, rounds=4).game
    with CrookedHouse(server, table) as house, Client(house.url) as through:
        player = Player(through, "Ann")
        player.sit(table)
        for game in player.play():
            if game.round == 3:
                Path("mine.jsonl").write_text("Someone has written over it.")
            player.save_receipt("mine.jsonl")
            assert verify("mine.jsonl", key=player.key).game == game
    routes = Counter(request.route for request in house.heard)
    assert routes == {"key": 1, "updates": 2, "seats": 1, "stream": 1} | dict.fromkeys(
        ("commit", "reveal", "act"), 4
    )


def test_it_plays_through_a_proxy_that_holds_streams_back(server, client, monkeypatch):
    class Buffers(CrookedHouse):
        def stream(self, request):
            time.sleep(0.3)

    monkeypatch.setattr("threecard.client.news._SILENCE_SECONDS", 0.1)
    table = client.open_table(play="three-card-poker", rounds=3).game
    with Buffers(server, table) as house, Client(house.url) as through:
        player = Player(through, "Ann")
        player.sit(table)
        assert len(list(player.play())[-1].rounds) == 3
    assert len(house.sent_to("stream")) == 1


def test_a_name_that_is_forgotten_before_it_is_seen_accuses_no_one(server, client):
    player = Player(client, "Forget Me")
    player.sit(client.open_table(play="three-card-poker").game, play="any")
    run("forget", "Forget Me", "--db", server.db, env=server.key_env)
    game = list(player.play())[-1]
    assert (game.status, game.names) == ("ended", ["Player 1"])


def test_a_server_that_is_killed_in_mid_round_is_not_accused(serve, tmp_path):
    server = serve(str(tmp_path / "store.db"))
    with Client(server.url) as client:
        player, phases = Player(client, "Ann", decide=curious), {"act"}
        player.sit(play="brag")
        with opponents(server, player.game_id, "Bob"):
            for game in player.play():
                if game.phase in phases:
                    phases.remove(game.phase)
                    server.kill()
                    server.start()
    assert (len(game.rounds), phases, player.doubts) == (1, set(), [])


def test_a_server_with_no_witnesses_gets_no_player_who_has_a_policy(client):
    table = client.open_table(play="brag").game
    player = Player(client, "Ann", policy=policy_of([Cosigner("north")]))
    with pytest.raises(CheckFailed, match="not shown the policy's quorum"):
        player.sit(table, play="any")
    assert client.game(table).names == []


def test_a_policy_needs_its_quorum_on_the_last_receipt(serve, tmp_path):
    witness, db = Witness("north"), str(tmp_path / "store.db")
    Path("club.policy").write_text(policy_of([witness]))
    try:
        with House(db) as house:
            house.new_game()
            witness.trust(house.key())
        witnessed = serve(db, "--policy", "club.policy", "--witness-interval", 1)
        join = "--name", "Ann", "--play", "three-card-poker", "--bot", "--policy", "club.policy"
        run("join", witnessed.url, *join, "--receipt", "mine.jsonl")
        assert verify("mine.jsonl", policy="club.policy").game.status == "ended"

        with Client(witnessed.url, patience=1) as client:
            player = Player(client, "Ann", policy="club.policy")
            player.sit(play="three-card-poker")
            witness.fault = lambda note: (503, "away\n", {})
            with pytest.raises(CheckFailed, match="from before the game's last events"):
                list(player.play())
    finally:
        witness.close()
