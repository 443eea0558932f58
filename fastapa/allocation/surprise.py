"""The default rule: spend where this step's observation is a surprise."""

import numpy as np

from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets

_MOST_ALARM = 10.0  # In nats. An outlier alarms no more than a lost track does.
_RAMP = 3.0  # The alarm beyond the threshold at which the proposal is widest.
_FEW, _MANY = 64, 256  # Between these counts, each doubling raises the threshold by 1.
_FLOOR = 1 / 3  # The part of the top-ups that is shared equally, so that no target starves.


@lean_kernel
def _surprise(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    gain, fading, threshold, patience = parameters[0], parameters[1], parameters[2], parameters[3]
    total = counted = 0.0
    for i in range(shares.size):
        counted += targets.last_count[i]
    # More particles absorb more surprise unaided, and then steering would cost more time than it saves.
    threshold += np.log2(min(max(counted / shares.size / _FEW, 1.0), _MANY / _FEW))
    for i in range(shares.size):
        alarm, habit = max(min(targets.surprise[i], _MOST_ALARM), fading * targets.memory[i, 0]), targets.memory[i, 1]
        targets.memory[i, 0], targets.memory[i, 1] = alarm, habit + (alarm - habit) / patience
        targets.widen[i] = min(max((alarm - threshold) / _RAMP, 0.0), 1.0)
        need = alarm - max(habit, min(threshold, _RAMP))
        shares[i] = np.exp(gain * need) if need > 0 else 1.0
        total += shares[i]
    for i in range(shares.size):
        shares[i] = _FLOOR + (1 - _FLOOR) * shares[i] * shares.size / total


class Surprise(Rule):
    """Each target spends a pilot. Those that fit worse than is usual for them get more, from a wider proposal.

    Args:
        pilot: the part of an equal share that is spent on the pilot.
        gain: a target's claim grows by the factor `exp(gain)` with each nat of alarm. 0 leaves the counts equal.
        fading: the part of an alarm that is left a step later.
        threshold: the alarm, in nats, at which the proposal starts to widen. From 10 up it never does.
        patience: in about this many steps a lasting alarm stops earning particles, so a hopeless target drains none.
    """

    def __init__(
        self, pilot: float = 0.25, gain: float = 0.2, fading: float = 0.6, threshold: float = 2.0, patience: float = 30
    ) -> None:
        if not (0 <= gain <= 50 and 0 <= fading < 1 and threshold >= 0 and patience >= 1):
            raise ValueError(
                "gain must be from 0 to 50, fading from 0 to below 1, threshold at least 0 and patience at least 1; "
                f"got {gain!r}, {fading!r}, {threshold!r} and {patience!r}"
            )
        super().__init__(_surprise, parameters=[gain, fading, threshold, patience], pilot=pilot, memory=2)
