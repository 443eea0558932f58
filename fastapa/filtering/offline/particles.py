"""A table under any motion model, likelihood and allocation rule."""

from collections.abc import Iterator

import numpy as np

from fastapa.filtering.filter import ParticleFilter
from fastapa.filtering.fitting import minimise
from fastapa.filtering.offline import plugins
from fastapa.filtering.offline.guide import Guide
from fastapa.filtering.offline.job import PARTICLES, Estimates, Model, Readings
from fastapa.filtering.results import Estimate
from fastapa.plugin.contracts import Likelihood, Motion, Rule

_HIDDEN_SD = 0.1  # The first guess at the prior's width for components that are neither positions nor velocities.
_FITTED_ROWS, _FITTED_TRACKS = 1500, 10  # Noise levels are fitted on so many rows, from the longest tracks.
_GROUP_PARTICLES = 1_000_000  # Tracks are filtered in groups with about this many particles.
_COLLAPSE = 2.0  # An effective sample size under this is reported.
_ALIVE = 0.5  # Particles that spread less than this share of their sensor noise understate their doubt.


def _levels(guide: Guide, kind: type[Motion | Likelihood], factor: float) -> np.ndarray:
    """A plugin's noise: as given, or a multiple of the guess; empty if it takes none."""
    model = guide.model
    given, guess = (model.motion_noise, guide.motion_noise) if kind is Motion else (model.noise, guide.noise)
    if not plugins.takes_noise(kind, model):
        return np.empty(0)
    if given and not (kind is Likelihood and model.linear):
        return np.array(given)
    return factor * plugins.pooled(kind, model, guess)


def _run(
    guide: Guide,
    rows: np.ndarray,
    smooth: bool,
    threads: int | None,
    sensor: float = 1,
    motion: float = 1,
    hidden: float = 1,
) -> Estimate:
    """Filter some rows that begin tracks, with these factors on the guesses."""
    model = guide.model
    tracks, ids = np.unique(guide.tracks[rows], return_inverse=True)
    particles = ParticleFilter(
        plugins.made(Motion, model, _levels(guide, Motion, motion).tolist(), len(guide.axes)),
        plugins.made(Likelihood, model, _levels(guide, Likelihood, sensor).tolist()),
        budget=len(tracks) * (model.particles or PARTICLES),
        seed=(model.seed + int(tracks[0])) % 2**64,
        allocation=plugins.made(Rule, model),
        threads=threads,
    )
    for first in guide.firsts[tracks]:
        particles.add(*guide.prior(first, hidden * _HIDDEN_SD))
    return particles.run(guide.seen[rows], guide.times[rows], ids=ids, smooth=smooth)


def _fitted(guide: Guide, threads: int | None) -> dict[str, float]:
    """The most likely factors on whatever the exact filter could only guess."""
    model = guide.model
    free = {
        "sensor": not (model.linear or model.noise) and plugins.takes_noise(Likelihood, model),
        "motion": not (model.linear or model.motion_noise) and plugins.takes_noise(Motion, model),
        "hidden": guide.hidden and not model.start_sd,
    }
    start = {name: 1.0 for name, wanted in free.items() if wanted}
    lengths = np.bincount(guide.tracks)
    longest = np.sort(np.argsort(-lengths, kind="stable")[:_FITTED_TRACKS])
    most = _FITTED_ROWS // len(longest)
    rows = np.concatenate([guide.firsts[track] + np.arange(min(lengths[track], most)) for track in longest])
    if not start or len(rows) <= 2 * len(longest):
        return {}

    def loss(**factors: float) -> float:
        pull = 0.5 * sum((np.log(factor) / 2) ** 2 for factor in factors.values())  # Holds what the data leave open.
        return pull - float(_run(guide, rows, False, threads, **factors).log_likelihood.sum())

    return minimise(loss, start)[0]


def _groups(guide: Guide) -> Iterator[np.ndarray]:
    size = max(1, _GROUP_PARTICLES // (guide.model.particles or PARTICLES))
    yield from np.split(np.arange(len(guide.times)), guide.firsts[size::size])


def with_particles(readings: Readings, model: Model, threads: int | None) -> Estimates:
    """Estimates for readings that are in order of target and time."""
    guide = Guide(readings, model, threads)
    factors = _fitted(guide, threads)
    means, sds = np.empty((2, guide.motion.size, len(guide.times)))
    collapses = np.empty(len(guide.times), bool)
    for rows in _groups(guide):
        result = _run(guide, rows, model.smooth, threads, **factors)
        means[:, rows], sds[:, rows], collapses[rows] = (
            result.mean.T,
            np.sqrt(result.variance.T),
            result.ess < _COLLAPSE,
        )

    def named(names: list[str], levels: np.ndarray) -> dict[str, float]:
        levels = levels.repeat(len(names)) if len(levels) == 1 else levels
        return dict(zip(names, levels.tolist(), strict=False))

    dims = guide.motion.dims or min(len(guide.axes), guide.motion.size)
    noise = named(list(guide.columns), _levels(guide, Likelihood, factors.get("sensor", 1)))
    for k, (name, column) in enumerate(guide.columns.items() if guide.direct else ()):
        read = ~np.isnan(guide.seen[:, k])
        if guide.precise[k] and noise.get(name, 0) > (sensor := column.noise.sensor):
            # The particles took the readings for vaguer than they are, to stay alive. This adds what they left out.
            rest = sensor**2 / (1 - (sensor / noise[name]) ** 2)
            variance = np.maximum(sds[k, read], _ALIVE * noise[name]) ** 2
            kept = rest / (rest + variance)
            means[k, read] = guide.seen[read, k] + kept * (means[k, read] - guide.seen[read, k])
            sds[k, read], noise[name] = np.sqrt(kept * variance + column.unfound), sensor
        if not model.start:
            unread = np.bincount(readings.targets, read)[readings.targets] == 0
            for component in (k, k + len(guide.axes))[: 1 + guide.moving]:
                means[component, unread] = sds[component, unread] = np.nan
    return Estimates(
        dict(zip(guide.names, means, strict=True)),
        dict(zip(guide.names, sds, strict=True)),
        dims,
        noise,
        named(guide.names[:dims], _levels(guide, Motion, factors.get("motion", 1))),
        guide.outliers,
        guide.jumps,
        collapses,
        evidence=min(column.evidence for column in guide.columns.values()),
    )
