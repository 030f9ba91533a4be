"""Starting the server, and watching it."""

import re
import signal
import socket
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.tables import OPERATOR, Table, answer, bearer, eventually, log_size, problem


def test_it_needs_no_set_up_and_makes_its_own_operator_s_token(serve, tmp_path):
    settings = {"THREECARD_OPERATOR_TOKEN": "", "THREECARD_MAX_TABLES": "1"}
    server = serve(str(tmp_path / "store.db"), "--no-request-log", env=settings)
    token = re.search(r"Operator's token: (\S{32})\n", server.output)[1]

    assert server.url.startswith("http://127.0.0.1:")
    assert answer(server.http.get("/api/games")) == []
    problem(server.http.post("/api/games", headers=OPERATOR), 401)
    assert answer(server.http.post("/api/games", headers=bearer(token)), 201)["game"] == 1
    assert [server.http.post("/api/tables").status_code for _ in range(2)] == [201, 429]
    assert "/api/games" not in server.output
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0


def test_a_port_in_use_is_refused_before_any_store_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--port", taken.getsockname()[1], expect=2)
    assert "already in use" in result.stderr
    assert not (tmp_path / "threecard.db").exists()


@pytest.mark.parametrize(
    ("flags", "env", "cause"),
    [
        (["--allow-host", "*"], {}, "--allow-host takes a name"),
        (["--allow-origin", "club.example"], {}, "--allow-origin takes a website"),
        (["--path-prefix", "/a b"], {}, "--path-prefix takes a path"),
        (["--rules", "brag.toml"], {}, 'already named "brag"'),
        (["--rules", "missing.toml"], {}, "missing.toml"),
        (["--db", "nowhere/store.db"], {}, "folder exists"),
        ([], {"THREECARD_OPERATOR_TOKEN": "pässword"}, "printable ASCII"),
    ],
)
def test_a_server_that_cannot_run_says_why_and_prints_no_address(flags, env, cause):
    Path("brag.toml").write_text('categories = ["high card"]')
    result = run("serve", "--port", 0, *flags, env=env, expect=2)
    assert cause in result.stderr and not result.stdout


def test_metrics_count_requests_by_route_and_not_by_game(http):
    def samples():
        lines = http.get("/metrics").text.splitlines()
        pairs = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in pairs}

    seats = 'threecard_requests_total{method="POST",route="/api/games/{id}/seats",status="201"}'
    before, size = samples(), log_size(http)
    Table(http, "Ann", "Bob")
    http.get("/made-up/12345")
    after = samples()
    assert after[seats] == before.get(seats, 0) + 2
    assert size + 3 <= after["threecard_log_leaves"] <= log_size(http)
    assert not any("made-up" in name for name in after)


def test_each_request_is_logged_on_one_line_whatever_its_path(sqlite_server):
    sqlite_server.http.get("/forged%0Aline%1b[2J")
    line = r" 127\.0\.0\.1 GET /forged\\nline\\x1b\[2J 404 [\d.]+ms\n"
    eventually(lambda: re.search(line, sqlite_server.output))


def test_head_answers_as_get_does_for_those_who_check_on_the_server(sqlite_server):
    http = sqlite_server.http
    game = answer(http.post("/api/games", headers=OPERATOR), 201)["game"]
    routes = [
        path
        for path, methods in http.get("/openapi.json").json()["paths"].items()
        if "get" in methods
    ]
    for route in (*routes, "/", "/docs", "/static/main.js", "/nothing"):
        path = route.replace("{id}", str(game))
        head = http.head(path)
        with http.stream("GET", path) as got:
            assert (head.status_code, head.content) == (got.status_code, b""), path
            assert head.headers["content-type"] == got.headers["content-type"]
    assert http.head("/api/key").headers["content-length"] == str(len(http.get("/api/key").text))
    eventually(lambda: "threecard_open_streams 0.0" in http.get("/metrics").text)


def test_the_reference_needs_nothing_from_elsewhere(sqlite_server):
    http = sqlite_server.http
    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", http.get("/docs").text)
    assert "openapi.json" in addresses and len(addresses) == 4
    for address in addresses:
        assert re.fullmatch("[a-z][a-z/.-]+", address) and http.get(address).status_code == 200
