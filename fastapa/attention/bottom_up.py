"""From channels to a saliency map: centre-surround, normalise, gain, sum."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from fastapa.attention.grid import Grid, side_of
from fastapa.attention.models import CONTRASTS, NORMALISATIONS, STANDARD_SIDE, Feature, Model, named
from fastapa.attention.scene import Scene, check_finite
from fastapa.kernels.center_surround import accumulate, contrast
from fastapa.kernels.pyramid import blur, gaussian

_FADED_TO = 0.1  # At the very border.


def scene_for(model: Model, pixels: np.ndarray, previous: np.ndarray | None, threads: int) -> Scene:
    first = min(model.level, *[feature.first for feature in model.features])
    step = side_of(pixels.shape) / STANDARD_SIDE * 2**first
    return Scene(pixels, previous, Grid.over(pixels.shape, step, step), first, threads)


def normalised_maps(scene: Scene, feature: Feature) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yield the levels of each centre and surround, and the maps of all bands. Each array is soon overwritten."""
    name, channel = named(feature.channel)
    name = name if isinstance(feature.channel, str) else feature.name  # Two objects may share a function's name.
    on_each = channel.per_level and feature.start is None
    for centre, surround in feature.scales:
        inner = scene.planes(name, channel, centre, centre if on_each else feature.first)
        outer = scene.planes(name, channel, surround, surround if on_each else feature.first)
        if surround > centre:
            maps = scene.enlarged("maps", outer, surround, centre)
        else:
            maps = scene.array("maps", inner.shape)
            maps.fill(0)
        contrast(inner, *CONTRASTS[feature.contrast], maps)
        _normalise(maps, feature)
        yield centre, surround, maps


def _normalise(maps: np.ndarray, feature: Feature) -> None:
    if normalise := NORMALISATIONS[feature.normalise]:
        normalise(maps, float(feature.floor))


def at_level(scene: Scene, maps: np.ndarray, level: int, wanted: int) -> np.ndarray:
    for _ in range(level, wanted):
        maps = scene.halved("reduced", maps)
    return scene.enlarged("enlarged", maps, level, wanted) if level > wanted else maps


@functools.lru_cache(maxsize=256)
def _as_array(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def conspicuity(scene: Scene, feature: Feature, level: int, gains: np.ndarray | None = None) -> np.ndarray:
    """The sum of a feature's maps, each times its gain in `gains[scales, bands]`, as `[1, rows, columns]`."""
    sums: dict[int, np.ndarray] = {}
    bands = named(feature.channel)[1].bands
    weights = _as_array(*(feature.band_weights or [1] * len(bands)))
    if len(weights) != len(bands):
        raise ValueError(f"band_weights needs one number for each of {bands}; got {feature.band_weights}")
    for index, (centre, _, maps) in enumerate(normalised_maps(scene, feature)):
        if centre not in sums:
            sums[centre] = scene.array(
                ("sum", centre), maps.shape if feature.again == "bands" else (1, *maps.shape[1:])
            )
            sums[centre].fill(0)
        accumulate(maps, weights if gains is None else gains[index], sums[centre])
    total = sum(at_level(scene, maps, centre, level) for centre, maps in sums.items())
    assert isinstance(total, np.ndarray)
    check_finite(feature.name, total)
    if feature.again == "bands":
        _normalise(total, feature)
        total = total.sum(axis=0, keepdims=True)
    if feature.again != "no":
        _normalise(total, feature)
    return total


def salience(scene: Scene, model: Model, gains: Mapping[str, np.ndarray] | None = None) -> np.ndarray:
    """The saliency map on the grid of `model.level`."""
    grid = scene.grid(model.level)
    shape, cells_a_side = (1, grid.rows, grid.columns), STANDARD_SIDE / 2**model.level
    sums: dict[float, np.ndarray] = defaultdict(lambda: np.zeros(shape, np.float32))
    for feature in model.features:
        maps = conspicuity(scene, feature, model.level, (gains or {}).get(feature.name))
        accumulate(maps, _as_array(feature.weight), sums[feature.fade])
    total = sums.pop(0) if 0 in sums else np.zeros(shape, np.float32)
    for fade, maps in sums.items():
        total += (maps - maps.min()) * _fading(grid.rows, grid.columns, fade * cells_a_side)
    if model.blur:
        total, sharp = np.empty_like(total), total
        blur(sharp, gaussian(model.blur * cells_a_side), total)
    total -= total.min()
    return total[0]


@functools.lru_cache(maxsize=16)
def _fading(rows: int, columns: int, depth: float) -> np.ndarray:
    down, across = (
        np.minimum(np.arange(count) + 0.5, np.arange(count)[::-1] + 0.5) / depth for count in (rows, columns)
    )
    return (_FADED_TO + (1 - _FADED_TO) * np.outer(down.clip(max=1), across.clip(max=1))).astype(np.float32)
