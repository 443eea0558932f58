"""Contrast between levels of a pyramid, and weighted sums of maps."""

from typing import Any

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel
from fastapa.kernels.pyramid import repeat_ends, row_start
from fastapa.kernels.vectors import WIDTH, load, splat, store

SIDE = 5
"""The side of the square of cells in which a band has a gain for each position."""


@inline
def flat(planes: np.ndarray) -> np.ndarray:
    """Float32 `planes[n, h, w]` as `[n, h * w]`, for long loops."""
    return planes.reshape((len(planes), planes.shape[1] * planes.shape[2]))


@kernel
def contrast(centre: np.ndarray, on: float, off: float, maps: np.ndarray) -> None:
    """Replace the surrounds in `maps` by `on` times the centre's excess over them, plus `off` times its shortfall."""
    centres, values, above, below = flat(centre), flat(maps), f32(on), f32(-off)
    for band in range(len(values)):
        for i in range(values.shape[1]):
            difference = centres[band, i] - values[band, i]
            values[band, i] = difference * (above if difference > 0 else below)


@kernel
def accumulate(maps: np.ndarray, gains: np.ndarray, total: np.ndarray) -> None:
    """Add each of `maps[n, h, w]`, times its gain, to `total[1, h, w]` or to its own plane of `total[n, h, w]`."""
    values, sums = flat(maps), flat(total)
    for band in range(len(values)):
        gain, into = gains[band], u64(band % len(sums))
        for i in range(values.shape[1]):
            sums[into, i] += gain * values[band, i]


@inline
def _add_row(sums: tuple[Any, ...], values: Any, gains: np.ndarray, band: int, y: int) -> tuple[Any, ...]:
    a, b, c, d, e = sums
    a, b, c = a + gains[band, y, 0] * values, b + gains[band, y, 1] * values, c + gains[band, y, 2] * values
    return a, b, c, d + gains[band, y, 3] * values, e + gains[band, y, 4] * values


@inline
def _columns(planes: np.ndarray, gains: np.ndarray, y: int, x: int, count: int) -> tuple[Any, Any]:
    """For rows `y` and `y + 1`, at `count` cells from `x` on: the sum that each column of gains gives."""
    zero, top = splat(0), y - SIDE // 2
    upper = lower = (zero, zero, zero, zero, zero)
    for band in range(len(planes)):
        values = load(planes, row_start(planes, band, top) + x, count)
        for tap in range(SIDE):
            upper = _add_row(upper, values, gains, band, tap)
            values = load(planes, row_start(planes, band, top + tap + 1) + x, count)
            lower = _add_row(lower, values, gains, band, tap)
    return upper, lower


@kernel
def correlate(planes: np.ndarray, gains: np.ndarray, total: np.ndarray) -> None:
    """Add to each cell of `total[h, w]` the cells about it in `planes[n, h, w]`, times `gains[n, 5, 5]`."""
    height, width = total.shape
    reach, stride = SIDE // 2, width + SIDE + WIDTH
    # Each column of gains is summed in place, for two rows at once. Only those sums have to be shifted.
    lines = np.zeros(2 * SIDE * stride, f32)
    for y in range(0, height, 2):
        for x in range(0, width, WIDTH):
            if x + WIDTH <= width:  # Here the count is a constant, so no load has to check it.
                upper, lower = _columns(planes, gains, y, x, WIDTH)
            else:
                upper, lower = _columns(planes, gains, y, x, width - x)
            for tap in range(SIDE):
                store(lines, tap * stride + reach + x, WIDTH, upper[tap])
                store(lines, (SIDE + tap) * stride + reach + x, WIDTH, lower[tap])
        for at in range(0, len(lines), stride):
            repeat_ends(lines, at, reach, width)
        for row in range(min(2, height - y)):
            for x in range(0, width, WIDTH):
                sums = load(total, (y + row) * width + x, width - x)
                for tap in range(SIDE):
                    sums = sums + load(lines, (row * SIDE + tap) * stride + tap + x, WIDTH)
                store(total, (y + row) * width + x, width - x, sums)


@kernel
def gather(planes: np.ndarray, cells: np.ndarray, rows: np.ndarray, first: int, out: np.ndarray) -> None:
    """What `correlate` multiplies by the gains at each of `cells` (flat indices), less each plane's mean.

    It goes to these `rows` of `out`, from column `first` on.
    """
    height, width = planes.shape[1:]
    values = flat(planes)
    for band in range(len(planes)):
        total = f32(0)
        for i in range(values.shape[1]):
            total += values[band, i]
        mean = total / f32(values.shape[1])
        for index in range(len(cells)):
            top, left = cells[index] // width - SIDE // 2, cells[index] % width - SIDE // 2
            for y in range(SIDE):
                for x in range(SIDE):
                    value = planes[band, u64(min(max(top + y, 0), height - 1)), u64(min(max(left + x, 0), width - 1))]
                    out[u64(rows[index]), u64(first + (band * SIDE + y) * SIDE + x)] = value - mean
