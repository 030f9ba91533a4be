"""`threecard join` against an honest server."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.commands import run
from tests.support.postgres import free_port
from tests.support.tables import OPERATOR, Table, answer, eventually
from threecard import verify
from threecard.ledger.notes import verifier_key


def finished(process):
    assert process.wait(120) == 0, process.printed()
    return process.printed()[0]


def test_two_who_name_no_table_meet_play_and_save_receipts(server, join):
    key = server.http.get("/api/key").text.strip()
    table = "--rounds", 3, "--rules", "brag"
    ann = join(server.url, "--name", "Ann", *table, "--receipt", "Ann's game.jsonl")
    zoe = join(server.url.removeprefix("http://"), "--name", "Zoë", *table, "--key", key, "--json")
    printed, game = finished(ann), json.loads(finished(zoe))

    assert game == answer(server.http.get(f"/api/games/{game['game']}"))
    assert (sorted(game["names"]), game["rules"]["name"]) == (["Ann", "Zoë"], "brag")
    for each in game["rounds"]:
        assert printed.count(f"Round {each['round']} of 3") == 1
        assert all(" ".join(hand) in printed for hand in each["hands"])
    assert printed.count("At the table: ") == 1 and key in printed
    (zoes_receipt,) = Path().glob("receipt-*")
    assert verify(zoes_receipt, key=key).game.winners == game["winners"]
    _, *check_again = shlex.split(printed.splitlines()[-1])
    assert run(*check_again, "--json").json["signature_checked"]


def test_it_rides_out_a_restart_in_mid_round(db, serve, join):
    server = serve(db)
    table = Table(server.http, "Bob", rounds=2)
    (bob,) = table.seats
    ann = join(server.url, table.id, "--name", "Ann")

    def only_bob_is_awaited():
        return table.game()["waiting_for"] == [1]

    for round in (1, 2):
        eventually(only_bob_is_awaited)
        answer(bob.commit(round))
        if round == 1:
            # The blow falls while Ann checks her receipt or sends her reveal.
            server.kill()
            server.start()
        eventually(only_bob_is_awaited)
        answer(bob.reveal(round))
    assert "Round 2 of 2" in finished(ann)
    assert verify(f"receipt-{table.id}-2.jsonl").game.status == "ended"


def test_an_opponent_who_walks_away_is_no_fault_of_the_house(server, join):
    table = Table(server.http, "Bob")
    (older := Path(f"receipt-{table.id}-2.jsonl")).write_text("A game on another server.")
    answer(table.seats[0].commit())
    ann = join(server.url, table.id, "--name", "Ann")
    table.wait_for("SeedRevealed")
    server.skip(30)
    assert "Verified" in finished(ann)
    game = verify(f"receipt-{table.id}-2-2.jsonl").game
    assert (game.withheld, game.winners) == ({1: [1]}, [2])
    assert older.read_text() == "A game on another server."


def test_the_pages_link_names_the_table_and_its_invitation(server, join):
    settings = {"play": "showdown", "invite_only": True}
    opened = answer(server.http.post("/api/tables", json=settings), 201)
    link = f"{server.url}/#/table/{opened['game']}?invitation={opened['invitation']}"
    guest = join(link, "--name", "Ann")
    path = f"/api/games/{opened['game']}"
    eventually(lambda: server.http.get(path, headers=OPERATOR).json()["names"] == ["Ann"])
    answer(server.http.post(f"{path}/close", headers=OPERATOR))
    assert "closed the table" in finished(guest)


def test_a_server_with_another_key_than_the_one_given_gets_no_player(server):
    table = Table(server.http)
    other = verifier_key("threecard/" + "c" * 32, Ed25519PrivateKey.generate())
    result = run("join", server.url, table.id, "--name", "Ann", "--key", other, expect=1)
    assert server.http.get("/api/key").text.strip() in result.stderr
    assert table.game()["names"] == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "Missing option '--name'"),
        (["--name", "Bob"], '"Bob" is taken'),
        (["--name", "Ann", "--receipt", "nowhere/receipt.jsonl"], "cannot be saved"),
        (["--name", "Ann", "--play", "poker"], 'brag or three-card-poker, not "poker"'),
        (["--name", "Ann", "--rounds", 3], "already has its settings"),
    ],
)
def test_what_cannot_work_is_refused_before_a_seat_is_taken(server, flags, cause):
    table = Table(server.http, "Bob")
    assert cause in run("join", server.url, table.id, *flags, expect=2).stderr
    assert table.game()["names"] == ["Bob"]


def test_a_club_s_link_lets_a_player_in_and_is_never_shown_or_kept(serve, tmp_path):
    club = serve(db := str(tmp_path / "store.db"), "--private")
    secret = re.search(r"#/join/(\S+)", run("members", "links", "--db", db).stdout)[1]
    table = "--name", "Ann", "--play", "three-card-poker", "--bot"
    for address in (club.url, f"{club.url}/#/join/not-the-secret"):
        refused = run("join", address, *table, expect=2).stderr
        assert "link" in refused and "evidence" not in refused
    printed = run("join", f"{club.url}/#/join/{secret}", *table).stdout
    kept = [*Path().glob("receipt*"), *Path(os.environ["THREECARD_PLAYERS"]).iterdir()]
    assert "Verified" in printed and secret not in printed + "".join(map(Path.read_text, kept))


def test_an_address_where_no_one_listens_is_given_up_on():
    result = run("join", f"127.0.0.1:{free_port()}", "--name", "Ann", expect=2)
    assert "Check the address" in result.stderr
