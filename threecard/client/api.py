"""The HTTP API as typed calls. It believes the server; `Player` does not."""

import secrets
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self, TypeVar

import msgspec

from threecard.audit.verdict import Verdict
from threecard.audit.verify import Checkpoints, FilePath, read_anchors
from threecard.cards.rules import Rules
from threecard.client.comparing import check_server
from threecard.client.transport import MIB, USUAL_BYTES, WHOLE_GAME_BYTES, Outage, Reply, Transport
from threecard.errors import Unavailable
from threecard.games.views import SeatView, StoredGame
from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.files import EventLine
from threecard.results import Consistency, GameSummary, Score, Seat

Answer = TypeVar("Answer")

_WITNESSED = {"witnessed": "true"}
_MOVE_SECONDS = 5  # Short, so that a turn has time for several tries.
_SILENCE_SECONDS = 60  # Several of a stream's heartbeats.
_RECONNECT_SECONDS = 0.5


class _Logged(msgspec.Struct):
    seq: int = 0


class Client:
    """A threecard server. Each call is tried again for `patience` seconds, and never acts twice.

    The address may have a proxy's path and password, as in https://ann:secret@example.org/cards,
    or be a club's link.
    """

    def __init__(self, url: str, *, patience: float = 60) -> None:
        self.transport = Transport(url, patience)
        self.url = self.transport.url

    @property
    def patience(self) -> float:
        return self.transport.patience

    @patience.setter
    def patience(self, seconds: float) -> None:
        self.transport.patience = seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.transport.close()

    def key(self) -> str:
        """The verifier key that the server says is its own."""
        return self.transport.get("/key").text.strip()

    def checkpoint(self, *, witnessed: bool = False) -> str:
        """The log as it stands, or the latest checkpoint that has the server's quorum."""
        return self.transport.get("/checkpoint", _WITNESSED if witnessed else None).text

    def verify(
        self,
        *,
        checkpoint: Checkpoints | None = None,
        key: FilePath | None = None,
        policy: FilePath | None = None,
    ) -> Verdict:
        """Check, by the server's proofs, that its log extends these checkpoints or receipts."""
        return check_server(self, read_anchors(checkpoint, key, policy))

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        answer = self._get(Consistency, "/consistency", {"from": old_size, "to": size})
        return list(map(bytes.fromhex, answer.proof))

    def game(self, game_id: int, token: str = "") -> StoredGame:
        """A table by invitation gives its names only for that, or for one of its tokens."""
        return self._get(StoredGame, f"/games/{game_id}", token=token, most_bytes=WHOLE_GAME_BYTES)

    def games(self, **filters: str | int) -> list[GameSummary]:
        """One page of games. The filters are those of `House.games`."""
        return self._get(list[GameSummary], "/games", filters)

    def all_games(self, **filters: str | int) -> Iterator[GameSummary]:
        """As `games`, but page after page, for as long as they are wanted."""
        query: Mapping[str, Any] | None = filters
        listed: set[int] = set()
        while query is not None:
            content, query = self.transport.get("/games", query)
            page = self.transport.decode(list[GameSummary], content)
            # Open tables are in the order of their players, so one may move to a later page.
            new = [each for each in page if each.game not in listed]
            if query is not None and not new:
                raise Unavailable(f"The pages of games at {self.url} go round in a circle.")
            listed.update(each.game for each in new)
            yield from new

    def events(self, game_id: int, *, after: int = 0) -> list[EventLine]:
        path = f"/games/{game_id}/events"
        return self._get(list[EventLine], path, {"after": after}, most_bytes=WHOLE_GAME_BYTES)

    def replay(self, game_id: int) -> Verdict:
        """The server's own check of a game. `verify` on a receipt needs no trust."""
        reply = self.transport.get(f"/games/{game_id}/replay", most_bytes=WHOLE_GAME_BYTES)
        shown = self.transport.decode(dict[str, Any], reply.content)
        # The answer has the game's keys and the verdict's side by side.
        nested = shown | {"game_id": game_id, "game": shown if shown.get("status") else None}
        return self.transport.decode(Verdict, msgspec.json.encode(nested))

    def scoreboard(self, **filters: str | int) -> list[Score]:
        """One page. The filters are those of `House.scoreboard`."""
        return self._get(list[Score], "/scoreboard", filters)

    def rules(self) -> list[Rules]:
        return self._get(list[Rules], "/rules")

    def limits(self) -> dict[str, int]:
        return self._get(dict[str, int], "/limits")

    def member_name(self) -> str | None:
        """That of the member whose link this client was given."""
        if not self.transport.has_link:
            return None
        name = self._get(dict[str, Any], "/club").get("name")
        return name if isinstance(name, str) else None

    def receipt(
        self, game_id: int, *, witnessed: bool = False, after: int = 0, token: str = ""
    ) -> bytes:
        """With `witnessed`, it raises Conflict until the game's last events have the quorum.

        With `after`, the server may leave out the events up to that one.
        """
        query = (_WITNESSED if witnessed else {}) | ({"after": str(after)} if after else {})
        path = f"/games/{game_id}/receipt"
        return self.transport.get(path, query, token=token, most_bytes=WHOLE_GAME_BYTES).content

    def new_game(self, token: str, **settings: object) -> StoredGame:
        """Play a game away from a table. This and `void` take the operator's token."""
        return self._post("/games", settings, token)

    def void(self, game_id: int, token: str, *, by: str, reason: str) -> StoredGame:
        return self._post(f"/games/{game_id}/void", {"by": by, "reason": reason}, token)

    def open_table(self, **settings: object) -> StoredGame:
        """The settings are named as the flags of `new-game` are."""
        return self._post("/tables", settings)

    def close_table(self, game_id: int, token: str) -> StoredGame:
        """This and the next six take the table's `host_token`, or the operator's token."""
        return self._post(f"/games/{game_id}/close", {}, token)

    def add_bots(self, game_id: int, token: str, count: int = 1) -> StoredGame:
        return self._post(f"/games/{game_id}/bots", {"count": count}, token)

    def pause(self, game_id: int, token: str) -> StoredGame:
        return self._post(f"/games/{game_id}/pause", {}, token)

    def resume(self, game_id: int, token: str) -> StoredGame:
        return self._post(f"/games/{game_id}/resume", {}, token)

    def remove(self, game_id: int, token: str, player: int) -> StoredGame:
        return self._post(f"/games/{game_id}/remove", {"player": player}, token)

    def change_rules(self, game_id: int, token: str, rules: object) -> StoredGame:
        return self._post(f"/games/{game_id}/rules", {"rules": rules}, token)

    def rematch(self, game_id: int, token: str) -> StoredGame:
        return self._post(f"/games/{game_id}/rematch", {}, token)

    def sit(
        self, game_id: int, name: str, *, idempotency_key: str | None = None, **more: object
    ) -> Seat:
        """`more` are the route's other fields, such as `key`; so too for each move."""
        path, body = f"/games/{game_id}/seats", {"name": name, **more}
        reply = self.transport.post(path, body, key=idempotency_key)
        return self.transport.decode(Seat, reply.content)

    def seat(self, game_id: int, token: str) -> SeatView:
        return self._get(SeatView, f"/games/{game_id}/seat", token=token)

    def commit(
        self, game_id: int, token: str, round: int, commitment: str, **more: object
    ) -> StoredGame:
        body = {"round": round, "commitment": commitment, **more}
        return self._post(f"/games/{game_id}/commit", body, token)

    def reveal(self, game_id: int, token: str, round: int, seed: str, **more: object) -> StoredGame:
        return self._post(f"/games/{game_id}/reveal", {"round": round, "seed": seed, **more}, token)

    def act(
        self, game_id: int, token: str, round: int, turn: int | None, action: str, **more: object
    ) -> StoredGame:
        body = {"round": round, "turn": turn, "action": action, **more}
        return self._post(f"/games/{game_id}/act", body, token)

    def buy(self, game_id: int, token: str, round: int, **more: object) -> StoredGame:
        return self._post(f"/games/{game_id}/buy", {"round": round, **more}, token)

    def sit_out(self, game_id: int, token: str, round: int, **more: object) -> StoredGame:
        return self._post(f"/games/{game_id}/sit-out", {"round": round, **more}, token)

    def leave(self, game_id: int, token: str, **more: object) -> StoredGame:
        return self._post(f"/games/{game_id}/leave", more, token)

    def come_back(self, game_id: int, token: str, round: int, **more: object) -> StoredGame:
        return self._post(f"/games/{game_id}/return", {"round": round, **more}, token)

    def send_move(self, game_id: int, token: str, route: str, body: Mapping[str, object]) -> int:
        """Try one of a seat's moves just once. Gives the number of the game's last event then."""
        path, brief = f"/games/{game_id}/{route}", {"Prefer": "return=seq"}
        reply = self.transport.post_once(path, body, token, brief, _MOVE_SECONDS)
        return self.transport.decode(_Logged, reply.content).seq

    def stream(
        self, game_id: int, *, after: int = 0, seconds: float = 3600
    ) -> Generator[EventLine, None, None]:
        """The game's events as they come, for `seconds`, resuming after any break."""
        path, deadline = f"/games/{game_id}/stream", time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            for line in self._streamed(EventLine, path, str(after), left, MIB):
                after = line.seq
                yield line
            time.sleep(max(min(_RECONNECT_SECONDS, deadline - time.monotonic()), 0))

    def feed(
        self,
        start: int = 0,
        *,
        previous: str | None = None,
        follow: bool = False,
        cached: bool = True,
    ) -> Iterator[FeedEntry]:
        """As `House.feed`. Without `cached`, it goes round any cache on the way."""
        # Many caches ignore a request's Cache-Control, but none has seen this address.
        unique = {} if cached else {"fresh": secrets.token_hex(8)}
        return self._feed(FeedPlace.checked(start, previous), follow, unique)

    def _feed(self, place: FeedPlace, follow: bool, query: dict[str, str]) -> Iterator[FeedEntry]:
        def in_order(entries: Iterator[FeedEntry]) -> Iterator[FeedEntry]:
            nonlocal place
            for entry in entries:
                if entry.leaf != place.leaf:
                    raise Unavailable(
                        f"The feed at {self.url} is out of order: it did not go on with leaf "
                        f"{place.leaf:,}."
                    )
                place = FeedPlace.after(entry)
                yield entry

        while True:
            yield from in_order(self._feed_pages(place, query))  # These give up on a lost server.
            if not follow:
                return
            last = f"{place.leaf - 1}-{place.previous}" if place.previous else str(place.leaf - 1)
            where = "/feed/stream", last if place.leaf else ""
            yield from in_order(self._streamed(FeedEntry, *where, 3600, WHOLE_GAME_BYTES))
            time.sleep(_RECONNECT_SECONDS)

    def _feed_pages(self, start: FeedPlace, query: dict[str, str]) -> Iterator[FeedEntry]:
        """Each page is fetched while the one before is read."""

        def fetch(place: FeedPlace, answer: Future[Reply]) -> None:
            where = {"from": place.leaf} | ({"previous": place.previous} if place.previous else {})
            try:
                reply = self.transport.get("/feed", where | query, most_bytes=WHOLE_GAME_BYTES)
                answer.set_result(reply)
            except Exception as error:
                answer.set_exception(error)

        coming: Future[Reply] = Future()
        fetch(start, coming)
        has_more = True
        while has_more:
            content, next_query = coming.result()
            page = self.transport.decode(list[FeedEntry], content)
            if has_more := next_query is not None:
                if not page:
                    raise Unavailable(f"The feed at {self.url} has an empty page.")
                coming, place = Future(), FeedPlace.after(page[-1])
                # A daemon, since an executor's thread would hold up the program's exit.
                threading.Thread(target=fetch, args=(place, coming), daemon=True).start()
            yield from page

    def _streamed(
        self, kind: type[Answer], path: str, last_id: str, seconds: float, most_bytes: int
    ) -> Iterator[Answer]:
        """A stream's messages, until it breaks or the time is up."""
        silence = min(seconds, _SILENCE_SECONDS)
        opening = self.transport.stream(path, last_id, silence=silence, most_bytes=most_bytes)
        with suppress(Outage), opening as stream:
            timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stream.hang_up)
            timer.daemon = True
            timer.start()
            try:
                for event in stream.events:
                    yield self.transport.decode(kind, event.data)
            finally:
                timer.cancel()

    def _get(
        self,
        kind: type[Answer],
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        token: str = "",
        most_bytes: int = USUAL_BYTES,
    ) -> Answer:
        reply = self.transport.get(path, query, token=token, most_bytes=most_bytes)
        return self.transport.decode(kind, reply.content)

    def _post(self, path: str, body: object, token: str = "") -> StoredGame:
        reply = self.transport.post(path, body, token=token)
        return self.transport.decode(StoredGame, reply.content)
