"""The picture of `fastapa filter --plot`."""

import warnings
from pathlib import Path

import numpy as np

from fastapa.filtering.offline.job import Estimates
from fastapa.io.measurements import Measurements
from fastapa.plots.drawing import MOST_PANELS, MOST_TRACKS, Track, draw_tracks, thinned


def draw(path: Path, measurements: Measurements, estimates: Estimates) -> None:
    """Draw the positions of the targets that have the most rows."""
    readings, names, tracks = measurements.readings, list(estimates.means)[: min(estimates.dims, MOST_PANELS)], []
    for target in np.sort(np.argsort(-np.bincount(readings.targets), kind="stable")[:MOST_TRACKS]):
        rows = np.flatnonzero(readings.targets == target)
        rows = thinned(rows[readings.times[rows].argsort()])
        mean, sd, seen = (
            np.column_stack([part[name][rows] if name in part else np.full(len(rows), np.nan) for name in names])
            for part in (estimates.means, estimates.sds, readings.columns)
        )
        marks = estimates.outliers[rows]
        seen[marks] = np.nan  # They would stretch the axes.
        tracks.append(Track(measurements.labels[target], readings.times[rows], mean, sd, seen, marks=marks))
    time, written = next(iter(measurements.keys.items()))
    label = f"seconds from {written[readings.times.argmin()]}" if measurements.dated else time
    plane = (1, 0) if names[0].casefold().startswith("lat") else (0, 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        draw_tracks(tracks, names, label, total=len(measurements.labels), plane=plane).savefig(path, dpi=120)
