"""Fourier transforms of 24 × 24 planes, as products of small matrices.

At this size a product that stays in registers beats a fast transform. A spectrum has the shape of a
plane's bytes: 12 vertical frequencies (the rest mirror them, and the highest is left out), each with 24
real parts and then 24 imaginary parts. The transform keeps energy.
"""

from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.lanes import LANES
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.vectors import WIDTH, loader, splatter, store

SIDE = 24
HALF = SIDE // 2
AREA = SIDE * SIDE
FINE = 2 * SIDE
_ROWS = 4  # With three vectors across, this fills twelve of the sixteen registers of AVX2.

ACROSS = np.fft.fftfreq(SIDE) * 2 * np.pi
"""The horizontal frequencies, in radians for each cell. The vertical ones are the first half."""


def _vertical(positions: np.ndarray) -> np.ndarray:
    """(frequency and part, position)."""
    waves = np.exp(-1j * np.outer(ACROSS[:HALF], positions)) / SIDE**0.5
    return np.stack([waves.real, waves.imag], 1).reshape(SIDE, -1)


def _horizontal(positions: np.ndarray) -> np.ndarray:
    """(part and position, part and frequency)."""
    waves = np.exp(-1j * np.outer(positions, ACROSS)) / SIDE**0.5
    return np.block([[waves.real, waves.imag], [-waves.imag, waves.real]])


_MIRRORED = np.repeat(np.where(np.arange(HALF) == 0, 1, 2), 2)
_CELLS, _SHIFTS = np.arange(SIDE), np.arange(FINE) / 2 - HALF
_DOWN, _ALONG, _BACK_DOWN, _BACK_ALONG, _FINE_DOWN, _FINE_ALONG = (
    np.ascontiguousarray(matrix, np.float32)
    for matrix in (
        _vertical(_CELLS),
        _horizontal(_CELLS),
        _vertical(_CELLS).T * _MIRRORED,
        _horizontal(_CELLS).T,
        _vertical(_SHIFTS).T * _MIRRORED,
        _horizontal(_SHIFTS).T,
    )
)


def _multiplier(width: int) -> Any:
    load, splat = loader(width), splatter(width)

    @inline
    def store_three(out: np.ndarray, at: int, first: Any, second: Any, third: Any) -> None:
        store(out, at, width, first), store(out, at + width, width, second), store(out, at + 2 * width, width, third)

    @lean
    def multiply(left: int, right: int, product: int, shape: tuple[int, int, int]) -> None:
        """Multiply the matrices at two addresses. Rows come in fours, and columns in threes of vectors."""
        rows, depth, columns = shape
        a, b = view(left, (rows, depth), f32), view(right, (depth, columns), f32)
        out = view(product, (rows, columns), f32)
        for column in range(0, columns, 3 * width):
            for block in range(rows // _ROWS):
                row = np.uint64(block * _ROWS)
                p0 = p1 = p2 = q0 = q1 = q2 = r0 = r1 = r2 = s0 = s1 = s2 = splat(0)
                for k in range(depth):
                    at = k * columns + column
                    b0, b1, b2 = load(b, at, width), load(b, at + width, width), load(b, at + 2 * width, width)
                    v = splat(a[row, k])
                    p0, p1, p2 = p0 + v * b0, p1 + v * b1, p2 + v * b2
                    v = splat(a[row + np.uint64(1), k])
                    q0, q1, q2 = q0 + v * b0, q1 + v * b1, q2 + v * b2
                    v = splat(a[row + np.uint64(2), k])
                    r0, r1, r2 = r0 + v * b0, r1 + v * b1, r2 + v * b2
                    v = splat(a[row + np.uint64(3), k])
                    s0, s1, s2 = s0 + v * b0, s1 + v * b1, s2 + v * b2
                at = block * _ROWS * columns + column
                store_three(out, at, p0, p1, p2), store_three(out, at + columns, q0, q1, q2)
                store_three(out, at + 2 * columns, r0, r1, r2), store_three(out, at + 3 * columns, s0, s1, s2)

    return multiply


_multiply = _multiplier(LANES)
_multiply_wide = _multiply if WIDTH == LANES else _multiplier(WIDTH)  # For columns in multiples of 48.


@lean
def forward(plane: np.ndarray, spare: np.ndarray, spectrum: np.ndarray) -> None:
    """Transform `plane[576]` into `spectrum[576]`, which may be the same array."""
    _multiply(address_of(_DOWN), address_of(plane), address_of(spare), (SIDE, SIDE, SIDE))
    _multiply_wide(address_of(spare), address_of(_ALONG), address_of(spectrum), (HALF, FINE, FINE))


@lean
def inverse(spectrum: np.ndarray, spare: np.ndarray, plane: np.ndarray) -> None:
    """Undo `forward`."""
    _multiply_wide(address_of(spectrum), address_of(_BACK_ALONG), address_of(spare), (HALF, FINE, FINE))
    _multiply(address_of(_BACK_DOWN), address_of(spare), address_of(plane), (SIDE, SIDE, SIDE))


@lean
def inverse_finely(spectrum: np.ndarray, spare: np.ndarray, plane: np.ndarray) -> None:
    """Undo `forward` at every half cell, into `plane[48, 48]` with its origin at (24, 24). `spare` holds 1152."""
    _multiply_wide(address_of(spectrum), address_of(_FINE_ALONG), address_of(spare), (HALF, FINE, 2 * FINE))
    _multiply_wide(address_of(_FINE_DOWN), address_of(spare), address_of(plane), (FINE, SIDE, FINE))
