"""The table protocol, as a client of the API sees it."""

import json
from datetime import datetime
from io import BytesIO

from tests.support.commands import OPERATOR_TOKEN, run
from tests.support.needs import VECTORS
from tests.support.sql import sql
from tests.support.tables import (
    OPERATOR,
    Seat,
    Table,
    answer,
    bearer,
    commitment,
    new_key,
    problem,
    shuffled,
)
from threecard import House, verify


def test_each_deck_comes_from_the_seeds_of_the_house_and_every_player_in_seat_order(http):
    table = Table(http, "Ann", "Bob", "Cy", players=3, rounds=2)
    for round in (1, 2):
        promised = table.data_of("SeedCommitted")[-1]
        table.commit_all(round)
        for seat in reversed(table.seats):
            game = answer(seat.reveal(round))

        house_seed = table.data_of("DeckShuffled")[-1]["seed"]
        assert promised == {"player": 0, "round": round, "commitment": commitment(house_seed)}
        deck = shuffled(house_seed, *(seat.seed for seat in table.seats))
        assert game["rounds"][-1]["hands"] == [deck[seat:9:3] for seat in range(3)]

    assert (game["status"], game["deadline"]) == ("ended", None)
    assert len({each["seed"] for each in table.data_of("DeckShuffled")}) == 2
    assert answer(http.get(f"{table.path}/replay"))["ok"]
    verdict = verify(
        BytesIO(http.get(f"{table.path}/receipt").content), key=http.get("/api/key").text
    )
    assert verdict.ok and verdict.signature_checked


def test_an_open_table_shows_what_it_waits_for_and_until_when(http):
    table = Table(http, timeout=100, deal_timeout=20)

    def waiting(since):
        """The seconds are counted from the latest event of this type."""
        game, began = table.game(), [each for each in table.events() if each["type"] == since][-1]
        wait = datetime.fromisoformat(game["deadline"]) - datetime.fromisoformat(began["at"])
        return game["phase"], game["waiting_for"], wait.total_seconds()

    assert table.opened == table.game() | {"host_token": table.opened["host_token"]}
    assert (table.opened["play"], waiting("GameStarted")) == ("showdown", ("commit", [], 1800))
    ann, bob = Seat(table, "Ann"), Seat(table, "Bob")
    answer(ann.commit())
    assert waiting("GameStarted") == ("commit", [2], 1800)
    answer(bob.commit())
    answer(bob.reveal())
    assert waiting("RoundStarted") == ("reveal", [1], 20)


def test_moves_out_of_turn_are_refused_and_write_nothing(http):
    table = Table(http, "Ann", rounds=2)
    (ann,) = table.seats

    def refused(move, status=409):
        before = table.events()
        details = problem(move(), status)
        assert table.events() == before
        return details["detail"]

    def sit(name):
        return lambda: http.post(f"{table.path}/seats", json={"name": name})

    assert "taken" in refused(sit(" Ann "))
    table.seats.append(bob := Seat(table, "Bob"))
    assert "Every seat" in refused(sit("Cy"))
    assert "round 1" in refused(lambda: ann.commit(round=2))
    answer(ann.commit())
    assert "cannot commit now" in refused(ann.commit)
    assert "seat 2 to commit" in refused(ann.reveal)
    answer(bob.commit())
    right_seed, ann.seed = ann.seed, bob.seed
    assert "does not match" in refused(ann.reveal, 422)
    ann.seed = right_seed
    answer(ann.reveal())
    assert "cannot reveal now" in refused(ann.reveal)
    void = {"by": "Floor", "reason": "Too soon"}
    assert "open" in refused(lambda: http.post(f"{table.path}/void", json=void, headers=OPERATOR))
    answer(bob.reveal())
    assert "round 2" in refused(bob.reveal)
    table.play_round(2)
    assert "over" in refused(lambda: ann.commit(round=3))


def test_a_game_away_from_a_table_has_no_seats(http):
    game = answer(http.post("/api/games", json={}, headers=OPERATOR), 201)
    problem(http.post(f"/api/games/{game['game']}/seats", json={"name": "Ann"}), 409)


def test_a_token_works_for_its_own_seat_alone(http):
    table, other = Table(http, "Ann", "Bob"), Table(http, "Ann")
    ann, bob = table.seats
    for token in (other.seats[0].token, OPERATOR_TOKEN, ann.token[:-1]):
        assert problem(ann.commit(headers=bearer(token)), 401)
        assert problem(ann.reveal(headers=bearer(token)), 401)
    as_bob = {"round": 1, "commitment": commitment(ann.seed), "player": 2}
    problem(http.post(f"{table.path}/commit", json=as_bob, headers=bearer(ann.token)), 422)
    problem(http.post("/api/games", json={}, headers=bearer(ann.token)), 401)

    assert answer(bob.commit())["waiting_for"] == [1]


def test_nothing_sent_or_logged_shows_an_unrevealed_seed_or_a_token(server, http):
    table = Table(http, "Ann", "Bob", rounds=2)
    ann, bob = table.seats
    table.play_round()
    ann.seed, bob.seed = "a1" * 32, "b2" * 32
    responses = [ann.commit(2), ann.reveal(2), bob.commit(2), bob.reveal(2, new_key())]
    assert [each.status_code for each in responses] == [200, 409, 200, 200]

    paths = [table.path + part for part in ("", "/events", "/replay", "/receipt")]
    paths += ["/api/games", "/api/scoreboard", "/metrics", f"/healthz?token={ann.token}"]
    responses += map(http.get, paths)
    export = BytesIO()
    with House(server.db) as house:
        house.export(export)
    shown = server.output + export.getvalue().decode()
    shown += "".join(f"{each.headers} {each.text}" for each in responses)

    answer(ann.reveal(2))
    house_seed = table.data_of("DeckShuffled")[1]["seed"]
    assert bob.seed in shown and f"{table.path}/reveal" in shown
    for secret in (
        house_seed,
        ann.seed,
        ann.token,
        bob.token,
        table.opened["host_token"],
        OPERATOR_TOKEN,
    ):
        assert secret not in shown


def test_the_store_holds_no_token_that_could_be_used(server, http):
    table = Table(http)
    seat = answer(http.post(f"{table.path}/seats", json={"name": "Ann"}, headers=new_key()), 201)
    stored = sql(server.db, "SELECT * FROM seat_tokens") + sql(server.db, "SELECT * FROM answers")
    stored += sql(server.db, "SELECT * FROM table_hosts")
    assert seat["token"] not in repr(stored) and table.opened["host_token"] not in repr(stored)


def test_a_table_that_too_few_come_to_ends_after_its_wait(serve):
    server = serve("store.db")
    table = Table(server.http, "Ann", "Bob")
    answer(table.seats[0].commit())
    server.skip(1801)
    assert table.wait_for("GameEnded")["reason"] == "idle"


def test_a_table_that_was_open_in_an_imported_log_is_abandoned_with_no_seed(db, serve):
    table = Table(serve("source.db").http, "Ann", "Bob")
    table.commit_all()
    with House("source.db") as source, House(db) as house:
        source.export("log.jsonl")
        assert house.import_log("log.jsonl").open_tables == 1
        table.http = serve(db).http
        assert table.data_of("GameAbandoned") == [{"seed": None, "waiting_for": [1, 2]}]
        audit = house.audit(jobs=1)
    assert (audit.ok, audit.open_tables, audit.abandoned_tables) == (True, 0, 1)


def test_the_tables_of_the_format_s_vectors_verify():
    verdict = run("verify", VECTORS / "tables.jsonl", "--json").json
    end = json.loads((VECTORS / "tables.jsonl").read_text().splitlines()[-1])
    assert (verdict["ok"], verdict["root"], verdict["abandoned_tables"]) == (True, end["root"], 1)


def test_a_wrong_deadline_in_a_read_model_abandons_nothing_and_holds_up_nothing(serve, tmp_path):
    server = serve(str(tmp_path / "store.db"))
    table = Table(server.http, "Ann", "Bob")
    server.kill()
    sql(server.db, "UPDATE games SET deadline = 1")
    server.start()
    assert table.play_round()["status"] == "ended"
