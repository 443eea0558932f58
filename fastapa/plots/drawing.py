"""Drawing tracks, for plots of a history and of a table alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

MOST_TRACKS, MOST_POINTS, MOST_PANELS = 10, 3000, 6
"""The most that one picture can show."""
_LETTERS, _ELLIPSES = 30, 12
_DOTS: dict[str, Any] = {"marker": ".", "linestyle": "", "markersize": 3, "alpha": 0.4}
_TRUTH: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.7}


class Track(NamedTuple):
    """One target's rows in order of time. `mean`, `sd`, `seen` and `truth` are (rows, components), or NaN."""

    label: str
    times: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    seen: np.ndarray | None = None
    truth: np.ndarray | None = None
    marks: np.ndarray | None = None  #: (rows,) true where a cross is to be drawn
    correlation: np.ndarray | None = None  #: (rows,) between the two components of the plane


def literal_text() -> Any:
    """A context in which new text is drawn as it is written, whatever dollar signs and backslashes it has."""
    return matplotlib.rc_context({"text.parse_math": False, "text.usetex": False})


def thinned(rows: np.ndarray) -> np.ndarray:
    """At most `MOST_POINTS` of the rows, evenly spread, with the first and the last."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_POINTS)).round().astype(int)]


def add_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], total: int) -> None:
    title = f"{len(labels)} of {total:,} targets" if total > len(labels) else None
    legend = figure.legend(handles, [" "] * len(labels), title=title, loc="outside right center")
    for text, label in zip(legend.get_texts(), labels, strict=True):  # Matplotlib may drop a label such as "_a".
        text.set_text(label if len(label) <= _LETTERS else label[: _LETTERS - 1] + "…")


def _draw_plane(axes: Any, track: Track, plane: list[int], colour: str) -> None:
    for values, style in ((track.seen, _DOTS), (track.truth, _TRUTH), (track.mean, {"linewidth": 1})):
        if values is not None:
            axes.plot(*values[:, plane].T, **{"color": colour} | style)
    rows = np.flatnonzero(np.isfinite(track.mean[:, plane] + track.sd[:, plane]).all(1))
    rows = rows[:: max(len(rows) // _ELLIPSES, 1)]
    (across, up), centres = track.sd[rows][:, plane].T, track.mean[rows][:, plane]
    shared = across * up * (0 if track.correlation is None else np.nan_to_num(track.correlation[rows]))
    middle, apart = (across**2 + up**2) / 2, np.hypot((across**2 - up**2) / 2, shared)
    sides = 4 * np.sqrt(middle + apart), 4 * np.sqrt((middle - apart).clip(0))
    angles = np.degrees(np.arctan2(2 * shared, across**2 - up**2) / 2)
    style = {"units": "xy", "offset_transform": axes.transData, "facecolor": colour, "alpha": 0.25}
    axes.add_collection(EllipseCollection(*sides, angles, offsets=centres, **style), autolim=False)
    axes.plot(*centres[:1].T, "o", color=colour, markerfacecolor="none")


def draw_tracks(
    tracks: Sequence[Track],
    names: Sequence[str],
    time_label: str,
    *,
    total: int = 0,
    plane: tuple[int, int] = (0, 1),
    figure: Figure | None = None,
) -> Figure:
    """Draw each named component against time, and if there are several, the paths in the `plane` of two of them.

    `total` is the number of targets from which the tracks were picked.
    """
    with literal_text():
        figure = figure or Figure((12, max(4, 2.4 * len(names))))
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(len(names), min(len(names), 2))
        panels: list[Any] = [figure.add_subplot(grid[k, -1], ylabel=name) for k, name in enumerate(names)]
        for panel in panels[:-1]:
            panel.sharex(panels[-1])
            panel.tick_params(labelbottom=False)
        panels[-1].set_xlabel(time_label)
        lines = []
        for index, track in enumerate(tracks):
            times, colour = track.times, f"C{index}"
            for k, panel in enumerate(panels):
                mean, sd = track.mean[:, k], track.sd[:, k]
                panel.fill_between(times, mean - 2 * sd, mean + 2 * sd, color=colour, alpha=0.25, linewidth=0)
                for values, style in ((track.seen, _DOTS), (track.truth, _TRUTH)):
                    if values is not None:
                        panel.plot(times, values[:, k], **{"color": colour} | style)
                if track.marks is not None:
                    panel.plot(times[track.marks], mean[track.marks], "x", color=colour)
                (line,) = panel.plot(times, mean, color=colour, linewidth=1, marker="o" if len(times) == 1 else "")
            lines.append(line)
        if len(names) > 1:
            axes = figure.add_subplot(grid[:, 0], xlabel=names[plane[0]], ylabel=names[plane[1]])
            for index, track in enumerate(tracks):
                _draw_plane(axes, track, list(plane), f"C{index}")
        parts = {
            "readings (dots)": any(track.seen is not None for track in tracks),
            "truth (dashes)": any(track.truth is not None for track in tracks),
            "outliers left out (×)": any(track.marks is not None and track.marks.any() for track in tracks),
        }
        figure.suptitle(", ".join(["Estimates ± 2 sd", *filter(parts.get, parts)]))
        if max(total, len(tracks)) > 1:
            add_legend(figure, lines, [track.label for track in tracks], total)
    return figure
