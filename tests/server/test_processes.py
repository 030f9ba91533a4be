"""No state lives only in a process: crashes, several servers, and a database that goes down."""

import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

import httpx

from tests.support.tables import (
    OPERATOR,
    Seat,
    Table,
    answer,
    commitment,
    eventually,
    new_key,
    problem,
    shuffled,
    streamed,
)
from threecard import House


def audit(db):
    with House(db) as house:
        verdict = house.audit(jobs=1)
    assert verdict.ok, verdict.findings
    return verdict


def race_for_the_last_seat(table, clients):
    start = threading.Barrier(len(clients))

    def sit(number, http):
        start.wait()
        return http.post(f"{table.path}/seats", json={"name": f"Racer {number}"})

    with ThreadPoolExecutor(len(clients)) as threads:
        statuses = [each.status_code for each in threads.map(sit, range(len(clients)), clients)]
    assert sorted(statuses) == [201] + [409] * (len(clients) - 1)
    assert table.game()["names"] == ["Ann", f"Racer {statuses.index(201)}"]


def test_a_killed_server_carries_on_in_mid_round_and_keeps_all_that_it_answered(db, serve):
    server = serve(db)
    http = server.http
    table = Table(http, "Ann", "Bob")
    ann, bob = table.seats
    table.commit_all()
    first = ann.reveal(headers=new_key())
    promised = table.data_of("SeedCommitted")[0]["commitment"]
    answered = []

    def keep_playing():
        with suppress(httpx.TransportError):
            while True:
                answered.append(answer(http.post("/api/games", headers=OPERATOR), 201))

    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(keep_playing) for _ in range(4)]
        eventually(lambda: len(answered) > 20)
        server.kill()
    assert [each.result() for each in writers] == [None] * 4
    server.start()

    later = {"deadline": table.game()["deadline"]}  # The time with no server does not count.
    assert answer(http.send(first.request)) == answer(first) | later
    hands = answer(bob.reveal())["rounds"][0]["hands"]
    house_seed = table.data_of("DeckShuffled")[0]["seed"]
    deck = shuffled(house_seed, ann.seed, bob.seed)
    assert (commitment(house_seed), hands) == (promised, [deck[0:6:2], deck[1:6:2]])
    assert [answer(http.get(f"/api/games/{game['game']}")) for game in answered] == answered
    audit(db)


def test_two_servers_on_one_store_serve_one_table(db, serve):
    one, two = serve(db).http, serve(db).http
    table = Table(one, "Ann", rounds=3)
    table.http = two
    table.seats.append(Seat(table, "Bob"))
    ann, bob = table.seats
    with streamed(one, table.id) as from_one, streamed(two, table.id) as from_two:
        for round in (1, 2, 3):
            ann.http, bob.http = bob.http, ann.http
            table.commit_all(round)
            with ThreadPoolExecutor(2) as threads:
                reveals = [threads.submit(seat.reveal, round) for seat in table.seats]
            dealt = sorted(answer(each.result())["rounds_played"] for each in reveals)
            assert dealt == [round - 1, round]
        events = table.events()
        assert list(islice(from_one, len(events))) == list(islice(from_two, len(events))) == events
    assert one.get("/api/checkpoint").text == two.get("/api/checkpoint").text

    headers = OPERATOR | new_key()
    with ThreadPoolExecutor(6) as threads:
        retries = threads.map(lambda http: http.post("/api/games", headers=headers), [one, two] * 3)
        assert {answer(each, 201)["game"] for each in retries} == {2}
    for _ in range(3):
        race_for_the_last_seat(Table(one, "Ann"), [one, two] * 4)

    # Both servers look out for stalled tables, and only one may act on each.
    stalled = [Table(one, "Ann", "Bob", timeout=1) for _ in range(5)]
    for each in stalled:
        each.commit_all()
    for each in stalled:
        each.wait_for("GameEnded")
        assert each.data_of("DeadlineMissed") == [{"round": 1, "waiting_for": [1, 2]}]
    verdict = audit(db)
    assert (verdict.games, verdict.open_tables) == (10, 3)


def test_two_workers_serve_one_table_add_up_their_metrics_and_die_with_their_parent(db, serve):
    server = serve(db, "--workers", 2)
    # Each request has its own connection, which either worker may take.
    limits = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(base_url=server.url, limits=limits, timeout=30, trust_env=False) as http:
        table = Table(http, "Ann", "Bob", rounds=5)
        with streamed(http, table.id) as lines:
            game = [table.play_round(round) for round in range(1, 6)][-1]
            assert list(islice(lines, game["seq"])) == table.events()
        race_for_the_last_seat(Table(http, "Ann"), [http] * 8)
        reveals = 'requests_total{method="POST",route="/api/games/{id}/reveal",status="200"} 10.0'
        assert all(reveals in http.get("/metrics").text for _ in range(4))
    assert game["status"] == "ended"
    audit(db)

    def port_is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", server.port)):
            return True

    server.process.kill()
    eventually(port_is_free)


def test_while_the_database_is_down_the_answer_is_503_and_then_play_goes_on(own_postgres, serve):
    server = serve(own_postgres.new_schema())
    http = server.http
    table = Table(http, "Ann", "Bob")
    ann, bob = table.seats
    answer(ann.commit())
    with streamed(http, table.id, params={"after": 5}) as lines:
        time.sleep(0.5)  # A new stream reads once more, and would end if that read failed.
        own_postgres.stop()
        reads = ("/healthz", "/api/games", table.path, f"{table.path}/stream", "/api/checkpoint")
        for response in (
            *map(http.get, reads),
            ann.reveal(),
            bob.commit(),
            http.post("/api/tables"),
        ):
            assert str(own_postgres.port) not in problem(response, 503)["detail"]
            assert response.headers["retry-after"] == "1"
        assert http.get("/metrics").status_code == 200

        own_postgres.start()
        assert answer(http.get("/healthz")) == {"status": "ok"}
        answer(bob.commit())
        assert table.reveal_all()["status"] == "ended"
        assert next(lines)["data"] == {"player": 2, "round": 1, "commitment": commitment(bob.seed)}
    (stalled := Table(http, "Cy", "Dee", timeout=1)).commit_all()
    assert stalled.wait_for("DeadlineMissed")["waiting_for"] == [1, 2]
    assert audit(server.db).games == 2


def test_workers_restarted_while_the_database_is_down_wait_for_it(own_postgres, serve):
    server = serve(own_postgres.new_schema(), "--workers", 2)
    http, parent = server.http, server.process.pid
    http.headers["Connection"] = "close"
    table = Table(http, "Ann", "Bob")
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    workers = [pid for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]
    assert len(workers) == 2
    with streamed(http, table.id):
        assert "threecard_open_streams 1.0" in http.get("/metrics").text
        own_postgres.stop()
        # Killed while the supervisor waits for an answer, for which it allows 30 seconds.
        for number, pause in (signal.SIGSTOP, 0.7), (signal.SIGKILL, 0):
            for pid in workers:
                os.kill(int(pid), number)
            time.sleep(pause)
    eventually(lambda: server.output.count("Play and its clocks have stopped") >= 2)

    for response in (http.get("/healthz"), http.get(table.path), table.seats[0].commit()):
        problem(response, 503)
    assert "threecard_open_streams 0.0" in http.get("/metrics").text
    own_postgres.start()
    eventually(lambda: server.output.count("Play goes on") == 2)
    assert table.play_round()["status"] == "ended"
    assert server.process.poll() is None
