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
    results_held: int = 32,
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
    taken = 0
    begun: deque[Future[Result]] = deque()
    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, timeout=_IDLE_SECONDS)

    def may_begin_more() -> bool:
        return taken < len(tasks) and len(begun) < results_held * workers

    def feed_workers() -> None:
        nonlocal taken
        # Each has its next task at hand, but the last ones are left for whoever is free.
        busy = sum(not future.done() for future in begun)
        while may_begin_more() and busy // workers < min(3, len(tasks) - taken):
            begun.append(pool.submit(elsewhere, tasks[taken]))
            taken, busy = taken + 1, busy + 1

    def results() -> Iterator[Result]:
        nonlocal taken
        while begun or taken < len(tasks):
            feed_workers()
            if may_begin_more() and not begun[0].done():
                begun.append(Future())
                begun[-1].set_result(here(tasks[taken]))
                taken += 1
            else:
                yield begun.popleft().result()

    try:
        feed_workers()
        yield results()
    except loky.BrokenProcessPool:
        raise Unavailable(
            "A worker process was killed. Check that the machine has memory to spare."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
