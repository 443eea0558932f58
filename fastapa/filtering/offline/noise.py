"""A column's two noise levels, by the exact likelihood. Values and time steps are of the order of 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from fastapa.filtering.offline.series import Series, robust_sd
from fastapa.kernels.kalman import Axis, misfit

LEAST_MOTION, LEAST_SENSOR = 1e-30, 1e-60
"""Variances that stand for 0. With no noise of either kind, the readings still come first."""


@dataclass(frozen=True)
class Fitting:
    """How noise levels are estimated."""

    most_rows: int = 100_000
    """Of a longer column this many readings are used, which fixes the sensor noise to about half a percent."""
    block: int = 1_000
    """They are taken in runs of this length, from all over the column."""
    decades: tuple[int, int] = (-20, 14)
    """The powers of ten between which a ratio of variances is sought."""
    evidence: float = 6.0
    """Slight sensor noise is taken for none unless it raises twice the log-likelihood by this much."""
    slight: float = 0.03
    """Sensor noise is slight below this share of the variance that the motion adds in a step."""
    quantile: float = 0.8
    """Sensor noise cannot exceed the roughness of the readings, measured by this quantile."""
    margin: float = 1.2
    """That limit is raised by this factor, and by more for few readings."""
    rounding: float = 1e-14
    """Roughness below this is only the rounding of floats."""


def _sample(series: Series, fitting: Fitting) -> Series:
    if len(series) <= fitting.most_rows:
        return series
    firsts = np.linspace(0, len(series) - fitting.block, fitting.most_rows // fitting.block).astype(int)
    rows = (firsts[:, None] + np.arange(fitting.block)).ravel()
    return series[rows].cut(np.arange(0, len(rows), fitting.block))


def _best(cost: Callable[[float], float], unit: float, fitting: Fitting) -> float:
    """The multiple of `unit` with the least cost. A grid comes first, as the cost is flat toward both ends."""
    powers = np.arange(fitting.decades[0], fitting.decades[1] + 1.0)
    near = powers[np.argmin([cost(unit * 10**power) for power in powers])]
    found = minimize_scalar(lambda power: cost(unit * 10**power), bounds=(near - 1, near + 1), options={"xatol": 1e-3})
    return float(unit * 10**found.x)


def fitted(series: Series, axis: Axis, fitting: Fitting = Fitting()) -> Axis:
    """Fill in whichever of an axis's noise levels is NaN. The series has no NaN."""
    series = _sample(series[(series.gaps != 0) | (series.steps != 0)], fitting)  # A copied row says nothing of noise.
    roughness = series.roughness(axis.velocity > 0)
    if not len(roughness) or roughness.max() < fitting.rounding:
        return Axis(float(np.fmax(axis.motion, LEAST_MOTION)), float(np.fmax(axis.sensor, LEAST_SENSOR)), axis.velocity)
    unit = float(np.mean(roughness**2))

    def deviance(motion: float, sensor: float, free_scale: bool = False) -> tuple[float, float]:
        """Minus twice the log-likelihood, and the factor on both variances that makes it least, if that is free."""
        count, logs, squares = misfit(series.values, series.gaps, Axis(float(motion), float(sensor), axis.velocity))
        if free_scale and squares > 0:
            return logs + count * math.log(squares / count) + count, squares / count
        return logs + squares, 1.0

    def motion_for(sensor: float) -> float:
        return max(_best(lambda motion: deviance(motion, sensor)[0], unit, fitting), LEAST_MOTION)

    motion, sensor = axis.motion, axis.sensor
    if not math.isnan(sensor):
        return axis._replace(motion=motion_for(sensor)) if math.isnan(motion) else axis
    if free := math.isnan(motion):
        ratio = _best(lambda ratio: deviance(ratio * unit, unit, True)[0], 1, fitting)
        sensor = unit * deviance(ratio * unit, unit, True)[1]
        motion = ratio * sensor
    else:
        sensor = _best(lambda sensor: deviance(motion, sensor)[0], unit, fitting)

    # To a normal likelihood, a few sharp turns in an exact path look like sensor noise.
    limit = robust_sd(roughness, fitting.quantile) * (fitting.margin + 3 / math.sqrt(len(roughness)))
    gain = deviance(motion if not free else unit, LEAST_SENSOR, free)[0] - deviance(motion, sensor)[0]
    if limit < fitting.rounding or gain < (fitting.evidence if sensor < fitting.slight * motion else 1e-3):
        limit = 0.0
    if sensor > limit**2:
        sensor = max(limit**2, LEAST_SENSOR)
        motion = motion_for(sensor) if free else motion
    return Axis(max(motion, LEAST_MOTION), sensor, axis.velocity)
