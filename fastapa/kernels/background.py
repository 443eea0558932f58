"""What a still camera usually sees, kept at a sparse grid of pixels.

`background` is uint8 (rows, columns, 4): red, green, blue, and the votes for that colour. A point with no
votes is unknown. Point (row, column) stands for the pixel at `stride` times that.
"""

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.window import Window, lattice

UNKNOWN = -1.0
_UNSURE = 0.7  # How much a point of unknown background counts as moving.
_VOTES, _MOST_VOTES = 3, 12
_SAME, _DIFFERENT = 24, 60  # Sums of the differences in red, green and blue.


@inline
def _difference(frame: np.ndarray, background: np.ndarray, stride: int, row: int, column: int) -> int:
    y, x, total = u64(row * stride), u64(column * stride), 0
    for colour in range(3):
        total += abs(i32(frame[y, x, colour]) - i32(background[u64(row), u64(column), colour]))
    return total


@lean
def vote(frame: np.ndarray, stride: int, row: int, covered: np.ndarray, background: np.ndarray) -> None:
    """Let one row of the frame vote, but for its `covered` points. A colour that runs out of votes is replaced."""
    for column in range(background.shape[1]):
        if covered[column]:
            continue
        point = background[row, column]
        same = _difference(frame, background, stride, row, column) < (_SAME + _DIFFERENT) // 2
        votes = min(point[_VOTES] + 1, _MOST_VOTES) if same else point[_VOTES] - 1
        for colour in range(3):
            seen = frame[u64(row * stride), u64(column * stride), colour]
            if votes <= 0 or point[_VOTES] == 0:
                point[colour] = seen
            elif same:
                point[colour] = (3 * point[colour] + seen + 2) >> 2
        point[_VOTES] = max(votes, 1)


@lean
def foreground(frame: np.ndarray, background: np.ndarray, stride: int, window: Window, out: np.ndarray) -> None:
    """Fill square `out` with how far each part of a window differs from the background: 0 to 1, or UNKNOWN."""
    x0, y0, xu, yu, xv, yv = lattice(window, len(out))
    rows, columns, shrink = background.shape[0], background.shape[1], f32(1 / stride)
    for v in range(len(out)):
        for u in range(len(out)):
            x = (x0 + f32(u) * xu + f32(v) * xv - f32(0.5)) * shrink + f32(0.5)
            y = (y0 + f32(u) * yu + f32(v) * yv - f32(0.5)) * shrink + f32(0.5)
            value = f32(UNKNOWN)
            if 0 <= x < f32(columns) and 0 <= y < f32(rows) and background[u64(i32(y)), u64(i32(x)), _VOTES]:
                difference = _difference(frame, background, stride, i32(y), i32(x))
                value = f32(min(max(difference - _SAME, 0), _DIFFERENT - _SAME)) * f32(1 / (_DIFFERENT - _SAME))
            out[v, u] = value


@lean
def weigh_by_motion(moving: np.ndarray, trust: float, gains: np.ndarray) -> None:
    """Put a guess in place of what is UNKNOWN in square `moving`, and lower the gain of what matches the background."""
    for y in range(len(gains)):
        for x in range(len(gains)):
            moving[y, x] = f32(_UNSURE) if moving[y, x] == f32(UNKNOWN) else moving[y, x]
            gains[y, x] *= f32(1) - f32(trust) * (f32(1) - moving[y, x])
