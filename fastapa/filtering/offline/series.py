"""One measured column of a table, and what can be said of it with no model."""

import functools
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

_FAST = 0.9  # The quantile of speeds that counts as a column's usual top speed.


@dataclass(frozen=True, eq=False)
class Series:
    """Readings in order of track, then of time. Each array is (rows,)."""

    values: np.ndarray
    """NaN where there is no reading."""
    times: np.ndarray
    tracks: np.ndarray
    """Whole numbers that ascend."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> Series:
        return Series(self.values[rows], self.times[rows], self.tracks[rows])

    @functools.cached_property
    def gaps(self) -> np.ndarray:
        """The time since the row before; infinite where a track starts."""
        gaps = np.diff(self.times, prepend=0.0)
        gaps[np.diff(self.tracks, prepend=-1) != 0] = np.inf
        return gaps

    @functools.cached_property
    def steps(self) -> np.ndarray:
        """The distance from the reading before; NaN where a track starts."""
        return np.where(self.gaps < np.inf, np.abs(np.diff(self.values, prepend=np.nan)), np.nan)

    @functools.cached_property
    def speeds(self) -> np.ndarray:
        """The speeds between successive readings, where they are above 0."""
        moved = (self.steps > 0) & (self.gaps > 0)
        return self.steps[moved] / self.gaps[moved]

    def cut(self, rows: np.ndarray) -> Self:
        """The same readings, with a new track from each of these rows."""
        starts = self.gaps == np.inf
        starts[rows] = True
        return replace(self, tracks=starts.cumsum())

    def roughness(self, velocity: bool) -> np.ndarray:
        """How far readings lie from their neighbours' line (or, with no velocity, from the reading before).

        They are scaled so that sensor noise alone would give them its own standard deviation. Motion adds to that.
        """
        if not velocity:
            return self.steps[self.gaps < np.inf] / np.sqrt(2)
        at = np.flatnonzero(self.gaps[:-1] + self.gaps[1:] < np.inf)
        before, after = self.gaps[at], self.gaps[at + 1]
        share = np.divide(before, before + after, out=np.full(len(at), 0.5), where=before + after > 0)
        left, middle, right = (self.values[at + offset] for offset in (-1, 0, 1))
        return np.abs(middle - left - share * (right - left)) / np.sqrt(1 + share**2 + (1 - share) ** 2)

    def reach(self, rough: float) -> np.ndarray:
        """How far from the reading before each may well lie, at the usual top speed and with this roughness."""
        speed = np.quantile(self.speeds, _FAST) if len(self.speeds) else 0.0
        return speed * np.where(self.gaps < np.inf, self.gaps, 0) + 3 * rough


def robust_sd(distances: np.ndarray, quantile: float) -> float:
    """The standard deviation of a normal variable whose absolute value has the same quantile as these."""
    return float(np.quantile(distances, quantile)) / NormalDist().inv_cdf(0.5 + quantile / 2) if len(distances) else 0.0
