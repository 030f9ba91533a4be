"""A private house, and the people who come to it over plain HTTP."""

import re

import httpx

from tests.support.commands import run
from tests.support.tables import Seat, Table, answer, bearer

LINK = re.compile(r"http\S+/#/(\w+)/(\S+)")


def links_in(text):
    return {found[1]: found[0] for found in LINK.finditer(text)}


def showing(link):
    return {"Threecard-Pass": link.rpartition("/")[2]}


class Club:
    """`links` has the invitation under "join", and the host's and the auditor's."""

    def __init__(self, server):
        self.server, self._devices = server, []
        self.links = links_in(self.command("links").stdout)
        self.host = self.device(self.links["host"])

    def command(self, *arguments, **options):
        env = getattr(self.server, "key_env", None)
        return run("members", *arguments, "--db", self.server.db, env=env, **options)

    def device(self, link=None):
        """It keeps cookies. Given a link, it shows that with every request, as a program does."""
        options = {"timeout": 30, "trust_env": False, "verify": False}
        headers = showing(link) if link else {}
        self._devices.append(httpx.Client(base_url=self.server.url, headers=headers, **options))
        return self._devices[-1]

    def open(self, link, **body):
        """A new browser that has followed this link."""
        browser = self.device()
        answer(browser.post("/api/enter", json=body, headers=showing(link)))
        return browser

    def member(self, name):
        return self.open(self.links["join"], name=name)

    def second_device(self, member):
        return self.open(link_of(member, "device"))

    def entry(self, name):
        [found] = (m for m in answer(self.host.get("/api/members")) if m["name"] == name)
        return found

    def manage(self, name, action, **body):
        return self.host.post(f"/api/members/{self.entry(name)['member']}/{action}", json=body)

    def standings(self, **period):
        rows = answer(self.host.get("/api/standings", params=period))
        return [(row["name"], row["tables"], row["bought"], row["net"]) for row in rows]

    def close(self):
        for device in self._devices:
            device.close()


def link_of(device, kind, **body):
    return answer(device.post("/api/links", json={"kind": kind, **body}))["link"]


def who(device):
    found = answer(device.get("/api/club"))
    return found["role"], found["name"]


def sit(table, device, name):
    opener, table.http = table.http, device
    try:
        table.seats.append(Seat(table, name))
    finally:
        table.http = opener
    return table.seats[-1]


def pot_table(club, *, boot=10, **settings):
    return Table(club.host, play="teen-patti", chips=100, boot=boot, rounds=50, **settings)


def lose_a_boot(table, loser, round):
    """Play a round in which `loser` has the first turn and folds."""
    table.play_round(round)
    body = {"round": round, "turn": 1, "action": "fold"}
    answer(loser.http.post(f"{table.path}/act", json=body, headers=bearer(loser.token)))


def play(club, winner, loser, boot=10):
    table = pot_table(club, boot=boot)
    first, _ = (sit(table, device, who(device)[1]) for device in (loser, winner))
    lose_a_boot(table, first, 1)
    return table
