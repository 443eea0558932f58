"""Estimates for every row of a table."""

import numpy as np

from fastapa.filtering.offline.column import columns_of, marked
from fastapa.filtering.offline.job import VELOCITY, Estimates, Model, Readings, velocity_name
lazy from fastapa.filtering.offline.particles import with_particles


def _exactly(readings: Readings, model: Model, threads: int | None) -> Estimates:
    columns = columns_of(readings, model, model.noise, model.motion_noise, threads)
    parts = {name: column.estimates(model.smooth) for name, column in columns.items()}
    moving = parts if model.motion == VELOCITY else {}
    means, sds = (
        {name: its[at] for name, its in parts.items()}
        | {velocity_name(name): its[at + 1] for name, its in moving.items()}
        for at in (0, 2)
    )
    rows = len(readings.times)
    return Estimates(
        means,
        sds,
        dims=len(columns),
        noise={name: column.noise.sensor for name, column in columns.items()},
        motion_noise={name: column.noise.motion for name, column in columns.items()},
        outliers=marked(rows, (column.outliers for column in columns.values())),
        jumps=marked(rows, (column.jumps for column in columns.values())),
        collapses=np.zeros(rows, bool),
        evidence=min(column.evidence for column in columns.values()),
    )


def estimate_table(readings: Readings, model: Model, threads: int | None = None) -> Estimates:
    """Filter or smooth one or more rows. Their order changes nothing but the order of the results."""
    order = np.lexsort((readings.times, readings.targets))
    times, targets = readings.times[order], readings.targets[order]
    ends = np.append((times[1:] != times[:-1]) | (targets[1:] != targets[:-1]), True)
    if not ends.all():
        order = np.lexsort((*readings.columns.values(), readings.times, readings.targets))
    if model.exact:
        estimates = _exactly(readings[order], model, threads)
    else:
        estimates = with_particles(readings[order], model, threads)

    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    # Rows of one target at one time share the estimate that follows them all.
    last = np.flatnonzero(ends)[ends.cumsum() - ends][place]
    for values in (*estimates.means.values(), *estimates.sds.values()):
        values[:] = values[last]
    for marks in (estimates.outliers, estimates.jumps, estimates.collapses):
        marks[:] = marks[place]
    return estimates
