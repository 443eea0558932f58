"""Resampling between grids that share their centre, so that a mirrored image gives the mirrored result."""

import functools

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel

Taps = tuple[np.ndarray, np.ndarray]


@functools.lru_cache(maxsize=64)
def taps(source: int, target: int, spacing: float) -> Taps:
    """A triangle filter for each of `target` samples, `spacing` apart: its first source index, and its weights."""
    reach = max(spacing, 1.0)
    centres = np.clip((np.arange(target) - (target - 1) / 2) * spacing + (source - 1) / 2, 0, source - 1)
    first = np.floor(centres - reach).astype(np.int64) + 1
    count = min(int((np.ceil(centres + reach) - first).max()), source)
    first = first.clip(0, source - count)
    weights = np.maximum(reach - abs(first[:, None] + np.arange(count) - centres[:, None]), 0)
    return first.astype(np.uint64), (weights / weights.sum(1, keepdims=True)).astype(np.float32)


@kernel
def resample(pixels: np.ndarray, down: Taps, across: Taps, top: int, bottom: int, out: np.ndarray) -> None:
    """Fill rows `top` to `bottom` of float32 `out[3, h, w]`, from 0 to 1, from uint8 `pixels[height, 3 * width]`."""
    (first_row, row_weights), (first_column, column_weights) = down, across
    count, line = row_weights.shape[1], np.empty(pixels.shape[1], f32)
    for y in range(top, bottom):
        for x in range(len(line)):
            line[x] = 0
        for tap in range(0, count, 2):
            upper, lower = pixels[first_row[y] + u64(tap)], pixels[first_row[y] + u64(min(tap + 1, count - 1))]
            a = row_weights[y, tap] * f32(1 / 255)
            b = row_weights[y, tap + 1] * f32(1 / 255) if tap + 1 < count else f32(0)
            for x in range(len(line)):
                line[x] += a * f32(upper[x]) + b * f32(lower[x])
        for x in range(out.shape[2]):
            red = green = blue = f32(0)
            at = u64(3) * first_column[x]
            for tap in range(column_weights.shape[1]):
                weight = column_weights[x, tap]
                red += weight * line[at]
                green += weight * line[at + u64(1)]
                blue += weight * line[at + u64(2)]
                at += u64(3)
            out[0, u64(y), x], out[1, u64(y), x], out[2, u64(y), x] = red, green, blue


@kernel
def separate(pixels: np.ndarray, out: np.ndarray) -> None:
    """What `resample` does when the size stays the same."""
    for y in range(out.shape[1]):
        row, red, green, blue = pixels[y], out[0, y], out[1, y], out[2, y]
        for x in range(len(red)):
            red[x] = f32(row[u64(3 * x)]) * f32(1 / 255)
            green[x] = f32(row[u64(3 * x + 1)]) * f32(1 / 255)
            blue[x] = f32(row[u64(3 * x + 2)]) * f32(1 / 255)


@inline
def _between(index: int, count: int, source: int, step: float) -> tuple[int, float]:
    """The source sample before sample `index` of `count`, and the share of the way to the next."""
    position = min(max((index - (count - 1) / 2) * step + (source - 1) / 2, 0.0), source - 1.0)
    return int(position), f32(position - int(position))


@kernel
def enlarge(planes: np.ndarray, step_y: float, step_x: float, top: int, bottom: int, out: np.ndarray) -> None:
    """Interpolate `planes[n, :, :]` linearly into rows `top` to `bottom` of `out[n, h, w]`.

    The steps are the distances between the samples of `out`, in samples of `planes`.
    """
    rows, columns = planes.shape[1:]
    height, width = out.shape[1:]
    lefts, shares = np.empty(width, np.uint64), np.empty(width, f32)
    for x in range(width):
        lefts[x], shares[x] = _between(x, width, columns, step_x)
    upper, lower = np.empty(width, f32), np.empty(width, f32)
    for band in range(len(planes)):
        widened = -2  # The last source row that was interpolated across. It is in `lower`.
        for y in range(top, bottom):
            above, share = _between(y, height, rows, step_y)
            for source in range(max(above, widened + 1), above + 2):
                upper, lower, widened = lower, upper, source
                row = planes[band, min(source, rows - 1)]
                for x in range(width):
                    left = row[lefts[x]]
                    lower[x] = left + shares[x] * (row[min(lefts[x] + u64(1), u64(columns - 1))] - left)
            line = out[band, y]
            for x in range(width):
                line[x] = upper[x] + share * (lower[x] - upper[x])
