"""The demo's scene: identical ladybirds that cross, and walk under a plank, on moss."""

import functools
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from fastapa.io.video_source import Frame, Part, Video
from fastapa.kernels.pixels import as_pixels


@dataclass(frozen=True)
class Layout:
    """Lengths are in pixels."""

    width: int = 960
    height: int = 540
    frames: int = 300
    ladybirds: int = 8
    speeds: tuple[float, float] = (2.5, 4.5)
    """The range of their mean speeds, in pixels a frame."""
    plank: tuple[int, int] = (448, 512)
    """Its left and right edge. It is wide enough to hide a ladybird whole."""


LAYOUT = Layout()
_RADIUS = 21  # Of a ladybird with its head. Its true box is the square round that circle.
_NOISE = 4  # The most that the camera's noise adds to a level.
_HEADINGS = 120
_SPRITE = 30  # Half of the side of a ladybird's picture, with its shadow.
_SPOTS = ((0.3, 0.33, 0.13), (-0.15, 0.55, 0.15), (-0.55, 0.27, 0.14), (0.33, 0, 0.11))  # Ahead, aside, radius.


class Scene(Video):
    """Each ladybird walks round an ellipse of its own, drawn at random."""

    def __init__(self, seed: int, layout: Layout = LAYOUT) -> None:
        self.path, self.length = Path("the demo"), layout.frames
        self.rate = self.playing_rate = 30.0
        self._seed, self._layout, rng = seed, layout, np.random.default_rng(seed)
        walks: list[np.ndarray] = []
        while len(walks) < layout.ladybirds:
            walk = _walk(rng, layout)
            off_the_plank = abs(walk[0].real - np.mean(layout.plank)) > 4 * _RADIUS
            if off_the_plank and all(abs(walk[0] - other[0]) > 3 * _RADIUS for other in walks):
                walks.append(walk)
        places = np.array(walks).T.round()
        self._headings = np.rint(np.angle(np.gradient(walks, axis=1)).T / (2 * np.pi) * _HEADINGS).astype(int)
        self._centres = np.stack([places.real, places.imag], -1).astype(int)
        self.boxes = np.concatenate([self._centres - _RADIUS, np.full(self._centres.shape, 2 * _RADIUS)], -1)
        """(frames, ladybirds, 4): the truth."""
        self._ground, self._plank = _ground(rng, layout), _plank(rng, layout)

    def _read(self, part: Part, threads: int) -> Generator[Frame | None]:
        layout, rng = self._layout, np.random.default_rng(self._seed)
        noise = rng.integers(0, _NOISE, 2 * self._ground.size, np.uint8, endpoint=True)
        for index, offset in enumerate(rng.integers(self._ground.size, size=layout.frames)):
            if part.is_ahead_of(index + 1, index / self.rate) or part.is_behind(index + 1, index / self.rate):
                continue
            image = self._ground.copy()
            for (x, y), heading in zip(self._centres[index], self._headings[index], strict=True):
                colours, behind = _ladybird(heading % _HEADINGS)
                place = image[y - _SPRITE : y + _SPRITE, x - _SPRITE : x + _SPRITE]
                place[:] = colours + behind * place
            image[:, slice(*layout.plank)] = self._plank
            image += noise[offset : offset + image.size].reshape(image.shape)
            yield Frame(index + 1, index / self.rate, 1.0, as_pixels(image))


def _walk(rng: np.random.Generator, layout: Layout) -> np.ndarray:
    """A place in each frame, as x + iy, on a tilted ellipse that fits in the picture."""
    while True:
        long, short = rng.uniform(0.22, 0.42) * layout.width, rng.uniform(0.2, 0.36) * layout.height
        turning = rng.choice([-1, 1]) * rng.uniform(*layout.speeds) / np.hypot(long, short) * np.sqrt(2)
        angles = rng.uniform(0, 2 * np.pi) + turning * np.arange(layout.frames)
        middle = rng.uniform(0.38, 0.62) * layout.width + 1j * rng.uniform(0.35, 0.65) * layout.height
        walk = middle + np.exp(1j * rng.uniform(-0.4, 0.4)) * (long * np.cos(angles) + 1j * short * np.sin(angles))
        margins = (walk.real, walk.imag, layout.width - walk.real, layout.height - walk.imag)
        if np.min(margins) > _SPRITE + 1:
            return walk


def _clouds(rng: np.random.Generator, height: int, width: int, across: float, down: float) -> np.ndarray:
    """Smooth noise of about unit size, (height, width, 1), with blobs of these sides."""
    coarse = rng.standard_normal((round(height / down) + 1, round(width / across) + 1), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))[..., None]


def _bytes(image: np.ndarray) -> np.ndarray:
    return image.clip(0, 255 - _NOISE).astype(np.uint8)


def _ground(rng: np.random.Generator, layout: Layout) -> np.ndarray:
    def clouds(*sides: float) -> np.ndarray:
        return np.sum([side**0.25 * _clouds(rng, layout.height, layout.width, side, side) for side in sides], 0)

    earth = (0.2 * clouds(150, 50, 14, 4) - 0.35).clip(0, 1)
    colours = (1 - earth) * (74, 108, 54) + earth * (122, 104, 74)
    beside = np.arange(layout.width)[:, None] - np.mean(layout.plank) - 8
    shadow = 1 - 0.6 * np.exp(-((beside / 44) ** 6))
    return _bytes(colours * (1 + 0.05 * clouds(90, 20, 6, 2.5, 1.5)) * shadow)


def _plank(rng: np.random.Generator, layout: Layout) -> np.ndarray:
    width = layout.plank[1] - layout.plank[0]
    size = layout.height, width
    grain = 0.06 * _clouds(rng, *size, 2, 60) + 0.06 * _clouds(rng, *size, 9, 200) + 0.02 * _clouds(rng, *size, 1, 3)
    bevel = 1 - 0.45 * np.linspace(-0.95, 1, width)[:, None] ** 16
    return _bytes((1 + grain) * bevel * (184, 142, 96))


@functools.cache
def _ladybird(heading: int) -> tuple[np.ndarray, np.ndarray]:
    """What a ladybird adds to each pixel, and how much of the ground still shows there. The light does not turn."""
    steps = (np.arange(-_SPRITE, _SPRITE, dtype=np.float32) + 0.5) / _RADIUS
    place = (steps + 1j * steps[:, None])[..., None]
    own = place * np.exp(-2j * np.pi * heading / _HEADINGS)
    own = own.real + 1j * np.abs(own.imag)  # Its two sides are alike.

    def disc(ahead: float, aside: float, radius: float) -> np.ndarray:
        return ((radius - np.abs(own - complex(ahead, aside))) * _RADIUS + 0.5).clip(0, 1)

    shell, head = disc(-0.08, 0, 0.9), disc(0.58, 0, 0.46)
    seam = (1 - own.imag * _RADIUS).clip(0, 1)
    black = np.maximum.reduce([head, seam, *(disc(*spot) for spot in _SPOTS)])
    colours = (1 - black) * (222, 44, 30) * (1.05 - 0.45 * np.abs(place + 0.25 + 0.25j) ** 2) + black * (22, 18, 18)
    colours += 200 * disc(0.74, 0.23, 0.09) + 130 * np.exp(-(np.abs(place + 0.35 + 0.38j) ** 2) / 0.04)
    body, shadow = np.maximum(shell, head), 0.55 * ((1.15 - np.abs(place - 0.14 - 0.17j)) / 0.4).clip(0, 1)
    return (body * _bytes(colours)).astype(np.float32), ((1 - body) * (1 - shadow)).astype(np.float32)
