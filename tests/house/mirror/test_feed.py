"""The feed: on a store, over HTTP and on the command line."""

import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from io import BytesIO
from itertools import islice
from pathlib import Path

import msgspec
import pytest

from tests.support.betting_tables import BettingTable
from tests.support.commands import THREECARD, run
from tests.support.forger import honest_log, lines_of
from tests.support.needs import ROOT
from tests.support.outcomes import export_of
from tests.support.shown_log import entries_of
from tests.support.sql import sql
from tests.support.tables import answer, log_size, problem
from tests.support.tampering import Tampered
from threecard import BadInput, CheckFailed, Client, Conflict, House
from threecard.store.transaction import Transaction


def plain(entries):
    return msgspec.to_builtins(list(entries))


def exported(db):
    with House(db) as house:
        return entries_of(lines_of(export_of(house)))


def messages(response):
    """A stream's ids and entries."""
    last_id = None
    for line in response.iter_lines():
        if line.startswith("id: "):
            last_id = line[4:]
        elif line.startswith("data: "):
            yield last_id, json.loads(line[6:])


def test_the_feed_is_the_log_from_any_leaf_on(house):
    log = honest_log()
    house.import_log(log.export())
    entries = entries_of(log.body())
    for start in range(len(entries) + 1):
        previous = entries[start - 1]["hash"] if start else None
        assert plain(house.feed(start, previous=previous)) == entries[start:]
    with pytest.raises(Conflict, match="has size 18"):
        next(house.feed(19))
    with pytest.raises(Conflict, match="Leaf 4 of the log is not the one"):
        next(house.feed(5, previous=entries[5]["hash"]))
    for start, previous in [(-1, None), (True, None), ("1", None), (1, "AB"), (0, "0" * 64)]:
        with pytest.raises(BadInput):
            house.feed(start, previous=previous)


def test_a_page_and_an_export_take_no_query_for_each_append(house, monkeypatch):
    house.new_games(60)
    for game in range(1, 61):
        house.void(game, by="Ann", reason="A test")
    asked, prepare = [], Transaction._prepared
    monkeypatch.setattr(Transaction, "_prepared", lambda *all: asked.append(1) or prepare(*all))
    assert len(list(house.feed())) == 120 and len(asked) == 2
    house.export(BytesIO())
    assert len(asked) < 10


def test_a_lost_leaf_is_never_skipped(tmp_path):
    with closing(Tampered(db := str(tmp_path / "store.db"), "key.pem", honest_log())) as store:
        store.forge("DELETE FROM leaves WHERE leaf = 9")
        with House(db) as house, pytest.raises(CheckFailed, match="numbering is damaged"):
            list(house.feed())


def test_a_follower_sees_each_append_of_concurrent_writers_once(db, house):
    def write(_):
        with House(db) as own:
            for _ in range(10):
                own.void(own.new_game().game, by="Ann", reason="A test")

    house.upgrade()
    with ThreadPoolExecutor(3) as pool:
        writers = pool.map(write, range(3))
        seen = plain(islice(house.feed(follow=True), 60))
        list(writers)
    assert seen == exported(db)
    assert Counter(entry["game"] for entry in seen) == dict.fromkeys(range(1, 31), 2)


def test_pages_are_bounded_and_only_finished_ones_may_be_kept(server):
    with House(server.db) as house:
        house.new_games(300)
        house.new_games(3, rounds=250)
        house.new_game(rounds=900)
        house.new_game()
    pages, address = [], "/api/feed"
    while address:
        pages.append(server.http.get(address))
        address = pages[-1].links.get("next", {}).get("url")
    *finished, last = pages
    assert [entry for page in pages for entry in answer(page)] == exported(server.db)
    assert all(len(page.content) <= 2**20 or len(page.json()) == 1 for page in pages)
    assert max(len(page.content) for page in pages) > 2**20
    assert any(page.json()[-1]["leaf"] == 255 for page in finished)
    assert last.headers["cache-control"] == "no-cache"

    with House(server.db) as house:
        house.new_game()
    for page in finished:
        assert page.headers["cache-control"] == "public, max-age=86400, immutable"
        assert server.http.get(page.url).content == page.content
    assert server.http.get(last.url).content != last.content
    assert "public" not in server.http.get("/api/feed", auth=("a", "b")).headers["cache-control"]


@pytest.mark.parametrize("route", ["/api/feed", "/api/feed/stream"])
def test_a_place_in_another_history_is_refused(server, route):
    BettingTable(server.http)
    problem(server.http.get(route, params={"from": 1, "previous": "0" * 64}), 409)
    problem(server.http.get(route, params={"from": 10**9}), 409)
    assert problem(server.http.get(route, params={"from": -1}), 422)["field"] == "from"
    bad = server.http.get(route, params={"from": 1, "previous": "x"})
    assert problem(bad, 422)["field"] == "previous"


def test_streams_carry_long_appends_whole_resume_and_hold_no_erasable_name(server):
    http, start = server.http, log_size(server.http)
    with ExitStack() as stack:
        # More of them than there are turns at reading.
        opened = [http.stream("GET", f"/api/feed/stream?from={start}") for _ in range(6)]
        streams = [messages(stack.enter_context(each)) for each in opened]
        BettingTable(http, "Zephyrine")
        with House(server.db) as house:
            house.new_game(rounds=200)
            house.new_game()
        heard = [list(islice(each, 4)) for each in streams]
    expected = [(f"{each['leaf']}-{each['hash']}", each) for each in exported(server.db)[start:]]
    assert heard == [expected] * 6
    assert "PlayerJoined" in str(heard) and "Zephyrine" not in str(heard)
    for last_id in (expected[1][0], str(start + 1)):
        with http.stream("GET", "/api/feed/stream", headers={"Last-Event-ID": last_id}) as response:
            assert next(messages(response)) == expected[2]
    problem(http.get("/api/feed/stream", headers={"Last-Event-ID": f"0-{'0' * 64}"}), 409)


def test_a_live_feed_counts_as_a_stream_and_a_client_follows_across_a_restart(tmp_path, serve):
    server = serve(db := str(tmp_path / "store.db"), "--max-streams", 1)
    with server.http.stream("GET", "/api/feed/stream"):
        problem(server.http.get("/api/feed/stream"), 429)
    with Client(server.url) as client, House(db) as house, ThreadPoolExecutor(1) as pool:
        house.new_game()
        entries = client.feed(follow=True)
        assert next(entries).leaf == 0
        waiting = pool.submit(next, entries)
        house.new_game(rounds=900)
        assert len(waiting.result(60).events) > 6000
        server.kill()
        house.new_game()
        server.start()
        assert next(entries).leaf == 2


def test_the_command_prints_a_store_or_a_server_and_can_follow(server):
    BettingTable(server.http, "Ann")
    start = log_size(server.http) - 2
    expected = exported(server.db)[start:]
    assert lines_of(run("feed", "--from", start, "--db", server.db).stdout) == expected
    command = [THREECARD, "feed", server.url, "--from", str(start), "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        try:
            assert [json.loads(follower.stdout.readline()) for _ in expected] == expected
            table = BettingTable(server.http)
            assert json.loads(follower.stdout.readline())["game"] == table.id
        finally:
            follower.kill()


def test_the_manuals_projection_counts_each_card_once_over_two_runs(server):
    [script] = re.findall("```python\n(.*?)```", (ROOT / "docs/following.md").read_text(), re.S)
    for _ in range(2):
        with House(server.db) as house:
            house.new_games(3)
        printed = subprocess.check_output([sys.executable, "-c", script, server.url], text=True)
    events = (event for entry in exported(server.db) for event in entry["events"])
    dealt = Counter(event["data"]["card"] for event in events if event["type"] == "CardDealt")
    assert dict(sql("cards.db", "SELECT * FROM dealt")) == dealt
    assert int(printed.split()[1]) == max(dealt.values())


def test_a_stores_path_is_not_taken_for_a_servers_name():
    Path("store.db").touch()
    assert "Name a store with --db" in run("feed", "./store.db", expect=2).stderr
