"""Winner-take-all, with inhibition of return."""

import numpy as np

from fastapa.kernels.jit import inline, kernel


@kernel
def local_maxima(salience: np.ndarray, out: np.ndarray) -> None:
    """Mark in boolean `out[h, w]` the cells that none of their eight neighbours exceeds."""
    height, width = salience.shape
    highest = np.empty(width + 2, salience.dtype)
    highest[0] = highest[width + 1] = -np.inf
    for y in range(height):
        above, row, below = salience[max(y - 1, 0)], salience[y], salience[min(y + 1, height - 1)]
        for x in range(width):
            highest[x + 1] = max(above[x], row[x], below[x])
        for x in range(width):
            out[y, x] = row[x] >= max(highest[x], highest[x + 1], highest[x + 2])


@kernel
def take_winners(cells: np.ndarray, radii: np.ndarray, inhibited: np.ndarray, winners: np.ndarray) -> int:
    """Go through `cells` (flat indices, best first). One that is not inhibited wins, and inhibits the disc about it.

    `radii` has each cell's radius, in cells. Fills `winners` with positions in `cells`, and returns their number.
    """
    height, width = inhibited.shape
    count = 0
    for index in range(len(cells)):
        if count == len(winners):
            break
        row, column, radius = cells[index] // width, cells[index] % width, radii[index]
        if not inhibited[row, column]:
            winners[count] = index
            count += 1
            for y in range(max(row - int(radius), 0), min(row + int(radius) + 1, height)):
                half = int(np.sqrt(max(radius * radius - (y - row) * (y - row), 0.0)))
                for x in range(max(column - half, 0), min(column + half + 1, width)):
                    inhibited[y, x] = True
    return count


@kernel
def refine(salience: np.ndarray, cells: np.ndarray, out: np.ndarray) -> None:
    """Write to `out[2, n]` the row and column of the peak in each of `cells`, by a parabola through its neighbours."""
    height, width = salience.shape
    for index in range(len(cells)):
        y, x = cells[index] // width, cells[index] % width
        out[0, index] = y + (
            _offset(salience[y - 1, x], salience[y, x], salience[y + 1, x]) if 0 < y < height - 1 else 0
        )
        out[1, index] = x + (
            _offset(salience[y, x - 1], salience[y, x], salience[y, x + 1]) if 0 < x < width - 1 else 0
        )


@inline
def _offset(before: float, middle: float, after: float) -> float:
    rise, fall = middle - before, middle - after
    return (rise - fall) / (2 * (rise + fall)) if rise >= 0 and fall >= 0 and rise + fall > 0 else 0.0
