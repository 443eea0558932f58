"""Contrast between levels of a pyramid, and weighted sums of maps."""

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel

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


@kernel
def correlate(planes: np.ndarray, gains: np.ndarray, total: np.ndarray) -> None:
    """Add to each cell of `total[h, w]` the cells about it in `planes[n, h, w]`, times `gains[n, 5, 5]`."""
    height, width = total.shape
    reach, stride = SIDE // 2, width + SIDE - 1
    # With their margins the rows join up, and each pass is one long loop.
    padded, sums = np.zeros((height + SIDE) * stride, f32), np.zeros(height * stride, f32)
    for band in range(len(planes)):
        for y in range(height + SIDE - 1):
            row, line = planes[band, min(max(y - reach, 0), height - 1)], padded[y * stride :]
            for x in range(width):
                line[u64(x + reach)] = row[x]
            for x in range(reach):
                line[x], line[u64(reach + width + x)] = row[0], row[width - 1]
        for y in range(SIDE):
            line, k = padded[y * stride :], gains[band, y]
            a, b, c, d, e = k[0], k[1], k[2], k[3], k[4]
            for i in range(len(sums)):
                near = b * line[u64(i + 1)] + c * line[u64(i + 2)] + d * line[u64(i + 3)]
                sums[i] += a * line[i] + near + e * line[u64(i + 4)]
    for y in range(height):
        for x in range(width):
            total[y, x] += sums[u64(y * stride + x)]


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
