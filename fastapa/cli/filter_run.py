"""The work of `fastapa filter` on one table."""

import contextlib
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from fastapa.files import replacing
from fastapa.filtering.offline.job import PARTICLES, Estimates, Model
from fastapa.filtering.offline.table import estimate_table
from fastapa.io.measurements import Layout, Measurements, read_measurements, write_estimates
lazy from fastapa.cli.filter_plot import draw

_ENOUGH = 20  # With fewer readings than this, estimated noise is often wrong by a factor of two.
_LISTED = 5


def _warn(table: Path, measurements: Measurements, estimates: Estimates, model: Model) -> None:
    for marks, message in (
        (estimates.outliers, "left out a reading far from the track"),
        (estimates.jumps, "the target jumped, and its track starts afresh"),
        (estimates.collapses, "nearly all particles missed the reading; try more --particles or more noise"),
    ):
        if len(rows := measurements.rows[marks]):
            more = f" and {len(rows) - _LISTED:,} more" if len(rows) > _LISTED else ""
            listed = ", ".join(map(str, rows[:_LISTED]))
            warnings.warn(f"{table}, row{'s' * (len(rows) > 1)} {listed}{more}: {message}", stacklevel=2)
    if estimates.evidence < _ENOUGH and not (model.noise and model.motion_noise):
        advice = "give --noise and --motion-noise if you know them"
        warnings.warn(f"{table} has too few readings in a row to estimate the noise well; {advice}", stacklevel=2)


def _report(output: Path, measurements: Measurements, estimates: Estimates, model: Model) -> str:
    method = "exactly" if model.exact else f"with {model.particles or PARTICLES:,} particles a target"
    rows, targets = len(measurements.rows), len(measurements.labels)
    lines = [
        f"{'Smoothed' if model.smooth else 'Filtered'} {rows:,} row{'s' * (rows > 1)} of {targets:,} "
        f"target{'s' * (targets > 1)} {method}, into {output}" + (". Times count in seconds." * measurements.dated)
    ]
    for what, levels, given in (
        ("Sensor noise", estimates.noise, model.noise),
        ("Motion noise", estimates.motion_noise, model.motion_noise),
    ):
        if levels:
            listed = ", ".join(f"{name} {level:.4g}" for name, level in levels.items())
            lines.append(f"{what} ({'given' if given else 'estimated'}): {listed}")
    return "\n".join(lines)


def filter_file(
    table: Path, output: Path, plot: Path | None, layout: dict[str, Any], settings: dict[str, Any], threads: int | None
) -> str:
    """Write the estimates and any plot, both or neither, and return what there is to say."""
    model = Model(**settings)
    measurements = read_measurements(table, Layout(**layout))
    if all(np.isnan(values).all() for values in measurements.readings.columns.values()):
        raise ValueError(f"{table} has nothing to filter: every measured cell is empty")
    with replacing(plot) if plot else contextlib.nullcontext() as draft:
        try:
            estimates = estimate_table(measurements.readings, model, threads)
        except TypeError as error:  # A plugin that breaks its contract.
            raise ValueError(str(error)) from error
        if draft:
            draw(draft, measurements, estimates)
        write_estimates(output, measurements, estimates)
    _warn(table, measurements, estimates, model)
    return _report(output, measurements, estimates, model)
