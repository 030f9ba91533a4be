"""One worker's parts, and the work that it does by itself."""

import asyncio
import logging
import signal
import time
from collections.abc import Sequence
from multiprocessing import parent_process

from fastapi import Request

from threecard.errors import ThreecardError
from threecard.house.tables.live_house import LiveHouse
from threecard.server.committer import Committer
from threecard.server.gate import RateLimit
from threecard.server.settings import ServerSettings
from threecard.server.streams import Streams

logger = logging.getLogger("threecard.server")

_SWEEP_SECONDS = 0.5
_FORGET_SECONDS = 600
_MOST_SEATS_REMEMBERED = 50_000
_LEAST_SHARE = 2


class Worker:
    def __init__(self, house: LiveHouse, settings: ServerSettings) -> None:
        self.house, self.settings = house, settings
        self.streams = Streams(house, settings.max_streams, self.share_of(settings.max_streams))
        self.committer = Committer(house, self.streams.notice)
        self.rate_limit = RateLimit(settings.rate_limit)
        self._seats: dict[tuple[int, str], int] = {}
        self._complaints: set[str] = set()

    async def seat_of(self, game_id: int, token: str) -> int | None:
        # A token's seat never changes, so it may be remembered.
        seat = self._seats.get((game_id, token))
        if seat is None and (seat := await asyncio.to_thread(self.house.seat_of, game_id, token)):
            self.remember_seat(game_id, token, seat)
        return seat

    def remember_seat(self, game_id: int, token: str, seat: int) -> None:
        if len(self._seats) == _MOST_SEATS_REMEMBERED:
            self._seats.clear()
        self._seats[game_id, token] = seat

    def share_of(self, limit: int) -> int:
        """How much of something that is limited one address may hold."""
        return max(limit // 5, _LEAST_SHARE) if self.settings.rate_limit else limit

    def sweep(self) -> None:
        """Before any request is served, deal with the tables that stalled meanwhile."""
        chores = self.house.chores()
        self._note(self.house.transact(chores) if chores else [])

    def _note(self, outcomes: Sequence[object]) -> None:
        for error in outcomes:
            if isinstance(error, Exception):
                self._complain(str(error) if isinstance(error, ThreecardError) else repr(error))
        # The first chore is the heartbeat.
        if not (outcomes and isinstance(outcomes[0], Exception)):
            self.house.timekeeper.served()

    async def keep_house(self) -> None:
        forget_at = time.monotonic() + 5
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            try:
                chores = map(self.committer.submit, await asyncio.to_thread(self.house.chores))
                self._note(await asyncio.gather(*chores, return_exceptions=True))
                if time.monotonic() > forget_at:
                    await asyncio.to_thread(self.house.forget_old_answers)
                    forget_at = time.monotonic() + _FORGET_SECONDS
                    self._complaints.clear()
            except Exception as error:
                # Whatever went wrong, deadlines must go on being kept.
                self._complain(str(error) if isinstance(error, ThreecardError) else repr(error))
            if (supervisor := parent_process()) and not supervisor.is_alive():
                # A worker left behind would keep the port from the next server.
                signal.raise_signal(signal.SIGTERM)

    def _complain(self, message: str) -> None:
        """Log it once, not twice a second."""
        if message not in self._complaints:
            self._complaints.add(message)
            logger.error("%s", message)


def worker_of(request: Request) -> Worker:
    worker: Worker = request.scope["state"]["worker"]
    return worker
