"""One measured column under a linear model: its noise levels, its outliers and its exact estimates."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fastapa.filtering.offline.job import WALK, Model, Readings
from fastapa.filtering.offline.noise import LEAST_MOTION, LEAST_SENSOR, fitted
from fastapa.filtering.offline.screening import Screened, screened
from fastapa.filtering.offline.series import Series, robust_sd
from fastapa.kernels import kalman
from fastapa.threads import spread, thread_count

_AT_ONCE = 2  # Each column in hand takes about 150 bytes a row.


def _unit(sizes: np.ndarray) -> float:
    """A power of two near the usual size, by which numbers can be divided without rounding."""
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    return 2.0 ** round(math.log2(np.median(sizes))) if len(sizes) else 1.0


@dataclass(frozen=True)
class Noise:
    """Standard deviations in a column's own units, as `ConstantVelocity`, `RandomWalk` and `Gaussian` take them."""

    sensor: float = math.nan
    motion: float = math.nan


class Column:
    """A column with its model. Noise levels that are `given` as NaN are estimated."""

    def __init__(self, series: Series, given: Noise, *, velocity: bool, screen: bool) -> None:
        self._length, self._tick = _unit(np.abs(series.values)), _unit(series.gaps)
        motion_unit = self._length / self._tick ** (1.5 if velocity else 0.5)
        scaled = Series(series.values / self._length, series.times / self._tick, series.tracks)
        axis = kalman.Axis(
            float(np.maximum((given.motion / motion_unit) ** 2, LEAST_MOTION)),
            float(np.maximum((given.sensor / self._length) ** 2, LEAST_SENSOR)),
            kalman.UNKNOWN if velocity else 0.0,
        )
        rows = np.flatnonzero(~np.isnan(series.values))
        read, none = scaled[rows], np.empty(0, int)
        self._axis, outliers, jumps = screened(read, axis) if screen else Screened(fitted(read, axis), none, none)
        self.outliers, self.jumps = rows[outliers], rows[jumps]
        """The rows that are left out, and those from which a track starts afresh."""
        roughness = read.roughness(velocity)
        self.evidence = len(roughness)
        """How many readings can be predicted from those before, and so say something of the noise."""
        self.noise = Noise(
            math.sqrt(self._axis.sensor) * self._length if self._axis.sensor > LEAST_SENSOR else 0.0,
            math.sqrt(self._axis.motion) * motion_unit if self._axis.motion > LEAST_MOTION else 0.0,
        )
        rough = robust_sd(roughness, 0.5) * self._length if math.isnan(given.sensor) and not self.noise.sensor else 0.0
        self.unfound = rough**2 / math.sqrt(self.evidence + 1)
        """The variance of sensor noise that may have been too slight to find: the standard error of its estimate."""
        scaled.values[self.outliers] = np.nan
        self._series = scaled.cut(self.jumps)

    def estimates(self, smooth: bool) -> np.ndarray:
        """The position, the velocity and their two standard deviations, (4, rows). NaN for a track with no reading.

        A track's velocity is unknown until its second reading. Until then it is 0, give or take the usual speed.
        Rows before its first reading are estimated from the later ones.
        """
        out = self._pass(self._axis, smooth)
        if (vague := ~(out[2:] < kalman.VAGUE)).any():
            read = self._series[~np.isnan(self._series.values)]
            speed = robust_sd(read.speeds, 0.5) or 1.0
            usual = self._axis._replace(velocity=speed**2) if self._axis.velocity else self._axis
            np.copyto(out, self._pass(usual, smooth), where=np.tile(vague, (2, 1)))
        if not smooth and (early := np.isnan(out[0])).any():
            out[:, early] = self._pass(usual, True)[:, early]
        out[2] += self.unfound / self._length**2
        out[2:] = np.sqrt(out[2:])
        out[np.abs(out) < 10 * math.sqrt(LEAST_SENSOR)] = 0
        out[:, np.isnan(out[0])] = np.nan
        out *= np.tile([self._length, self._length / self._tick], 2)[:, None]
        return out

    def _pass(self, axis: kalman.Axis, smooth: bool) -> np.ndarray:
        out = np.empty((4, len(self._series)))
        kalman.estimate(self._series.values, self._series.gaps, axis, smooth, out)
        return out


def columns_of(
    readings: Readings, model: Model, noise: Sequence[float], motion_noise: Sequence[float], threads: int | None
) -> dict[str, Column]:
    """Model each column of readings that are in order of target and time. No levels, one, or one each, are given."""
    count = len(readings.columns)
    for what, levels in (("sensor", noise), ("motion", motion_noise)):
        if len(levels) not in (0, 1, count):
            raise ValueError(
                f"give one {what} noise, or one for each of {', '.join(readings.columns)}; got {len(levels)}"
            )
    given = zip(*(np.broadcast_to(levels or math.nan, count) for levels in (noise, motion_noise)), strict=True)

    def modelled(pair: tuple[np.ndarray, tuple[float, float]]) -> Column:
        series = Series(pair[0], readings.times, readings.targets)
        return Column(series, Noise(*pair[1]), velocity=model.motion != WALK, screen=not model.keep_outliers)

    pairs = list(zip(readings.columns.values(), given, strict=True))
    return dict(zip(readings.columns, spread(modelled, pairs, min(thread_count(threads), _AT_ONCE)), strict=True))


def marked(count: int, rows: Iterable[np.ndarray]) -> np.ndarray:
    """Whether each of `count` rows is among any of these."""
    marks = np.zeros(count, bool)
    for some in rows:
        marks[some] = True
    return marks
