"""The operator's routes, and the routes that read."""

import json
import secrets

import pytest

from tests.support.commands import run
from tests.support.crooked_house import consistency
from tests.support.needs import VECTORS
from tests.support.sql import sql
from tests.support.tables import OPERATOR, answer, bearer, problem

VOID = {"by": "Floor", "reason": "Wrong table"}
PAIR_AGAINST_TRIPLE = ["KC", "7C", "KD", "7D", "2H", "7H"]


def new_game(http, **settings):
    return answer(http.post("/api/games", json=settings, headers=OPERATOR), 201)


def all_pages(http, path):
    pages = []
    while path:
        response = http.get(path)
        pages.append(answer(response))
        path = response.links.get("next", {}).get("url")
    return pages


@pytest.mark.parametrize("as_given", [int, str])
def test_a_chosen_seed_is_a_number_or_its_text_of_any_size(http, as_given):
    vectors = json.loads((VECTORS / "format-1.json").read_text())["mt19937"]
    for vector in vectors:
        pack = {"decks": vector["decks"], "jokers": vector["jokers"]}
        deck = vector["deck"].split()
        game = new_game(http, seed=as_given(vector["seed"]), **pack)
        assert game["rounds"][0]["hands"] == [deck[0:6:2], deck[1:6:2]]


def test_rules_are_a_preset_s_name_or_an_object(http):
    assert new_game(http, deck=PAIR_AGAINST_TRIPLE, rules="teen-patti")["winners"] == [2]
    upside_down = {"categories": ["pair", "three of a kind", "high card"]}
    assert new_game(http, deck=PAIR_AGAINST_TRIPLE, rules=upside_down)["winners"] == [1]
    presets = answer(http.get("/api/rules"))
    names = ["basic", "flush", "three-card-poker", "teen-patti", "brag", "ak47", "muflis"]
    assert [rules["name"] for rules in presets] == names
    assert new_game(http, rules=presets[-1])["rules"] == presets[-1]


def test_rules_are_never_a_path(http, tmp_path):
    (path := tmp_path / "mine.toml").write_text('categories = ["high card"]')
    for route in ("/api/games", "/api/tables"):
        response = http.post(route, json={"rules": str(path)}, headers=OPERATOR)
        assert problem(response, 422)["field"] == "rules"


def test_the_routes_that_read_say_what_the_commands_say(serve, db):
    http = serve(db).http  # In a shared log, another test's deadline could pass between two reads.
    new_game(http)
    number = new_game(http, players=["Ann", "Zoë"], rounds=2)["game"]
    for route, command in (("/events", "events"), ("/replay", "replay")):
        printed = run(command, number, "--db", db, "--json").json
        assert answer(http.get(f"/api/games/{number}{route}")) == printed
    assert http.get("/api/key").text == run("key", "--db", db).stdout


@pytest.mark.parametrize(
    "headers",
    [{}, bearer("wrong"), {"Authorization": "Basic b3A6b3A="}, {"Authorization": b"Bearer \xe9"}],
)
def test_operator_routes_need_the_operator_s_token(sqlite_server, headers):
    http = sqlite_server.http
    number = new_game(http)["game"]
    for path, body in (("/api/games", {}), (f"/api/games/{number}/void", VOID)):
        response = http.post(path, json=body, headers=headers)
        problem(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"
    (last,) = answer(http.get("/api/games?limit=1"))
    assert (last["game"], last["status"]) == (number, "ended")


def test_a_voided_game_leaves_the_scoreboard_and_is_voided_once(http):
    names = [secrets.token_hex(8), secrets.token_hex(8)]
    path = f"/api/games/{new_game(http, players=names, deck=PAIR_AGAINST_TRIPLE)['game']}"

    def their_wins():
        scores = [score for page in all_pages(http, "/api/scoreboard?limit=7") for score in page]
        return [(score["player"], score["wins"]) for score in scores if score["player"] in names]

    assert their_wins() == [(names[1], 1), (names[0], 0)]
    voided = answer(http.post(f"{path}/void", json=VOID, headers=OPERATOR))
    assert (voided["status"], voided["void"]) == ("voided", VOID)
    assert their_wins() == []
    problem(http.post(f"{path}/void", json=VOID, headers=OPERATOR), 409)


def test_pages_of_games_keep_their_filter_and_miss_nothing(http):
    name = f"O'Hara & <{secrets.token_hex(4)}>, é"
    numbers = [new_game(http, players=[name, "Bob"])["game"] for _ in range(5)]
    first = http.build_request("GET", "/api/games", params={"player": name, "limit": 2}).url
    pages = [[game["game"] for game in page] for page in all_pages(http, first)]
    assert pages == [numbers[:2:-1], numbers[2:0:-1], numbers[:1]]


def test_a_consistency_proof_is_that_of_rfc_6962(server, http):
    for _ in range(7):
        new_game(http)
    rows = sql(server.db, "SELECT game_id, seq, hash FROM leaves ORDER BY leaf")
    leaves = [f"{game} {seq} {digest.hex()}".encode() for game, seq, digest in rows]
    for old_size, size in ((3, 7), (4, 7), (7, 7), (5, len(leaves))):
        proof = [each.hex() for each in consistency(old_size, leaves[:size])]
        sizes = {"from": old_size, "to": size}
        assert answer(http.get("/api/consistency", params=sizes)) == sizes | {"proof": proof}
    assert problem(http.get("/api/consistency?from=2&to=999999"), 422)["field"] == "to"
    assert problem(http.get("/api/consistency?from=3&to=2"), 422)["field"] == "from"


@pytest.mark.parametrize("number", [0, 10**9])
def test_a_game_that_is_not_there_is_not_found_on_any_route(http, number):
    path = f"/api/games/{number}"
    for route in ("", "/events", "/replay", "/receipt", "/stream"):
        with http.stream("GET", path + route) as response:
            assert response.status_code == 404, route
    moves = {
        "seats": {"name": "Ann"},
        "void": VOID,
        "commit": {"round": 1, "commitment": "0" * 64},
        "reveal": {"round": 1, "seed": "0" * 64},
    }
    for route, body in moves.items():
        details = problem(http.post(f"{path}/{route}", json=body, headers=OPERATOR), 404)
        assert f"no game {number}" in details["detail"]
