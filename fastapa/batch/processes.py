"""Jobs on local processes.

Each worker has a pipe of its own, so its death costs only the job in its hands, which another worker then does.
In the standard library's pools one death breaks or hangs them all.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator
from multiprocessing.connection import wait
from typing import Any

from fastapa.batch.jobs import Job, Outcome, attempt_elsewhere

ATTEMPTS = 3
_SECONDS_TO_STOP = 0.7
_CONTEXT = multiprocessing.get_context("spawn")  # A fork would inherit the locks of the parent's threads.


def on_processes(jobs: dict[int, Job], count: int, threads: int) -> Generator[Outcome]:
    waiting, deaths = deque(jobs), Counter[int]()
    processes: dict[Any, Any] = {}  # By the parent's end of their pipes.
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while len(processes) < min(count, len(busy) + len(waiting)):
                ours, theirs = _CONTEXT.Pipe()
                process = _CONTEXT.Process(target=_serve, args=(theirs,), daemon=True)
                with theirs, _deaf_to_ctrl_c():
                    process.start()
                    processes[ours] = process
            for pipe in processes:
                if pipe not in busy and waiting:
                    busy[pipe] = index = waiting.popleft()
                    with contextlib.suppress(OSError):  # If it has died, the answer below will tell.
                        pipe.send((index, pickle.dumps(jobs[index]), threads))
            answered: list[Any] = wait(list(busy))
            for pipe in answered:
                index = busy.pop(pipe)
                try:
                    outcome = pipe.recv()
                except EOFError, OSError:
                    _stop({pipe: processes.pop(pipe)})
                    deaths[index] += 1
                    if deaths[index] < ATTEMPTS:
                        waiting.append(index)
                        continue
                    outcome = Outcome(index, error=f"its worker died {ATTEMPTS} times, perhaps for lack of memory")
                yield outcome
    finally:
        _stop(processes)


def _stop(processes: dict[Any, Any]) -> None:
    for process in processes.values():
        process.terminate()
    deadline = time.monotonic() + _SECONDS_TO_STOP
    for pipe, process in processes.items():
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()
        pipe.close()


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process started here ignores Ctrl-C from its first instant, and leaves it to its parent to stop it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _serve(pipe: Any) -> None:
    """A worker's life. Asked to stop, or left by its parent, it winds up its job as Ctrl-C would have it do."""

    def leave_with_parent() -> None:
        wait([multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt, EOFError, ConnectionError):
        while True:
            pipe.send(attempt_elsewhere(*pipe.recv()))
    sys.stdout.flush()
    os._exit(0)  # All is written. Unloading Numba would only keep the parent waiting.
