"""Sharing work between this process and others."""

import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from threecard.errors import Unavailable
from threecard.service.tuning import tune_interpreter

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_RESULTS_HELD = 64
_IDLE_SECONDS = 300  # After this a worker leaves, in case its parent was killed.


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends the workers.
    tune_interpreter()


@contextmanager
def shared_out(
    tasks: Sequence[Task],
    here: Callable[[Task], Result],
    elsewhere: Callable[[Task], Result],
    jobs: int | None,
) -> Iterator[Iterator[Result]]:
    """The tasks' results in order, from `jobs` processes in all, or from one for each core."""
    if jobs == 1 or len(tasks) < 2:
        yield map(here, tasks)
        return
    # Unlike multiprocessing, loky neither forks open connections nor reruns the caller's script.
    import loky

    workers = min(jobs or loky.cpu_count(), len(tasks)) - 1
    if not workers:
        yield map(here, tasks)
        return
    waiting = deque(tasks)
    begun: deque[Future[Result]] = deque()
    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, timeout=_IDLE_SECONDS)

    def feed_workers() -> None:
        # Each has its next task at hand, but the last ones are left for whoever is free.
        busy = sum(not future.done() for future in begun)
        while busy < 3 * workers and len(waiting) > busy // workers:
            begun.append(pool.submit(elsewhere, waiting.popleft()))
            busy += 1

    def results() -> Iterator[Result]:
        while begun or waiting:
            feed_workers()
            if waiting and not begun[0].done() and len(begun) < _MOST_RESULTS_HELD * workers:
                begun.append(Future())
                begun[-1].set_result(here(waiting.popleft()))
            else:
                yield begun.popleft().result()

    try:
        feed_workers()
        yield results()
    except loky.BrokenProcessPool:
        raise Unavailable("A worker process was killed. Try again with --jobs 1.") from None
    finally:
        pool.shutdown(kill_workers=True)
