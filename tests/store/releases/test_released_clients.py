"""The first release's own code, against today's server with tables of format 2 open."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import release
from tests.support.commands import run
from tests.support.needs import lacking
from tests.support.plays import PlayTable
from tests.support.shared_servers import shared_server
from tests.support.tables import answer, eventually
from threecard import House

A_RELEASED_PROGRAM = """
import json, sys
import threecard
from threecard import Client, Conflict, Player

assert not hasattr(threecard, "SeatView")
with Client(sys.argv[1]) as client:
    listed = [game.game for game in client.games()]
    refused = []
    for game_id in listed:
        try:
            Player(client, "Ann").sit(game_id)
        except Conflict:
            refused.append(game_id)
    player = Player(client, "Ann")
    player.sit(rounds=2)
    *_, game = player.play()
print(json.dumps([refused, game.game, game.status, game.names]))
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    env = release.unpack(tmp_path_factory.mktemp("released"))
    return env or lacking(f"this checkout lacks the commit {release.COMMIT}")


@pytest.fixture(scope="module")
def server(released, tmp_path_factory):
    """Its first four games are open tables with room, in every phase."""
    with shared_server(tmp_path_factory.mktemp("server"), "--rate-limit", 0) as server:
        http = server.http
        PlayTable(http, "showdown", rounds=2)
        PlayTable(http, "showdown", "Zed", rules="muflis", rounds=2)
        PlayTable(http, "teen-patti", "Zed", "Yan", players=3, rounds=2).deal()
        PlayTable(http, "three-card-poker", "Zed", rounds=2).run("1 commit")
        yield server


def test_released_players_find_each_other_and_never_sit_at_a_table_with_a_play(released, server):
    def seats():
        return [answer(server.http.get(f"/api/games/{game}"))["names"] for game in (1, 2, 3, 4)]

    before = seats()
    command = [sys.executable, "-c", A_RELEASED_PROGRAM, server.url]
    with ThreadPoolExecutor(1) as thread:
        options = {"capture_output": True, "text": True, "timeout": 120}
        program = thread.submit(subprocess.run, command, env=os.environ | released, **options)
        opened = lambda: server.http.get("/api/games?player=Ann").json()  # noqa: E731
        eventually(lambda: program.done() or opened(), 100)
        assert not program.done(), program.result().stderr
        run("join", server.url, "--name", "Bob", "--receipt", "bob.jsonl", env=released)
    assert json.loads(program.result().stdout) == [[4, 3, 2, 1], 5, "ended", ["Ann", "Bob"]]
    assert run("verify", "bob.jsonl", env=released).stdout.count("OK") == 1

    refusal = run("join", server.url, 3, "--name", "Bob", env=released, expect=2)
    assert "plays teen-patti" in refusal.stderr
    assert seats() == before


def test_the_released_verifier_asks_for_an_upgrade_and_cries_no_forgery(released, server):
    for game in (1, 3):  # The first has no names, and so keeps version 1.
        Path(f"{game}.jsonl").write_bytes(server.http.get(f"/api/games/{game}/receipt").content)
    with House(server.db) as house:
        house.export("named.jsonl")
    with House("bots.db") as house:
        house.new_game(seed=7)
        house.new_game(play="brag", rules="muflis", rounds=2)
        house.export("nameless.jsonl")

    for file in ("1.jsonl", "3.jsonl", "named.jsonl", "nameless.jsonl"):
        said = run("verify", file, env=released, expect=2)
        assert "Upgrade threecard" in said.stdout + said.stderr
    assert "newer release" in run("audit", "--db", "bots.db", env=released, expect=2).stderr
