"""Tracks drawn on frames: boxes, ids, trails, and each target's share of the budget."""

import colorsys
import functools
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fastapa.io.track_table import centre
from fastapa.kernels.drawing import draw_lines
from fastapa.video import Track

_GOLDEN_TURN = 0.6180339887  # Hues this far apart stay distinct for any run of ids.


@dataclass(frozen=True)
class Style:
    """Sizes are in pixels of a frame with the reference area, and grow with the frame."""

    reference_area: int = 800 * 450
    least_scale: float = 0.75
    line: float = 1.8
    letters: float = 12
    bar: float = 6
    """The height of the strip, at the foot of the frame, that is divided as the budget was."""
    trail_frames: int = 40
    dashes: int = 4
    """On each side of a hidden target's box."""


STYLE = Style()


@functools.lru_cache(maxsize=4096)
def colour_of(target: int) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb((target * _GOLDEN_TURN + 0.9) % 1, 0.62, 1))


class Renderer:
    """Draws frame after frame, and remembers the trails."""

    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, float]]] = {}

    def draw(self, image: np.ndarray, tracks: Mapping[int, Track]) -> np.ndarray:
        canvas = image.copy()
        scale = max((image.shape[0] * image.shape[1] / STYLE.reference_area) ** 0.5, STYLE.least_scale)
        self._trails = {target: self._trails.get(target, deque(maxlen=STYLE.trail_frames)) for target in tracks}
        for target, track in tracks.items():
            self._trails[target].append(centre(track))
            trail = np.array(self._trails[target])
            fading = np.linspace(0, 0.9, STYLE.trail_frames)[STYLE.trail_frames - len(trail) + 1 :]
            _stroke(canvas, np.hstack([trail[:-1], trail[1:]]), STYLE.line * scale, colour_of(target), fading)
        for target, track in tracks.items():
            _stroke(canvas, _outline(track), STYLE.line * scale, colour_of(target), 1.0)
        looks, spent, taken = sum(track.looks for track in tracks.values()), 0.0, np.zeros(image.shape[:2], bool)
        for target, track in tracks.items():
            share = track.looks / looks if looks else 0.0
            label = _label(
                str(target), f"{share:.0%}" if looks else "", colour_of(target), round(STYLE.letters * scale)
            )
            x, y, _, height = track.box
            tops = (y - len(label), y + height, y - 2 * len(label), y + height + len(label))
            _paste(canvas, taken, label, x - STYLE.line * scale / 2, tops)
            left, right = round(spent * image.shape[1]), round((spent := spent + share) * image.shape[1])
            canvas[-round(STYLE.bar * scale) :, left:right] = colour_of(target)
        return canvas


def _stroke(canvas: np.ndarray, ends: np.ndarray, thickness: float, colour: tuple, opacity: np.ndarray | float) -> None:
    lines = np.empty((len(ends), 9))
    lines[:, :4], lines[:, 4:8], lines[:, 8] = ends, (thickness, *colour), opacity
    draw_lines(canvas, lines)


def _outline(track: Track) -> np.ndarray:
    """The ends of the lines round a box: solid if its target is visible, and dashed if not."""
    left, top, width, height = track.box
    return _unit_outline(1 if track.visible else STYLE.dashes) * (width, height, width, height) + (left, top, left, top)


@functools.cache
def _unit_outline(dashes: int) -> np.ndarray:
    spans = np.linspace(0, 1, 2 * dashes).reshape(-1, 2)
    return np.array([line for a, b in spans for side in (0, 1) for line in ((a, side, b, side), (side, a, side, b))])


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=1024)
def _label(name: str, share: str, colour: tuple[int, ...], size: int) -> np.ndarray:
    """The id in black on the target's colour, then its share in that colour on black."""
    font, height = _font(size), round(size * 1.3)
    split, rest = (round(font.getlength(text) + size / 2) if text else 0 for text in (name, share))
    label = Image.new("RGB", (split + rest, height), (24, 24, 24))
    pen = ImageDraw.Draw(label)
    pen.rectangle((0, 0, split - 1, height), colour)
    pen.text((split / 2, height / 2), name, "black", font, "mm", stroke_width=size / 40)
    pen.text((split + rest / 2, height / 2), share, colour, font, "mm")
    return np.asarray(label)


def _paste(canvas: np.ndarray, taken: np.ndarray, label: np.ndarray, left: float, tops: tuple[float, ...]) -> None:
    """Copy a label into the frame, at the first of `tops` where it covers no other, and mark that place as taken."""
    height, width = label[: canvas.shape[0], : canvas.shape[1]].shape[:2]
    x = min(max(round(left), 0), canvas.shape[1] - width)
    rows = (min(max(round(top), 0), canvas.shape[0] - height) for top in tops)
    places = [np.s_[y : y + height, x : x + width] for y in rows]
    place = next((place for place in places if not taken[place].any()), places[0])
    canvas[place], taken[place] = label[:height, :width], True
