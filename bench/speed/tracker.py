"""The video tracker beside CSRT, and on two threads beside one. Decoding is not timed."""

import functools
from pathlib import Path

import numpy as np
from scipy import ndimage

from bench.comparison import Comparison, Contenders
from bench.tracking.contenders import Csrt, follow
from bench.tracking.plays import Shot, read_sequence
from fastapa.channels.colour import intensity
from fastapa.plugin import Channel
from fastapa.video import VideoTracker

_DRAWN_FRAMES, _LONG_FRAMES = 40, 200
_REAL = {"PETS09-S2L1-a": 60, "ADL-Rundle-6": 20, "otb-David": 150, "uav-person12_1": 75}


def drawn(targets: int, height: int, width: int, frames: int) -> list[Shot]:
    """Textured boxes that circle on a textured ground, each about a place of its own."""
    rng = np.random.default_rng(0)

    def texture(*shape: int) -> np.ndarray:
        return (ndimage.gaussian_filter(rng.normal(0, 350, (*shape, 3)), (3, 3, 0)) + rng.uniform(70, 180, 3)).clip(
            0, 255
        )

    columns = int(np.ceil(np.sqrt(targets * width / height)))
    cell = min(width // columns, height // -(-targets // columns))
    sides = np.array([cell // 3, cell // 2]).clip(max=160)
    ground, sprites = texture(height, width).astype(np.uint8), [texture(*sides[::-1]) for _ in range(targets)]
    shots, phases = [], rng.uniform(0, 2 * np.pi, targets)
    for index in range(frames):
        shots.append(Shot(ground.copy(), {}))
        for target, (sprite, angle) in enumerate(zip(sprites, phases + 0.12 * index, strict=True)):
            place = np.array([target % columns + 0.5 + np.cos(angle) / 5, target // columns + 0.5 + np.sin(angle) / 5])
            left, top = (cell * place - sides / 2).astype(int)
            shots[-1].image[top : top + sides[1], left : left + sides[0]] = sprite
            shots[-1].truth[target] = np.array([left, top, *sides], float)
    return shots


def _runs(shots: list[Shot], makers: dict) -> Contenders:
    return {name: lambda make=make: sum(1 for _ in follow(make(0), shots, {})) for name, make in makers.items()}


def _ours(threads: int = 1, **keywords: object) -> functools.partial:
    return functools.partial(VideoTracker, threads=threads, **keywords)


def _real(name: str, frames: int, data: Path | None) -> Contenders:
    return _runs(read_sequence(data / "video" / name, frames), {"fastapa": _ours(), "CSRT": Csrt})


def _drawn(targets: int, height: int, width: int, frames: int, _: Path | None) -> Contenders:
    return _runs(drawn(targets, height, width, frames), {"fastapa": _ours(), "CSRT": Csrt})


def _threads(_: Path | None) -> Contenders:
    return _runs(drawn(20, 720, 1280, _LONG_FRAMES), {"two": _ours(2), "one thread": _ours()})


def _mean_of_colours(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    planes[0] = image.mean(0)


def _plugin(jitted: bool, _: Path | None) -> Contenders:
    channel = intensity() if jitted else Channel(_mean_of_colours, bands=("mean",))
    return _runs(drawn(4, 480, 640, _DRAWN_FRAMES), {"fastapa": _ours(channels=["default", channel]), "CSRT": Csrt})


def _row(interface: str, size: str, prepare: functools.partial, units: int, **more: object) -> Comparison:
    return Comparison("video tracker", interface, size, prepare, units, **{"unit": "target-frame"} | more)


COMPARISONS = [
    *(
        _row("Python", name, functools.partial(_real, name, frames), frames, unit="frame", needs_data=True)
        for name, frames in _REAL.items()
    ),
    _row("Python", "1 target, 320 × 240", functools.partial(_drawn, 1, 240, 320, 100), 100),
    _row("Python", "50 targets, 1080p", functools.partial(_drawn, 50, 1080, 1920, 12), 600),
    _row("Python", "20 targets, 720p, two threads", functools.partial(_threads), 20 * _LONG_FRAMES, cores=2),
    _row("jitted plugin", "4 targets, 640 × 480", functools.partial(_plugin, True), 4 * _DRAWN_FRAMES),
    _row("NumPy plugin", "4 targets, 640 × 480", functools.partial(_plugin, False), 4 * _DRAWN_FRAMES),
]
