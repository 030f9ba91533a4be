"""Sharing work between this process and others, which get tasks as pickles over pipes.

The standard library's pools fork open connections or run the caller's script again. Their helper
processes, like loky's, import from the working folder, which for an auditor may be the operator's,
and their workers outlive a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Generic, TypeVar, cast

from threecard.errors import Unavailable
from threecard.interpreter import tune_interpreter

Task = TypeVar("Task")
Result = TypeVar("Result")

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """In a container that is often far fewer than the machine has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # Without a quota, the file says "max".
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        return min(cores or 1, -(-quota // period))
    return cores or 1


@contextmanager
def shared_out(
    tasks: Sequence[Task],
    here: Callable[[Task], Result],
    elsewhere: Callable[[Task], Result],
    jobs: int,
    results_held: int = 32,
) -> Iterator[Iterator[Result]]:
    """The tasks' results in order, from `jobs` processes in all."""
    if min(jobs, len(tasks)) < 2:
        yield map(here, tasks)
        return
    taken = 0
    begun: deque[Future[Result]] = deque()

    def may_begin_more() -> bool:
        return taken < len(tasks) and len(begun) < results_held * len(workers)

    def feed_workers() -> None:
        nonlocal taken
        while may_begin_more():
            idlest = min(workers, key=Subprocess.tasks_in_hand)
            # Each has its next task at hand, but the last ones are left for whoever is free.
            if idlest.tasks_in_hand() >= min(3, len(tasks) - taken):
                return
            begun.append(idlest.submit(tasks[taken]))
            taken += 1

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

    with ExitStack() as stack:
        others = range(min(jobs, len(tasks)) - 1)
        workers = [stack.enter_context(closing(Subprocess(elsewhere))) for _ in others]
        feed_workers()
        yield results()


class Subprocess(Generic[Task, Result]):
    """It ends when its pipes close, so it does not outlive a parent that was killed."""

    def __init__(self, work: Callable[[Task], Result]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": _import_path()},
            start_new_session=True,  # Ctrl-C is for the parent to answer.
        )
        self._tasks = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._listener = ThreadPoolExecutor(1)
        self._begun: list[Future[Result]] = []
        self._send(work)

    def submit(self, task: Task) -> Future[Result]:
        self._send(task)
        self._begun.append(self._listener.submit(self._receive))
        return self._begun[-1]

    def tasks_in_hand(self) -> int:
        self._begun = [future for future in self._begun if not future.done()]
        return len(self._begun)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.shutdown()
        self._answers.close()
        with suppress(OSError):
            self._tasks.close()

    def _send(self, value: object) -> None:
        # If the worker has gone, `_receive` says so.
        with suppress(OSError):
            self._tasks.write(pickle.dumps(value))
            self._tasks.flush()

    def _receive(self) -> Result:
        try:
            result, error = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            raise Unavailable(
                "A worker process was killed. Check that the machine has memory to spare."
            ) from None
        if error is not None:
            raise error
        return cast(Result, result)


def _import_path() -> str:
    """This process's, without the working folder unless threecard itself came from there."""
    home = str(Path(__file__).parents[2])
    folders = map(os.path.abspath, sys.path)
    return os.pathsep.join(each for each in folders if each in sys.path or each == home)


def serve() -> None:
    """The worker's own side."""
    tune_interpreter()
    tasks, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        work = pickle.load(tasks)
        while True:
            answers.write(pickle.dumps(_outcome(work, pickle.load(tasks))))
            answers.flush()
    os._exit(0)  # Python would try again to flush an answer that no one reads.


def _outcome(work: Callable[[Task], Result], task: Task) -> tuple[Result | None, Exception | None]:
    try:
        return work(task), None
    except Exception as error:
        return None, error
