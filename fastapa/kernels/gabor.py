"""The energy of Gabor filters, from separable passes that mirror-image orientations share."""

from typing import Any

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel
from fastapa.kernels.pyramid import repeat_ends, row_start
from fastapa.kernels.vectors import WIDTH, load, root, splat, store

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
    return bank[u64(4 * row)], bank[u64(4 * row + 1)], bank[u64(4 * row + 2)], bank[u64(4 * row + 3)]


@inline
def _parts(array: np.ndarray, starts: tuple[int, ...], x: int, count: int) -> tuple[Any, Any]:
    """Of seven values in a line: the middle one with the sums of the pairs about it, and the pairs' differences."""
    a, b, c = load(array, starts[0] + x, count), load(array, starts[1] + x, count), load(array, starts[2] + x, count)
    e, f, g = load(array, starts[4] + x, count), load(array, starts[5] + x, count), load(array, starts[6] + x, count)
    return (load(array, starts[3] + x, count), e + c, f + b, g + a), (e - c, f - b, g - a)


@inline
def _even(sums: tuple[Any, ...], k: tuple[float, ...]) -> Any:
    return k[0] * sums[0] + k[1] * sums[1] + k[2] * sums[2] + k[3] * sums[3]


@inline
def _odd(differences: tuple[Any, ...], k: tuple[float, ...]) -> Any:
    return k[1] * differences[0] + k[2] * differences[1] + k[3] * differences[2]


@kernel
def gabor_energy(plane: np.ndarray, bank: np.ndarray, out: np.ndarray) -> None:
    """Write the magnitude of each complex filter's response to `plane[1, h, w]` into `out[orientations, h, w]`."""
    height, width = plane.shape[1:]
    angles, stride = len(out) // 2 + 1, (width // WIDTH + 3) * WIDTH
    lines, filters = np.zeros((2 * angles + 1) * stride, f32), np.empty(len(bank), f32)
    for index in range(len(bank)):
        filters[index] = bank[index]
    envelope, beside = _row(filters, 0), (0, 1, 2, 3, 4, 5, 6)
    for y in range(height):
        above = row_start(plane, 0, y - 3), row_start(plane, 0, y - 2), row_start(plane, 0, y - 1), y * width
        rows = (*above, row_start(plane, 0, y + 1), row_start(plane, 0, y + 2), row_start(plane, 0, y + 3))
        for x in range(0, width, WIDTH):
            sums, differences = _parts(plane, rows, x, width - x)
            store(lines, REACH + x, WIDTH, _even(sums, envelope))
            for angle in range(angles):
                at = (2 * angle + 1) * stride + REACH + x
                store(lines, at, WIDTH, _even(sums, _row(filters, 5 * angle + 1)))
                store(lines, at + stride, WIDTH, _odd(differences, _row(filters, 5 * angle + 2)))
        for at in range(0, len(lines), stride):
            repeat_ends(lines, at, REACH, width)
        for x in range(0, width, WIDTH):
            mean = _even(_parts(lines, beside, x, WIDTH)[0], envelope)
            for angle in range(angles):
                at, k, q = (2 * angle + 1) * stride + x, _row(filters, 5 * angle + 3), _row(filters, 5 * angle + 4)
                sums, differences = _parts(lines, beside, at, WIDTH)
                cc, cs = _even(sums, k) - _row(filters, 5 * angle + 5)[0] * mean, _odd(differences, q)
                ss = sc = splat(0)
                if 2 * angle < len(out):  # An upright line's filter has no odd part down.
                    sums, differences = _parts(lines, beside, at + stride, WIDTH)
                    ss, sc = _odd(differences, q), _even(sums, k)
                store(out, row_start(out, angle, y) + x, width - x, _magnitude(cc - ss, cs + sc))
                if 0 < 2 * angle < len(out):
                    store(out, row_start(out, len(out) - angle, y) + x, width - x, _magnitude(cc + ss, cs - sc))


@inline
def _magnitude(real: Any, imaginary: Any) -> Any:
    return root(real * real + imaginary * imaginary)
