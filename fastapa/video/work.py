"""Each thread's scratch memory: a few rows, each of which can be viewed as a square or an image."""

import math
from typing import Any

import numpy as np

from fastapa.kernels.fourier import AREA, SIDE
from fastapa.video.state import MOST_CELL

ROWS = 12


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size, line = math.prod(shape) * np.dtype(dtype).itemsize, 64
    memory = np.zeros(size + line, np.uint8)
    start = -memory.ctypes.data % line
    return memory[start : start + size].view(dtype).reshape(shape)


def new_work(bands: int) -> np.ndarray:
    """A row holds the largest image of a look, or a layer of a model. Its odd length keeps rows apart in the cache."""
    return aligned_zeros((ROWS, max(3 * (MOST_CELL * SIDE) ** 2, bands * AREA) + 80), np.float32)
