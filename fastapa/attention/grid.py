"""Grids of cells that are centred on an image."""

import math
from typing import NamedTuple

import numpy as np

from fastapa.kernels.resize import enlarge
from fastapa.threads import spread

Shape = tuple[int, ...]
_LONGEST_SIDE = 16_384
_PIXELS_A_TASK = 1 << 20


def side_of(shape: Shape) -> float:
    """The side of a square with an image's area. Sizes are shares of it, so that resolution does not matter."""
    return math.sqrt(shape[0] * shape[1])


def strips(rows: int, pixels: int) -> list[tuple[int, int]]:
    """Split rows into ranges, each worth a thread's while, and short enough that Ctrl-C is answered."""
    count = min(max(pixels // _PIXELS_A_TASK, 1), rows)
    return [(rows * index // count, rows * (index + 1) // count) for index in range(count)]


class Grid(NamedTuple):
    """Rows and columns of cells, with their spacing in the image's pixels."""

    rows: int
    columns: int
    step_y: float
    step_x: float

    @classmethod
    def over(cls, shape: Shape, step_y: float, step_x: float) -> Grid:
        """The grid that covers an image exactly, with about these steps."""
        rows, columns = (min(max(round(n), 1), _LONGEST_SIDE) for n in (shape[0] / step_y, shape[1] / step_x))
        return cls(rows, columns, shape[0] / rows, shape[1] / columns)

    def halved(self) -> Grid:
        return Grid((self.rows + 1) // 2, (self.columns + 1) // 2, 2 * self.step_y, 2 * self.step_x)

    def finer(self, times: int) -> Grid:
        return Grid(self.rows * times, self.columns * times, self.step_y / times, self.step_x / times)

    def place(self, rows: np.ndarray, columns: np.ndarray, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of the centres of cells. The image spans 0 to its width, as boxes do."""
        x = (columns - (self.columns - 1) / 2) * self.step_x + shape[1] / 2
        return x, (rows - (self.rows - 1) / 2) * self.step_y + shape[0] / 2

    def centres(self, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """The x of each column and the y of each row."""
        return self.place(np.arange(self.rows), np.arange(self.columns), shape)

    def to_pixels(self, cells: np.ndarray, shape: Shape, threads: int) -> np.ndarray:
        """Interpolate a map on this grid to one value for each pixel."""
        out = np.empty((1, *shape[:2]), np.float32)
        steps = 1 / self.step_y, 1 / self.step_x
        spread(lambda rows: enlarge(cells[None], *steps, *rows, out), strips(shape[0], out.size), threads)
        return out[0]
