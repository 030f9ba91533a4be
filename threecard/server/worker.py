"""One worker: its parts, the work that it does by itself, and its start and end."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from multiprocessing import parent_process
from types import FrameType

from fastapi import Request

from threecard.errors import ThreecardError
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import Access
from threecard.server.committer import Committer
from threecard.server.connections import Connections
from threecard.server.gate import Rations
from threecard.server.settings import ServerSettings
from threecard.server.streams import Streams
from threecard.server.witnessing import witnessing

logger = logging.getLogger("threecard.server")

_SWEEP_SECONDS = 0.5
_FORGET_SECONDS = 600
_MOST_SECRETS_REMEMBERED = 50_000
_LEAST_SHARE = 2


class Worker:
    def __init__(self, house: LiveHouse, settings: ServerSettings) -> None:
        self.house, self.settings = house, settings
        self.streams = Streams(house, settings.max_streams, self.share_of(settings.max_streams))
        self.committer = Committer(house, self.streams)
        self.rations = Rations(settings.rate_limit)
        self._access: dict[tuple[int, str], Access] = {}
        self._complaints: set[str] = set()
        self._forget_at = time.monotonic() + 5

    async def access(self, game_id: int, secret: str) -> Access:
        if self.settings.private:  # A club's host can sign a member's seats out.
            return await asyncio.to_thread(self.house.access, game_id, secret)
        if access := self._access.get((game_id, secret)):
            return access
        if any(access := await asyncio.to_thread(self.house.access, game_id, secret)):
            if len(self._access) == _MOST_SECRETS_REMEMBERED:
                self._access.clear()
            self._access[game_id, secret] = access
        return access

    def share_of(self, limit: int) -> int:
        """How much of something that is limited one address may hold."""
        return max(limit // 5, _LEAST_SHARE) if self.settings.rate_limit else limit

    async def keep_house(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await self.sweep()
            if (supervisor := parent_process()) and not supervisor.is_alive():
                # A worker left behind would keep the port from the next server.
                signal.raise_signal(signal.SIGTERM)

    async def sweep(self) -> None:
        """Store a heartbeat, and deal with the tables that have stalled."""
        outcomes: list[object] = []
        try:
            chores = map(self.committer.submit, await asyncio.to_thread(self.house.chores))
            outcomes += await asyncio.gather(*chores, return_exceptions=True)
            if not (outcomes and isinstance(outcomes[0], Exception)):
                self.house.timekeeper.served()
            if time.monotonic() > self._forget_at:
                await asyncio.to_thread(self.house.forget_old_answers)
                self._forget_at = time.monotonic() + _FORGET_SECONDS
        except Exception as error:
            # Whatever went wrong, the next sweep must come.
            outcomes.append(error)
        errors = (each for each in outcomes if isinstance(each, Exception))
        complaints = {str(e) if isinstance(e, ThreecardError) else repr(e) for e in errors}
        # Each is logged when it begins, and not twice a second.
        for complaint in complaints - self._complaints:
            logger.error("%s", complaint)
        if self._complaints and not complaints:
            logger.info("Play goes on.")
        self._complaints = complaints


def worker_of(request: Request) -> Worker:
    worker: Worker = request.scope["state"]["worker"]
    return worker


@asynccontextmanager
async def lifespan(settings: ServerSettings, _: object) -> AsyncIterator[dict[str, object]]:
    """A worker starts even if the database is down, and answers 503 until it is back."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4))
    with LiveHouse(settings.db) as house, witnessing(house, settings):
        worker = Worker(house, settings)
        _when_told_to_stop(worker.streams.close)
        tasks = [asyncio.create_task(worker.committer.run())]
        await worker.sweep()
        tasks += map(asyncio.create_task, (worker.streams.watch(), worker.keep_house()))
        gc.freeze()
        yield {"worker": worker, "connections": Connections(settings)}
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _when_told_to_stop(callback: Callable[[], None]) -> None:
    """uvicorn waits for open responses before it tells the application, so listen in."""
    loop = asyncio.get_running_loop()
    uvicorns = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        if callable(previous := uvicorns[signal.Signals(number)]):
            previous(number, frame)

    for number in uvicorns:
        signal.signal(number, handle)
