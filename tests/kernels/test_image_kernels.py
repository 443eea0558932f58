"""Each image kernel against a naive twin, at sizes on both sides of a vector's width."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from fastapa.kernels import center_surround, gabor, normalise, pyramid, resize, winners
from fastapa.kernels.pixels import as_pixels

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
shapes = st.tuples(st.integers(1, 3), st.integers(1, 37), st.integers(1, 70))


def noise(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


def empty(*shape):
    return np.full(shape, np.nan, np.float32)


@quick
@given(shapes)
def test_halve(shape):
    expected = planes = noise(*shape)
    for axis in (1, 2):
        taps = np.array([1, 4, 6, 4, 1, 0]) / 16 if shape[axis] % 2 else np.array([1, 5, 10, 10, 5, 1]) / 32
        starts = np.arange(0, shape[axis], 2) - 2
        expected = sum(tap * expected.take(starts + index, axis, mode="clip") for index, tap in enumerate(taps))
    pyramid.halve(planes, out := empty(*expected.shape))
    np.testing.assert_allclose(out, expected, atol=1e-6)


@quick
@given(shapes, st.floats(0.5, 9))
def test_blur(shape, sigma):
    weights = pyramid.gaussian(sigma)
    pyramid.blur(noise(*shape), weights, out := empty(*shape))
    expected = ndimage.gaussian_filter(noise(*shape), sigma, mode="nearest", radius=len(weights) - 1, axes=(1, 2))
    np.testing.assert_allclose(out, expected, atol=1e-5)


@quick
@given(shapes, st.integers(1, 50), st.integers(1, 90))
def test_enlarge(shape, height, width):
    steps = shape[1] / height, shape[2] / width
    out = empty(shape[0], height, width)
    for top, bottom in ((0, height // 2), (height // 2, height)):
        resize.enlarge(noise(*shape), *steps, top, bottom, out)
    expected = ndimage.zoom(noise(*shape), (1, 1 / steps[0], 1 / steps[1]), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(out, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("source", "target"), [((1, 1), (3, 20)), ((70, 45), (33, 17)), ((9, 3000), (18, 4200)), ((200, 1400), (3, 5))]
)
def test_resample(source, target):
    pixels = as_pixels(noise(*source, 3))
    triangles = []
    for old, new in zip(source, target, strict=True):
        centres = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
        weights = (max(old / new, 1) - abs(np.arange(old) - centres[:, None])).clip(0)
        triangles.append(weights / weights.sum(axis=1, keepdims=True))
    taps = [resize.taps(old, new, old / new) for old, new in zip(source, target, strict=True)]
    out = empty(3, *target)
    for top, bottom in ((0, 2), (2, target[0])):
        resize.resample(pixels.reshape(source[0], -1), *taps, top, bottom, out)
    np.testing.assert_allclose(out, triangles[0] @ (np.moveaxis(pixels, 2, 0) / 255) @ triangles[1].T, atol=1e-5)


@quick
@given(shapes, st.sampled_from([2, 4, 8]))
def test_gabor_energy(shape, count):
    plane = noise(1, *shape[1:])
    gabor.gabor_energy(plane, gabor.gabor_bank(count, 4.0, 1.5), out := empty(count, *shape[1:]))
    y, x = np.mgrid[-3:4, -3:4]
    envelope = np.exp(-(x**2 + y**2) / (2 * 1.5**2))
    envelope /= envelope.sum()
    for band, angle in enumerate(np.arange(count) * np.pi / count):
        wave = envelope * np.exp(2j * np.pi * (y * np.cos(angle) + x * np.sin(angle)) / 4)
        expected = abs(ndimage.correlate(plane[0], wave - wave.sum() * envelope, mode="nearest"))
        np.testing.assert_allclose(out[band], expected, atol=1e-5)


@quick
@given(shapes)
def test_correlate_and_gather(shape):
    planes, gains, total = noise(*shape), noise(shape[0], 5, 5) - 0.5, np.ones(shape[1:], np.float32)
    center_surround.correlate(planes, gains, total)
    expected = sum(ndimage.correlate(plane, its, mode="nearest") for plane, its in zip(planes, gains, strict=True))
    np.testing.assert_allclose(total, 1 + expected, atol=1e-4)
    cells = np.arange(total.size)
    center_surround.gather(planes, cells, cells, 0, rows := empty(total.size, gains.size))
    of_means = planes.mean(axis=(1, 2)) @ gains.sum(axis=(1, 2))
    np.testing.assert_allclose(rows @ gains.ravel() + of_means, expected.ravel(), atol=1e-4)


def test_contrast():
    centre, surround = noise(2, 5, 7), noise(2, 5, 7)[::-1].copy()
    center_surround.contrast(centre, 1.0, 0.25, maps := surround.copy())
    np.testing.assert_allclose(maps, (centre - surround).clip(0) + 0.25 * (surround - centre).clip(0), atol=1e-6)


def test_peaks_are_weighed_by_the_mean_of_the_others():
    maps = np.zeros((3, 20, 20), np.float32)
    maps[:2, 3, 3], maps[1, 10, 10], maps[1, 19, 0] = 4, 2, 1
    normalise.by_peaks(maps, 1e-5)
    np.testing.assert_allclose(maps.max(axis=(1, 2)), [1, (1 - (0.5 + 0.25) / 2) ** 2, 0], atol=1e-5)


def test_competition_follows_the_difference_of_gaussians():
    maps = np.zeros((2, 120, 160), np.float32)
    maps[0, 60, 80] = maps[1, 10::20, 10::20] = 1
    maps = ndimage.gaussian_filter(maps, (0, 4, 4))
    expected = maps / maps.max(axis=(1, 2), keepdims=True)

    def blurred(planes, share):
        return ndimage.gaussian_filter(planes, (0, share * 160, share * 160), mode="constant")

    for _ in range(4):
        near, far = (blurred(expected, share) / blurred(np.ones_like(maps), share) for share in (0.02, 0.25))
        expected = (expected + 0.25 * near - 2.25 * far - 0.02 * expected.max(axis=(1, 2), keepdims=True)).clip(0)
    normalise.by_competition(maps, 1e-5)
    np.testing.assert_allclose(maps, expected, atol=0.08)
    assert maps[0].max() > 2 * maps[1].max()


@quick
@given(shapes)
def test_whitened_maps_follow_the_mahalanobis_distance(shape):
    maps = noise(*shape).cumsum(axis=0)
    centred = maps.reshape(len(maps), -1) - maps.mean(axis=(1, 2))[:, None]
    covariance = centred @ centred.T / centred.shape[1] + (0.1**2 + 0.003 * centred.var()) * np.eye(len(maps))
    normalise.by_whitening(maps, 0.1)
    squared_distances = (centred * np.linalg.solve(covariance, centred)).sum(axis=0)
    np.testing.assert_allclose(maps.sum(axis=0).ravel(), squared_distances**2 / 100, atol=1e-4)


@quick
@given(shapes, st.floats(0, 9))
def test_winners(shape, radius):
    values = noise(*shape[1:])
    winners.local_maxima(values, peaks := np.empty(values.shape, bool))
    assert np.array_equal(peaks, values == ndimage.maximum_filter(values, 3))
    cells, taken = np.argsort(-values.ravel()), np.empty(5, np.int64)
    count = winners.take_winners(cells, np.full(values.size, radius), np.zeros(values.shape, bool), taken)
    expected, (rows, columns) = [], np.indices(values.shape)
    while len(expected) < 5 and values.max() >= 0:
        expected.append(values.argmax())
        row, column = divmod(expected[-1], shape[2])
        values[(rows - row) ** 2 + (columns - column) ** 2 <= radius**2] = -1
    assert cells[taken[:count]].tolist() == expected
