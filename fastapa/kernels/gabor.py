"""The energy of Gabor filters, from separable passes that mirror-image orientations share."""

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel
from fastapa.kernels.pyramid import clamped, repeat_ends

REACH = 3


def gabor_bank(orientations: int, wavelength: float, sigma: float) -> np.ndarray:
    """The parameters of `gabor_energy`, for lines at an even number of angles, anticlockwise from flat.

    Row 0 is the envelope. Then each angle up to upright has five rows: the even and odd filters down, the even
    and odd filters across, and the even product's mean, which must be taken away or brightness would leak in.
    """
    offsets = np.arange(REACH + 1)
    both_sides = np.where(offsets, 2, 1)
    envelope = np.exp(-0.5 * (offsets / sigma) ** 2)
    envelope /= envelope @ both_sides
    rows = [envelope]
    for angle in np.arange(orientations // 2 + 1) * np.pi / orientations:
        down, across = (envelope * np.exp(2j * np.pi * offsets * f(angle) / wavelength) for f in (np.cos, np.sin))
        mean = (down.real @ both_sides) * (across.real @ both_sides)
        rows += [down.real, down.imag, across.real, across.imag, np.full(REACH + 1, mean)]
    return np.ravel(rows)


@inline
def _row(bank: np.ndarray, row: int) -> tuple[float, float, float, float]:
    return f32(bank[4 * row]), f32(bank[4 * row + 1]), f32(bank[4 * row + 2]), f32(bank[4 * row + 3])


@inline
def _even(line: np.ndarray, x: int, k: tuple[float, ...]) -> float:
    near = k[0] * line[u64(x + 3)] + k[1] * (line[u64(x + 4)] + line[u64(x + 2)])
    return near + k[2] * (line[u64(x + 5)] + line[u64(x + 1)]) + k[3] * (line[u64(x + 6)] + line[x])


@inline
def _odd(line: np.ndarray, x: int, k: tuple[float, ...]) -> float:
    near = k[1] * (line[u64(x + 4)] - line[u64(x + 2)])
    return near + k[2] * (line[u64(x + 5)] - line[u64(x + 1)]) + k[3] * (line[u64(x + 6)] - line[x])


@kernel
def gabor_energy(plane: np.ndarray, bank: np.ndarray, out: np.ndarray) -> None:
    """Write the magnitude of each complex filter's response to `plane[h, w]` into `out[orientations, h, w]`."""
    height, width = plane.shape
    evens, odds = np.empty(width + 2 * REACH, f32), np.empty(width + 2 * REACH, f32)
    means, spare = np.empty(width, f32), np.empty(width, f32)
    for y in range(height):
        a, b, c, d = clamped(plane, y - 3), clamped(plane, y - 2), clamped(plane, y - 1), clamped(plane, y)
        e, f, g = clamped(plane, y + 1), clamped(plane, y + 2), clamped(plane, y + 3)
        k = _row(bank, 0)
        for x in range(width):
            evens[u64(x + REACH)] = k[0] * d[x] + k[1] * (e[x] + c[x]) + k[2] * (f[x] + b[x]) + k[3] * (g[x] + a[x])
        repeat_ends(evens, REACH, width)
        for x in range(width):
            means[x] = _even(evens, x, k)
        for angle in range(len(out) // 2 + 1):
            k, q = _row(bank, 5 * angle + 1), _row(bank, 5 * angle + 2)
            for x in range(width):
                evens[u64(x + REACH)] = k[0] * d[x] + k[1] * (e[x] + c[x]) + k[2] * (f[x] + b[x]) + k[3] * (g[x] + a[x])
                odds[u64(x + REACH)] = q[1] * (e[x] - c[x]) + q[2] * (f[x] - b[x]) + q[3] * (g[x] - a[x])
            repeat_ends(evens, REACH, width)
            repeat_ends(odds, REACH, width)
            k, q, leak = _row(bank, 5 * angle + 3), _row(bank, 5 * angle + 4), _row(bank, 5 * angle + 5)[0]
            rising, falling = out[angle, y], (out[len(out) - angle, y] if 0 < 2 * angle < len(out) else spare)
            for x in range(width):
                cc, ss = _even(evens, x, k) - leak * means[x], _odd(odds, x, q)
                cs, sc = _odd(evens, x, q), _even(odds, x, k)
                rising[x] = np.sqrt((cc - ss) * (cc - ss) + (cs + sc) * (cs + sc))
                falling[x] = np.sqrt((cc + ss) * (cc + ss) + (cs - sc) * (cs - sc))
