"""A table with decisions, whose other seats a test plays over plain HTTP, unsigned."""

import secrets

from tests.support.tables import answer, bearer, commitment, eventually


class BettingTable:
    def __init__(self, http, *names, play="teen-patti", **settings):
        self.http = http
        opened = answer(http.post("/api/tables", json={"play": play} | settings), 201)
        self.id, self.host_token = opened["game"], opened["host_token"]
        self.path = f"/api/games/{self.id}"
        self.tokens = {}
        for name in names:
            self.seat(name)

    def seat(self, name):
        seat = self.http.post(f"{self.path}/seats", json={"name": name})
        self.tokens[name] = answer(seat, 201)["token"]

    def game(self):
        return answer(self.http.get(self.path))

    def events(self):
        return answer(self.http.get(f"{self.path}/events"))

    def data_of(self, kind):
        return [event["data"] for event in self.events() if event["type"] == kind]

    def host(self, route, **body):
        headers = bearer(self.host_token)
        return answer(self.http.post(f"{self.path}/{route}", json=body, headers=headers))

    def move(self, name, route, **body):
        body["round"] = self.game()["round"]
        headers = bearer(self.tokens[name])
        return answer(self.http.post(f"{self.path}/{route}", json=body, headers=headers))

    def act(self, name, action):
        return self.move(name, "act", turn=self.game()["turn"], action=action)

    def commit_all(self):
        self.seeds = {name: secrets.token_hex(32) for name in self.tokens}
        for name, seed in self.seeds.items():
            self.move(name, "commit", commitment=commitment(seed))

    def reveal_all(self):
        eventually(lambda: self.game()["phase"] == "reveal")
        for name, seed in self.seeds.items():
            self.move(name, "reveal", seed=seed)

    def deal(self, visitor=None):
        """Everyone commits and reveals: the visitor by pressing Deal, or else by being in."""
        self.commit_all()
        if visitor:
            visitor.press("Deal")
        self.reveal_all()
        eventually(lambda: self.game()["phase"] != "reveal")

    def hand_of(self, name):
        return answer(self.http.get(f"{self.path}/seat", headers=bearer(self.tokens[name])))["hand"]
