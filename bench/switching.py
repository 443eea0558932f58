"""One job, written as each library's users write it: follow a target at nearly constant velocity in the plane.

Each program returns the estimated positions, (steps, 2). All resample when the ESS falls under half.
"""

import datetime
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

STEPS, MOTION_NOISE, SENSOR_NOISE = 50, 0.3, 1.0
START, START_SD = np.array([0, 0, 1, 0.5]), np.array([1, 1, 0.5, 0.5])
TRANSITION = np.kron([[1.0, 1], [0, 1]], np.eye(2))
COVARIANCE = MOTION_NOISE**2 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
ROOT = np.linalg.cholesky(COVARIANCE)


@functools.cache
def scene() -> tuple[np.ndarray, np.ndarray]:
    """The true positions, and their observations."""
    generator, states = np.random.default_rng(0), [START]
    for _ in range(STEPS - 1):
        states.append(TRANSITION @ states[-1] + ROOT @ generator.standard_normal(4))
    positions = np.array(states)[:, :2]
    return positions, generator.normal(positions, SENSOR_NOISE)


def error_of(estimates: np.ndarray) -> float:
    """The root mean square error of one coordinate."""
    return float(np.sqrt(np.mean((estimates - scene()[0]) ** 2)))


def _prior(count: int) -> np.ndarray:
    return START + START_SD * np.random.randn(count, 4)


def _moved(states: np.ndarray) -> np.ndarray:
    return states @ TRANSITION.T + np.random.randn(*states.shape) @ ROOT.T


def _likelihood(positions: np.ndarray, observation: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * ((positions - observation) ** 2).sum(axis=1) / SENSOR_NOISE**2)


def with_filterpy(count: int, resample: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """filterpy has no particle filter, only the resampling for a loop in NumPy."""
    np.random.seed(0)
    states, weights, estimates = _prior(count), np.full(count, 1 / count), []
    for step, observation in enumerate(scene()[1]):
        states = _moved(states) if step else states
        weights = weights * _likelihood(states[:, :2], observation)
        weights /= weights.sum()
        estimates.append(weights @ states[:, :2])
        if 1 / (weights @ weights) < count / 2:
            states, weights = states[resample(weights)], np.full(count, 1 / count)
    return np.array(estimates)


def with_pfilter(count: int, resample: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    import pfilter

    np.random.seed(0)
    tracker = pfilter.ParticleFilter(
        prior_fn=_prior,
        observe_fn=lambda states, **_: states[:, :2],
        dynamics_fn=lambda states, first: states if first else _moved(states),
        noise_fn=lambda states, **_: states,
        weight_fn=lambda positions, observation, **_: _likelihood(positions, observation),
        resample_fn=resample,
        n_particles=count,
        n_eff_threshold=0.5,
    )
    estimates = []
    for step, observation in enumerate(scene()[1]):
        tracker.update(observation, first=not step)
        estimates.append(tracker.mean_state[:2])
    return np.array(estimates)


def with_particles(count: int, scheme: str) -> np.ndarray:
    import particles
    from particles import collectors, kalman, state_space_models

    np.random.seed(0)
    model = kalman.MVLinearGauss(
        F=TRANSITION,
        G=np.eye(2, 4),
        covX=COVARIANCE,
        covY=SENSOR_NOISE**2 * np.eye(2),
        mu0=START,
        cov0=np.diag(START_SD**2),
    )
    bootstrap = state_space_models.Bootstrap(ssm=model, data=scene()[1])
    smc = particles.SMC(fk=bootstrap, N=count, resampling=scheme, collect=[collectors.Moments()])
    smc.run()
    return np.array([moments["mean"][:2] for moments in smc.summaries.moments])


def with_stonesoup(count: int, resampler: Any) -> np.ndarray:
    from stonesoup.models.measurement.linear import LinearGaussian
    from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
    from stonesoup.predictor.particle import ParticlePredictor
    from stonesoup.types.array import StateVectors
    from stonesoup.types.detection import Detection
    from stonesoup.types.hypothesis import SingleHypothesis
    from stonesoup.types.prediction import ParticleStatePrediction
    from stonesoup.updater.particle import ParticleUpdater

    np.random.seed(0)
    predictor = ParticlePredictor(CombinedLinearGaussianTransitionModel([ConstantVelocity(MOTION_NOISE**2)] * 2))
    updater = ParticleUpdater(LinearGaussian(4, (0, 2), SENSOR_NOISE**2 * np.eye(2)), resampler)
    times = [datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=step) for step in range(STEPS)]
    states = StateVectors(_prior(count).T[[0, 2, 1, 3]])
    state, estimates = (
        ParticleStatePrediction(states, log_weight=np.full(count, -np.log(count)), timestamp=times[0]),
        [],
    )
    for time, observation in zip(times, scene()[1], strict=True):
        prediction = predictor.predict(state, timestamp=time) if estimates else state
        state = updater.update(SingleHypothesis(prediction, Detection(observation, timestamp=time)))
        estimates.append(np.ravel(state.mean)[::2])
    return np.array(estimates, float)


def with_fastapa(count: int) -> np.ndarray:
    from fastapa import ParticleFilter
    from fastapa.likelihood import Gaussian
    from fastapa.motion import ConstantVelocity

    tracker = ParticleFilter(
        ConstantVelocity(2, MOTION_NOISE), Gaussian(SENSOR_NOISE), count, seed=0, resample_below=0.5
    )
    tracker.add(START, sd=START_SD)
    return tracker.run(scene()[1][:, None]).mean[:, 0, :2]
