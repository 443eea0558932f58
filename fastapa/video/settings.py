"""The tracker's constants."""

import dataclasses
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Settings:
    padding: float = 1.5
    taper: float = 0.6
    plain_weight: float = 0.3
    plain_floor: float = 0.03
    rate: float = 0.025
    youth: float = 5.0
    sharpness: float = 0.075
    caution: float = 1.0
    stiffness: float = 0.3
    support: float = 1.0
    support_edge: float = 1.0
    colour_mix: float = 0.3
    colour_rate: float = 0.04
    motion_trust: float = 1.0
    template_rate: float = 0.03
    align_reach: float = 1.1
    align_damping: float = 0.05
    align_noise: float = 0.5
    align_robust: float = 0.3
    shift_gain: float = 0.0
    scale_gain: float = 0.5
    aspect_gain: float = 0.25
    turn_gain: float = 0.4
    upright: float = 0.02
    usual_rate: float = 0.05
    easy: float = 0.7
    settle: float = 2.0
    most_looks: float = 6
    reach: float = 0.15
    agility_gain: float = 2.0
    tail: float = 0.1
    farthest: float = 0.55
    hide_below: float = 0.25
    hide_covered: float = 0.4
    hide_again: float = 0.15
    hide_still: float = 0.3
    rivalry: float = 0.5
    learn_power: float = 1.0
    cover_power: float = 3.0
    mask: float = 0.0
    jitter: float = 0.05
    doubt: float = 0.3
    acceleration: float = 0.004
    swerve: float = 0.5
    drag: float = 0.01
    widening: float = 0.15
    patience: float = 100
    camera: float = 1
    a: float = 0
    b: float = 0
    c: float = 0
    d: float = 0

    def record(self) -> np.void:
        """The same values, as compiled code takes them."""
        return np.array([dataclasses.astuple(self)], _RECORD)[0]


_RECORD = np.dtype([(field.name, np.float64) for field in dataclasses.fields(Settings)])
