"""Whole vectors of eight: the width that divides a row of 24 cells, and holds a cell's eight orientations."""

from typing import Any

import numpy as np

from fastapa.kernels import vectors
from fastapa.kernels.jit import inline

LANES = 8
splat, _load, _store = vectors.splatter(LANES), vectors.loader(LANES), vectors.store


@inline
def load(array: np.ndarray, index: int) -> Any:
    """`array.flat[index : index + 8]`, of a C-contiguous float32 array."""
    return _load(array, index, LANES)


@inline
def store(array: np.ndarray, index: int, vector: Any) -> None:
    """Set `array.flat[index : index + 8]`, of a C-contiguous float32 array."""
    _store(array, index, LANES, vector)
