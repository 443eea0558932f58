"""Saliency maps, fixations and finding: what users call."""

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastapa.attention import bottom_up, search, selection
from fastapa.attention.gains import Gains
from fastapa.attention.grid import Grid, Shape
from fastapa.attention.models import MODELS, STANDARD_SIDE, Channels, Model, named, snr_model
from fastapa.kernels.pixels import as_pixels
from fastapa.threads import thread_count

MOST_FIXATIONS = 100_000
_FLAT = 2e-3  # A map that varies by less has only rounding in it.
_FAINTEST = -60.0  # Log odds.


@dataclass(frozen=True, eq=False)
class Attention:
    """What `attend` made of one image: the map and the fixations come from it with no second analysis."""

    cells: np.ndarray
    """The map at the model's own resolution, from 0 to 1."""
    grid: Grid
    shape: Shape
    _radius: float | tuple[search.Layout, np.ndarray]
    _peaks_only: bool
    _threads: int

    def map(self) -> np.ndarray:
        """The saliency map: float32 (height, width), from 0 to 1."""
        return self.grid.to_pixels(self.cells, self.shape, self._threads)

    def fixations(self, count: int = 5) -> np.ndarray:
        """The x and y of the pixels that are fixated in turn: integers (count, 2)."""
        if not isinstance(count, numbers.Integral) or not 0 <= count <= MOST_FIXATIONS:
            raise ValueError(f"count must be a whole number from 0 to {MOST_FIXATIONS:,}; got {count!r}")
        radius = self._radius
        radii = selection.target_radii(*radius) if isinstance(radius, tuple) else np.full(self.cells.shape, radius)
        path = selection.scan_path(self.cells, radii, int(count), self._peaks_only)
        points = selection.centres_of(path, self.cells, self.grid, self.shape)
        return points.clip(0, (self.shape[1] - 1, self.shape[0] - 1)).astype(np.int64)


def attend(
    image: Any,
    gains: Gains | None = None,
    *,
    model: str | Model | None = None,
    channels: Channels | None = None,
    previous: Any = None,
    threads: int | None = None,
) -> Attention:
    """Analyse an image: an RGB or grey array of any type and size, or a Pillow image.

    With `gains`, salience is likeness to the learnt target. Without, `model` is "default", "video" (the default if
    the `previous` frame is given), "itti1998", "iterative" or a `Model`, and `channels` takes the place of its own.
    """
    pixels, before = _frames(image, previous)
    threads, weights = thread_count(threads), None
    if gains is None:
        model = _model(model, channels, before is not None)
    else:
        _check_gains(gains)
        if model is not None or channels is not None:
            raise ValueError("gains carry their own model and channels, so give neither with them")
        if gains.layout:
            odds, sizes, grid = target_odds(pixels, before, gains, threads)
            cells = _as_scores(odds - np.float32(gains.threshold))
            cells -= cells.min() if np.ptp(odds) > _FLAT else cells
            return Attention(cells, grid, pixels.shape, (gains.layout, sizes), True, threads)
        model = snr_model(gains.channels)
        weights = {name: (gains.channel_gains[name] * bands.T).copy() for name, bands in gains.band_gains.items()}
    with bottom_up.scene_for(model, pixels, before, threads) as scene:
        cells, grid = bottom_up.salience(scene, model, weights), scene.grid(model.level)
    peak = cells.max()
    cells = cells / peak if peak > _FLAT else np.zeros_like(cells)
    return Attention(cells, grid, pixels.shape, model.focus * STANDARD_SIDE / 2**model.level, model.peaks_only, threads)


def saliency_map(
    image: Any,
    gains: Gains | None = None,
    *,
    model: str | Model | None = None,
    channels: Channels | None = None,
    previous: Any = None,
    threads: int | None = None,
) -> np.ndarray:
    """How much each pixel stands out: float32 (height, width), from 0 to 1. The arguments are those of `attend`."""
    return attend(image, gains, model=model, channels=channels, previous=previous, threads=threads).map()


def fixations(
    image: Any,
    gains: Gains | None = None,
    count: int = 5,
    *,
    model: str | Model | None = None,
    channels: Channels | None = None,
    previous: Any = None,
    threads: int | None = None,
) -> np.ndarray:
    """Where attention goes, best first: integers (count, 2) of x and y. The other arguments are those of `attend`."""
    return attend(image, gains, model=model, channels=channels, previous=previous, threads=threads).fixations(count)


def find(
    image: Any, gains: Gains, *, least: float = 0.5, previous: Any = None, threads: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes (n, 4) of the learnt target in an image, as left, top, width and height, and their scores, best first.

    Scores run from 0 to 1, and only those above `least` are kept. At 0.5 the training images were best divided.
    """
    _check_gains(gains)
    if not gains.layout:
        raise ValueError("these gains only rank places; to find boxes, learn gains by the discriminative method")
    if not 0 < least < 1:
        raise ValueError(f"least must be between 0 and 1; got {least!r}")
    pixels, before = _frames(image, previous)
    odds, sizes, grid = target_odds(pixels, before, gains, thread_count(threads))
    threshold = max(gains.threshold + _as_odds(least), search.blank_odds(gains.size_gains) + _FLAT)
    boxes, found = selection.boxes_above(threshold, odds, sizes, gains.layout, grid, pixels.shape)
    return boxes, _as_scores(found.astype(np.float64) - gains.threshold)


class FeatureMap(NamedTuple):
    """The name of one feature map."""

    feature: str
    band: str
    centre: int
    surround: int


class Maps(NamedTuple):
    """The stages of a bottom-up model. All are float32, on the grid of the model's level."""

    features: dict[FeatureMap, np.ndarray]
    conspicuity: dict[str, np.ndarray]


def feature_maps(
    image: Any,
    *,
    model: str | Model | None = None,
    channels: Channels | None = None,
    previous: Any = None,
    threads: int | None = None,
) -> Maps:
    """Each normalised feature map of a model, and each conspicuity map. The arguments are those of `attend`."""
    pixels, before = _frames(image, previous)
    model, maps = _model(model, channels, before is not None), Maps({}, {})
    with bottom_up.scene_for(model, pixels, before, thread_count(threads)) as scene:
        for feature in model.features:
            for centre, surround, planes in bottom_up.normalised_maps(scene, feature):
                planes = bottom_up.at_level(scene, planes, centre, model.level).copy()
                for band, plane in zip(named(feature.channel)[1].bands, planes, strict=True):
                    maps.features[FeatureMap(feature.name, band, centre, surround)] = plane
            maps.conspicuity[feature.name] = bottom_up.conspicuity(scene, feature, model.level)[0]
    return maps


def target_odds(
    pixels: np.ndarray, previous: np.ndarray | None, gains: Gains, threads: int
) -> tuple[np.ndarray, np.ndarray, Grid]:
    """The log odds of a target on each cell, the index of its size, and the cells' grid."""
    assert gains.layout
    with gains.layout.scene(pixels, previous, threads) as scene:
        scores = search.level_scores(scene, gains.layout, gains.channels, gains.band_gains, gains.size_gains)
        return *search.pool_sizes(scene, gains.layout, scores), scene.grid(gains.layout.levels.start)


def _as_scores(odds: np.ndarray) -> np.ndarray:
    """0.5 at even odds. It nears 1 more slowly than a probability, whose best values would all round to 1."""
    bits = (np.maximum(odds, 0) + np.log1p(np.exp(np.maximum(-np.abs(odds), _FAINTEST)))) / odds.dtype.type(np.log(2))
    return bits / (1 + bits)


def _as_odds(score: float) -> float:
    nats = np.log(2) * score / (1 - score)
    return float(nats + np.log(-np.expm1(-nats)))


def _frames(image: Any, previous: Any) -> tuple[np.ndarray, np.ndarray | None]:
    pixels, before = as_pixels(image), None if previous is None else as_pixels(previous, "the previous frame")
    if before is not None and before.shape != pixels.shape:
        raise ValueError(f"the previous frame must have the image's size, {pixels.shape[:2]}; got {before.shape[:2]}")
    return pixels, before


def _model(model: str | Model | None, channels: Channels | None, is_video: bool) -> Model:
    if not isinstance(model, Model):
        name = model or ("video" if is_video else "default")
        if name not in MODELS:
            raise ValueError(f"model must be a Model, or one of {', '.join(MODELS)}; got {model!r}")
        model = MODELS[name]
    return model if channels is None else model.with_channels(channels)


def _check_gains(gains: Any) -> None:
    if not isinstance(gains, Gains):
        raise TypeError(f"gains must come from learn_gains or Gains.load; got {type(gains).__name__}")
