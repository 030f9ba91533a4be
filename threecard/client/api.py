"""The HTTP API as typed calls. It believes the server; `Player` does not."""

import time
from collections.abc import Generator, Iterator, Mapping
from typing import Any, Self, TypeVar

import msgspec

from threecard.audit.verdict import Verdict
from threecard.audit.verify import Checkpoints, FilePath, read_anchors
from threecard.cards.rules import Rules
from threecard.client.comparing import check_server
from threecard.client.feed import FeedReader
from threecard.client.transport import USUAL_BYTES, WHOLE_GAME_BYTES, Transport
from threecard.client.transport import Unreachable as Unreachable
from threecard.errors import Unavailable
from threecard.games.views import SeatView, StoredGame
from threecard.ledger.feed import FeedEntry, FeedPlace
from threecard.ledger.files import EventLine
from threecard.results import Consistency, GameSummary, Score, Seat

Answer = TypeVar("Answer")

_WITNESSED = {"witnessed": "true"}


class Client:
    """A threecard server. Each call is tried again for `patience` seconds, and never acts twice.

    The address may have a proxy's path and password, as in https://ann:secret@example.org/cards.
    """

    def __init__(self, url: str, *, patience: float = 60) -> None:
        self._transport = Transport(url, patience)
        self.url = self._transport.url

    @property
    def patience(self) -> float:
        return self._transport.patience

    @patience.setter
    def patience(self, seconds: float) -> None:
        self._transport.patience = seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def key(self) -> str:
        """The verifier key that the server says is its own."""
        return self._transport.get("/key").text.strip()

    def checkpoint(self, *, witnessed: bool = False) -> str:
        """The log as it stands, or the latest checkpoint that has the server's quorum."""
        return self._transport.get("/checkpoint", _WITNESSED if witnessed else None).text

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

    def game(self, game_id: int) -> StoredGame:
        return self._get(StoredGame, f"/games/{game_id}", most_bytes=WHOLE_GAME_BYTES)

    def games(self, **filters: str | int) -> list[GameSummary]:
        """One page of games. The filters are those of `House.games`."""
        return self._get(list[GameSummary], "/games", filters)

    def all_games(self, **filters: str | int) -> Iterator[GameSummary]:
        """As `games`, but page after page, for as long as they are wanted."""
        query: Mapping[str, Any] | None = filters
        oldest = None
        while query is not None:
            content, query = self._transport.get("/games", query)
            page = self._transport.decode(list[GameSummary], content)
            if not page:
                return
            if oldest is not None and page[-1].game >= oldest:
                raise Unavailable(f"The pages of games at {self.url} go round in a circle.")
            oldest = page[-1].game
            yield from page

    def events(self, game_id: int, *, after: int = 0) -> list[EventLine]:
        path = f"/games/{game_id}/events"
        return self._get(list[EventLine], path, {"after": after}, most_bytes=WHOLE_GAME_BYTES)

    def replay(self, game_id: int) -> Verdict:
        """The server's own check of a game. `verify` on a receipt needs no trust."""
        reply = self._transport.get(f"/games/{game_id}/replay", most_bytes=WHOLE_GAME_BYTES)
        shown = self._transport.decode(dict[str, Any], reply.content)
        # The answer has the game's keys and the verdict's side by side.
        nested = shown | {"game_id": game_id, "game": shown if shown.get("status") else None}
        return self._transport.decode(Verdict, msgspec.json.encode(nested))

    def scoreboard(self, **filters: str | int) -> list[Score]:
        """One page. The filters are those of `House.scoreboard`."""
        return self._get(list[Score], "/scoreboard", filters)

    def rules(self) -> list[Rules]:
        return self._get(list[Rules], "/rules")

    def limits(self) -> dict[str, int]:
        return self._get(dict[str, int], "/limits")

    def receipt(self, game_id: int, *, witnessed: bool = False, after: int = 0) -> bytes:
        """With `witnessed`, it raises Conflict until the game's last events have the quorum.

        With `after`, the server may leave out the events up to that one.
        """
        query = (_WITNESSED if witnessed else {}) | ({"after": str(after)} if after else {})
        path = f"/games/{game_id}/receipt"
        return self._transport.get(path, query or None, most_bytes=WHOLE_GAME_BYTES).content

    def new_game(self, token: str, **settings: object) -> StoredGame:
        """Play a game away from a table. This and the next two take the operator's token."""
        return self._post(StoredGame, "/games", settings, token)

    def void(self, game_id: int, token: str, *, by: str, reason: str) -> StoredGame:
        return self._post(StoredGame, f"/games/{game_id}/void", {"by": by, "reason": reason}, token)

    def close_table(self, game_id: int, token: str) -> StoredGame:
        return self._post(StoredGame, f"/games/{game_id}/close", {}, token)

    def open_table(self, **settings: object) -> StoredGame:
        """The settings are named as the flags of `new-game` are."""
        return self._post(StoredGame, "/tables", settings)

    def sit(
        self, game_id: int, name: str, *, idempotency_key: str | None = None, **more: object
    ) -> Seat:
        """`more` are the route's other fields, such as `play`; so too for each move."""
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        path, body = f"/games/{game_id}/seats", {"name": name, **more}
        reply = self._transport.post(path, body, headers=headers)
        return self._transport.decode(Seat, reply.content)

    def seat(self, game_id: int, token: str) -> SeatView:
        return self._get(SeatView, f"/games/{game_id}/seat", token=token)

    def commit(
        self, game_id: int, token: str, round: int, commitment: str, **more: object
    ) -> StoredGame:
        body = {"round": round, "commitment": commitment, **more}
        return self._post(StoredGame, f"/games/{game_id}/commit", body, token)

    def reveal(
        self, game_id: int, token: str, round: int, seed: str, *, retry: bool = True, **more: object
    ) -> StoredGame:
        body = {"round": round, "seed": seed, **more}
        return self._post(StoredGame, f"/games/{game_id}/reveal", body, token, retry)

    def act(
        self, game_id: int, token: str, round: int, turn: int | None, action: str, **more: object
    ) -> StoredGame:
        body = {"round": round, "turn": turn, "action": action, **more}
        return self._post(StoredGame, f"/games/{game_id}/act", body, token)

    def leave(self, game_id: int, token: str, **more: object) -> StoredGame:
        return self._post(StoredGame, f"/games/{game_id}/leave", more, token)

    def send_move(self, game_id: int, token: str, route: str, body: Mapping[str, object]) -> None:
        """Try one of a seat's moves just once, for a caller who reads the outcome in the log."""
        path, brief = f"/games/{game_id}/{route}", {"Prefer": "return=minimal"}
        self._transport.post(path, body, token=token, retry=False, headers=brief)

    def stream(
        self, game_id: int, *, after: int = 0, seconds: float = 3600
    ) -> Generator[EventLine, None, None]:
        """The game's events as they come, for `seconds`, resuming after any break."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            resume = {"Last-Event-ID": str(after)}
            for text in self._transport.lines(f"/games/{game_id}/stream", resume, deadline):
                if text.startswith(b"data:"):
                    line = self._transport.decode(EventLine, text[5:])
                    after = line.seq
                    yield line
            time.sleep(max(min(0.5, deadline - time.monotonic()), 0))

    def feed(
        self,
        start: int = 0,
        *,
        previous: str | None = None,
        follow: bool = False,
        cached: bool = True,
    ) -> Iterator[FeedEntry]:
        """As `House.feed`. Without `cached`, it goes round any cache on the way."""
        place = FeedPlace.checked(start, previous)
        return FeedReader(self._transport, place, cached).entries(follow)

    def _get(
        self,
        kind: type[Answer],
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        token: str = "",
        most_bytes: int = USUAL_BYTES,
    ) -> Answer:
        reply = self._transport.get(path, query, token=token, most_bytes=most_bytes)
        return self._transport.decode(kind, reply.content)

    def _post(
        self, kind: type[Answer], path: str, body: object, token: str = "", retry: bool = True
    ) -> Answer:
        reply = self._transport.post(path, body, token=token, retry=retry)
        return self._transport.decode(kind, reply.content)
