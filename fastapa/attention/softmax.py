"""The fit of discriminative gains: the most probable first fixation, under a softmax over places, is on a target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import block_diag, cholesky, solve_triangular
lazy from scipy.optimize import minimize

from fastapa.kernels.center_surround import SIDE


@dataclass(frozen=True)
class Fitting:
    """The constants of the fit."""

    penalty: float = 15.0
    """The precision of the Gaussian prior on gains, for planes of unit variance."""
    smooth: float = 1.0
    """The prior variance that neighbouring places share, against what each has alone."""
    reach: float = 1.0
    """The distance, in cells, over which they share it."""
    spread: float = 2.0
    """The prior expects gains to fall off from the middle with this sigma, in cells."""
    size_penalty: float = 1.0
    shared: float = 0.3
    """The share of a target's competition that comes from other images. It puts all images' odds on one scale."""
    least_variance: float = 1e-5
    channel_variance: float = 0.1
    """The share of its channel's mean variance that is added to a band's, so that a band unseen gets no huge gain."""
    iterations: int = 30
    tolerance: float = 1e-4
    rows_for_covariance: int = 8_000


@dataclass(frozen=True, eq=False)
class Sample:
    """The places of one image that the fit looks at: first those off all targets, and then those on each target."""

    rows: np.ndarray
    """Float32 (places, gains): what each gain multiplies."""
    weights: np.ndarray
    """For each place off the targets, how many it stands for."""
    counts: np.ndarray
    """The number of places on each target."""


def _prior_precision(variances: np.ndarray, bands: Sequence[int], fitting: Fitting) -> np.ndarray:
    places = np.indices((SIDE, SIDE)).reshape(2, -1).T - SIDE // 2
    near = np.exp(-0.5 * ((places[:, None] - places) ** 2).sum(axis=2) / fitting.reach**2)
    central = np.exp(-0.5 * (places**2).sum(axis=1) / fitting.spread**2)
    square = np.linalg.inv((np.eye(SIDE**2) + fitting.smooth * near) * np.outer(central, central))
    gains = sum(bands) * SIDE**2
    by_channel = np.split(variances[:gains].reshape(-1, SIDE**2).mean(axis=1), np.cumsum(bands)[:-1])
    by_band = np.concatenate([each + fitting.channel_variance * each.mean() for each in by_channel])
    squares = np.kron(np.diag(fitting.penalty * (by_band + fitting.least_variance)), square)
    return block_diag(squares, fitting.size_penalty * np.eye(len(variances) - gains))


def fit(samples: Sequence[Sample], bands: Sequence[int], start: np.ndarray, fitting: Fitting) -> np.ndarray:
    """The gains of all bands of all channels, and then of each size. `bands` is each channel's number of them."""
    lengths = [len(sample.rows) for sample in samples]
    off_target = np.concatenate([np.arange(len(sample.rows)) < len(sample.weights) for sample in samples])
    image_of_place = np.repeat(np.arange(len(samples)), [len(sample.weights) for sample in samples])
    place_weights = np.concatenate([sample.weights for sample in samples])
    counts = np.concatenate([sample.counts for sample in samples])
    targets = np.array([len(sample.counts) for sample in samples])
    target_of_place, image_of_target = (
        np.repeat(np.arange(len(counts)), counts),
        np.repeat(range(len(samples)), targets),
    )
    votes = targets[image_of_target] ** -0.5  # Targets in one image are not independent evidence.

    stride = -(-sum(lengths) // fitting.rows_for_covariance)
    some = np.concatenate([sample.rows[::stride] for sample in samples])
    covariance = (some.T @ some).astype(np.float64) / len(some)
    prior = _prior_precision(np.diag(covariance), bands, fitting) / votes.sum()
    votes /= votes.sum()
    # In coordinates where this guess at the curvature is the identity, few iterations are needed.
    guess = covariance + prior + np.diag(np.diag(covariance)) * fitting.tolerance
    root = cholesky(guess)

    def loss(whitened: np.ndarray) -> tuple[float, np.ndarray]:
        gains = solve_triangular(root, whitened, check_finite=False)
        single = gains.astype(np.float32)
        scores = np.concatenate([sample.rows @ single for sample in samples]).astype(np.float64)
        odds = np.exp(np.maximum(scores - scores.max(), -300))
        off, on = odds[off_target] * place_weights, odds[~off_target]
        rivals, own = np.bincount(image_of_place, off, len(samples)), np.bincount(target_of_place, on)
        total = own + (1 - fitting.shared) * rivals[image_of_target] + fitting.shared * rivals.mean()
        pressure = np.bincount(image_of_target, votes / total, len(samples))
        slopes = np.empty(len(odds))
        slopes[off_target] = off * ((1 - fitting.shared) * pressure + fitting.shared * pressure.mean())[image_of_place]
        slopes[~off_target] = on * (votes / total - votes / own)[target_of_place]
        slopes[abs(slopes) < 1e-20] = 0  # In float32 they would be denormal, and slow.
        parts = np.split(slopes.astype(np.float32), np.cumsum(lengths)[:-1])
        pull = prior @ gains
        gradient = sum((part @ sample.rows for part, sample in zip(parts, samples, strict=True)), pull)
        return votes @ np.log(total / own) + pull @ gains / 2, solve_triangular(root, gradient, "T", check_finite=False)

    options = {"maxiter": fitting.iterations, "ftol": fitting.tolerance}
    return solve_triangular(root, minimize(loss, root @ start, jac=True, method="L-BFGS-B", options=options).x)
