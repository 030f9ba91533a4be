"""Idempotency keys, and the commits that requests share."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.sql import sql
from tests.support.tables import OPERATOR, Table, answer, eventually, new_key, problem
from threecard.errors import CheckFailed, Conflict
from threecard.games.commands import Close
from threecard.house.plans import plan_games
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import MakeMove, StoreGame
from threecard.ledger.texts import SaltedText
from threecard.store.database import Database


def last_game(http):
    return answer(http.get("/api/games?limit=1"))[0]["game"]


def test_every_write_sent_again_gets_its_first_answer_and_writes_nothing(http):
    # One key serves throughout, since it counts for one route and credential.
    key, sent = new_key(), []

    def post(path, body, headers):
        response = http.post(path, json=body, headers=headers | key)
        assert response.is_success, response.text
        sent.append(response)
        return response.json()

    post("/api/games", {}, OPERATOR)
    path = f"/api/games/{post('/api/tables', {}, {})['game']}"
    post(f"{path}/seats", {"name": "Ann"}, {})
    table = Table(http, "Ann", "Bob")
    sent += [seat.commit(headers=key) for seat in table.seats]
    sent += [seat.reveal(headers=key) for seat in table.seats]
    post(f"{table.path}/void", {"by": "Floor", "reason": "Misdeal"}, OPERATOR)
    events = table.events()
    assert events[-2]["type"] == "GameEnded"

    for first in sent:
        again = http.send(first.request)
        assert (again.status_code, again.content) == (first.status_code, first.content)
    assert (last_game(http), table.events()) == (table.id, events)
    assert answer(http.get(path))["names"] == ["Ann"]


def test_the_same_request_sent_many_times_at_once_acts_once(http):
    headers = OPERATOR | new_key()
    with ThreadPoolExecutor(12) as threads:
        responses = threads.map(lambda _: http.post("/api/games", headers=headers), range(12))
        numbers = {answer(response, 201)["game"] for response in responses}
    assert numbers == {last_game(http)}


def test_a_different_request_under_a_used_key_is_refused(http):
    post = partial(http.post, "/api/games", headers=OPERATOR | new_key())
    first = answer(post(json={"seed": 7, "rounds": 2}), 201)
    assert answer(post(json={"rounds": 2, "seed": 7}), 201) == first
    assert problem(post(json={"seed": 8, "rounds": 2}), 422)["field"] == "Idempotency-Key"
    assert last_game(http) == first["game"]


def test_a_key_does_not_stand_in_for_a_token(http):
    key = new_key()
    answer(http.post("/api/games", headers=OPERATOR | key), 201)
    problem(http.post("/api/games", headers=key), 401)


def test_a_refusal_is_not_kept(http):
    table, key = Table(http, "Ann", "Bob"), new_key()
    ann, bob = table.seats
    answer(ann.commit())
    problem(ann.reveal(headers=key), 409)
    answer(bob.commit())
    assert answer(ann.reveal(headers=key))["waiting_for"] == [2]


@pytest.mark.parametrize("key", ["", "fifteen-letters", "x" * 256])
def test_a_key_has_16_to_255_characters(sqlite_server, key):
    response = sqlite_server.http.post("/api/tables", headers={"Idempotency-Key": key})
    assert problem(response, 422)["field"] == "Idempotency-Key"


def test_an_answer_is_kept_for_a_day(server, http):
    post = partial(http.post, "/api/games", headers=OPERATOR | new_key())

    def hours_pass(hours):
        sql(server.db, "UPDATE answers SET created_at = created_at - ?", hours * 3_600_000)

    first = answer(post(), 201)["game"]
    hours_pass(23)
    assert answer(post(), 201)["game"] == first
    hours_pass(2)
    assert answer(post(), 201)["game"] == first + 1
    with LiveHouse(server.db) as house:
        house.forget_old_answers()
    assert sql(server.db, "SELECT count(*) FROM answers") == [(1,)]


def test_requests_wait_for_their_commit_and_share_it_and_a_bad_one_fails_alone(server, http):
    def metric(name):
        lines = http.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))

    first = answer(http.post("/api/games", headers=OPERATOR), 201)["game"]
    commits = metric("threecard_commit_requests_count")
    requests = [partial(http.post, "/api/games", headers=OPERATOR)] * 20
    requests[10] = partial(http.post, f"/api/games/{first}/close", headers=OPERATOR)
    other_writer = Database(server.db)
    with ThreadPoolExecutor(20) as threads:
        with other_writer.writing():
            # Alone in a group, the refusal would not wait for the lock.
            waiting = [threads.submit(requests[0])]
            eventually(lambda: metric("threecard_waiting_writes") == 1)
            waiting += [threads.submit(request) for request in requests[1:]]
            eventually(lambda: metric("threecard_waiting_writes") == 20)
            assert not any(each.done() for each in waiting)
        statuses = [each.result().status_code for each in waiting]
    other_writer.close()

    assert statuses == [201] * 10 + [409] + [201] * 9
    assert last_game(http) == first + 19
    assert metric("threecard_commit_requests_count") - commits <= 2


def test_a_request_that_breaks_or_that_the_database_refuses_leaves_nothing_and_spoils_no_other(db):
    def store(**changes):
        return StoreGame(plan_games().play()._replace(**changes))

    twice = [SaltedText(1, "name", bytes(16), "Ann")] * 2
    with LiveHouse(db) as house:
        house.upgrade()
        first, unstorable, broken, refused, second = house.transact(
            [store(), store(texts=twice), StoreGame(None), MakeMove(1, Close(), 0), store()]
        )
        assert (first.game_id, second.game_id) == (1, 2)
        assert (type(unstorable), type(refused)) == (CheckFailed, Conflict)
        assert type(broken) is TypeError
        verdict = house.audit(jobs=1)
    assert (verdict.ok, verdict.games) == (True, 2)
