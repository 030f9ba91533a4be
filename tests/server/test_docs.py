"""The pages about the server, run as they are written."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from tests.support.commands import run
from tests.support.needs import ROOT, require_programs
from tests.support.plays import PlayTable
from tests.support.sql import sql
from tests.support.tables import OPERATOR, Table, answer, log_size, new_key, problem
from threecard import House, verify

API = (ROOT / "docs" / "api.md").read_text()
PRODUCTION = (ROOT / "docs" / "production.md").read_text()
DATABASES = (ROOT / "docs" / "databases.md").read_text()


def blocks(page, language, heading=None):
    if heading:
        page = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)


def bash(*scripts, programs="", **variables):
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, programs, os.environ["PATH"]]))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(scripts)],
        env=os.environ | variables | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def unit_command(name):
    [command] = re.findall(f"^ExecStart=/opt/threecard/bin/(threecard {name} .*)", PRODUCTION, re.M)
    return command


def test_the_unit_s_server_knows_its_name_and_stops_as_systemd_stops_it(serve):
    server = serve("store.db", *unit_command("serve").split()[2:])
    answer(server.http.get("/api/games", headers={"Host": "cards.example.org"}))
    os.killpg(server.process.pid, signal.SIGTERM)  # Every process at once, not the first alone.
    assert server.process.wait(60) == 0


def test_the_table_played_with_curl(sqlite_server):
    require_programs("curl", "jq", "openssl")
    printed = bash(*blocks(API, "bash"), URL=sqlite_server.url)
    game = verify("receipt.jsonl", key="server.key").game
    assert (game.status, game.names) == ("ended", ["Ann", "Bob"])
    assert game.rounds[0].report in printed
    assert verify("committed.jsonl").game.phase == "reveal"


def test_the_routes_the_error_and_the_metrics_are_the_server_s(sqlite_server):
    http = sqlite_server.http
    paths = answer(http.get("/openapi.json"))["paths"]
    served = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    clubs = tuple(re.findall("`(.+?)`", re.search("A private house adds .*", API)[0]))
    served = {route for route in served if not route.split()[1].startswith(clubs)}
    assert set(re.findall(r"^\| `((?:GET|POST) \S+)`", API, re.MULTILINE)) == served

    shown = json.loads(*blocks(API, "json"))
    sent = problem(http.post("/api/tables", json={"players": 1}), 422)
    # Python 3.13 renamed this status.
    assert sent == shown | {"title": sent["title"]}

    metrics = set(re.findall(r"# TYPE (\w+)(?<!_created) ", http.get("/metrics").text))
    assert (
        set(re.findall(r"^\| `(threecard_\w+)` \| [^|]+\|$", PRODUCTION, re.MULTILINE)) == metrics
    )


def test_a_house_set_up_backed_up_restored_and_upgraded_by_the_book(postgres, serve):
    require_programs("sqlite3")
    roles = {role: f"threecard_{role.lower()}" for role in ("OWNER", "SERVER", "AUDITOR")}
    urls = {role: postgres.url("threecard", user) for role, user in roles.items()}
    urls["RESTORED"] = postgres.url("threecard_restored", roles["OWNER"])

    def follow(heading, page=DATABASES):
        return bash(*blocks(page, "bash", heading), programs=postgres.programs, **urls)

    def psql(url, script):
        command = [postgres.programs / "psql", "-X", "-v", "ON_ERROR_STOP=1", url]
        subprocess.run(command, input=script, text=True, check=True)

    make_roles, grants = blocks(DATABASES, "sql")
    psql(postgres.url("postgres"), make_roles)
    follow("Postgres and its roles")
    psql(urls["OWNER"], grants)

    server = serve(urls["SERVER"], "--table-timeout", 3600)
    http = server.http
    sealed, played = PlayTable(http, "brag", "Eve", rounds=1), Table(http, "Ann", "Bob", rounds=2)
    answer(sealed.host("bots", count=1))
    sealed.run("1 commit, 1 reveal, 1 fold")
    played.play_round(1)
    played.play_round(2)
    void = {"by": "Floor", "reason": "Misdeal"}
    answer(http.post(f"{played.path}/void", json=void, headers=OPERATOR | new_key()))
    waiting = Table(http, "Cy", "Dee", deal_timeout=3600)
    waiting.commit_all()

    secret = "house_seeds", "sealed_seeds", "seat_tokens", "answers", "table_hosts"
    refused = [("AUDITOR", f"SELECT * FROM {table}") for table in secret]
    refused += [("AUDITOR", "INSERT INTO leaves SELECT * FROM leaves")]
    refused += [("SERVER", "UPDATE events SET data = ''"), ("SERVER", "DELETE FROM leaves")]
    refused += [("SERVER", "TRUNCATE nodes"), ("SERVER", "DROP TRIGGER events_guard ON events")]
    for role, statement in refused:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(urls[role], statement)

    follow("The key", PRODUCTION)
    assert "OK: 3 games" in follow("Publishing checkpoints", PRODUCTION)
    assert "OK: 3 games" in follow("Upgrading")
    with House("threecard.db") as on_sqlite:
        on_sqlite.new_game()
        follow("Backup")
    with House("backup.db") as backup:
        assert backup.audit(jobs=1).games == 1
    size = log_size(http)

    sql(postgres.url("postgres"), "CREATE DATABASE threecard_restored OWNER threecard_owner")
    assert "OK: 3 games" in follow("Restoring")
    with House("restored.db") as imported:
        assert imported.checkpoint() == Path("checkpoint.txt").read_text()

    # The first house signs once more, so the restored one is behind.
    answer(http.post("/api/games", headers=OPERATOR), 201)
    assert log_size(http) == size + 1
    server.kill()
    restored_url = postgres.url("threecard_restored", roles["SERVER"])
    assert "--start-over" in run("serve", "--db", restored_url, "--port", 0, expect=1).stderr
    follow("Restoring", PRODUCTION)
    restored = serve(restored_url)
    assert answer(restored.http.get(waiting.path))["status"] == "abandoned"
    assert log_size(restored.http) == size + 1
    assert "cannot be used" not in server.output + restored.output
    with House(urls["AUDITOR"]) as auditor:
        assert auditor.stats().games == 3  # All but the table that was never dealt.
