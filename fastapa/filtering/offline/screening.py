"""Finding a column's outliers and jumps together with its noise levels, each of which depends on the other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastapa.filtering.offline.noise import LEAST_MOTION, LEAST_SENSOR, fitted
from fastapa.filtering.offline.series import Series, robust_sd
from fastapa.kernels.kalman import Axis
from fastapa.kernels.outliers import DROP, RESTART, judge


@dataclass(frozen=True)
class Screening:
    """What counts as an outlier, and what as a jump."""

    gate: float = 6.0
    """An outlier lies this many standard deviations from where the readings on both sides put the target."""
    restart: float = 1.6
    """The cost of a change of course, in outliers. More than three wrong readings in a row are two changes."""
    jump: float = 5.0
    """A change of course is a jump if it is this many times as far as the target could have gone."""
    turn: float = 2.0
    """Within this many times that distance, a reading may be a sharp turn."""
    rounds: int = 4
    """The most times that the readings are judged, each time by the noise levels of the time before."""


class Screened(NamedTuple):
    axis: Axis
    outliers: np.ndarray  #: the rows that are to be left out
    jumps: np.ndarray  #: the rows from which a track starts afresh


def screened(series: Series, given: Axis, screening: Screening = Screening()) -> Screened:
    """Judge a series with no NaN, and fill in whichever of the `given` noise levels is NaN."""
    # Where a target stands still to the last digit, the sensor repeats itself and says nothing of its noise.
    rough = robust_sd(series[series.steps != 0].roughness(given.velocity > 0), 0.5)
    reach = series.reach(rough)
    resolution = series.steps[series.steps > 0].min(initial=np.inf)  # Whole pixels, say, are never more exact.
    least_sensor = resolution**2 / 12 if resolution < np.inf else LEAST_SENSOR
    cost = screening.gate**2

    # The first guess lets each kind of noise explain all the roughness. Given levels may be too low to judge by.
    axis = Axis(max(9 * rough**2, LEAST_MOTION), rough**2, given.velocity)
    verdicts, found = np.empty(len(series), np.int8), None
    for _ in range(screening.rounds):
        lenient = Axis(*np.fmax(axis._replace(sensor=max(axis.sensor, least_sensor)), given).tolist())
        judge(series.values, series.gaps, lenient, cost, cost * screening.restart, verdicts)
        kept = np.flatnonzero(verdicts != DROP)
        clean = series[kept]
        leaps = (verdicts[kept] == RESTART) & (clean.steps > screening.jump * clean.reach(rough))
        if found is not None and np.array_equal(kept, found[0]) and np.array_equal(leaps, found[1]):
            break
        found = kept, leaps
        axis = fitted(clean.cut(leaps), Axis(np.nan, np.nan, given.velocity))
    if not np.isnan(given[:2]).all():
        axis = fitted(series[kept].cut(leaps), given)

    # Where targets turn sharply, nothing confirms a turn at the end of a track. An exact sensor makes no small errors.
    far = series.steps > screening.turn * reach
    starts = (series.gaps == np.inf) & (np.count_nonzero(verdicts == RESTART) > np.count_nonzero(leaps))
    doubtful = starts | np.roll(starts, -1) | (axis.sensor <= LEAST_SENSOR)
    outliers = (verdicts == DROP) & (~doubtful | far | np.roll(far, -1))
    return Screened(axis, np.flatnonzero(outliers), kept[leaps])
