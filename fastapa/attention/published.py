"""The gains of Navalpakkam and Itti (2006): each map's signal-to-noise ratio, against the mean of its kind."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastapa.attention import bottom_up
from fastapa.attention.examples import Example
from fastapa.attention.gains import Gains
from fastapa.attention.grid import Grid
from fastapa.attention.models import snr_model
from fastapa.attention.scene import check_finite
from fastapa.plugin import Channel

CHANNELS = ("hue-bands", "saturation-bands", "intensity-bands", "orientation-bands")
BASELINE = 0.1
"""The salience that is there with no stimulus. It keeps a ratio finite."""
RANGE = 10.0
"""Normalised maps run from 0 to 1. Their salience is taken to run from 0 to this."""


def ratio(target: Any, distractors: Any) -> Any:
    return (target + BASELINE) / (distractors + BASELINE)


def decibels(target: float, distractors: float) -> float:
    """The signal-to-noise ratio of two mean saliences."""
    return float(10 * np.log10(ratio(target, distractors)))


def weighed_maps(pixels: np.ndarray, channels: Mapping[str, Channel], threads: int) -> tuple[dict[str, Any], Grid]:
    """For each channel, the saliences that gains weigh, as (bands, scales, rows, columns); and their grid."""
    model, stacks = snr_model(channels), {}
    with bottom_up.scene_for(model, pixels, None, threads) as scene:
        for feature in model.features:
            scales = bottom_up.normalised_maps(scene, feature)
            maps = [RANGE * bottom_up.at_level(scene, maps, centre, model.level) for centre, _, maps in scales]
            stacks[feature.name] = np.stack(maps, axis=1)
            check_finite(feature.name, stacks[feature.name])
        return stacks, scene.grid(model.level)


def _saliences(example: Example, channels: Mapping[str, Channel], threads: int) -> dict[str, np.ndarray]:
    """For each channel, the mean of each map on the target and on the distractors, as (2, bands, scales)."""
    stacks, grid = weighed_maps(example.pixels, channels, threads)
    means = np.array(example.means(np.concatenate([*stacks.values()]), grid))
    return dict(zip(stacks, np.split(means, np.cumsum([*map(len, stacks.values())])[:-1], axis=1), strict=True))


def learn(examples: Iterable[Example], channels: Mapping[str, Channel], knowledge: str, threads: int) -> Gains | None:
    """Only running sums are kept. Returns None if no image has a target."""
    sums: dict[str, Any] = dict.fromkeys(channels, 0.0)
    counts = np.zeros((2, 1, 1))
    for example in examples:
        counts[:, 0, 0] += len(example.target.boxes) > 0, 1
        for name, saliences in _saliences(example, channels, threads).items():
            sums[name] += saliences
    if not counts.all():
        return None
    expected = {name: total / counts for name, total in sums.items()}
    known = int(knowledge[1]), int(knowledge[3])  # A side that is not known is held constant.

    def relative_snr(target: np.ndarray, distractors: np.ndarray) -> np.ndarray:
        snr = ratio(target * known[0], distractors * known[1])
        return snr / snr.mean()

    band_gains = {name: relative_snr(*saliences) for name, saliences in expected.items()}
    # A channel's salience is the mean of its maps, so that the number of its bands does not matter.
    by_channel = np.array([(expected[name] * band_gains[name]).mean(axis=(1, 2)) for name in channels])
    channel_gains = relative_snr(*by_channel.T)
    before = np.mean([saliences.mean(axis=(1, 2)) for saliences in expected.values()], axis=0)
    return Gains(
        "snr",
        channels,
        {name: gains.astype(np.float32) for name, gains in band_gains.items()},
        decibels(*before),
        decibels(*(channel_gains @ by_channel / len(channels))),
        int(counts[1, 0, 0]),
        knowledge,
        dict(zip(channels, channel_gains.tolist(), strict=True)),
    )
