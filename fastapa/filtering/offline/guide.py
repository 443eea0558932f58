"""What the exact filter tells the particles.

Particles cannot find a target from a vague prior, so the exact filter goes first. It shows where each track starts,
where a pause or a jump calls for a fresh start, and roughly what the noise levels are.
"""

from dataclasses import dataclass

import numpy as np

from fastapa.filtering.offline import plugins
from fastapa.filtering.offline.column import columns_of, marked
from fastapa.filtering.offline.job import PARTICLES, WALK, Model, Readings, velocity_name
from fastapa.plugin.contracts import Likelihood, Motion


@dataclass(frozen=True)
class Guidance:
    """How the exact filter's findings are used."""

    widen: float = 4.0
    """A prior is this many times as wide as the smoothed estimate, so that it adds little to the readings."""
    pause: float = 8.0
    """A track starts afresh after a pause in which motion noise came to this many times a usual step's noise."""
    least_noise: float = 0.3
    """Particles get at least this share of a usual step's noise as the sensor's, or few would come near a reading."""
    least_motion: float = 0.3
    """Motion noise is at least this share over the root of the count, or resampling would leave one particle."""
    faint: float = 1e-9
    """With no noise of any kind, a step's noise is this share of the values."""


GUIDANCE = Guidance()


class Guide:
    """Readings in order of target and time, cut into tracks, with a prior for each and guesses at the noise."""

    def __init__(self, readings: Readings, model: Model, threads: int | None) -> None:
        self.model, self.times = model, readings.times
        self.columns = self.axes = columns_of(readings, model, model.noise, model.motion_noise * model.linear, threads)
        self.seen = np.column_stack(list(readings.columns.values()))
        noise = np.array([column.noise.sensor for column in self.columns.values()])
        places = plugins.located(readings, plugins.made(Likelihood, model, [1.0] * len(noise)))
        self.motion = plugins.made(Motion, model, dims=len(noise if places is None else places))
        self.names = list(self.motion.names or (f"state{k}" for k in range(self.motion.size)))
        if places is not None:
            positions = Readings(readings.times, readings.targets, dict(zip(self.names, places, strict=False)))
            self.axes = columns_of(positions, model, (), (), threads)
        dims = len(self.axes)
        # Such a likelihood may read the state in any way, so that the columns say nothing of it.
        foreign = bool(model.start) and not plugins.built_in(Likelihood, model)
        if self.motion.size < dims and not foreign:
            raise ValueError(f"the motion model {model.motion} has too small a state for {', '.join(self.axes)}")
        self.direct = places is None and not foreign
        """Whether the columns are the first components."""
        self.moving = self.motion.size >= 2 * dims and all(name[0] == "v" for name in self.motion.names[dims:][:dims])
        """Whether their velocities come next."""
        self.hidden = self.motion.size > dims * (1 + self.moving)
        """Whether there are other components still."""
        if self.direct:
            self.names[: dims * (1 + self.moving)] = [*self.axes, *map(velocity_name, self.axes if self.moving else ())]

        trusted = [] if foreign else list(self.axes.values())
        self.outliers = marked(len(self.times), (axis.outliers for axis in trusted))
        self.jumps = marked(len(self.times), (axis.jumps for axis in trusted if not model.start))
        for k, column in enumerate(self.columns.values()):
            self.seen[column.outliers if self.direct else self.outliers, k] = np.nan
        self._smoothed = np.nan_to_num([axis.estimates(True) for axis in self.axes.values()])
        self._plan(readings.targets, noise)

    def _plan(self, targets: np.ndarray, noise: np.ndarray) -> None:
        """Set the particles' `noise` and `motion_noise`, and which columns are more `precise` than that.

        Also set each row's index in `tracks`, and each track's row in `firsts`.
        """
        read = np.flatnonzero(~np.isnan(self.seen).all(1))
        gaps = np.where(np.diff(targets[read]) == 0, np.diff(self.times[read]), 0)
        tick, power = np.median(gaps[gaps > 0]) if gaps.any() else 1.0, 0.5 if self.model.motion == WALK else 1.5
        sensor, motion = np.array([(axis.noise.sensor, axis.noise.motion) for axis in self.axes.values()]).T
        faint = GUIDANCE.faint * (1 + np.abs(self._smoothed[:, 0]).mean(1))
        step = np.maximum(np.hypot(sensor, motion * tick**power), faint)
        least = GUIDANCE.least_noise * step
        self._least_sds = np.concatenate([least, least / tick])
        self.noise = np.maximum(noise, least) if self.direct else np.where(noise > 0, noise, least.mean())
        self.precise = noise < self.noise
        least_motion = GUIDANCE.least_motion / np.sqrt(self.model.particles or PARTICLES) * step / tick**power
        self.motion_noise = np.maximum(motion, least_motion)

        starts = self.jumps | (np.diff(targets, prepend=-1) != 0)
        if not (self.motion.even_steps or self.model.start):
            starts[read[1:][gaps**power * (motion / step).max() > GUIDANCE.pause]] = True
        self.firsts, self.tracks = np.flatnonzero(starts), starts.cumsum() - 1

    def prior(self, row: int, hidden_sd: float) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the state of the track that starts at a row."""
        mean, sd = np.zeros(self.motion.size), np.full(self.motion.size, hidden_sd)
        known = min(len(self.axes) * (1 + self.moving), self.motion.size)
        means, sds = self._smoothed[:, :, row].T.reshape(2, -1)
        mean[:known], sd[:known] = means[:known], np.maximum(GUIDANCE.widen * sds, self._least_sds)[:known]
        return np.array(self.model.start or mean), np.array(self.model.start_sd or sd)
