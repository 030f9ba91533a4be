"""Live streams of a game's events."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice

import pytest

from tests.support.commands import run
from tests.support.tables import OPERATOR, Table, answer, problem, streamed
from threecard import House


def take(lines, count):
    return list(islice(lines, count))


@contextmanager
def stuck_reader(server):
    """A connection that asks for a game of many megabytes, and reads only the first bytes."""
    with House(server.db) as house:
        game = house.new_game(seed=1, rounds=5000)
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.connect(("127.0.0.1", server.port))
        request = f"GET /api/games/{game.game}/stream HTTP/1.1\r\nHost: localhost\r\n\r\n"
        connection.sendall(request.encode())
        assert connection.recv(12) == b"HTTP/1.1 200"
        yield


def test_a_stream_gives_the_events_so_far_and_then_each_new_one(http):
    table = Table(http, "Ann", "Line\u2028break")
    with streamed(http, table.id) as lines:
        seen = take(lines, 4)
        game = table.play_round()
        seen += take(lines, game["seq"] - 4)
    assert seen == table.events()


def test_a_stream_resumes_after_any_event(http):
    number = answer(http.post("/api/games", json={}, headers=OPERATOR), 201)["game"]
    for last in range(10):
        # A browser that reconnects sends the header along with its first address.
        options = {"headers": {"Last-Event-ID": str(last)}, "params": {"after": 3}}
        with streamed(http, number, **options) as lines:
            assert [line["seq"] for line in take(lines, 10 - last)] == list(range(last + 1, 11))
    with streamed(http, number, params={"after": 3}) as lines:
        assert next(lines)["seq"] == 4
    response = http.get(f"/api/games/{number}/stream", headers={"Last-Event-ID": "soon"})
    assert problem(response, 422)["field"] == "Last-Event-ID"


def test_a_reader_who_keeps_reconnecting_during_play_misses_and_repeats_nothing(http):
    table, seen = Table(http, "Ann", "Bob", rounds=8), []
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(lambda: [table.play_round(round) for round in range(1, 9)])
        while not seen or seen[-1]["type"] != "GameEnded":
            with streamed(http, table.id, headers={"Last-Event-ID": str(len(seen))}) as lines:
                for line in islice(lines, 5):
                    seen.append(line)
                    if line["type"] == "GameEnded":
                        break
        playing.result()
    assert seen == table.events()


def test_a_stream_carries_a_long_game_and_then_a_void_from_the_command_line(server, http):
    game = answer(http.post("/api/games", json={"rounds": 200}, headers=OPERATOR), 201)
    with streamed(http, game["game"]) as lines:
        assert [line["seq"] for line in take(lines, game["seq"])] == [*range(1, game["seq"] + 1)]
        run(
            "void",
            game["game"],
            "--by",
            "A",
            "--reason",
            "B",
            "--db",
            server.db,
            env=server.key_env,
        )
        assert next(lines)["type"] == "GameVoided"


@pytest.mark.parametrize(("workers", "one_is_stuck"), [(1, True), (2, False)])
def test_readers_hold_up_neither_play_nor_sigterm(serve, tmp_path, workers, one_is_stuck):
    server = serve(str(tmp_path / "store.db"), "--workers", workers)
    table = Table(server.http, "Ann", "Bob")
    with ExitStack() as stack:
        if one_is_stuck:
            stack.enter_context(stuck_reader(server))
        streams = [stack.enter_context(streamed(server.http, table.id)) for _ in range(4)]
        game = table.play_round()
        for lines in streams:
            assert take(lines, game["seq"])[-1]["type"] == "GameEnded"

        began = time.monotonic()
        server.process.terminate()
        # httpx would raise if a stream were cut off rather than ended.
        assert [list(lines) for lines in streams] == [[]] * 4
        assert server.process.wait(30) == 0
        assert time.monotonic() - began < 10
