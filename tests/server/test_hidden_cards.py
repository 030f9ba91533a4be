"""Until a round is disclosed, nothing gives its seed or a card to anyone who may not have it."""

import re
import sqlite3
import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from io import BytesIO
from pathlib import Path

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.support.commands import run
from tests.support.plays import PlayTable, dealt, hand_message
from tests.support.sql import is_postgres
from tests.support.tables import OPERATOR, answer, bearer, shuffled
from threecard import House
from threecard.ledger.notes import VerifierKey

# Base64 and hex may hold a card's letters, but not set apart like this.
CARD = re.compile(r"(?<![\w+/=-])(?:10|[2-9JQKA])[CDHS♣♦♥♠](?![\w+/=-])")
COMMANDS = (
    "replay 1",
    "replay 1 --json",
    "events 1",
    "hands",
    "games",
    "scoreboard",
    "audit",
    "stats",
)


def cards_in(text):
    return set(CARD.findall(text.replace("\\n", " ")))


class Watch:
    """All that each viewer can get from a server. A seat is named by its number."""

    def __init__(self, server, table, postgres):
        self.server, self.table, self._postgres = server, table, postgres
        self.viewers = {
            "anyone": {},
            "operator": OPERATOR,
            "host": bearer(table.opened["host_token"]),
        }
        self.viewers |= {seat.number: bearer(seat.token) for seat in table.seats}
        self.routes, self.streams, self.all_bytes = [], [], bytearray()
        for path, methods in answer(server.http.get("/openapi.json"))["paths"].items():
            for method, operation in methods.items():
                self._add_route(path, method, operation)

    def _add_route(self, path, method, operation):
        parameters = [it for it in operation.get("parameters", []) if it["in"] == "query"]
        query = {it["name"]: 1 for it in parameters if it.get("required")}
        request = {"method": method, "url": re.sub("{.*?}", "1", path), "params": query}
        if "text/event-stream" in str(operation["responses"]):
            self.streams.append(request)
        elif method == "get":
            self.routes.append(request)
        else:
            self.routes.append(request | {"json": {"refused": 1}})

    def _kept(self, content):
        self.all_bytes += content
        return cards_in(content.decode(errors="replace"))

    def heard(self, response):
        assert response.status_code < 500, response.text
        return self._kept(repr(response.headers.raw).encode() + response.content)

    def sweep(self):
        """By viewer, the cards that they can find now. `store` is whoever runs the machine."""
        http, found = self.server.http, {"store": self._kept(self._from_the_machine())}
        for viewer, headers in self.viewers.items():
            responses = [http.request(**request, headers=headers) for request in self.routes]
            if isinstance(viewer, int):
                seat = self.table.seats[viewer - 1]
                responses += (seat.act(action, turn=99) for action in ("show", "peek"))
            found[viewer] = set().union(*map(self.heard, responses))
        return found

    def _from_the_machine(self):
        db, export = self.server.db, BytesIO()
        with House(db) as house:
            house.export(export)
        if is_postgres(db):
            command = [self._postgres.programs / "pg_dump", "--data-only", db]
            dump = subprocess.run(command, check=True, capture_output=True, timeout=60).stdout
        else:
            with closing(sqlite3.connect(db)) as connection:
                dump = "\n".join(connection.iterdump()).encode()
            # Their pages are random enough to hold a card's letters, but not a seed.
            self.all_bytes += b"".join(map(Path.read_bytes, Path(db).parent.glob("store.db*")))
        assert b"house_seeds" in dump
        return export.getvalue() + dump + self.server.output.encode()

    def open_streams(self, stack):
        http, timeout = self.server.http, httpx.Timeout(30, read=0.5)
        requests = [
            (viewer, http.build_request(**it, headers=headers, timeout=timeout))
            for it in self.streams
            for viewer, headers in self.viewers.items()
        ]
        return [(who, stack.enter_context(closing(self._connect(it)))) for who, it in requests]

    def _connect(self, request):
        for _ in range(60):
            with suppress(httpx.ReadTimeout):
                return self.server.http.send(request, stream=True)
        raise AssertionError("The stream did not open.")

    def drain(self, streams):
        """By viewer, the cards that their streams have carried."""

        def read(response):
            content = b""
            with suppress(httpx.ReadTimeout):
                for chunk in response.iter_bytes():
                    content += chunk
            return content

        with ThreadPoolExecutor(len(streams)) as threads:
            contents = list(threads.map(read, [response for _, response in streams]))
        found = {viewer: set() for viewer in self.viewers}
        for (viewer, _), content in zip(streams, contents, strict=True):
            assert b"SeedRevealed" in content
            found[viewer] |= self._kept(content)
        return found

    def run_commands(self):
        results = (run(*each.split(), "--db", self.server.db) for each in COMMANDS)
        return self._kept("".join(each.stdout + each.stderr for each in results).encode())


# Each step, and after it, by seat, whose cards that seat may know.
LOOKED = {1: [1], 2: [2], 3: [3]}
TEEN_PATTI = [
    ("1 commit, 2 commit, 3 commit, 4 leave", {}),
    ("1 reveal, 2 reveal", {}),
    ("3 reveal", {}),
    ("2 look, 1 bet", {2: [2]}),
    ("1 look, 3 look, 2 bet, 3 sideshow", LOOKED),
    ("2 refuse, 1 bet, 2 sideshow", LOOKED),
    ("1 accept", LOOKED | {1: [1, 2], 2: [1, 2]}),
    ("3 fold", {}),  # The round is sealed.
    ("1 commit, 2 commit, 3 commit", {}),
]
THREE_CARD_POKER = [
    ("1 commit, 2 commit, 3 commit, 4 leave, 1 reveal, 2 reveal", {}),
    ("3 reveal", LOOKED),
    ("1 play, 2 fold", LOOKED),
]


@pytest.mark.parametrize(
    ("play", "steps", "on_postgres"),
    [("teen-patti", TEEN_PATTI, False), ("three-card-poker", THREE_CARD_POKER, True)],
    ids=["teen-patti", "three-card-poker"],
)
def test_a_viewer_finds_just_the_cards_that_they_may_know(request, serve, play, steps, on_postgres):
    # A database of its own, in which any card is one of this table's.
    postgres = on_postgres and request.getfixturevalue("postgres")
    server = serve(postgres.new_database() if postgres else "store.db", "--rate-limit", 0)
    table = PlayTable(server.http, play, "Ann", "Bob", "cy", "Dee", deal_timeout=120)
    watch = Watch(server, table, postgres)
    assert len(watch.routes) > 20 and watch.streams
    sweeps = []
    with ExitStack() as stack:
        live = watch.open_streams(stack)
        for script, known in steps:
            for step in script.split(","):
                assert cards_in(repr(table.run(step))) == set()
            sweeps.append(watch.sweep())
            if known:
                told, most_known = table.seen_by(table.seats[1]), known
        streamed = watch.drain(live + watch.open_streams(stack))
    assert watch.run_commands() == set()
    hidden = bytes(watch.all_bytes)
    if play == "teen-patti":
        answer(table.host("close"))
        table.run("1 reveal, 2 leave, 3 leave")
    else:
        table.run("3 fold")

    shuffle = table.data_of("DeckShuffled")[0]
    deck = shuffled(shuffle["seed"], *(seat.seed(1) for seat in table.seats[:3]))
    hands = dealt(deck, [1, 2, 3] + [0] * (play == "three-card-poker"))
    steps, sweeps = [*steps, ("the streams", most_known)], [*sweeps, streamed]
    for (script, known), found in zip(steps, sweeps, strict=True):
        due = {
            viewer: {c for seat in known.get(viewer, []) for c in hands[seat]} for viewer in found
        }
        assert found == due, script
    seed = bytes.fromhex(shuffle["seed"])
    for spelling in (seed, seed.hex().encode(), seed.hex().upper().encode(), b64encode(seed)[:40]):
        assert spelling not in hidden

    # The same search finds everything once it is public.
    every_card = {card for hand in hands.values() for card in hand}
    watch.viewers = {"anyone": {}}
    assert all(found >= every_card for found in watch.sweep().values())
    assert watch.run_commands() >= every_card
    assert seed.hex().encode() in watch.all_bytes

    key = Ed25519PublicKey.from_public_bytes(
        VerifierKey.parse(server.http.get("/api/key").text).public
    )
    deal = next(event["hash"] for event in table.events() if event["type"] == "RoundStarted")
    assert sorted(map(int, told["signatures"])) == most_known[2]
    for owner, signature in told["signatures"].items():
        message = hand_message(table.origin, 1, 1, deal, int(owner), hands[int(owner)])
        key.verify(bytes.fromhex(signature), message)
