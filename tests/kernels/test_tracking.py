"""The tracker's kernels, against naive twins."""

import math

import numpy as np
import pytest
from numba import njit
from scipy import ndimage

from fastapa.channels.gradients import gradients
from fastapa.kernels import alignment, background, colour_gains, correlation, fourier, registration, signature, window
from fastapa.kernels.window import Window

RNG = np.random.default_rng(0)
SPARE = np.zeros(20_000, np.float32)


def floats(*shape):
    return RNG.random(shape, np.float32)


def smooth(*shape, width=1.5):
    return ndimage.gaussian_filter(RNG.normal(size=shape), width, axes=(-2, -1), mode="wrap").astype(np.float32)


def as_complex(spectrum):
    parts = spectrum.reshape(-1, 12, 2, 24)
    return parts[:, :, 0] + 1j * parts[:, :, 1]


@njit
def transform(plane, spare, spectrum, back, fine):
    fourier.forward(plane, spare, spectrum)
    fourier.inverse(spectrum, spare, back)
    fourier.inverse_finely(spectrum, spare, fine)


def spectra_of(planes):
    spectra = np.fft.fft2(planes, norm="ortho")[:, :12]
    return np.stack([spectra.real, spectra.imag], 2).reshape(-1, 576).astype(np.float32)


def test_fourier():
    plane, (spectrum, back), fine = smooth(24, 24, width=2), np.zeros((2, 576), np.float32), floats(48, 48)
    transform(plane.ravel(), SPARE, spectrum, back, fine)
    np.testing.assert_allclose(spectrum, spectra_of(plane[None])[0], atol=1e-5)
    np.testing.assert_allclose(back, plane.ravel(), atol=1e-4)
    np.testing.assert_allclose(fine[::2, ::2], np.fft.fftshift(plane), atol=1e-4)


@njit
def learn_and_respond(spectra, lesson, support, spare, model, steps, other, response):
    for _ in range(steps):
        correlation.learn(spectra, lesson, support, spare, model)
    correlation.respond(model[0], model[1], 0.0, other, spare, response)


def test_the_filter_answers_as_a_sum_over_shifts_keeps_to_its_box_and_finds_the_target():
    planes, model, response = 8 * smooth(3, 24, 24, width=1), np.zeros((4, 3, 576), np.float32), floats(48, 48)
    support, moved = np.pad(np.ones((10, 10), np.float32), 7), np.roll(planes, (3, -2), (1, 2))
    lesson = correlation.Lesson(1.0, 0.0, 1.0, 1.0, 1.0, 0.3)
    learn_and_respond(spectra_of(planes), lesson, support.ravel(), SPARE, model, 30, spectra_of(moved), response)
    halves = np.pad(as_complex(model[0]), ((0, 0), (0, 1), (0, 0)))
    gains = np.fft.irfft(np.fft.ifft(halves, norm="ortho"), 24, axis=1, norm="ortho")
    assert (gains**2 * (1 - support)).sum() < 0.02 * (gains**2).sum()
    sums = [[(gains * np.roll(moved, (-y, -x), (1, 2))).sum() / 24 for x in range(-12, 12)] for y in range(-12, 12)]
    np.testing.assert_allclose(response[::2, ::2], sums, atol=1e-3)
    assert np.unravel_index(response.argmax(), (48, 48)) == (24 + 2 * 3, 24 + 2 * (-2 + 1))
    assert 0.5 < response.max() <= 1


@njit
def cut(frame, where, spare, image, half, reach, means):
    window.sample(frame, where, spare, image)
    window.halve(image, half)
    window.box_means(image[0], reach, spare, means)


@pytest.mark.parametrize(
    "where", [(20.3, 15.1, 18.0, 25.0, 0.0), (2.0, 28.0, 30.0, 20.0, 0.7), (-90.0, 9.0, 8.0, 8.0, 2.0)]
)
def test_window(where):
    frame, image, half, means = (
        RNG.integers(0, 256, (30, 40, 3), np.uint8),
        floats(3, 16, 16),
        floats(3, 8, 8),
        floats(16, 16),
    )
    cut(frame, Window(*where), SPARE, image, half, (2, 3), means)
    steps = (np.arange(16) + 0.5) / 16 - 0.5
    points = complex(*where[:2]) + np.exp(1j * where[4]) * (steps * where[2] + 1j * steps[:, None] * where[3])
    for colour in range(3):
        twin = ndimage.map_coordinates(
            frame[..., colour] / 255, [points.imag - 0.5, points.real - 0.5], order=1, mode="nearest"
        )
        np.testing.assert_allclose(image[colour], twin, atol=1e-4)
    np.testing.assert_allclose(half, image.reshape(3, 8, 2, 8, 2).mean((2, 4)), atol=1e-6)
    np.testing.assert_allclose(means, ndimage.uniform_filter(image[0], (6, 4), mode="constant"), atol=1e-5)


@njit
def colours(image, weights, bins, histograms, gains, tones, box, out):
    colour_gains.bin_colours(image, bins)
    colour_gains.count_colours(bins, weights, 0.25, histograms[0])
    colour_gains.look_up(bins, histograms, gains)
    signature.bin_tones(image, tones)
    signature.sign(tones, weights, box, out[0])
    return signature.likeness(out[0], out[1])


def test_colour_gains_and_signatures():
    image, weights, gains = 0.3 + 0.2 * floats(3, 20, 20), floats(20, 20), floats(20, 20)
    (bins, tones), before, out = np.zeros((2, 20, 20), np.uint16), floats(2, 4096) / 100, floats(2, signature.SIZE)
    after = before.copy()
    likeness = colours(image, weights, bins, after, gains, tones, (9.0, 10.0, 4.0, 8.0), out)
    np.testing.assert_array_equal(bins, np.tensordot([256, 16, 1], (image * 15.999).astype(int), 1))
    counts = np.bincount(bins.ravel(), weights.ravel(), 4096) / weights.sum()
    np.testing.assert_allclose(after[0], 0.75 * before[0] + 0.25 * counts, atol=1e-6)
    np.testing.assert_allclose(gains, after[0][bins] / (after.sum(0)[bins] + 1e-4), atol=1e-5)
    hues = [((image[c] - image[1]) / (image[c] + image[1] + 0.12) / 0.06 + 2.5).clip(0, 4).astype(int) for c in (0, 2)]
    np.testing.assert_array_equal(tones, (np.sqrt(image.mean(0)) * 7.999).astype(int) * 25 + hues[0] * 5 + hues[1])
    inside = weights[2:18, 5:13] * (1 - ((np.arange(8) - 3.5) / 4) ** 2)
    stripes = zip(tones[2:18, 5:13].reshape(4, -1), inside.reshape(4, -1), strict=True)
    twin = np.concatenate([np.bincount(which, share, 200) / share.sum() / 4 for which, share in stripes])
    np.testing.assert_allclose(out[0], twin, atol=1e-6)
    assert likeness == pytest.approx(np.sqrt(twin * out[1]).sum(), rel=1e-4)


@njit
def fit(planes, offset, centred, template, sums, weights, system):
    alignment.recentre(planes, offset, 7.0, centred)
    alignment.compare(centred, template, 7.0, 0.0, sums)
    alignment.align(sums, weights, 1.0, 0.0, system)


@pytest.mark.parametrize(("part", "amount"), list(enumerate([0.3, -0.3, 0.04, -0.04, 0.05])))
def test_alignment_measures_a_known_change(part, amount):
    template, change, (y, x) = smooth(6, 24, 24), np.eye(5)[part] * amount, np.mgrid[:24, :24] - 11.5
    across, down, scale, aspect, turn = change
    x, y = x - 1, y + 2  # The target is not in the middle.
    source = [y - down - (scale - aspect) * y - turn * x + 11.5, x - across - (scale + aspect) * x + turn * y + 11.5]
    planes = np.array([ndimage.map_coordinates(plane, source, mode="grid-wrap") for plane in template])
    weights, system = np.pad(np.ones((12, 12), np.float32), 6).ravel(), np.zeros((8, 5))
    fit(planes.reshape(6, -1), (1.0, -2.0), floats(6, 576), template.reshape(6, -1), floats(6, 576), weights, system)
    np.testing.assert_allclose(system[7] * [1, 1, 8, 8, 8], change * [1, 1, 8, 8, 8], atol=0.06)


@njit
def match(before, after, weights):
    return registration.best_shift(before, after, weights, (0, 0), 4, 4), registration.vertex(0.64, 0.04, 1.44)


def test_registration():
    before = smooth(32, 32)
    shift, vertex = match(
        before, np.roll(before, (-3, 2), (0, 1)), np.pad(np.ones((32, 24), np.float32), ((0, 0), (4, 4)))
    )
    assert shift == (2, -3) and vertex == pytest.approx(-0.2)


@njit
def watch(frames, covered, model, where, spare, out):
    for frame in frames[:-1]:
        for row in range(len(model)):
            background.vote(frame, 2, row, covered, model, spare)

    background.foreground(frames[-1], model, 2, where, spare, out)


def test_the_background_is_what_was_seen_most_and_never_what_was_covered():
    frames, model, out = np.full((10, 16, 16, 3), 100, np.uint8), np.zeros((8, 8, 4), np.uint8), floats(8, 8)
    frames[:2, :, :4] = frames[6, :, 4:8] = frames[9, :4] = 200
    watch(frames, np.arange(8) == 7, model, Window(7.5, 7.5, 16.0, 16.0, 0.0), SPARE, out)
    twin = np.zeros((8, 8))
    twin[:2], twin[:, 7] = 1, background.UNKNOWN
    np.testing.assert_array_equal(out, twin)


def test_gradients():
    image, channel, planes = 0.5 + smooth(3, 20, 76), gradients(), floats(10, 5, 19)
    channel.function(image, image, channel.parameters, planes)
    padded = np.pad(image, ((0, 0), (1, 1), (1, 1)), "edge")
    slopes = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2] + 1j * (padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1])
    slope = np.take_along_axis(slopes, abs(slopes).argmax(0)[None], 0)[0]
    slope[:, [0, -1]] = 0
    tuning, floor, ceiling, polarity = channel.parameters
    along = (slope * np.exp(-1j * np.pi / 8 * np.arange(16))[:, None, None]).real
    votes = (along - math.cos(tuning) * abs(slope)).clip(0) / (1 - math.cos(tuning))
    down, across = ((1 - abs((np.arange(4 * n) + 0.5) / 4 - np.arange(n)[:, None] - 0.5)).clip(0) / 4 for n in (5, 19))
    cells = down @ votes @ across.T
    cells = np.concatenate([cells, cells[:8] + cells[8:]])
    energy = ndimage.convolve((cells[16:] ** 2).sum(0), np.outer([1, 2, 1], [1, 2, 1]) / 4, mode="constant")
    cells = np.minimum(cells / np.sqrt(energy + floor**2), ceiling)
    brighter = polarity * np.tensordot(np.exp(1j * np.pi / 8 * np.arange(16)), cells[:16], 1)
    np.testing.assert_allclose(planes, [*cells[16:], brighter.real, brighter.imag], atol=1e-4)
