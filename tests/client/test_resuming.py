"""`join` after it was stopped, and what it keeps on disk for that."""

import os
import signal
import threading
from pathlib import Path

import pytest

from tests.client.players import curious, opponents
from tests.client.test_join import finished
from tests.support.commands import run
from tests.support.crooked_house import CrookedHouse
from tests.support.tables import Table, answer, eventually
from threecard import Conflict, Player, Unavailable, verify


def kept(pattern="*"):
    return sorted(Path(os.environ["THREECARD_PLAYERS"]).glob(pattern))


def test_it_is_killed_as_each_request_lands_and_always_takes_the_same_seat(server, client, join):
    class Fatal(CrookedHouse):
        def __init__(self, *given):
            super().__init__(*given)
            self.routes, self.struck = {"seats", "commit", "act"}, threading.Semaphore(0)

        def move(self, request):
            answered = self.honestly(request)
            if request.route in self.routes:
                self.routes.remove(request.route)
                self.victim.kill()
                self.struck.release()
            return answered

        seats = commit = act = move

    table = client.open_table(play="three-card-poker", rounds=2).game
    with Fatal(server, table) as house:
        for _ in range(3):
            house.victim = join(house.url, table, "--name", "Ann", "--bot")
            assert house.struck.acquire(timeout=60)
            house.victim.wait()
        assert [path.stat().st_mode & 0o777 for path in kept("*.[jp]*")] == [0o600] * 2
        with kept("*.jsonl")[0].open("a") as journal:
            journal.write('{"type":"Proved","lines":"cut sh')
        mistyped = run("join", house.url, table, "--name", "Ann", "--play", "brag", expect=2)
        assert "plays three-card-poker" in mistyped.stderr
        assert "back in seat 1" in finished(join(house.url, table, "--name", "Ann", "--bot"))
    (receipt,) = Path().iterdir()
    game = verify(receipt, key=house.verifier).game
    assert (game.names, len(game.rounds), game.called_off) == (["Ann"], 2, [])
    assert kept("*.jsonl") == []


def test_ctrl_c_at_a_table_that_was_found_keeps_the_seat_and_the_seed(server, join):
    table = Table(server.http, "Bob", rounds=1, rules="teen-patti", timeout=77)
    command = server.url, "--name", "Ann", "--rules", "teen-patti", "--timeout", 77
    ann = join(*command)
    eventually(lambda: [seat["state"] for seat in table.game()["seats"]][1:] == ["committed"])
    ann.send_signal(signal.SIGINT)
    assert ann.wait(60) == 130 and "Your seat is kept" in ann.printed()[1]

    answer(table.seats[0].commit())
    answer(table.seats[0].reveal())
    assert "Verified" in finished(join(*command))
    assert table.game()["status"] == "ended"


def test_one_who_leaves_a_sealed_table_can_come_back_and_finishes_the_check(server, client):
    opened = client.open_table(play="brag", players=3, rounds=50)
    client.sit_out(opened.game, client.sit(opened.game, "Cy").token, 1)
    command = "join", server.url, opened.game, "--name", "Ann"
    with opponents(server, opened.game, "Bob", decide=curious):
        for _ in range(2):
            printed = run(*command, input="look\nfold\nlook\nleave\n").stdout
            assert "are sealed" in printed and "finish the check" in printed
            assert "Verified" not in printed
    assert [each.type for each in client.events(opened.game)].count("PlayerReturned") == 1
    client.close_table(opened.game, opened.host_token)
    assert "Verified: every commitment" in run(*command).stdout and kept("*.jsonl") == []
    (receipt,) = Path().iterdir()
    assert verify(receipt).game == client.game(opened.game)


def test_a_name_has_one_key_and_a_seat_has_one_player(client, tmp_path):
    def sit(name, table):
        player = Player(client, name, folder=tmp_path / "players")
        player.sit(table, play="any")
        return player

    first, second = (client.open_table(play="brag").game for _ in range(2))
    players = [sit("Ann", first), sit("Bob", first), sit("Ann", second)]
    ann, bob, ann_again = (seat.key for n in (first, second) for seat in client.game(n).seats)
    assert ann == ann_again != bob
    with pytest.raises(Conflict, match="is taken"):
        sit("Ann", first)

    for player in players:
        player.forget_seat()
    for key in (tmp_path / "players").glob("*.pem"):
        key.write_text("Not a key.")
    with pytest.raises(Unavailable, match=r"\.pem is damaged"):
        sit("Bob", second)


def test_with_no_folder_to_write_to_it_says_so_and_plays(server):
    Path("a-file").touch()
    command = "join", server.url, "--name", "Ann", "--play", "three-card-poker", "--players", 1
    result = run(*command, "--bot", env={"THREECARD_PLAYERS": "a-file/players"})
    assert "last only as long as this command" in result.stderr and "Verified" in result.stdout
