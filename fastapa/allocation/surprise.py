"""The default rule."""

import numpy as np

from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets


@lean_kernel
def _surprise(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        alarm = max(min(targets.surprise[i], 10.0), 0.8 * targets.memory[i, 0])
        targets.memory[i, 0] = alarm
        shares[i] = np.exp(0.25 * alarm)


class Surprise(Rule):
    def __init__(self, pilot: float = 0.25) -> None:
        super().__init__(_surprise, pilot=pilot, memory=1)
