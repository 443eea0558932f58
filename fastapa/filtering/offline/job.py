"""What is asked of the filter for a table, and what it answers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

VELOCITY, WALK, GAUSSIAN = "constant-velocity", "random-walk", "gaussian"
PARTICLES = 1000


@dataclass(frozen=True)
class Model:
    """Plugins by name, and their settings."""

    motion: str = VELOCITY
    likelihood: str = GAUSSIAN
    allocation: str | None = None
    particles: int | None = None
    """For each target, on average."""
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Keywords for the factories, under "motion", "likelihood" and "allocation"."""
    noise: tuple[float, ...] = ()
    """The sensor's noise: one level, one for each column, or none to have it estimated."""
    motion_noise: tuple[float, ...] = ()
    """Likewise."""
    start: tuple[float, ...] = ()
    """Every target's first state. By default it is found from the readings."""
    start_sd: tuple[float, ...] = ()
    smooth: bool = False
    keep_outliers: bool = False
    seed: int = 0

    @property
    def linear(self) -> bool:
        """Whether each column is an axis of its own, with a likelihood that is known exactly."""
        return (
            self.motion in (VELOCITY, WALK)
            and self.likelihood == GAUSSIAN
            and not self.settings.keys() - {"allocation"}
        )

    @property
    def exact(self) -> bool:
        """Whether the answer that particles would only approach is computed in their place."""
        return self.linear and not (self.allocation or self.particles or self.settings or self.start or self.start_sd)


@dataclass(frozen=True, eq=False)
class Readings:
    """A table's numbers. Each array has one value for each row."""

    times: np.ndarray
    targets: np.ndarray
    """Whole numbers from 0."""
    columns: dict[str, np.ndarray]
    """NaN where a cell is empty."""

    def __getitem__(self, rows: np.ndarray | slice) -> Readings:
        return Readings(self.times[rows], self.targets[rows], {name: its[rows] for name, its in self.columns.items()})


@dataclass(eq=False)
class Estimates:
    """Each array has one value for each row of the readings."""

    means: dict[str, np.ndarray]
    """By component: the positions first."""
    sds: dict[str, np.ndarray]
    dims: int
    """How many components are positions."""
    noise: dict[str, float]
    """The sensor's, by column."""
    motion_noise: dict[str, float]
    """By position; empty where the model's own was used."""
    outliers: np.ndarray
    """Whether a reading was left out."""
    jumps: np.ndarray
    """Whether the track started afresh."""
    collapses: np.ndarray
    """Whether nearly all the particles missed the reading."""
    evidence: int
    """The number of readings that speak of the noise, in the column that has fewest."""


def velocity_name(position: str) -> str:
    return f"v{position}" if len(position) == 1 else f"{position}_velocity"
