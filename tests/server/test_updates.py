"""A seat's stream: events, cards and proofs in one message."""

import json
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from tests.support.plays import PlayTable
from tests.support.tables import answer, bearer, problem, updates
from threecard import verify
from threecard.ledger.merkle import check_consistency


def checkpoint_of(update):
    _, size, root, *_ = update["proof"].split("\n\n")[1].split("\n")
    return int(size), b64decode(root)


def receipt_of(origin, received):
    lines = [{"format": "threecard-log", "origin": origin, "version": 2}]
    lines += [line for update in received for line in update["events"] + update["texts"]]
    lines.append({"proof": received[-1]["proof"]})
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def test_the_updates_so_far_are_always_a_receipt_under_a_checkpoint_that_extends_the_last(http):
    table, key = PlayTable(http, "teen-patti", "Ann", "Bob"), http.get("/api/key").text
    with updates(http, table.id, headers=bearer(table.seats[0].token)) as stream:
        received = [next(stream)]
        for step in ["1 commit", "2 commit", "1 reveal", "2 reveal", "1 look", "1 fold"]:
            table.run(step)
            received.append(next(stream))
            while not received[-1]["events"]:
                received.append(next(stream))
            assert verify(receipt_of(table.origin, received), key=key).ok
            assert received[-1]["seat"] == table.seen_by(table.seats[0])
    assert [line for update in received for line in update["events"]] == table.events()
    assert any(update["seat"]["hand"] for update in received)
    for before, after in pairwise(received):
        proof = list(map(bytes.fromhex, after["consistency"]["proof"]))
        assert check_consistency(*checkpoint_of(before), *checkpoint_of(after), proof)


def test_a_poll_waits_for_news_and_goes_on_from_where_its_reader_stopped(http):
    table = PlayTable(http, "teen-patti", "Ann", "Bob")
    path = f"{table.path}/updates"
    first = answer(http.get(path))
    assert (first["events"], first["seat"]) == (table.events(), None)
    place = {"after": len(first["events"]), "size": first["consistency"]["to"]}
    assert answer(http.get(path, params=place))["events"] == []
    with ThreadPoolExecutor() as pool:
        polled = pool.submit(http.get, path, params=place | {"wait": 25})
        time.sleep(0.2)
        assert not polled.done()
        body = table.seats[0].request("commit")
        brief = answer(table.send(table.seats[0], "commit", body, {"Prefer": "return=seq"}))
        update = answer(polled.result())
    assert [line["seq"] for line in update["events"]] == [place["after"] + 1] == [brief["seq"]]
    assert update["consistency"]["from"] == place["size"]
    problem(http.get(path, headers=bearer("no-seat-has-this")), 401)
    problem(http.get("/api/games/999999/updates"), 404)


def test_a_quiet_stream_beats(sqlite_server):
    table = PlayTable(sqlite_server.http, "brag")
    with table.http.stream("GET", f"{table.path}/updates/stream") as response:
        lines = response.iter_lines()
        next(line for line in lines if line == "event: beat")
        beat = json.loads(next(lines).removeprefix("data: "))
    assert beat["stopped"] is False and abs(beat["now"] / 1000 - time.time()) < 60
