"""A server of the tests' own, written from the log's format, which signs whatever it likes.

It has one table, game 2, where its accomplice Bob takes seat 2 and always moves first. As it
stands it is honest; each subclass in the tests cheats in one way.
"""

import json
import secrets
import threading
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.tables import RANKS, commitment, shuffled

ORIGIN = "threecard/" + "c" * 32
CATEGORIES = ["three of a kind", "pair", "high card"]
RULES = {"name": "basic", "categories": CATEGORIES, "ranks": RANKS, "wild": []}
RULES |= {"ace_low_straight": "none", "top_triple": None}
SHAPE = {"players": 2, "hand_size": 3, "decks": 1, "jokers": 0, "reshuffle": True, "rules": RULES}
# What it answers a move with. A careful player pays it no heed.
UNSIGNED_GAME = SHAPE | {"game": 2, "status": "open", "started": "", "seq": 0, "deck": "table"}
UNSIGNED_GAME |= {key: [] for key in ("names", "rounds", "wins", "winners", "waiting_for")}
UNSIGNED_GAME |= dict.fromkeys(("seed", "round", "step", "deadline", "timeout", "void"))
UNSIGNED_GAME |= {"planned_rounds": 1}


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def base64(data):
    return b64encode(data).decode()


def refusal(status, detail):
    return status, "application/problem+json", canonical({"detail": detail})


# RFC 6962, section 2.1.


def split(leaves):
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return half, leaves[:half], leaves[half:]


def root(leaves):
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    _, left, right = split(leaves)
    return sha256(b"\1" + root(left) + root(right)).digest()


def path_of_last(leaves):
    if len(leaves) == 1:
        return []
    _, left, right = split(leaves)
    return [*path_of_last(right), root(left)]


def consistency(old_size, leaves, is_whole=True):
    if old_size == len(leaves):
        return [] if is_whole else [root(leaves)]
    half, left, right = split(leaves)
    if old_size <= half:
        return [*consistency(old_size, left, is_whole), root(right)]
    return [*consistency(old_size - half, right, False), root(left)]


def strength(hand):
    counts = Counter(RANKS.index(card[:-1]) for card in hand)
    return -len(counts), sorted(((n, rank) for rank, n in counts.items()), reverse=True)


def played(cards):
    """The events of a last round that deals these six cards."""
    hands = {1: cards[0:6:2], 2: cards[1:6:2]}
    winners = [
        seat for seat in hands if strength(hands[seat]) == max(map(strength, hands.values()))
    ]
    dealt = [{"player": 1 + turn % 2, "card": card} for turn, card in enumerate(cards[:6])]
    report = [f"P{each['player']} <- {each['card']}" for each in dealt]
    for seat, hand in hands.items():
        report.append(f"Player {seat}: {' '.join(hand)} ({CATEGORIES[-strength(hand)[0] - 1]})")
    report.append("Result: draw" if len(winners) == 2 else f"Result: player {winners[0]} wins")
    return [
        *(("CardDealt", each) for each in dealt),
        ("RoundScored", {"round": 1, "winners": winners, "report": "\n".join(report)}),
        ("GameEnded", {"wins": [int(seat in winners) for seat in hands], "winners": winners}),
    ]


class House:
    def __init__(self):
        self.signer = Ed25519PrivateKey.generate()
        self.house_seed, self.bobs_seed = secrets.token_hex(32), secrets.token_hex(32)
        self.first_leaf = b"1 10 " + b"1" * 64
        self.setup = SHAPE | {"format": 1, "rounds": 1, "table": True, "timeout": 1}
        self.house_promise = {"player": 0, "commitment": commitment(self.house_seed)}
        self.bobs_promise = {"player": 2, "commitment": commitment(self.bobs_seed)}
        self.appends = [[("GameStarted", self.setup), ("SeedCommitted", self.house_promise)]]
        self.heard = []  # The body of every move.
        public = b"\1" + self.signer.public_key().public_bytes_raw()
        self.key_id = sha256(ORIGIN.encode() + b"\n" + public).digest()[:4]
        self.key = f"{ORIGIN}+{self.key_id.hex()}+{base64(public)}"

    def __enter__(self):
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.house = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def append(self, kind, **data):
        self.appends.append([(kind, data)])

    def seats(self, name):
        self.append("PlayerJoined", player=1, name=name)
        self.append("PlayerJoined", player=2, name="Bob")
        return 201, "application/json", canonical({"player": 1, "token": "a-token"})

    def commit(self, round, commitment):
        self.appends.append([("SeedCommitted", self.bobs_promise)])
        self.append("SeedCommitted", player=1, commitment=commitment)

    def reveal(self, round, seed):
        self.append("SeedRevealed", player=2, seed=self.bobs_seed)
        self.append("SeedRevealed", player=1, seed=seed)
        shuffle = "DeckShuffled", {"algorithm": "sha256-v1", "seed": self.house_seed}
        self.appends[-1] += [shuffle, *self.deal(shuffled(self.house_seed, seed, self.bobs_seed))]

    def deal(self, deck):
        return played(deck)

    def abandon(self, *waiting_for):
        self.append("GameAbandoned", waiting_for=waiting_for, seed=self.house_seed)

    def log(self):
        """The event lines and the leaves, hashed afresh from the history as it now stands."""
        lines, leaves, head = [], [self.first_leaf], bytes(32)
        for append in self.appends:
            for kind, data in append:
                record = {"at": "2026-01-31T09:30:00.000Z", "data": data, "type": kind}
                record |= {"game": 2, "seq": len(lines) + 1}
                head = sha256(head + canonical(record)).digest()
                lines.append(record | {"hash": head.hex()})
            leaves.append(f"2 {len(lines)} {head.hex()}".encode())
        return lines, leaves

    def receipt(self):
        lines, leaves = self.log()
        text = f"{ORIGIN}\n{len(leaves)}\n{base64(root(leaves))}\n"
        signature = base64(self.key_id + self.signer.sign(text.encode()))
        proof = f"c2sp.org/tlog-proof@v1\nindex {len(leaves) - 1}\n"
        proof += "".join(f"{base64(each)}\n" for each in path_of_last(leaves))
        proof += f"\n{text}\n— {ORIGIN} {signature}\n"
        header = {"format": "threecard-log", "origin": ORIGIN, "version": 1}
        content = b"".join(canonical(each) + b"\n" for each in (header, *lines, {"proof": proof}))
        return 200, "application/jsonl", content

    def stream(self, after):
        messages = (b"data: %s\n\n" % canonical(line) for line in self.log()[0][after:])
        return 200, "text/event-stream", b"".join(messages)

    def answer(self, route, query, headers, body):
        """A status, a media type and a content; or False, to hang up."""
        if route in ("seats", "commit", "reveal"):
            self.heard.append(body)
            answer = getattr(self, route)(**body)
            return (200, "application/json", canonical(UNSIGNED_GAME)) if answer is None else answer
        if route == "consistency":
            old_size, size = int(query["from"]), int(query["to"])
            proof = [each.hex() for each in consistency(old_size, self.log()[1][:size])]
            return (
                200,
                "application/json",
                canonical({"from": old_size, "to": size, "proof": proof}),
            )
        return {
            "key": lambda: (200, "text/plain", self.key.encode()),
            "games": lambda: (200, "application/json", b"[]"),
            "tables": lambda: (201, "application/json", canonical(UNSIGNED_GAME)),
            "receipt": self.receipt,
            "stream": lambda: self.stream(int(headers["Last-Event-ID"])),
        }[route]()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        route = path.rpartition("/")[2]
        if answer := self.server.house.answer(route, dict(parse_qsl(query)), self.headers, body):
            status, media_type, content = answer
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        """It keeps no log of requests."""
