"""Gains with a position: a linear filter over a window's feature planes, learnt in the Fourier domain.

The filter should answer with a narrow peak at the target, and with nothing at other shifts. It minimises
that error for the mean of past windows, plus the noise that their variance would let through, so a band
and frequency that stay steady get a high gain. ADMM holds it to the target's box, one step a frame.
Every array is float32 (bands, 576), laid out as in `fourier`.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.fourier import ACROSS, AREA, FINE, HALF, SIDE, forward, inverse, inverse_finely
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.lanes import LANES, load, splat, store
from fastapa.kernels.memory import address_of, view

GAINS, DUAL, MEAN, VARIANCE = range(4)
"""The parts of a `model[4, bands, 576]`."""


class Lesson(NamedTuple):
    """How one window is learnt."""

    across: float  #: where the target is, in cells from the window's centre
    down: float
    rate: float  #: the window's weight in the running mean and variance
    sharpness: float  #: the standard deviation of the wanted peak, in cells
    caution: float  #: the weight of the variance
    stiffness: float  #: ADMM's penalty, which also holds the filter near its last value


@inline
def _real(group: int) -> int:
    """Where the real parts of a group of eight frequencies start. The imaginary parts are SIDE further on."""
    return group // 3 * FINE + group % 3 * LANES


_GROUPS = HALF * SIDE // LANES


@lean
def respond(
    gains: np.ndarray, others: np.ndarray, mix: float, spectra: np.ndarray, spare: np.ndarray, response: np.ndarray
) -> None:
    """Fill `response[48, 48]` with a filter's answer at each half-cell shift; no shift is at (24, 24).

    The filter is `gains`, moved the share `mix` of the way to `others`.
    """
    total, share = view(address_of(spare), (AREA,), f32), splat(mix)
    for group in range(_GROUPS):
        real = imaginary = splat(0)
        for band in range(len(gains)):
            at = band * AREA + _real(group)
            g, h, x, y = load(gains, at), load(gains, at + SIDE), load(spectra, at), load(spectra, at + SIDE)
            g, h = g + share * (load(others, at) - g), h + share * (load(others, at + SIDE) - h)
            real, imaginary = real + (g * x + h * y), imaginary + (g * y - h * x)
        store(total, _real(group), real)
        store(total, _real(group) + SIDE, imaginary)
    inverse_finely(total, view(address_of(spare) + total.nbytes, (2 * AREA,), f32), response)


@lean
def _prepare(lesson: Lesson, waves: np.ndarray, sums: np.ndarray) -> None:
    """Write the phases that centre the target to `waves`, and start `sums` at the wanted peak's spectrum and at 1."""
    for x in range(SIDE):
        waves[0, 0, x], waves[0, 1, x] = math.cos(ACROSS[x] * lesson.across), math.sin(ACROSS[x] * lesson.across)
        sums[0, 0, 0, x] = math.exp(-((ACROSS[x] * lesson.sharpness) ** 2) / 2)
    for row in range(HALF):
        y = u64(HALF - 1 - row)  # The first row is the pattern for the rest, so it goes last.
        cos, sin = f32(math.cos(ACROSS[y] * lesson.down)), f32(math.sin(ACROSS[y] * lesson.down))
        height = sums[0, 0, 0, y] * f32(2 * math.pi * lesson.sharpness**2 / SIDE)
        for x in range(SIDE):
            a, b = waves[0, 0, x], waves[0, 1, x]
            waves[y, 0, x], waves[y, 1, x] = a * cos - b * sin, a * sin + b * cos
            sums[0, y, 0, x], sums[0, y, 1, x], sums[1, y, 0, x] = sums[0, 0, 0, x] * height, 0, 1


@lean
def learn(spectra: np.ndarray, lesson: Lesson, support: np.ndarray, spare: np.ndarray, model: np.ndarray) -> None:
    """Add a window to the model, and take one step toward the best filter within `support[576]`, from 0 to 1."""
    waves = view(address_of(spare), (HALF, 2, SIDE), f32)
    sums = view(address_of(spare) + 4 * AREA, (2, HALF, 2, SIDE), f32)
    plane, between = (
        view(address_of(spare) + 12 * AREA, (AREA,), f32),
        view(address_of(spare) + 16 * AREA, (AREA,), f32),
    )
    _prepare(lesson, waves, sums)
    gains, dual, mean, variance = model[GAINS], model[DUAL], model[MEAN], model[VARIANCE]
    rate, keep, caution = splat(lesson.rate), splat(1 - lesson.rate), splat(lesson.caution)
    stiffness, one = splat(lesson.stiffness), splat(1)
    # Each frequency's system is diagonal plus rank one, so Sherman and Morrison's formula solves it.
    for band in range(len(gains)):
        for group in range(_GROUPS):
            re = _real(group)
            at = band * AREA + re
            x, y, cos, sin = load(spectra, at), load(spectra, at + SIDE), load(waves, re), load(waves, re + SIDE)
            m, n = load(mean, at), load(mean, at + SIDE)
            dx, dy = x * cos - y * sin - m, x * sin + y * cos - n
            m, n, spread = m + rate * dx, n + rate * dy, keep * (load(variance, at) + rate * (dx * dx + dy * dy))
            freedom = one / (stiffness + caution * spread)
            g = (load(gains, at) - load(dual, at)) * stiffness * freedom
            h = (load(gains, at + SIDE) - load(dual, at + SIDE)) * stiffness * freedom
            store(mean, at, m), store(mean, at + SIDE, n), store(gains, at, g), store(gains, at + SIDE, h)
            store(variance, at, spread), store(variance, at + SIDE, freedom)
            store(sums, re, load(sums, re) - (g * m + h * n))
            store(sums, re + SIDE, load(sums, re + SIDE) - (g * n - h * m))
            store(sums, AREA + re, load(sums, AREA + re) + freedom * (m * m + n * n))
    for band in range(len(gains)):
        for group in range(_GROUPS):
            re = _real(group)
            at = band * AREA + re
            step = load(variance, at + SIDE) / load(sums, AREA + re)
            m, n, a, b = load(mean, at), load(mean, at + SIDE), step * load(sums, re), step * load(sums, re + SIDE)
            store(dual, at, load(dual, at) + load(gains, at) + (m * a + n * b))
            store(dual, at + SIDE, load(dual, at + SIDE) + load(gains, at + SIDE) + (n * a - m * b))
        inverse(dual[band], between, plane)
        for i in range(AREA):
            plane[i] *= support[i]
        forward(plane, between, gains[band])
        for i in range(AREA):
            dual[band, i] -= gains[band, i]
