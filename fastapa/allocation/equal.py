"""The equal split."""

import numpy as np

from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets


@lean_kernel
def _equal(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        shares[i] = 1.0


class Equal(Rule):
    """The same count for every target: a plain bootstrap filter for each."""

    def __init__(self) -> None:
        super().__init__(_equal)
