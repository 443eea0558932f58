"""Following a target's size, shape and angle, by aligning its feature planes with a template (Lucas and Kanade)."""

import math

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.fourier import AREA, HALF, SIDE
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view

ACROSS, DOWN, SCALE, ASPECT, TURN = range(5)
"""The parts of a change: cells, cells, log size, half the log of width over height, radians."""
_PARTS, _SWEEPS = 5, 8
_MARGIN = 2  # Rows at the top and bottom that are never compared, so that neighbours are always in range.


@inline
def _rows(reach: float) -> tuple[int, int]:
    """The first cell, and the count of cells, in the rows within `reach` of the middle."""
    rows = min(int(reach) + 2, HALF - _MARGIN + 1)
    return (HALF - rows) * SIDE, 2 * rows * SIDE


@lean
def recentre(planes: np.ndarray, offset: tuple[float, float], reach: float, out: np.ndarray) -> None:
    """Move the point `offset` cells from the middle of `planes[bands, 576]` to the middle of `out`.

    Only the rows within `reach` are written. Cells from beyond the window's edge are arbitrary.
    """
    first, count = _rows(reach)
    x, y = math.floor(offset[0]), math.floor(offset[1])
    across, down = f32(offset[0] - x), f32(offset[1] - y)
    shift = int(y) * SIDE + int(x)
    first, last = max(first, -shift), min(first + count, AREA - SIDE - 1 - shift)
    for band in range(len(planes)):
        for i in range(last - first):
            at = first + shift + i
            a, b = planes[band, u64(at)], planes[band, u64(at + 1)]
            c, d = planes[band, u64(at + SIDE)], planes[band, u64(at + SIDE + 1)]
            top, bottom = a + across * (b - a), c + across * (d - c)
            out[band, u64(first + i)] = top + down * (bottom - top)


@lean
def compare(planes: np.ndarray, template: np.ndarray, reach: float, rate: float, sums: np.ndarray) -> None:
    """Sum over bands what `align` needs, into `sums[6, 576]`; then move the template toward the planes at `rate`.

    The sums are the slopes' products (xx, xy, yy), the error along each slope, and the squared error.
    """
    first, count = _rows(reach)
    for part in range(6):
        for i in range(AREA):
            sums[part, i] = 0
    totals = view(address_of(sums), (6, AREA), f32)
    for band in range(len(planes)):
        for i in range(count - 2 * SIDE):
            at = first + SIDE + i
            here, left, right, up, down = u64(at), u64(at - 1), u64(at + 1), u64(at - SIDE), u64(at + SIDE)
            x = f32(0.25) * (template[band, right] - template[band, left] + planes[band, right] - planes[band, left])
            y = f32(0.25) * (template[band, down] - template[band, up] + planes[band, down] - planes[band, up])
            error = template[band, here] - planes[band, here]
            totals[0, here] += x * x
            totals[1, here] += x * y
            totals[2, here] += y * y
            totals[3, here] += x * error
            totals[4, here] += y * error
            totals[5, here] += error * error
        for i in range(count):
            here = u64(first + i)
            template[band, here] += f32(rate) * (planes[band, here] - template[band, here])


@lean
def align(sums: np.ndarray, weights: np.ndarray, stretch: float, damping: float, system: np.ndarray) -> None:
    """Find the change that best explains `compare`'s errors, with a weight for each cell.

    `stretch` is a cell's height over its width in the frame. `system` is float64 (8, 5); the change is left in
    its last row.
    """
    for row in range(len(system)):
        for part in range(_PARTS):
            system[row, part] = 0
    flow_x, flow_y, wanted, change = system[5], system[6], system[7], system[7]
    flow_x[ACROSS] = flow_y[DOWN] = 1
    for i in range(AREA):
        if weights[i] <= 0:
            continue
        x, y = i % SIDE - (SIDE - 1) / 2, i // SIDE - (SIDE - 1) / 2
        flow_x[SCALE], flow_x[ASPECT], flow_x[TURN] = x, x, -y * stretch
        flow_y[SCALE], flow_y[ASPECT], flow_y[TURN] = y, -y, x / stretch
        for row in range(_PARTS):
            u, v = weights[i] * flow_x[row], weights[i] * flow_y[row]
            a, b = u * sums[0, i] + v * sums[1, i], u * sums[1, i] + v * sums[2, i]
            wanted[row] += u * sums[3, i] + v * sums[4, i]
            for part in range(_PARTS):
                system[row, part] += a * flow_x[part] + b * flow_y[part]
    for row in range(_PARTS):
        flow_x[row], change[row] = wanted[row], 0
    for _ in range(_SWEEPS):  # Gauss and Seidel's method; the system is nearly diagonal.
        for row in range(_PARTS):
            rest = flow_x[row] - damping * system[row, row] * change[row]
            for part in range(_PARTS):
                rest -= system[row, part] * change[part]
            change[row] += rest / ((1 + damping) * system[row, row] + 1e-12)
