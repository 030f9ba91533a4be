"""Playing at a table over plain HTTP, and what the log's format says must come of it."""

import json
import secrets
import time
from contextlib import contextmanager
from hashlib import sha256
from itertools import count

from tests.support.commands import OPERATOR_TOKEN

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


OPERATOR = bearer(OPERATOR_TOKEN)


def new_key():
    return {"Idempotency-Key": secrets.token_hex(16)}


def commitment(seed):
    return sha256(seed.encode()).hexdigest()


def shuffled(*seeds):
    """The deck that sha256-v1 makes of the house's seed and the players'."""
    key = sha256("\n".join(["threecard-shuffle-v1", *seeds]).encode()).digest()
    blocks = (sha256(key + n.to_bytes(4)).digest() for n in count())
    words = (int.from_bytes(block[at : at + 2]) for block in blocks for at in range(0, 32, 2))
    deck = [rank + suit for suit in "CDHS" for rank in RANKS]
    for i in range(51):
        left = 52 - i
        j = i + next(word for word in words if word < 65536 - 65536 % left) % left
        deck[i], deck[j] = deck[j], deck[i]
    return deck


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def problem(response, status):
    """The response's problem details, which must be in the form of RFC 9457."""
    details = answer(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert details["status"] == status and details["title"] and details["detail"]
    return details


def eventually(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "It did not happen in time."
        time.sleep(0.02)
    return result


def log_size(http):
    return int(http.get("/api/checkpoint").text.split("\n")[1])


class Seat:
    """A player. Each move goes through `http`, which a test may change, and gives the response."""

    def __init__(self, table, name):
        self.http, self.path = table.http, table.path
        body = {"name": name, "invitation": table.opened["invitation"]}
        seat = answer(self.http.post(f"{self.path}/seats", json=body), 201)
        self.number, self.token, self.seed = seat["player"], seat["token"], secrets.token_hex(32)

    def commit(self, round=1, headers=None):
        return self._move("commit", headers, round=round, commitment=commitment(self.seed))

    def reveal(self, round=1, headers=None):
        return self._move("reveal", headers, round=round, seed=self.seed)

    def leave(self):
        return self._move("leave", None)

    def _move(self, move, headers, **body):
        headers = bearer(self.token) | (headers or {})
        return self.http.post(f"{self.path}/{move}", json=body, headers=headers)


class Table:
    """A showdown, unless `play` says otherwise, with an unsigned seat for each name."""

    def __init__(self, http, *names, **settings):
        self.http = http
        self.opened = answer(http.post("/api/tables", json=settings), 201)
        self.id = self.opened["game"]
        self.path = f"/api/games/{self.id}"
        self.seats = [Seat(self, name) for name in names]

    def commit_all(self, round=1):
        for seat in self.seats:
            seat.seed = secrets.token_hex(32)
            answer(seat.commit(round))

    def reveal_all(self, round=1):
        return [answer(seat.reveal(round)) for seat in self.seats][-1]

    def play_round(self, round=1):
        self.commit_all(round)
        return self.reveal_all(round)

    def host(self, route, **body):
        """A call by the table's host. It gives the response."""
        headers = bearer(self.opened["host_token"])
        return self.http.post(f"{self.path}/{route}", json=body, headers=headers)

    def game(self):
        invitation = self.opened["invitation"]
        return answer(self.http.get(self.path, params=invitation and {"invitation": invitation}))

    def events(self):
        return answer(self.http.get(f"{self.path}/events"))

    def data_of(self, kind):
        return [event["data"] for event in self.events() if event["type"] == kind]

    def wait_for(self, kind):
        """The data of the first event of this kind, once there is one."""
        return eventually(lambda: self.data_of(kind))[0]


@contextmanager
def _server_sent(http, path, **options):
    def messages(response):
        pending = b""
        for chunk in response.iter_bytes():
            *whole, pending = (pending + chunk).split(b"\n\n")
            for message in whole:
                yield dict(line.split(b": ", 1) for line in message.split(b"\n"))

    with http.stream("GET", path, **options) as response:
        assert response.status_code == 200
        assert response.headers["content-type"].startswith("text/event-stream")
        yield (fields for fields in messages(response) if b"data" in fields)


@contextmanager
def streamed(http, game_id, **options):
    """A game's stream, as an iterator of its event lines."""

    def line_in(fields):
        line = json.loads(fields[b"data"])
        assert int(fields[b"id"]) == line["seq"]
        return line

    with _server_sent(http, f"/api/games/{game_id}/stream", **options) as messages:
        yield map(line_in, messages)


@contextmanager
def updates(http, game_id, **options):
    """A table's stream, as an iterator of its updates."""
    with _server_sent(http, f"/api/games/{game_id}/updates/stream", **options) as messages:
        yield (json.loads(each[b"data"]) for each in messages if each[b"event"] == b"update")
