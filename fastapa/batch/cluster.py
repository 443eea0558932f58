"""Jobs on an existing Dask cluster, whose scheduler gives a dead worker's jobs to the others."""

import warnings
from collections.abc import Generator

from fastapa.batch.jobs import Job, Outcome, attempt_elsewhere, portable

_SECONDS_TO_CONNECT = 10


def on_cluster(jobs: dict[int, Job], address: str, threads: int) -> Generator[Outcome]:
    try:
        import distributed
    except ImportError:
        raise ValueError("a cluster needs Dask: install fastapa with its `dask` extra") from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            warnings.warn(f"the cluster at {address} has no workers yet; waiting for one", stacklevel=1)
        futures = client.map(
            attempt_elsewhere, list(jobs), list(map(portable, jobs.values())), threads=threads, pure=False
        )
        indices = dict(zip(futures, jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # Its workers kept dying, or lack fastapa, or the scheduler is gone.
                message = " ".join(f"the cluster could not do it: {type(error).__name__}: {error}".splitlines())
                outcome = Outcome(indices[future], error=message)
            future.release()  # Or a later death of its worker would have it done again.
            yield outcome
