"""Choosing where jobs run."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

from fastapa.batch.jobs import Job, Outcome, attempt, is_complete
from fastapa.files import refuse_overwriting
from fastapa.threads import MOST_THREADS, thread_count
lazy from fastapa.batch.cluster import on_cluster
lazy from fastapa.batch.processes import on_processes


def run_jobs(
    jobs: Sequence[Job],
    workers: int | None = None,
    cluster: str | None = None,
    threads: int | None = None,
    redo: bool = False,
) -> Generator[Outcome]:
    """Yield each job's outcome as it ends. A failure is an outcome, and stops no other job.

    `workers` is the number of local processes: by default as many as fill the cores, and with 1 the jobs run in
    this process. `cluster` is a Dask scheduler's address, to use instead. `threads` is for each job. Jobs that an
    earlier run completed are skipped, unless `redo`.
    """
    if workers is not None and not 1 <= workers <= MOST_THREADS:
        raise ValueError(f"workers must be from 1 to {MOST_THREADS}; got {workers}")
    if workers is not None and cluster is not None:
        raise ValueError("give either a number of local workers or a cluster, which has its own; not both")
    refuse_overwriting((path for job in jobs for path in job.inputs), (path for job in jobs for path in job.outputs))
    waiting = {}
    for index, job in enumerate(jobs):
        if not redo and is_complete(job):
            yield Outcome(index, skipped=True)
        else:
            waiting[index] = job
    if not waiting:
        return
    for folder in {path.parent for job in waiting.values() for path in job.outputs}:
        folder.mkdir(parents=True, exist_ok=True)
    cores, each = thread_count(None), thread_count(1 if threads is None else threads)
    if cluster is not None:
        yield from on_cluster(waiting, cluster, each)
        return
    workers = min(workers or max(cores // each, 1), len(waiting))
    threads = threads or max(cores // workers, 1)
    if workers == 1:
        yield from (attempt(index, job, threads) for index, job in waiting.items())
    else:
        yield from on_processes(waiting, workers, threads)


def map_trials(
    function: Callable[[Any], Any], items: Iterable[Any], workers: int | None = None, cluster: str | None = None
) -> list[Any]:
    """Return `[function(item) for item in items]`, worked out by many processes. Raises at the first failure.

    Workers import the function, so it must stand at the top of a module; a `functools.partial` of one will do.
    """
    jobs = [Job(f"trial {index}", functools.partial(function, item)) for index, item in enumerate(items)]
    values = [None] * len(jobs)
    with contextlib.closing(run_jobs(jobs, workers, cluster)) as outcomes:
        for outcome in outcomes:
            if outcome.error:
                raise RuntimeError(f"{jobs[outcome.index].name} failed: {outcome.error}\n{outcome.details}")
            for message in outcome.warnings:
                warnings.warn(message, stacklevel=2)
            values[outcome.index] = outcome.value
    return values
