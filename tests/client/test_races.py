"""An honest house is never accused. `scripts/races` is the long form."""

from collections import Counter

from tests.client.players import curious, opponents
from tests.client.racing import race
from tests.support.tables import eventually
from threecard import Client, Player


def test_a_sideshow_that_a_leaving_overtakes_is_decided_again(server, client):
    table = client.open_table(play="teen-patti", players=3).game

    class Overtaken(Client):
        def send_move(self, game_id, token, route, body):
            if body.get("action") == "sideshow":
                others[0].leave()
                eventually(lambda: client.game(table).seats[1].state == "left")
            sent.append(body.get("action"))
            return super().send_move(game_id, token, route, body)

    with Overtaken(server.url) as slow:
        player, sent = Player(slow, "Ann", decide=curious), []
        player.sit(table)
        patient = {"decide": lambda seen: "bet" if seen.hand else "look"}
        with opponents(server, table, "Bob", "Cy", **patient) as others:
            game = list(player.play())[-1]
    assert sent[2:] == ["look", "bet", "sideshow", "show"]
    assert game.status == "ended" and not player.doubts


def test_moves_that_race_with_leavings_joinings_and_deadlines(server):
    counts = sum((race(server, seed, rounds=5) for seed in (1, 2, 3)), Counter())
    assert counts["moves"] > 60 and any(what.startswith("refused") for what in counts)
