"""One worker: its parts, the work that it does by itself, and its start and end."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from multiprocessing import parent_process
from types import FrameType

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from threecard.errors import ThreecardError
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import Access
from threecard.server.committer import Committer
from threecard.server.connections import Connections
from threecard.server.gate import Rations
from threecard.server.problems import no_storage, problem_response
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

    async def access(self, game_id: int, secret: str) -> Access:
        # What a secret opens never changes, so it may be remembered.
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
            _stop_if_orphaned()

    def _complain(self, message: str) -> None:
        """Log it once, not twice a second."""
        if message not in self._complaints:
            self._complaints.add(message)
            logger.error("%s", message)


def worker_of(request: Request) -> Worker:
    worker: Worker = request.scope["state"]["worker"]
    return worker


class Lifetime:
    """A worker serves even if the database is down at its start, and waits for it."""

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
            await asyncio.sleep(_SWEEP_SECONDS)
            _stop_if_orphaned()
        logger.info("A worker has reached the database.")

    def _end_streams(self) -> None:
        if self._worker:
            self._worker.streams.close()


def _stop_if_orphaned() -> None:
    """A worker left behind would keep the port from the next server."""
    if (supervisor := parent_process()) and not supervisor.is_alive():
        signal.raise_signal(signal.SIGTERM)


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
