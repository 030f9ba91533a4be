"""One worker's life. It serves even if the database is down at its start, and waits for it."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from multiprocessing import parent_process
from types import FrameType

from starlette.types import ASGIApp, Receive, Scope, Send

from threecard.errors import ThreecardError
from threecard.house.tables.live_house import LiveHouse
from threecard.server.problems import no_storage, problem_response
from threecard.server.protocol import Connections
from threecard.server.settings import ServerSettings
from threecard.server.witnessing import witnessing
from threecard.server.worker import Worker

logger = logging.getLogger("threecard.server")

_RETRY_SECONDS = 0.5


class Lifetime:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._worker: Worker | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._complaint = ""

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[dict[str, Connections]]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4))
        with LiveHouse(self._settings.db) as house, witnessing(house, self._settings):
            _when_told_to_stop(self._end_streams)
            if not await self._start(house):
                self._tasks.append(asyncio.create_task(self._keep_trying(house)))
            gc.freeze()
            yield {"connections": Connections(self._settings)}
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def around(self, app: ASGIApp) -> ASGIApp:
        """Gives each request the worker, or a 503 if it needs one and there is none yet."""

        async def with_worker(scope: Scope, receive: Receive, send: Send) -> None:
            if self._worker:
                scope["state"]["worker"] = self._worker
            elif scope["path"].startswith(("/api/", "/healthz")):
                await problem_response(no_storage())(scope, receive, send)
                return
            await app(scope, receive, send)

        return with_worker

    async def _start(self, house: LiveHouse) -> bool:
        try:
            # In a thread, since a database that is away may be slow to say so.
            await asyncio.to_thread(house.size)
            worker = Worker(house, self._settings)
            await asyncio.to_thread(worker.sweep)
        except ThreecardError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                logger.error("A worker waits for the database. %s", error)
            return False
        chores = worker.committer.run(), worker.streams.watch(), worker.keep_house()
        self._tasks += map(asyncio.create_task, chores)
        self._worker = worker
        return True

    async def _keep_trying(self, house: LiveHouse) -> None:
        while not await self._start(house):
            await asyncio.sleep(_RETRY_SECONDS)
            if (supervisor := parent_process()) and not supervisor.is_alive():
                signal.raise_signal(signal.SIGTERM)
        logger.info("A worker has reached the database.")

    def _end_streams(self) -> None:
        if self._worker:
            self._worker.streams.close()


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
