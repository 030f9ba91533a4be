"""Playing at tables, over HTTP or in memory. Seats sign as the log's format says."""

from hashlib import sha256
from itertools import count, repeat
from unittest.mock import patch

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import UNSET
from msgspec.structs import replace

from tests.support.forger import Event, Log, as_file, canonical
from tests.support.tables import Table, answer, bearer, commitment
from threecard.games import commands
from threecard.games.events import encode
from threecard.games.table import responses
from threecard.games.table.events import SeedCommitted
from threecard.games.table.game import TableGame
from threecard.house.plans import TableTerms, plan_games
from threecard.ledger.files import event_line
from threecard.ledger.records import GENESIS, chain

ORIGIN = "threecard/" + "2" * 32
_TYPES = {
    "commit": "SeedCommitted",
    "reveal": "SeedRevealed",
    "act": "PlayerActed",
    "leave": "PlayerLeft",
    "return": "PlayerReturned",
    "sit-out": "PlayerSatOut",
    "buy": "ChipsBought",
}


def hex_of(*words):
    """64 hex digits that are the same each time."""
    return sha256(repr(words).encode()).hexdigest()


def key_of(name):
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(hex_of("key", name)))


def public(key):
    return key.public_key().public_bytes_raw().hex()


def name_hash(salt, name):
    return sha256(bytes.fromhex(salt) + name.encode()).hexdigest()


def move_signature(key, origin, game, kind, data):
    left_out = {"signature", "player"} if kind == "PlayerJoined" else {"signature"}
    data = {field: value for field, value in data.items() if field not in left_out}
    signed = canonical({"data": data, "game": game, "origin": origin, "type": kind})
    return key.sign(f"threecard-move-v2\n{signed}".encode()).hex()


def hand_message(origin, game, round, deal, player, cards):
    told = {"cards": cards, "deal": deal, "player": player, "round": round}
    return f"threecard-hand-v2\n{canonical(told | {'game': game, 'origin': origin})}".encode()


def dealt(deck, order):
    """By seat, three cards each from the top of the deck, going round in this order."""
    return {seat: deck[at : 3 * len(order) : len(order)] for at, seat in enumerate(order)}


class PlaySeat:
    """Each move gives what the table's `send` does. Keywords replace parts of its request."""

    def __init__(self, table, name, key):
        self.table, self.name, self.key = table, name, key
        self.number = self.token = None

    def joining(self, **changes):
        body = {"name": self.name, "play": self.table.play}
        if self.key:
            salt = hex_of("salt", self.name)[:32]
            keyed = {"key": public(self.key), "seen": self.table.first_hash}
            data = keyed | {"name": name_hash(salt, self.name), "bot": False}
            body |= keyed | {"salt": salt, "signature": self._signature("PlayerJoined", data)}
        return body | changes

    def _signature(self, kind, data):
        return move_signature(self.key, self.table.origin, self.table.id, kind, data)

    def seed(self, round):
        return hex_of("seed", self.name, self.table.id, round)

    def request(self, route, **changes):
        """The body of this move as things stand."""
        game = self.table.game()
        round = changes.get("round", game["round"] or 1)
        body, unsent = {"round": round}, {"player": self.number}
        if route == "commit":
            body["commitment"] = commitment(self.seed(round))
            if game["play"] == "three-card-poker":
                body |= {"ante": 1, "pair_plus": 0}
        elif route == "reveal":
            body["seed"] = self.seed(round)
        elif route == "act":
            body["turn"] = 0 if changes["action"] == "look" else game["turn"] or 1
            unsent["cost"] = changes.pop("cost", game["options"].get(changes["action"], 0))
        elif route == "buy":
            amount = (game["starting_chips"] or 0) - (game["chips"] or [0] * 1000)[self.number - 1]
            unsent["amount"] = changes.pop("amount", amount)
        body |= ({"seen": game["head"]} if self.key else {}) | changes
        if self.key and "signature" not in body:
            body["signature"] = self._signature(_TYPES[route], body | unsent)
        return body

    def move(self, route, **changes):
        return self.table.send(self, route, self.request(route, **changes))

    def commit(self, **changes):
        return self.move("commit", **changes)

    def reveal(self, **changes):
        return self.move("reveal", **changes)

    def act(self, action, **changes):
        return self.move("act", action=action, **changes)

    def leave(self, **changes):
        return self.move("leave", **changes)


class _Seating:
    """Names in lower case play unsigned."""

    def sit(self, name, **changes):
        seat = PlaySeat(self, name, None if name.islower() else key_of(name))
        seat.number, seat.token = self._take_seat(seat.joining(**changes))
        self.seats.append(seat)
        return seat

    def deal(self, *seats):
        """Commit and reveal for these seats, or for all."""
        for route in ("commit", "reveal"):
            for seat in seats or self.seats:
                game = self._accepted(seat.move(route))
        return game

    def run(self, script):
        """Steps such as `1 look, 1 bet, 2 leave`. It gives the game after the last."""
        for step in script.split(","):
            number, word = step.split()
            seat = self.seats[int(number) - 1]
            game = self._accepted(seat.move(word) if word in _TYPES else seat.act(word))
        return game


class PlayTable(_Seating, Table):
    """A table on a server. A move gives the response."""

    def __init__(self, http, play, *names, **settings):
        settings = {"play": play, "players": max(len(names), 2), "rounds": 9} | settings
        super().__init__(http, **settings)
        self.play, self.first_hash = play, self.events()[0]["hash"]
        self.origin = http.get("/api/key").text.split("+")[0]
        for name in names:
            self.sit(name)

    _accepted = staticmethod(answer)

    def ask_for_seat(self, body):
        return self.http.post(f"{self.path}/seats", json=body)

    def _take_seat(self, body):
        seat = answer(self.ask_for_seat({"invitation": self.opened["invitation"]} | body), 201)
        return seat["player"], seat["token"]

    def send(self, seat, route, body, headers=None):
        headers = bearer(seat.token) | (headers or {})
        return self.http.post(f"{self.path}/{route}", json=body, headers=headers)

    def seen_by(self, seat):
        return answer(self.http.get(f"{self.path}/seat", headers=bearer(seat.token)))


class _LiveFormat2(TableGame):
    """The house only ends such a table now. This plays it by its rules, to make logs to check."""

    def respond(self, command, context):
        with patch.object(responses, "FORMAT", 2):
            return super().respond(command, context)


class MemoryTable(_Seating):
    """The real game with no store, and seeds that `luck` fixes. A refused move raises.

    `views` has the game after each append. Sealed rounds wait for `disclose`.
    """

    origin = ORIGIN

    def __init__(self, play, *names, id=1, luck=0, format=3, **settings):
        settings = {"play": play, "players": max(len(names), 2), "rounds": 9} | settings
        self.play, self.id, self.seats, self.rows, self.events = play, id, [], [], []
        self.now, self._luck, self._numbers = 1_800_000_000_000, luck, count()
        self.views = []
        terms = {key: settings.pop(key) for key in TableTerms._fields if key in settings}
        terms = TableTerms(**{"timeout": 60, "wait": 1800} | terms)
        setup = plan_games(1, terms, **settings).plan.setup
        if format == 2:
            setup = replace(setup, format=2, disclose=UNSET, deal_timeout=UNSET, rebuys=UNSET)
        game = (TableGame if format == 3 else _LiveFormat2)(setup, ORIGIN)
        committed = game.make(SeedCommitted(0, 1, commitment(self.house_seed(1))))
        self._store(game, encode([setup, *committed]), ())
        self.first_hash = self.rows[0].hash.hex()
        for name in names:
            self.sit(name)

    def house_seed(self, round):
        return hex_of("house", self._luck, round)

    def game(self):
        return self._shown

    def _accepted(self, game):
        return game

    def _take_seat(self, body):
        return len(self.ask(commands.Sit(**body))["seats"]), None

    def send(self, seat, route, body):
        command = getattr(commands, route.title().replace("-", ""))
        return self.ask(command(player=seat.number, **body))

    def wait_out(self):
        """Let the deadline pass."""
        self.now = self.state.deadline()
        return self.ask(commands.Expire())

    def disclose(self):
        while self._shown["phase"] == "disclose":
            self.ask(commands.Expire())
        return self._shown

    def end(self):
        """Close the table between rounds, and disclose what is sealed."""
        self.ask(commands.Close())
        return self.disclose()

    def ask(self, move, lose_seed=False):
        round = self._shown["round"] or 0
        if self._shown["phase"] == "disclose":
            round = self.state.history[-self.state.sealed_rounds].number
        context = commands.Context(
            arrived=self.now,
            seed=None if lose_seed else self.house_seed(round),
            seed_is_gone=lose_seed,
            next_seed=self.house_seed(round + 1),
            salts=tuple(bytes.fromhex(hex_of(next(self._numbers)))[:16] for _ in range(2)),
        )
        game = self.state.copy()
        events, texts = game.respond(move, context)
        if events:
            self._store(game, encode(events), texts)
        return self._shown

    def _store(self, game, entries, texts):
        head = self.rows[-1].hash if self.rows else GENESIS
        rows = chain(self.id, len(self.rows), head, entries, repeat(self.now))
        game.stamp(rows)
        self.rows += rows
        self.events += (Event(self.id, it.type, it.data, it.at) for it in map(event_line, rows))
        self.events[-1].ends_append = True
        for seq, field, salt, text in texts:
            self.events[seq - 1].texts.append({"field": field, "salt": salt.hex(), "text": text})
        self.state = game
        self._shown = msgspec.json.decode(msgspec.json.encode(game.view(from_round=-1)))
        self.views.append(self._shown)

    def data_of(self, kind):
        return [event.data for event in self.events if event.type == kind]


def log_of(*tables):
    """A log of these tables in memory, whose ids must count from 1."""
    log = Log(as_file([{"origin": ORIGIN}]))
    for table in tables:
        log.add_game(table.events)
    return log
