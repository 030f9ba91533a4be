"""Bad input gets a 4xx that names the field, and never a 500."""

import subprocess
import sys

import pytest

from tests.support.commands import OPERATOR_TOKEN
from tests.support.tables import OPERATOR, Table, answer, bearer, new_key, problem
from threecard import House

JSON = {"Content-Type": "application/json"}
DEEP = "[" * 20_000 + "]" * 20_000
BAD_GAMES = [
    ('{"players": 1}', "players"),
    ('{"players": 18}', "players"),
    ('{"players": true}', "players"),
    ('{"players": ["Ann"]}', "players"),
    ('{"players": ["Ann", " Ann"]}', "players"),
    ('{"players": ["Ann", "B\\u0000b"]}', "players"),
    ('{"hand_size": 3.0}', "hand_size"),
    ('{"decks": 9}', "decks"),
    ('{"jokers": -1}', "jokers"),
    ('{"rounds": "all"}', "rounds"),
    ('{"rounds": 10000, "players": 3}', "rounds"),
    ('{"rounds": 1e999}', "rounds"),
    ('{"seed": -1}', "seed"),
    ('{"seed": "lucky"}', "seed"),
    (f'{{"seed": {2**256}}}', "seed"),
    (f'{{"seed": "{"9" * 5000}"}}', "seed"),
    ('{"seed": 1, "deck": ["AS"]}', "seed"),
    ('{"deck": []}', "deck"),
    ('{"deck": ["AS", "1X"]}', "deck"),
    ('{"deck": ["AS", "AS", "2C", "3C", "4C", "5C"]}', "deck"),
    ('{"deck": ["AS", "KS", "2C", "3C", "4C", "5C"], "reshuffle": true}', "reshuffle"),
    ('{"rules": "poker"}', "rules"),
    ('{"rules": {}}', "rules"),
    ('{"rules": {"categories": ["pair"]}}', "rules"),
    ('{"rules": {"categories": ["high card"], "name": "\\u0000"}}', "rules"),
    ('{"rules": {"categories": ["high card"], "wild": [null]}}', "rules"),
    ('{"count": 5}', "count"),
    ("[]", "body"),
    ('{"players": ', "body"),
    ('{"players": ["\\ud800", "Bob"]}', "body"),
    (b'{"players": ["\xff", "Bob"]}', "body"),
    (f'{{"rules": {{"wild": {DEEP}}}}}', "body"),
]
BAD_QUERIES = [
    ("/api/games/one", "id"),
    (f"/api/games/{2**63}", "id"),
    ("/api/games?limit=0", "limit"),
    ("/api/games?before=-1", "before"),
    ("/api/games?status=won", "status"),
    ("/api/games?player=%00", "player"),
    ("/api/games?since=soon", "since"),
    ("/api/games?player=Ann&player=Bob", "player"),
    ("/api/scoreboard?play=brag&play=showdown", "play"),
    ("/api/games?until=2026-02-30", "until"),
    ("/api/games?until=0001-01-01T00:00%2B99", "until"),
    (f"/api/scoreboard?offset={2**63}", "offset"),
    ("/api/consistency?to=1", "from"),
]


def test_a_bad_game_names_its_field(http):
    first = answer(http.post("/api/games", headers=OPERATOR), 201)["game"]
    responses = [
        http.post("/api/games", content=content, headers=OPERATOR | JSON | new_key())
        for content, _ in BAD_GAMES
    ]
    named = [(problem(each, 422).get("field"), each.request.content[:70]) for each in responses]
    assert named == [(field, sent) for (_, field), (_, sent) in zip(BAD_GAMES, named, strict=True)]
    assert problem(http.post("/api/games?seed=7", headers=OPERATOR), 422)["field"] == "seed"
    assert answer(http.post("/api/games", headers=OPERATOR), 201)["game"] == first + 1


def test_a_query_that_loses_nothing_is_served(http):
    game = answer(http.post("/api/games?seed=7&_=1", json={"seed": 7}, headers=OPERATOR), 201)
    assert game["seed"] == "7"
    appended = f"/api/games?limit=1&before=1&before={game['game'] + 1}"
    assert [each["game"] for each in answer(http.get(appended))] == [game["game"]]


def test_a_bad_query_names_its_field(http):
    named = [(path, problem(http.get(path), 422).get("field")) for path, _ in BAD_QUERIES]
    assert named == BAD_QUERIES


def test_a_bad_move_names_its_field(http):
    table = Table(http, "Ann")
    seat, before = bearer(table.seats[0].token), table.events()
    for route, headers, body, field in (
        ("seats", {}, {}, "name"),
        ("seats", {}, {"name": "  "}, "name"),
        ("seats", {}, {"name": "x" * 41}, "name"),
        ("seats", {}, {"name": "\x1b[2JBob"}, "name"),
        ("commit", seat, {"round": 0, "commitment": "a" * 64}, "round"),
        ("commit", seat, {"round": 1, "commitment": "G" * 64}, "commitment"),
        ("commit", seat, {"round": 1, "commitment": "a" * 64 + "\n"}, "commitment"),
        ("reveal", seat, {"round": 1, "seed": 7}, "seed"),
        ("void", OPERATOR, {"by": "\0", "reason": "Misdeal"}, "by"),
        ("void", OPERATOR, {"by": "Floor", "reason": "x" * 501}, "reason"),
    ):
        response = http.post(f"{table.path}/{route}", json=body, headers=headers)
        assert problem(response, 422)["field"] == field
    assert table.events() == before


@pytest.mark.parametrize("body", [{"seed": 7}, {"deck": ["AS"]}, {"reshuffle": False}])
def test_no_one_chooses_the_deck_of_a_table(sqlite_server, body):
    assert problem(sqlite_server.http.post("/api/tables", json=body), 422)["field"] in body


def test_unknown_routes_and_methods_are_problems_too(sqlite_server):
    http = sqlite_server.http
    for path in ("/api/nothing", "/static/%00", "/static/%2e%2e/app.py", f"/static/{'x' * 5000}"):
        problem(http.get(path), 404)
    response = http.delete("/api/games")
    problem(response, 405)
    assert response.headers["allow"] == "GET, HEAD, POST"


def test_schemathesis_finds_no_answer_that_the_description_does_not_allow(postgres_server):
    server = postgres_server  # Of the two databases, it refuses more values.
    Table(server.http, "Ann", "Bob").play_round()
    # Some requests fit the schema and are still refused, such as 18 players for one deck.
    options = """--seed 5 --max-examples 5 --phases coverage,fuzzing --no-shrink
        --checks all --exclude-checks positive_data_acceptance --suppress-health-check all
        --exclude-operation-id-regex stream --generation-database none --no-color"""
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {OPERATOR_TOKEN}", *options.split()),
        ],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    paths = answer(server.http.get("/openapi.json"))["paths"]
    assert f"Tested: {sum(map(len, paths.values())) - 3}" in done.stdout  # All but the streams.
    with House(server.db) as house:
        assert house.audit(jobs=1).ok
