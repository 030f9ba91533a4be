"""Group commit: the writes that arrive during one commit all share the next."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from threecard.games.commands import PlayerCommand
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import Answer, Heartbeat, MakeMove, Request
from threecard.server import metrics
from threecard.server.problems import Refusal
from threecard.server.streams import Streams

_MOST_IN_A_COMMIT = 256
_MOST_WAITING = 20_000
_MOST_SECONDS_GATHERING = 0.01
# A commit, its signed checkpoint and their syncs cost more than several moves do. So the more seats
# listen, the further apart commits begin, up to a time that no one at a table can notice.
_SECONDS_APART_FOR_EACH_SEAT, _MOST_SECONDS_APART = 0.001, 0.03
_SECONDS_HELD_UP = 1  # A commit that takes so long is waiting for another writer.

Waiting = tuple[Request, asyncio.Future[Answer]]


def _is_answered(answer: asyncio.Future[Answer]) -> bool:
    return answer.done() and not answer.cancelled()


class Committer:
    def __init__(self, house: LiveHouse, streams: Streams) -> None:
        self._house, self._streams, self._last_group_at = house, streams, 0.0
        self._queue: asyncio.Queue[Waiting] = asyncio.Queue(_MOST_WAITING)

    def submit(self, request: Request) -> asyncio.Future[Answer]:
        """Requests are decided in this order. The answer comes once its transaction is durable."""
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        try:
            self._queue.put_nowait((request, answer))
        except asyncio.QueueFull:
            raise Refusal(503, "Too many writes are waiting. Try again.", 1) from None
        return answer

    async def commit(self, request: Request) -> Answer:
        with metrics.WAITING.track_inprogress():
            return await self.submit(request)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        # A thread of its own, so that slow reads never hold up a commit.
        with ThreadPoolExecutor(1) as thread:
            while True:
                group = [each for each in await self._next_group() if not _is_answered(each[1])]
                if not (requests := [request for request, _ in group]):
                    continue
                committing = loop.run_in_executor(thread, self._house.transact, requests)
                await self._wait_for(committing)
                for (_, answer), outcome in zip(group, committing.result(), strict=True):
                    if answer.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        answer.set_exception(outcome)
                    else:
                        answer.set_result(outcome)
                if served := sum(type(request) is not Heartbeat for request in requests):
                    metrics.COMMIT_SIZE.observe(served)
                answers = (each for each in committing.result() if isinstance(each, Answer))
                self._streams.notice(
                    {each.game_id: each.version for each in answers if each.version}
                )

    async def _wait_for(self, committing: asyncio.Future[list[Answer | Exception]]) -> None:
        """While it is held up, refuse the moves behind it that the rules do not allow."""
        judged: set[asyncio.Future[Answer]] = set()
        while not (await asyncio.wait([committing], timeout=_SECONDS_HELD_UP))[0]:
            for request, answer in self._queued():
                if committing.done() or answer in judged:
                    continue
                if type(request) is MakeMove and isinstance(request.move, PlayerCommand):
                    judged.add(answer)
                    await self._refuse_if_hopeless(request, answer)

    def _queued(self) -> list[Waiting]:
        waiting = [self._queue.get_nowait() for _ in range(self._queue.qsize())]
        for each in waiting:
            self._queue.put_nowait(each)
        return waiting

    async def _refuse_if_hopeless(self, move: MakeMove, answer: asyncio.Future[Answer]) -> None:
        # If the store cannot be read now, the move is judged in its turn.
        with suppress(Exception):
            refusal = await asyncio.to_thread(self._house.refusal_of, move)
            if refusal and not answer.done():
                answer.set_exception(refusal)

    async def _next_group(self) -> list[Waiting]:
        """Gathers for as long as requests keep coming in, so a lone one is not kept waiting.

        Reading them beside a commit would be slower, since both threads would fight for the GIL.
        """
        group = [await self._queue.get()]
        apart = self._streams.following_tables * _SECONDS_APART_FOR_EACH_SEAT
        await asyncio.sleep(
            self._last_group_at + min(apart, _MOST_SECONDS_APART) - time.monotonic()
        )
        give_up = time.monotonic() + _MOST_SECONDS_GATHERING
        while len(group) < _MOST_IN_A_COMMIT and time.monotonic() < give_up:
            # One turn of the loop reads a request, and the next runs its route.
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            if self._queue.empty():
                break
            room = _MOST_IN_A_COMMIT - len(group)
            group += [self._queue.get_nowait() for _ in range(min(room, self._queue.qsize()))]
        self._last_group_at = time.monotonic()
        return group
