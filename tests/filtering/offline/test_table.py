"""Whole tables against a Kalman filter that is told the true noise, and which readings are wrong."""

import functools
from typing import NamedTuple

import numpy as np
import pytest

from fastapa.filtering.offline.job import Model, Readings
from fastapa.filtering.offline.table import estimate_table
from tests import exact

STEPS, TARGETS = 200, 3
SCENES = {
    "plain": {},
    "precise sensor": {"sensor": 0.03},
    "very precise sensor": {"sensor": 0.001},
    "noisy sensor": {"sensor": 100.0},
    "long pauses": {"pause": 1000.0},
    "outliers": {"wrong": 0.05},
    "degrees": {"motion": 3e-6, "sensor": 3e-5, "origin": 50.0},
    "far from 0": {"motion": 0.003, "sensor": 0.01, "origin": 5e6},
}
every_method = pytest.mark.parametrize("particles", [None, 1000])


class Scene(NamedTuple):
    readings: Readings
    truth: np.ndarray
    wrong: np.ndarray
    best: list
    """The filtered, then the smoothed, positions and their deviations."""


@functools.cache
def scene(motion=0.3, sensor=1.0, pause=1.0, wrong=0.0, origin=0.0):
    rng, model, scale, parts = np.random.default_rng(1), exact.constant_velocity(2, motion), max(motion, sensor), []
    for target in range(TARGETS):
        times = np.where(np.arange(STEPS) % 70 == 50, pause, rng.uniform(0.3, 2, STEPS)).cumsum()
        truth, seen = exact.drawn(model, [origin, origin, 3 * motion, 0], times, [sensor] * 2, seed=target)
        bad = (rng.random(STEPS) < wrong) & (np.arange(STEPS) > 2)
        given = model, sensor**2 * np.eye(2), truth[0], 1e8 * scale**2 * np.eye(4), np.where(bad[:, None], np.nan, seen)
        best = [exact.kalman(*given, times, smooth=smooth) for smooth in (False, True)]
        seen[bad] += scale * rng.choice([-1000, -50, 30, 1000], (bad.sum(), 2))
        moments = [array[:, :2] for each in best for array in (each.mean, each.sd)]
        parts.append((times, np.full(STEPS, target), *seen.T, truth[:, :2], bad, *moments))
    times, targets, x, y, truth, bad, *moments = map(np.concatenate, zip(*parts, strict=True))
    return Scene(Readings(times, targets, {"x": x, "y": y}), truth, bad, [moments[:2], moments[2:]])


def positions(parts):
    return np.column_stack([parts["x"], parts["y"]])


def one_track(values, times=None):
    times = np.arange(float(len(values))) if times is None else np.asarray(times, float)
    return Readings(times, np.zeros(len(values), int), {"x": np.asarray(values, float)})


@every_method
@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("name", SCENES)
def test_errors_are_near_the_least_possible(name, smooth, particles):
    case = scene(**SCENES[name])
    estimates = estimate_table(case.readings, Model(smooth=smooth, particles=particles))
    errors = positions(estimates.means) - case.truth
    ratio = np.linalg.norm(errors) / np.linalg.norm(case.best[smooth][0] - case.truth)
    assert ratio < (1.03 if not particles else 1.6 if smooth else 1.2)
    assert np.mean(np.abs(errors) < 2 * positions(estimates.sds)) > 0.85
    np.testing.assert_array_equal(estimates.outliers, case.wrong)
    assert not estimates.jumps.any()


@pytest.mark.parametrize("name", ["plain", "long pauses", "outliers", "degrees", "far from 0"])
def test_noise_levels_are_found(name):
    true = {"motion": 0.3, "sensor": 1.0} | SCENES[name]
    estimates = estimate_table(scene(**SCENES[name]).readings, Model())
    np.testing.assert_allclose(list(estimates.noise.values()), true["sensor"], rtol=0.1)
    np.testing.assert_allclose(list(estimates.motion_noise.values()), true["motion"], rtol=0.2)


@pytest.mark.parametrize("smooth", [False, True])
def test_given_noise_levels_give_the_kalman_filter(smooth):
    case = scene(pause=1000.0)
    estimates = estimate_table(case.readings, Model(noise=(1.0,), motion_noise=(0.3, 0.3), smooth=smooth))
    np.testing.assert_allclose(positions(estimates.means), case.best[smooth][0], atol=1e-4, rtol=0)
    np.testing.assert_allclose(positions(estimates.sds), case.best[smooth][1], rtol=1e-4)


@every_method
@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize(
    "values",
    [
        np.zeros(30),
        np.full(30, 7.25),
        5e6 + 0.1 * np.arange(30),
        np.abs(np.arange(-30, 30.0)),
        np.sin(np.arange(99) / 9),
    ],
    ids=["zero", "still", "line", "corner", "wave"],
)
def test_data_with_no_noise_keep_their_values(values, smooth, particles):
    estimates = estimate_table(one_track(values), Model(smooth=smooth, particles=particles))
    np.testing.assert_allclose(estimates.means["x"], values, rtol=1e-12, atol=1e-12)
    assert not estimates.outliers.any()


@every_method
def test_neither_the_order_of_rows_nor_threads_change_anything(particles):
    readings = scene(wrong=0.05).readings
    order = np.random.default_rng(0).permutation(len(readings.times))
    plain = estimate_table(readings, Model(particles=particles), threads=1)
    shuffled = estimate_table(readings[order], Model(particles=particles), threads=2)
    np.testing.assert_array_equal(positions(plain.means)[order], positions(shuffled.means))
    np.testing.assert_array_equal(plain.outliers[order], shuffled.outliers)


@every_method
def test_a_jump_starts_the_track_afresh(particles):
    truth = np.arange(100.0) + 500 * (np.arange(100) >= 60)
    estimates = estimate_table(one_track(np.random.default_rng(0).normal(truth)), Model(particles=particles))
    assert np.flatnonzero(estimates.jumps).tolist() == [60]
    assert np.abs(estimates.means["x"] - truth).max() < 4


def test_outliers_can_be_kept():
    values = np.random.default_rng(0).normal(size=50) + 1000 * (np.arange(50) == 20)
    model = {"noise": (1.0,), "motion_noise": (0.3,)}
    assert abs(estimate_table(one_track(values), Model(**model)).means["x"][20]) < 3
    assert estimate_table(one_track(values), Model(**model, keep_outliers=True)).means["x"][20] > 300


def test_rows_at_one_time_share_their_estimate():
    estimates = estimate_table(one_track([1, 3, 2], [5, 5, 5]), Model(noise=(3.0,), motion_noise=(1.0,)))
    np.testing.assert_allclose([estimates.means["x"], estimates.sds["x"] ** 2], [[2] * 3, [3] * 3])


@every_method
def test_empty_cells_are_filled_but_an_unseen_target_stays_empty(particles):
    values = np.r_[np.nan, 1, 2, np.nan, 4, 5, np.nan, np.nan, np.nan]
    readings = Readings(np.arange(9.0), np.arange(9) // 7, {"x": values})
    means = estimate_table(readings, Model(particles=particles)).means["x"]
    np.testing.assert_allclose(means, [*range(7), np.nan, np.nan], atol=1e-6)


@every_method
def test_one_row_is_its_own_estimate(particles):
    assert estimate_table(one_track([3.5]), Model(particles=particles)).means["x"].tolist() == [3.5]
