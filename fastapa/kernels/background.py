"""What a still camera usually sees, kept at a sparse grid of pixels.

`background` is uint8 (rows, columns, 4): red, green, blue, and the votes for that colour. A point with no
votes is unknown. Point (row, column) stands for the pixel at `stride` times that.
"""

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint32 as u32

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.window import Window, byte_of, lattice

UNKNOWN = -1.0
_UNSURE = 0.7  # How much a point of unknown background counts as moving.
_VOTES = np.int64(24)  # The first bit of the votes, when a point is read as one word.
_MOST_VOTES = 40
_SAME, _DIFFERENT = 24, 60  # Sums of the differences in red, green and blue.


@inline
def _pixel(start: int, offset: int) -> int:
    """The colours that lie `offset` bytes into a frame, as one word. Only the frame's own bytes are read."""
    back = u32(offset > 0)
    return u32(view(start + u32(offset - back), (1,), u32)[0] >> u32(back * u32(8)))


@inline
def _difference(one: int, other: int) -> int:
    total = i32(0)
    for shift in range(0, _VOTES, 8):
        total = i32(total + abs(i32(byte_of(one, shift) - byte_of(other, shift))))
    return total


@lean
def vote(
    frame: np.ndarray, stride: int, row: int, covered: np.ndarray, background: np.ndarray, spare: np.ndarray
) -> None:
    """Let one row of the frame vote, but for its `covered` points. A colour that runs out of votes is replaced."""
    columns = background.shape[1]
    points = view(address_of(background) + row * background.strides[0], (columns,), u32)
    pixels = view(address_of(spare), (columns,), u32)
    for column in range(columns):
        pixels[column] = _pixel(address_of(frame), u32(stride * (row * frame.strides[0] + 3 * column)))
    for column in range(columns):
        point, seen = points[column], pixels[column]
        had, same = byte_of(point, _VOTES), _difference(point, seen) < (_SAME + _DIFFERENT) // 2
        votes = i32(min(i32(had + 1), i32(_MOST_VOTES)) if same else i32(had - 1))
        step = i32(4 if (votes <= 0) | (had == 0) else 1 if same else 0)
        word = u32(u32(max(votes, i32(1))) << u32(_VOTES))
        for shift in range(0, _VOTES, 8):
            old = byte_of(point, shift)
            word = u32(
                word | u32(u32(i32(old + i32(i32(step * i32(byte_of(seen, shift) - old) + 2) >> 2))) << u32(shift))
            )
        points[column] = point if covered[column] else word


@lean
def foreground(
    frame: np.ndarray, background: np.ndarray, stride: int, window: Window, spare: np.ndarray, out: np.ndarray
) -> None:
    """Fill square `out` with how far each part of a window differs from the background: 0 to 1, or UNKNOWN."""
    side = len(out)
    x0, y0, xu, yu, xv, yv = lattice(window, side)
    rows, columns, shrink = background.shape[0], background.shape[1], f32(1 / stride)
    points, words = view(address_of(background), (rows * columns,), u32), view(address_of(spare), (3, side), u32)
    down, along = u32(stride * frame.strides[0]), u32(3 * stride)
    for v in range(side):
        for u in range(side):
            x = (x0 + f32(i32(u)) * xu + f32(v) * xv - f32(0.5)) * shrink + f32(0.5)
            y = (y0 + f32(i32(u)) * yu + f32(v) * yv - f32(0.5)) * shrink + f32(0.5)
            inside = (x >= 0) & (x < f32(columns)) & (y >= 0) & (y < f32(rows))
            column, row = u32(i32(x if inside else f32(0))), u32(i32(y if inside else f32(0)))
            words[0, u], words[1, u] = u32(row * u32(columns)) + column, u32(row * down) + u32(column * along)
            words[2, u] = inside
        for u in range(side):
            words[0, u], words[1, u] = points[words[0, u]], _pixel(address_of(frame), words[1, u])
        for u in range(side):
            value = (f32(_difference(words[0, u], words[1, u])) - f32(_SAME)) * f32(1 / (_DIFFERENT - _SAME))
            known = (words[2, u] > 0) & (byte_of(words[0, u], _VOTES) > 0)
            out[v, u] = min(max(value, f32(0)), f32(1)) if known else f32(UNKNOWN)


@lean
def weigh_by_motion(moving: np.ndarray, trust: float, gains: np.ndarray) -> None:
    """Put a guess in place of what is UNKNOWN in square `moving`, and lower the gain of what matches the background."""
    for y in range(len(gains)):
        for x in range(len(gains)):
            moving[y, x] = f32(_UNSURE) if moving[y, x] == f32(UNKNOWN) else moving[y, x]
            gains[y, x] *= f32(1) - f32(trust) * (f32(1) - moving[y, x])
