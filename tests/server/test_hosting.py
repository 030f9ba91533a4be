"""What a table's host can do, the house's bots, and tables by invitation."""

import pytest

from tests.support.plays import PlayTable
from tests.support.tables import OPERATOR, answer, bearer, problem, updates
from threecard import verify

HOST_CALLS = {
    "close": {},
    "bots": {"count": 1},
    "pause": {},
    "resume": {},
    "remove": {"player": 1},
    "rules": {"rules": "muflis"},
}


def states(game):
    return [seat["state"] for seat in game["seats"]]


def play_on(table, seat, choose=("show", "play", "refuse", "bet")):
    """This seat's moves to the end of the round. Whenever the table rests, it must wait for it."""
    number = table.game()["round"]
    while (game := table.game())["round"] == number and game["status"] == "open":
        assert seat.number in game["waiting_for"]
        if game["phase"] == "act":
            answer(seat.act(next(each for each in choose if each in game["options"])))
        else:
            answer(seat.move(game["phase"]))
    return game


def test_a_host_s_call_needs_that_table_s_token_or_the_operator_s(http):
    table, other = (PlayTable(http, "brag", "Ann", players=3, invite_only=True) for _ in range(2))
    wrong = table.seats[0].token, table.opened["invitation"], other.opened["host_token"]
    before = table.events()
    for route, body in HOST_CALLS.items():
        for headers in ({}, *map(bearer, wrong)):
            refused = http.post(f"{table.path}/{route}", json=body, headers=headers)
            assert "host_token" in problem(refused, 401)["detail"]
    assert table.events() == before and table.game()["host_token"] is None
    assert answer(table.host("pause"))["paused"]
    assert not answer(http.post(f"{table.path}/resume", headers=OPERATOR))["paused"]


def test_a_pause_stops_the_clock_and_resuming_gives_it_in_full(serve):
    server = serve("store.db")
    table = PlayTable(server.http, "brag", "Ann", "Bob", timeout=60)
    witness = PlayTable(server.http, "brag", "Cy", "Dee", timeout=60)
    table.deal(), witness.deal()
    problem(table.host("resume"), 409)
    assert answer(table.host("pause"))["deadline"] is None
    assert answer(server.http.get(f"{table.path}/updates"))["deadline"] is None
    server.skip(3600)
    witness.wait_for("DeadlineMissed")
    assert table.run("1 bet")["waiting_for"] == [2] and not table.data_of("DeadlineMissed")
    answer(table.host("resume"))
    update = answer(server.http.get(f"{table.path}/updates"))
    assert 30_000 < update["deadline"] - update["now"] <= 60_000


def test_a_removal_and_new_rules_wait_for_the_round_in_play(http):
    table = PlayTable(http, "teen-patti", "Ann", "Bob", "Cy")
    table.deal()
    assert states(answer(table.host("remove", player=3)))[2] == "playing"
    game = answer(table.host("rules", rules="muflis"))
    assert (game["rules"]["name"], game["next_rules"]["name"]) == ("teen-patti", "muflis")
    problem(table.host("remove", player=4), 422)
    game = table.run("1 fold, 2 fold")
    assert (states(game)[2], game["chips"]) == ("removed", [990, 990, 1020])
    problem(table.seats[2].move("return"), 409)
    assert table.deal(*table.seats[:2])["rules"]["name"] == "muflis"


def test_a_seat_buys_in_sits_out_and_comes_back_between_rounds(http):
    table = PlayTable(http, "brag", "Ann", "Bob", "Cy")
    ann, bob, _ = table.seats
    table.deal()
    table.run("1 raise, 2 fold")
    before = table.events()
    assert "It may" in problem(bob.move("buy"), 409)["detail"]
    assert table.events() == before
    game = table.run("3 fold, 2 buy, 3 sit-out, 1 leave")
    assert (game["chips"], game["bought"]) == ([1020, 1000, 990], [1000, 1010, 1000])
    assert game["waiting_for"] == [2]

    dee = table.sit("Dee")
    problem(ann.move("return"), 409)
    answer(dee.leave())
    assert states(answer(ann.move("return")))[0] == "waiting"
    assert answer(http.get(f"{table.path}/replay"))["ok"]


@pytest.mark.parametrize("play", ["showdown", "teen-patti", "brag", "three-card-poker"])
def test_the_house_plays_its_bots_and_closes_the_table_when_only_they_are_left(http, play):
    table = PlayTable(http, play, players=4, rounds=50)
    assert "room for 4 bots" in problem(table.host("bots", count=5), 409)["detail"]
    game = answer(table.host("bots", count=3))
    assert [(seat["bot"], seat["key"]) for seat in game["seats"]] == [(True, None)] * 3
    assert states(game) == ["waiting"] * 3
    ann = table.sit("Ann")
    for number in (2, 3, 4):
        assert play_on(table, ann)["round"] == number
        ann.move("buy")  # In case she is broke.
    game = answer(ann.leave())
    assert (game["status"], game["ending"], game["sealed"]) == ("ended", "closed", 0)
    assert verify(http.get(f"{table.path}/receipt").content, key=http.get("/api/key").text).ok


def test_a_visitor_who_says_it_is_a_bot_is_not_played_by_the_house(http):
    table = PlayTable(http, "brag", "Ann", players=3)
    table.sit("bot 1", bot=True)
    assert answer(table.host("bots", count=1))["names"] == ["Ann", "bot 1", "Bot 2"]
    assert table.run("1 commit")["waiting_for"] == [2]


def test_bots_play_on_under_another_server_and_buy_in_again(sqlite_server, serve):
    other = serve(sqlite_server.db, env=sqlite_server.key_env)
    # The boot is all that either has, so the bot goes broke at once at every second table.
    for _ in range(50):
        table = PlayTable(sqlite_server.http, "brag", "Ann", chips=10, rounds=2)
        answer(table.host("bots", count=1))
        table.http = other.http
        if (game := play_on(table, table.seats[0]))["rounds"][0]["winners"] == [1]:
            break
    assert (game["bought"], game["chips"]) == ([10, 20], [20, 10])
    table.http = sqlite_server.http
    game = play_on(table, table.seats[0])
    assert (game["status"], len(game["rounds"]), sum(game["chips"])) == ("ended", 2, 30)


def test_a_rematch_is_one_table_with_the_same_host_invitation_and_bots(http):
    table = PlayTable(http, "brag", "Ann", players=3, boot=7, rebuys=False, invite_only=True)
    answer(table.host("bots", count=1))
    answer(table.host("rules", rules="muflis"))
    problem(table.host("rematch"), 409)
    play_on(table, table.seats[0])
    answer(table.host("close"))
    problem(http.post(f"{table.path}/rematch"), 401)
    seat = bearer(table.seats[0].token)
    with updates(http, table.id, headers=seat) as stream:
        assert next(stream)["rematch"] is None
        new = answer(http.post(f"{table.path}/rematch", headers=seat), 201)
        assert next(each for each in stream if each["rematch"])["rematch"] == new["game"]
    assert answer(table.host("rematch"), 201) == new
    same = "play", "players", "boot", "rebuys", "invite_only", "rules", "wait", "disclose"
    assert [new[each] for each in same] == [table.game()[each] for each in same]
    assert (new["names"], new["host_token"], new["invitation"]) == (["Bot 1"], None, None)

    table.id, table.path = new["game"], f"/api/games/{new['game']}"
    problem(table.ask_for_seat({"name": "ann"}), 403)
    assert table.sit("ann").number == 2 and answer(table.host("pause"))["paused"]


def test_an_invite_only_table_s_names_go_only_to_those_who_hold_a_secret_of_it(http):
    name = "Ottoline"
    table = PlayTable(http, "showdown", name, "Bob", invite_only=True, rounds=1)
    other = PlayTable(http, "showdown", "Eve", invite_only=True)
    table.deal()
    paths = answer(http.get("/openapi.json"))["paths"]
    routes = [path for path in paths if "get" in paths[path] and "stream" not in path]
    routes += ["/api/games?status=ended", "/api/games?search=ottol", "/api/games?player=Ottoline"]
    routes += [f"/api/scoreboard?key={table.game()['seats'][0]['key']}"]

    def naming(**options):
        def names(route):
            request = http.build_request("GET", route.replace("{id}", str(table.id)), **options)
            return name in http.send(request).text

        return {route for route in routes if names(route)}

    assert naming() == naming(headers=bearer(other.opened["invitation"])) == set()
    assert naming(headers=bearer(other.seats[0].token)) == set()
    with updates(http, table.id) as stream:
        first = next(stream)
    assert (first["events"], first["texts"]) == (table.events(), [])
    assert verify(http.get(f"{table.path}/receipt").content, key=http.get("/api/key").text).ok

    its_own = {f"/api/games/{{id}}{part}" for part in ("", "/replay", "/receipt", "/updates")}
    for secret in (table.opened["invitation"], table.opened["host_token"], table.seats[1].token):
        assert naming(headers=bearer(secret)) == its_own
    assert naming(params={"invitation": table.opened["invitation"]}) == its_own
    assert naming(headers=OPERATOR) > its_own | {"/api/games?search=ottol"}


def test_a_friends_table_has_no_limit_on_cards_and_waits_out_a_dinner(http):
    long = {"play": "teen-patti", "players": 10, "rounds": 10_000}
    problem(http.post("/api/tables", json=long), 413)
    table = answer(http.post("/api/tables", json=long | {"invite_only": True}), 201)
    assert table["wait"] == 6 * 3600


def test_a_visitor_s_name_for_rules_is_never_logged(http):
    rules = {"name": "Priya Shah owes me", "categories": ["pair", "high card"]}
    table = PlayTable(http, "brag", rules=rules)
    answer(table.host("rules", rules=rules | {"name": "brag"}))
    assert [each["data"]["rules"]["name"] for each in table.events()[::2]] == ["custom"] * 2
    game = answer(http.post("/api/games", json={"rules": rules}, headers=OPERATOR), 201)
    assert game["rules"]["name"] == rules["name"]
