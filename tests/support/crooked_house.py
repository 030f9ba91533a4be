"""A house that plays through a real server, and has its key, so it can sign what it likes.

As it stands it passes everything on, under a tree of its own. Each subclass cheats in one way.
"""

import json
import threading
from base64 import b64decode, b64encode
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import httpx
from cryptography.hazmat.primitives.serialization import load_pem_private_key


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def base64(data):
    return b64encode(data).decode()


def as_json(value):
    return 200, "application/json", canonical(value)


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


class CrookedHouse:
    """It has one table. A route is answered by the method of its name, if there is one."""

    def __init__(self, server, game):
        self.server, self.game, self.heard, self.leaves = server, game, [], [b"another game"]
        pem = Path(server.key_env["THREECARD_KEY"]).read_bytes()
        self.signer = load_pem_private_key(pem, None)
        self.verifier = server.http.get("/api/key").text.strip()
        self.origin, _, public = self.verifier.split("+", 2)
        self._key_id = sha256(self.origin.encode() + b"\n" + b64decode(public)).digest()[:4]
        self._lock, self._is_open = threading.RLock(), True

    def __enter__(self):
        self._listener = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._listener.house = self
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self._is_open = False
        self._listener.shutdown()
        self._listener.server_close()

    def sent_to(self, route):
        return [request.body for request in self.heard if request.route == route]

    def honestly(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        real = self.server.http.request(
            request.command, request.path, headers=headers, content=request.content
        )
        return real.status_code, real.headers["content-type"], real.content

    def history(self, events):
        """The events as this house tells them. They are hashed afresh."""
        return events

    def tell(self, seat):
        """Change what a seat is told of its cards."""

    def _real(self, request, **query):
        token = {name: value for name, value in request.headers.items() if "Token" in name}
        path = f"/api/games/{self.game}/updates"
        return self.server.http.get(path, params=query, headers=token).json()

    def update(self, request, after=0, size=0):
        with self._lock:
            update, head = self._real(request), bytes(32)
            self.real_events = json.loads(canonical(update["events"]))
            events = self.history(update["events"])
            for seq, event in enumerate(events, 1):
                event.pop("hash", None)
                event |= {"game": self.game, "seq": seq}
                head = sha256(head + canonical(event)).digest()
                event["hash"] = head.hex()
            if (leaf := f"{self.game} {len(events)} {head.hex()}".encode()) != self.leaves[-1]:
                self.leaves.append(leaf)
            if update["seat"]:
                self.tell(update["seat"])
            hashes = [each.hex() for each in consistency(size, self.leaves)] if size else []
            return update | {
                "events": events[after:],
                "texts": [line for line in update["texts"] if after < line["seq"] <= len(events)],
                "proof": self._proof(),
                "consistency": {"from": size, "to": len(self.leaves), "proof": hashes},
            }

    def _proof(self):
        text = f"{self.origin}\n{len(self.leaves)}\n{base64(root(self.leaves))}\n"
        path = "".join(f"{base64(each)}\n" for each in path_of_last(self.leaves))
        signature = base64(self._key_id + self.signer.sign(text.encode()))
        checkpoint = f"{text}\n— {self.origin} {signature}\n"
        return f"c2sp.org/tlog-proof@v1\nindex {len(self.leaves) - 1}\n{path}\n{checkpoint}"

    def updates(self, request):
        after, size, wait = (int(request.query[name]) for name in ("after", "size", "wait"))
        if wait:
            self._real(request, after=after, wait=1)
        return as_json(self.update(request, after, size))

    def stream(self, request):
        def frames(after, size):
            with suppress(httpx.HTTPError, RuntimeError):  # The real server may be stopping.
                while self._is_open:
                    update = self.update(request, after, size)
                    after, size = after + len(update["events"]), update["consistency"]["to"]
                    yield b"event: update\ndata: %s\n\n" % canonical(update)
                    self._real(request, after=len(self.real_events), wait=1)

        held = map(int, request.headers["Last-Event-ID"].split("-"))
        return 200, "text/event-stream", frames(*held)

    def receipt(self, request):
        whole = self.update(request)
        header = {"format": "threecard-log", "origin": self.origin, "version": 2}
        lines = header, *whole["events"], *whole["texts"], {"proof": whole["proof"]}
        return 200, "application/jsonl", b"".join(canonical(each) + b"\n" for each in lines)

    def signature_on(self, number, player, cards):
        deals = [each["hash"] for each in self.real_events if each["type"] == "RoundStarted"]
        hand = {"cards": cards, "deal": deals[number - 1], "game": self.game, "round": number}
        message = canonical(hand | {"origin": self.origin, "player": player})
        return self.signer.sign(b"threecard-hand-v2\n" + message).hex()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        house, (path, _, query) = self.server.house, self.path.partition("?")
        self.route, self.query = path.rpartition("/")[2].replace("-", "_"), dict(parse_qsl(query))
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.body = json.loads(self.content or "{}")
        house.heard.append(self)
        if answer := getattr(house, self.route, house.honestly)(self):
            status, media_type, content = answer
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", media_type)
                self.end_headers()
                for piece in [content] if isinstance(content, bytes) else content:
                    self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        """It keeps no log of requests."""
