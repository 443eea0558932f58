"""Plots of what `ParticleFilter.run` returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fastapa.filtering.results import Estimate
from fastapa.plots.drawing import MOST_PANELS, MOST_TRACKS, Track, add_legend, draw_tracks, literal_text, thinned
from fastapa.plugin.arrays import floats

Labels = Mapping[int, Any] | Sequence[Any] | None
_MOST_CELLS = 1000  # On a side of the map of shares. More steps or targets are averaged.
_MOST_TICKS = 32


class _Rows:
    """A history as a long table, whichever form it came in."""

    def __init__(self, history: Estimate, labels: Labels) -> None:
        self.shape = shape = history.ess.shape
        if not history.ess.size or (len(shape) == 1 and isinstance(history.ids, tuple)):
            raise ValueError("there is nothing to plot; give the history that `run` returns, with at least one step")
        self.ids, self.slots = np.unique(np.broadcast_to(history.ids, shape).ravel(), return_inverse=True)
        self.time_label = "step" if history.times is None else "time"
        if history.times is not None:
            self.times = np.broadcast_to(history.times.T, shape[::-1]).T.ravel()
        else:  # Each target's rows are its steps.
            order, self.times = self.slots.argsort(kind="stable"), np.empty_like(self.slots)
            self.times[order] = np.arange(len(order)) - self.slots[order].searchsorted(self.slots[order])
        if labels is not None and not isinstance(labels, Mapping):
            if len(labels) != len(self.ids):
                raise ValueError(f"there are {len(self.ids)} targets, but {len(labels)} labels")
            labels = dict(zip(self.ids.tolist(), labels, strict=True))
        self.labels = [str((labels or {}).get(target, f"target {target}")) for target in self.ids.tolist()]

    def slots_of(self, targets: Sequence[int] | None) -> np.ndarray:
        if targets is None:
            return np.arange(len(self.ids))
        if not len(targets) or not np.isin(targets, self.ids).all():
            raise ValueError(f"targets must be some of the history's ids, {self.ids}; got {targets}")
        return self.ids.searchsorted(targets)

    def columns(self, values: Any, what: str, rows: np.ndarray, width: int) -> np.ndarray:
        """Some rows of an array that matches the history, cut or padded with NaN to `width` components."""
        array = floats(values, what) if not isinstance(values, np.ndarray) or np.ma.isMA(values) else values
        if array.shape[: len(self.shape)] != self.shape and (*array.shape[:1], 1) != self.shape:
            raise ValueError(f"{what} must have the history's shape {self.shape}, then coordinates; got {array.shape}")
        picked = array.reshape(*self.shape, -1)[np.unravel_index(rows, self.shape)][:, :width].astype(float)
        return np.pad(picked, ((0, 0), (0, width - picked.shape[1])), constant_values=np.nan)


def plot_tracks(
    history: Estimate,
    observations: Any = None,
    truth: Any = None,
    *,
    names: Sequence[str] | None = None,
    labels: Labels = None,
    targets: Sequence[int] | None = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw estimates with ± 2 standard deviations: against time, and as paths in the plane of the first two components.

    Args:
        history: from `ParticleFilter.run`. With `covariance=True` there, the ellipses on the paths are tilted.
        observations: drawn as dots, if they are of the first components.
        truth: the true states, drawn as dashes.
        names: the names of the first components, which are the ones drawn: at most 6. By default, as many as are
            observed, or else two.
        labels: each target's label, in order or by id.
        targets: the ids to draw. At most 10 are drawn.
        figure: an empty figure to draw in, such as `pyplot.figure()` for a window.
    """
    table, size = _Rows(history, labels), history.mean.shape[-1]
    if names is None:
        width = 2 if observations is None else max(np.size(observations) // history.ess.size, 1)
        names = [*"xyz"][:width] if width <= 3 else [f"x{k}" for k in range(width)]
    names = [str(name) for name in ([names] if isinstance(names, str) else names)][: min(size, MOST_PANELS)]
    if not names:
        raise ValueError("names must name at least one component")
    slots, tracks = table.slots_of(targets), []
    for slot in slots[:MOST_TRACKS]:
        rows = np.flatnonzero(table.slots == slot)
        rows = thinned(rows[table.times[rows].argsort(kind="stable")])
        mean, variance = (table.columns(part, "history", rows, len(names)) for part in (history.mean, history.variance))
        seen, true = (
            None if values is None else table.columns(values, what, rows, len(names))
            for what, values in (("observations", observations), ("truth", truth))
        )
        sd, correlation = np.sqrt(variance), None
        if history.covariance is not None and len(names) > 1:
            shared = table.columns(history.covariance[..., 0, 1], "covariance", rows, 1)[:, 0]
            correlation = shared / (sd[:, 0] * sd[:, 1]).clip(1e-300)
        tracks.append(Track(table.labels[slot], table.times[rows], mean, sd, seen, true, correlation=correlation))
    return draw_tracks(tracks, names, table.time_label, total=len(slots), figure=figure)


def _draw_map(axes: Any, table: _Rows, slots: np.ndarray, ratios: np.ndarray) -> None:
    """One row for each target, coloured by its count over the mean count."""
    times, steps = np.unique(table.times, return_inverse=True)
    places = np.full(len(table.ids), -1)
    places[slots] = np.arange(len(slots))
    shown, high, wide = places[table.slots] >= 0, min(len(slots), _MOST_CELLS), min(len(times), _MOST_CELLS)
    cells = places[table.slots[shown]] * high // len(slots) * wide + steps[shown] * wide // len(times)
    with np.errstate(invalid="ignore"):
        means = np.bincount(cells, ratios[shown], high * wide) / np.bincount(cells, minlength=high * wide)
    down, along = np.arange(high) * len(slots) / high, times[np.arange(wide) * len(times) // wide]
    style = {"cmap": "RdBu_r", "vmin": -3, "vmax": 3, "rasterized": True}
    mesh = axes.pcolormesh(along, down, np.log2(means).reshape(high, wide), **style)
    bar = axes.figure.colorbar(mesh, label="particles, over an equal split's", extend="both")
    bar.set_ticks(range(-3, 4), labels=[f"{2.0**power:g}×" for power in range(-3, 4)])
    ticks = np.arange(0, len(slots), -(-len(slots) // _MOST_TICKS))
    axes.set_yticks(ticks, [table.labels[slot][:30] for slot in slots[ticks]], fontsize="x-small", parse_math=False)
    axes.invert_yaxis()


def plot_shares(
    history: Estimate, *, labels: Labels = None, targets: Sequence[int] | None = None, figure: Figure | None = None
) -> Figure:
    """Draw each target's share of the particles over time: as a line, or for more than 10 targets as a row of a map.

    The arguments are those of `plot_tracks`.
    """
    table, counts = _Rows(history, labels), history.counts.ravel()
    slots = table.slots_of(targets)
    # Where targets report at different times, an equal split is the mean over all rows.
    usual = history.counts.mean(1).repeat(len(table.ids)) if len(table.shape) == 2 else counts.mean()
    with literal_text():
        figure = figure or Figure((10, 4.5))
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(xlabel=table.time_label, title="Each target's share of the budget")
        if len(slots) > MOST_TRACKS:
            _draw_map(axes, table, slots, counts / usual)
            return figure
        shares, lines = counts / usual / len(table.ids), []
        for slot in slots:
            rows = np.flatnonzero(table.slots == slot)
            rows = rows[table.times[rows].argsort(kind="stable")]
            lines += axes.plot(table.times[rows], shares[rows], linewidth=1, marker="o" if len(rows) == 1 else "")
        lines.append(axes.axhline(1 / len(table.ids), color="grey", linestyle=":", linewidth=1))
        axes.set(ylabel="share of the particles", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        add_legend(figure, lines, [*(table.labels[slot] for slot in slots), "an equal split"], 0)
    return figure
