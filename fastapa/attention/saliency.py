"""Saliency maps, fixations and finding: what users call."""

from typing import Any, NamedTuple

import numpy as np

from fastapa.attention import bottom_up, search
from fastapa.attention.gains import Gains
from fastapa.attention.models import MODELS, Channels, Model, named, snr_model
from fastapa.attention.results import Attention, Evidence, Salience
from fastapa.kernels.pixels import as_pixels
from fastapa.threads import thread_count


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
            return evidence(pixels, before, gains, threads)
        model = snr_model(gains.channels)
        weights = {name: (gains.channel_gains[name] * bands.T).copy() for name, bands in gains.band_gains.items()}
    with bottom_up.scene_for(model, pixels, before, threads) as scene:
        cells = bottom_up.salience(scene, model, weights)
        return Salience(cells, model, scene.grid(model.level), pixels.shape, threads)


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
    return attend(image, gains, previous=previous, threads=threads).boxes(least)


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


def evidence(pixels: np.ndarray, previous: np.ndarray | None, gains: Gains, threads: int) -> Evidence:
    """What `attend` does with discriminative gains."""
    assert gains.layout
    with gains.layout.scene(pixels, previous, threads) as scene:
        scores = search.level_scores(scene, gains.layout, gains.channels, gains.band_gains, gains.size_gains)
        odds, sizes = search.pool_sizes(scene, gains.layout, scores)
        return Evidence(odds, sizes, gains, scene.grid(gains.layout.levels.start), pixels.shape, threads)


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
