"""What one client can ask of the server, and what another website cannot."""

import socket
import time
from contextlib import ExitStack

import pytest

from tests.support.shared_servers import shared_server
from tests.support.tables import (
    OPERATOR,
    Table,
    answer,
    bearer,
    eventually,
    log_size,
    problem,
    streamed,
)
from threecard.server.gate import Rations
from threecard.server.problems import Refusal

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def strict_server(tmp_path_factory):
    limits = "--max-body 200 --max-cards 60 --max-page 3 --max-tables 2 --max-streams 2"
    flags = f"{limits} --public --rate-limit 10 --table-timeout 600 --allow-host https://Cards.example:8443/"
    with shared_server(tmp_path_factory.mktemp("strict"), *flags.split()) as server:
        yield server


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    limits = "--max-tables", 15, "--max-streams", 15
    with shared_server(tmp_path_factory.mktemp("small"), *limits) as server:
        yield server


@pytest.fixture
def strict(strict_server, request):
    """Its client. Each test is a different visitor, as a proxy on this machine would say."""
    strict_server.http.headers["X-Forwarded-For"] = request.node.name
    return strict_server.http


def test_a_body_is_bounded_whether_or_not_it_gives_its_length(strict):
    def post(content):
        return strict.post("/api/games", content=content, headers=OPERATOR | JSON)

    answer(post(b"{}".ljust(200)), 201)
    assert "200 bytes" in problem(post(b"{}".ljust(201)), 413)["detail"]
    problem(post(iter([b"{}", b" " * 150, b" " * 150])), 413)


def test_a_body_may_have_64_kb_by_default(sqlite_server):
    for size, status in ((65536, 201), (65537, 413)):
        content = b"{}".ljust(size)
        answer(sqlite_server.http.post("/api/tables", content=content, headers=JSON), status)


def test_headers_without_end_are_cut_off(strict_server, strict):
    assert strict.get("/healthz", headers={"Cookie": "x" * 50_000}).status_code == 200
    with socket.create_connection(("127.0.0.1", strict_server.port), timeout=30) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nCookie: ".ljust(65_537, b"x"))
        assert connection.recv(12) == b"HTTP/1.1 431"


def test_the_work_of_one_request_is_bounded(strict):
    answer(strict.post("/api/games", json={"rounds": 10}, headers=OPERATOR), 201)
    for route in ("/api/games", "/api/tables"):
        response = strict.post(route, json={"rounds": 11}, headers=OPERATOR)
        assert problem(response, 413)["field"] == "rounds"
    assert problem(strict.post("/api/tables", json={"timeout": 601}), 422)["field"] == "timeout"


def test_a_page_is_bounded(strict):
    for _ in range(2):
        answer(strict.post("/api/games", json={"players": 4}, headers=OPERATOR), 201)
        answer(strict.post("/api/games", headers=OPERATOR), 201)
    for route in ("/api/games", "/api/scoreboard"):
        assert len(answer(strict.get(route))) == 3
        assert problem(strict.get(route, params={"limit": 4}), 422)["field"] == "limit"


def test_open_tables_are_bounded(strict):
    tables = [Table(strict, "Ann", "Bob") for _ in range(2)]
    response = strict.post("/api/tables")
    assert "2 open tables" in problem(response, 429)["detail"]
    assert int(response.headers["retry-after"]) > 0
    for table in tables:
        table.play_round()
    Table(strict, "Ann", "Bob").play_round()


def test_one_address_holds_a_fifth_of_the_tables_and_streams(small_server):
    http = small_server.http
    greedy, other = {"X-Forwarded-For": "192.0.2.1"}, {"X-Forwarded-For": "192.0.2.2"}

    def opened(visitor, **settings):
        return http.post("/api/tables", json=settings, headers=visitor)

    for settings in ({}, {"play": "brag"}, {"play": "showdown"}):
        game_id = answer(opened(greedy, **settings), 201)["game"]
    assert "one address 3 open tables" in problem(opened(greedy), 429)["detail"]
    answer(opened(other), 201)
    answer(http.post(f"/api/games/{game_id}/close", headers=OPERATOR))
    answer(opened(greedy), 201)

    with ExitStack() as stack:
        for visitor in (greedy, greedy, greedy, other):
            stack.enter_context(streamed(http, 1, headers=visitor))
        problem(http.get("/api/games/1/stream", headers=greedy), 429)


def test_one_address_takes_only_a_share_of_a_table_s_seats(small_server):
    http, table = small_server.http, Table(small_server.http, "Ann", players=3)

    def sit(name, address):
        headers = {"X-Forwarded-For": address}
        return http.post(f"{table.path}/seats", json={"name": name}, headers=headers)

    for number in range(63):
        token = answer(sit(f"Pest {number}", "192.0.2.7"), 201)["token"]
        answer(http.post(f"{table.path}/leave", headers=bearer(token)))
    assert "63 seats" in problem(sit("Pest again", "192.0.2.7"), 429)["detail"]
    assert answer(sit("Bob", "192.0.2.8"), 201)["player"] == 65


def test_tables_with_players_are_listed_before_empty_ones(small_server):
    http, visitor = small_server.http, {"X-Forwarded-For": "192.0.2.9"}
    table = Table(http, "Ann")
    for _ in range(3):
        answer(http.post("/api/tables", headers=visitor), 201)
    assert answer(http.get("/api/games?status=open&limit=1"))[0]["game"] == table.id


def test_an_address_that_grows_the_log_quickly_is_slowed_and_no_other_is(serve):
    http = serve("store.db", "--rate-limit", 5).http
    table = Table(http, "Ann", "Bob", rounds=20)
    began = time.monotonic()
    for round in range(1, 5):  # With 15 events each, they go past the minute's first 50.
        table.play_round(round)
    assert time.monotonic() - began > 4
    http.headers["X-Forwarded-For"] = "192.0.2.1"
    began = time.monotonic()
    table.play_round(5)
    assert time.monotonic() - began < 4


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_past_a_day_s_events_an_address_may_only_finish_its_rounds(monkeypatch):
    rations, now = Rations(300), time.time()
    rations.count_events("greedy", 900_000)
    monkeypatch.setattr(time, "time", lambda: now + 3600)
    await rations.wait_to_append("greedy", is_in_a_round=True)
    await rations.wait_to_append("other", is_in_a_round=False)
    with pytest.raises(Refusal, match="900,000 events a day"):
        await rations.wait_to_append("greedy", is_in_a_round=False)


def test_open_streams_are_bounded(strict):
    number = answer(strict.post("/api/games", headers=OPERATOR), 201)["game"]
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(streamed(strict, number))
        assert "2 open streams" in problem(strict.get(f"/api/games/{number}/stream"), 429)["detail"]
    eventually(lambda: "threecard_open_streams 0.0" in strict.get("/metrics").text)
    with streamed(strict, number) as lines:
        assert next(lines)["seq"] == 1


@pytest.mark.parametrize(
    ("visitor", "same", "other"),
    [
        ("192.0.2.1", "192.0.2.1", "192.0.2.2"),
        ("2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"),
        ("::ffff:192.0.2.3", "::ffff:192.0.2.3", "::ffff:192.0.2.4"),
    ],
)
def test_anonymous_writes_are_rationed_by_address(strict, visitor, same, other):
    table = Table(strict, "Ann", "Bob")

    def sit(address):
        headers = {"X-Forwarded-For": address}
        return strict.post(f"{table.path}/seats", json={"name": "Cy"}, headers=headers)

    assert [sit(visitor).status_code for _ in range(10)] == [409] * 10
    refused = sit(same)
    assert "10 anonymous writes a minute" in problem(refused, 429)["detail"]
    assert 1 <= int(refused.headers["retry-after"]) <= 60
    problem(sit(other), 409)

    strict.headers["X-Forwarded-For"] = visitor
    problem(strict.post("/api/tables"), 429)
    assert table.play_round()["status"] == "ended"
    answer(strict.post("/api/games", headers=OPERATOR), 201)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        # A name that its owner has pointed at 127.0.0.1.
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
    ],
)
def test_another_website_can_neither_write_nor_read(strict, headers):
    size = log_size(strict)
    for method, path in (("POST", "/api/tables"), ("GET", "/api/games"), ("OPTIONS", "/api/games")):
        response = strict.request(method, path, headers=headers)
        problem(response, 403)
        assert "access-control-allow-origin" not in response.headers
    assert log_size(strict) == size


@pytest.mark.parametrize("media_type", ["text/plain", "application/x-www-form-urlencoded"])
def test_a_body_that_a_form_could_send_is_refused(strict, media_type):
    problem(strict.post("/api/tables", content=b"{}", headers={"Content-Type": media_type}), 415)


@pytest.mark.parametrize(
    "origin",
    [
        "http://localhost:8000",
        "http://[::1]:8000",
        "http://192.0.2.1",
        "https://cards.example:8443",
    ],
)
def test_the_server_s_own_page_may_write(strict, origin):
    own = {"Host": origin.partition("://")[2], "Origin": origin, "Sec-Fetch-Site": "same-origin"}
    answer(strict.post("/api/games", headers=OPERATOR | own), 201)


def test_another_website_may_link_to_the_page_but_not_frame_it(strict):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    policy = strict.get("/", headers=link).raise_for_status().headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy and "unsafe" not in policy
    problem(strict.post("/api/tables", headers=link), 403)
    problem(strict.get("/", headers=link | {"Sec-Fetch-Dest": "iframe"}), 403)
