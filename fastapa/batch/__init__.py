"""Many independent jobs, on local processes or on a Dask cluster."""

from fastapa.batch.jobs import Job, Outcome
from fastapa.batch.runner import map_trials, run_jobs

__all__ = ["Job", "Outcome", "map_trials", "run_jobs"]
