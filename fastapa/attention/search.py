"""Search with discriminative gains: one square of gains for each band, slid over each level of the pyramid."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fastapa.attention.grid import Grid, side_of
from fastapa.attention.scene import Scene, check_finite
from fastapa.kernels.center_surround import correlate
from fastapa.kernels.pyramid import blur, gaussian
from fastapa.plugin import Channel
from fastapa.threads import spread

SPAN = 4.5
"""How many cells a target spans, on the level that suits its size."""
MOST_CELLS = 600_000
MOST_SIZES = 7
_TUNED_PIXELS = 32_000  # Bands are tuned on an image of up to this many pixels, or of one for each cell if more.
_CELLS_WORTH_THREADS = 12_000
_BLUR = 1.0  # Cells.
_PER_LEVEL = 0.5  # A coarser cell's evidence is spread over more of the finest cells, so it counts for less in each.
_LEAST_POWER, _MOST_POWER = -60.0, 70.0  # What float32 can take the exponential of, and then sum and blur.


@dataclass(frozen=True)
class Layout:
    """The sizes that are searched. Lengths are shares of the side of a square with the image's area."""

    box: tuple[float, float]
    """The width and height of a typical target."""
    sizes: tuple[float, ...]
    """The size of a target on each level, against the typical one. Each is twice the last."""
    cell: tuple[float, float]
    """The width and height of a cell of the first level."""

    @property
    def cells(self) -> float:
        return 1 / math.prod(self.cell)

    @property
    def levels(self) -> range:
        """The scene's level for each size. Finer levels come before, for the channels to work on."""
        first = max(int(math.log(_TUNED_PIXELS / self.cells, 4)), 1)
        return range(first, first + len(self.sizes))

    def scene(self, pixels: np.ndarray, previous: np.ndarray | None, threads: int) -> Scene:
        side, (width, height) = side_of(pixels.shape), self.cell
        grid = Grid.over(pixels.shape, side * height, side * width).finer(2**self.levels.start)
        return Scene(pixels, previous, grid, 0, threads)

    def planes(self, scene: Scene, name: str, channel: Channel) -> Iterator[np.ndarray]:
        """A channel's planes for each size. A spatial filter works one level finer, so that each cell pools it."""
        start = 0 if 4 * self.cells <= _TUNED_PIXELS and channel.cell == 1 else self.levels.start
        for level in self.levels:
            yield scene.planes(name, channel, level, level - (channel.cell == 1) if channel.per_level else start)


def level_scores(
    scene: Scene,
    layout: Layout,
    channels: Mapping[str, Channel],
    gains: Mapping[str, np.ndarray],
    offsets: Sequence[float],
) -> list[np.ndarray]:
    """For each size, the log odds of a target on each cell, against the image's mean and up to a constant."""

    def scores_of(name: str) -> list[np.ndarray]:
        scores = []
        for planes in layout.planes(scene, name, channels[name]):
            scores.append(np.zeros(planes.shape[1:], np.float32))
            correlate(planes, gains[name], scores[-1])
        check_finite(name, scores[0])
        return scores

    scene.prepare(layout.levels[-1])
    alone = layout.cells < _CELLS_WORTH_THREADS or any(channel.cell > 1 for channel in channels.values())
    totals, *others = spread(scores_of, list(channels), 1 if alone else scene.threads)
    for level, (total, offset) in enumerate(zip(totals, offsets, strict=True)):
        for scores in others:
            total += scores[level]
        total += np.float32(offset - total.sum() / total.size)
    return totals


def pool_sizes(scene: Scene, layout: Layout, scores: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """On the finest grid: the log odds of a target of any size, and the expected index of its size."""
    shift = np.float32(max(max(score.max() for score in scores) - _MOST_POWER, 0))
    sums = np.zeros((2, *scores[0].shape), np.float32)
    for index, (level, score) in enumerate(zip(layout.levels, scores, strict=True)):
        odds = np.exp(np.maximum(score - shift, _LEAST_POWER))[None] * np.float32(_PER_LEVEL**index)
        if index:
            odds = scene.enlarged("odds", odds, level, layout.levels.start)
            sums[1] += np.float32(index) * odds[0]
        sums[0] += odds[0]
    smooth = np.empty_like(sums)
    blur(sums, gaussian(_BLUR), smooth)
    return np.log(smooth[0]) + shift, smooth[1] / smooth[0]


def blank_odds(offsets: Sequence[float]) -> float:
    """What `pool_sizes` gives everywhere in a flat image."""
    return float(np.logaddexp.reduce(np.asarray(offsets) + np.arange(len(offsets)) * math.log(_PER_LEVEL)))
