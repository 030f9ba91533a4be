"""A move that cannot be made gets a 409 or a 422 that says why, and writes nothing."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.plays import PlaySeat, PlayTable, key_of
from tests.support.tables import Table, answer, commitment, new_key, problem


def refused(table, status, words, move, /, *arguments, **changes):
    before = table.events()
    details = problem(move(*arguments, **changes), status)
    assert words in details["detail"]
    assert table.events() == before
    return details.get("field")


def test_an_action_that_is_illegal_or_stale_is_told_what_is_allowed(http):
    table = PlayTable(http, "teen-patti", "Ann", "Bob", "cy")
    ann, bob, cy = table.seats
    refused(table, 409, "It may commit or leave.", ann.act, "bet")
    refused(table, 409, "It may commit or leave.", ann.reveal)
    table.run("1 commit")
    refused(table, 409, "waiting for seats 2 and 3 to commit", ann.commit)
    table.run("2 commit, 3 commit")
    refused(table, 409, "It may reveal or leave.", ann.act, "look")
    assert refused(table, 422, "does not match", ann.reveal, seed=bob.seed(1)) == "seed"
    table.run("1 reveal, 2 reveal, 3 reveal")

    blind = "It may look, fold, bet (10), raise (20) or leave."
    for action in ("show", "sideshow", "accept", "refuse", "play"):
        refused(table, 409, blind, ann.act, action)
    assert refused(table, 422, blind, ann.act, "check") == "action"
    refused(table, 409, f"This is turn 1, not turn 2. {blind}", ann.act, "bet", turn=2)
    refused(table, 409, f"in round 1, not round 2. {blind}", ann.act, "bet", round=2)
    assert refused(table, 422, "names its turn", cy.act, "bet", turn=None) == "turn"
    refused(table, 409, "look or leave. The table is waiting for seat 1 to act", bob.act, "fold")

    table.run("1 look, 1 bet, 2 fold, 3 bet")
    seen = "It may fold, bet (20), raise (40) or leave."
    refused(table, 409, seen, ann.act, "look")
    refused(table, 409, seen, ann.act, "show", cost=20)
    refused(table, 409, f"This is turn 4, not turn 1. {seen}", ann.act, "bet", turn=1)
    refused(table, 409, "It may leave.", bob.act, "look")
    table.run("2 leave")
    refused(table, 409, "Seat 2 has left", bob.leave)


@pytest.mark.parametrize("has_key", [False, True], ids=["plain", "idempotent"])
def test_a_double_click_acts_once(http, has_key):
    table = PlayTable(http, "brag", "Ann", "Bob")
    table.deal()
    ann, headers = table.seats[0], new_key() if has_key else {}
    body = ann.request("act", action="raise")
    with ThreadPoolExecutor(4) as threads:
        clicks = list(threads.map(lambda _: table.send(ann, "act", body, headers), range(4)))
    table.run("2 bet")
    clicks.append(table.send(ann, "act", body, headers))

    accepted = [click.json() for click in clicks if click.status_code != 409]
    assert [(it["turn"], it["pots"]) for it in accepted] == [(2, [40])] * (5 if has_key else 1)
    assert table.game()["chips"] == [970, 970]


def test_a_bad_signature_is_refused(sqlite_server):
    table, other = (PlayTable(sqlite_server.http, "brag", "Ann", "bob") for _ in range(2))
    ann, bob = table.seats
    impostor = PlaySeat(table, "Ann", key_of("Eve"))
    impostor.number = 1
    good = ann.request("commit")
    for body in (
        impostor.request("commit"),
        other.seats[0].request("commit"),
        good | {"commitment": "0" * 64},
        good | {"signature": "0" * 128},
        good | {"signature": "abc"},
        good | {"signature": None},
        good | {"seen": None},
    ):
        assert refused(table, 422, "signature", table.send, ann, "commit", body) == "signature"
    refused(table, 422, "has no key", table.send, bob, "commit", good)
    for seen in ("0" * 64, table.first_hash, other.game()["head"]):
        refused(table, 409, "`seen` must be the hash of event 3 to 4", ann.commit, seen=seen)
    answer(table.send(ann, "commit", good))


def test_a_bad_joining_is_refused(sqlite_server):
    table = PlayTable(sqlite_server.http, "brag", "Ann", players=3)
    bob = PlaySeat(table, "Bob", key_of("Bob"))
    for status, words, changes in [
        (409, "plays brag", {"play": "teen-patti"}),
        (422, "signature", {"name": "Rob"}),
        (422, "signature", {"bot": True}),
        (422, "signature", {"salt": "0" * 32}),
        (422, "salt", {"salt": None}),
        (422, "signature", {"key": "01" + "00" * 31, "signature": "01" + "00" * 63}),
        (422, "has no key", {"key": None}),
    ]:
        refused(table, status, words, table.ask_for_seat, bob.joining(**changes))
    plain = Table(table.http)
    body = {"name": "Ann", "play": "brag"}
    refused(plain, 409, "play", table.http.post, f"{plain.path}/seats", json=body)
    table.run("1 leave")
    again = PlaySeat(table, "Annie", key_of("Ann")).joining()
    refused(table, 409, "key has already sat", table.ask_for_seat, again)


def test_an_impossible_wager_is_told_its_limits(sqlite_server):
    table = PlayTable(sqlite_server.http, "three-card-poker", "Ann", chips=25)
    [ann] = table.seats
    for field, words, wager in [
        ("ante", "1 to 12", {"ante": None}),
        ("ante", "1 to 12", {"ante": 0}),
        ("ante", "1 to 12", {"ante": 13}),
        ("pair_plus", "0 to 5", {"ante": 10, "pair_plus": 6}),
        ("ante", "0", {"ante": -1}),
        ("ante", "int", {"ante": 1.5}),
        ("pair_plus", "int", {"pair_plus": "5"}),
    ]:
        assert refused(table, 422, words, ann.commit, **wager) == field
    answer(ann.commit(ante=10, pair_plus=5))

    table = PlayTable(sqlite_server.http, "brag", "Ann")
    assert refused(table, 422, "takes no ante", table.seats[0].commit, ante=5) == "ante"


@pytest.mark.parametrize(
    ("field", "settings"),
    [
        ("play", {"play": "poker"}),
        ("players", {"play": "brag", "players": 11}),
        ("players", {"play": "brag", "players": 1}),
        ("players", {"play": "three-card-poker", "players": 8}),
        ("rules", {"play": "three-card-poker", "rules": "brag"}),
        ("boot", {"play": "three-card-poker", "boot": 5}),
        ("boot", {"play": "brag", "boot": 0}),
        ("chips", {"play": "showdown", "chips": 5}),
        ("chips", {"play": "brag", "chips": 9}),
        ("chips", {"play": "brag", "chips": 10**9 + 1}),
        ("pot_limit", {"play": "brag", "pot_limit": 10_241}),
        ("chips", {"chips": 5}),
        ("rebuys", {"rebuys": True}),
        ("disclose", {"disclose": "end"}),
        ("disclose", {"play": "brag", "disclose": "never"}),
        ("deal_timeout", {"deal_timeout": 121}),
    ],
)
def test_an_impossible_table_names_its_field(sqlite_server, field, settings):
    assert problem(sqlite_server.http.post("/api/tables", json=settings), 422)["field"] == field


@pytest.mark.parametrize("name", ["ANN LEE", "Ann  Lee", "AnnLee", "Ann\u200b Lee", "Аnn Lее"])
def test_a_name_that_only_looks_new_is_taken(sqlite_server, name):
    table = PlayTable(sqlite_server.http, "showdown", "Ann Lee")
    refused(table, 409, "looks like", table.ask_for_seat, {"name": name, "play": "showdown"})
    assert table.sit("Anne Lee").number == 2


@pytest.mark.parametrize("name", ["\u200b", "\u3164\u2800", "\u0301"])
def test_a_name_must_show_something(sqlite_server, name):
    table = PlayTable(sqlite_server.http, "showdown")
    body = {"name": name, "play": "showdown"}
    assert refused(table, 422, "name", table.ask_for_seat, body) == "name"


def test_a_commitment_in_upper_case_is_stored_in_lower_and_can_be_revealed(sqlite_server):
    plain = Table(sqlite_server.http, "ann", "bob")
    for seat in plain.seats:
        answer(seat._move("commit", None, round=1, commitment=commitment(seat.seed).upper()))
    assert plain.reveal_all()["status"] == "ended"

    table = PlayTable(sqlite_server.http, "showdown", "Ann", "bob", rounds=1)
    for seat in table.seats:
        body = seat.request("commit")
        shouted = {key: value.upper() for key, value in body.items() if key != "round"}
        answer(table.send(seat, "commit", body | shouted))
    assert table.run("1 reveal, 2 reveal")["status"] == "ended"
    for each in (plain, table):
        assert answer(sqlite_server.http.get(f"{each.path}/replay"))["ok"]
