"""Resampling between grids that share their centre, so that a mirrored image gives the mirrored result."""

import functools

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel
from fastapa.kernels.pyramid import row_start
from fastapa.kernels.vectors import WIDTH, aligned, load, pick, prefetch, splat, store, transpose

Taps = tuple[np.ndarray, np.ndarray]
_BLOCK = 4 * WIDTH
_PIECE = 64 * _BLOCK  # Bytes of a row that are read in one run.
_STRIDE = _PIECE + WIDTH  # Rows a power of two apart would fight over the cache.


@functools.lru_cache(maxsize=64)
def taps(source: int, target: int, spacing: float) -> Taps:
    """A triangle filter for each of `target` samples, `spacing` apart: its first source index, and its weights."""
    reach = max(spacing, 1.0)
    centres = np.clip((np.arange(target) - (target - 1) / 2) * spacing + (source - 1) / 2, 0, source - 1)
    first = np.floor(centres - reach).astype(np.int64) + 1
    count = min(int((np.ceil(centres + reach) - first).max()), source)
    first = first.clip(0, source - count)
    weights = np.maximum(reach - abs(first[:, None] + np.arange(count) - centres[:, None]), 0)
    return first, (weights / weights.sum(1, keepdims=True)).astype(np.float32)


@inline
def _sum_rows(pixels: np.ndarray, first: int, x: int, weights: np.ndarray, y: int, block: np.ndarray, to: int) -> None:
    """The weighted sum of `_BLOCK` bytes of each row from `first` on."""
    length = pixels.shape[1]
    a = b = c = d = splat(0)
    at, count = first * length + x, length - x
    for tap in range(weights.shape[1]):
        weight = weights[y, tap]
        prefetch(pixels, at + weights.shape[1] * length)
        a = a + weight * load(pixels, at, count)
        b = b + weight * load(pixels, at + WIDTH, count - WIDTH)
        c = c + weight * load(pixels, at + 2 * WIDTH, count - 2 * WIDTH)
        d = d + weight * load(pixels, at + 3 * WIDTH, count - 3 * WIDTH)
        at += length
    store(block, to, WIDTH, a)
    store(block, to + WIDTH, WIDTH, b)
    store(block, to + 2 * WIDTH, WIDTH, c)
    store(block, to + 3 * WIDTH, WIDTH, d)


@inline
def _across(turned: np.ndarray, firsts: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Filter vectors of red, green and blue in turn, into a run of vectors for each colour."""
    width = len(firsts)
    for x in range(width):
        red = green = blue = splat(0)
        at = 3 * WIDTH * firsts[x]
        for tap in range(weights.shape[1]):
            red = red + weights[x, tap] * load(turned, at, WIDTH)
            green = green + weights[x, tap] * load(turned, at + WIDTH, WIDTH)
            blue = blue + weights[x, tap] * load(turned, at + 2 * WIDTH, WIDTH)
            at += 3 * WIDTH
        store(out, x * WIDTH, WIDTH, red)
        store(out, (width + x) * WIDTH, WIDTH, green)
        store(out, (2 * width + x) * WIDTH, WIDTH, blue)


@kernel
def resample(pixels: np.ndarray, down: Taps, across: Taps, top: int, bottom: int, out: np.ndarray) -> None:
    """Fill rows `top` to `bottom` of float32 `out[3, h, w]`, from 0 to 1, from uint8 `pixels[height, 3 * width]`."""
    (first_row, row_weights), (first_column, column_weights) = down, across
    length, width = pixels.shape[1], out.shape[2]
    # A strip of rows is turned on its side, so that the pass across also works on whole vectors.
    lines, turned = aligned(WIDTH * _STRIDE), aligned((length + WIDTH) * WIDTH)
    narrowed = aligned((3 * width + WIDTH) * WIDTH)
    for strip in range(top, bottom, WIDTH):
        rows = min(WIDTH, bottom - strip)
        for start in range(0, length, _PIECE):
            piece = min(_PIECE, length - start)
            for row in range(WIDTH):
                y = u64(min(strip + row, bottom - 1))
                for x in range(0, piece, _BLOCK):
                    _sum_rows(pixels, first_row[y], start + x, row_weights, y, lines, row * _STRIDE + x)
            for x in range(0, piece, WIDTH):
                transpose(lines, x, _STRIDE, turned, (start + x) * WIDTH, WIDTH)
        _across(turned, first_column, column_weights, narrowed)
        for colour in range(3):
            for start in range(0, width, _PIECE):
                piece = min(_PIECE, width - start)
                for x in range(0, piece, WIDTH):
                    transpose(narrowed, (colour * width + start + x) * WIDTH, WIDTH, lines, x, _STRIDE)
                for row in range(rows):
                    at = row_start(out, colour, strip + row) + start
                    for x in range(0, piece, WIDTH):
                        prefetch(out, at + x + 2 * width)
                        store(out, at + x, piece - x, load(lines, row * _STRIDE + x, WIDTH) * (1 / 255))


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
    # So many samples lie between the source samples that one vector holds.
    group = min(int((WIDTH - 2) / step_x) + 1, WIDTH)
    firsts, lines = np.empty(width, np.int64), np.zeros(2 * (width + WIDTH), f32)
    lanes, shares = np.zeros(width + WIDTH, f32), np.zeros(width + WIDTH, f32)
    for x in range(width):
        firsts[x], shares[x] = _between(x, width, columns, step_x)
    for start in range(0, width, group):
        for x in range(start, min(start + group, width)):
            lanes[u64(x)] = firsts[u64(x)] - firsts[u64(start)]
    upper, lower = 0, width + WIDTH
    for band in range(len(planes)):
        widened = -2  # The last source row that was interpolated across. It is at `lower`.
        for y in range(top, bottom):
            above, share = _between(y, height, rows, step_y)
            for source in range(max(above, widened + 1), above + 2):
                upper, lower, widened, at, x = lower, upper, source, row_start(planes, band, source), 0
                while x < width:
                    first, picked = firsts[u64(x)], load(lanes, x, WIDTH)
                    left = pick(load(planes, at + first, columns - first), picked)
                    right = pick(load(planes, at + first + 1, columns - first - 1), picked)
                    store(lines, lower + x, WIDTH, left + load(shares, x, WIDTH) * (right - left))
                    x += group
            at = row_start(out, band, y)
            for x in range(0, width, WIDTH):
                over = load(lines, upper + x, WIDTH)
                store(out, at + x, width - x, over + share * (load(lines, lower + x, WIDTH) - over))
