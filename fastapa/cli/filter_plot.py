"""The picture of `fastapa filter --plot`."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fastapa.filtering.offline.job import Estimates
from fastapa.io.measurements import Measurements

_TARGETS, _POINTS, _PANELS, _LETTERS = 10, 3000, 6, 30  # The most that one picture can show.
_DOTS: dict[str, Any] = {"marker": ".", "linestyle": "", "markersize": 3, "alpha": 0.4}


def _shown(measurements: Measurements) -> dict[str, np.ndarray]:
    """The targets with the most rows, each with evenly spread rows in order of time."""
    readings, shown = measurements.readings, {}
    for target in np.sort(np.argsort(-np.bincount(readings.targets), kind="stable")[:_TARGETS]):
        rows = np.flatnonzero(readings.targets == target)
        shown[measurements.labels[target]] = rows[readings.times[rows].argsort()][:: -(-len(rows) // _POINTS)]
    return shown


def _figure(measurements: Measurements, estimates: Estimates) -> Figure:
    readings, shown = measurements.readings, _shown(measurements)
    names = list(estimates.means)[: min(estimates.dims, _PANELS)]
    plane = names[1::-1] if names[0].casefold().startswith("lat") else names[:2]
    figure = Figure((12, max(5, 2 * len(names))), layout="constrained")
    mosaic: Any = [["plane"] * (len(plane) > 1) + [str(k)] for k in range(len(names))]
    panels = figure.subplot_mosaic(mosaic)
    hidden = np.where(estimates.outliers, np.nan, 0)  # Outliers would stretch the axes.
    seen = {name: readings.columns.get(name, np.nan) + hidden for name in names}
    lines = []
    for index, rows in enumerate(shown.values()):
        times, colour = readings.times[rows], f"C{index}"
        for k, name in enumerate(names):
            panel, mean, sd = panels[str(k)], estimates.means[name][rows], estimates.sds[name][rows]
            panel.plot(times, seen[name][rows], color=colour, **_DOTS)
            panel.fill_between(times, mean - 2 * sd, mean + 2 * sd, color=colour, alpha=0.2, linewidth=0)
            panel.plot(times[estimates.outliers[rows]], mean[estimates.outliers[rows]], "x", color=colour)
            (line,) = panel.plot(times, mean, color=colour, linewidth=1, marker="o" if len(rows) == 1 else "")
            panel.set_ylabel(name)
        lines.append(line)
        if "plane" in panels:
            panels["plane"].plot(*(seen[name][rows] for name in plane), color=colour, **_DOTS)
            panels["plane"].plot(*(estimates.means[name][rows] for name in plane), color=colour, linewidth=1)
            panels["plane"].set(xlabel=plane[0], ylabel=plane[1])
    start = next(iter(measurements.keys.values()))[readings.times.argmin()]
    panel.set_xlabel(f"seconds from {start}" if measurements.dated else next(iter(measurements.keys)))
    figure.suptitle("Readings (dots), estimates ± 2 sd (lines and bands), and where an outlier was left out (×)")
    if (count := len(measurements.labels)) > 1:
        title = f"{len(shown)} of {count:,} targets" if count > len(shown) else None
        figure.legend(lines, [label[:_LETTERS] for label in shown], title=title, loc="outside right center")
    return figure


def draw(path: Path, measurements: Measurements, estimates: Estimates) -> None:
    """Draw each position against time, and the paths in the plane of the first two."""
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        _figure(measurements, estimates).savefig(path, dpi=120)
