"""Choosing places on a map: a scan path, or the boxes of targets."""

import numpy as np

from fastapa.attention.grid import Grid, Shape, side_of
from fastapa.attention.search import Layout
from fastapa.kernels.winners import local_maxima, refine, take_winners

_APART = 0.65  # A target's size times this is the least distance to the next one.


def target_radii(layout: Layout, sizes: np.ndarray) -> np.ndarray:
    """How far inhibition reaches, in the finest cells, about targets with these indices of size."""
    span = np.sqrt(np.prod(layout.box) / np.prod(layout.cell)) * layout.sizes[0]
    return _APART * span * np.exp2(sizes, dtype=np.float64)


def _best_first(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    cells = np.flatnonzero(among)
    return cells[np.argsort(-values.ravel()[cells], kind="stable")]


def _peaks_above(values: np.ndarray, least: float) -> np.ndarray:
    peaks = np.empty(values.shape, bool)
    local_maxima(values, peaks)
    return _best_first(values, peaks & (values > least))


def _winners(cells: np.ndarray, radii: np.ndarray, inhibited: np.ndarray, count: int) -> np.ndarray:
    winners = np.empty(min(count, len(cells)), np.int64)
    return cells[winners[: take_winners(cells, radii.ravel()[cells], inhibited, winners)]]


def scan_path(values: np.ndarray, radii: np.ndarray, count: int, peaks_only: bool) -> np.ndarray:
    """The cells of `count` fixations. When all of the map is inhibited, the path begins again."""
    inhibited = np.zeros(values.shape, bool)
    path = _winners(_peaks_above(values, values.min()), radii, inhibited, count) if peaks_only else np.empty(0, int)
    if len(path) < count:
        path = np.append(path, _winners(_best_first(values, ~inhibited), radii, inhibited, count - len(path)))
    return np.resize(path, count)


def centres_of(cells: np.ndarray, values: np.ndarray, grid: Grid, shape: Shape) -> np.ndarray:
    """The x and y of each cell's peak."""
    refine(values, cells, places := np.empty((2, len(cells))))
    return np.column_stack(grid.place(places[0], places[1], shape))


def boxes_above(
    threshold: float, odds: np.ndarray, sizes: np.ndarray, layout: Layout, grid: Grid, shape: Shape
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of the peaks above a threshold, best first and none on top of another, with their log odds."""
    cells = _winners(_peaks_above(odds, threshold), target_radii(layout, sizes), np.zeros(odds.shape, bool), odds.size)
    sides = np.outer(layout.sizes[0] * np.exp2(sizes.ravel()[cells]), layout.box) * side_of(shape)
    return np.hstack([centres_of(cells, odds, grid, shape) - sides / 2, sides]), odds.ravel()[cells]


def contains(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each of `points[m, 2]` is in each of `boxes[n, 4]`, as (m, n)."""
    offsets = points[:, None] - boxes[:, :2]
    return ((offsets >= 0) & (offsets <= boxes[:, 2:])).all(axis=2)
